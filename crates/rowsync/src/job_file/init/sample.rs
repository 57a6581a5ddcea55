//! What a source's first rows say about its columns.

use std::collections::HashSet;

use futures_util::TryStreamExt;
use rowsync_core::source::Reading;
use rowsync_core::{Batch, Column, DateOrder, DecimalMark, Kind, Locale, Result, Time, Value};

use super::name::Name;

const SAMPLE_ROWS: usize = 20_000;

/// The first rows of a source.
pub(super) struct Sample {
    pub columns: Vec<Column>,
    batches: Vec<Batch>,
}

/// The values of a setting under which the columns can be read.
pub(super) enum Choice<T> {
    /// No column needs it.
    Unneeded,
    One(T),
    /// The data allows several, or none fits every column.
    Unclear,
}

/// What tells a source's rows apart.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Column(usize),
    /// This column is named as a key is, but so many rows leave it blank, or repeat an earlier row's.
    Flawed {
        at: usize,
        blanks: usize,
        repeats: usize,
    },
    None,
}

impl Sample {
    pub async fn take(mut reading: Reading) -> Result<Self> {
        let (mut batches, mut rows) = (Vec::new(), 0);
        while let (true, Some(batch)) = (rows < SAMPLE_ROWS, reading.batches.try_next().await?) {
            rows += batch.len();
            batches.push(batch);
        }
        Ok(Self { columns: reading.schema.columns().to_vec(), batches })
    }

    fn cells(&self, at: usize) -> impl Iterator<Item = Value<'_>> {
        let rows = self.batches.iter().flat_map(Batch::rows).filter(|row| row.rejection().is_none());
        rows.map(move |row| row.get(at).trimmed())
    }

    fn filled(&self, at: usize) -> impl Iterator<Item = Value<'_>> {
        self.cells(at).filter(|cell| !cell.is_blank())
    }

    fn reads_as(&self, at: usize, kind: Kind, locale: &Locale) -> bool {
        self.filled(at).all(|cell| cell.convert(kind, locale).is_ok())
    }

    /// The type that a column's text stands for, if it is not just text.
    pub fn kind(&self, at: usize) -> Option<Kind> {
        let locale = &self.columns[at].locale;
        let all_text =
            |fits: &dyn Fn(&str) -> bool| self.filled(at).all(|cell| matches!(cell, Value::Text(text) if fits(&text)));
        self.filled(at).next()?;
        if all_text(&|text| ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word))) {
            return Some(Kind::Bool);
        }
        let width = self.filled(at).next().map_or(0, |cell| cell.into_text().len());
        let name = Name::new(&self.columns[at].name);
        let is_code = name.is_code();
        if all_text(&|text| text.bytes().all(|byte| byte.is_ascii_digit())) {
            // Postal codes, years and serial numbers all have one width, as counts seldom do.
            let is_serial = width >= 4 && self.filled(at).nth(9).is_some() && all_text(&|text| text.len() == width);
            return (!is_code && (!is_serial || name.is_amount()) && all_text(&survives_as_number))
                .then_some(Kind::Number);
        }
        if !is_code
            && all_text(&survives_as_number)
            && marks(locale).any(|(_, with)| self.reads_as(at, Kind::Number, &with))
        {
            return Some(Kind::Number);
        }
        let (_, dated) =
            orders(locale).find(|(_, with)| all_text(&|text| Value::from(text).to_moment(with).is_ok()))?;
        let is_day = |cell: Value<'_>| match cell.to_moment(&dated) {
            Ok(Value::DateTime(moment)) => moment.time() == Time::MIDNIGHT,
            _ => false,
        };
        Some(if self.filled(at).all(is_day) { Kind::Date } else { Kind::DateTime })
    }

    /// The decimal mark that these columns need.
    pub fn decimal(&self, columns: &[usize]) -> Choice<DecimalMark> {
        self.choose(columns, |cell, locale| cell.to_number(locale).is_ok(), |locale| marks(locale).collect())
    }

    /// The date order that these columns need.
    pub fn date_order(&self, columns: &[usize]) -> Choice<DateOrder> {
        self.choose(columns, |cell, locale| cell.to_moment(locale).is_ok(), |locale| orders(locale).collect())
    }

    /// Cells that no value of the setting can read, such as `n/a`, have no say.
    fn choose<T: Copy + PartialEq>(
        &self,
        columns: &[usize],
        reads: impl Fn(&Value<'_>, &Locale) -> bool,
        settings: impl Fn(&Locale) -> Vec<(T, Locale)>,
    ) -> Choice<T> {
        let Some(plain) = columns.first().map(|&at| &self.columns[at].locale) else { return Choice::Unneeded };
        let (all, mut is_needed) = (settings(plain), false);
        let mut left: Vec<_> = all.iter().collect();
        for cell in columns.iter().flat_map(|&at| self.filled(at)) {
            if all.iter().any(|(_, locale)| reads(&cell, locale)) {
                is_needed |= !reads(&cell, plain);
                left.retain(|(_, locale)| reads(&cell, locale));
            }
        }
        match left[..] {
            _ if !is_needed => Choice::Unneeded,
            [(only, _)] => Choice::One(*only),
            _ => Choice::Unclear,
        }
    }

    /// The column that is most named as an id or an address is, or else the first, if it tells rows apart.
    ///
    /// One flawed id is no reason to go by another column, whose values may differ only by chance.
    pub fn key(&self) -> Key {
        let ranks = self.columns.iter().enumerate();
        let named = ranks.filter_map(|(at, column)| Some((Name::new(&column.name).key_rank()?, at))).min();
        let Some(at) = named.map(|(_, at)| at).or((!self.columns.is_empty()).then_some(0)) else { return Key::None };
        let mut seen = HashSet::new();
        let repeats = self.filled(at).map(|cell| cell.into_text().to_lowercase());
        let repeats = repeats.map(|text| seen.insert(text)).filter(|is_new| !is_new).count();
        match (self.cells(at).filter(Value::is_blank).count(), repeats) {
            (0, 0) => Key::Column(at),
            (blanks, repeats) if named.is_some() => Key::Flawed { at, blanks, repeats },
            _ => Key::None,
        }
    }
}

fn marks(locale: &Locale) -> impl Iterator<Item = (DecimalMark, Locale)> {
    [DecimalMark::Point, DecimalMark::Comma].into_iter().map(|mark| (mark, locale.clone().with_decimal(mark)))
}

fn orders(locale: &Locale) -> impl Iterator<Item = (DateOrder, Locale)> {
    [DateOrder::Mdy, DateOrder::Dmy].into_iter().map(|order| (order, locale.clone().with_date_order(order)))
}

/// Whether nothing is lost by reading it as a number, as with `007`, `+1555`, `1E5` or a card's 16 digits.
fn survives_as_number(text: &str) -> bool {
    let is_padded = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]);
    !is_padded && !text.contains(['e', 'E']) && text.bytes().filter(u8::is_ascii_digit).count() <= 15
}
