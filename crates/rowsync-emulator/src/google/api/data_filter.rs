//! Data filters, which choose ranges and developer metadata.

use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value, json};

use super::put_list;
use crate::google::error::{Error, Result, refuse};
use crate::google::model::area::{Area, Axis};
use crate::google::model::book::Book;
use crate::google::model::metadata::{Location, LocationType, Metadata, Visibility};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DimensionRange {
    #[serde(default)]
    pub sheet_id: u32,
    pub dimension: Axis,
    start_index: Option<u32>,
    end_index: Option<u32>,
}

impl DimensionRange {
    pub fn lines(self, book: &Book) -> Result<Range<usize>> {
        let size = book.sheet(self.sheet_id)?.count(self.dimension);
        let (start, end) = (self.start_index.unwrap_or(0) as usize, self.end_index.map_or(size, |end| end as usize));
        if end < start || (end == start && self.end_index.is_some()) {
            refuse!("endIndex[{end}] must be after startIndex[{start}]");
        }
        Ok(start..end)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Place {
    spreadsheet: Option<bool>,
    sheet_id: Option<u32>,
    dimension_range: Option<DimensionRange>,
    location_type: Option<LocationType>,
}

impl Place {
    pub fn location(self, book: &Book) -> Result<Location> {
        let location = match (self.spreadsheet, self.sheet_id, self.dimension_range) {
            (Some(true), None, None) => Location::Spreadsheet,
            (None, Some(id), None) => Location::Sheet(book.sheet(id)?.id),
            (None, None, Some(range)) => {
                let lines = range.lines(book)?;
                if lines.len() != 1 || range.start_index.is_none() || range.end_index.is_none() {
                    refuse!("DimensionRange must represent a single row or column.");
                }
                book.clip(Area::lines(range.sheet_id, range.dimension, lines.clone()))?;
                Location::Line(range.sheet_id, range.dimension, lines.start)
            }
            _ => {
                refuse!("A developer metadata location must be exactly one of spreadsheet, sheetId and dimensionRange.")
            }
        };
        if self.location_type.is_some_and(|kind| kind != location.kind()) {
            refuse!("The locationType does not match the location.");
        }
        Ok(location)
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Strategy {
    ExactLocation,
    IntersectingLocation,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Lookup {
    metadata_id: Option<u32>,
    metadata_key: Option<String>,
    metadata_value: Option<String>,
    visibility: Option<Visibility>,
    location_type: Option<LocationType>,
    metadata_location: Option<Place>,
    location_matching_strategy: Option<Strategy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DataFilter {
    DeveloperMetadataLookup(Lookup),
    A1Range(String),
    GridRange(Area),
}

fn area(location: Location) -> Option<Area> {
    match location {
        Location::Spreadsheet => None,
        Location::Sheet(id) => Some(Area::whole(id)),
        Location::Line(id, axis, index) => Some(Area::lines(id, axis, index..index + 1)),
    }
}

impl Lookup {
    fn find<'a>(&self, book: &'a Book) -> Result<Vec<&'a Metadata>> {
        let wanted = self.metadata_location.map(|place| place.location(book)).transpose()?;
        if wanted.is_none() && self.location_matching_strategy.is_some() {
            refuse!("A locationMatchingStrategy needs a metadataLocation.");
        }
        let exact = self.location_matching_strategy == Some(Strategy::ExactLocation);
        let near = |wanted: Location, found: Location| match (area(wanted), area(found)) {
            _ if exact => wanted == found,
            (Some(wanted), Some(found)) => wanted.overlap(found).is_some(),
            // The spreadsheet intersects everything in it.
            _ => true,
        };
        let matches = |entry: &&Metadata| {
            self.metadata_id.is_none_or(|id| id == entry.id)
                && self.metadata_key.as_ref().is_none_or(|key| *key == entry.key)
                && self.metadata_value.as_ref().is_none_or(|value| *value == entry.value)
                && self.visibility.is_none_or(|visibility| visibility == entry.visibility)
                && self.location_type.is_none_or(|kind| kind == entry.location.kind())
                && wanted.is_none_or(|wanted| near(wanted, entry.location))
        };
        Ok(book.metadata.iter().filter(matches).collect())
    }
}

impl DataFilter {
    pub fn areas(&self, book: &Book) -> Result<Vec<Area>> {
        Ok(match self {
            Self::A1Range(range) => vec![book.resolve(range)?],
            Self::GridRange(area) => vec![book.clip(*area).map(|_| *area)?],
            Self::DeveloperMetadataLookup(lookup) => {
                lookup.find(book)?.iter().filter_map(|entry| area(entry.location)).collect()
            }
        })
    }

    pub fn metadata<'a>(&self, book: &'a Book) -> Result<Vec<&'a Metadata>> {
        if let Self::DeveloperMetadataLookup(lookup) = self {
            return lookup.find(book);
        }
        let areas = self.areas(book)?;
        let touches = |entry: &&Metadata| {
            area(entry.location).is_some_and(|found| areas.iter().any(|area| area.overlap(found).is_some()))
        };
        Ok(book.metadata.iter().filter(touches).collect())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Search {
    data_filters: Vec<Value>,
}

pub fn search(book: &Book, body: Search) -> Result<Value> {
    let mut matches = std::collections::BTreeMap::new();
    for filter in &body.data_filters {
        for entry in DataFilter::deserialize(filter).map_err(Error::from)?.metadata(book)? {
            matches.entry(entry.id).or_insert_with(|| (entry, Vec::new())).1.push(filter);
        }
    }
    let mut reply = json!({});
    let matched =
        |(entry, filters): (&Metadata, Vec<&Value>)| json!({"developerMetadata": entry.json(), "dataFilters": filters});
    put_list(&mut reply, "matchedDeveloperMetadata", matches.into_values().map(matched));
    Ok(reply)
}
