//! A field, in the form that describe gives it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// A field of an [`Object`](super::Object). It starts optional and writable.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
#[must_use]
pub struct Field {
    pub(super) name: String,
    pub(super) label: String,
    #[serde(rename = "type")]
    pub(super) type_name: String,
    pub(super) length: usize,
    pub(super) precision: u8,
    pub(super) scale: u8,
    pub(super) digits: u8,
    pub(super) createable: bool,
    pub(super) updateable: bool,
    pub(super) nillable: bool,
    pub(super) defaulted_on_create: bool,
    pub(super) default_value: Value,
    pub(super) external_id: bool,
    pub(super) id_lookup: bool,
    pub(super) unique: bool,
    pub(super) case_sensitive: bool,
    pub(super) filterable: bool,
    pub(super) picklist_values: Vec<Choice>,
    pub(super) restricted_picklist: bool,
    pub(super) reference_to: Vec<String>,
    pub(super) relationship_name: Option<String>,
    pub(super) cascade_delete: bool,
    calculated: bool,
    pub(super) auto_number: bool,
    custom: bool,
    name_field: bool,
    polymorphic_foreign_key: bool,
    /// What a real describe says beyond that, to be served again.
    #[serde(flatten)]
    rest: Map<String, Value>,
    #[serde(skip)]
    pub(super) kind: Kind,
    #[serde(skip)]
    pub(super) hidden: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Choice {
    pub active: bool,
    pub default_value: bool,
    label: Option<String>,
    valid_for: Option<String>,
    pub value: String,
}

/// The types that differ in how they are read or checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Text,
    Email,
    Picklist,
    MultiPicklist,
    Boolean,
    Integer,
    Double,
    Date,
    DateTime,
    Time,
    Id,
}

impl Kind {
    pub fn of(type_name: &str) -> Self {
        match type_name {
            "email" => Self::Email,
            "picklist" => Self::Picklist,
            "multipicklist" => Self::MultiPicklist,
            "boolean" => Self::Boolean,
            "int" | "long" => Self::Integer,
            "double" | "currency" | "percent" => Self::Double,
            "date" => Self::Date,
            "datetime" => Self::DateTime,
            "time" => Self::Time,
            "id" | "reference" => Self::Id,
            _ => Self::Text,
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Email | Self::Picklist | Self::MultiPicklist)
    }
}

impl Field {
    pub(super) fn new(name: &str, type_name: &str, length: usize) -> Self {
        Self {
            name: name.to_owned(),
            label: name.trim_end_matches("__c").replace('_', " "),
            type_name: type_name.to_owned(),
            kind: Kind::of(type_name),
            length,
            createable: true,
            updateable: true,
            nillable: true,
            filterable: true,
            custom: name.ends_with("__c"),
            name_field: name == "Name",
            ..Self::default()
        }
    }

    /// Text of at most `length` characters.
    pub fn text(name: &str, length: usize) -> Self {
        Self::new(name, "string", length)
    }

    /// A text area. One longer than 255 characters cannot be filtered on.
    pub fn text_area(name: &str, length: usize) -> Self {
        Self { filterable: length <= 255, ..Self::new(name, "textarea", length) }
    }

    /// An e-mail address, which is checked and stored in lower case.
    pub fn email(name: &str) -> Self {
        Self::new(name, "email", 80)
    }

    /// A phone number.
    pub fn phone(name: &str) -> Self {
        Self::new(name, "phone", 40)
    }

    /// A URL.
    pub fn url(name: &str) -> Self {
        Self::new(name, "url", 255)
    }

    /// A checkbox, which is never null and starts false.
    pub fn checkbox(name: &str) -> Self {
        Self::new(name, "boolean", 0).required().default_value(false)
    }

    /// A whole number of at most `digits` digits.
    pub fn integer(name: &str, digits: u8) -> Self {
        Self { digits, ..Self::new(name, "int", 0) }
    }

    /// A number of `precision` digits, `scale` of them after the point.
    pub fn number(name: &str, precision: u8, scale: u8) -> Self {
        Self::decimal(name, "double", precision, scale)
    }

    /// An amount of money, sized as a [`number`](Self::number).
    pub fn currency(name: &str, precision: u8, scale: u8) -> Self {
        Self::decimal(name, "currency", precision, scale)
    }

