//! An object as a job's target.

use std::sync::Arc;

use async_trait::async_trait;
use rowsync_core::sink::{
    Action, Changes, Description, Field, Journal, Layout, LiveRows, Profile, Select, Target, Totals, WriteSpec,
};
use rowsync_core::{BlankPolicy, Compare, Error, Result, Sink};

use crate::api::Api;
use crate::schema::{Binding, Catalog, Object, id, is_api_name};
use crate::write::{Settings, Writer};
use crate::{AssignmentRules, DuplicateRules, Org, Transport, bulk, query};

/// The records of one Salesforce object, matched by an external id or, for updates, by `Id`.
///
/// A column is a field's API name. `Account__r.Vendor_ID__c` sets a lookup by its parent's external id, and
/// `Lead:Who.Email` does so for a lookup that can point at several objects.
#[derive(Debug, Clone)]
pub struct SalesforceSink {
    org: Org,
    object: String,
    settings: Settings,
}

impl SalesforceSink {
    /// The object with this API name.
    pub fn new(org: Org, object: impl Into<String>) -> Self {
        Self { org, object: object.into().trim().to_owned(), settings: Settings::default() }
    }

    /// The API that carries the writes. By default the size of the plan decides.
    #[must_use]
    pub fn api(mut self, transport: Transport) -> Self {
        self.settings.transport = transport;
        self
    }

    /// Whether writes run assignment rules. By default they do not, so that no record changes its owner.
    #[must_use]
    pub fn assignment_rules(mut self, rules: AssignmentRules) -> Self {
        self.settings.assignment_rules = rules;
        self
    }

    /// What a duplicate rule that only alerts does to a row. By default it rejects it.
    #[must_use]
    pub fn duplicate_rules(mut self, rules: DuplicateRules) -> Self {
        self.settings.duplicate_rules = rules;
        self
    }

    /// The most Collections or composite requests in flight at once: 4 by default. A run that meets a locked record
    /// goes on with one.
    #[must_use]
    pub fn concurrency(mut self, requests: usize) -> Self {
        self.settings.concurrency = requests.max(1);
        self
    }

    /// The most bytes of CSV in one Bulk job. The default is Salesforce's limit, 100 MB, and more is not used.
    #[must_use]
    pub fn bulk_job_bytes(mut self, bytes: usize) -> Self {
        self.settings.job_bytes = bytes.min(bulk::JOB_BYTES);
        self
    }
}

#[async_trait]
impl Sink for SalesforceSink {
    fn profile(&self) -> Profile {
        let mut profile = Profile::new(format!("{} at {}", self.object, self.org.origin));
        profile.actions = Action::KEYED;
        profile.compare = Compare::LastRun;
        profile.blank = BlankPolicy::Leave;
        profile.reads = true;
        profile
    }

    async fn open(&self, spec: &WriteSpec) -> Result<Box<dyn Target>> {
        if !is_api_name(&self.object) {
            let message = format!("{:?} is not an object's API name, such as \"Vendor_Record__c\"", self.object);
            return Err(Error::fix_job("UNKNOWN_OBJECT", message));
        }
        self.settings.check()?;
        let api = Api::new(self.org.clone(), spec.context.clone());
        let mut catalog = Catalog::default();
        catalog.fetch(&api, vec![self.object.clone()]).await?;
        let object = catalog.require(&api, &self.object)?;
        // Asked after a request has succeeded, as a token from before a sandbox's refresh names the old org.
        let identity = api.identity().await?;
        let mut description = object.description(id::short(&identity.organization_id));
        // Only an update can use `Id`. For other actions, automap must not take an export's own ids for it.
        description.fields.retain(|field| spec.action == Action::Update || field.name != "Id");
        let (settings, user) = (self.settings.for_object(&object.name), identity.user_id);
        Ok(Box::new(OpenObject { api, settings, user, catalog, object, description, binding: None }))
    }
}

struct OpenObject {
    api: Api,
    settings: Settings,
    user: String,
    catalog: Catalog,
    object: Arc<Object>,
    description: Description,
    binding: Option<Arc<Binding>>,
}

impl OpenObject {
    fn binding(&self) -> Result<&Arc<Binding>> {
        self.binding.as_ref().ok_or_else(|| Error::fix_job("NOT_BOUND", "call `bind` before reading or writing"))
    }
}

#[async_trait]
impl Target for OpenObject {
    fn describe(&self) -> &Description {
        &self.description
    }

    async fn recover(&mut self, note: &[u8], journal: &mut dyn Journal) -> Result<()> {
        bulk::recover(&self.api, note, journal).await
    }

    async fn bind(&mut self, layout: &Layout) -> Result<Vec<Field>> {
        self.catalog.fetch(&self.api, Binding::parents(&self.object, layout)).await?;
        let binding = self.binding.insert(Arc::new(Binding::new(&self.object, &self.catalog, layout)?));
        if let Some(missing) =
            self.object.unmapped_required(&binding.columns).filter(|_| layout.action == Action::Upsert)
        {
            self.api
                .context
                .note("required_fields", format!("a new record needs {missing}, which the job does not map"));
        }
        Ok(binding.columns.iter().map(|column| column.field.clone()).collect())
    }

    async fn read(&mut self, select: Select<'_>) -> Result<LiveRows> {
        query::read(&self.api, &self.object, self.binding()?, &self.user, select).await
    }

    fn estimate(&self, totals: &Totals) -> u64 {
        self.settings.requests(totals.creates + totals.updates) + self.settings.requests(totals.deletes)
    }

    async fn write(&mut self, plan: &mut dyn Changes, journal: &mut dyn Journal) -> Result<()> {
        if plan.totals().deletes > 0 && !self.object.deletable {
            let message = format!(
                "this user may not delete {} records. Grant that in a permission set, or let `on_removed` mark them",
                self.object.name
            );
            return Err(Error::fix_job("CANNOT_DELETE", message));
        }
        Writer::new(&self.api, &self.settings, self.binding()?).write(plan, journal).await
    }
}
