//! Reading a tab's cells, a window of rows at a time.
//!
//! This reads grid data. The values API is leaner, but it cannot tell a date from a number, an error or a formula from
//! text, or a checkbox from `FALSE`.

use std::ops::Range;

use rowsync_core::{Error, Result, blocking};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::book::{Area, Document, Metadata, Properties, Sheet};
use super::cell::{Cell, Computed, Content, Format, Row, is_currency};
use super::formula::Formula;
use super::{HALF_REPLACED, quoted};
use crate::api::reshaped;

/// Grid cells in one request, unless a setting says otherwise.
pub(super) const WINDOW_CELLS: usize = 500_000;
/// How many rows of earlier windows each request reads again.
const PROBES: usize = 6;

/// What to read of each cell besides its content and what its format and its validation say of that.
#[derive(Clone, Copy)]
pub(super) enum Also {
    Nothing,
    Formatted,
    Note,
}

/// A read of some rows of one tab.
pub(super) struct Windows {
    document: Document,
    also: Also,
    /// Whether checkboxes' own values are read. Every cell of a dropdown then brings its whole list too.
    reads_ticks: bool,
    rows: Range<usize>,
    step: usize,
    /// Rows already read, which must still be where they were.
    probes: Vec<(usize, Row)>,
    started: bool,
    /// The tab as the last reply described it.
    pub tab: Properties,
    pub half_replaced: bool,
    /// Whether it has a filter that may hide rows.
    pub filtered: bool,
    /// The merges in the last window.
    pub merges: Vec<Area>,
}

impl Windows {
    pub fn new(document: &Document, sheet: &Sheet, rows: Range<usize>, also: Also, window_cells: usize) -> Self {
        let tab = sheet.properties.clone();
        let step = (window_cells / tab.size.columns.max(1)).max(1);
        let half_replaced = sheet.half_replaced().next().is_some();
        let (document, probes, merges) = (document.clone(), Vec::new(), Vec::new());
        Self {
            document,
            also,
            reads_ticks: false,
            rows,
            step,
            probes,
            started: false,
            tab,
            half_replaced,
            filtered: false,
            merges,
        }
    }

    fn mask(&self) -> String {
        let also = match self.also {
            Also::Nothing => "",
            Also::Formatted => ",formattedValue",
            Also::Note => ",note",
        };
        let ticks = if self.reads_ticks { ",values.userEnteredValue" } else { "" };
        format!(
            "sheets(properties(sheetId,title,gridProperties),developerMetadata(metadataKey),merges,\
             basicFilter.filterSpecs,data(startRow,rowData(values(userEnteredValue,effectiveValue,\
             effectiveFormat.numberFormat,dataValidation.condition(type{ticks}){also}))))"
        )
    }

    /// The next window's first row and its rows, without the empty ones at its end. A short window is not the last.
    pub async fn next(&mut self) -> Result<Option<(usize, Vec<Row>)>> {
        let start = self.rows.start;
        if start >= self.rows.end.min(self.tab.size.rows) {
            return Ok(None);
        }
        let end = start.saturating_add(self.step).min(self.rows.end);
        let spans = self.probes.iter().map(|(row, _)| *row..row + 1).chain(std::iter::once(start..end));
        let title = quoted(&self.tab.title);
        let ranges = spans.map(|span| format!("{title}!{}:{}", span.start + 1, span.end));
        let request = ranges.fold(self.document.get(&self.mask()), |request, range| request.query("ranges", range));
        let Reply { sheets: [sheet] } = self.document.api.fetch(request).await?;
        if sheet.properties.sheet_id != self.tab.sheet_id {
            return Err(reshaped());
        }
        self.half_replaced = sheet.developer_metadata.iter().any(|entry| entry.key == HALF_REPLACED);
        (self.filtered, self.merges) = (!sheet.basic_filter.filter_specs.is_empty(), sheet.merges);
        let (mut blocks, has_odd_box) = blocking(|| {
            let blocks: Vec<_> = sheet.data.into_iter().map(Block::rows).collect();
            let has_odd_box = blocks.iter().flat_map(|(_, rows)| rows).flat_map(Row::cells).any(is_odd_box);
            (blocks, has_odd_box)
        })
        .await?;
        if has_odd_box && !std::mem::replace(&mut self.reads_ticks, true) {
            return Box::pin(self.next()).await;
        }
        let mut take = |first| blocks.iter().position(|(at, _)| *at == first).map(|at| blocks.swap_remove(at).1);
        let rows = take(start).unwrap_or_default();
        let mut moved = self.started && sheet.properties.size != self.tab.size;
        for (at, row) in &self.probes {
            moved |= !same(row, &take(*at).and_then(|mut rows| rows.pop()).unwrap_or_default());
        }
        if moved {
            return Err(Error::retry("TAB_CHANGED", "the tab's rows changed while it was being read. Run again"));
        }
        (self.tab, self.started, self.rows.start) = (sheet.properties, true, end);
        self.remember(start, &rows);
        Ok(Some((start, rows)))
    }

    /// Keeps the first rows and the last, as a sort moves those, and so does any insert or delete above the last.
    fn remember(&mut self, start: usize, rows: &[Row]) {
        let filled: Vec<_> = (start..).zip(rows).filter(|(_, row)| row.width() > 0).collect();
        let mut picks = vec![0, 1, filled.len() / 2, filled.len().saturating_sub(1)];
        picks.sort_unstable();
        picks.dedup();
        self.probes.extend(picks.into_iter().filter_map(|at| filled.get(at)).map(|(at, row)| (*at, (*row).clone())));
        while self.probes.len() > PROBES {
            self.probes.remove(PROBES / 2);
        }
    }
}

