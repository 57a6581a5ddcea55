//! The roster transform, tried on generated exports.

mod planning;
mod planted;
mod properties;

use rowsync_expr::testing::{Table, Tables, Trial, name, one_of, or_blank, padded, written_date};
use rowsync_expr::{Env, Transform};

/// What the student system may export.
fn exports() -> Tables {
    Tables::new()
        .column("Student ID", "S[0-9]{5}")
        .column("First Name", or_blank(padded(name())))
        .column("Last Name", padded(name()))
        .column("Grade", or_blank(padded(one_of(["1", "02", "12", "K", "PK"]))))
        .column("Birth Date", or_blank(written_date()))
        .column("Guardian Email", or_blank("[a-z]{2,8}@example\\.(org|com)"))
        .column("School", padded(one_of(["N", "S", "s"])))
        .column("Status", or_blank(one_of(["Active", "Withdrawn"])))
        .key(["Student ID"])
}

fn trial(transform: Transform) -> Trial {
    let schools = Table::new(["Code", "Name"], [["N", "North Elementary"], ["S", "South High"]]);
    Trial::new(transform).lookup(schools).env(Env::default().with_secret("only for tests"))
}
