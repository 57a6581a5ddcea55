//! A job's source, mapping, target and settings.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rowsync_core::sink::Action;
use rowsync_core::{
    BlankPolicy, Clock, Compare, Context, Instant, JobId, MemoryStore, Result, Sink, StateStore, SystemClock, TimeZone,
};
use rowsync_expr::{Env, Functions, Join, Limits, Mapping, SecretString, Transform};
use rowsync_plan::{Guards, Spec};
use tokio_util::sync::CancellationToken;

use crate::offload::offload;
use crate::{Event, Input, KeyCase, KeyColumns, OnBadRow, OnRemoved};

type Listener = Arc<dyn Fn(Event) + Send + Sync>;
type SecretReader = Arc<dyn Fn() -> Result<SecretString> + Send + Sync>;

/// Keeps one target in step with one source. Set it up once, and [`run`](Self::run) it as often as you like.
///
/// It needs one action: [`upsert_by`](Self::upsert_by), [`update_by`](Self::update_by), [`append_by`](Self::append_by),
/// [`append`](Self::append) or [`replace`](Self::replace). Everything else has a default. Cloning it is cheap.
#[derive(Clone)]
#[must_use]
pub struct Pipeline {
    pub(crate) input: Input,
    pub(crate) lookups: Vec<(String, Input)>,
    pub(crate) transform: Transform,
    pub(crate) env: Env,
    pub(crate) automap: Option<bool>,
    pub(crate) exclude: Vec<String>,
    pub(crate) sink: Arc<dyn Sink>,
    pub(crate) action: Option<Action>,
    pub(crate) key: Vec<String>,
    pub(crate) key_case: KeyCase,
    pub(crate) on_removed: OnRemoved,
    pub(crate) on_bad_row: OnBadRow,
    pub(crate) blank: Option<BlankPolicy>,
    pub(crate) compare: Option<Compare>,
    pub(crate) reconcile_every: Option<Duration>,
    pub(crate) repeat: bool,
    pub(crate) undo: Option<bool>,
    pub(crate) guards: Guards,
    pub(crate) max_rows: u64,
    pub(crate) log_rows: bool,
    pub(crate) diff_rows: usize,
    pub(crate) store: Arc<dyn StateStore>,
    pub(crate) job: JobId,
    pub(crate) has_own_store: bool,
    pub(crate) keeps_target: bool,
    pub(crate) spill_folder: Option<PathBuf>,
    clock: Arc<dyn Clock>,
    cancel: CancellationToken,
    listener: Option<Listener>,
    secret_reader: Option<SecretReader>,
}

/// The two ends, and the rows' way between them.
impl Pipeline {
    /// A pipeline from `source` to `sink`, which automaps columns and keeps its state in memory.
    pub fn new(source: impl Into<Input>, sink: impl Sink + 'static) -> Self {
        Self {
            input: source.into(),
            lookups: Vec::new(),
            transform: Transform::default(),
            env: Env::default(),
            automap: None,
            exclude: Vec::new(),
            sink: Arc::new(sink),
            action: None,
            key: Vec::new(),
            key_case: KeyCase::default(),
            on_removed: OnRemoved::default(),
            on_bad_row: OnBadRow::default(),
            blank: None,
            compare: None,
            reconcile_every: None,
            repeat: false,
            undo: None,
            guards: Guards::default(),
            max_rows: Spec::MAX_ROWS,
            log_rows: false,
            diff_rows: 20,
            store: Arc::new(MemoryStore::new()),
            job: "job".into(),
            has_own_store: false,
            keeps_target: false,
            spill_folder: None,
            clock: Arc::new(SystemClock),
            cancel: CancellationToken::new(),
            listener: None,
            secret_reader: None,
        }
    }

    /// Sets the target columns and their expressions.
    pub fn mapping(mut self, mapping: Mapping) -> Self {
        self.transform.mapping = mapping;
        self
    }

