//! An object's schema, and the objects that every org starts with.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::field::{Field, Kind};

/// The position of `Id` among every object's fields.
pub(super) const ID: usize = 0;

/// The schema of an object, for [`Salesforce::add_object`](super::Salesforce::add_object).
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct Object {
    pub(super) name: String,
    pub(super) key_prefix: Option<String>,
    pub(super) createable: bool,
    pub(super) updateable: bool,
    pub(super) deletable: bool,
    pub(super) queryable: bool,
    #[serde(skip_serializing)]
    pub(super) fields: Vec<Field>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Object {
    /// An object with only the fields that the org fills in: `Id`, `IsDeleted`, `OwnerId`, `CreatedDate`,
    /// `LastModifiedDate` and `SystemModstamp`.
    pub fn new(name: &str) -> Self {
        let stamp = |name| Field::datetime(name).automatic().read_only();
        let label = name.trim_end_matches("__c").replace('_', " ");
        Self {
            name: name.to_owned(),
            key_prefix: None,
            createable: true,
            updateable: true,
            deletable: true,
            queryable: true,
            fields: vec![
                id_field(),
                Field::checkbox("IsDeleted").read_only(),
                Field::lookup("OwnerId", "User").automatic(),
                stamp("CreatedDate"),
                stamp("LastModifiedDate"),
                stamp("SystemModstamp"),
            ],
            rest: Map::from_iter([
                ("label".to_owned(), json!(label)),
                ("custom".to_owned(), json!(name.ends_with("__c"))),
            ]),
        }
    }

    /// The object in a real org's reply to `sobjects/{name}/describe`. Fails if `json` is not such a reply.
    pub fn from_describe(json: &str) -> Result<Self, serde_json::Error> {
        let mut object: Self = serde_json::from_str(json)?;
        for mut field in std::mem::replace(&mut object.fields, vec![id_field()]) {
            field.kind = Kind::of(&field.type_name);
            object.define(field);
        }
        Ok(object)
    }

    /// Adds a field, or replaces the one of the same name.
    pub fn field(mut self, field: Field) -> Self {
        self.define(field);
        self
    }

    /// Makes the API refuse to create, update or delete its records.
    pub fn read_only(mut self) -> Self {
        (self.createable, self.updateable, self.deletable) = (false, false, false);
        self
    }

    pub(super) fn define(&mut self, field: Field) {
        let mut known = self.fields.iter_mut();
        match known.find(|known| known.name.eq_ignore_ascii_case(&field.name)) {
            Some(known) => *known = field,
            None => self.fields.push(field),
        }
    }

    /// The fields that the user can see, with their positions.
    pub(super) fn visible(&self) -> impl Iterator<Item = (usize, &Field)> {
        self.fields.iter().enumerate().filter(|(_, field)| !field.hidden)
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        let mut fields = self.fields.iter();
        fields.position(|field| field.name.eq_ignore_ascii_case(name) && !field.hidden)
    }

    /// The lookup field whose relationship is `name`.
    pub(super) fn relationship(&self, name: &str) -> Option<usize> {
        let found = self.visible().find(|(_, field)| {
            let relationship = field.relationship_name.as_ref();
            relationship.is_some_and(|known| known.eq_ignore_ascii_case(name))
        });
        found.map(|(position, _)| position)
    }

    pub(super) fn describe(&self) -> Value {
        let mut describe = json!(self);
        describe["fields"] = self.visible().map(|(_, field)| json!(field)).collect();
        describe
    }

    fn with_prefix(mut self, prefix: &str) -> Self {
        self.key_prefix = Some(prefix.to_owned());
        self
    }
}

fn id_field() -> Field {
    let mut id = Field::new("Id", "id", 18).automatic().read_only().id_lookup();
    id.label = "Record ID".to_owned();
    id
}

pub(super) fn standard() -> [Object; 4] {
    let mut user = Object::new("User")
        .with_prefix("005")
        .field(Field::text("Username", 80).required().id_lookup().unique())
        .field(Field::email("Email").id_lookup());
    user.fields.retain(|field| field.name != "OwnerId");
    let account = Object::new("Account")
        .with_prefix("001")
        .field(Field::text("Name", 255).required())
        .field(Field::text("Vendor_ID__c", 255).external_id().unique())
        .field(Field::lookup("ParentId", "Account"))
        .field(Field::phone("Phone"))
        .field(Field::url("Website"))
        .field(Field::picklist("Industry", &["Education", "Retail", "Technology"]))
        .field(Field::currency("AnnualRevenue", 18, 0))
        .field(Field::integer("NumberOfEmployees", 8))
        .field(Field::text_area("Description", 32_000));
    let contact = Object::new("Contact")
        .with_prefix("003")
        .field(Field::text("FirstName", 40))
        .field(Field::text("LastName", 80).required())
        .field(Field::text("Name", 121).required().read_only())
        .field(Field::lookup("AccountId", "Account"))
        .field(Field::email("Email").id_lookup())
        .field(Field::phone("Phone"))
        .field(Field::text("Title", 128))
        .field(Field::date("Birthdate"))
        .field(Field::text_area("Description", 32_000));
    let vendor = Object::new("Vendor_Record__c")
        .field(Field::text("Name", 80))
        .field(Field::text("Source_ID__c", 255).external_id().unique())
        .field(Field::text("Status__c", 255))
        .field(Field::currency("Amount__c", 18, 2))
        .field(Field::date("Signup__c"))
        .field(Field::checkbox("Active__c"))
        .field(Field::lookup("Account__c", "Account"));
    [user, account, contact, vendor]
}
