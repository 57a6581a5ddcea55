use proptest::prelude::*;
use rowsync_core::sink::Field;
use rowsync_core::{Date, DateOrder, Decimal, DecimalMark, Instant, Kind, Locale, Value};

const KINDS: [Kind; 7] = [Kind::Text, Kind::Bool, Kind::Number, Kind::Date, Kind::Time, Kind::DateTime, Kind::Instant];
const ZONES: [&str; 3] = ["Pacific/Kiritimati", "UTC", "Pacific/Pago_Pago"];

fn plain() -> Locale {
    Locale::default()
}

fn zone(name: &str) -> Locale {
    plain().with_time_zone(name.parse().unwrap())
}

#[track_caller]
fn gives(kind: Kind, locale: &Locale, texts: &[&str], expected: &str) {
    for &text in texts {
        let value = Value::from(text).convert(kind, locale).map(|value| (value.kind(), value.to_string()));
        assert_eq!(value, Ok((Some(kind), expected.to_owned())), "{text}");
    }
}

/// The problem has this code, and names the column, the value and `part`.
#[track_caller]
fn rejects(kind: Kind, locale: &Locale, texts: &[&str], code: &str, part: &str) {
    for &text in texts {
        let problem = Field::new("Due", Some(kind)).fit(text.into(), locale).expect_err(text);
        assert_eq!((problem.code(), problem.column()), (code, Some("Due")), "{problem}");
        assert!(problem.message().contains(text) && problem.message().contains(part), "{problem}");
    }
}

#[test]
fn numbers_are_read_as_people_write_them() {
    let spellings = ["1250.50", "1,250.50", "$1,250.50", "1.2505e3", "+1250.5", "1 250.5 €", "1'250.5"];
    gives(Kind::Number, &plain(), &spellings, "1250.5");
    gives(Kind::Number, &plain(), &["(1,250.50)", "-$1,250.50", "$-1250.5", "1250.5-", "−1250.5"], "-1250.5");
    gives(Kind::Number, &plain(), &[" 12.0 ", "012", "12."], "12");
    gives(Kind::Number, &plain(), &["1,234,567", "12,34,567"], "1234567");
    gives(Kind::Number, &plain(), &["-0", "(0.00)"], "0");
    gives(Kind::Number, &plain(), &["1234567890123456789012345678"], "1234567890123456789012345678");
}

#[test]
fn a_decimal_comma_needs_its_setting() {
    let comma = plain().with_decimal(DecimalMark::Comma);
    gives(Kind::Number, &comma, &["12,5"], "12.5");
    gives(Kind::Number, &comma, &["1.234,5", "1 234,5", "1\u{202f}234,5"], "1234.5");
    rejects(Kind::Number, &comma, &["12.5", "1,234.5"], "NOT_A_NUMBER", "`decimal`");
    for locale in [plain(), plain().with_decimal(DecimalMark::Point)] {
        let texts = ["12,5", "1.234,5", "1 234,5", "0,125", "1 234,567", "1234,567"];
        rejects(Kind::Number, &locale, &texts, "NOT_A_NUMBER", "`decimal");
    }
}

#[test]
fn three_digits_after_a_mark_are_ambiguous_until_it_is_set() {
    let mut semicolons = plain();
    semicolons.point_may_group = true;
    rejects(Kind::Number, &plain(), &["1,250"], "AMBIGUOUS_NUMBER", "`decimal`");
    rejects(Kind::Number, &semicolons, &["1,250", "1.250"], "AMBIGUOUS_NUMBER", "`decimal`");
    gives(Kind::Number, &plain(), &["1.250"], "1.25");
    gives(Kind::Number, &semicolons, &["1.25"], "1.25");
    gives(Kind::Number, &semicolons.clone().with_decimal(DecimalMark::Point), &["1,250"], "1250");
    gives(Kind::Number, &semicolons.with_decimal(DecimalMark::Comma), &["1.250"], "1250");
}

#[test]
fn what_is_no_number_is_rejected_and_nothing_is_rounded() {
    let texts = ["NaN", "inf", "n/a", "#REF!", "about 12", "12 kg", "-", ".", "--1", "(-1)", "1_000", "1,2,3", "1e"];
    rejects(Kind::Number, &plain(), &texts, "NOT_A_NUMBER", "not a number");
    rejects(Kind::Number, &plain(), &["1e40", "0.12345678901234567890123456789012"], "NUMBER_TOO_LONG", "28");
}

#[test]
fn a_date_is_the_same_in_every_zone() {
    let texts = ["2024-01-31", "2024/01/31", "31 Jan 2024", "Jan 31, 2024", "31-JAN-2024", "20240131"];
    for locale in ZONES.map(zone).into_iter().chain([plain(), plain().with_date_order(DateOrder::Dmy)]) {
        gives(Kind::Date, &locale, &texts, "2024-01-31");
        gives(Kind::Date, &locale, &["Wednesday, January 31st, 2024"], "2024-01-31");
        gives(Kind::Date, &locale, &["2010-10-14T00:00:00Z", "2010-10-14T23:30:00-05:00"], "2010-10-14");
    }
}

