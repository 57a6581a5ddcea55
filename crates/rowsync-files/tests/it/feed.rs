use std::fs;

use rowsync_core::sink::{Action, Layout, Op, Outcome, Outcomes};
use rowsync_core::{Sink, Value};
use rowsync_files::ChangeFeed;

use crate::plans::{Plan, Record};
use crate::reading::refused;

const LINES: &str = r#"{"op":"create","key":{"id":"1"},"cells":{"id":"1","a \"b\"":"x\ny"}}
{"op":"upsert","new":false,"key":{"id":"2"},"cells":{"id":"2","a \"b\"":null}}
{"op":"delete","key":{"id":"3"},"cells":{}}
"#;

fn layout() -> Layout {
    Layout::new(Action::Upsert, ["id", "a \"b\""], vec![0])
}

fn plan() -> Plan {
    let changes = [
        (Op::Create, vec!["1".into(), "x\ny".into()]),
        (Op::Upsert, vec![2.into(), Value::Blank]),
        (Op::Delete, vec!["3".into()]),
    ];
    Plan::new(layout(), changes)
}

async fn recover(feed: &ChangeFeed, note: &[u8]) -> Outcomes {
    let mut journal = Record::default();
    plan().open(feed).await.unwrap().recover(note, &mut journal).await.unwrap();
    journal.outcomes
}

#[tokio::test]
async fn a_small_plan_is_one_note_and_a_line_for_each_change() {
    let (folder, mut journal) = (tempfile::tempdir().unwrap(), Record::default());
    let feed = ChangeFeed::new("feed.jsonl").relative_to(folder.path());
    plan().write(&feed, &mut journal).await.unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("feed.jsonl")).unwrap(), LINES);
    assert_eq!(journal.notes.len(), 1);
    let outcomes =
        [(0.into(), Outcome::Created(None)), (1.into(), Outcome::Updated(None)), (2.into(), Outcome::Deleted)];
    assert_eq!(journal.outcomes, outcomes);
    assert_eq!(feed.profile(), ChangeFeed::new("feed.jsonl").relative_to("moved").profile());
}

#[tokio::test]
async fn wherever_a_write_stops_whole_lines_stay_and_count_as_landed() {
    let (file, mut journal) = (tempfile::NamedTempFile::new().unwrap(), Record::default());
    let feed = ChangeFeed::new(file.path());
    plan().write(&feed, &mut Record::default()).await.unwrap();
    plan().write(&feed, &mut journal).await.unwrap();
    for cut in (0..=LINES.len())
        .filter(|&cut| cut % 7 == 0 || LINES[cut.saturating_sub(1)..].bytes().take(2).any(|b| b == b'\n'))
    {
        fs::write(file.path(), format!("{LINES}{}", &LINES[..cut])).unwrap();
        let whole = &LINES[..LINES[..cut].rfind('\n').map_or(0, |at| at + 1)];
        assert_eq!(recover(&feed, &journal.notes[0]).await, journal.outcomes[..whole.lines().count()]);
        assert_eq!(fs::read_to_string(file.path()).unwrap(), format!("{LINES}{whole}"));
    }
}

#[tokio::test]
async fn another_writers_lines_are_neither_claimed_nor_cut() {
    let (file, mut journal) = (tempfile::NamedTempFile::new().unwrap(), Record::default());
    let feed = ChangeFeed::new(file.path());
    plan().write(&feed, &mut journal).await.unwrap();
    let theirs = LINES.replace("id", "no");
    fs::write(file.path(), &theirs).unwrap();
    assert_eq!(recover(&feed, &journal.notes[0]).await, []);
    assert_eq!(fs::read_to_string(file.path()).unwrap(), theirs);

    fs::write(file.path(), "my notes").unwrap();
    refused(plan().write(&feed, &mut journal).await, "NOT_A_FEED", &[]);
    assert_eq!(fs::read_to_string(file.path()).unwrap(), "my notes");
}

#[tokio::test]
async fn nothing_is_written_without_the_lease() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut journal = Record { lease_lost: true, ..Record::default() };
    refused(plan().write(&ChangeFeed::new(file.path()), &mut journal).await, "LEASE_LOST", &[]);
    assert_eq!(fs::read(file.path()).unwrap(), b"");
}

#[tokio::test]
async fn a_large_plan_is_recovered_from_its_last_block() {
    let (file, mut journal) = (tempfile::NamedTempFile::new().unwrap(), Record::default());
    let (feed, long) = (ChangeFeed::new(file.path()), "x".repeat(1 << 20));
    let changes = (0..10).map(|id| (Op::Create, vec![id.into(), long.as_str().into()]));
    Plan::new(layout(), changes).write(&feed, &mut journal).await.unwrap();
    assert_eq!((journal.notes.len(), journal.outcomes.len()), (2, 10));
    assert_eq!(recover(&feed, &journal.notes[1]).await, journal.outcomes[8..]);
}
