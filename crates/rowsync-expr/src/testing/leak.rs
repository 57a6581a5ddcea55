//! Telling whether a value can be read in another.

use rowsync_core::{Kind, Locale, Value};
use unicode_normalization::char::is_combining_mark;

use crate::eval::folded;

/// A shorter value is looked for only as whole words, since it could be found inside a pseudonym by chance.
const UNMISTAKABLE: usize = 9;

/// The words of each form in which a value may come out.
pub(super) struct Secret(Vec<Vec<String>>);

impl Secret {
    pub fn new(value: &Value<'_>, locale: &Locale) -> Self {
        let forms = [Kind::Text, Kind::Date, Kind::Number].map(|kind| value.borrowed().convert(kind, locale));
        // One letter is an initial.
        Self(forms.iter().flatten().map(words).filter(|words| words.concat().chars().count() > 1).collect())
    }

    pub fn shows_in(&self, value: &Value<'_>) -> bool {
        let shown = words(value);
        let run_together = shown.concat();
        self.0.iter().any(|form| {
            let whole = form.concat();
            whole == run_together
                || shown.windows(form.len()).any(|run| run == form)
                || (whole.len() >= UNMISTAKABLE && run_together.contains(&whole))
        })
    }
}

fn words(value: &Value<'_>) -> Vec<String> {
    let plain: String = folded(&value.to_string()).filter(|c| !is_combining_mark(*c)).collect();
    plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
