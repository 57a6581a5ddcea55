//! The save engine behind every API: one chunk of rows in, one outcome per row out.

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use serde_json::Value;

use super::change::{Change, unwritable};
use super::field::Kind;
use super::object::ID;
use super::table::{Row, Table};
use super::value::{fold, normalize, plain, refuse, stamp, wrong_id};
use super::{Org, RowError, id};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Create,
    Update,
    Upsert { key: usize, update_only: bool },
    Delete { hard: bool },
}

impl Operation {
    /// The field that finds the record.
    pub fn key(self) -> usize {
        match self {
            Self::Upsert { key, .. } => key,
            _ => ID,
        }
    }
}

/// Who saves, when, and with which headers.
#[derive(Clone)]
pub(super) struct Context {
    stamp: String,
    pub assign: bool,
    pub allow_duplicates: bool,
    /// A test's own edit, which meets no automation and may write any field.
    pub by_hand: bool,
}

impl Context {
    pub fn at(now: SystemTime) -> Self {
        Self { stamp: stamp(now), assign: false, allow_duplicates: false, by_hand: false }
    }
}

pub(super) struct Saved {
    pub id: String,
    pub created: bool,
}

pub(super) type Outcome = Result<Saved, RowError>;

impl Org {
    pub(super) fn save(&mut self, operation: Operation, mut changes: Vec<Change>, context: &Context) -> Vec<Outcome> {
        if !context.by_hand {
            self.rows_received += changes.len();
            if let Err(error) = self.automation.begin_chunk(changes.len()) {
                return changes.iter().map(|_| Err(error.clone())).collect();
            }
        }
        if operation != Operation::Create {
            self.refuse_repeats(operation, &mut changes);
        }
        // Before any row is saved, since a parent in the same chunk does not exist yet.
        for change in &mut changes {
            if let Err(error) = self.resolve_parents(change) {
                change.error.get_or_insert(error);
            }
        }
        let mut deleted = HashMap::<usize, HashSet<String>>::new();
        let mut outcomes = Vec::with_capacity(changes.len());
        for change in changes {
            let outcome = self.save_row(operation, &change, context);
            if let (Ok(saved), Operation::Delete { .. }) = (&outcome, operation) {
                deleted.entry(change.table).or_default().insert(saved.id.clone());
            }
            outcomes.push(outcome);
        }
        for (table, ids) in deleted {
            self.store.orphan(table, &ids);
        }
        self.automation.end_chunk();
        outcomes
    }

    pub(super) fn save_one(&mut self, operation: Operation, change: Change, context: &Context) -> Outcome {
        self.save(operation, vec![change], context).remove(0)
    }

    fn refuse_repeats(&self, operation: Operation, changes: &mut [Change]) {
        let (allowed, code, problem) = match operation {
            Operation::Upsert { .. } => (1, "DUPLICATE_VALUE", "Duplicate external id specified"),
            Operation::Update => {
                (12, "DUPLICATE_VALUE", "Maximum number of duplicate updates in one batch (12 allowed)")
            }
            _ => return,
        };
        let key = operation.key();
        let mut rows = HashMap::<String, Vec<&mut Change>>::with_capacity(changes.len());
        for change in changes {
            let field = self.store.tables[change.table].field(key);
            if let Some(folded) = change.value(key).and_then(|value| fold(field, value)) {
                rows.entry(folded).or_default().push(change);
            }
        }
        for (folded, repeats) in rows.into_iter().filter(|(_, repeats)| repeats.len() > allowed) {
            for change in repeats {
                let field = &self.store.tables[change.table].field(key).name;
                change.error = Some(RowError::new(code, format!("{problem}: {folded}")).on(field));
            }
        }
    }

    fn resolve_parents(&self, change: &mut Change) -> Result<(), RowError> {
        for (parent, value) in std::mem::take(&mut change.parents) {
            if change.value(parent.lookup).is_some() {
                let lookup = &self.store.tables[change.table].field(parent.lookup).name;
                let message = format!("Cannot specify both an external ID reference and a salesforce id, {lookup}");
                return Err(RowError::new("INVALID_FIELD", message));
            }
            change.values.push((parent.lookup, parent.resolve(&self.store, &value)?.into()));
        }
        Ok(())
    }

    fn save_row(&mut self, operation: Operation, change: &Change, context: &Context) -> Outcome {
        if let Some(error) = &change.error {
            return Err(error.clone());
        }
        let table = &self.store.tables[change.table];
        let found = locate(table, operation, change)?;
        let old = found.and_then(|slot| table.get(slot));
        let permitted = match (operation, old) {
            (Operation::Delete { .. }, _) => table.object.deletable,
            (_, Some(_)) => table.object.updateable,
            (_, None) => table.object.createable,
        };
        if !permitted && !context.by_hand {
            return Err(RowError::new("INSUFFICIENT_ACCESS_OR_READONLY", "insufficient access rights on object id"));
        }
        let slot = found.unwrap_or(table.next_slot());
        let saved = Saved { id: table.id(slot), created: found.is_none() };
        if let (Operation::Delete { hard }, Some(old)) = (operation, old) {
            if !context.by_hand {
                self.automation.take_locks(old)?;
            }
            if hard {
                self.store.put(change.table, slot, None);
            } else {
                self.store.recycle(change.table, slot);
            }
            return Ok(saved);
        }

        let mut row = old.cloned().unwrap_or_else(|| new_row(table, &saved.id));
        for (position, value) in change.values.iter().filter(|(position, _)| *position != ID) {
            let field = table.field(*position);
            let writable =
                if saved.created { field.createable } else { field.updateable || *position == operation.key() };
            if !writable && !context.by_hand {
                return Err(unwritable(field));
            }
            row.values[*position] = normalize(field, value)?;
            self.check_value(table, slot, *position, &row.values[*position])?;
        }
        check_required(table, &row, change, saved.created)?;
        fill_in(table, &mut row, slot, saved.created, context);
        if !context.by_hand {
            self.automation.run((change.table, table), slot, &mut row, context)?;
        }
        self.store.put(change.table, slot, Some(row));
        Ok(saved)
    }

