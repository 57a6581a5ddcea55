use std::fs;
use std::path::PathBuf;

use rowsync::Sink;
use rowsync::files::{ChangeFeed, CsvSink};
use serde_json::Value;

use super::Table;
use crate::rig::{Plot, Plotted, Rig};
use crate::row::{Column, Edit, Row};

/// The table of a consumer that takes each line of the feed at its word, so that a line too many shows.
pub struct Feed(PathBuf, Plot);

impl Feed {
    pub fn new(rig: &Rig) -> Self {
        Self(rig.folder.path().join(rig.name()), rig.plot.clone())
    }
}

impl Table for Feed {
    fn sink(&self) -> Box<dyn Sink> {
        Box::new(Plotted(Box::new(ChangeFeed::new(&self.0)) as Box<dyn Sink>, self.1.clone()))
    }

    fn rows(&self) -> Vec<Row> {
        let mut rows: Vec<Row> = Vec::new();
        for line in fs::read_to_string(&self.0).unwrap_or_default().lines() {
            let line: Value = serde_json::from_str(line).unwrap();
            let fill = |row: &mut Row| {
                for (name, value) in line["cells"].as_object().unwrap() {
                    row[Column::named(name)] = value.as_str().unwrap_or_default().to_owned();
                }
            };
            let has_key = |row: &Row| line["key"]["key"] == row.key();
            match line["op"].as_str().unwrap() {
                "delete" => rows.retain(|row| !has_key(row)),
                op if op == "create" || line["new"] == true => fill(rows.push_mut(Row::default())),
                _ => rows.iter_mut().filter(|row| has_key(row)).for_each(fill),
            }
        }
        rows
    }

    fn edit(&self, _: &Edit) {
        unreachable!("nobody edits a feed")
    }
}

pub struct Csv(PathBuf, Plot);

impl Csv {
    pub fn new(rig: &Rig) -> Self {
        Self(rig.folder.path().join(rig.name()), rig.plot.clone())
    }
}

impl Table for Csv {
    fn sink(&self) -> Box<dyn Sink> {
        Box::new(Plotted(Box::new(CsvSink::new(&self.0)) as Box<dyn Sink>, self.1.clone()))
    }

    fn rows(&self) -> Vec<Row> {
        let text = fs::read_to_string(&self.0).unwrap_or_default();
        text.lines().skip(1).map(|line| Row::of(line.split(','))).collect()
    }

    fn edit(&self, _: &Edit) {
        unreachable!("nobody edits a file that each run replaces")
    }
}
