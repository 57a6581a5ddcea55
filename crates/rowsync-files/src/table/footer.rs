//! The end of a table: rows to leave out, and a row of totals.

use std::collections::VecDeque;

use rowsync_core::{Batch, Locale, Problem, Row, Value};

/// How many malformed rows, such as "End of report", may follow a row of totals.
const TRAILERS: usize = 8;
const TOTALS: [&str; 5] = ["total", "totals", "grand total", "subtotal", "sum total"];

/// Holds back the batches that may turn out to hold the footer.
pub(super) struct Footer {
    skip: Option<usize>,
    held: VecDeque<Batch>,
    rows: usize,
}

impl Footer {
    pub fn new(skip: Option<usize>) -> Self {
        Self { skip, held: VecDeque::new(), rows: 0 }
    }

    pub fn skipped(&self) -> usize {
        self.skip.unwrap_or(0)
    }

    pub fn hold(&mut self, batch: Batch) {
        self.rows += batch.len();
        self.held.extend((!batch.is_empty()).then_some(batch));
    }

    /// The oldest batch, if enough rows follow it.
    pub fn release(&mut self) -> Option<Batch> {
        let following = self.rows - self.held.front()?.len();
        if following <= self.skipped().saturating_add(TRAILERS) {
            return None;
        }
        self.rows = following;
        self.held.pop_front()
    }

    /// What is left once the table has ended.
    pub fn finish(self) -> impl Iterator<Item = Batch> {
        let body = || self.held.iter().flat_map(Batch::rows).rev().skip(self.skipped());
        let last_line = body().next().map_or(0, Row::line);
        let last_sound = body().take(TRAILERS + 1).find(|row| row.rejection().is_none());
        let totals = last_sound.filter(|&row| self.skip != Some(0) && is_totals(row)).map(Row::line);
        let untouched = move |row: Row<'_>| row.line() <= last_line && Some(row.line()) != totals;
        let trimmed = self.held.into_iter().map(move |batch| {
            if batch.rows().all(untouched) { batch } else { without_footer(&batch, last_line, totals) }
        });
        trimmed.filter(|batch| !batch.is_empty())
    }
}

fn without_footer(batch: &Batch, last_line: u64, totals: Option<u64>) -> Batch {
    let mut body = Batch::new(batch.width());
    for row in batch.rows().take_while(|row| row.line() <= last_line) {
        if Some(row.line()) == totals {
            let message = "this looks like a row of totals. Set `skip_footer` to the number of rows to leave out at \
                           the end, or to 0 if it is a record";
            body.end_rejected_row(row.line(), Problem::new("TOTALS_ROW", message));
        } else if let Some(problem) = row.rejection() {
            body.end_rejected_row(row.line(), problem.clone());
        } else {
            for column in 0..batch.width() {
                match row.try_get(column) {
                    Ok(value) => body.push(&value),
                    Err(problem) => body.push_failed(problem.clone()),
                }
            }
            body.end_row(row.line());
        }
    }
    body
}

/// "Total", and then only numbers and blanks.
fn is_totals(row: Row<'_>) -> bool {
    let mut filled = row.values().map(Value::trimmed).filter(|value| !value.is_blank());
    let Some(Value::Text(label)) = filled.next() else { return false };
    let label = label.trim_end_matches([':', ' ']);
    row.values().len() > 1
        && TOTALS.iter().any(|word| word.eq_ignore_ascii_case(label))
        && filled.all(|value| is_number(&value.into_text()))
}

/// Whether text is a number or a share, with either decimal mark.
pub(crate) fn is_number(text: &str) -> bool {
    use rowsync_core::DecimalMark::{Comma, Point};
    let value = Value::from(text.trim_end_matches('%'));
    [Point, Comma].into_iter().any(|mark| matches!(value.to_number(&Locale::default().with_decimal(mark)), Ok(Some(_))))
}
