//! The first half of planning: the whole source against the state, with no word to the target.

use std::collections::HashMap;
use std::sync::Arc;

use rowsync_core::sink::Action;
use rowsync_core::{Batch, Compare, Error, Problem, Result, Row, WritePolicy};

use crate::digest::{Digest, write_key};
use crate::findings::spelled_key;
use crate::recall::{NO_PRINT, Print, Prints};
use crate::signature::Signer;
use crate::spool::Spooler;
use crate::state::{Flags, Slot, Trace, TraceKind};
use crate::wire::{put_cell, put_number};
use crate::{Conflict, ConflictKind, Digested, Digester, Draft, Findings, Spec, Spool, State};

/// What this snapshot has shown of a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Seen {
    Not,
    Unchanged,
    /// Its row is spooled, and may need a change.
    Candidate,
    Rejected,
}

/// Takes a snapshot's mapped rows in order, and keeps those that may have changed.
pub struct Planner {
    spec: Arc<Spec>,
    state: State,
    digester: Digester,
    signer: Signer,
    candidates: Spooler,
    findings: Findings,
    seen: Vec<Seen>,
    /// The first line of each key.
    lines: Vec<u32>,
    likely: Slot,
    filled: Vec<u64>,
    /// Unchanged rows whose print is not the one in the state.
    reprinted: Vec<(Slot, Print)>,
    /// Rejected rows whose key cannot be trusted, any of which may be a row that seems to have left.
    unidentified: u64,
    /// The `keep-edits` columns by the id that traces use.
    traced: HashMap<u32, usize>,
}

impl Planner {
    /// A planner that works in memory.
    pub fn new(spec: Spec, state: State) -> Self {
        Self::with_spool(spec, state, Box::new(Vec::new()))
    }

    /// A planner that keeps changed rows in `spool` and others like it.
    pub fn with_spool(spec: Spec, mut state: State, spool: Box<dyn Spool>) -> Self {
        state.catch_up(&spec);
        // Other jobs compare with live rows, and need every row's cells for that or for the Blanking guard.
        let prints = (spec.upserts_blindly() && !spec.force).then(|| Prints::take(&mut state.ledger));
        let spec = Arc::new(spec);
        let traced = spec.columns.iter().enumerate().filter(|(_, column)| column.write == WritePolicy::KeepEdits);
        Self {
            traced: traced.map(|(at, column)| (Trace::column_id(&column.name), at)).collect(),
            digester: Digester::new(Arc::clone(&spec), prints),
            signer: Signer::new(&spec.instance, !spec.action.is_keyed()),
            candidates: Spooler::new(spool),
            findings: Findings::new(spec.log_rows),
            seen: vec![Seen::Not; state.ledger.len() as usize],
            lines: vec![0; state.ledger.len() as usize],
            likely: 0,
            filled: vec![0; spec.columns.len()],
            reprinted: Vec::new(),
            unidentified: 0,
            spec,
            state,
        }
    }

    /// The digester whose batches [`Self::add`] takes.
    pub fn digester(&self) -> Digester {
        self.digester.clone()
    }

