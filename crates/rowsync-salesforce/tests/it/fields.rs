//! Every type of field, on its way in and as it is read back.

use rowsync_core::{Column, Compare, Decimal, DecimalMark, Locale, MemorySource, Schema, Value};
use rowsync_emulator::salesforce::Field;
use rowsync_engine::Status;
use rowsync_expr::Mapping;

use crate::rig::{Rig, VENDOR, rejects};

/// A field, what an export holds, and what the org then holds or the code with which the row is rejected.
fn cases() -> Vec<(Field, &'static str, Result<&'static str, &'static str>)> {
    const F: &str = "F__c";
    let choices = ["Red", "Green"];
    vec![
        (Field::text(F, 5), " 00420 ", Ok("00420")),
        (Field::text(F, 3), "Zoë", Ok("Zoë")),
        (Field::text(F, 3), "Zoey", Err("TEXT_TOO_LONG")),
        (Field::text(F, 80), "#N/A", Ok("#N/A")),
        (Field::text(F, 80), "see @{x.y}", Ok("see @{x.y}")),
        (Field::text_area(F, 900), "5\" \\ 'a'\r\nb\nc", Ok("5\" \\ 'a'\r\nb\nc")),
        (Field::email(F), "Ann@Example.COM", Ok("ann@example.com")),
        (Field::email(F), "ann", Err("INVALID_EMAIL_ADDRESS")),
        (Field::currency(F, 6, 2), "$1250.505", Ok("1250.51")),
        (Field::currency(F, 6, 2), "9999.995", Err("NUMBER_TOO_LARGE")),
        (Field::number(F, 18, 8), "1e-7", Ok("1e-7")),
        (Field::number(F, 9, 0), "n/a", Err("NOT_A_NUMBER")),
        (Field::percent(F, 5, 2), "50", Ok("50")),
        (Field::percent(F, 5, 2), " 12.345 % ", Ok("12.35")),
        (Field::percent(F, 5, 2), "0.5", Ok("0.5")),
        (Field::percent(F, 5, 2), "1000%", Err("NUMBER_TOO_LARGE")),
        (Field::percent(F, 5, 2), "5%%", Err("NOT_A_NUMBER")),
        (Field::integer(F, 3), "(12.0)", Ok("-12")),
        (Field::integer(F, 3), "1000", Err("NUMBER_TOO_LARGE")),
        (Field::checkbox(F), "Y", Ok("true")),
        (Field::checkbox(F), "0", Ok("false")),
        (Field::date(F), "31 Jan 2024", Ok("2024-01-31")),
        (Field::date(F), "2010-10-14T00:00:00Z", Ok("2010-10-14")),
        (Field::date(F), "2026-02-30", Err("NOT_A_DATE")),
        (Field::date(F), "1699-12-31", Err("DATE_OUT_OF_RANGE")),
        (Field::datetime(F), "2026-03-09T14:05:00.75+02:00", Ok("2026-03-09T12:05:00.000+0000")),
        (Field::time(F), "14:05:06.7891", Ok("14:05:06.789Z")),
        (Field::picklist(F, &choices), "Blue", Ok("Blue")),
        (Field::picklist(F, &choices).restricted(), "green", Ok("Green")),
        (Field::picklist(F, &choices).restricted(), "Blue", Err("INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST")),
        (Field::multi_picklist(F, &choices).restricted(), "Red; green;Red", Ok("Green;Red")),
        (Field::multi_picklist(F, &choices).restricted(), "Red;Blue", Err("INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST")),
        (Field::lookup(F, "Account"), "001b000001lwihtiab", Err("MALFORMED_ID")),
    ]
}

#[tokio::test]
async fn each_value_is_stored_alike_by_every_transport_or_is_never_sent() {
    for (field, text, expected) in cases() {
        for rig in Rig::each(VENDOR, "Source_ID__c,F__c").await {
            rig.sf().add_field(VENDOR, field.clone());
            rig.source.set_rows([["A", text]]);
            let report = rig.run(&rig.job()).await;
            let case = format!("{text:?} by {:?}: {:?}", rig.transport, report.rejects);
            match expected {
                Ok(stored) => {
                    let mut found = rig.select("Source_ID__c,F__c");
                    // The org may give a multi-select picklist's values in any order.
                    found = found.replace("Red;Green", "Green;Red");
                    assert_eq!(found, format!("A,{stored}"), "{case}");
                    let again = rig.run(&rig.job().compare(Compare::Live)).await;
                    assert_eq!((again.status, rig.emulator.write_count()), (Status::Unchanged, 0), "{case}");
                }
                Err(code) => {
                    assert_eq!(rejects(&report), [format!("2 {code} F__c")], "{case}");
                    assert_eq!(rig.emulator.write_count(), 0, "{case}");
                }
            }
        }
    }
}

