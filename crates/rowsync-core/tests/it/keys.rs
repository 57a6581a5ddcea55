use proptest::prelude::*;
use rowsync_core::{Key, KeyRule, Value};

fn key<'v>(rule: KeyRule, value: impl Into<Value<'v>>) -> Key {
    Key::new([(rule, value.into())]).unwrap()
}

#[test]
fn keys_are_trimmed_and_composed_and_otherwise_exact() {
    let exact = |text| key(KeyRule::Exact, text);
    assert_eq!(exact("\u{3000} Zoe\u{308}\u{a0}"), exact("Zoë"));
    assert_eq!(key(KeyRule::Exact, rowsync_core::Decimal::new(4200, 2)), exact("42"));
    assert_ne!(exact("007"), exact("7"));
    assert_ne!(exact("abc1"), exact("ABC1"));
}

#[test]
fn a_rule_folds_what_the_target_does() {
    for (rule, one, same, other) in [
        (KeyRule::IgnoreCase, "abc1", "ABC1", "abc2"),
        (KeyRule::IgnoreCase, "zoë", "ZOE\u{308}", "zoe"),
        (KeyRule::Number, "007", "7.0", "70"),
        (KeyRule::Prefix(15), "001x00000035m0i", "001x00000035m0iAAA", "001x00000035m0I"),
    ] {
        assert_eq!(key(rule, one), key(rule, same));
        assert_ne!(key(rule, one), key(rule, other));
    }
}

#[test]
fn a_key_must_be_whole_and_short() {
    let code = |rule, text: &str| Key::new([(KeyRule::Exact, "a".into()), (rule, text.into())]).unwrap_err();
    assert_eq!(code(KeyRule::Exact, " \u{3000}").code(), "BLANK_KEY");
    assert_eq!(code(KeyRule::Number, "V-9").code(), "NOT_A_NUMBER");
    assert_eq!(code(KeyRule::Exact, &"x".repeat(Key::MAX_BYTES)).code(), "KEY_TOO_LONG");
    assert_eq!(key(KeyRule::Exact, "x".repeat(Key::MAX_BYTES)).encoded().len(), Key::MAX_BYTES);
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn parts_never_run_together(parts in prop::collection::vec("[se,é\u{1e}\u{1f}]{1,4}", 1..4)) {
        let key = Key::new(parts.iter().map(|part| (KeyRule::Exact, part.as_str().into()))).unwrap();
        prop_assert_eq!(Key::from_encoded(key.encoded()).parts().collect::<Vec<_>>(), parts);
    }
}
