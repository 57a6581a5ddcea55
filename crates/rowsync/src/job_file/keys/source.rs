//! `[source]` and `[[join]]`.

use std::path::PathBuf;

use rowsync_engine::Input;
use rowsync_expr::Join;
use rowsync_files::{CsvSource, FileOptions, XlsxSource};
use rowsync_postgres::{Database, PostgresSource};
use schemars::JsonSchema;
use serde::Deserialize;

use super::google::{Gmail, SheetRange};
use super::salesforce::SalesforceQuery;
use super::{Built, Limits, SecretAt, SetIf, Site};
use crate::Period;

const CSV_KEYS: &[&str] = &["encoding", "delimiter", "ragged"];
const FILE_KEYS: &[&str] = &["tab", "header_row", "skip_footer", "limits"];

/// Where rows come from: one of `csv`, `xlsx`, `sheet`, `gmail`, `salesforce` and `postgres`.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("additionalProperties" = false))]
pub(in crate::job_file) struct Source {
    /// The path of a CSV file.
    csv: Option<PathBuf>,
    /// The path of an Excel workbook.
    xlsx: Option<PathBuf>,
    pub sheet: Option<SheetRange>,
    gmail: Option<Gmail>,
    salesforce: Option<SalesforceQuery>,
    postgres: Option<PostgresQuery>,
    /// Blocks a run when the export is older than this, such as "26h".
    max_age: Option<Period>,
    /// Whether each export holds only some rows. No row is then taken to have left.
    #[serde(default)]
    partial: bool,
    #[serde(flatten)]
    pub reading: FileOptions,
}

/// A many-to-one lookup in a second table, which takes any source's keys.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("additionalProperties" = false))]
pub(in crate::job_file) struct Lookup {
    #[serde(flatten)]
    pub join: Join,
    #[serde(flatten)]
    pub table: Source,
}

/// The rows of a Postgres query.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct PostgresQuery {
    /// The database's `postgres://` URL.
    url: SecretAt,
    /// The query, which may only read.
    query: String,
    /// How long to wait for each batch of rows. The default is "30m".
    timeout: Option<Period>,
}

impl Source {
    /// The file that is read, if it is one.
    pub fn file(&self) -> Option<&PathBuf> {
        self.csv.as_ref().or(self.xlsx.as_ref())
    }

    pub fn input(&self, limits: &Limits, site: &Site<'_>) -> Built<Input> {
        let mut options = self.reading.clone();
        limits.apply_to_files(&mut options.limits);
        let locale = self.reading.locale.clone();
        let input = match (&self.csv, &self.xlsx, &self.sheet, &self.gmail, &self.salesforce, &self.postgres) {
            (Some(path), None, None, None, None, None) => {
                refuse_keys(&["tab"], "a CSV file", site)?;
                Input::new(CsvSource::new(site.path(path)).options(options))
            }
            (None, Some(path), None, None, None, None) => {
                refuse_keys(CSV_KEYS, "an xlsx file", site)?;
                Input::new(XlsxSource::new(site.path(path)).options(options))
            }
            (None, None, Some(sheet), None, None, None) => {
                refuse_keys(&[CSV_KEYS, FILE_KEYS].concat(), "a sheet, whose own keys go in its table", site)?;
                Input::new(sheet.source(locale, &site.under("sheet"))?)
            }
            (None, None, None, Some(gmail), None, None) => Input::new(gmail.source(options, &site.under("gmail"))?),
            (None, None, None, None, Some(query), None) => {
                refuse_keys(&[CSV_KEYS, FILE_KEYS, &["decimal", "date_order"]].concat(), "Salesforce", site)?;
                Input::new(query.source(&site.under("salesforce"))?)
            }
            (None, None, None, None, None, Some(PostgresQuery { url, query, timeout })) => {
                refuse_keys(&[CSV_KEYS, FILE_KEYS].concat(), "Postgres", site)?;
                let source = PostgresSource::new(Database::lazy_url(url.reader("url", site)), query).locale(locale);
                Input::new(source.set_if(timeout.map(Into::into), PostgresSource::timeout))
            }
            _ => {
                return Err(
                    site.wrong("give exactly one of `csv`, `xlsx`, `sheet`, `gmail`, `salesforce` and `postgres`")
                );
            }
        };
        Ok(input.partial(self.partial).set_if(self.max_age.map(Into::into), Input::max_age))
    }
}

/// Refuses a key that would silently do nothing.
fn refuse_keys(keys: &[&str], kind: &str, site: &Site<'_>) -> Built<()> {
    match keys.iter().find(|key| site.under(key).is_there()) {
        Some(key) => Err(site.under(key).wrong(format!("`{key}` does not apply to {kind}"))),
        None => Ok(()),
    }
}
