//! The inverse of the last writing run's plan.

mod invert;

use std::collections::HashSet;
use std::sync::Arc;

use rowsync_core::sink::{Action, Field, Layout, LiveRows, Op};
use rowsync_core::{Error, Instant, KeyRule, MappedColumn, Result};

use self::invert::Inverter;
use crate::digest::of_cell;
use crate::resolve::live::{LiveIndex, stored_key};
use crate::state::{Flags, Slot, Trace, TraceKind};
use crate::steps::{Step, StepWriter};
use crate::wire::Reader;
use crate::{Plan, Spec, Spool, State, Undoable, Wanted};

/// The before-images of the last writing run, on their way to a [`Plan`] that takes it back.
///
/// Pass each of [`Self::parts`] to [`Self::load`], bind the target to [`Self::layout`], read [`Self::wanted`], and
/// [`Self::resolve`].
pub struct Undo {
    state: State,
    run: Undoable,
    rules: Vec<KeyRule>,
    /// One stream for the run, and one for each run that resumed it.
    images: Vec<Vec<u8>>,
    /// The time now, if the target is one on which an earlier write may yet land.
    unfenced: Option<Instant>,
}

impl Undo {
    /// The last run whose before-images are kept.
    pub fn last(state: &State) -> Result<Undoable> {
        let message = "there is no run to undo. The last 5 runs that wrote with `undo = true` can be, which is the \
                       default only for a Sheet";
        state.history().undoable.last().cloned().ok_or_else(|| Error::fix_job("NOTHING_TO_UNDO", message))
    }

    /// Starts on that run.
    pub fn new(state: State) -> Result<Self> {
        let run = Self::last(&state)?;
        let rules = state
            .history()
            .binding
            .as_ref()
            .map_or(vec![KeyRule::Exact; run.layout.key.len()], |binding| binding.effective_rules());
        Ok(Self { images: vec![Vec::new(); run.parts.len()], state, run, rules, unfenced: None })
    }

    /// Says that the target is not [fenced](rowsync_core::sink::Profile::fenced), and what time it is.
    pub fn expect_late_writes(&mut self, now: Instant) {
        self.unfenced = Some(now);
    }

    /// The columns that the run wrote.
    pub fn layout(&self) -> &Layout {
        &self.run.layout
    }

    /// The blobs that hold the before-images, in the order in which they must be loaded.
    pub fn parts(&self) -> Vec<String> {
        self.run.parts.iter().flatten().map(|part| part.name.clone()).collect()
    }

    /// Takes in one of [`Self::parts`], as the store gave it.
    pub fn load(&mut self, name: &str, blob: Option<&[u8]>) -> Result<()> {
        let payload = self.state.payload(name, blob)?;
        let streams = self.run.parts.iter().zip(&mut self.images);
        streams
            .filter(|(parts, _)| parts.iter().any(|part| part.name == name))
            .for_each(|(_, stream)| stream.extend_from_slice(payload));
        Ok(())
    }

    /// The live rows to read for [`Self::resolve`].
    pub fn wanted(&self) -> Result<Wanted> {
        if !self.run.layout.action.is_keyed() {
            return Ok(Wanted::All);
        }
        let mut keys = Vec::new();
        for_each_image(&self.images, &self.run, &self.rules, |_, key| {
            keys.push(rowsync_core::Key::from_encoded(key));
            Ok(())
        })?;
        Ok(Wanted::Keys(keys))
    }

