//! Small workbooks, written cell by cell.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

#[derive(Default)]
pub struct Workbook {
    tabs: Vec<(String, String)>,
    strings: Vec<String>,
    formats: Vec<String>,
    pub from_1904: bool,
}

impl Workbook {
    pub fn of(rows: &str) -> Self {
        Self::default().tab("Sheet1", rows)
    }

    /// Adds a tab, which is hidden if its name starts with a dot. ` / ` separates rows and `|` cells.
    ///
    /// A cell is a number, `number~format`, text, `'text`, or its own XML from the attributes on, after a `!`.
    pub fn tab(mut self, name: &str, rows: &str) -> Self {
        let mut xml = String::new();
        for (line, row) in (1..).zip(rows.split(" / ")) {
            xml += &format!(r#"<row r="{line}">"#);
            for (column, cell) in ('A'..).zip(row.split('|')).filter(|(_, cell)| !cell.is_empty()) {
                xml += &format!(r#"<c r="{column}{line}" {}</c>"#, self.cell(cell));
            }
            xml += "</row>";
        }
        self.tabs.push((name.to_owned(), xml));
        self
    }

    fn cell(&mut self, cell: &str) -> String {
        if let Some(xml) = cell.strip_prefix('!') {
            xml.to_owned()
        } else if let Some((number, format)) = cell.split_once('~') {
            self.formats.push(format.replace('"', "&quot;"));
            format!(r#"s="{}"><v>{number}</v>"#, self.formats.len())
        } else if cell.parse::<f64>().is_ok() {
            format!("><v>{cell}</v>")
        } else {
            self.strings.push(cell.trim_start_matches('\'').to_owned());
            format!(r#"t="s"><v>{}</v>"#, self.strings.len() - 1)
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        fn each<T>(items: &[T], xml: impl Fn(usize, &T) -> String) -> String {
            items.iter().enumerate().map(|(at, item)| xml(at + 1, item)).collect()
        }
        let link =
            |id, kind: &str, to: &str| format!(r#"<Relationship Id="r{id}" Type="{RELATIONS}/{kind}" Target="{to}"/>"#);
        let tabs = each(&self.tabs, |id, (name, _)| {
            let state = if name.starts_with('.') { "hidden" } else { "visible" };
            format!(r#"<sheet name="{name}" sheetId="{id}" state="{state}" r:id="r{id}"/>"#)
        });
        let links = each(&self.tabs, |id, _| link(id, "worksheet", &format!("worksheets/sheet{id}.xml")));
        let strings = each(&self.strings, |_, text| format!(r#"<si><t xml:space="preserve">{text}</t></si>"#));
        let codes = each(&self.formats, |id, code| format!(r#"<numFmt numFmtId="{}" formatCode="{code}"/>"#, id + 200));
        let styles = each(&self.formats, |id, _| format!(r#"<xf numFmtId="{}"/>"#, id + 200));

        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let mut part = |name: &str, xml: String| {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(xml.as_bytes()).unwrap();
        };
        part("_rels/.rels", format!("<Relationships>{}</Relationships>", link(0, "officeDocument", "xl/workbook.xml")));
        part("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
        let epoch = format!(r#"<workbookPr date1904="{}"/>"#, u8::from(self.from_1904));
        part(
            "xl/workbook.xml",
            format!(r#"<workbook xmlns:r="{RELATIONS}">{epoch}<sheets>{tabs}</sheets></workbook>"#),
        );
        part("xl/sharedStrings.xml", format!("<sst>{strings}</sst>"));
        let styles = format!(r#"<numFmts>{codes}</numFmts><cellXfs><xf numFmtId="0"/>{styles}</cellXfs>"#);
        part("xl/styles.xml", format!("<styleSheet>{styles}</styleSheet>"));
        for (id, (_, rows)) in (1..).zip(&self.tabs) {
            let xml = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
            part(&format!("xl/worksheets/sheet{id}.xml"), xml);
        }
        zip.finish().unwrap().into_inner()
    }
}
