//! `values.get` and `values.batchGet`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{number, put_list};
use crate::google::error::Result;
use crate::google::model::area::{Area, Axis};
use crate::google::model::book::Book;
use crate::google::model::content::{Content, Scalar};
use crate::google::model::display::display;
use crate::google::model::eval::Evaluator;
use crate::google::model::sheet::Sheet;
use crate::google::query::Query;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Values {
    FormattedValue,
    UnformattedValue,
    Formula,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Dates {
    SerialNumber,
    FormattedString,
}

#[derive(Clone, Copy)]
pub struct Render {
    pub values: Option<Values>,
    pub dates: Option<Dates>,
    pub major: Option<Axis>,
}

impl Render {
    fn from_query(query: &mut Query) -> Result<Self> {
        Ok(Self {
            values: query.choice("valueRenderOption")?,
            dates: query.choice("dateTimeRenderOption")?,
            major: query.choice("majorDimension")?,
        })
    }

    pub fn range(self, book: &Book, area: Area) -> Result<Value> {
        let (sheet, rect) = (book.sheet(area.sheet)?, book.clip(area)?);
        let major = self.major.unwrap_or(Axis::Rows);
        let mut body = json!({"range": book.a1(rect.area())?, "majorDimension": major});
        let rows = rect.rows.start..rect.rows.end.min(sheet.data_end());
        let (outer, inner) = if major == Axis::Rows { (rows, rect.columns) } else { (rect.columns, rows) };
        let mut evaluator = Evaluator::new(book);
        let mut lines = Vec::new();
        for line in outer {
            let at = |index| if major == Axis::Rows { (line, index) } else { (index, line) };
            let reach = if major == Axis::Rows { sheet.rows[line].slots.len() } else { usize::MAX };
            let last = (inner.start..inner.end.min(reach)).rfind(|index| sheet.has_data(at(*index).0, at(*index).1));
            let cells =
                (inner.start..last.map_or(0, |last| last + 1)).map(|index| self.cell(&mut evaluator, sheet, at(index)));
            lines.push(cells.collect::<Vec<_>>());
        }
        while lines.pop_if(|line| line.is_empty()).is_some() {}
        put_list(&mut body, "values", lines.into_iter().map(Value::Array));
        Ok(body)
    }

    fn cell(self, evaluator: &mut Evaluator, sheet: &Sheet, (row, column): (usize, usize)) -> Value {
        let slot = sheet.slot(row, column);
        if let (Some(Values::Formula), Content::Formula(formula)) = (self.values, &slot.content) {
            return formula.text([row, column]).into();
        }
        let typed = matches!(self.values, Some(Values::UnformattedValue | Values::Formula));
        let date_as_text = || {
            self.dates == Some(Dates::FormattedString)
                && slot.number_format().is_some_and(|format| format.is_temporal())
        };
        match evaluator.value(sheet, row, column) {
            Scalar::Number(value) if typed && !date_as_text() => number(value),
            Scalar::Bool(value) if typed => value.into(),
            Scalar::Error(error) if typed => format!("{} ({})", error.words().0, error.words().2).into(),
            value => display(&value, slot.number_format()).into(),
        }
    }
}

pub fn get(book: &Book, range: &str, query: &mut Query) -> Result<Value> {
    Render::from_query(query)?.range(book, book.resolve(range)?)
}

pub fn batch_get(book: &Book, query: &mut Query) -> Result<Value> {
    let render = Render::from_query(query)?;
    let ranges: Vec<_> =
        query.all("ranges").iter().map(|range| render.range(book, book.resolve(range)?)).collect::<Result<_>>()?;
    let mut body = json!({"spreadsheetId": book.id});
    put_list(&mut body, "valueRanges", ranges);
    Ok(body)
}
