//! Opening a workbook, once it is known to be whole and within the limit.

use std::io::{Cursor, Read};

use calamine::{DataRef, Reader, Xlsx, XlsxCellReader};
use memchr::memmem;
use rowsync_core::{Error, Result};
use zip::ZipArchive;

use crate::Limits;
use crate::input::Opened;

const STEP_BYTES: u64 = 64 << 10;

type Packed = Cursor<Vec<u8>>;
pub(super) type Cells<'a> = XlsxCellReader<'a, Packed>;

pub(super) struct Workbook {
    pub xlsx: Xlsx<Packed>,
    may_have_formulas: bool,
}

impl Workbook {
    pub fn open(input: &mut Opened, limits: &Limits) -> Result<Self> {
        let mut bytes = Vec::new();
        input.read(4, &mut bytes)?;
        match &bytes[..] {
            b"PK\x03\x04" => input.read(limits.unpacked_bytes, &mut bytes)?,
            b"" => return Err(crate::table::header::empty_file()),
            b"\xD0\xCF\x11\xE0" => {
                return Err(not_xlsx("an xls or password-protected one. Save it as xlsx, without a password"));
            }
            _ => return Err(not_xlsx("perhaps CSV or a web page. Read CSV as `csv`, and check how it is downloaded")),
        }
        if bytes.len() as u64 > limits.unpacked_bytes {
            return Err(too_large(limits));
        }
        let may_have_formulas = survey(&bytes, limits)?;
        Ok(Self { xlsx: Xlsx::new(Cursor::new(bytes)).map_err(damaged)?, may_have_formulas })
    }

    pub fn cells(&mut self, tab: &str) -> Result<Cells<'_>> {
        self.xlsx.worksheet_cells_reader(tab).map_err(damaged)
    }

    /// The row and column of each formula that was saved without its result, in order.
    ///
    /// It takes a pass of its own, because calamine gives a cell's formula or its format and never both.
    pub fn uncomputed_formulas(&mut self, tab: &str) -> Result<Vec<(u32, u32)>> {
        let mut found = Vec::new();
        if self.may_have_formulas {
            let mut cells = self.cells(tab)?;
            while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
                found.extend((cell.formula.is_some() && cell.value == DataRef::Empty).then_some(cell.pos));
            }
        }
        found.sort_unstable();
        Ok(found)
    }
}

/// Unpacks every part and keeps nothing, which checks its checksum and its real size. Tells whether a formula may be
/// among them.
fn survey(bytes: &[u8], limits: &Limits) -> Result<bool> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.index_for_name("mimetype").is_some() {
        return Err(not_xlsx("an OpenDocument file. Save it as xlsx"));
    }
    let (mut unpacked, mut formulas, mut step) = (0_u64, false, Vec::new());
    let ends = [memmem::Finder::new("</f>"), memmem::Finder::new(":f>")];
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        if unpacked.saturating_add(part.size()) > limits.unpacked_bytes {
            return Err(too_large(limits));
        }
        loop {
            // A tag may lie across two steps.
            step.drain(..step.len().saturating_sub(3));
            let count = part.by_ref().take(STEP_BYTES).read_to_end(&mut step).map_err(damaged)?;
            unpacked += count as u64;
            if unpacked > limits.unpacked_bytes {
                return Err(too_large(limits));
            } else if count == 0 {
                break;
            }
            formulas = formulas || ends.iter().any(|end| end.find(&step).is_some());
        }
    }
    Ok(formulas)
}

fn not_xlsx(what: &str) -> Error {
    Error::fix_data("NOT_XLSX", format!("this is not an xlsx workbook but {what}"))
}

fn too_large(limits: &Limits) -> Error {
    let message = format!(
        "the workbook unpacks to more than {} bytes. Save it as CSV, or raise `limits.unpacked_bytes`",
        limits.unpacked_bytes
    );
    Error::fix_data("WORKBOOK_TOO_LARGE", message)
}

/// The cause is left out, since it may quote a cell.
pub(super) fn damaged<E>(_: E) -> Error {
    let message = "the workbook is damaged or cut short, or is another kind of zip archive. Save it again as xlsx";
    Error::fix_data("UNREADABLE_FILE", message)
}
