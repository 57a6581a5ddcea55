//! A target and a store that are plain collections.

use std::collections::BTreeMap;

use rowsync_core::sink::{Action, Address, LiveRows, Op, Outcome};
use rowsync_core::{Batch, Compare, MappedColumn, Result, Value};
use rowsync_plan::{Draft, Planner, Spec, State};

pub type Row = [String; 3];

/// A job on the columns Id, Name and Note, with Id as its key if it has one.
pub fn spec(action: Action, compare: Compare) -> Spec {
    let key: &[&str] = if action.is_keyed() { &["Id"] } else { &[] };
    let mut spec = Spec::new(action, ["Id", "Name", "Note"].map(MappedColumn::new), key).unwrap();
    (spec.profile.compare, spec.profile.reads) = (compare, true);
    spec
}

pub fn draft(spec: &Spec, state: State, rows: &[Row]) -> Draft {
    let mut planner = Planner::new(spec.clone(), state);
    for (part, rows) in rows.chunks(7).enumerate() {
        let mut batch = Batch::new(3);
        (2 + part as u64 * 7..).zip(rows).for_each(|(line, row)| batch.push_row(line, row.iter().map(String::as_str)));
        planner.push(batch).unwrap();
    }
    planner.finish().unwrap()
}

#[derive(Default, Clone)]
pub struct World {
    pub table: Vec<Row>,
    pub blobs: BTreeMap<String, Vec<u8>>,
    /// The bytes that the last sync committed.
    pub committed: usize,
}

impl World {
    pub fn state(&self) -> Result<State> {
        let Some(head) = self.blobs.get(State::HEAD) else { return Ok(State::default()) };
        let mut state = State::open(head)?;
        for name in state.row_parts() {
            state.load(&name, self.blobs.get(&name).map(Vec::as_slice))?;
        }
        Ok(state)
    }

    fn store(&mut self, state: &mut State) {
        let commit = state.commit();
        commit.delete.iter().for_each(|name| assert!(self.blobs.remove(name).is_some()));
        self.committed += commit.put.iter().map(|blob| blob.bytes.len()).sum::<usize>();
        self.blobs.extend(commit.put.into_iter().map(|blob| (blob.name, blob.bytes.into())));
    }

    /// Plans, applies the plan to the table, stores the state, and gives the number of changes.
    pub fn sync(&mut self, spec: &Spec, rows: &[Row]) -> usize {
        let draft = draft(spec, self.state().unwrap(), rows);
        let mut live = LiveRows::new(3);
        for (at, row) in self.table.iter().enumerate() {
            row.iter().for_each(|cell| live.push(&Value::from(cell.as_str())));
            live.end_row(Address::new(at));
        }
        let live = draft.wanted().map(|_| &live);
        let mut plan = draft.resolve(&spec.untyped_fields(), live).unwrap();
        self.committed = 0;
        plan.begin();
        self.store(plan.state_mut());

        let (changes, mut deleted) = (plan.steps().all().unwrap(), Vec::new());
        for change in &changes {
            let found = match change.op() {
                Op::Create => None,
                Op::Upsert => self.table.iter().position(|row| row[0] == change.value(0).to_string()),
                Op::Update | Op::Delete => Some(change.address().unwrap().as_str().parse().unwrap()),
            };
            self.table.extend(found.is_none().then(Row::default));
            let at = found.unwrap_or(self.table.len() - 1);
            change.cells().for_each(|(column, value)| self.table[at][column] = value.to_string());
            let outcome = match (change.op(), found) {
                (Op::Delete, _) => Outcome::Deleted,
                (_, Some(_)) => Outcome::Updated(None),
                (_, None) => Outcome::Created(None),
            };
            deleted.extend((outcome == Outcome::Deleted).then_some(at));
            assert!(plan.settle(change.id().into(), outcome));
        }
        let mut positions = 0..;
        self.table.retain(|_| !deleted.contains(&positions.next().unwrap()));
        plan.finish();
        self.store(plan.state_mut());
        changes.len()
    }
}
