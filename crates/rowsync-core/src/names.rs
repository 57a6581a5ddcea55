//! Finding a column by the name that a person typed.

use unicode_normalization::UnicodeNormalization;

/// What a search for a name found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Found {
    /// Nothing fits.
    None,
    /// The position of the one name that fits.
    One(usize),
    /// The positions of the first two of several that fit equally well.
    Many(usize, usize),
}

/// The form in which two spellings of one name are equal: trimmed, in NFC and in lower case. Stored state depends on it.
pub fn fold_name(name: &str) -> String {
    name.trim().nfc().flat_map(char::to_lowercase).collect()
}

/// Finds `wanted` among `names`, ignoring case and outer spaces. An exact match wins.
pub fn find_name<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str> + Clone) -> Found {
    let search = |fits: &dyn Fn(&str) -> bool| {
        let mut hits = names.clone().into_iter().enumerate().filter(|(_, name)| fits(name)).map(|(at, _)| at);
        match (hits.next(), hits.next()) {
            (Some(first), Some(second)) => Found::Many(first, second),
            (Some(only), None) => Found::One(only),
            (None, _) => Found::None,
        }
    };
    match search(&|name| name.trim() == wanted.trim()) {
        Found::None => {
            let wanted = fold_name(wanted);
            search(&|name| fold_name(name) == wanted)
        }
        exact => exact,
    }
}

/// The name that `wanted` is most likely a misspelling or an older spelling of, if any is close.
pub fn nearest_name<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = fold_name(wanted);
    let likeness = |name: &str| {
        let name = fold_name(name);
        let nested = name.len().min(wanted.len()) >= 3 && (name.contains(&wanted) || wanted.contains(&name));
        strsim::normalized_damerau_levenshtein(&wanted, &name).max(if nested { 0.6 } else { 0.0 })
    };
    // Comparing is quadratic in length, and no name that people type is this long.
    let plausible = |name: &&str| name.len().max(wanted.len()) <= 256;
    let scored =
        names.into_iter().filter(plausible).map(|name| (likeness(name), name)).filter(|(score, _)| *score >= 0.55);
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}