    /// Makes the plan. What has been edited since is left alone, and is listed among the plan's conflicts.
    pub fn resolve(self, fields: &[Field], live: &LiveRows, spool: Box<dyn Spool>) -> Result<Plan> {
        let Self { mut state, run, rules, images, unfenced } = self;
        let layout = &run.layout;
        let key: Vec<&String> = layout.key.iter().filter_map(|&at| layout.columns.get(at)).collect();
        let mut spec = Spec::new(layout.action, layout.columns.iter().map(MappedColumn::new), &key)?;
        spec.check_fields(fields)?;
        (spec.profile.fenced, spec.now) = (unfenced.is_none(), unfenced.unwrap_or(spec.now));

        let mut slots = Vec::new();
        for_each_image(&images, &run, &rules, |_, key| {
            slots.push(if key.is_empty() { 0 } else { state.ledger.intern(key.as_bytes(), 0)? });
            Ok(())
        })?;
        let mut inverter = Inverter::new(&run, fields, live);
        let index = LiveIndex::new(live, &state.ledger, &layout.key, &rules);
        let (mut slots, mut flight) = (slots.into_iter(), Vec::new());
        // A plan lists removals last, so deletes wait for a second pass. So do the rows that a replace took away.
        let (mut steps, mut last) = (StepWriter::new(spool), Vec::new());
        let replaces = layout.action == Action::Replace;
        for_each_image(&images, &run, &rules, |image, _| {
            let slot = slots.next().filter(|_| layout.action.is_keyed());
            let found = match slot {
                Some(slot) => index.row(live, slot).map_err(drop),
                None => inverter.find_keyless(image),
            };
            let step = inverter.invert(image, found);
            if let Some(slot) = slot {
                let kept = state.inherit(slot, None, &spec);
                // With nothing to restore, the row holds none of the marks, unless one may yet land.
                let is_unmarked = image.marks() && step.is_none() && found.is_ok() && !kept.any(Flags::LATE);
                let kept = if is_unmarked { kept.without(Flags::MARKED) } else { kept };
                rewind(&mut state, (slot, kept), image, step.as_ref(), fields);
                if image.op == Op::Create && step.is_none() {
                    give_up(&mut state, slot, !matches!(found, Ok(None)));
                }
            }
            match step {
                Some(step) if step.op == Op::Delete || (replaces && step.is_new) => {
                    last.push((slot, image.place, step))
                }
                Some(step) => {
                    flight.extend(slot);
                    steps.push(&step)?;
                }
                None => {}
            }
            Ok(())
        })?;
        if replaces {
            // Wherever this undo stops, every row is then at a position that the next one knows it by.
            last.sort_by_key(|(_, place, step)| if step.is_new { (0, *place) } else { (1, u64::MAX - place) });
        }
        for (slot, _, step) in last {
            flight.extend(slot);
            steps.push(&step)?;
        }

        let mut findings = inverter.findings;
        (findings.rows.created, findings.rows.updated, findings.rows.removed) =
            (steps.totals.creates, steps.totals.updates, steps.totals.deletes);
        findings.rows.read -= findings.rows.removed;
        findings.tidy();
        let steps = steps.finish(layout.clone(), fields.iter().map(|field| field.name.clone()).collect())?;
        Ok(Plan::of_undo(Arc::new(spec), state, run.signature.clone(), findings, steps, flight))
    }
}

/// Visits each row's earliest image, with its key. An append's rows cannot be told apart, so all its images are visited.
fn for_each_image<'i>(
    streams: &'i [Vec<u8>],
    run: &Undoable,
    rules: &[KeyRule],
    mut visit: impl FnMut(&Step<'i>, &str) -> Result<()>,
) -> Result<()> {
    let (mut image, mut key, mut visited) = (Step::new(run.fields.len()), String::new(), HashSet::new());
    for stream in streams {
        let mut chunks = Reader(stream);
        // A run that died while it stored its images leaves the last chunk cut short. It had written nothing.
        while let Ok(chunk) = chunks.bytes() {
            let mut reader = Reader(chunk);
            while !reader.is_empty() {
                image.decode(&mut reader)?;
                let has_key = stored_key(&run.layout.key, rules, |at| image.cells[at].value.borrowed(), &mut key);
                let is_first = streams.len() == 1
                    || run.layout.action == Action::AppendAll
                    || visited.insert((key.clone(), image.place));
                if has_key && is_first {
                    visit(&image, &key)?;
                }
            }
        }
    }
    Ok(())
}

/// A row that the run added and that someone has worked on since is theirs now, and no later run removes it.
fn give_up(state: &mut State, slot: Slot, is_there: bool) {
    if is_there { state.ledger.set_flags(slot, Flags::NONE) } else { state.ledger.retire(slot) }
}

/// Makes the state forget that the row was synced, so that a later run looks at it again.
fn rewind(
    state: &mut State,
    (slot, kept): (Slot, Flags),
    image: &Step<'_>,
    inverse: Option<&Step<'_>>,
    fields: &[Field],
) {
    let mut flags = kept | Flags::OWNED;
    if image.unmarks {
        flags = flags | Flags::MARKED;
    }
    let doubt = match inverse {
        None => Flags::NONE,
        Some(step) if step.op == Op::Delete => Flags::DELETING,
        Some(_) if image.marks() => Flags::UNMARKING,
        Some(_) => Flags::RESTORING,
    };
    state.ledger.set_flags(slot, flags | doubt);

    let mut traces = state.ledger.traces(slot).to_vec();
    for ((cell, old), field) in inverse.iter().flat_map(|step| &step.cells).zip(&image.cells).zip(fields) {
        let column = Trace::column_id(&field.name);
        let has_history = image.line.is_some() && traces.iter().any(|trace| trace.column == column);
        if cell.written && (old.was_ours || (has_history && !old.was_edit)) {
            traces.push(Trace {
                column,
                kind: TraceKind::Meant,
                digest: of_cell(&field.comparable(cell.value.borrowed())),
            });
        }
    }
    state.ledger.set_traces(slot, traces);
}
