//! Reading a sink's records back, in as few requests as their keys allow.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use rowsync_core::sink::{Address, Field, LiveRows, Select};
use rowsync_core::{DecimalMark, Key, KeyRule, Locale, Result, Value, blocking};
use unicode_normalization::UnicodeNormalization;

use super::page::{Page, Record, encoded, query_path};
use crate::api::{Api, SUBREQUESTS, URI_BYTES};
use crate::schema::{Binding, Column, Object, Parent, id};

const PAGE_ROWS: usize = 2_000;
const AUTHORS: [&str; 2] = ["CreatedById", "LastModifiedById"];

/// The records with these keys, and perhaps others. `user` is the id of the user who is logged in.
pub(crate) async fn read(
    api: &Api,
    object: &Object,
    binding: &Binding,
    user: &str,
    select: Select<'_>,
) -> Result<LiveRows> {
    let authors: Vec<&str> = AUTHORS.into_iter().filter(|name| object.field(name).is_some()).collect();
    let mut fields: BTreeSet<&str> = authors.iter().copied().chain(["Id"]).collect();
    for Column { field, info, parent } in &binding.columns {
        fields.insert(&info.name);
        fields.extend(parent.iter().filter(|parent| !parent.polymorphic).map(|_| &*field.name));
    }
    let fields = fields.into_iter().collect::<Vec<_>>().join(",");
    let mut pages = Pages::by_key(api, binding, &fields, select).await?;
    let (mut rows, mut seen) = (LiveRows::new(binding.columns.len()), HashSet::new());
    while let Some(batch) = pages.next(api).await? {
        let records = pages.records(binding, &batch)?;
        let parents = polymorphic_parents(api, binding, &records).await?;
        for record in &records {
            let address = Address::new(record.text("Id")?);
            // Two spellings of a key, in two lists, can find one record.
            if !seen.insert(address.clone()) {
                continue;
            }
            for (column, parents) in binding.columns.iter().zip(&parents) {
                rows.push(&cell(record, column, parents)?);
            }
            let authors = authors.iter().map(|name| record.text(name)).collect::<Result<Vec<_>>>()?;
            if authors.iter().any(|author| id::short(author) != id::short(user)) {
                rows.mark_touched();
            }
            rows.end_row(address);
        }
    }
    Ok(rows)
}

/// The ids of the records that have each key.
pub(crate) type Ids = HashMap<Key, Vec<String>>;

