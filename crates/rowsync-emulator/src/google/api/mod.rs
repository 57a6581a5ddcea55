//! The Sheets API: its routes, and who may call them.

mod batch;
mod data_filter;
mod get;
mod grid_data;
mod read;
mod write;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::{Error, Result, refuse};
use super::mask::Mask;
use super::model::book::Book;
use super::query::Query;
use super::quota::Metric;
use super::{Access, File, State};
use crate::wire::{Call, Reply};

const SERVICE: &str = "sheets.googleapis.com";
const MAX_PAYLOAD: usize = 10 << 20;
const FULL_SCOPES: [&str; 3] = ["spreadsheets", "drive", "drive.file"];
const READ_SCOPES: [&str; 5] = ["spreadsheets", "drive", "drive.file", "spreadsheets.readonly", "drive.readonly"];

/// The body of a call that takes none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    Ok(serde_json::from_slice(if body.is_empty() { b"{}" } else { body })?)
}

/// Serves `path`, which is what follows `/v4/spreadsheets`.
pub(super) fn handle(state: &mut State, call: &Call, path: &str) -> Result<Reply> {
    if call.body.len() > MAX_PAYLOAD {
        refuse!("Request payload size exceeds the limit: {MAX_PAYLOAD} bytes.");
    }
    let grant = state.auth.authenticate(call)?;
    // Data filters and metadata are read with a scope that can write.
    let plain_read = call.method == "GET" && !path.contains("/developerMetadata");
    grant.require(if plain_read { &READ_SCOPES } else { &FULL_SCOPES }, SERVICE)?;
    let metric = Metric::of(call);
    if let Some(quota) = &mut state.quota {
        quota.spend(metric, &grant.user, call.now)?;
    }
    let mut query = Query::new(&call.query);
    let Some(path) = path.strip_prefix('/') else {
        return match (call.method.as_str(), path) {
            ("POST", "") => create(state, query, &call.body),
            _ => Err(Error::not_found()),
        };
    };
    let (id, route) = path.split_at(path.find(['/', ':']).unwrap_or(path.len()));
    let sees_all = grant.allows(&["spreadsheets", "drive", "spreadsheets.readonly", "drive.readonly"]);
    let file = state.files.get_mut(id).filter(|file| sees_all || file.made_by_client).ok_or_else(Error::not_found)?;
    match (file.access, metric) {
        (Access::NotShared, _) | (Access::Viewer, Metric::Write) => {
            return Err(Error::forbidden("The caller does not have permission"));
        }
        (Access::UploadedXlsx, _) => {
            let message = "This operation is not supported for this document. The document must not be an Office file.";
            return Err(Error::precondition(message));
        }
        _ => {}
    }
    let (message, body) = match (call.method.as_str(), route) {
        ("GET", "") => return get::by_ranges(&file.book, query),
        ("POST", ":getByDataFilter") => return get::by_filters(&file.book, query, parse(&call.body)?),
        _ if metric == Metric::Read => read(&file.book, call, route, &mut query)?,
        _ => {
            // A write works on a copy, so that one that fails leaves nothing behind.
            let mut book = file.book.clone();
            let (message, body) = write(&mut book, call, route, &mut query)?;
            let reply = answer(query, message, body)?;
            file.written.append(&mut book.written);
            file.book = book;
            return Ok(reply);
        }
    };
    answer(query, message, body)
}

/// Replies with what `fields` asks for of a body, which is a `message`.
pub(super) fn answer(mut query: Query, message: &str, mut body: Value) -> Result<Reply> {
    query.mask(message)?.unwrap_or_else(Mask::all).trim(&mut body);
    query.finish()?;
    Ok(Reply::json(200, &body))
}

fn create(state: &mut State, query: Query, body: &[u8]) -> Result<Reply> {
    let mut book = state.new_book("Untitled spreadsheet");
    batch::fill_new(&mut book, parse(body)?)?;
    let reply = answer(query, "Spreadsheet", get::outline(&book))?;
    state.files.insert(book.id.clone(), File { made_by_client: true, ..File::new(book) });
    Ok(reply)
}

/// The range in `/values/{range}{verb}`.
fn range(route: &str, verb: &str) -> Result<String> {
    let segment = route.strip_prefix("/values/").and_then(|rest| rest.strip_suffix(verb));
    let segment = segment.filter(|segment| !segment.contains('/')).ok_or_else(Error::not_found)?;
    Ok(percent_decode_str(segment).decode_utf8_lossy().into_owned())
}

fn read(book: &Book, call: &Call, route: &str, query: &mut Query) -> Result<(&'static str, Value)> {
    Ok(match (call.method.as_str(), route) {
        ("GET", "/values:batchGet") => ("BatchGet", read::batch_get(book, query)?),
        ("POST", "/developerMetadata:search") => ("Search", data_filter::search(book, parse(&call.body)?)?),
        ("GET", _) => match route.strip_prefix("/developerMetadata/") {
            Some(id) => {
                let found = book.metadata.iter().find(|entry| id.parse() == Ok(entry.id));
                ("Metadata", found.ok_or_else(Error::not_found)?.json())
            }
            None => ("ValueRange", read::get(book, &range(route, "")?, query)?),
        },
        _ => return Err(Error::not_found()),
    })
}

fn write(book: &mut Book, call: &Call, route: &str, query: &mut Query) -> Result<(&'static str, Value)> {
    let body = &call.body;
    Ok(match (call.method.as_str(), route) {
        ("POST", ":batchUpdate") => ("BatchUpdate", batch::run(book, parse(body)?)?),
        ("POST", "/values:batchUpdate") => ("Updates", write::batch_update(book, parse(body)?)?),
        ("POST", "/values:batchClear") => ("BatchClear", write::batch_clear(book, parse(body)?)?),
        ("PUT", _) => ("Update", write::update(book, &range(route, "")?, query, parse(body)?)?),
        ("POST", _) if route.ends_with(":append") => {
            ("Append", write::append(book, &range(route, ":append")?, query, parse(body)?)?)
        }
        ("POST", _) if route.ends_with(":clear") => {
            let Nothing {} = parse(body)?;
            ("Clear", write::clear(book, &range(route, ":clear")?)?)
        }
        ("POST", _) if route.ends_with("ByDataFilter") => return Err(Error::unsupported("values by data filter")),
        _ => return Err(Error::not_found()),
    })
}

/// Sets a field to a list, which Google leaves out when it is empty.
pub(super) fn put_list(object: &mut Value, name: &str, items: impl IntoIterator<Item = Value>) {
    let items: Vec<_> = items.into_iter().collect();
    if !items.is_empty() {
        object[name] = Value::Array(items);
    }
}

/// Sets a field to a count, which Google leaves out when it is zero.
fn put_count(object: &mut Value, name: &str, count: usize) {
    if count != 0 {
        object[name] = count.into();
    }
}

/// Whole numbers come without `.0`.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e18 { (value as i64).into() } else { value.into() }
}
