//! Record ids, which have a 15-character form that respects case and an 18-character one that spells the case out.

/// The characters that tell one record from another.
pub(crate) const SHORT: usize = 15;

/// The 18-character form of an id in either form. An id whose case was altered has none.
pub(crate) fn long(id: &str) -> Option<String> {
    if !matches!(id.len(), SHORT | 18) || !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return None;
    }
    let suffix = short(id).as_bytes().chunks(5).map(|group| {
        let capitals = group.iter().rev().fold(0, |bits, byte| bits << 1 | usize::from(byte.is_ascii_uppercase()));
        char::from(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"[capitals])
    });
    Some(short(id).chars().chain(suffix).collect::<String>()).filter(|long| long.starts_with(id))
}

/// The 15-character form.
pub(crate) fn short(id: &str) -> &str {
    id.get(..SHORT).unwrap_or(id)
}

#[cfg(test)]
mod tests {
    use super::long;

    #[test]
    fn both_forms_give_the_long_one_unless_the_case_was_altered() {
        assert_eq!(long("001B000001Lwiht").as_deref(), Some("001B000001LwihtIAB"));
        assert_eq!(long("001B000001LwihtIAB").as_deref(), Some("001B000001LwihtIAB"));
        for bad in ["001B000001LWIHTIAB", "001b000001lwihtiab", "001B000001Lwih", "001B000001Lwih'", "001B000001Lwié"]
        {
            assert_eq!(long(bad), None, "{bad}");
        }
    }
}
