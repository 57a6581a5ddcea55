//! `preview`.

use std::path::Path;

use futures_util::TryStreamExt;
use rowsync::{Preview, Reject, Result, Row};
use serde::{Serialize, Serializer};

use super::Session;
use crate::exit::Exit;
use crate::screen::{BOLD, DIM, PLAIN, Page, YELLOW};
use crate::show::{aligned, clipped, counted};

/// How many rows are aligned with each other, and so held in memory.
const TABLE_ROWS: usize = 1000;

/// A row by target column.
struct Named<'a>(&'a [String], Row<'a>);

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1.values()))
    }
}

impl Session<'_> {
    pub(super) async fn preview(&self, path: &Path, limit: usize) -> Result<Exit> {
        let Preview { columns, unmapped, mut batches, .. } = self.load(path)?.pipeline().preview().await?;
        let (mut table, mut seen, mut has_more, mut exit) = (Vec::new(), 0, false, Exit::Done);
        let mut remarks = Page::default();
        while !has_more && !self.screen.is_closed() {
            let Some(batch) = batches.try_next().await? else { break };
            let mut lines = Page::default();
            has_more = batch.len() > limit - seen;
            for row in batch.rows().take(limit - seen) {
                seen += 1;
                match row.problem() {
                    Some(problem) => {
                        remarks.add(YELLOW, "rejected: ").line(PLAIN, Reject::new(Some(row.line()), None, problem));
                        exit = Exit::Partial;
                    }
                    None if self.screen.json => _ = lines.json(&Named(&columns, row)),
                    None => table.push(row.values().map(|value| clipped(&value.into_text())).collect()),
                }
            }
            self.screen.out(&lines);
            if table.len() >= TABLE_ROWS {
                self.table(&columns, std::mem::take(&mut table));
            }
            if table.is_empty() {
                self.screen.aside(&std::mem::take(&mut remarks));
            }
        }
        if !self.screen.json && (!table.is_empty() || seen == 0) {
            self.table(&columns, table);
        }
        if self.screen.is_closed() {
            return Ok(exit);
        }
        for left in unmapped.iter().filter(|left| !left.column.trim().is_empty()) {
            remarks.line(DIM, format_args!("{:?} is left out, as two columns have that name.", left.column));
        }
        if has_more && !self.screen.json {
            remarks
                .line(DIM, format_args!("These are the first {}. --limit 0 shows all.", counted(seen as u64, "row")));
        }
        self.screen.aside(&remarks);
        Ok(exit)
    }

    fn table(&self, columns: &[String], rows: Vec<Vec<String>>) {
        let mut page = Page::default();
        let header = columns.iter().map(|name| clipped(name)).collect();
        for (at, line) in aligned(std::iter::once(header).chain(rows)).into_iter().enumerate() {
            page.line(if at == 0 { BOLD } else { PLAIN }, line);
        }
        self.screen.out(&page);
    }
}
