//! Number formats such as `$#,##0.00`.

use rowsync_core::Decimal;

use super::numbers::HALF_AWAY;
use crate::eval::{Call, Outcome, too_large};

pub(crate) struct NumberFormat {
    prefix: String,
    suffix: String,
    grouped: bool,
    least_whole: usize,
    least_places: usize,
    most_places: u32,
}

impl NumberFormat {
    /// Reads `#`, `0`, `,` and `.` with any other text around them.
    pub fn new(format: &str) -> Option<Self> {
        let (start, end) = (format.find(['#', '0', '.'])?, format.rfind(['#', '0'])? + 1);
        let digits = format.get(start..end)?;
        let (whole, places) = digits.split_once('.').unwrap_or((digits, ""));
        let well_formed = whole.trim_start_matches(['#', ',']).trim_start_matches(['0', ',']).is_empty()
            && places.trim_start_matches('0').trim_start_matches('#').is_empty()
            && places.len() <= Decimal::MAX_SCALE as usize;
        well_formed.then(|| Self {
            prefix: format[..start].to_owned(),
            suffix: format[end..].to_owned(),
            grouped: whole.contains(','),
            least_whole: whole.matches('0').count(),
            least_places: places.matches('0').count(),
            most_places: places.len() as u32,
        })
    }

    pub fn write<'a>(&self, number: Decimal, call: Call<'a>) -> Outcome<&'a str> {
        let factor = if self.suffix.contains('%') { Decimal::ONE_HUNDRED } else { Decimal::ONE };
        let number = number.checked_mul(factor).ok_or_else(|| too_large(call))?;
        let number = number.round_dp_with_strategy(self.most_places, HALF_AWAY);
        let digits = call.frame.spell(number.abs().into())?;
        let (whole, places) = digits.split_once('.').unwrap_or((digits, ""));
        let whole = if places.is_empty() && self.least_places == 0 { whole } else { whole.trim_start_matches('0') };
        let zeros = |least: usize, digits: &str| std::iter::repeat_n('0', least.saturating_sub(digits.len()));
        call.build(32, |out| {
            out.push(if number < Decimal::ZERO { "-" } else { "" })?;
            out.push(&self.prefix)?;
            let length = whole.len().max(self.least_whole);
            for (at, digit) in zeros(self.least_whole, whole).chain(whole.chars()).enumerate() {
                out.push(if self.grouped && at > 0 && (length - at).is_multiple_of(3) { "," } else { "" })?;
                out.extend([digit])?;
            }
            out.push(if places.len().max(self.least_places) > 0 { "." } else { "" })?;
            out.extend(places.chars().chain(zeros(self.least_places, places)))?;
            out.push(&self.suffix)
        })
    }
}
