//! What a spreadsheet is and how it changes, whether a client or a person changes it.

pub mod a1;
pub mod area;
pub mod book;
pub mod content;
pub mod display;
pub mod eval;
pub mod filter;
pub mod formula;
pub mod metadata;
pub mod serial;
pub mod sheet;
pub mod structure;
pub mod typing;
