//! A job that upserts on the state's word does not map an unchanged row again. Nobody can tell from its results.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rowsync_core::sink::{Changes, Description, Journal, Op, Outcome, Profile, Target, WriteSpec};
use rowsync_core::{
    DateOrder, Instant, Locale, ManualClock, MemorySource, MemoryStore, Problem, Result, Schema, Sink, async_trait,
};
use rowsync_engine::{Guards, Limit, OnRemoved, Pipeline, Report};
use rowsync_expr::{Function, Functions, Join, Mapping, Param};

use crate::world::source;

/// Upserts into a map, cannot be read back, and refuses the name `X`.
#[derive(Clone)]
struct Blind(Description, Arc<Mutex<BTreeMap<String, Vec<String>>>>);

#[async_trait]
impl Sink for Blind {
    fn profile(&self) -> Profile {
        Profile::new("a map")
    }

    async fn open(&self, _: &WriteSpec) -> Result<Box<dyn Target>> {
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl Target for Blind {
    fn describe(&self) -> &Description {
        &self.0
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        while let Some(changes) = plan.next().await? {
            let outcomes = changes.iter().map(|change| {
                let (mut rows, key) = (self.1.lock().unwrap(), change.value(0).to_string());
                let cells: Vec<_> = change.cells().map(|(_, value)| value.to_string()).collect();
                let outcome = match change.op() {
                    Op::Delete => rows.remove(&key).map_or(Outcome::Missing, |_| Outcome::Deleted),
                    _ if cells[1] == "X" => Outcome::Rejected(Problem::new("REFUSED", "not that name")),
                    _ => rows.insert(key, cells).map_or(Outcome::Created(None), |_| Outcome::Updated(None)),
                };
                (change.id().into(), outcome)
            });
            journal.settle(outcomes.collect()).await?;
        }
        Ok(())
    }
}

fn summary(report: &Report) -> String {
    let rejects: Vec<_> = report.rejects.iter().map(|reject| (reject.line, &reject.code, &reject.key)).collect();
    format!("{:?}", (report.status, &report.signature, report.rows, report.held_back, &report.joins, rejects))
}

#[tokio::test]
async fn a_job_that_recalls_rows_does_what_one_that_maps_them_all_does() {
    // An application's function keeps a job from recalling rows.
    let same = Function::new("same", [Param::text("text")], None, |args| Ok(args[0].clone().into_owned()));
    let functions = Functions::default().with(same);
    let mut guards = Guards::default();
    guards.max_removed = Limit::Rows(100);
    let mut unchanged = 0;

    for seed in 0..12 {
        let (mut random, clock) = (fastrand::Rng::with_seed(seed), ManualClock::new(Instant::UNIX_EPOCH));
        let twins = ["trim([Id])", "same(trim([Id]))"]
            .map(|key| (key, Blind(Description::open_ended("map"), Arc::default()), MemoryStore::new()));
        let mut rows: Vec<[String; 4]> =
            (0..12).map(|id| [&id.to_string(), "a", "1/2/2026", "N"].map(Into::into)).collect();
        let (mut name, mut order, mut title) = ("upper([Name])", DateOrder::Mdy, "North");
        for day in 0..30 {
            let row = random.usize(..rows.len());
            let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
            match pick(&["id", "name", "name", "date", "code", "shift", "mapping", "order", "lookup", "turn", "none"]) {
                "id" => rows[row][0] = pick(&["1", " 1", "20", "21", "22", "23", ""]).into(),
                "name" => rows[row][1] = pick(&["a", "A", "b", "x", ""]).into(),
                "date" => rows[row][2] = pick(&["1/2/2026", "01/02/2026", "2/1/2026", "never"]).into(),
                "code" => rows[row][3] = pick(&["N", "n", "S", "?"]).into(),
                "shift" => rows[row].swap(1, 3),
                "mapping" => {
                    name = pick(&["upper([Name])", "lower([Name])", "[Name] & if(year(today()) > 1970, '!', '')"])
                }
                "order" => order = if order == DateOrder::Mdy { DateOrder::Dmy } else { DateOrder::Mdy },
                "lookup" => title = pick(&["North", "Northern", "_"]),
                "turn" => rows.rotate_left(row),
                _ => clock.advance(std::time::Duration::from_secs(200 * 86_400)),
            }
            let schema =
                Schema::untyped(["Id", "Name", "Date", "Code"]).with_locale(&Locale::default().with_date_order(order));
            let export = MemorySource::empty(schema);
            export.set_rows(rows.clone());

            let mut results = Vec::new();
            for (key, sink, store) in &twins {
                let mapping = [("Id", *key), ("Name", name), ("Date", "date([Date])"), ("School", "school.[Title]")];
                let pipeline = Pipeline::new(export.clone(), sink.clone())
                    .join(
                        Join::new("school", "Code").with_min_match(0.0),
                        source(&format!("Code,Title / N,{title} / S,South")),
                    )
                    .mapping(Mapping::from_iter(mapping))
                    .functions(functions.clone())
                    .upsert_by("Id")
                    .on_removed(OnRemoved::Delete)
                    .guards(guards.clone())
                    .clock(Arc::new(clock.clone()))
                    .state(store.clone(), "job");
                let report = pipeline.run().await.unwrap();
                unchanged += report.rows.unchanged;
                results.push((summary(&report), sink.1.lock().unwrap().clone()));
            }
            assert_eq!(results[0], results[1], "seed {seed}, day {day}");
        }
    }
    assert!(unchanged > 2000, "{unchanged}");
}
