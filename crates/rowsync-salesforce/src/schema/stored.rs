//! What Salesforce accepts in a field, and the form in which it stores it.

use std::sync::Arc;

use rowsync_core::sink::{Field, FieldRule};
use rowsync_core::{Decimal, Instant, KeyRule, Locale, Problem, Time, Value};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{FieldInfo, FieldType, Object, id};

/// A number can pass through a double in the org, after which a longer key is taken for its neighbour.
const KEY_DIGITS: u32 = 15;

/// The field as the planner fits and compares it.
pub(super) fn field(object: &Object, info: &FieldInfo, is_key: bool) -> Field {
    let id_prefix = object.key_prefix.clone().filter(|_| info.field_type == FieldType::Id);
    let rule = Stored { info: info.clone(), clearable: info.nillable, is_key, id_prefix, folds_case: false };
    let (precision, scale) = match info.field_type {
        FieldType::Int | FieldType::Long => (info.digits.max(info.precision), Some(0)),
        FieldType::Double | FieldType::Percent if info.precision > 0 => (info.precision, Some(info.scale)),
        _ => (0, None),
    };
    // A percent field's rule converts for itself, as it must tell text from a number.
    let mut field = Field::new(&info.name, info.field_type.kind().filter(|_| info.field_type != FieldType::Percent));
    field.label = Some(info.label.clone()).filter(|label| !label.is_empty() && *label != info.name);
    field.length = Some(info.length).filter(|&length| length > 0);
    field.precision = Some(precision).filter(|&precision| precision > 0);
    field.scale = scale;
    field.required = info.is_required();
    field.key_rule = info.key_rule();
    field.rule = Some(Arc::new(rule));
    field
}

/// A column that sets `lookup` by its parent's `key`. It is never rounded, which could name another parent.
pub(super) fn parent_field(name: String, lookup: &FieldInfo, key: &FieldInfo) -> Field {
    let folds_case = key.key_rule() == KeyRule::IgnoreCase;
    let rule = Stored { info: key.clone(), clearable: lookup.nillable, is_key: true, id_prefix: None, folds_case };
    let mut field = Field::new(name, key.field_type.kind());
    field.length = Some(key.length).filter(|&length| length > 0);
    field.required = lookup.is_required();
    field.key_rule = key.key_rule();
    field.rule = Some(Arc::new(rule));
    field
}

struct Stored {
    info: FieldInfo,
    clearable: bool,
    /// Keys are compared in NFC, so they are sent in NFC: two spellings of one key must not make two records.
    is_key: bool,
    /// How every id of the object starts.
    id_prefix: Option<String>,
    folds_case: bool,
}

impl FieldRule for Stored {
    fn fit<'a>(&self, value: Value<'a>, locale: &Locale) -> Result<Value<'a>, Problem> {
        let value = match value.trimmed() {
            value if self.info.field_type == FieldType::Percent => percentage_points(&value, locale)?.into(),
            Value::Text(text) if self.is_key && !is_nfc(&text) => text.nfc().collect::<String>().into(),
            value => value,
        };
        let refused = |code, why: &str| Err(Problem::new(code, format!("{} {why}", value.quoted())));
        let out_of_range = || refused("DATE_OUT_OF_RANGE", "is not within the years 1700 to 4000");
        let years = 1700..=4000;
        let fitted = match (&value, self.info.field_type) {
            (Value::Text(text), FieldType::Email) if is_address(text) => text.to_lowercase().into(),
            (Value::Text(_), FieldType::Email) => return refused("INVALID_EMAIL_ADDRESS", "is not an e-mail address"),
            (Value::Text(text), FieldType::Id | FieldType::Reference) => match id::long(text) {
                Some(id) if self.id_prefix.as_ref().is_none_or(|prefix| id.starts_with(prefix)) => id.into(),
                Some(_) => return refused("MALFORMED_ID", "is the id of another kind of record"),
                None => return refused("MALFORMED_ID", &self.is_no_id()),
            },
            (Value::Text(text), FieldType::Picklist) if self.info.restricted_picklist => {
                self.allowed(text)?.to_owned().into()
            }
            (Value::Text(text), FieldType::MultiPicklist) => {
                let check = |item| if self.info.restricted_picklist { self.allowed(item) } else { Ok(item) };
                in_order(items(text).map(check).collect::<Result<_, _>>()?)
            }
            (Value::Date(date), _) if !years.contains(&date.year()) => return out_of_range(),
            (Value::Instant(at), _) if !years.contains(&at.utc().date().year()) => return out_of_range(),
            (Value::Instant(at), _) => Instant::from_unix(at.unix_seconds(), 0).into(),
            (Value::Time(time), _) => Time::from_nanos(time.nanos() / 1_000_000 * 1_000_000).into(),
            (Value::Number(key), _) if self.is_key && key.normalize().mantissa().abs() >= 10_i128.pow(KEY_DIGITS) => {
                return refused(
                    "KEY_TOO_LONG",
                    "has more than 15 digits, so Salesforce could take it for another key. Use a text external id",
                );
            }
            (Value::Number(number), FieldType::Int) if i32::try_from(number.abs().ceil()).is_err() => {
                return refused("NUMBER_TOO_LARGE", "is too large for a whole-number field");
            }
            (Value::Blank, FieldType::Boolean) => false.into(),
            _ => value,
        };
        if fitted.is_blank() && !self.clearable {
            return Err(Problem::new("REQUIRED_FIELD_MISSING", "the value is blank, and the field cannot be emptied"));
        }
        Ok(fitted)
    }

    fn comparable<'a>(&self, value: Value<'a>) -> Value<'a> {
        let spelled = |item| self.listed(item).unwrap_or(item);
        match (&value, self.info.field_type) {
            // What starts with a space is a parent's id, in which case matters.
            (Value::Text(text), _) if self.folds_case && !text.starts_with(' ') => text.to_lowercase().into(),
            (Value::Text(text), FieldType::Email) => text.to_lowercase().into(),
            (Value::Text(text), FieldType::Picklist) => spelled(text).to_owned().into(),
            (Value::Text(text), FieldType::MultiPicklist) => in_order(items(text).map(spelled).collect()),
            (Value::Blank, FieldType::Boolean) => false.into(),
            _ => value,
        }
    }
}

