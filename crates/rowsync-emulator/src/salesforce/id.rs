//! Record ids. One is its object's prefix and its place in the table, so it needs no index.

/// Both cases are used, so that a client that ignores the case of a 15-character id confuses two records.
const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const POD: &str = "Em";

/// The 18-character id of the record in `slot`.
pub(super) fn make(prefix: &str, slot: usize) -> String {
    let mut digits = [b'0'; 10];
    let mut rest = slot + 1;
    for digit in digits.iter_mut().rev() {
        *digit = DIGITS[rest % 62];
        rest /= 62;
    }
    with_suffix(&[prefix, POD, &String::from_utf8_lossy(&digits)].concat())
}

/// The slot that [`make`] was given.
pub(super) fn slot(id: &str) -> Option<usize> {
    let digits = id.get(3..15)?.strip_prefix(POD)?;
    let number = digits.bytes().try_fold(0_usize, |number, byte| {
        let digit = DIGITS.iter().position(|&known| known == byte)?;
        number.checked_mul(62)?.checked_add(digit)
    });
    number?.checked_sub(1)
}

/// The 18-character form of a well-formed id. The suffix must agree with the case of the rest.
pub(super) fn to_18(id: &str) -> Option<String> {
    if !matches!(id.len(), 15 | 18) || !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return None;
    }
    Some(with_suffix(&id[..15])).filter(|long| long.starts_with(id))
}

fn with_suffix(short: &str) -> String {
    let mut id = short.to_owned();
    for group in short.as_bytes().chunks(5) {
        let mut bits = 0;
        for byte in group.iter().rev() {
            bits = bits << 1 | usize::from(byte.is_ascii_uppercase());
        }
        id.push(char::from(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"[bits]));
    }
    id
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suffix_records_case() {
        assert_eq!(to_18("001B000001Lwiht").as_deref(), Some("001B000001LwihtIAB"));
        assert_eq!(to_18("001b000001LwihtIAB"), None);
        assert_eq!(slot(&make("001", 80_000)), Some(80_000));
    }
}
