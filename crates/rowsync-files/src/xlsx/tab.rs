//! Choosing the tab to read.

use calamine::{Reader, SheetType, SheetVisible};
use rowsync_core::{Error, Found, Result, find_name};

use super::archive::Workbook;
use super::rows::Rows;
use crate::FileOptions;
use crate::table::header;

/// The tab that was named, or else the only one that can be meant. Their order never decides, since people change it.
pub(super) fn choose(book: &mut Workbook, wanted: &[String], options: &FileOptions) -> Result<String> {
    let tabs = book.xlsx.sheets_metadata().iter().filter(|tab| tab.typ == SheetType::WorkSheet);
    if let Some(name) = &options.tab {
        let names: Vec<&str> = tabs.map(|tab| tab.name.as_str()).collect();
        return match find_name(name, names.iter().copied()) {
            Found::One(at) => Ok(names[at].to_owned()),
            _ => Err(Error::fix_job("NO_TAB", format!("there is no tab {name:?}. Set `tab` to one of {names:?}"))),
        };
    }
    let mut visible: Vec<String> =
        tabs.filter(|tab| tab.visible == SheetVisible::Visible).map(|tab| tab.name.clone()).collect();
    if visible.len() == 1 {
        return Ok(visible.remove(0));
    }
    let (mut filled, mut fitting) = (Vec::new(), Vec::new());
    for name in visible {
        let (_, samples) = Rows::open(book, &name, Vec::new(), options)?.sample()?;
        let has_wanted = |head: header::Head| {
            wanted.iter().all(|column| find_name(column, head.names.iter().map(String::as_str)) != Found::None)
        };
        if header::find(&samples, wanted, options).is_ok_and(has_wanted) {
            fitting.push(name.clone());
        }
        filled.extend((!samples.is_empty()).then_some(name));
    }
    match (&filled[..], &fitting[..]) {
        ([only], _) | (_, [only]) => Ok(only.clone()),
        ([], _) => Err(header::empty_file()),
        _ => Err(Error::fix_job("AMBIGUOUS_TAB", format!("there are several tabs. Set `tab` to one of {filled:?}"))),
    }
}
