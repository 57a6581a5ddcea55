use rowsync::{MemorySink, Sink, Value};

use super::Table;
use crate::rig::{Plot, Plotted, Rig};
use crate::row::{Column, Edit, Row};

pub struct Memory(MemorySink, Plot);

impl Memory {
    pub fn new(rig: &Rig) -> Self {
        Self(MemorySink::new(Column::ALL.map(Column::name)), rig.plot.clone())
    }
}

impl Table for Memory {
    fn sink(&self) -> Box<dyn Sink> {
        Box::new(Plotted(Box::new(self.0.clone()) as Box<dyn Sink>, self.1.clone()))
    }

    fn rows(&self) -> Vec<Row> {
        self.0.text().into_iter().map(Row::of).collect()
    }

    fn edit(&self, edit: &Edit) {
        let mut edited = self.rows();
        edit.apply(&mut edited);
        let cell = |text: String| if text.is_empty() { Value::Blank } else { text.into() };
        self.0.edit(|rows| *rows = edited.into_iter().map(|row| row.0.map(cell).into()).collect());
    }
}
