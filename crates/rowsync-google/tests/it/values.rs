//! How values are stored.

use rowsync_emulator::google::{Cell, FormatType, NumberFormat};
use rowsync_emulator::row;
use rowsync_engine::Status;
use rowsync_expr::Mapping;

use crate::rig::Rig;

/// The cells that these texts become in column B, below the tab's own row.
async fn stored(rig: &Rig, texts: &[&str]) -> Vec<Cell> {
    let job = rig.job().upsert_by("id");
    rig.source.set_rows(texts.iter().enumerate().map(|(n, text)| [format!("k{n}"), (*text).to_owned()]));
    assert_eq!(job.run().await.unwrap().status, Status::Synced);
    rig.assert_settled(&job).await;
    rig.tab.entered()[2..][..texts.len()].iter().map(|row| row[1].clone()).collect()
}

#[tokio::test]
async fn text_is_never_parsed() {
    let texts =
        ["=1+1", "+1 555 0100", "'quoted", "@x", "00420", "1E5", "123456789012345678", "12", "TRUE", "2026-01-31"];
    assert_eq!(stored(&Rig::new("id,x", "id,x / own,text").await, &texts).await, texts.map(Cell::from));
}

#[tokio::test]
async fn text_for_a_column_of_numbers_is_converted_when_nothing_is_lost() {
    let rig = Rig::new("id,x", "id,x / own").await;
    rig.tab.set("B2", 5);
    let texts =
        ["12.50", "1,250.50", "(3)", "0.5", "007", "1E5", "123456789012345678", "+15550100", "555 010", "$5", "n/a"];
    let cells = stored(&rig, &texts).await;
    assert_eq!(cells[..4], row![12.5, 1250.5, -3, 0.5]);
    assert_eq!(cells[4..], texts.map(Cell::from)[4..]);
}

#[tokio::test]
async fn a_column_s_format_decides_what_its_text_becomes() {
    let (day, noon) = (Cell::date(2026, 1, 31), Cell::Date(46053.5));
    for (format, texts, cells) in [
        (FormatType::Currency, ["1,250.50", "3", "$5"], row![1250.5, 3, "$5"]),
        (FormatType::Percent, ["12.5%", "0.1", "x%"], row![0.125, 0.1, "x%"]),
        (FormatType::Date, ["Jan 31, 2026", "2026-01-31 12:00", "3/4/2026"], row![day, noon, "3/4/2026"]),
        (FormatType::Text, ["1", "2026-01-31", "true"], row!["1", "2026-01-31", "true"]),
    ] {
        let rig = Rig::new("id,x", "id,x / own").await;
        rig.tab.set_format("B2:B9", format);
        assert_eq!(stored(&rig, &texts).await, cells, "{format:?}");
    }
    let rig = Rig::new("id,x", "id,x / own").await;
    rig.tab.add_checkboxes("B2");
    assert_eq!(stored(&rig, &["yes", "N", "maybe"]).await, row![true, false, "maybe"]);
}

