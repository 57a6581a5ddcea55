//! What Salesforce says about one row, and what to do about it.

use rowsync_core::sink::{Address, Op, Outcome};
use rowsync_core::{Error, Problem};
use serde::Deserialize;

use super::{Operation, Row};
use crate::api::{Refusal, is_code};
use crate::schema::{Binding, FieldType};

#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct RowResult {
    pub id: Option<String>,
    pub success: bool,
    pub created: Option<bool>,
    pub errors: Option<Vec<RowError>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct RowError {
    pub status_code: String,
    pub message: String,
    pub fields: Option<Vec<String>>,
}

impl From<Refusal> for RowError {
    fn from(refusal: Refusal) -> Self {
        Self { status_code: refusal.code, message: refusal.message, fields: None }
    }
}

/// What is to become of a row. Each problem is the one to report if trying again does not help.
#[derive(Debug)]
pub(crate) enum Fate {
    Settled(Outcome),
    /// Send it again in a while.
    Later(Problem),
    /// Send it again with fewer others.
    Smaller(Problem),
    /// Every other row would fail in the same way.
    Stop(Error),
}

impl RowResult {
    pub fn failure(error: RowError) -> Self {
        Self { errors: Some(vec![error]), ..Self::default() }
    }

    /// The outcome of a success. `is_new` says that the row was read as absent, so that an earlier attempt added it even
    /// if this one did not.
    pub fn saved(self, operation: Operation, is_new: bool) -> Outcome {
        let address = self.id.map(Address::new);
        match operation {
            Operation::Delete => Outcome::Deleted,
            _ if is_new || self.created == Some(true) => Outcome::Created(address),
            _ => Outcome::Updated(address),
        }
    }

    pub fn fate(self, row: &Row, binding: &Binding) -> Fate {
        if self.success {
            return Fate::Settled(self.saved(row.operation, row.change.op() == Op::Create));
        }
        let errors = self.errors.unwrap_or_default();
        let problem = problem(&errors, binding);
        let (code, message) = (problem.code(), problem.message());
        // The same code is given when it is the parent that was deleted.
        let sets_lookup = || {
            let mut cells = binding.cells(&row.change);
            cells.any(|(column, value)| column.info.field_type == FieldType::Reference && !value.is_blank())
        };
        match (code, row.operation) {
            ("ENTITY_IS_DELETED", Operation::Delete) => Fate::Settled(Outcome::Deleted),
            ("ENTITY_IS_DELETED", Operation::Update) if row.change.op() == Op::Update && !sets_lookup() => {
                Fate::Settled(Outcome::Missing)
            }
            ("STORAGE_LIMIT_EXCEEDED", _) => Fate::Stop(Error::retry(
                "STORAGE_LIMIT_EXCEEDED",
                "the org's data storage is full. What was saved is kept. Free some storage, then run again",
            )),
            _ if is_passing(code, message) => Fate::Later(problem),
            _ if exceeds_governor_limit(code, message) => Fate::Smaller(problem),
            _ => Fate::Settled(Outcome::Rejected(problem)),
        }
    }
}

fn problem(errors: &[RowError], binding: &Binding) -> Problem {
    let code = errors.iter().map(|error| &*error.status_code).find(|code| is_code(code)).unwrap_or("UNKNOWN_EXCEPTION");
    let message = errors.iter().map(|error| &*error.message).collect::<Vec<_>>().join("; ");
    let named = errors.iter().flat_map(|error| error.fields.iter().flatten()).next();
    // A parent that is not found is named only in the text.
    let parent = || {
        let sought = |key: &str, object: &str| message.contains(&format!("field {key} in entity {object}"));
        let mut columns = binding.columns.iter();
        columns.find(|column| column.parent.as_ref().is_some_and(|parent| sought(&parent.key, &parent.object)))
    };
    let column = named.map(|field| binding.column_name(field)).or_else(|| Some(&*parent()?.field.name));
    let problem = Problem::new(code.to_owned(), message);
    match column {
        Some(column) => problem.in_column(column),
        None => problem,
    }
}

/// Whether the code is one under which a trigger's or a flow's own failure is passed on.
fn wraps_another(code: &str) -> bool {
    matches!(
        code,
        "CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY" | "CANNOT_EXECUTE_FLOW_TRIGGER" | "UNKNOWN_EXCEPTION" | "APEX_ERROR"
    )
}

fn is_passing(code: &str, message: &str) -> bool {
    match code {
        "UNABLE_TO_LOCK_ROW"
        | "TOO_MANY_APEX_REQUESTS"
        | "INSERT_UPDATE_DELETE_NOT_ALLOWED_DURING_MAINTENANCE"
        | "SERVER_UNAVAILABLE"
        | "ALL_OR_NONE_OPERATION_ROLLED_BACK" => true,
        _ => {
            wraps_another(code)
                && ["UNABLE_TO_LOCK_ROW", "unable to obtain exclusive access"].iter().any(|s| message.contains(s))
        }
    }
}

/// Whether the org's automation ran out of time or queries, which fewer rows at once may avoid.
pub(crate) fn exceeds_governor_limit(code: &str, message: &str) -> bool {
    const SIGNS: [&str; 5] = ["LimitException", "Too many", "CPU time", "heap size", "Limit Exceeded"];
    code == "REQUEST_RUNNING_TOO_LONG" || (wraps_another(code) && SIGNS.iter().any(|sign| message.contains(sign)))
}
