//! Each target, as its owner sees it.

mod files;
mod memory;
mod salesforce;
mod sheet;

use std::sync::Arc;

use rowsync::Sink;
use rowsync::salesforce::Transport;

use crate::rig::Rig;
use crate::row::{Column, Edit, Row};

pub trait Table: Send + Sync {
    /// A sink as a new process would make it, with no token yet.
    fn sink(&self) -> Box<dyn Sink>;

    /// The target's name for a column.
    fn field(&self, column: Column) -> String {
        column.name().to_owned()
    }

    /// The rows in order, read without the product.
    fn rows(&self) -> Vec<Row>;

    fn edit(&self, edit: &Edit);

    /// Whether a write that comes after its successor's must be refused. If not, a later run must correct it.
    fn is_fenced(&self) -> bool {
        true
    }

    /// Whether undo brings a deleted row back with its unmapped cells.
    fn restores_unmapped(&self) -> bool {
        true
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Memory,
    /// A tab with a header, which takes a plan in one request.
    Sheet,
    /// The same, with a plan in several requests.
    SheetInParts,
    /// A tab that the first run has to create.
    NewSheet,
    Salesforce(Transport),
    Feed,
    Csv,
}

impl Kind {
    /// An empty table.
    pub fn create(self, rig: &Rig) -> Arc<dyn Table> {
        match self {
            Self::Memory => Arc::new(memory::Memory::new(rig)),
            Self::Sheet | Self::SheetInParts | Self::NewSheet => Arc::new(sheet::Sheet::new(rig, self)),
            Self::Salesforce(transport) => Arc::new(salesforce::Object::new(rig, transport)),
            Self::Feed => Arc::new(files::Feed::new(rig)),
            Self::Csv => Arc::new(files::Csv::new(rig)),
        }
    }
}