    /// Takes the next mapped rows.
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        self.add(&self.digester.digest(batch))
    }

    /// Takes the next mapped rows, already digested.
    pub fn add(&mut self, rows: &Digested) -> Result<()> {
        self.findings.rows.read += (rows.batch.len() + rows.recalled.len()) as u64;
        let most = self.spec.max_rows.min(i32::MAX as u64);
        if self.findings.rows.read > most {
            return Err(Error::fix_data(
                "TOO_MANY_ROWS",
                format!("the source has more than {most} rows, which is the job's limit (`[limits] rows`)"),
            ));
        }
        self.signer.add(&rows.digests);
        self.filled.iter_mut().zip(&rows.filled).for_each(|(total, more)| *total += more);
        for &(slot, line) in &rows.recalled {
            self.signer.add(std::slice::from_ref(self.state.ledger.digest(slot)));
            if self.is_first(slot, line, |this| Some(this.state.ledger.owned_key(slot).to_string())) {
                self.seen[slot as usize] = Seen::Unchanged;
            }
        }
        for (at, (row, digest)) in rows.batch.rows().zip(&rows.digests).enumerate() {
            let print = rows.prints.get(at).unwrap_or(&NO_PRINT);
            match row.problem() {
                _ if self.spec.action.is_keyed() => self.add_keyed(row, rows.key(at), digest, print)?,
                Some(problem) => self.reject(row, problem),
                None => self.spool(row, 0, digest, print)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn add_keyed(&mut self, row: Row<'_>, key: &[u8], digest: &Digest, print: &Print) -> Result<()> {
        if key.is_empty() {
            self.unidentified += 1;
            let problem = row.rejection().cloned().or_else(|| write_key(&self.spec, row, &mut String::new()).err());
            problem.iter().for_each(|problem| self.reject(row, problem));
            return Ok(());
        }
        let slot = self.state.ledger.intern(key, self.likely)?;
        let at = slot as usize;
        if at == self.seen.len() {
            self.seen.push(Seen::Not);
            self.lines.push(0);
        } else {
            self.likely = slot + 1;
        }
        if !self.is_first(slot, row.line(), |this| spelled_key(&this.spec.key, |at| row.get(at))) {
            return Ok(());
        }
        self.seen[at] = if let Some(problem) = row.problem() {
            self.reject(row, problem);
            Seen::Rejected
        } else if self.is_settled(row, slot, digest) {
            self.reprinted.extend((*print != NO_PRINT).then_some((slot, *print)));
            Seen::Unchanged
        } else {
            self.spool(row, slot, digest, print)?;
            Seen::Candidate
        };
        Ok(())
    }

    /// Whether the state alone shows that the row needs nothing. Its standing conflicts are then reported from there.
    #[inline]
    fn is_settled(&mut self, row: Row<'_>, slot: Slot, digest: &Digest) -> bool {
        let (spec, ledger) = (&self.spec, &self.state.ledger);
        if spec.force
            || spec.profile.compare == Compare::Live
            || !ledger.flags(slot).any(Flags::SYNCED)
            || ledger.digest(slot) != digest
        {
            return false;
        }
        if self.traced.is_empty() {
            return true;
        }
        let conflicts = ledger.traces(slot).iter().filter(|trace| trace.kind == TraceKind::Conflict);
        let conflicts: Vec<usize> = conflicts.filter_map(|trace| self.traced.get(&trace.column).copied()).collect();
        if conflicts.iter().any(|at| spec.take_source.contains(at)) {
            return false;
        }
        for at in conflicts {
            let conflict =
                || Conflict::of_row(Some(row.line()), spelled_key(&spec.key, |at| row.get(at)), ConflictKind::Edited);
            self.findings.conflict(|| conflict().in_cell(&spec.columns[at].name, &row.get(at), None));
        }
        true
    }

    fn reject(&mut self, row: Row<'_>, problem: &Problem) {
        self.findings.reject(Some(row.line()), spelled_key(&self.spec.key, |at| row.get(at)), problem);
    }

    /// Notes the line of a key's first row. A second one rejects both.
    #[inline]
    fn is_first(&mut self, slot: Slot, line: u64, key: impl FnOnce(&Self) -> Option<String>) -> bool {
        let is_first = self.seen[slot as usize] == Seen::Not;
        if is_first {
            self.lines[slot as usize] = u32::try_from(line).unwrap_or(u32::MAX);
        } else {
            self.reject_repeat(slot as usize, line, key(self));
        }
        is_first
    }

    fn reject_repeat(&mut self, at: usize, line: u64, key: Option<String>) {
        let repeated = |other: u64| {
            let problem =
                Problem::new("DUPLICATE_KEY", format!("line {other} has the same key, so neither row is synced"));
            match self.spec.key[..] {
                [only] => problem.in_column(&self.spec.columns[only].name),
                _ => problem,
            }
        };
        let first = u64::from(self.lines[at]);
        if std::mem::replace(&mut self.seen[at], Seen::Rejected) != Seen::Rejected {
            self.findings.reject(Some(first), key.clone(), &repeated(line));
        }
        self.findings.reject(Some(line), key, &repeated(first));
        self.unidentified += 1;
    }

    fn spool(&mut self, row: Row<'_>, slot: Slot, digest: &Digest, print: &Print) -> Result<()> {
        self.candidates.record(|out| {
            put_number(out, slot.into());
            put_number(out, row.line());
            out.extend_from_slice(digest);
            out.extend_from_slice(print);
            (0..self.spec.columns.len()).for_each(|at| put_cell(out, row, at));
        })
    }

    /// Ends the snapshot.
    pub fn finish(self) -> Result<Draft> {
        let Self { spec, mut state, seen, findings, filled, unidentified, .. } = self;
        if let Some(prints) = self.digester.prints {
            state.ledger.prints =
                Arc::try_unwrap(prints).map_or_else(|shared| shared.by_slot.clone(), |own| own.by_slot);
        }
        for (slot, print) in self.reprinted {
            state.ledger.set_digest(slot, *state.ledger.digest(slot), print);
        }
        let signature = self.signer.finish();
        let current = |slot: &Slot| state.ledger.flags(*slot).only(Flags::KNOWN | Flags::HANDLED) == Flags::KNOWN;
        let absent =
            (0..state.ledger.len()).filter(|&slot| !spec.partial && seen[slot as usize] == Seen::Not).filter(current);
        let is_repeat = state.history().signature.as_ref() == Some(&signature) && !spec.force;
        let has_rows = match spec.action {
            Action::AppendAll => findings.rows.read > 0 && (!is_repeat || spec.repeat),
            Action::Replace => !is_repeat || spec.profile.compare == Compare::Live,
            _ => seen.contains(&Seen::Candidate),
        };
        Ok(Draft {
            absent: absent.collect(),
            candidates: self.candidates.finish()?,
            spec,
            state,
            signature,
            findings,
            seen,
            filled,
            unidentified,
            has_rows,
        })
    }
}
