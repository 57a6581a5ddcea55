use futures_executor::block_on;
use rowsync_core::sink::{
    Action, Address, Change, ChangeBatch, ChangeHead, Changes, Journal, Layout, Op, Outcome, Outcomes, Select, Totals,
    WriteSpec,
};
use rowsync_core::store::Blob;
use rowsync_core::{Batch, JobId, MemorySink, MemorySource, MemoryStore, Result, Sink, StateStore, async_trait};

use crate::{context, read};

struct Plan(Layout, Option<Vec<Change>>);

#[async_trait]
impl Changes for Plan {
    fn layout(&self) -> &Layout {
        &self.0
    }

    fn totals(&self) -> Totals {
        Totals::default()
    }

    async fn next(&mut self) -> Result<Option<Vec<Change>>> {
        Ok(self.1.take())
    }
}

#[derive(Default)]
struct Record {
    note: Vec<u8>,
    outcomes: Outcomes,
}

#[async_trait]
impl Journal for Record {
    async fn check(&mut self) -> Result<()> {
        Ok(())
    }

    async fn intend(&mut self, note: &[u8]) -> Result<()> {
        self.note = note.to_vec();
        Ok(())
    }

    async fn settle(&mut self, outcomes: Outcomes) -> Result<()> {
        self.outcomes.extend(outcomes);
        Ok(())
    }
}

#[test]
fn a_source_gives_its_latest_rows_in_order() {
    let source = MemorySource::new(["id"], [["old"]]);
    source.clone().set_rows((2..5000_u64).map(|id| [id]));
    let (schema, batches) = read(&source, &[]).unwrap();
    assert_eq!(schema.names().collect::<Vec<_>>(), ["id"]);
    assert!(
        batches.iter().flat_map(Batch::rows).map(|row| (row.line(), row.get(0))).eq((2..5000).map(|n| (n, n.into())))
    );
}

#[test]
fn a_sink_writes_only_the_cells_asked_for_and_knows_what_landed() -> Result<()> {
    block_on(async {
        let sink = MemorySink::new(["note", "id"]);
        sink.edit(|rows| rows.extend([vec!["kept".into(), "1".into()], vec!["".into(), "2".into()]]));
        let (spec, layout) =
            (WriteSpec::new("job", Action::Upsert, context()), Layout::new(Action::Upsert, ["ID"], vec![0]));
        let mut target = sink.open(&spec).await?;
        let unknown = target.bind(&Layout::new(Action::Upsert, ["notes"], vec![0])).await.unwrap_err();
        assert!(unknown.to_string().contains("Did you mean \"note\"?"), "{unknown}");
        assert!(target.bind(&layout).await?.iter().map(|field| field.name.as_str()).eq(["id", "note"]));

        let live = target.read(Select::All).await?;
        let address = |row| live.row(row).map(|row| row.address().clone());
        let changes =
            [(Op::Update, address(0)), (Op::Delete, address(1)), (Op::Create, None), (Op::Update, address(1))];
        let mut batch = ChangeBatch::new(2);
        for (id, (op, address)) in (0..).zip(changes) {
            let mut head = ChangeHead::new(id, op);
            head.address = address;
            batch.push(&format!("new {id}").into(), true);
            batch.end_change(head);
        }
        let mut journal = Record::default();
        target.write(&mut Plan(layout, Some(batch.finish())), &mut journal).await?;
        assert_eq!(sink.text(), [["kept", "new 0"], ["", "new 2"]]);
        let created = Outcome::Created(Some(Address::new(3)));
        let outcomes = [Outcome::Updated(address(0)), Outcome::Deleted, created, Outcome::Missing];
        assert_eq!(journal.outcomes, (0..).map(u32::into).zip(outcomes).collect::<Outcomes>());

        for (sink, landed) in [(sink, vec![(2.into(), Outcome::Created(None))]), (MemorySink::new(["id"]), vec![])] {
            let mut recovery = Record::default();
            sink.open(&spec).await?.recover(&journal.note, &mut recovery).await?;
            assert_eq!(recovery.outcomes, landed);
        }
        Ok(())
    })
}

#[test]
fn a_store_lets_one_run_at_a_time_commit() -> Result<()> {
    block_on(async {
        let (store, job) = (MemoryStore::new(), JobId::from("job"));
        let first = store.lease(&job).await?;
        first.commit(vec![Blob::new("a", "1"), Blob::new("b", "2")], &[]).await?;
        assert_eq!(store.lease(&job).await.err(), Some(job.busy()));
        store.lease(&"other".into()).await?.check().await?;

        store.expire_lease(&job);
        let second = store.lease(&job).await?;
        assert_eq!(first.commit(vec![Blob::new("b", "late")], &[]).await, Err(job.lease_lost()));
        drop(first);
        second.commit(Vec::new(), &["a".to_owned(), "absent".to_owned()]).await?;
        assert_eq!((store.list(&job).await?, store.get(&job, "b").await?), (vec!["b".to_owned()], Some("2".into())));
        second.release().await;
        store.lease(&job).await?.check().await
    })
}
