//! The basic filter, which hides rows by what their cells show now.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::area::{Area, Axis, Shift};
use super::book::Book;
use super::content::Scalar;
use super::eval::Evaluator;
use super::sheet::Sheet;
use super::structure::SortSpec;

#[derive(Clone, Debug)]
pub struct Filter {
    /// Its first row is the header, which is never hidden.
    pub area: Area,
    pub criteria: BTreeMap<usize, Criteria>,
    pub sorts: Vec<SortSpec>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Criteria {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden_values: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<Condition>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    #[serde(rename = "type")]
    test: Test,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<Operand>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Operand {
    user_entered_value: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Test {
    Blank,
    NotBlank,
    TextEq,
    TextContains,
    TextNotContains,
    NumberEq,
    NumberGreater,
    NumberLess,
}

impl Condition {
    fn passes(&self, value: &Scalar, shown: &str) -> bool {
        let operand = self.values.first().map(|operand| operand.user_entered_value.to_lowercase()).unwrap_or_default();
        let order = match (value, operand.parse::<f64>()) {
            (Scalar::Number(number), Ok(bound)) => number.partial_cmp(&bound),
            _ => None,
        };
        match self.test {
            Test::Blank => shown.is_empty(),
            Test::NotBlank => !shown.is_empty(),
            Test::TextEq => shown.to_lowercase() == operand,
            Test::TextContains => shown.to_lowercase().contains(&operand),
            Test::TextNotContains => !shown.to_lowercase().contains(&operand),
            Test::NumberEq => order.is_some_and(|order| order.is_eq()),
            Test::NumberGreater => order.is_some_and(|order| order.is_gt()),
            Test::NumberLess => order.is_some_and(|order| order.is_lt()),
        }
    }
}

impl Filter {
    pub fn followed(mut self, axis: Axis, shift: Shift) -> Option<Self> {
        if axis == Axis::Columns {
            let criteria = self.criteria.into_iter();
            self.criteria = criteria.filter_map(|(column, criteria)| Some((shift.index(column)?, criteria))).collect();
            self.sorts
                .retain_mut(|sort| shift.index(sort.dimension_index).map(|new| sort.dimension_index = new).is_some());
        }
        self.area.follow(self.area.sheet, axis, shift).then_some(self)
    }

    pub fn json(&self) -> Value {
        let mut filter = json!({"range": self.area});
        if !self.sorts.is_empty() {
            filter["sortSpecs"] = json!(self.sorts);
        }
        if !self.criteria.is_empty() {
            let spec = |(column, criteria)| json!({"columnIndex": column, "filterCriteria": criteria});
            filter["criteria"] = json!(self.criteria);
            filter["filterSpecs"] = self.criteria.iter().map(spec).collect();
        }
        filter
    }
}

impl Book {
    /// Those of `rows` that the tab's filter hides.
    pub fn filtered_out(&self, sheet: &Sheet, rows: Range<usize>) -> HashSet<usize> {
        let Some(filter) = &sheet.filter else {
            return HashSet::new();
        };
        let mut values = Evaluator::new(self);
        let mut fails = |row, column, criteria: &Criteria| {
            let shown = values.shown(sheet, row, column);
            criteria.hidden_values.contains(&shown)
                || criteria
                    .condition
                    .as_ref()
                    .is_some_and(|test| !test.passes(&values.value(sheet, row, column), &shown))
        };
        rows.filter(|row| filter.area.rows.contains(*row) && *row != filter.area.rows.first())
            .filter(|row| filter.criteria.iter().any(|(column, criteria)| fails(*row, *column, criteria)))
            .collect()
    }
}