    /// A percentage, sized as a [`number`](Self::number).
    pub fn percent(name: &str, precision: u8, scale: u8) -> Self {
        Self::decimal(name, "percent", precision, scale)
    }

    fn decimal(name: &str, type_name: &str, precision: u8, scale: u8) -> Self {
        Self { precision, scale, ..Self::new(name, type_name, 0) }
    }

    /// A date.
    pub fn date(name: &str) -> Self {
        Self::new(name, "date", 0)
    }

    /// An instant, stored in UTC to the second.
    pub fn datetime(name: &str) -> Self {
        Self::new(name, "datetime", 0)
    }

    /// A time of day, stored to the millisecond.
    pub fn time(name: &str) -> Self {
        Self::new(name, "time", 0)
    }

    /// A picklist. It takes any text unless it is [`restricted`](Self::restricted).
    pub fn picklist(name: &str, values: &[&str]) -> Self {
        Self::new(name, "picklist", 255).with_choices(values)
    }

    /// A picklist that holds several values, joined by `;`.
    pub fn multi_picklist(name: &str, values: &[&str]) -> Self {
        Self::new(name, "multipicklist", 4099).with_choices(values)
    }

    fn with_choices(mut self, values: &[&str]) -> Self {
        let choices = values.iter().map(|&value| Choice {
            active: true,
            label: Some(value.to_owned()),
            value: value.to_owned(),
            ..Choice::default()
        });
        self.picklist_values = choices.collect();
        self
    }

    /// A lookup to `parent`. The relationship of `Account__c` is `Account__r`, and that of `AccountId` is `Account`.
    pub fn lookup(name: &str, parent: &str) -> Self {
        Self::polymorphic(name, &[parent])
    }

    /// A lookup to a record of any of `parents`.
    pub fn polymorphic(name: &str, parents: &[&str]) -> Self {
        let relationship = match name.strip_suffix("__c") {
            Some(stem) => format!("{stem}__r"),
            None => name.trim_end_matches("Id").to_owned(),
        };
        Self {
            reference_to: parents.iter().map(|&parent| parent.to_owned()).collect(),
            relationship_name: Some(relationship),
            polymorphic_foreign_key: parents.len() > 1,
            ..Self::new(name, "reference", 18)
        }
    }

    /// Cannot be null.
    pub fn required(mut self) -> Self {
        self.nillable = false;
        self
    }

    /// An external id, so usable as an upsert key and to name a parent.
    pub fn external_id(mut self) -> Self {
        self.external_id = true;
        self.id_lookup()
    }

    /// Usable as an upsert key without being an external id, as `Contact.Email` is.
    pub fn id_lookup(mut self) -> Self {
        self.id_lookup = true;
        self
    }

    /// No two records may share a value.
    pub fn unique(mut self) -> Self {
        self.unique = true;
        self
    }

    /// Values that differ in case are different.
    pub fn case_sensitive(mut self) -> Self {
        self.case_sensitive = true;
        self
    }

    /// A picklist that takes only its listed values.
    pub fn restricted(mut self) -> Self {
        self.restricted_picklist = true;
        self
    }

    /// Can be set when a record is created, and not afterwards.
    pub fn create_only(mut self) -> Self {
        self.updateable = false;
        self
    }

    /// Cannot be written through the API.
    pub fn read_only(mut self) -> Self {
        self.createable = false;
        self.create_only()
    }

    /// The value of a new record that leaves the field out.
    pub fn default_value(mut self, value: impl Into<Value>) -> Self {
        self.default_value = value.into();
        self.defaulted_on_create = true;
        self
    }

    /// Filled in by the org.
    pub(super) fn automatic(mut self) -> Self {
        self.defaulted_on_create = true;
        self.required()
    }

    pub(super) fn is_key(&self) -> bool {
        self.external_id || self.id_lookup
    }

    pub(super) fn initial(&self) -> Value {
        let preset = self.picklist_values.iter().find(|choice| choice.default_value);
        match (&self.default_value, preset) {
            (Value::Null, Some(choice)) => json!(choice.value),
            (Value::Null, None) if self.kind == Kind::Boolean => json!(false),
            (value, _) => value.clone(),
        }
    }
}
