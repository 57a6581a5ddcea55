//! Serializing structs, maps and tuples as rows.

use std::collections::HashMap;
use std::mem;

use serde::Serialize;
use serde::ser::{self, Impossible, Serializer};

use super::cell::{Cell, Refusal, refuse};
use crate::{Batch, Error, Problem, Result};

const MOST_COLUMNS: usize = 16_384;

/// What becomes of a field that has no column.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unknown {
    Added,
    LeftOut,
    Rejected,
}

/// The columns, and the cells of the row being serialized.
pub(super) struct Columns {
    names: Vec<String>,
    positions: HashMap<String, usize>,
    unknown: Unknown,
    cells: Vec<Cell>,
    /// The column after the last field's, which is most likely the next one's.
    next: usize,
    key: Cell,
    line: u64,
}

impl Columns {
    pub fn named(names: &[String]) -> Self {
        Self {
            names: names.to_vec(),
            positions: names.iter().cloned().zip(0..).collect(),
            unknown: Unknown::LeftOut,
            cells: names.iter().map(|_| Cell::default()).collect(),
            next: 0,
            key: Cell::default(),
            line: 0,
        }
    }

    /// The fields of these rows, in the order in which they first appear.
    pub fn learned(rows: &[impl Serialize]) -> Result<Self> {
        let mut columns = Self { unknown: Unknown::Added, ..Self::named(&[]) };
        for row in rows {
            // A row that fails is rejected when it is read.
            let _ = columns.fill(row);
            if columns.names.len() > MOST_COLUMNS {
                let message = format!("the rows have more than {MOST_COLUMNS} fields. Name the `columns` to read");
                return Err(Error::fix_data("TOO_MANY_COLUMNS", message));
            }
        }
        if columns.names.is_empty() {
            return Err(Error::fix_job("NOT_A_ROW", "the rows have no fields. Give structs, maps or tuples"));
        }
        Ok(Self { unknown: Unknown::Rejected, ..columns })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn batch(&mut self, rows: &[impl Serialize]) -> Batch {
        let mut batch = Batch::with_buffer(self.names.len(), rows.len(), String::new());
        for row in rows {
            self.line += 1;
            if let Err(Refusal(problem)) = self.fill(row) {
                batch.end_rejected_row(self.line, problem);
                continue;
            }
            for cell in &self.cells {
                match cell.get() {
                    Ok(value) => batch.push(&value),
                    Err(problem) => batch.push_failed(problem),
                }
            }
            batch.end_row(self.line);
        }
        batch
    }

    fn fill(&mut self, row: &impl Serialize) -> Done {
        self.cells.iter_mut().for_each(Cell::clear);
        self.next = 0;
        row.serialize(self)
    }

    fn field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Done {
        let expected = self.names.get(self.next).is_some_and(|next| next == name).then_some(self.next);
        let at = match (expected.or_else(|| self.positions.get(name).copied()), self.unknown) {
            (Some(at), _) => at,
            (None, Unknown::LeftOut) => return Ok(()),
            (None, Unknown::Rejected) => {
                let message = format!("the first rows have no field {name:?}. Name the source's `columns`");
                return Err(Refusal(Problem::new("UNKNOWN_FIELD", message)));
            }
            (None, Unknown::Added) => {
                self.positions.insert(name.to_owned(), self.names.len());
                self.names.push(name.to_owned());
                self.cells.push(Cell::default());
                self.names.len() - 1
            }
        };
        self.set(at, value)
    }

    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Done {
        if self.next < self.cells.len() {
            self.set(self.next, value)
        } else {
            self.field(&format!("Column {}", self.next + 1), value)
        }
    }

    fn set(&mut self, at: usize, value: &(impl Serialize + ?Sized)) -> Done {
        self.cells[at].set(value);
        self.next = at + 1;
        Ok(())
    }
}

type Done = Result<(), Refusal>;

impl Serializer for &mut Columns {
    type Ok = ();
    type Error = Refusal;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeTupleVariant = Impossible<(), Refusal>;
    type SerializeStructVariant = Impossible<(), Refusal>;

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Refusal> {
        Ok(self)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Refusal> {
        Ok(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Refusal> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Refusal> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Refusal> {
        Ok(self)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, row: &T) -> Done {
        row.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, row: &T) -> Done {
        row.serialize(self)
    }

    refuse! {
        Refusal(Problem::new("NOT_A_ROW", "the row is not a struct, a map or a tuple"));
        serialize_i8(i8) -> (), serialize_i16(i16) -> (), serialize_i32(i32) -> (), serialize_i64(i64) -> (),
        serialize_u8(u8) -> (), serialize_u16(u16) -> (), serialize_u32(u32) -> (), serialize_u64(u64) -> (),
        serialize_f32(f32) -> (), serialize_f64(f64) -> (), serialize_bool(bool) -> (),
        serialize_char(char) -> (), serialize_str(&str) -> (), serialize_bytes(&[u8]) -> (),
        serialize_none() -> (), serialize_unit() -> (), serialize_unit_struct(&'static str) -> (),
        serialize_unit_variant(&'static str, u32, &'static str) -> (),
    }
}

impl ser::SerializeStruct for &mut Columns {
    type Ok = ();
    type Error = Refusal;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
        self.field(name, value)
    }

    fn skip_field(&mut self, name: &'static str) -> Done {
        self.field(name, &())
    }

    fn end(self) -> Done {
        Ok(())
    }
}

impl ser::SerializeMap for &mut Columns {
    type Ok = ();
    type Error = Refusal;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.key.set(key);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        let key = mem::take(&mut self.key);
        let done = key.get().map_err(Refusal).and_then(|name| self.field(&name.into_text(), value));
        self.key = key;
        done
    }

    fn end(self) -> Done {
        Ok(())
    }
}

macro_rules! by_position {
    ($($trait:ident::$method:ident),*) => {$(
        impl ser::$trait for &mut Columns {
            type Ok = ();
            type Error = Refusal;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                self.element(value)
            }

            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

by_position!(SerializeSeq::serialize_element, SerializeTuple::serialize_element, SerializeTupleStruct::serialize_field);
