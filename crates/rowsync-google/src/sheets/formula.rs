//! Filling a formula down.
//!
//! `copyPaste` would do it, but under a filter it skips rows or fails, and a filter is not ours to lift.

use serde::{Deserialize, Serialize};

/// A formula, and the row in which it is spelled so.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Formula {
    pub text: Box<str>,
    pub row: usize,
}

/// The row number in a reference.
struct RowNumber<'a> {
    number: usize,
    absolute: bool,
    /// The tab that the reference names, as the formula spells it.
    tab: Option<&'a str>,
}

impl Formula {
    /// The formula as it reads when copied to another row.
    pub fn at(&self, row: usize) -> Self {
        let moved = |found: RowNumber<'_>| match found.absolute {
            true => found.number,
            false => (found.number + row).saturating_sub(self.row).max(1),
        };
        Self { text: renumbered(&self.text, moved), row }
    }

    /// The formula once `count` rows are inserted at `at` in its tab, which stretches its fixed references.
    pub fn stretched(&self, title: &str, at: usize, count: usize) -> Self {
        let moved = |found: RowNumber<'_>| {
            let local = found.tab.is_none_or(|tab| tab == title || tab == super::quoted(title));
            found.number + if local && found.absolute && found.number > at { count } else { 0 }
        };
        Self { text: renumbered(&self.text, moved), row: self.row }
    }

    /// Whether it works on other cells of its own row, as one that is filled down beside the data does.
    pub fn reads_its_row(&self) -> bool {
        let reads = std::cell::Cell::new(false);
        renumbered(&self.text, |found| {
            reads.set(reads.get() || (found.tab.is_none() && !found.absolute && found.number == self.row + 1));
            found.number
        });
        reads.get()
    }

    /// Whether it fills the rows below it by itself.
    pub fn is_array(&self) -> bool {
        self.text.to_ascii_uppercase().contains("ARRAYFORMULA(")
    }
}

fn renumbered(formula: &str, renumber: impl Fn(RowNumber<'_>) -> usize) -> Box<str> {
    let tokens = tokens(formula);
    let token = |at: Option<usize>| at.and_then(|at| tokens.get(at)).copied().unwrap_or_default();
    let mut out = String::with_capacity(formula.len() + 4);
    for (at, &word) in tokens.iter().enumerate() {
        let (back, next) = (|steps| token(at.checked_sub(steps)), token(Some(at + 1)));
        let column = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let letters = column.trim_matches('$');
        let is_reference = match letters.len() {
            0 => back(1) == ":" || next == ":",
            1..=3 => letters.bytes().all(|byte| byte.is_ascii_alphabetic()) && !next.starts_with(['(', '!', '[']),
            _ => false,
        };
        match word[column.len()..].parse::<u32>() {
            Ok(number) if is_reference => {
                let start = if back(1) == ":" { 3 } else { 1 };
                let tab = (back(start) == "!").then(|| back(start + 1));
                let found = RowNumber { number: number as usize, absolute: column.ends_with('$'), tab };
                out.extend([column, &renumber(found).to_string()]);
            }
            _ => out.push_str(word),
        }
    }
    out.into()
}

/// Splits a formula into words, quoted or bracketed stretches, and single signs.
fn tokens(mut rest: &str) -> Vec<&str> {
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '$' | '_' | '.');
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let closed = |from: usize, by: char| rest[from..].find(by).map_or(rest.len(), |end| from + end + 1);
        let length = match first {
            '"' | '\'' => {
                let mut end = closed(1, first);
                while rest[end..].starts_with(first) {
                    end = closed(end + 1, first);
                }
                end
            }
            '[' => closed(1, ']'),
            _ if in_word(first) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        tokens.push(token);
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_row_5(text: &str) -> Formula {
        Formula { text: text.into(), row: 4 }
    }

    #[test]
    fn only_relative_rows_move() {
        for (before, after) in [
            ("=B5*10+$C5-D$5/$E$5", "=B7*10+$C7-D$5/$E$5"),
            ("=SUM(B$2:B5,C:C,D2:D,5:5,$1:$1)", "=SUM(B$2:B7,C:C,D4:D,7:7,$1:$1)"),
            (r#"=IF(A5="B5""A1",'Q1 ''A1'''!a5,Q1!B5)"#, r#"=IF(A7="B5""A1",'Q1 ''A1'''!a7,Q1!B7)"#),
            ("=LOG10(A5)+1E5+1.5+Rates2024+my_A1+T1[Q1]&\"é", "=LOG10(A7)+1E5+1.5+Rates2024+my_A1+T1[Q1]&\"é"),
        ] {
            assert_eq!(&*in_row_5(before).at(6).text, after);
        }
    }

    #[test]
    fn an_insert_stretches_fixed_references_to_this_tab() {
        let formula = in_row_5("=SUM($B$2:$B$900,Other!$B$2:$B$900,'My tab'!B$6,B$5)").stretched("My tab", 5, 3);
        assert_eq!(&*formula.text, "=SUM($B$2:$B$903,Other!$B$2:$B$900,'My tab'!B$9,B$5)");
    }
}
