//! A job's columns, checked against the object's description.

use rowsync_core::sink::{Action, Change, Description, Field, Layout};
use rowsync_core::{Error, Key, Result, Value, nearest_name};

use super::{Catalog, FieldInfo, FieldType, Object, stored};

/// The columns that a job writes to one object.
#[derive(Debug)]
pub(crate) struct Binding {
    pub object: String,
    pub columns: Vec<Column>,
    /// The position of the key column.
    pub key: usize,
}

#[derive(Debug)]
pub(crate) struct Column {
    pub field: Field,
    /// The object's field that it sets.
    pub info: FieldInfo,
    /// Set if its cells name a parent record by a key, and not by its id.
    pub parent: Option<Parent>,
}

#[derive(Debug)]
pub(crate) struct Parent {
    pub relationship: String,
    pub object: String,
    /// The parent's field that the cells hold.
    pub key: String,
    /// Whether the lookup can point at other objects too.
    pub polymorphic: bool,
}

impl Parent {
    /// The live cell of a lookup whose parent has no such key. It must not pass for a blank, and undo must be able to
    /// write it back. A fitted value never starts with a space, so nothing from a source looks like it.
    pub fn without_key(id: &str) -> Value<'static> {
        format!(" {id}").into()
    }

    /// What to write to the lookup field itself, if the cell does not hold a key.
    pub fn direct<'a>(value: &'a Value<'_>) -> Option<Value<'a>> {
        match value {
            Value::Blank => Some(Value::Blank),
            Value::Text(text) => text.strip_prefix(' ').map(Value::from),
            _ => None,
        }
    }
}

impl Column {
    /// One of its cells as a key, unless it is blank.
    pub fn key(&self, value: Value<'_>) -> Option<Key> {
        Key::new([(self.field.key_rule, value)]).ok()
    }
}

impl Object {
    /// The object as a target: `Id`, and the fields that can be written.
    pub fn description(&self, org_id: &str) -> Description {
        let offered = |info: &&FieldInfo| {
            info.field_type == FieldType::Id
                || ((info.createable || info.updateable) && info.field_type.kind().is_some())
        };
        let fields = self.fields.iter().filter(offered).map(|info| stored::field(self, info, false)).collect();
        let mut description = Description::new(format!("{org_id}/{}", self.name), fields);
        description.lost_on_delete = Some("their ids, unmapped fields and related records".to_owned());
        description
    }
}

impl Binding {
    /// The objects whose descriptions [`Self::new`] needs besides.
    pub fn parents(object: &Object, layout: &Layout) -> Vec<String> {
        let paths = layout.columns.iter().filter_map(|name| parent_path(object, name.trim()).ok()?);
        paths.map(|(_, parent)| parent.object).collect()
    }

    /// Checks every column, and lists all that is wrong in one error.
    pub fn new(object: &Object, catalog: &Catalog, layout: &Layout) -> Result<Self> {
        let mut problems = Vec::new();
        let mut columns: Vec<Column> = Vec::new();
        if layout.key.len() != 1 || layout.key[0] >= layout.columns.len() {
            problems.push("Salesforce matches records by one key column. Join the parts into one external id".into());
        }
        for (at, name) in layout.columns.iter().enumerate() {
            let is_key = layout.key.contains(&at);
            match column(object, catalog, name.trim(), is_key) {
                Ok(column) => {
                    problems.extend(match is_key {
                        true => key_problem(object, &column, layout.action),
                        false => access_problem(&column, layout.action, layout.create_only.contains(&at)),
                    });
                    if let Some(twin) = columns.iter().find(|earlier| earlier.info.name == column.info.name) {
                        let (first, field) = (&twin.field.name, &twin.info.name);
                        problems.push(format!("{first:?} and {name:?} both set the field {field}. Keep one of them"));
                    }
                    columns.push(column);
                }
                Err(problem) => problems.push(problem),
            }
        }
        problems.extend(object_problem(object, &columns, layout.action));
        if !problems.is_empty() {
            return Err(Error::fix_job("BAD_TARGET_COLUMNS", problems.join("\n")));
        }
        Ok(Self { object: object.name.clone(), columns, key: layout.key[0] })
    }

    pub fn key_column(&self) -> &Column {
        &self.columns[self.key]
    }

    /// The cells that a change writes, apart from its key.
    pub fn cells<'a>(&'a self, change: &'a Change) -> impl Iterator<Item = (&'a Column, Value<'a>)> {
        let cells = change.cells().filter(|(at, _)| *at != self.key);
        cells.filter_map(|(at, value)| Some((self.columns.get(at)?, value)))
    }

    /// The job's name for one of the object's fields.
    pub fn column_name<'a>(&'a self, field: &'a str) -> &'a str {
        let column = self.columns.iter().find(|column| column.info.name.eq_ignore_ascii_case(field));
        column.map_or(field, |column| &column.field.name)
    }
}

