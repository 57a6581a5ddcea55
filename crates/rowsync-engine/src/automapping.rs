//! The job's whole mapping: its own entries, and the columns that automap pairs.

use rowsync_core::sink::Description;
use rowsync_core::{Error, Found, Result, Schema, find_name};
use rowsync_expr::{Automap, Rule, Transform, automap, column_ref};

use crate::Pipeline;

/// A source column and its target column.
pub(crate) type Pair = (String, String);

impl Pipeline {
    pub(crate) fn automaps(&self) -> bool {
        self.automap.unwrap_or(self.transform.mapping.is_empty())
    }

    /// The source columns that are known to be used before the source is opened.
    pub(crate) fn wanted(&self, decided: Option<&[Pair]>) -> Vec<String> {
        let mut wanted = self.transform.wanted(None);
        match decided.filter(|_| self.automaps()) {
            Some(pairs) => wanted.extend(self.standing(pairs).map(|(column, _)| column.clone())),
            None if self.automaps() => wanted.extend(self.key.iter().filter(|key| !self.maps(key)).cloned()),
            None => {}
        }
        wanted
    }

    pub(crate) fn pair_columns(&self, source: &Schema, target: &Description) -> Automap {
        automap(source, target, &self.transform.mapping, &self.exclude)
    }

    /// The transform with these pairs added. Columns come in the source's order, which a new header then has too.
    pub(crate) fn transform_with(&self, pairs: &[Pair], source: &Schema) -> Result<Transform> {
        let place = |name: &str| if let Found::One(at) = source.find(name) { at } else { usize::MAX };
        let mut rules = Vec::new();
        for (column, target) in self.standing(pairs) {
            if source.find(column) == Found::None {
                let message = format!(
                    "the source no longer has the column {column:?}, which was automapped to {target:?}. Map {target:?} \
                     to its new name, or run with `--remap` to match the columns anew"
                );
                return Err(Error::fix_job("MISSING_COLUMN", message));
            }
            rules.push((place(column), target.as_str(), Rule::new(column_ref(column))));
        }
        if rules.is_empty() {
            return Ok(self.transform.clone());
        }
        rules.extend(self.transform.mapping.iter().map(|(target, rule)| (place(target), target, rule.clone())));
        rules.sort_by_key(|(place, ..)| *place);
        let mut transform = self.transform.clone();
        transform.mapping = rules.into_iter().map(|(_, target, rule)| (target, rule)).collect();
        Ok(transform)
    }

    /// The pairs that the job has not since mapped itself, or excluded.
    fn standing<'a>(&'a self, pairs: &'a [Pair]) -> impl Iterator<Item = &'a Pair> {
        let excluded = |name: &str| find_name(name, self.exclude.iter().map(String::as_str)) != Found::None;
        pairs.iter().filter(move |(column, target)| !self.maps(target) && !excluded(column) && !excluded(target))
    }

    fn maps(&self, target: &str) -> bool {
        find_name(target, self.transform.mapping.targets()) != Found::None
    }
}

/// The error for a job that maps nothing itself, and of which automap pairs nothing.
pub(crate) fn nothing_in_common(target: &Description) -> Error {
    let message = format!(
        "no column is mapped: none of the target's {} has a name like one of the source's. Add a mapping, or, if the \
         target's header is below a title, set its `header_row`",
        target.fields.len()
    );
    Error::fix_job("BAD_SETTING", message)
}
