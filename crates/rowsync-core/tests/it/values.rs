use rowsync_core::{Date, DateTime, Decimal, Found, Time, TimeZone, Value, find_name, nearest_name};
use serde_json::json;

fn date(year: i32, month: u32, day: u32) -> Date {
    Date::new(year, month, day).unwrap()
}

#[test]
fn values_serialize_without_loss() {
    let noon = date(2024, 1, 31).at(Time::new(12, 0, 0, 0).unwrap());
    let values: [Value<'_>; 6] =
        ["".into(), "007".into(), true.into(), Decimal::new(12_500, 3).into(), noon.into(), noon.in_utc().into()];
    assert_eq!(json!(values), json!([null, "007", true, "12.5", "2024-01-31T12:00:00", "2024-01-31T12:00:00Z"]));
}

#[test]
fn a_quoted_value_is_short_and_on_one_line() {
    assert_eq!(Value::from("a\n\"b\"").quoted(), r#""a\n\"b\"""#);
    assert_eq!(Value::from("é".repeat(61)).quoted(), format!("\"{}\"...", "é".repeat(60)));
}

#[test]
fn dates_count_as_spreadsheets_do() {
    let moment = DateTime::from_serial(45_322.75).unwrap();
    assert_eq!((moment.to_string().as_str(), moment.serial()), ("2024-01-31T18:00:00", 45_322.75));
    assert_eq!([f64::NAN, f64::INFINITY, 3e6, -7e5].map(DateTime::from_serial), [None; 4]);
    assert_eq!((moment.date().weekday(), moment.date().add_months(1)), (4, Some(date(2024, 2, 29))));
    assert_eq!([date(9999, 12, 31).add_days(1), date(1, 1, 1).add_months(i64::MIN)], [None; 2]);
}

#[test]
fn a_zone_is_kept_by_name() {
    let zone: TimeZone = serde_json::from_value(json!("Europe/Berlin")).unwrap();
    assert_eq!(json!(zone), "Europe/Berlin");
    assert_eq!("Berlin".parse::<TimeZone>().unwrap_err().code(), "UNKNOWN_TIME_ZONE");
}

#[test]
fn an_exact_name_wins_and_a_tie_is_told() {
    let names = ["id", "ID", " First Name "];
    let found = ["ID", "Id", "first name", "last"].map(|name| find_name(name, names));
    assert_eq!(found, [Found::One(1), Found::Many(0, 1), Found::One(2), Found::None]);
    assert_eq!(["Frist Name", "Amount"].map(|name| nearest_name(name, names)), [Some(" First Name "), None]);
}
