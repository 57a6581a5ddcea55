//! `copyPaste`.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

use super::Apply;
use crate::google::error::{Result, refuse};
use crate::google::model::area::Area;
use crate::google::model::book::Book;
use crate::google::model::content::{Content, Slot};
use crate::google::model::eval::Evaluator;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
enum Paste {
    #[default]
    #[serde(rename = "PASTE_NORMAL")]
    Normal,
    #[serde(rename = "PASTE_VALUES")]
    Values,
    /// Formats and validation.
    #[serde(rename = "PASTE_FORMAT")]
    Format,
    /// What was entered, whether or not it is a formula.
    #[serde(rename = "PASTE_FORMULA")]
    Formula,
    #[serde(rename = "PASTE_DATA_VALIDATION")]
    Validation,
}

#[derive(Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Orientation {
    Normal,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CopyPaste {
    source: Area,
    destination: Area,
    #[serde(default)]
    paste_type: Paste,
    #[serde(rename = "pasteOrientation")]
    _orientation: Option<Orientation>,
}

/// The source repeats over a destination that is a multiple of it, and is otherwise pasted once.
fn reach(source: &Range<usize>, destination: &Range<usize>) -> Range<usize> {
    let repeats = destination.len().is_multiple_of(source.len());
    destination.start..destination.start + if repeats { destination.len() } else { source.len() }
}

impl Apply for CopyPaste {
    fn apply(self, book: &mut Book) -> Result<Value> {
        let (from, asked) = (book.clip(self.source)?, book.clip(self.destination)?);
        let to =
            book.clip(Area::new(asked.sheet, reach(&from.rows, &asked.rows), reach(&from.columns, &asked.columns)))?;
        for rect in [&from, &to] {
            if !book.filtered_out(book.sheet(rect.sheet)?, rect.rows.clone()).is_empty() {
                refuse!("This operation is not supported on a range with a filtered out row.");
            }
        }
        book.guard(to.area())?;
        let paste = self.paste_type;
        let (source, mut values) = (book.sheet(from.sheet)?, Evaluator::new(book));
        let copy = |(row, column)| match paste {
            Paste::Values => Slot { content: Content::Plain(values.value(source, row, column)), ..Slot::default() },
            _ => source.slot(row, column).clone(),
        };
        let clipboard: Vec<_> = from.cells().map(copy).collect();
        let contents = matches!(paste, Paste::Normal | Paste::Values | Paste::Formula);
        for (row, column) in to.cells() {
            let (down, across) =
                ((row - to.rows.start) % from.rows.len(), (column - to.columns.start) % from.columns.len());
            let copied = &clipboard[down * from.columns.len() + across];
            if contents && (!copied.content.is_empty() || book.sheet(to.sheet)?.has_data(row, column)) {
                book.record_write(to.sheet, row, column);
            }
            book.sheet_mut(to.sheet)?.edit(row, column, |slot| match paste {
                Paste::Normal => slot.clone_from(copied),
                Paste::Values | Paste::Formula => slot.content = copied.content.clone(),
                Paste::Validation => slot.set_validation(copied.validation.clone()),
                Paste::Format => {
                    slot.format.clone_from(&copied.format);
                    slot.set_validation(copied.validation.clone());
                }
            });
        }
        Ok(Value::Null)
    }
}