    /// The checks that look at other records.
    fn check_value(&self, table: &Table, slot: usize, position: usize, value: &Value) -> Result<(), RowError> {
        let field = table.field(position);
        if field.unique
            && let Some(&other) = table.holding(position, value).iter().find(|&&other| other != slot)
        {
            let message = format!(
                "duplicate value found: {} duplicates value on record with id: {}",
                field.name,
                &table.id(other)[..15]
            );
            return Err(RowError::new("DUPLICATE_VALUE", message));
        }
        let (Kind::Id, Some(id)) = (field.kind, value.as_str()) else {
            return Ok(());
        };
        let parent = self.store.owning(id).map(|parent| &self.store.tables[parent]);
        match parent.filter(|parent| field.reference_to.contains(&parent.object.name)) {
            Some(parent) => live_slot(parent, id).map(|_| ()),
            None => Err(refuse(field, "FIELD_INTEGRITY_EXCEPTION", &format!("id value of incorrect type: {id}"))),
        }
    }
}

/// The slot of the record to change, or `None` to create one.
fn locate(table: &Table, operation: Operation, change: &Change) -> Result<Option<usize>, RowError> {
    let given = |position| change.value(position).filter(|value| !value.is_null() && *value != "");
    let missing = |name: &str| RowError::new("MISSING_ARGUMENT", format!("{name} not specified"));
    let key = operation.key();
    if given(ID).is_some() && (operation == Operation::Create || key != ID) {
        let message = "cannot specify Id in an insert call";
        return Err(RowError::new("INVALID_FIELD_FOR_INSERT_UPDATE", message).on("Id"));
    }
    let field = table.field(key);
    match (operation, given(key)) {
        (Operation::Create, _) | (Operation::Upsert { key: ID, update_only: false }, None) => Ok(None),
        (_, None) => Err(missing(&field.name)),
        (_, Some(id)) if key == ID => live_slot(table, &plain(id)).map(Some),
        (_, Some(Value::String(text))) if text.trim().is_empty() => Err(missing(&field.name)),
        // Whether Salesforce trims a key before matching is unknown, so a client must not count on it.
        (_, Some(value)) => match table.holding(key, value)[..] {
            [slot] => Ok(Some(slot)),
            [] if matches!(operation, Operation::Upsert { update_only: true, .. }) => {
                Err(RowError::new("NOT_FOUND", "The requested resource does not exist"))
            }
            [] => Ok(None),
            ref slots => {
                let ids: Vec<_> = slots.iter().map(|&slot| table.id(slot)).collect();
                let problem = format!("more than one record found for external id field: [{}]", ids.join(", "));
                Err(refuse(field, "DUPLICATE_EXTERNAL_ID", &problem))
            }
        },
    }
}

fn live_slot(table: &Table, id: &str) -> Result<usize, RowError> {
    match table.by_id(id) {
        Some((_, row)) if row.deleted => Err(RowError::new("ENTITY_IS_DELETED", "entity is deleted")),
        Some((slot, _)) => Ok(slot),
        None if id::to_18(id).is_some() && id.starts_with(&table.prefix) => {
            Err(RowError::new("INVALID_CROSS_REFERENCE_KEY", "invalid cross reference id"))
        }
        None => Err(wrong_id(table.field(ID), id)),
    }
}

fn new_row(table: &Table, id: &str) -> Row {
    let mut values: Vec<_> = table.object.fields.iter().map(|field| field.initial()).collect();
    values[ID] = id.into();
    if let Some(owner) = table.object.position("OwnerId") {
        values[owner] = super::user_id().into();
    }
    Row { values, deleted: false }
}

fn check_required(table: &Table, row: &Row, change: &Change, created: bool) -> Result<(), RowError> {
    let mut missing = Vec::new();
    for (position, field) in table.object.fields.iter().enumerate() {
        let needed = created && field.createable && !field.defaulted_on_create;
        if !field.nillable && row.values[position].is_null() && (needed || change.value(position).is_some()) {
            missing.push(field.name.clone());
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    let message = format!("Required fields are missing: [{}]", missing.join(", "));
    Err(missing.into_iter().fold(RowError::new("REQUIRED_FIELD_MISSING", message), RowError::on))
}

/// Sets the fields that the org computes.
fn fill_in(table: &Table, row: &mut Row, slot: usize, created: bool, context: &Context) {
    for (position, field) in table.object.fields.iter().enumerate() {
        if field.createable {
            continue;
        }
        row.values[position] = match field.name.as_str() {
            "CreatedDate" if created => context.stamp.as_str().into(),
            "LastModifiedDate" | "SystemModstamp" => context.stamp.as_str().into(),
            _ if field.auto_number && created => format!("A-{:04}", slot + 1).into(),
            "Name" if table.object.position("LastName").is_some() => {
                let parts = ["FirstName", "LastName"].into_iter();
                let parts = parts.filter_map(|part| row.values[table.object.position(part)?].as_str());
                parts.collect::<Vec<_>>().join(" ").into()
            }
            _ => continue,
        };
    }
}
