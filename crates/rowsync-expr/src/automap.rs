//! Pairing source columns with target columns by name.

use std::collections::{HashMap, HashSet};

use rowsync_core::sink::{Description, Field};
use rowsync_core::{Found, Schema, find_name, nearest_name};
use unicode_normalization::UnicodeNormalization;

use crate::syntax::{Form, Reference, parse, references};
use crate::transform::caseless;
use crate::{Limits, Mapping, column_ref};

/// Looking for near names is quadratic, and nobody reads more suggestions than this.
const MOST_SUGGESTED: usize = 200;
/// The functions that are pointless beside a copy of their first argument. A band or initials can be wanted beside one.
const HIDING: [&str; 4] = ["pseudonym", "shift_date", "mask", "mask_email"];

/// What [`automap`] decided.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Automap {
    /// Pairs of a source column and its target column, in the source's order.
    pub matched: Vec<(String, String)>,
    /// The source columns that found no target or more than one, or that are anonymized.
    pub unmatched: Vec<Unmatched>,
}

/// A source column that was left unmapped.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Unmatched {
    /// Its name.
    pub column: String,
    /// The target columns that it may be meant for.
    pub suggestions: Vec<String>,
}

impl Automap {
    /// A mapping that copies each matched column.
    pub fn mapping(&self) -> Mapping {
        self.matched.iter().map(|(source, target)| (target, column_ref(source))).collect()
    }
}

/// Pairs source columns with the target's by name or label, ignoring case, spaces, punctuation and `__c`.
///
/// The same name beats one that differs in case, which beats any looser match. Candidates that fit equally well are
/// never chosen between. Targets that `explicit` maps are left to it, and columns named in `exclude`, on either side,
/// are left out. An open-ended target takes each column that fits none of its own under the column's name.
///
/// A column that `explicit` passes to `pseudonym`, `shift_date`, `mask` or `mask_email` is never copied as it is.
pub fn automap(source: &Schema, target: &Description, explicit: &Mapping, exclude: &[String]) -> Automap {
    let excluded: HashSet<String> = exclude.iter().map(|name| caseless(name)).collect();
    let mut reserved: HashSet<String> = explicit.targets().map(caseless).collect();
    reserved.extend(excluded.iter().cloned());
    // A name that the source has twice is matched once, so that the check reports both positions.
    let mut seen = HashSet::new();
    let named = source.names().map(str::trim).filter(|name| !name.is_empty() && seen.insert(*name));
    let mut columns: Vec<Pairing<'_>> =
        named.filter(|name| !excluded.contains(&caseless(name))).map(Pairing::new).collect();

    let mut taken = vec![false; target.fields.len()];
    let same: fn(&str) -> String = |name| name.trim().to_owned();
    for (form, by_label) in [(same, false), (caseless, false), (loose, true)] {
        pair(&mut columns, &target.fields, &mut taken, form, by_label);
    }

    let is_open = |at: &usize| !reserved.contains(&caseless(&target.fields[*at].name));
    let name_of = |at: usize| target.fields[at].name.as_str();
    let free: Vec<&str> = (0..taken.len()).filter(|at| !taken[*at]).filter(is_open).map(name_of).collect();
    let read: Vec<String> = explicit
        .iter()
        .flat_map(|(_, rule)| references(&rule.value))
        .filter(|read| read.join.is_none())
        .map(|read| read.name)
        .collect();
    let hidden: HashSet<String> = explicit.iter().flat_map(|(_, rule)| hidden_columns(&rule.value)).collect();
    let mut result = Automap::default();
    for Pairing { name, chosen, rivals } in columns {
        let is_hidden = hidden.contains(&caseless(name));
        match chosen {
            Some(at) if is_hidden && is_open(&at) => {
                result.unmatched.push(Unmatched { column: name.to_owned(), suggestions: vec![name_of(at).to_owned()] });
            }
            Some(at) => result.matched.extend(is_open(&at).then(|| (name.to_owned(), name_of(at).to_owned()))),
            None if target.open_ended && rivals.is_empty() && !is_hidden => {
                result
                    .matched
                    .extend((!reserved.contains(&caseless(name))).then(|| (name.to_owned(), name.to_owned())));
            }
            None if find_name(name, read.iter().map(String::as_str)) != Found::None => {}
            None => {
                let mut suggestions: Vec<String> =
                    rivals.into_iter().filter(is_open).map(|at| name_of(at).to_owned()).collect();
                if suggestions.is_empty() && result.unmatched.len() < MOST_SUGGESTED {
                    suggestions.extend(nearest(name, &free));
                }
                result.unmatched.push(Unmatched { column: name.to_owned(), suggestions });
            }
        }
    }
    result
}

