//! A school district's roster sync, as far as it can be tested without a file or a service.
//!
//! The application would hand [`roster`] to its pipeline. The tests run that same value.

use rowsync_core::Kind;
use rowsync_core::sink::Field;
use rowsync_expr::{Join, Mapping, Missing, Transform};

/// The target column that identifies a student.
pub const KEY: &str = "Student_ID__c";

/// Turns the student system's export into the rows that a tutoring service gets.
pub fn roster() -> Transform {
    let mapping = Mapping::new()
        .field(KEY, "pseudonym([Student ID])")
        .field("Name", "left(join(' ', proper(trim([First Name])), initials([Last Name])), 40)")
        .field("Grade__c", "switch(trim([Grade]), 'PK', -1, 'K', 0, number([Grade]))")
        .field("Born__c", "shift_date([Birth Date], [Student ID], 30)")
        .field("Guardian__c", "mask_email([Guardian Email])")
        .field("School__c", "school.[Name]");
    Transform::from(mapping)
        .join(Join::new("school", [("[School]", "Code")]).missing(Missing::Reject))
        .filter("trim([Status]) <> 'withdrawn'")
}

/// The target's columns.
pub fn target() -> Vec<Field> {
    let text = |name, length, required| {
        let mut field = Field::new(name, Some(Kind::Text));
        (field.length, field.required) = (Some(length), required);
        field
    };
    vec![
        text(KEY, 32, true),
        text("Name", 40, true),
        Field::new("Grade__c", Some(Kind::Number)),
        Field::new("Born__c", Some(Kind::Date)),
        text("Guardian__c", 80, false),
        text("School__c", 80, true),
    ]
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/testing-mappings.md")]
struct Manual;