    /// Keeps only the rows that meet this condition. The others count as absent from the source.
    pub fn filter(self, condition: impl Into<String>) -> Self {
        Self { transform: self.transform.filter(condition), ..self }
    }

    /// Looks each row up in a second table.
    pub fn join(mut self, join: Join, table: impl Into<Input>) -> Self {
        let name = join.name.clone();
        self.transform.joins.push(join);
        self.lookup(name, table)
    }

    /// Sets the joins, the filter and the mapping at once. Give each join its table with [`Self::lookup`].
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Sets the table of the join of that name.
    pub fn lookup(mut self, join: impl Into<String>, table: impl Into<Input>) -> Self {
        self.lookups.insert(0, (join.into(), table.into()));
        self
    }

    /// Whether source columns are copied to the target columns of the same name. The default is to do so only when
    /// there is no mapping, whose entries win. The pairs are decided once, and kept in the state.
    pub fn automap(self, automap: bool) -> Self {
        Self { automap: Some(automap), ..self }
    }

    /// Columns, of either side, that are never automapped.
    pub fn exclude(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { exclude: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the key of `pseudonym` and `shift_date`.
    pub fn secret(self, secret: impl Into<SecretString>) -> Self {
        Self { env: self.env.with_secret(secret), ..self }
    }

    /// Like [`Self::secret`], with a key that is read each time that an expression needs it. `read` may block.
    pub fn lazy_secret(self, read: impl Fn() -> Result<SecretString> + Send + Sync + 'static) -> Self {
        Self { secret_reader: Some(Arc::new(read)), ..self }
    }

    /// Sets the functions that expressions may call.
    pub fn functions(self, functions: Functions) -> Self {
        Self { env: self.env.with_functions(functions), ..self }
    }

    /// Sets the zone of `today()` and `now()`. The default is UTC.
    pub fn time_zone(self, zone: TimeZone) -> Self {
        Self { env: self.env.with_time_zone(zone), ..self }
    }

    /// Sets how large expressions and their values may be.
    pub fn expression_limits(mut self, limits: Limits) -> Self {
        self.env.limits = limits;
        self
    }

    /// Refuses a source with more rows than this. The default is 50 million.
    pub fn max_rows(self, max_rows: u64) -> Self {
        Self { max_rows, ..self }
    }
}

/// What is done to the target.
impl Pipeline {
    /// Updates the rows whose key matches, and adds the rest.
    pub fn upsert_by(self, key: impl Into<KeyColumns>) -> Self {
        self.acting(Action::Upsert, key.into())
    }

    /// Updates the rows whose key matches, and adds none. The rest are looked for again by the next run.
    pub fn update_by(self, key: impl Into<KeyColumns>) -> Self {
        self.acting(Action::Update, key.into())
    }

    /// Adds the rows whose key is not there.
    pub fn append_by(self, key: impl Into<KeyColumns>) -> Self {
        self.acting(Action::AppendNew, key.into())
    }

    /// Adds every row, unless this export was the last one appended. It needs [`Self::state`] to know that.
    pub fn append(self) -> Self {
        self.acting(Action::AppendAll, KeyColumns::default())
    }

    /// Makes the target's rows equal to the source's.
    pub fn replace(self) -> Self {
        self.acting(Action::Replace, KeyColumns::default())
    }

    fn acting(self, action: Action, key: KeyColumns) -> Self {
        Self { action: Some(action), key: key.0, ..self }
    }

    /// Sets whether keys that differ only in case are the same.
    pub fn key_case(self, key_case: KeyCase) -> Self {
        Self { key_case, ..self }
    }

    /// Sets what becomes of rows that have left the source. By default they are kept.
    pub fn on_removed(self, on_removed: OnRemoved) -> Self {
        Self { on_removed, ..self }
    }

    /// Sets whether a rejected row stops the others.
    pub fn on_bad_row(self, on_bad_row: OnBadRow) -> Self {
        Self { on_bad_row, ..self }
    }

    /// Sets what a blank does in columns that do not say. The default is the sink's.
    pub fn blank(self, blank: BlankPolicy) -> Self {
        Self { blank: Some(blank), ..self }
    }

    /// Sets what the source is compared with. The default is the sink's.
    pub fn compare(self, compare: Compare) -> Self {
        Self { compare: Some(compare), ..self }
    }

    /// Makes a run compare with live rows when none has for this long.
    pub fn reconcile_every(self, every: Duration) -> Self {
        Self { reconcile_every: Some(every), ..self }
    }

    /// Whether [`Self::append`] adds the same export again on every run.
    pub fn repeat(self, repeat: bool) -> Self {
        Self { repeat, ..self }
    }

    /// Whether before-images are kept, so that a run can be taken back. The default is the sink's.
    pub fn undo(self, undo: bool) -> Self {
        Self { undo: Some(undo), ..self }
    }

    /// Sets the limits beyond which a plan is blocked.
    pub fn guards(self, guards: Guards) -> Self {
        Self { guards, ..self }
    }
}

/// The run's surroundings.
impl Pipeline {
    /// Keeps the job's state in `store`, under the name `job`.
    pub fn state(self, store: impl StateStore + 'static, job: impl Into<JobId>) -> Self {
        Self { store: Arc::new(store), job: job.into(), has_own_store: true, ..self }
    }

    /// Fails where the stored state is of another target, which otherwise starts a new baseline. Use it where another job
    /// may have the same name.
    pub fn keep_target(self) -> Self {
        Self { keeps_target: true, ..self }
    }

    /// Sets the clock that runs read and wait on.
    pub fn clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { clock, ..self }
    }

    /// Ends a run at its next checkpoint once the token is cancelled. It fails with the code `CANCELLED`.
    pub fn cancel_on(self, cancel: CancellationToken) -> Self {
        Self { cancel, ..self }
    }

    /// Tells `listener` of each step of a run. It is called on the run's task, so it must not block.
    pub fn on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Whether [`Report::log`](crate::Report::log) gives the result of every row that was not unchanged.
    pub fn log_rows(self, log_rows: bool) -> Self {
        Self { log_rows, ..self }
    }

    /// How many creates, how many updates and how many removals a plan shows cell by cell. The default is 20.
    pub fn diff_rows(self, diff_rows: usize) -> Self {
        Self { diff_rows, ..self }
    }

    /// Where a plan of more than 8 MiB is kept while it runs. The default is the system's temporary folder.
    pub fn spill_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { spill_folder: Some(folder.into()), ..self }
    }

