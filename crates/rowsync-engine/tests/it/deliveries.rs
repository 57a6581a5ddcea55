//! Sources that have several exports waiting, and targets that turn out to be others.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rowsync_core::sink::{Changes, Description, Field, Journal, Layout, LiveRows, Profile, Select, Target, WriteSpec};
use rowsync_core::source::{ReadRequest, Reading};
use rowsync_core::{Compare, MemorySink, Result, Sink, Source, async_trait};
use rowsync_engine::Status::{Failed, Partial, Synced, Unchanged};
use rowsync_engine::{Input, OnRemoved, Pipeline};
use rowsync_expr::Mapping;

use crate::world::{Refusal, World, run, source};

#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<Vec<&'static str>>>);

#[async_trait]
impl Source for Mailbox {
    async fn open(&self, request: &ReadRequest) -> Result<Reading> {
        let exports = self.0.lock().unwrap().clone();
        let next = request.cursor.as_ref().map_or(0, |cursor| cursor.parse::<usize>().unwrap() + 1);
        let at = if request.every_delivery { next.min(exports.len() - 1) } else { exports.len() - 1 };
        let mut reading = source(exports[at]).open(request).await?;
        (reading.delivery.cursor, reading.delivery.more) = (Some(at.to_string()), at + 1 < exports.len());
        Ok(reading)
    }
}

#[tokio::test]
async fn of_two_waiting_exports_a_full_job_takes_the_newer_and_the_others_both() {
    type Job = fn(&World, Mailbox) -> Pipeline;
    let jobs: [(Job, &str); 3] = [
        (|world, mail| world.pipeline_from(mail).upsert_by("Id"), "1 / 3"),
        (|world, mail| world.pipeline_from(Input::new(mail).partial(true)).upsert_by("Id"), "1 / 2 / 3"),
        (|world, mail| world.pipeline_from(mail).append(), "1 / 2 / 3"),
    ];
    for (job, rows) in jobs {
        let (world, mailbox) = (World::new("Id"), Mailbox::default());
        let pipeline = job(&world, mailbox.clone());
        mailbox.0.lock().unwrap().push("Id / 1");
        run(&pipeline, Synced).await;
        mailbox.0.lock().unwrap().extend(["Id / 2", "Id / 3"]);
        assert_eq!(run(&pipeline, Synced).await.rows.created + 1, world.sink.changes());
        run(&pipeline, Unchanged).await;
        world.holds(rows);
    }
}

#[tokio::test]
async fn later_deliveries_wait_for_refused_rows_but_not_for_ever() {
    for (refusals, rows) in [(2, "1 / 2"), (3, "2")] {
        let (world, mailbox) = (World::new("Id,At"), Mailbox::default());
        let mapping = Mapping::new().field("Id", "[Id]").field("At", "[Id] & now()");
        let pipeline = world.pipeline_from(Input::new(mailbox.clone()).partial(true)).mapping(mapping).upsert_by("Id");
        mailbox.0.lock().unwrap().extend(["Id / 1", "Id / 2"]);
        *world.refusal.lock().unwrap() = Some(Refusal::EveryRow);
        for _ in 0..refusals {
            assert!(run(&pipeline, Partial).await.notes.contains_key("deliveries"));
            world.clock.advance(Duration::from_secs(60));
        }
        *world.refusal.lock().unwrap() = None;
        run(&pipeline, Synced).await;
        assert_eq!(world.sink.text().iter().map(|row| row[0].as_str()).collect::<Vec<_>>().join(" / "), rows);
    }
}

#[tokio::test]
async fn undoing_a_delivery_that_waits_lets_the_next_one_through() {
    let (world, mailbox) = (World::new("Id"), Mailbox::default());
    let pipeline = world.pipeline_from(Input::new(mailbox.clone()).partial(true)).upsert_by("Id");
    mailbox.0.lock().unwrap().extend(["Id / 1 / 2", "Id / 3"]);
    *world.refusal.lock().unwrap() = Some(Refusal::Request);
    run(&pipeline, Failed).await;
    *world.refusal.lock().unwrap() = Some(Refusal::EveryRow);
    run(&pipeline, Partial).await;
    *world.refusal.lock().unwrap() = None;
    pipeline.undo_last().await.unwrap();
    run(&pipeline, Synced).await;
    world.holds("3");
}

#[tokio::test]
async fn a_delivery_that_cannot_be_appended_says_how_to_get_past_it() {
    let (world, mailbox) = (World::new("Id"), Mailbox::default());
    let pipeline = world.pipeline_from(mailbox.clone()).mapping(Mapping::new().field("Id", "number([Id])")).append();
    mailbox.0.lock().unwrap().extend(["Id / x", "Id / 2"]);
    assert!(run(&pipeline, Failed).await.message.contains("Later deliveries wait behind this one"));
}

/// One name for whichever table it holds now, as a sandbox has across a refresh.
#[derive(Clone)]
struct Sandbox(Arc<Mutex<(&'static str, MemorySink)>>);

struct Refreshed(Description, Box<dyn Target>);

#[async_trait]
impl Sink for Sandbox {
    fn profile(&self) -> Profile {
        self.0.lock().unwrap().1.profile()
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        let (instance, sink) = self.0.lock().unwrap().clone();
        let target = sink.open(spec).await?;
        Ok(Box::new(Refreshed(Description::new(instance, target.describe().fields.clone()), target)))
    }
}

#[async_trait]
impl Target for Refreshed {
    fn describe(&self) -> &Description {
        &self.0
    }

    async fn bind(&mut self, layout: &Layout) -> Result<Vec<Field>> {
        self.1.bind(layout).await
    }

    async fn read(&mut self, select: Select<'_>) -> Result<LiveRows> {
        self.1.read(select).await
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        self.1.write(plan, journal).await
    }
}

#[tokio::test]
async fn a_refreshed_sandbox_starts_a_new_baseline() {
    let (world, refreshed) = (World::new("Id"), World::new("Id / 2"));
    let sandbox = Sandbox(Arc::new(Mutex::new(("old", world.sink.clone()))));
    let pipeline = Pipeline::new(world.clone(), sandbox.clone())
        .upsert_by("Id")
        .compare(Compare::LastRun)
        .on_removed(OnRemoved::Delete);
    world.sync(&pipeline, "Id / 1 / 2", Synced).await;
    *sandbox.0.lock().unwrap() = ("new", refreshed.sink.clone());
    assert!(world.sync(&pipeline, "Id / 1 / 3", Synced).await.notes.contains_key("new_baseline"));
    refreshed.holds("2 / 1 / 3");
}
