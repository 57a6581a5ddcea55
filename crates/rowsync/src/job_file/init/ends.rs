//! The sources and targets that a first job file can be drafted for.

use std::path::{Path, PathBuf};

/// The source of a first job file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum InitSource {
    /// A CSV file or, if its name ends in `.xlsx`, a workbook.
    File {
        /// The file.
        path: PathBuf,
        /// A CSV file's encoding, if it is not UTF-8.
        encoding: Option<String>,
        /// A workbook's tab, if it has several.
        tab: Option<String>,
    },
    /// A tab of a Google spreadsheet.
    Sheet {
        /// The spreadsheet's URL or id.
        spreadsheet: String,
        /// The tab's title, if the URL does not say.
        tab: Option<String>,
    },
}

/// The target of a first job file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum InitTarget {
    /// A tab of a Google spreadsheet, reached with the key that `GOOGLE_APPLICATION_CREDENTIALS` names.
    Sheet {
        /// The spreadsheet's URL or id.
        spreadsheet: String,
        /// The tab's title, if the URL does not say.
        tab: Option<String>,
    },
    /// A Salesforce object, reached with `SF_CLIENT_ID` and `SF_CLIENT_SECRET`.
    Salesforce {
        /// The org's My Domain.
        domain: String,
        /// The object's API name.
        object: String,
    },
    /// A CSV file.
    Csv(PathBuf),
    /// A change feed.
    Changes(PathBuf),
}

impl InitSource {
    /// Its keys in TOML, with these lines among those of `[source]`.
    pub(super) fn table(&self, lines: &str) -> String {
        match self {
            Self::File { path, encoding, tab } => {
                let is_workbook = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx"));
                let (kind, more) =
                    (if is_workbook { "xlsx" } else { "csv" }, line("encoding", encoding) + &line("tab", tab));
                format!("[source]\n{kind} = {}\n{more}{lines}\n", quoted_path(path))
            }
            Self::Sheet { spreadsheet, tab } => format!("[source]\n{lines}\n{}", sheet("source", spreadsheet, tab)),
        }
    }
}

impl InitTarget {
    pub(super) fn table(&self) -> String {
        match self {
            Self::Sheet { spreadsheet, tab } => sheet("target", spreadsheet, tab),
            Self::Salesforce { domain, object } => format!(
                "[target.salesforce]\ndomain = {}\nobject = {}\nclient_id = {{ env = \"SF_CLIENT_ID\" }}\n\
                 client_secret = {{ env = \"SF_CLIENT_SECRET\" }}\n\n",
                quoted(domain),
                quoted(object)
            ),
            Self::Csv(path) => format!("[target.csv]\npath = {}\n\n", quoted_path(path)),
            Self::Changes(path) => format!("[target.changes]\npath = {}\n\n", quoted_path(path)),
        }
    }
}

fn sheet(end: &str, spreadsheet: &str, tab: &Option<String>) -> String {
    let credentials = "# credentials = { file = \"key.json\" }  # in place of GOOGLE_APPLICATION_CREDENTIALS";
    format!("[{end}.sheet]\nspreadsheet = {}\n{}{credentials}\n\n", quoted(spreadsheet), line("tab", tab))
}

fn line(key: &str, value: &Option<String>) -> String {
    value.as_ref().map(|value| format!("{key} = {}\n", quoted(value))).unwrap_or_default()
}

fn quoted_path(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}

/// Text in TOML's double quotes, on one line. JSON's escapes are all TOML's too.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}