#[test]
fn day_and_month_are_never_guessed() {
    let [mdy, dmy] = [DateOrder::Mdy, DateOrder::Dmy].map(|order| plain().with_date_order(order));
    rejects(Kind::Date, &plain(), &["3/4/2026", "31.01.2024"], "AMBIGUOUS_DATE", "`date_order`");
    gives(Kind::Date, &mdy, &["3/4/2026", "03-04-2026", "3/4/2026 2:05 PM"], "2026-03-04");
    gives(Kind::Date, &dmy, &["3/4/2026", "3. 4. 2026"], "2026-04-03");
    gives(Kind::Date, &dmy, &["31.01.2024"], "2024-01-31");
    rejects(Kind::Date, &mdy, &["31.01.2024"], "NOT_A_DATE", "not a date");
    rejects(Kind::Date, &mdy, &["3/4/26", "31-Jan-24"], "AMBIGUOUS_DATE", "century");
}

#[test]
fn a_day_that_does_not_exist_is_rejected() {
    let texts = ["2026-02-30", "2025-02-29", "0000-00-00", "2026-13-01", "2009-07/14", "45322", "2026-01-01 25:00"];
    rejects(Kind::Date, &plain(), &texts, "NOT_A_DATE", "not a date");
}

#[test]
fn a_date_time_needs_a_zone_to_be_an_instant() {
    rejects(Kind::Instant, &plain(), &["2026-03-09 14:05"], "NO_TIME_ZONE", "`time_zone`");
    let chicago = zone("America/Chicago");
    gives(Kind::Instant, &chicago, &["2026-03-09 14:05", "Mar 9, 2026 2:05 pm"], "2026-03-09T19:05:00Z");
    gives(Kind::Instant, &chicago, &["2026-03-08 02:30"], "2026-03-08T08:30:00Z");
    gives(Kind::Instant, &chicago, &["2026-11-01 01:30"], "2026-11-01T06:30:00Z");
    let zoned = ["2026-03-09T19:05:00.000Z", "2026-03-09 21:05+02:00", "2026-03-09 14:05:00 GMT-0500"];
    gives(Kind::Instant, &plain(), &zoned, "2026-03-09T19:05:00Z");
    gives(Kind::DateTime, &chicago, &zoned, "2026-03-09T14:05:00");
    rejects(Kind::Instant, &chicago, &["2026-03-09 14:05 CST"], "NOT_A_DATE", "not a date");
}

#[test]
fn times_take_both_clocks() {
    gives(Kind::Time, &plain(), &["14:05", "2:05 PM", "2:05:00 p.m.", "14:05:00.000Z", "2026-03-09 14:05"], "14:05:00");
    gives(Kind::Time, &plain(), &["12:00 AM"], "00:00:00");
    rejects(Kind::Time, &plain(), &["24:00", "13:00 PM", "14:5", "1405", "2026-03-09"], "NOT_A_TIME", "time");
}

#[test]
fn booleans_are_a_closed_list() {
    gives(Kind::Bool, &plain(), &["Y", "yes", "TRUE", "1", " t "], "true");
    gives(Kind::Bool, &plain(), &["N", "no", "FALSE", "0", "f"], "false");
    rejects(Kind::Bool, &plain(), &["maybe", "2", "x", "-1"], "NOT_A_BOOLEAN", "yes or no");
}

#[test]
fn white_space_is_blank_in_every_type_but_text() {
    for kind in KINDS {
        assert_eq!(Value::Blank.convert(kind, &plain()), Ok(Value::Blank));
        assert_eq!(Value::from(" \u{a0}").convert(kind, &plain()).unwrap().is_blank(), kind != Kind::Text);
    }
}

#[test]
fn a_field_rounds_half_away_from_zero_and_never_cuts() {
    let mut money = Field::new("Amount", Some(Kind::Number));
    (money.precision, money.scale) = (Some(5), Some(2));
    assert_eq!(money.fit("-2.345".into(), &plain()).unwrap().to_string(), "-2.35");
    assert_eq!(money.fit("999.995".into(), &plain()).unwrap_err().code(), "NUMBER_TOO_LARGE");
    let mut name = Field::new("Name", Some(Kind::Text));
    name.length = Some(3);
    assert_eq!(name.fit("Zoë".into(), &plain()), Ok("Zoë".into()));
    assert_eq!(name.fit("Zoës".into(), &plain()).unwrap_err().code(), "TEXT_TOO_LONG");
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn a_value_is_read_back_from_its_text(
        units: i64, scale in 0..20_u32, seconds in -62_135_596_800..253_402_300_799_i64, nanos in 0..1_000_000_000_u32,
    ) {
        let instant = Instant::from_unix(seconds, nanos).unwrap();
        let local = instant.utc();
        let values: [Value<'_>; 5] =
            [Decimal::new(units, scale).into(), instant.into(), local.into(), local.date().into(), local.time().into()];
        for value in values {
            prop_assert_eq!(Value::from(value.to_string()).convert(value.kind().unwrap(), &plain()), Ok(value));
        }
        prop_assert_eq!(Date::from_unix_days(local.date().unix_days()), Some(local.date()));
    }

    #[test]
    fn any_text_converts_to_the_type_or_is_rejected(
        text in "([0-9]{1,12}|[-+−/.,:'() eTZé$]|Jan|pm|GMT|2024-01-31|9999-12-31 23:59|0001-01-01 00:00){0,8}",
    ) {
        let locale = zone("Asia/Tokyo").with_date_order(DateOrder::Dmy);
        for kind in KINDS {
            if let Ok(value) = Value::from(text.as_str()).convert(kind, &locale) {
                prop_assert!(value.kind() == Some(kind) || text.trim().is_empty());
            }
        }
    }
}
