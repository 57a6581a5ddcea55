//! [`FileOptions`] as a job spells them.

use rowsync_core::{DateOrder, DecimalMark, Error, Locale, TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{FileOptions, Header, Limits};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Keys {
    /// CSV only: a label such as "windows-1252". The default is UTF-8.
    encoding: Option<String>,
    /// CSV only: the character between cells. By default the header decides.
    delimiter: Option<char>,
    /// CSV only: whether rows may leave out their last cells.
    ragged: bool,
    /// xlsx only: the tab's name.
    tab: Option<String>,
    /// The line or row that holds the column names, or 0 if none does. By default it is found below any titles.
    header_row: Option<Header>,
    /// How many rows to leave out at the end.
    skip_footer: Option<usize>,
    /// The decimal mark of numbers.
    decimal: Option<DecimalMark>,
    /// The order of the parts of a date such as 3/4/2026.
    date_order: Option<DateOrder>,
    /// The zone of date-times that name none.
    time_zone: Option<TimeZone>,
    /// The sizes beyond which a file is refused.
    limits: Limits,
}

impl TryFrom<Keys> for FileOptions {
    type Error = Error;

    fn try_from(keys: Keys) -> Result<Self, Error> {
        let Keys { encoding, delimiter, ragged, tab, header_row, skip_footer, decimal, date_order, time_zone, limits } =
            keys;
        let mut locale = Locale::default();
        (locale.decimal, locale.date_order, locale.time_zone) = (decimal, date_order, time_zone);
        let header = header_row.unwrap_or_default();
        let options = Self { encoding, delimiter, ragged, tab, header, skip_footer, locale, limits };
        options.check().map(|()| options)
    }
}