    /// The name under which the job's state is kept.
    pub fn job(&self) -> &JobId {
        &self.job
    }

    /// The target as its sink names it, readable and free of secrets.
    pub fn target(&self) -> String {
        self.sink.profile().identity
    }

    /// A new context with the pipeline's clock and cancellation, for work that goes with a run.
    pub fn context(&self) -> Context {
        Context::new(Arc::clone(&self.clock)).cancel_on(self.cancel.clone().cancelled_owned())
    }

    pub(crate) fn env_at(&self, now: Instant) -> Env {
        let mut env = self.env.clone();
        env.now = now;
        env
    }

    /// The same, with the lazy secret if the transform needs it.
    pub(crate) async fn env_with_secret(&self, now: Instant) -> Result<Env> {
        let env = self.env_at(now);
        let is_needed =
            || self.transform.check_env(&env).is_err_and(|all| all.iter().any(|one| one.code == "NO_SECRET"));
        match self.secret_reader.clone().filter(|_| is_needed()) {
            Some(read) => Ok(env.with_secret(offload(move || read()).await?)),
            None => Ok(env),
        }
    }

    pub(crate) fn emit(&self, event: Event) {
        tracing::trace!(?event);
        self.listener.iter().for_each(|listener| listener(event));
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline")
            .field("job", &self.job)
            .field("target", &self.target())
            .field("action", &self.action)
            .field("key", &self.key)
            .finish_non_exhaustive()
    }
}