#[tokio::test]
async fn an_amount_is_converted_only_in_its_own_currency() {
    for (pattern, cells) in [
        (r##""$"#,##0.00"##, row![1250.5, "€5", "¥500", 3]),
        ("#,##0.00[$€-407]", row!["$1,250.50", 5, "¥500", 3]),
        ("[$$-409]#,##0.00", row![1250.5, "€5", "¥500", 3]),
    ] {
        let rig = Rig::new("id,x", "id,x / own").await;
        rig.tab.set_format("B2:B9", NumberFormat::new(FormatType::Currency, pattern));
        assert_eq!(stored(&rig, &["$1,250.50", "€5", "¥500", "3"]).await, cells, "{pattern}");
    }
}

#[tokio::test]
async fn checkboxes_keep_their_own_values() {
    for (values, cells) in [
        (&["Yes", "No"][..], row!["Yes", "No", "Yes", "No", "maybe"]),
        (&["1", "0"], row![1, 0, 1, 0, "maybe"]),
        (&["Done"], row!["Done", "", "Done", "", "maybe"]),
    ] {
        let rig = Rig::new("id,x,y", "id,x,y / own").await;
        rig.tab.add_custom_checkboxes("B2:B9", values);
        rig.sync(&rig.mirror(), "a,Yes,. / b,No,. / c,true,. / d,_,. / e,maybe,.").await;
        assert_eq!(rig.tab.entered()[2..7].iter().map(|row| row[1].clone()).collect::<Vec<_>>(), cells);
        rig.assert_settled(&rig.mirror()).await;
    }
}

#[tokio::test]
async fn a_number_is_never_left_under_a_date_format() {
    let rig = Rig::new("id,x", "id,x").await;
    let rule = "if(contains([x], '-'), date([x]), number([x]))";
    let job = rig.mirror().mapping(Mapping::new().field("id", "[id]").field("x", rule));
    for rows in [
        "a,2026-01-31 / b,42 / c,2026-02-01",
        "a,2026-01-31 / b,42 / c,2026-02-01 / d,7",
        "a,5 / b,42 / c,2026-02-01 / d,2026-02-02 / e,8",
    ] {
        rig.sync(&job, rows).await;
        assert_eq!(rig.shown(), format!("id,x / {rows}"));
        rig.assert_settled(&job).await;
    }

    let rig = Rig::new("id,x", "id,x").await;
    rig.tab.set_format("B2", FormatType::Currency);
    let job = rig.mirror().mapping(Mapping::new().field("id", "[id]").field("x", rule));
    rig.sync(&job, "a,2026-01-31 / b,42").await;
    assert_eq!(rig.shown(), "id,x / a,2026-01-31 / b,$42.00");
}

#[tokio::test]
async fn a_duration_keeps_its_format() {
    let (rig, format) = (Rig::new("id,x", "id,x").await, NumberFormat::new(FormatType::Time, "[h]:mm"));
    rig.tab.set_format("B2", format.clone());
    let job = rig.mirror().mapping(Mapping::new().field("id", "[id]").field("x", "number([x])"));
    rig.sync(&job, "a,1.25").await;
    rig.sync(&job, "a,0.5").await;
    assert_eq!((rig.tab.value("B2"), rig.tab.format("B2")), (0.5.into(), Some(format)));
    rig.assert_settled(&job).await;
}

#[tokio::test]
async fn one_retyped_cell_does_not_turn_a_column_of_text_into_numbers() {
    let rig = Rig::new("id,zip", "").await;
    rig.sync(&rig.mirror(), "a,10001 / b,10002 / c,10003").await;
    rig.tab.type_in("B2", "99999");
    rig.sync(&rig.mirror(), "a,10001 / b,10002 / c,10003").await;
    assert_eq!((rig.tab.written(), rig.tab.value("B2")), (vec!["B2".to_owned()], "10001".into()));
}

#[tokio::test]
async fn typed_values_keep_their_types_and_compare_as_stored() {
    let rig = Rig::new("id", "").await;
    rig.book.set_time_zone("America/New_York");
    let mapping = [
        ("id", "[id]"),
        ("number", "0.1 + 0.2"),
        ("long", "number('1234567890.123456789')"),
        ("yes", "true"),
        ("date", "date('1899-01-31')"),
        ("time", "time('14:05:06.289123')"),
        ("local", "datetime('2026-03-09 14:05:06.123456')"),
        ("instant", "datetime('2026-01-09T14:05:00Z')"),
    ];
    let job = rig.mirror().mapping(mapping.into_iter().fold(Mapping::new(), |all, (name, rule)| all.field(name, rule)));
    rig.sync(&job, "a").await;
    assert_eq!(rig.tab.values()[1][..4], row!["a", 0.3, "1234567890.123456789", true]);
    assert_eq!(rig.tab.text()[1][4..], ["1899-01-31", "14:05:06", "2026-03-09 14:05:06", "2026-01-09 09:05:00"]);
    rig.assert_settled(&job).await;
}

#[tokio::test]
async fn keys_are_found_again_whatever_their_cells_hold() {
    let rig = Rig::new("id,x", "id,x").await;
    rig.tab.set_rows("A2", [row![42, "old"]]);
    rig.sync(&rig.mirror(), "42,new / 7,a / 007,b / 7.50,c").await;
    assert_eq!(rig.tab.values()[1..], [row![42, "new"], row![7, "a"], row!["007", "b"], row!["7.50", "c"]]);
    rig.assert_settled(&rig.mirror()).await;

    let rig = Rig::new("id,x", "id,x").await;
    rig.tab.set_format("A2:A9", FormatType::DateTime);
    rig.sync(&rig.mirror(), "2026-01-31,a / 31 Jan 2026,b / 2026-01-31T00:00:00,c / 45000,d").await;
    rig.assert_settled(&rig.mirror()).await;
}

#[tokio::test]
async fn a_text_too_long_for_a_cell_is_rejected_before_sending() {
    let rig = Rig::new("id,x", "").await;
    let fits = "😀".repeat(25_000);
    let report = rig.sync(&rig.mirror(), &format!("a,{fits} / b,{fits}!")).await;
    assert_eq!((report.rows.created, report.rejects[0].code.as_str()), (1, "TEXT_TOO_LONG"));
    assert_eq!(rig.shown(), format!("id,x / a,{fits}"));
}
