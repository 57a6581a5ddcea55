use rowsync_core::{DateOrder, DecimalMark, Locale};
use rowsync_files::{FileOptions, Header};
use serde_json::{from_value, json};

#[test]
fn a_jobs_keys_become_options() {
    let keys = json!({
        "encoding": "latin1", "delimiter": "\t", "ragged": true, "tab": "Data", "header_row": 3, "skip_footer": 1,
        "decimal": ",", "date_order": "dmy", "time_zone": "Europe/Berlin", "limits": { "rows": 9 },
    });
    let locale = Locale::default().with_decimal(DecimalMark::Comma).with_date_order(DateOrder::Dmy);
    let mut options = FileOptions::default().encoding("latin1").delimiter('\t').ragged().tab("Data").header(3);
    options = options.skip_footer(1).locale(locale.with_time_zone("Europe/Berlin".parse().unwrap()));
    options.limits.rows = 9;
    assert_eq!(from_value::<FileOptions>(keys).unwrap(), options);
    assert_eq!(from_value::<FileOptions>(json!({})).unwrap(), FileOptions::default());
    assert_eq!(from_value::<FileOptions>(json!({ "header_row": 0 })).unwrap().header, Header::None);
}

#[test]
fn a_bad_key_is_refused_before_any_file_is_opened() {
    for (keys, part) in [
        (json!({ "encodng": "latin1" }), "`encoding`"),
        (json!({ "encoding": "klingon" }), "windows-1252"),
        (json!({ "delimiter": "\"" }), "`delimiter`"),
        (json!({ "time_zone": "Berlin" }), "America/Chicago"),
    ] {
        let message = from_value::<FileOptions>(keys).unwrap_err().to_string();
        assert!(message.contains(part), "{message}");
    }
}