/// A formula's own result may change at any time, but the rows that it spills are the data.
fn same(a: &Row, b: &Row) -> bool {
    (0..a.cells().len().max(b.cells().len()))
        .map(|column| (a.get(column), b.get(column)))
        .all(|(a, b)| a.entered == b.entered && (a.entered.is_formula() || a.content() == b.content()))
}

#[derive(Deserialize)]
struct Reply {
    sheets: [SheetData; 1],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SheetData {
    properties: Properties,
    #[serde(default)]
    developer_metadata: Vec<Metadata>,
    #[serde(default)]
    merges: Vec<Area>,
    #[serde(default)]
    basic_filter: Filter,
    #[serde(default)]
    data: Vec<Block>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Filter {
    filter_specs: Vec<IgnoredAny>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Block {
    start_row: usize,
    row_data: Vec<RowData>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct RowData {
    values: Vec<Cell>,
}

impl Block {
    fn rows(self) -> (usize, Vec<Row>) {
        let row = |(at, RowData { mut values })| {
            for cell in &mut values {
                if let Content::Formula(formula) = &mut cell.entered {
                    formula.row = at;
                }
            }
            Row::new(values)
        };
        (self.start_row, (self.start_row..).zip(self.row_data).map(row).collect())
    }
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct CellData {
    user_entered_value: Extended,
    effective_value: Extended,
    formatted_value: Option<Box<str>>,
    effective_format: CellFormat,
    data_validation: Validation,
    note: Option<IgnoredAny>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Extended {
    string_value: Option<Box<str>>,
    number_value: Option<f64>,
    bool_value: Option<bool>,
    formula_value: Option<Box<str>>,
    error_value: Option<ErrorValue>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct CellFormat {
    number_format: NumberFormat,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct NumberFormat {
    #[serde(rename = "type")]
    kind: Format,
    pattern: String,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Validation {
    condition: Condition,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Condition {
    #[serde(rename = "type")]
    kind: String,
    values: Vec<ConditionValue>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct ConditionValue {
    user_entered_value: String,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct ErrorValue {
    #[serde(rename = "type")]
    kind: String,
}

impl NumberFormat {
    /// A pattern spells it as `"€"` or as `[$€-407]`.
    fn symbol(&self) -> Option<char> {
        self.pattern.split("[$").flat_map(str::chars).find(|sign| is_currency(*sign))
    }

    fn is_elapsed(&self) -> bool {
        self.kind.is_temporal() && ["h]", "m]", "s]"].iter().any(|unit| self.pattern.contains(unit))
    }
}

impl Condition {
    /// What a checkbox holds when it is ticked and when it is not. One with a single value is unticked when empty.
    fn ticks(&self) -> Option<Box<[Content; 2]>> {
        let value = |at: usize| self.values.get(at).map(ConditionValue::content).unwrap_or_default();
        (self.kind == "BOOLEAN").then(|| match self.values.is_empty() {
            true => Box::new([true, false].map(Content::Bool)),
            false => Box::new([0, 1].map(value)),
        })
    }
}

impl ConditionValue {
    /// Sheets reads it as if it were typed.
    fn content(&self) -> Content {
        let text = self.user_entered_value.as_str();
        match (text.parse::<f64>(), text.to_ascii_lowercase().parse()) {
            (Ok(number), _) if number.is_finite() => Content::Number(number),
            (_, Ok(value)) => Content::Bool(value),
            _ if text.is_empty() => Content::Blank,
            _ => Content::Text(text.into()),
        }
    }
}

impl Extended {
    fn content(self) -> Content {
        let formula = self.formula_value.map(|text| Content::Formula(Box::new(Formula { text, row: 0 })));
        let text = self.string_value.filter(|text| !text.is_empty()).map(Content::Text);
        formula
            .or(text)
            .or(self.number_value.map(Content::Number))
            .or(self.bool_value.map(Content::Bool))
            .unwrap_or_default()
    }

    fn computed(self) -> Computed {
        let Some(error) = &self.error_value else { return Computed::Value(self.content()) };
        Computed::Error(match error.kind.as_str() {
            "NULL_VALUE" => "#NULL!",
            "DIVIDE_BY_ZERO" => "#DIV/0!",
            "VALUE" => "#VALUE!",
            "REF" => "#REF!",
            "NAME" => "#NAME?",
            "NUM" => "#NUM!",
            "N_A" => "#N/A",
            "LOADING" => "Loading...",
            _ => "#ERROR!",
        })
    }
}

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let data = CellData::deserialize(deserializer)?;
        let (entered, ticks) = (data.user_entered_value.content(), data.data_validation.condition.ticks());
        let is_off = |content: &Content| ticks.as_ref().is_some_and(|ticks| *content == ticks[1]);
        let format = data.effective_format.number_format;
        let computed = Some(data.effective_value.computed()).filter(|computed| match computed {
            Computed::Error(_) => true,
            Computed::Value(shown) if is_off(shown) => entered.is_formula(),
            Computed::Value(shown) => entered.is_formula() || (entered.is_blank() && !shown.is_blank()),
        });
        Ok(Self {
            unticked: is_off(&entered),
            entered,
            computed: computed.map(Box::new),
            formatted: data.formatted_value,
            format: format.kind,
            symbol: format.symbol(),
            elapsed: format.is_elapsed(),
            ticks,
            noted: data.note.is_some(),
        })
    }
}

/// A checkbox that holds anything but `TRUE` or `FALSE` may have values of its own.
fn is_odd_box(cell: &Cell) -> bool {
    cell.ticks.is_some() && !matches!(cell.entered, Content::Bool(_) | Content::Formula(_))
}
