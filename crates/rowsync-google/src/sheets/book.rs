//! A spreadsheet's structure: its tabs, names, protections and metadata.

use std::ops::Range;

use rowsync_core::{Error, Found, Result, TimeZone, find_name, nearest_name};
use rowsync_http::{Method, Request};
use serde::{Deserialize, Serialize};

use super::HALF_REPLACED;
use super::link::Link;
use crate::api::Api;

const STRUCTURE: &str = "properties(title,timeZone),namedRanges(name,range),\
    developerMetadata(metadataId,metadataKey,metadataValue),\
    sheets(properties(sheetId,title,hidden,gridProperties),merges,developerMetadata(metadataId,metadataKey,\
    metadataValue),protectedRanges(range,warningOnly,requestingUserCanEdit,unprotectedRanges))";

/// One spreadsheet, as one run reaches it.
#[derive(Clone)]
pub(super) struct Document {
    pub api: Api,
    pub link: Link,
}

impl Document {
    /// A read of the fields that `mask` names.
    pub fn get(&self, mask: &str) -> Request {
        self.api.request(Method::GET, &[&self.link.id]).query("fields", mask)
    }

    pub async fn book(&self) -> Result<Book> {
        self.api.fetch(self.get(STRUCTURE)).await
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Book {
    pub properties: BookProperties,
    pub sheets: Vec<Sheet>,
    #[serde(default)]
    pub named_ranges: Vec<Name>,
    #[serde(default)]
    pub developer_metadata: Vec<Metadata>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct BookProperties {
    pub title: String,
    time_zone: String,
}

#[derive(Clone, Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Sheet {
    pub properties: Properties,
    pub merges: Vec<Area>,
    pub protected_ranges: Vec<Protection>,
    pub developer_metadata: Vec<Metadata>,
}

#[derive(Clone, Serialize, Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Properties {
    pub sheet_id: u32,
    pub title: String,
    pub hidden: bool,
    /// Empty for a tab that holds only a chart.
    #[serde(rename = "gridProperties")]
    pub size: Size,
}

#[derive(Clone, Copy, Serialize, Deserialize, Default, PartialEq)]
#[serde(default)]
pub(super) struct Size {
    #[serde(rename = "rowCount")]
    pub rows: usize,
    #[serde(rename = "columnCount")]
    pub columns: usize,
    #[serde(rename = "frozenRowCount")]
    pub frozen_rows: usize,
}

#[derive(Deserialize)]
pub(super) struct Name {
    pub name: String,
    #[serde(default)]
    pub range: Area,
}

#[derive(Clone, Deserialize, Default)]
#[serde(default)]
pub(super) struct Metadata {
    #[serde(rename = "metadataId")]
    pub id: u32,
    #[serde(rename = "metadataKey")]
    pub key: String,
    #[serde(rename = "metadataValue")]
    pub value: String,
}

#[derive(Clone, Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Protection {
    pub range: Area,
    pub warning_only: bool,
    pub requesting_user_can_edit: bool,
    pub unprotected_ranges: Vec<Area>,
}

/// A `GridRange`. Sheets leaves out a tab's id or a start when it is 0, and an end when there is none.
#[derive(Clone, Copy, Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Area {
    pub sheet_id: u32,
    pub start_row_index: Option<usize>,
    end_row_index: Option<usize>,
    start_column_index: usize,
    end_column_index: Option<usize>,
}

impl Area {
    pub fn rows(&self) -> Range<usize> {
        self.start_row_index.unwrap_or(0)..self.end_row_index.unwrap_or(usize::MAX)
    }

    pub fn columns(&self) -> Range<usize> {
        self.start_column_index..self.end_column_index.unwrap_or(usize::MAX)
    }

    pub fn holds(&self, row: usize, column: usize) -> bool {
        self.rows().contains(&row) && self.columns().contains(&column)
    }
}

impl Sheet {
    pub fn half_replaced(&self) -> impl Iterator<Item = &Metadata> {
        self.developer_metadata.iter().filter(|entry| entry.key == HALF_REPLACED)
    }
}

impl Book {
    /// The tabs that have cells.
    pub fn grids(&self) -> impl Iterator<Item = &Sheet> + Clone {
        self.sheets.iter().filter(|sheet| sheet.properties.size.columns > 0)
    }

    pub fn by_id(&self, id: u32) -> Option<&Sheet> {
        self.grids().find(|sheet| sheet.properties.sheet_id == id)
    }

    /// The tab with this title, or else the one in the URL, or else the only one.
    pub fn tab(&self, title: Option<&str>, gid: Option<u32>) -> Result<&Sheet> {
        let titles = self.grids().map(|sheet| sheet.properties.title.as_str());
        let choices = || titles.clone().map(|title| format!("{title:?}")).collect::<Vec<_>>().join(", ");
        let found = match (title, gid) {
            (Some(title), _) => match find_name(title, titles.clone()) {
                Found::One(at) => self.grids().nth(at),
                Found::Many(..) => self.grids().find(|sheet| sheet.properties.title == title),
                Found::None => None,
            },
            (None, Some(gid)) => self.by_id(gid),
            (None, None) => self.grids().next().filter(|_| self.grids().count() == 1),
        };
        found.ok_or_else(|| {
            let what = match (title, gid) {
                (Some(title), _) => format!("the spreadsheet has no tab {title:?}"),
                (None, Some(gid)) => format!("the spreadsheet has no tab with the URL's gid {gid}"),
                (None, None) => "the spreadsheet has several tabs".to_owned(),
            };
            let advice = match title.and_then(|title| nearest_name(title, titles.clone())) {
                Some(near) => format!("Did you mean {near:?}?"),
                None => format!("Set `tab` to one of {}", choices()),
            };
            Error::fix_job("NO_TAB", format!("{what}. {advice}"))
        })
    }

    /// The zone of the spreadsheet's wall-clock times. Sheets names it, or spells it like `GMT-07:00`.
    pub fn time_zone(&self) -> Option<TimeZone> {
        let name = &self.properties.time_zone;
        name.parse().ok().or_else(|| {
            let (hours, minutes) = name.strip_prefix("GMT")?.split_once(':')?;
            let seconds =
                i32::from(hours.parse::<i8>().ok()?).abs() * 3600 + i32::from(minutes.parse::<u8>().ok()?) * 60;
            TimeZone::fixed(if hours.starts_with('-') { -seconds } else { seconds })
        })
    }
}
