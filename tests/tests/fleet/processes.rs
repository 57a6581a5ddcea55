//! Three worker processes, of which one is killed and one is paused, each at the worst moment.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use rowsync::fleet::{Queue, Worker};
use rowsync::google::SheetSink;
use rowsync::postgres::sqlx::{query, query_scalar};
use rowsync::postgres::{PostgresSource, PostgresStore};
use rowsync::{CancellationToken, Job, MemorySink, MemorySource, Pipeline};
use rowsync_emulator::{Emulator, Fault, When};

use crate::rig::{Postgres, connect, google, until};

const TEST: &str = "processes::three_workers_sync_300_tenants_though_one_is_killed_and_one_is_paused";
const LEASE: Duration = Duration::from_secs(4);

/// What the test binary does when it is started as a worker. It leaves a file for each job that it takes, and writes
/// the run's status there. Each tenant's id is its spreadsheet's.
async fn work(folder: PathBuf) {
    let pool = connect(&env::var("FLEET_DATABASE").unwrap());
    let google = google(&env::var("FLEET_EMULATOR").unwrap());
    let (queue, store, reports) = (Queue::new(&pool), PostgresStore::new(&pool).lease_lifetime(LEASE), folder.clone());
    let resolve = move |id: String| {
        let source = PostgresSource::new(&pool, "SELECT id, name FROM people WHERE tenant = $1 ORDER BY id");
        let sink = SheetSink::new(google.clone(), &id).tab("People");
        // Without a key, only the journal and the markers stand between a fault and a doubled row.
        let pipeline = Pipeline::new(source.bind(id.clone()), sink).append().state(store.namespace(&id), "people");
        // Once it is closed, it empties the queue without touching a tenant.
        let pipeline = if folder.join("closed").exists() {
            Pipeline::new(MemorySource::new(["id"], [["1"]]), MemorySink::new(["id"])).replace()
        } else {
            fs::write(folder.join(&id), "").unwrap();
            pipeline
        };
        async move { Ok(Some(Job::new(pipeline))) }
    };
    let worker = Worker::new(queue, resolve).concurrency(4).dead_after(LEASE).retry_after(Duration::from_millis(250));
    let worker = worker.on_report(move |id, report| {
        if report.job.as_str() == "people" {
            fs::write(reports.join(id), report.status.to_string()).unwrap();
        }
    });
    worker.run(CancellationToken::new()).await.unwrap();
}

struct Process {
    child: Child,
    folder: tempfile::TempDir,
}

impl Process {
    fn start(postgres: &Postgres, emulator: &Emulator) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let child = Command::new(env::current_exe().unwrap())
            .args([TEST, "--exact", "--ignored", "--nocapture"])
            .env("FLEET_FOLDER", folder.path())
            .env("FLEET_DATABASE", postgres.server.url())
            .env("FLEET_EMULATOR", emulator.url())
            .stdout(Stdio::null())
            .spawn();
        Self { child: child.unwrap(), folder }
    }

    /// This worker's tenth write to a Sheet.
    fn tenth_write(&self) -> When {
        let folder = self.folder.path().to_owned();
        When::matching(move |request| request.writes && is_running(&folder, spreadsheet(&request.path))).nth(10)
    }

    fn signal(&self, name: &'static str) -> impl Fn() + Send + 'static {
        let id = self.child.id().to_string();
        move || assert!(Command::new("sh").args(["-c", "kill -s $0 $1", name, &id]).status().unwrap().success())
    }

    /// The tenants that it has taken and not reported on.
    fn running(&self) -> Vec<String> {
        let names = fs::read_dir(&self.folder).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
        names.filter(|name| is_running(self.folder.path(), name)).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn is_running(folder: &Path, tenant: &str) -> bool {
    fs::read(folder.join(tenant)).is_ok_and(|status| status.is_empty())
}

fn spreadsheet(path: &str) -> &str {
    path.trim_start_matches("/v4/spreadsheets/").split([':', '/']).next().unwrap()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn three_workers_sync_300_tenants_though_one_is_killed_and_one_is_paused() {
    if let Some(folder) = env::var_os("FLEET_FOLDER") {
        return work(folder.into()).await;
    }
    let (postgres, emulator) = (Postgres::start(), Emulator::start().await);
    // Otherwise a worker that freezes while it looks for dead ones keeps the others from looking.
    postgres.execute("ALTER ROLE postgres SET idle_in_transaction_session_timeout = '10s'").await;
    let books: Vec<_> = (0..300).map(|_| emulator.google().create_spreadsheet("Tenant")).collect();
    let tenants: Vec<_> = books.iter().map(|book| book.id()).collect();
    let fill = "CREATE TABLE people AS SELECT tenant, id, tenant || ' ' || id AS name
                FROM unnest($1::text[]) tenant, generate_series(1, 5) id";
    query(fill).bind(&tenants).execute(&postgres.pool).await.unwrap();

    // One dies once its write has landed, and before it hears so. One freezes while its write is still on the way.
    let [mut killed, paused, healthy] = [(); 3].map(|()| Process::start(&postgres, &emulator));
    let (kill, pause) = (killed.signal("KILL"), paused.signal("STOP"));
    emulator.after(killed.tenth_write(), move |_| kill());
    emulator.before(paused.tenth_write(), move |_| pause());
    emulator.inject(paused.tenth_write(), Fault::Hold);
    let queue = Queue::new(&postgres.pool);
    for tenant in &tenants {
        queue.enqueue(tenant).await.unwrap();
    }
    postgres.drained().await;
    assert_eq!(emulator.clear_script(), 0, "a fault never struck");
    assert!(killed.child.try_wait().unwrap().is_some() && !killed.running().is_empty());
    drop(healthy);

    let check_sheets = || {
        for book in &books {
            let people = (1..=5).map(|id| vec![id.to_string(), format!("{} {id}", book.id())]);
            let expected: Vec<_> = [vec!["id".into(), "name".into()]].into_iter().chain(people).collect();
            assert_eq!(book.tab("People").text(), expected);
        }
    };
    check_sheets();

    // The paused worker's write arrives at last, and then the worker itself wakes in the middle of its runs.
    let (frozen, log) = (paused.running(), emulator.requests());
    let writes_to = |tenant: &str| log.iter().filter(|it| it.writes && spreadsheet(&it.path) == tenant).count();
    let fenced: Vec<_> = frozen.iter().filter(|tenant| writes_to(tenant) > 2).collect();
    assert!(!fenced.is_empty(), "no tenant had a held write, a fence and a successor's write");
    let state = "SELECT md5(string_agg(bytes, '' ORDER BY id, name)) FROM rowsync.blobs WHERE namespace = ANY ($1)";
    let state = async || query_scalar::<_, String>(state).bind(&fenced).fetch_one(&postgres.pool).await.unwrap();
    let before = state().await;
    books.iter().for_each(|book| book.reset_written());
    assert_eq!(emulator.apply_held(), [400]);
    fs::write(paused.folder.path().join("closed"), "no new jobs").unwrap();
    paused.signal("CONT")();
    until("its runs end", async || fenced.iter().all(|tenant| !paused.running().contains(tenant))).await;
    postgres.drained().await;

    for tenant in &fenced {
        assert_eq!(fs::read_to_string(paused.folder.path().join(tenant)).unwrap(), "failed");
    }
    assert_eq!(state().await, before);
    assert_eq!(books.iter().map(|book| book.cells_written()).sum::<usize>(), 0);
    check_sheets();
}