/// The ids of these keys, and whether it took a scan, which gives those of all other keys too.
pub(crate) async fn ids_by_key(api: &Api, binding: &Binding, keys: &[Key]) -> Result<(Ids, bool)> {
    let fields = format!("Id,{}", binding.key_column().info.name);
    let mut pages = Pages::by_key(api, binding, &fields, Select::Keys(keys)).await?;
    pages.only = None;
    let mut found = Ids::new();
    while let Some(batch) = pages.next(api).await? {
        for record in pages.records(binding, &batch)? {
            let Some(key) = key_of(binding, &record)? else { continue };
            let (ids, id) = (found.entry(key).or_default(), record.text("Id")?);
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
    }
    Ok((found, pages.scans))
}

fn key_of(binding: &Binding, record: &Record<'_>) -> Result<Option<Key>> {
    let column = binding.key_column();
    Ok(column.key(record.value(&column.info.name, column.field.kind)?))
}

/// Parents' keys, by their ids.
type ParentKeys = HashMap<String, Value<'static>>;

fn cell(record: &Record<'_>, column: &Column, parents: &ParentKeys) -> Result<Value<'static>> {
    let own = || record.value(&column.field.name, column.field.kind);
    let Some(parent) = &column.parent else { return own() };
    let id = record.text(&column.info.name)?;
    let key = if parent.polymorphic { parents.get(&id).cloned().unwrap_or_default() } else { own()?.trimmed() };
    Ok(if key.is_blank() && !id.is_empty() { Parent::without_key(&id) } else { key })
}

/// One map for each column. A query can select only a few fields through a polymorphic lookup, so these take their own.
async fn polymorphic_parents(api: &Api, binding: &Binding, records: &[Record<'_>]) -> Result<Vec<ParentKeys>> {
    let mut all = vec![ParentKeys::new(); binding.columns.len()];
    for (column, keys) in binding.columns.iter().zip(&mut all) {
        let Some(parent) = column.parent.as_ref().filter(|parent| parent.polymorphic) else { continue };
        let ids = records.iter().map(|record| record.text(&column.info.name)).collect::<Result<BTreeSet<_>>>()?;
        let head = format!("SELECT Id,{} FROM {} WHERE Id", parent.key, parent.object);
        let ids = ids.iter().filter(|id| !id.is_empty()).map(|id| quoted(id));
        let mut pages = Pages { paths: in_lists(api, &head, ids), ..Pages::default() };
        while let Some(pages) = pages.next(api).await? {
            for record in pages.iter().flat_map(Page::records) {
                let record = record?;
                keys.insert(record.text("Id")?, record.value(&parent.key, column.field.kind)?.trimmed());
            }
        }
    }
    Ok(all)
}

/// The pages of several queries, fetched five to a request.
#[derive(Default)]
struct Pages {
    paths: VecDeque<String>,
    ready: Vec<Page>,
    /// The keys to keep, of a scan that could bring any number of others.
    only: Option<HashSet<Key>>,
    /// Whether it reads every record that has a key.
    scans: bool,
}

impl Pages {
    async fn by_key(api: &Api, binding: &Binding, fields: &str, select: Select<'_>) -> Result<Self> {
        let (object, key) = (&binding.object, &binding.key_column().field);
        let keyed = format!("FROM {object} WHERE {} != null", key.name);
        let scan = Self {
            paths: [query_path(api, "query", &format!("SELECT {fields} {keyed}"))].into(),
            scans: true,
            ..Self::default()
        };
        let Select::Keys(keys) = select else { return Ok(scan) };
        let head = format!("SELECT {fields} FROM {object} WHERE {}", key.name);
        let (lists_api, field, keys) = (api.clone(), key.clone(), keys.to_vec());
        let listed = blocking(move || {
            if field.key_rule == KeyRule::IgnoreCase && keys.iter().any(is_folded_beyond_ascii) {
                return Err(keys.into_iter().collect());
            }
            Ok(in_lists(&lists_api, &head, keys.iter().flat_map(|key| literals(&field, key))))
        });
        let mut paths = match listed.await? {
            Ok(paths) => paths,
            Err(keys) => return Ok(Self { only: Some(keys), ..scan }),
        };
        if paths.len() <= 2 * SUBREQUESTS {
            return Ok(Self { paths, ..Self::default() });
        }
        // The first request also counts the records, up to as many as make a scan the dearer way to read the rest.
        let mut first: Vec<String> = paths.drain(..SUBREQUESTS - 1).collect();
        let break_even = (paths.len().div_ceil(SUBREQUESTS) - 1) * PAGE_ROWS + 1;
        first.push(query_path(api, "query", &format!("SELECT COUNT() {keyed} LIMIT {break_even}")));
        api.check_reserve()?;
        let mut replies = api.get_all(&first).await?;
        let count = replies.pop().and_then(|reply| Page::of(&reply).ok());
        if count.is_some_and(|count| count.total_size < break_even as u64) {
            return Ok(scan);
        }
        Ok(Self { paths, ready: replies.iter().map(Page::of).collect::<Result<_>>()?, ..Self::default() })
    }

    /// The records of these pages that are to be kept.
    fn records<'p>(&self, binding: &Binding, pages: &'p [Page]) -> Result<Vec<Record<'p>>> {
        let mut records = Vec::new();
        for record in pages.iter().flat_map(Page::records) {
            let record = record?;
            match &self.only {
                Some(keys) if !key_of(binding, &record)?.is_some_and(|key| keys.contains(&key)) => {}
                _ => records.push(record),
            }
        }
        Ok(records)
    }

    async fn next(&mut self, api: &Api) -> Result<Option<Vec<Page>>> {
        let mut pages = std::mem::take(&mut self.ready);
        if pages.is_empty() && !self.paths.is_empty() {
            api.check_reserve()?;
            let paths: Vec<String> = self.paths.drain(..self.paths.len().min(SUBREQUESTS)).collect();
            pages = api.get_all(&paths).await?.iter().map(Page::of).collect::<Result<_>>()?;
        }
        for page in &pages {
            self.paths.extend(page.next_path()?);
        }
        Ok(Some(pages).filter(|pages| !pages.is_empty()))
    }
}

/// The paths of queries that end `IN (..)` and have all these literals between them.
fn in_lists(api: &Api, head: &str, literals: impl Iterator<Item = String>) -> VecDeque<String> {
    let start = query_path(api, "query", &format!("{head} IN ("));
    // So many fields that they fill the URI leave it to `/composite`, whose body has room.
    let most = URI_BYTES.max(start.len() + URI_BYTES / 4);
    let mut paths: VecDeque<String> = VecDeque::new();
    for literal in literals.map(|literal| encoded(&literal)) {
        match paths.back_mut().filter(|path| path.len() + literal.len() + ",%29".len() < most) {
            Some(path) => path.extend([",", &literal]),
            None => paths.push_back(format!("{start}{literal}")),
        }
    }
    paths.iter_mut().for_each(|path| path.push_str("%29"));
    paths
}

/// Whether a key in lower case may be one that a query does not match with its capitals: `ΑΣ` is folded to `ασ` here and
/// to `ας` elsewhere, and `İ` to an `i` and a combining dot.
fn is_folded_beyond_ascii(key: &Key) -> bool {
    key.encoded().chars().any(|c| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase() || c == '\u{307}'))
}

/// The spellings that a key can be stored in. One that does not fit the field has none, and could fail the query.
fn literals(field: &Field, key: &Key) -> Vec<String> {
    let text: String = key.parts().collect();
    match field.fit(text.into(), &Locale::default().with_decimal(DecimalMark::Point)) {
        Ok(Value::Text(text)) if text.is_ascii() => vec![quoted(&text)],
        Ok(Value::Text(text)) => {
            BTreeSet::from([quoted(&text), quoted(&text.nfd().collect::<String>())]).into_iter().collect()
        }
        Ok(number @ Value::Number(_)) => vec![number.to_string()],
        _ => Vec::new(),
    }
}

/// Text as a SOQL string.
fn quoted(text: &str) -> String {
    let mut literal = String::from("'");
    for c in text.chars() {
        match c {
            '\'' | '\\' => literal.extend(['\\', c]),
            c if c.is_control() => literal.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => literal.push(c),
        }
    }
    literal + "'"
}
