//! The reply to `describe`.

use rowsync_core::{KeyRule, Kind, nearest_name};
use serde::Deserialize;

use super::id;

/// Whether this can name an object or a field, and so can stand in a URL or a query as it is.
pub(crate) fn is_api_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// An object, with the fields that the user may read.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Object {
    pub name: String,
    pub key_prefix: Option<String>,
    pub createable: bool,
    pub updateable: bool,
    pub deletable: bool,
    pub fields: Vec<FieldInfo>,
}

impl Object {
    pub fn field(&self, name: &str) -> Option<&FieldInfo> {
        self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name))
    }

    /// The lookup field behind a relationship's name.
    pub fn lookup(&self, relationship: &str) -> Option<&FieldInfo> {
        let named = |name: &String| name.eq_ignore_ascii_case(relationship);
        self.fields.iter().find(|field| field.relationship_name.as_ref().is_some_and(named))
    }

    /// Says that there is no such field, and what may have been meant.
    pub fn lacks(&self, name: &str) -> String {
        let labelled = self.fields.iter().find(|field| field.label.eq_ignore_ascii_case(name));
        let near = labelled.map(|field| &*field.name).or(nearest_name(name, self.fields.iter().map(|f| &*f.name)));
        let advice = near.map_or("Check its API name and the user's field permissions".to_owned(), |near| {
            format!("Did you mean {near:?}?")
        });
        format!("{} has no field {name:?} that this user can see. {advice}", self.name)
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct FieldInfo {
    pub name: String,
    pub label: String,
    #[serde(rename = "type")]
    pub field_type: FieldType,
    pub length: usize,
    pub precision: u32,
    pub scale: u32,
    pub digits: u32,
    pub createable: bool,
    pub updateable: bool,
    pub nillable: bool,
    pub defaulted_on_create: bool,
    pub external_id: bool,
    pub id_lookup: bool,
    pub unique: bool,
    pub case_sensitive: bool,
    pub restricted_picklist: bool,
    pub picklist_values: Vec<Choice>,
    pub reference_to: Vec<String>,
    pub relationship_name: Option<String>,
}

impl FieldInfo {
    /// Whether a record can be found by it.
    pub fn is_key(&self) -> bool {
        self.external_id || self.id_lookup
    }

    /// Whether a record cannot be added without it.
    pub fn is_required(&self) -> bool {
        self.createable && !self.nillable && !self.defaulted_on_create && self.field_type != FieldType::Boolean
    }

    pub fn key_rule(&self) -> KeyRule {
        match self.field_type {
            FieldType::Id | FieldType::Reference => KeyRule::Prefix(id::SHORT as u8),
            other if other.kind() == Some(Kind::Number) => KeyRule::Number,
            _ if self.case_sensitive => KeyRule::Exact,
            _ => KeyRule::IgnoreCase,
        }
    }
}

/// One entry of a picklist.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Choice {
    pub value: String,
    pub label: Option<String>,
    pub active: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FieldType {
    Id,
    Reference,
    Email,
    Picklist,
    MultiPicklist,
    Boolean,
    Int,
    Long,
    #[serde(alias = "currency")]
    Double,
    /// A number of percentage points: 50 is 50%.
    Percent,
    Date,
    DateTime,
    Time,
    /// A compound field or a file's body.
    #[serde(rename = "address", alias = "location", alias = "base64", alias = "complexvalue")]
    Structure,
    #[default]
    #[serde(other)]
    Text,
}

impl FieldType {
    /// The type of its values, if one cell can hold them.
    pub fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::Id | Self::Reference | Self::Email | Self::Picklist | Self::MultiPicklist | Self::Text => Kind::Text,
            Self::Boolean => Kind::Bool,
            Self::Int | Self::Long | Self::Double | Self::Percent => Kind::Number,
            Self::Date => Kind::Date,
            Self::DateTime => Kind::Instant,
            Self::Time => Kind::Time,
            Self::Structure => return None,
        })
    }
}
