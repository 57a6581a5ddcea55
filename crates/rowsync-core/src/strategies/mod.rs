//! [`proptest`] strategies for cells and whole tables. Each shrinks towards few rows and plain, short values.
//!
//! ```
//! use proptest::prelude::*;
//! use rowsync_core::strategies::{Tables, name, or_blank};
//!
//! let exports = Tables::new().column("Id", "S[0-9]{4}").column("Name", or_blank(name())).key(["Id"]);
//! proptest!(|(days in exports.two_days())| {
//!     prop_assert_eq!(days.next.rows.len() + days.removed, days.first.rows.len() + days.added);
//! });
//! ```

mod cells;
mod table;
mod tables;

pub use cells::{
    any_value, date, messy_text, name, number, one_of, or_blank, padded, value, written_bool, written_date,
    written_number,
};
pub use table::Table;
pub use tables::{Tables, TwoDays};
