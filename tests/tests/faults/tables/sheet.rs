use std::sync::Arc;

use rowsync::Sink;
use rowsync::google::{Google, SheetSink};
use rowsync::http::Http;
use rowsync_emulator::Emulator;
use rowsync_emulator::google::{Order, Spreadsheet, Tab};

use super::{Kind, Table};
use crate::rig::Rig;
use crate::row::{Column, Edit, Row};

const TITLE: &str = "Rows";
/// Enough for two or three changes.
const PART_BYTES: usize = 900;

pub struct Sheet {
    emulator: Arc<Emulator>,
    http: Http,
    book: Spreadsheet,
    in_parts: bool,
}

impl Sheet {
    pub fn new(rig: &Rig, kind: Kind) -> Self {
        let book = rig.emulator.google().create_spreadsheet("Faults");
        book.tab("Sheet1").resize(2, 5);
        if kind != Kind::NewSheet {
            book.tab("Sheet1").rename(TITLE).set_rows("A1", [Column::ALL.map(Column::name)]);
        }
        Self { emulator: Arc::clone(&rig.emulator), http: rig.http.clone(), book, in_parts: kind == Kind::SheetInParts }
    }

    fn tab(&self) -> Option<Tab> {
        self.book.tab_titles().iter().any(|title| title == TITLE).then(|| self.book.tab(TITLE))
    }
}

fn letter(at: usize) -> String {
    char::from(b'A' + at as u8).into()
}

impl Table for Sheet {
    fn sink(&self) -> Box<dyn Sink> {
        let google = Google::emulator(self.emulator.url()).unwrap().http(self.http.clone());
        let sink = SheetSink::new(google, self.book.id()).tab(TITLE);
        Box::new(if self.in_parts { sink.request_bytes(PART_BYTES) } else { sink })
    }

    /// Whatever is in the columns that people have inserted shows in the note.
    fn rows(&self) -> Vec<Row> {
        let text = self.tab().map(|tab| tab.text()).unwrap_or_default();
        let row = |cells: &Vec<String>| {
            let mut row = Row::default();
            cells.iter().zip(&text[0]).for_each(|(cell, header)| row[Column::named(header)].push_str(cell));
            row
        };
        text.iter().skip(1).map(row).collect()
    }

    fn edit(&self, edit: &Edit) {
        let tab = self.book.tab(TITLE);
        let text = tab.text();
        let place = |column: Column| text[0].iter().position(|header| header == column.name()).unwrap();
        let numbers = |key: &str| -> Vec<usize> {
            (2..=text.len()).rev().filter(|number| text[number - 1][place(Column::Key)] == key).collect()
        };
        match edit {
            Edit::Type { key, column, text } => {
                numbers(key)
                    .iter()
                    .for_each(|number| _ = tab.set(&format!("{}{number}", letter(place(*column))), text));
            }
            Edit::InsertRow { at, row } => {
                let cell = |header: &String| {
                    if Column::named(header).name() == header { &row[Column::named(header)] } else { "" }
                };
                tab.insert_row(at.saturating_add(2).min(text.len() + 1), text[0].iter().map(cell));
            }
            Edit::DeleteRow { key } => numbers(key).into_iter().for_each(|number| _ = tab.delete_row(number)),
            Edit::Sort { column, descending } => {
                tab.sort_by(&letter(place(*column)), if *descending { Order::Descending } else { Order::Ascending });
            }
            Edit::InsertColumn { at, header } => _ = tab.insert_column(&letter(*at), [header]),
        }
    }
}

impl Drop for Sheet {
    fn drop(&mut self) {
        self.book.clone().delete();
    }
}
