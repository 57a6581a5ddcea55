//! Developer metadata: keys and values that cling to a spreadsheet, a tab, a row or a column.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::area::Axis;
use super::book::Book;
use crate::google::error::{Result, refuse};

/// Characters of keys and values that the spreadsheet, and each tab, may hold.
const BUDGET: usize = 30_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    Spreadsheet,
    Sheet(u32),
    Line(u32, Axis, usize),
}

impl Location {
    pub fn sheet(self) -> Option<u32> {
        match self {
            Self::Spreadsheet => None,
            Self::Sheet(id) | Self::Line(id, ..) => Some(id),
        }
    }

    pub fn kind(self) -> LocationType {
        match self {
            Self::Spreadsheet => LocationType::Spreadsheet,
            Self::Sheet(_) => LocationType::Sheet,
            Self::Line(_, Axis::Rows, _) => LocationType::Row,
            Self::Line(_, Axis::Columns, _) => LocationType::Column,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum LocationType {
    Spreadsheet,
    Sheet,
    Row,
    Column,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Visibility {
    Document,
    Project,
}

#[derive(Clone, Debug)]
pub struct Metadata {
    pub id: u32,
    pub key: String,
    pub value: String,
    pub location: Location,
    pub visibility: Visibility,
}

impl Metadata {
    pub fn json(&self) -> Value {
        let mut location = match self.location {
            Location::Spreadsheet => json!({"spreadsheet": true}),
            Location::Sheet(id) => json!({"sheetId": id}),
            Location::Line(id, axis, index) => {
                let mut range = json!({"dimension": axis, "startIndex": index, "endIndex": index + 1});
                if id != 0 {
                    range["sheetId"] = id.into();
                }
                json!({"dimensionRange": range})
            }
        };
        location["locationType"] = json!(self.location.kind());
        let mut entry = json!({
            "metadataId": self.id,
            "metadataKey": self.key,
            "location": location,
            "visibility": self.visibility,
        });
        if !self.value.is_empty() {
            entry["metadataValue"] = self.value.as_str().into();
        }
        entry
    }
}

impl Book {
    pub fn check_metadata_budget(&self) -> Result<()> {
        let mut used = HashMap::new();
        for entry in self.metadata.iter() {
            let total = used.entry(entry.location.sheet()).or_insert(0);
            *total += entry.key.encode_utf16().count() + entry.value.encode_utf16().count();
            if *total > BUDGET {
                refuse!("Adding the requested developer metadata would exceed the allowed storage limit.");
            }
        }
        Ok(())
    }
}
