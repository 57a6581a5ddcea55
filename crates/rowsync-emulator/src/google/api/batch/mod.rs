//! `spreadsheets.batchUpdate`.

mod cells;
mod dimensions;
mod metadata;
mod paste;
mod ranges;
mod sheets;

use serde::Deserialize;
use serde_json::{Value, json};

pub use self::sheets::fill_new;
use super::get;
use crate::google::error::{Result, refuse};
use crate::google::model::book::Book;

const MAX_REQUESTS: usize = 100_000;

/// One kind of request.
trait Apply {
    /// Returns the request's reply, or null if it has none.
    fn apply(self, book: &mut Book) -> Result<Value>;
}

/// Declares the supported requests, each under its name on the wire.
macro_rules! requests {
    ($($name:literal => $module:ident::$kind:ident,)*) => {
        #[derive(Deserialize)]
        enum Request {
            $(#[serde(rename = $name)] $kind(Box<$module::$kind>),)*
        }

        impl Request {
            fn apply(self, book: &mut Book) -> (&'static str, Result<Value>) {
                match self {
                    $(Self::$kind(request) => ($name, request.apply(book)),)*
                }
            }
        }
    };
}

requests! {
    "updateCells" => cells::UpdateCells,
    "appendCells" => cells::AppendCells,
    "repeatCell" => cells::RepeatCell,
    "setDataValidation" => cells::SetDataValidation,
    "copyPaste" => paste::CopyPaste,
    "appendDimension" => dimensions::AppendDimension,
    "insertDimension" => dimensions::InsertDimension,
    "deleteDimension" => dimensions::DeleteDimension,
    "moveDimension" => dimensions::MoveDimension,
    "updateDimensionProperties" => dimensions::UpdateDimensionProperties,
    "addSheet" => sheets::AddSheet,
    "deleteSheet" => sheets::DeleteSheet,
    "updateSheetProperties" => sheets::UpdateSheetProperties,
    "updateSpreadsheetProperties" => sheets::UpdateSpreadsheetProperties,
    "addNamedRange" => ranges::AddNamedRange,
    "updateNamedRange" => ranges::UpdateNamedRange,
    "deleteNamedRange" => ranges::DeleteNamedRange,
    "mergeCells" => ranges::MergeCells,
    "unmergeCells" => ranges::UnmergeCells,
    "setBasicFilter" => ranges::SetBasicFilter,
    "clearBasicFilter" => ranges::ClearBasicFilter,
    "sortRange" => ranges::SortRange,
    "addProtectedRange" => ranges::AddProtectedRange,
    "deleteProtectedRange" => ranges::DeleteProtectedRange,
    "createDeveloperMetadata" => metadata::CreateDeveloperMetadata,
    "updateDeveloperMetadata" => metadata::UpdateDeveloperMetadata,
    "deleteDeveloperMetadata" => metadata::DeleteDeveloperMetadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Batch {
    #[serde(default)]
    requests: Vec<Request>,
    include_spreadsheet_in_response: Option<bool>,
}

pub fn run(book: &mut Book, batch: Batch) -> Result<Value> {
    match batch.requests.len() {
        0 => refuse!("Must specify at least one request."),
        1..=MAX_REQUESTS => {}
        _ => refuse!("The number of requests in a batch must be at most {MAX_REQUESTS}."),
    }
    let mut replies = Vec::new();
    for (index, request) in batch.requests.into_iter().enumerate() {
        let (name, outcome) = request.apply(book);
        replies.push(match outcome.map_err(|error| error.within(&format!("requests[{index}].{name}")))? {
            Value::Null => json!({}),
            reply => json!({name: reply}),
        });
    }
    let mut body = json!({"spreadsheetId": book.id});
    body["replies"] = replies.into();
    if batch.include_spreadsheet_in_response == Some(true) {
        body["updatedSpreadsheet"] = get::outline(book);
    }
    Ok(body)
}