#[tokio::test]
async fn text_that_one_api_would_misread_goes_by_another() {
    for rig in Rig::each(VENDOR, "Source_ID__c,Name").await {
        let plain = (0..450).map(|number| format!("K{number},x"));
        rig.export_rows(plain.chain(["A,#N/A", "B,@{c0.id}", "#N/A,y", "@{x.y},z"].map(str::to_owned)));
        assert_eq!(rig.run(&rig.job()).await.rows.created, 454);
        assert!(rig.table().starts_with("#N/A,y / @{x.y},z / A,#N/A / B,@{c0.id} / K0,x"));
    }
}

#[tokio::test]
async fn a_number_key_matches_by_its_value() {
    for rig in Rig::each(VENDOR, "No__c,Name").await {
        rig.sf().add_field(VENDOR, Field::number("No__c", 18, 0).external_id().unique());
        rig.forbid_name("bad");
        let report = rig.sync(&rig.job(), "007,a / 640,bad / 16000000000000,c").await;
        assert_eq!((report.rows.created, report.rejects[0].line), (2, Some(3)));
        rig.sync(&rig.job().update_by("No__c"), "7.0,x / 1.6E13,y").await;
        assert_eq!(rig.table(), "7,x / 16000000000000,y");
    }
}

#[tokio::test]
async fn a_number_key_that_a_double_cannot_hold_is_rejected() {
    let rig = Rig::new("No__c,Account__r.No__c").await;
    for object in [VENDOR, "Account"] {
        rig.sf().add_field(object, Field::number("No__c", 18, 0).external_id().unique());
    }
    let report = rig.sync(&rig.job(), "9007199254740993,_ / 1,-9007199254740993 / 999999999999999,_").await;
    assert_eq!(rejects(&report), ["2 KEY_TOO_LONG No__c", "3 KEY_TOO_LONG Account__r.No__c"]);
    assert_eq!(rig.table(), "999999999999999,_");
}

#[tokio::test]
async fn a_small_number_enters_a_percent_field_only_once_the_mapping_says_what_it_means() {
    for (rate, rejected, stored) in [
        ("[Rate__c]", 3, "D,0 / E,_ / F,1.5"),
        ("[Rate__c] * 100 & '%'", 0, "A,40 / B,100 / C,-0.5 / D,0 / E,_ / F,150"),
        ("number([Rate__c]) & '%'", 0, "A,0.4 / B,1 / C,-0.01 / D,0 / E,_ / F,1.5"),
    ] {
        let mut rig = Rig::new("Source_ID__c,Rate__c").await;
        // A number turns into text with a point, which must not be read by the source's decimal mark.
        let schema = Schema::new(vec![Column::new("Source_ID__c", None), Column::new("Rate__c", None)]);
        rig.source = MemorySource::empty(schema.with_locale(&Locale::default().with_decimal(DecimalMark::Comma)));
        rig.sf().add_field(VENDOR, Field::percent("Rate__c", 5, 2));
        let rates = [("A", "0.4"), ("B", "1"), ("C", "-0.005"), ("D", "0"), ("E", ""), ("F", "1.5")];
        rig.source.set_rows(rates.map(|(key, rate)| [Value::from(key), rate.parse::<Decimal>().ok().into()]));
        let mapping = Mapping::new().field("Source_ID__c", "[Source_ID__c]").field("Rate__c", rate);
        let report = rig.run(&rig.job().mapping(mapping)).await;
        assert_eq!((report.rejects.len(), &*rig.table()), (rejected, stored), "{:?}", report.rejects);
        assert!(report.rejects.iter().all(|reject| reject.code == "AMBIGUOUS_PERCENT"));
    }
}

#[tokio::test]
async fn a_code_in_a_lookup_is_told_the_column_that_takes_it() {
    let rig = Rig::new("Source_ID__c,Account__c").await;
    let message = &rig.sync(&rig.job(), "A,V-17").await.rejects[0].message;
    assert!(message.contains("map to \"Account__r.Vendor_ID__c\""), "{message}");
}
