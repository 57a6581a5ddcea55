//! The first half of planning: the whole source against the state, with no word to the target.

use std::collections::HashMap;
use std::sync::Arc;

use rowsync_core::sink::{Action, Select};
use rowsync_core::{Batch, Compare, Error, Key, Problem, Result, Row, WritePolicy};

use crate::digest::{Digest, write_key};
use crate::findings::spelled_key;
use crate::signature::Signer;
use crate::spool::Spooler;
use crate::state::{Flags, Slot, Trace, TraceKind};
use crate::wire::{put_number, put_value};
use crate::{Conflict, ConflictKind, Digested, Digester, Findings, History, Removal, Signature, Spec, Spool, State};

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
        let spec = Arc::new(spec);
        let traced = spec.columns.iter().enumerate().filter(|(_, column)| column.write == WritePolicy::KeepEdits);
        Self {
            traced: traced.map(|(at, column)| (Trace::column_id(&column.name), at)).collect(),
            digester: Digester::new(Arc::clone(&spec)),
            signer: Signer::new(&spec.instance, !spec.action.is_keyed()),
            candidates: Spooler::new(spool),
            findings: Findings::new(spec.log_rows),
            seen: vec![Seen::Not; state.ledger.len() as usize],
            lines: vec![0; state.ledger.len() as usize],
            likely: 0,
            filled: vec![0; spec.columns.len()],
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
        self.findings.rows.read += rows.batch.len() as u64;
        let most = self.spec.max_rows.min(i32::MAX as u64);
        if self.findings.rows.read > most {
            return Err(Error::fix_data(
                "TOO_MANY_ROWS",
                format!("the source has more than {most} rows, which is the job's limit"),
            ));
        }
        self.signer.add(&rows.digests);
        self.filled.iter_mut().zip(&rows.filled).for_each(|(total, more)| *total += more);
        for (at, (row, digest)) in rows.batch.rows().zip(&rows.digests).enumerate() {
            match row.problem() {
                _ if self.spec.action.is_keyed() => self.add_keyed(row, rows.key(at), digest)?,
                Some(problem) => self.reject(row, problem),
                None => self.spool(row, 0, digest)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn add_keyed(&mut self, row: Row<'_>, key: &[u8], digest: &Digest) -> Result<()> {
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
        if self.seen[at] != Seen::Not {
            self.reject_repeat(row, at);
            return Ok(());
        }
        self.lines[at] = u32::try_from(row.line()).unwrap_or(u32::MAX);
        self.seen[at] = if let Some(problem) = row.problem() {
            self.reject(row, problem);
            Seen::Rejected
        } else if self.is_settled(row, slot, digest) {
            Seen::Unchanged
        } else {
            self.spool(row, slot, digest)?;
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

    fn reject_repeat(&mut self, row: Row<'_>, at: usize) {
        let repeated = |other: u64| {
            let problem =
                Problem::new("DUPLICATE_KEY", format!("line {other} has the same key, so neither row is synced"));
            match self.spec.key[..] {
                [only] => problem.in_column(&self.spec.columns[only].name),
                _ => problem,
            }
        };
        let (first, key) = (u64::from(self.lines[at]), spelled_key(&self.spec.key, |at| row.get(at)));
        if std::mem::replace(&mut self.seen[at], Seen::Rejected) != Seen::Rejected {
            self.findings.reject(Some(first), key.clone(), &repeated(row.line()));
        }
        self.findings.reject(Some(row.line()), key, &repeated(first));
        self.unidentified += 1;
    }

    fn spool(&mut self, row: Row<'_>, slot: Slot, digest: &Digest) -> Result<()> {
        self.candidates.record(|out| {
            put_number(out, slot.into());
            put_number(out, row.line());
            out.extend_from_slice(digest);
            (0..self.spec.columns.len()).for_each(|at| put_value(out, &row.get(at)));
        })
    }

    /// Ends the snapshot.
    pub fn finish(self) -> Result<Draft> {
        let Self { spec, state, seen, findings, filled, unidentified, .. } = self;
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

/// The live rows that a [`Draft`] needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Wanted {
    /// Every row.
    All,
    /// The rows with these keys.
    Keys(Vec<Key>),
}

impl Wanted {
    /// The same, as a sink is asked for it.
    pub fn select(&self) -> Select<'_> {
        match self {
            Self::All => Select::All,
            Self::Keys(keys) => Select::Keys(keys),
        }
    }
}

/// A snapshot that has been compared with the state, and not yet with the target.
pub struct Draft {
    pub(crate) spec: Arc<Spec>,
    pub(crate) state: State,
    pub(crate) signature: Signature,
    pub(crate) findings: Findings,
    pub(crate) candidates: Box<dyn Spool>,
    pub(crate) seen: Vec<Seen>,
    /// Known keys that the snapshot lacks, and whose removal is still to be dealt with.
    pub(crate) absent: Vec<Slot>,
    pub(crate) filled: Vec<u64>,
    pub(crate) unidentified: u64,
    /// Whether any row may need a change.
    pub(crate) has_rows: bool,
}

impl Draft {
    /// Whether the target has to be opened. If not, resolve the draft with [`Spec::untyped_fields`].
    pub fn needs_target(&self) -> bool {
        self.has_rows || self.removals().next().is_some()
    }

    /// The live rows to read for [`Self::resolve`], if any.
    pub fn wanted(&self) -> Option<Wanted> {
        if !self.spec.action.is_keyed() {
            return self.compares_rows().then_some(Wanted::All);
        }
        let rows = (0..).zip(&self.seen).filter(|(_, seen)| **seen == Seen::Candidate).map(|(slot, _)| slot);
        let slots = self.compares_rows().then_some(rows).into_iter().flatten().chain(self.removals());
        let keys: Vec<Key> =
            slots.filter(|_| self.spec.profile.reads).map(|slot| self.state.ledger.owned_key(slot)).collect();
        (!keys.is_empty()).then_some(Wanted::Keys(keys))
    }

    /// What the job remembers besides its rows.
    pub fn history(&self) -> &History {
        self.state.history()
    }

    /// Whether source rows are compared with live ones, or are sent on the state's word.
    pub(crate) fn compares_rows(&self) -> bool {
        let Spec { profile, action, columns, .. } = &*self.spec;
        let blind = match action {
            Action::Upsert => {
                profile.upserts
                    && profile.compare == Compare::LastRun
                    && columns.iter().all(|column| column.write == WritePolicy::Always)
            }
            Action::AppendAll => true,
            _ => false,
        };
        self.has_rows && profile.reads && (!blind || profile.undo)
    }

    /// Whether rows are to be marked or deleted, but not in this run.
    pub(crate) fn holds_back(&self) -> bool {
        self.spec.removal != Removal::Keep && self.unidentified > 0
    }

    /// The rows to mark or delete in this run.
    fn removals(&self) -> impl Iterator<Item = Slot> {
        let removes = self.spec.removal != Removal::Keep && !self.holds_back();
        self.absent.iter().copied().filter(move |&slot| removes && self.state.ledger.flags(slot).any(Flags::OWNED))
    }
}