impl Stored {
    /// What to say of text that is not an id. In a lookup, it is most often the parent's own code.
    fn is_no_id(&self) -> String {
        let why = "is not a record's id, or its case was changed";
        let Some(relationship) = &self.info.relationship_name else { return why.to_owned() };
        let object = if let [first, _, ..] = &self.info.reference_to[..] { format!("{first}:") } else { String::new() };
        format!(
            "{why}. To find the parent by an external id such as Vendor_ID__c, map to \
             \"{object}{relationship}.Vendor_ID__c\""
        )
    }

    /// The picklist's own spelling of a value, if it is an active one.
    fn listed(&self, text: &str) -> Option<&str> {
        let active = || self.info.picklist_values.iter().filter(|choice| choice.active).map(|choice| &*choice.value);
        let folded = |text: &str| text.to_lowercase();
        active().find(|value| *value == text).or_else(|| active().find(|value| folded(value) == folded(text)))
    }

    fn allowed(&self, text: &str) -> Result<&str, Problem> {
        self.listed(text).ok_or_else(|| {
            let mut choices = self.info.picklist_values.iter().filter(|choice| choice.active);
            let why = match choices.find(|choice| choice.label.as_deref() == Some(text)) {
                Some(choice) => format!("is the label of the picklist's value {:?}. Send the value", choice.value),
                None => "is not one of the picklist's active values".to_owned(),
            };
            Problem::new("INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST", format!("{} {why}", Value::from(text).quoted()))
        })
    }
}

/// Text says what it means. A small number does not: a spreadsheet's cell that shows 40% holds 0.4.
fn percentage_points(value: &Value<'_>, locale: &Locale) -> Result<Option<Decimal>, Problem> {
    match value {
        Value::Text(text) => Value::from(text.strip_suffix('%').unwrap_or(text)).to_number(locale),
        Value::Number(number) if !number.is_zero() && number.abs() <= Decimal::ONE => Err(Problem::new(
            "AMBIGUOUS_PERCENT",
            format!(
                "the number {value} can mean {}% or {value}%, as a spreadsheet holds a percentage as a fraction. Map \
                 `[Rate] * 100 & '%'` if the column holds fractions, or `number([Rate]) & '%'` if it holds \
                 percentage points",
                (number * Decimal::ONE_HUNDRED).normalize()
            ),
        )),
        _ => value.to_number(locale),
    }
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(';').map(str::trim).filter(|item| !item.is_empty())
}

fn in_order(mut items: Vec<&str>) -> Value<'static> {
    items.sort_unstable();
    items.dedup();
    items.join(";").into()
}

/// Refuses only what no org accepts. The finer points are the org's to judge.
fn is_address(text: &str) -> bool {
    text.rsplit_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.') && !host.contains(' '))
}