fn column(object: &Object, catalog: &Catalog, name: &str, is_key: bool) -> Result<Column, String> {
    let Some((lookup, mut parent)) = parent_path(object, name)? else {
        let info = object.field(name).ok_or_else(|| object.lacks(name))?;
        return Ok(Column { field: stored::field(object, info, is_key), info: info.clone(), parent: None });
    };
    let hidden = || format!("{name:?} needs the object {}, which this user cannot see", parent.object);
    let described = catalog.get(&parent.object).ok_or_else(hidden)?;
    let key = described.field(&parent.key).ok_or_else(|| format!("{name:?}: {}", described.lacks(&parent.key)))?;
    if key.field_type == FieldType::Id {
        return Err(format!("{name:?} is the lookup's own value. Map {:?} in its place", lookup.name));
    }
    if !key.is_key() {
        return Err(format!(
            "{name:?}: {} is not an external id of {}, so a parent cannot be found by it. Use one that is, or look the \
             parent's id up with a join",
            key.name, described.name
        ));
    }
    parent.key.clone_from(&key.name);
    let prefix = if parent.polymorphic { format!("{}:", parent.object) } else { String::new() };
    let field = stored::parent_field(format!("{prefix}{}.{}", parent.relationship, key.name), lookup, key);
    Ok(Column { field, info: lookup.clone(), parent: Some(parent) })
}

/// Reads `Account__r.Vendor_ID__c` or `Lead:Who.Email`. A name without a dot is neither.
fn parent_path<'a>(object: &'a Object, name: &str) -> Result<Option<(&'a FieldInfo, Parent)>, String> {
    let Some((head, key)) = name.split_once('.') else { return Ok(None) };
    let (named, relationship) = head.split_once(':').map_or((None, head), |(named, rest)| (Some(named), rest));
    let Some(lookup) = object.lookup(relationship) else {
        let known = object.fields.iter().filter_map(|field| field.relationship_name.as_deref());
        let meant = object.field(relationship).and_then(|field| field.relationship_name.as_deref());
        let hint = meant.or(nearest_name(relationship, known)).map(|near| format!(". Did you mean {near:?}?"));
        return Err(format!(
            "{name:?}: {} has no relationship {relationship:?}{}",
            object.name,
            hint.unwrap_or_default()
        ));
    };
    let parent = match (named, &lookup.reference_to[..]) {
        (None, [only]) => Some(only),
        (None, _) => None,
        (Some(named), choices) => choices.iter().find(|choice| choice.eq_ignore_ascii_case(named)),
    };
    let Some(parent) = parent else {
        let forms = lookup.reference_to.iter().take(5).map(|choice| format!("\"{choice}:{relationship}.{key}\""));
        let forms = forms.collect::<Vec<_>>().join(" or ");
        return Err(format!("{name:?} must name an object that the lookup can point at, as in {forms}"));
    };
    let parent = Parent {
        relationship: lookup.relationship_name.clone().unwrap_or_default(),
        object: parent.clone(),
        key: key.to_owned(),
        polymorphic: lookup.reference_to.len() > 1,
    };
    Ok(Some((lookup, parent)))
}

fn key_problem(object: &Object, Column { field, info, parent }: &Column, action: Action) -> Option<String> {
    let name = &field.name;
    if parent.is_some() || !(info.is_key() || info.field_type == FieldType::Id) {
        let keys: Vec<&str> = object.fields.iter().filter(|info| info.external_id).map(|info| &*info.name).collect();
        let others = if keys.is_empty() { String::new() } else { format!(", or use {}", keys.join(" or ")) };
        return Some(format!("the key {name:?} is not an external id. Make it a unique External ID in Setup{others}"));
    }
    (action != Action::Update && !info.createable).then(|| {
        format!("this user cannot give a new record the key {name:?}. Use `action = \"update\"`, or another key")
    })
}

fn access_problem(Column { field, info, .. }: &Column, action: Action, create_only: bool) -> Option<String> {
    let creates = action != Action::Update;
    let updates = action != Action::AppendNew && !create_only;
    let why = match (info.createable, info.updateable) {
        _ if info.field_type == FieldType::Id => {
            "cannot be written. Make it the key of `action = \"update\"`, or leave it out (with automap, by `exclude`)"
        }
        _ if info.field_type.kind().is_none() => "is a compound or binary field. Map its parts, or leave it out",
        (false, false) => "is read-only: it is computed, or this user may not edit it. Grant access, or leave it out",
        (false, true) if creates => "cannot be set on a new record. Use `action = \"update\"`, or leave it out",
        (true, false) if updates => "can be set only on a new record. Give it `write = \"on-create\"`",
        _ => return None,
    };
    Some(format!("{:?} {why}", field.name))
}

/// An upsert that can only update, or only add, may be all that a job needs, so only a job that could never write a row
/// is refused.
fn object_problem(object: &Object, columns: &[Column], action: Action) -> Option<String> {
    let (allowed, verb) = match action {
        Action::Update => (object.updateable, "edit"),
        Action::AppendNew => (object.createable, "create"),
        _ => (object.createable || object.updateable, "create or edit"),
    };
    if !allowed {
        return Some(format!("this user may not {verb} {} records. Grant that in a permission set", object.name));
    }
    let missing = object.unmapped_required(columns).filter(|_| action == Action::AppendNew)?;
    Some(format!("a new {} needs {missing}, which the job does not map", object.name))
}

impl Object {
    /// The fields that a new record needs and these columns do not set, as a list for a message.
    pub fn unmapped_required(&self, columns: &[Column]) -> Option<String> {
        let unmapped = |info: &&FieldInfo| info.is_required() && columns.iter().all(|c| c.info.name != info.name);
        let names: Vec<&str> = self.fields.iter().filter(unmapped).map(|info| &*info.name).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }
}