/// The main source's columns that an expression anonymizes, in caseless form.
fn hidden_columns(expression: &str) -> Vec<String> {
    let tree = parse(expression, &Limits::default()).ok();
    let (mut columns, mut pending): (_, Vec<_>) = (Vec::new(), tree.iter().map(|expr| (expr, false)).collect());
    while let Some((expr, hidden)) = pending.pop() {
        let hides = match &expr.form {
            Form::Column(Reference { join: None, name }) if hidden => {
                columns.push(caseless(name));
                continue;
            }
            Form::Call(name) => HIDING.iter().any(|hiding| hiding.eq_ignore_ascii_case(name)),
            _ => false,
        };
        pending.extend(expr.args.iter().enumerate().map(|(at, arg)| (arg, hidden || (hides && at == 0))));
    }
    columns
}

struct Pairing<'a> {
    name: &'a str,
    chosen: Option<usize>,
    /// The fields that it fits, when it shares them or there are several.
    rivals: Vec<usize>,
}

impl<'a> Pairing<'a> {
    fn new(name: &'a str) -> Self {
        Self { name, chosen: None, rivals: Vec::new() }
    }
}

/// Pairs the undecided columns and free fields whose names have the same `form`, where each is the other's only fit.
fn pair(columns: &mut [Pairing<'_>], fields: &[Field], taken: &mut [bool], form: fn(&str) -> String, by_label: bool) {
    let mut by_form: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, field) in fields.iter().enumerate().filter(|(at, _)| !taken[*at]) {
        for name in std::iter::once(&field.name).chain(field.label.iter().filter(|_| by_label)) {
            let fits = by_form.entry(form(name)).or_default();
            fits.extend((fits.last() != Some(&at)).then_some(at));
        }
    }
    by_form.remove("");
    let mut suitors = vec![0_usize; fields.len()];
    let mut fitting = Vec::new();
    for column in columns.iter_mut().filter(|column| column.chosen.is_none() && column.rivals.is_empty()) {
        if let Some(fits) = by_form.get(&form(column.name)) {
            fits.iter().for_each(|at| suitors[*at] += 1);
            fitting.push((column, fits));
        }
    }
    for (column, fits) in fitting {
        fits.iter().for_each(|at| taken[*at] = true);
        match fits[..] {
            [only] if suitors[only] == 1 => column.chosen = Some(only),
            _ => column.rivals = fits.iter().copied().take(MOST_SUGGESTED).collect(),
        }
    }
}

/// A name's letters and digits, in lower case.
fn loose(name: &str) -> String {
    let name = caseless(name);
    name.strip_suffix("__c").unwrap_or(&name).nfc().filter(|c| c.is_alphanumeric()).collect()
}

fn nearest(name: &str, free: &[&str]) -> Option<String> {
    let forms: Vec<String> = free.iter().map(|field| loose(field)).collect();
    let near = nearest_name(&loose(name), forms.iter().map(String::as_str).filter(|form| !form.is_empty()))?;
    forms.iter().position(|form| form == near).map(|at| free[at].to_owned())
}
