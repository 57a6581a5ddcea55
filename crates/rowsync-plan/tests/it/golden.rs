//! Pins the encodings of row digests and signatures, on which stored state depends. The expected values were computed
//! outside this crate, from the description in `docs/state-format.md`.

use rowsync_core::sink::{Action, Outcome};
use rowsync_core::{Batch, Date, Decimal, MappedColumn, Time, Value};
use rowsync_plan::{Plan, Planner, Spec, State};

fn plan(action: Action, key: &[&str]) -> Plan {
    let (date, time) = (Date::new(2026, 3, 9).unwrap(), Time::new(14, 5, 0, 0).unwrap());
    let values: [Value<'_>; 8] = [
        "Zoë".into(),
        Value::Blank,
        true.into(),
        Decimal::new(-12_500, 3).into(),
        date.into(),
        time.into(),
        date.at(time).into(),
        date.at(time).in_utc().into(),
    ];
    let mut batch = Batch::new(2);
    (1..).zip(values).for_each(|(id, value)| batch.push_row(id + 1, [value, id.to_string().into()]));
    let mut spec = Spec::new(action, ["Value", "Id"].map(MappedColumn::new), key).unwrap();
    spec.instance = "table".into();
    let mut planner = Planner::new(spec.clone(), State::default());
    planner.push(batch).unwrap();
    planner.finish().unwrap().resolve(&spec.untyped_fields(), None).unwrap()
}

#[test]
fn signatures() {
    assert_eq!(plan(Action::Upsert, &["Id"]).signature().as_str(), "MixPlvTjjJF_AggtKK5ZleCwWeGCKw-k6LDzvNxmTfI");
    assert_eq!(plan(Action::Replace, &[]).signature().as_str(), "Xmfryv2LczI1DhuT7JXitwW9tbNo20-rURMK1hUiuZw");
    assert_eq!(plan(Action::AppendAll, &[]).signature().as_str(), "Oyns3ZeeaUV7gVRzTi__y-9dS_U_ndTLVcSn_pvGY2Q");
}

#[test]
fn a_rows_entry_in_the_base() {
    let mut plan = plan(Action::Upsert, &["Id"]);
    plan.begin();
    (0..8).for_each(|id| assert!(plan.settle(id.into(), Outcome::Created(None))));
    plan.finish();
    let base = plan.state_mut().commit().put.remove(0);

    let hex: String = base.bytes[10..32].iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(&base.bytes[..10], b"rowsync\0\x01\0");
    // The segment's role, the key with its length, the flags, and the digest.
    assert_eq!(hex, concat!("00", "0131", "9c8001", "7ab1c3024e7ff9f02af73b8e5c3357b1"));
}
