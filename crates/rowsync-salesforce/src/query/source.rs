//! A SOQL query as a table.

use async_trait::async_trait;
use futures_util::stream;
use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Batch, Column, Error, Kind, Result, Schema, Source};

use super::page::{Page, query_path, value};
use super::select::Selection;
use crate::Org;
use crate::api::Api;
use crate::schema::Catalog;

/// The records that a SOQL query selects.
///
/// Each selected field is a column of its type, named as the query spells it: `Name`, `Account.Owner.Email`, or an
/// aggregate's alias. The first 2,000 records or so take one request, with one more for each level of parents.
#[derive(Debug, Clone)]
pub struct SalesforceSource {
    org: Org,
    soql: String,
    include_deleted: bool,
}

impl SalesforceSource {
    /// The result of this query. It must list its fields, and have no subquery among them.
    pub fn new(org: Org, soql: impl Into<String>) -> Self {
        Self { org, soql: soql.into(), include_deleted: false }
    }

    /// Whether archived records and those in the recycle bin are read too. By default they are not.
    #[must_use]
    pub fn include_deleted(mut self, include: bool) -> Self {
        self.include_deleted = include;
        self
    }
}

#[async_trait]
impl Source for SalesforceSource {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let selection = Selection::parse(&self.soql)?;
        let api = Api::new(self.org.clone(), request.context.clone());
        let query = query_path(&api, if self.include_deleted { "queryAll" } else { "query" }, self.soql.trim());
        let replies = api.get_all(&[Catalog::path(&api, &selection.object), query]).await?;
        let mut catalog = Catalog::default();
        catalog.add(&selection.object, &replies[0])?;
        catalog.require(&api, &selection.object)?;
        if let Some(refusal) = replies[1].refusal() {
            return Err(refusal.explained("run the query"));
        }
        let schema = schema(&api, catalog, &selection).await?;
        let first = Page::of(&replies[1])?;
        let cursor = Cursor { api, schema: schema.clone(), total: first.total_size, read: 0, next: Next::Page(first) };
        Ok(Reading::new(schema, stream::try_unfold(cursor, Cursor::advance)))
    }
}

/// JSON does not tell a date from text, so the types come from the objects' descriptions.
async fn schema(api: &Api, mut catalog: Catalog, selection: &Selection) -> Result<Schema> {
    let mut columns: Vec<Column> = selection.items.iter().map(|item| Column::new(&item.name, None)).collect();
    let paths = selection.items.iter().enumerate().filter_map(|(at, item)| Some((at, item.field.as_deref()?)));
    let mut walks: Vec<_> = paths.map(|(at, path)| (at, selection.object.clone(), path)).collect();
    while !walks.is_empty() {
        catalog.fetch(api, walks.iter().map(|(_, object, _)| object.clone()).collect()).await?;
        for (at, object, path) in std::mem::take(&mut walks) {
            let Some(object) = catalog.get(&object) else { continue };
            if let Some((relationship, rest)) = path.split_once('.') {
                if let Some([parent]) = object.lookup(relationship).map(|lookup| &lookup.reference_to[..]) {
                    walks.push((at, parent.clone(), rest));
                }
            } else if let Some(field) = object.field(path) {
                columns[at].kind = Some(kind_of(&field.name, field.field_type.kind())?);
            }
        }
    }
    Ok(Schema::new(columns))
}

fn kind_of(field: &str, kind: Option<Kind>) -> Result<Kind> {
    let message = || format!("the query selects {field}, a compound or binary field. Select its parts in its place");
    kind.ok_or_else(|| Error::fix_job("BAD_QUERY", message()))
}

struct Cursor {
    api: Api,
    schema: Schema,
    total: u64,
    read: u64,
    next: Next,
}

enum Next {
    Page(Page),
    Path(String),
    End,
}

impl Cursor {
    async fn advance(mut self) -> Result<Option<(Batch, Self)>> {
        let page = match std::mem::replace(&mut self.next, Next::End) {
            Next::Page(page) => page,
            Next::Path(path) => {
                self.api.check_reserve()?;
                Page::of(&self.api.get(&path).await?)?
            }
            Next::End if self.read == self.total => return Ok(None),
            Next::End => {
                let Self { total, read, .. } = self;
                let message = format!("the query found {total} records and gave {read}: they changed. Run again");
                return Err(Error::retry("SOURCE_CHANGED", message));
            }
        };
        let mut batch = Batch::new(self.schema.columns().len());
        for record in page.records() {
            let record = record?;
            for column in self.schema.columns() {
                match value(record.find(&column.name)?, column.kind) {
                    Ok(value) => batch.push(&value),
                    Err(problem) => batch.push_failed(problem.in_column(&column.name)),
                }
            }
            self.read += 1;
            batch.end_row(self.read);
        }
        self.next = page.next_path()?.map_or(Next::End, Next::Path);
        Ok(Some((batch, self)))
    }
}
