//! A test's hold on logins, limits, automation and Bulk jobs.

use std::time::Duration;

use serde_json::{Value, json};

use super::automation::{Automation, Rule};
use super::{DuplicateAction, Record, RowError, Salesforce, id};

/// Logins.
impl Salesforce {
    /// A fresh access token, as an application's own token provider would have.
    pub fn access_token(&self) -> String {
        self.org().auth.open_session((self.clock)())
    }

    /// Ends every session, so that each access token given so far meets a 401.
    pub fn revoke_access_tokens(&self) {
        self.org().auth.sessions.clear();
    }

    /// How long an access token lasts without being used. The default is two hours; zero makes every call a 401.
    pub fn set_session_timeout(&self, timeout: Duration) {
        self.org().auth.idle_limit = timeout;
    }

    /// From now on each refresh gives a new refresh token, and using an old one revokes them all.
    pub fn rotate_refresh_tokens(&self) {
        self.org().auth.rotate = true;
    }

    /// The refresh token that would be accepted now, if any.
    pub fn refresh_token(&self) -> Option<String> {
        self.org().auth.refresh_token.clone()
    }

    /// Revokes the refresh token and every access token.
    pub fn revoke_refresh_token(&self) {
        self.org().auth.refresh_token = None;
        self.revoke_access_tokens();
    }

    /// Moves the org: logins give `url` as `instance_url`, and API calls to any other `Host` meet a 401. The
    /// emulator's own URL with `localhost` for `127.0.0.1` is such a second address.
    pub fn set_instance_url(&self, url: &str) {
        self.org().auth.instance_url = Some(url.to_owned());
    }

    /// Makes the org a sandbox, whose JWT audience is `https://test.salesforce.com` and not
    /// `https://login.salesforce.com`.
    pub fn set_sandbox(&self, sandbox: bool) {
        self.org().auth.sandbox = sandbox;
    }

    /// The org id that a login reports in its `id` URL.
    pub fn org_id(&self) -> String {
        self.org().auth.org_id.clone()
    }

    /// Puts a new org at the same address, as refreshing a sandbox does: another org id, the same schema and users,
    /// and no records, jobs or sessions.
    pub fn refresh_sandbox(&self) {
        let mut org = self.org();
        org.auth.org_id = id::make("00D", id::slot(&org.auth.org_id).unwrap_or_default() + 1);
        org.auth.sessions.clear();
        org.bulk.forget_jobs();
        for table in org.store.tables.iter_mut().filter(|table| table.object.name != "User") {
            for slot in 0..table.next_slot() {
                table.put(slot, None);
            }
        }
    }
}

/// Limits.
impl Salesforce {
    /// The API calls counted against the daily limit. A composite is one; logins and refused calls are none.
    pub fn api_usage(&self) -> usize {
        self.org().usage.used
    }

    /// Sets the calls used so far and the daily limit, which starts at 100,000. A call stops counting after 24 hours.
    pub fn set_api_usage(&self, used: usize, max: usize) {
        self.org().usage.set(used, max, (self.clock)());
    }

    /// Makes every second `Sforce-Limit-Info` report this many calls too few, as a real org's count jumps about.
    pub fn set_api_usage_lag(&self, calls: usize) {
        self.org().usage.lag = calls;
    }

    /// The most records in a page of query results. The default and maximum is 2,000.
    pub fn set_page_size(&self, records: usize) {
        self.org().cursors.page_size = records.clamp(1, 2000);
    }

    /// Fails every row of a Collections call or Bulk chunk of more than `rows` rows with an Apex CPU limit.
    pub fn limit_chunk_rows(&self, rows: usize) {
        self.org().automation.chunk_limit = Some(rows);
    }

    /// As [`limit_chunk_rows`](Self::limit_chunk_rows), but summed over a composite. The subrequest that passes the
    /// limit reports it, and all others are undone with `PROCESSING_HALTED`.
    pub fn limit_transaction_rows(&self, rows: usize) {
        self.org().automation.transaction_limit = Some(rows);
    }
}

/// Automation.
impl Salesforce {
    /// Fails each create or update after which `breaks` holds, with `FIELD_CUSTOM_VALIDATION_EXCEPTION`.
    pub fn add_validation_rule(&self, object: &str, message: &str, breaks: impl Fn(&Record) -> bool + Send + 'static) {
        let error = RowError::new("FIELD_CUSTOM_VALIDATION_EXCEPTION", message);
        self.add_trigger(object, move |record| if breaks(record) { Err(error.clone()) } else { Ok(()) });
    }

    /// Shows `trigger` each record that the API is about to create or update, and fails the row with any error
    /// that it returns. It runs inside the org, so it must not call back into it.
    pub fn add_trigger(&self, object: &str, trigger: impl FnMut(&Record) -> Result<(), RowError> + Send + 'static) {
        self.add_rule(object, Rule::Trigger(Box::new(trigger)));
    }

    /// Treats two records with the same `field` as duplicates.
    pub fn add_duplicate_rule(&self, object: &str, field: &str, action: DuplicateAction) {
        let mut org = self.org();
        let (table, position) = org.field(object, field);
        org.store.tables[table].index(position);
        org.automation.rules.push((table, Rule::Duplicate(position, action)));
    }

    /// Gives each created or updated record to a new user, whose id is returned, unless the request has
    /// `Sforce-Auto-Assign: FALSE`. A Bulk job runs the rule only if it has an `assignmentRuleId`.
    pub fn add_assignment_rule(&self, object: &str) -> String {
        let user = json!({"Username": format!("assignee{}@example.com", self.count("User"))});
        let user = self.insert("User", user).expect("a user needs only an unused name");
        self.add_rule(object, Rule::Assign(user.clone()));
        user
    }

    fn add_rule(&self, object: &str, rule: Rule) {
        let mut org = self.org();
        let table = org.table(object);
        org.automation.rules.push((table, rule));
    }

    /// Fails the record with this id, and its children, with `UNABLE_TO_LOCK_ROW` in the next `attempts` Collections
    /// calls or Bulk chunks that touch them.
    pub fn lock_record(&self, id: &str, attempts: usize) {
        self.org().automation.locks.insert(id::to_18(id).unwrap_or_default(), attempts);
    }

    /// Removes every rule, trigger, lock and governor limit.
    pub fn clear_automation(&self) {
        self.org().automation = Automation::default();
    }
}

/// Bulk jobs.
impl Salesforce {
    /// Every ingest job that has not been deleted, oldest first, as a poll would show it.
    pub fn bulk_jobs(&self) -> Vec<Value> {
        self.org().bulk.infos()
    }

    /// The poll at which jobs closed from now on are complete; the default is the third. Earlier polls each save a
    /// share of the rows. A job that nobody polls completes after as many minutes.
    pub fn set_bulk_polls(&self, polls: u32) {
        self.org().bulk.polls = polls.max(1);
    }

    /// The largest upload in bytes, after unpacking. The default is 100,000,000.
    pub fn set_bulk_size_limit(&self, bytes: usize) {
        self.org().bulk.size_limit = bytes;
    }

    /// Whether an upload may be gzipped, which Salesforce does not promise. By default it may.
    pub fn set_bulk_gzip(&self, accepted: bool) {
        self.org().bulk.gzip = accepted;
    }

    /// Makes the next job that is closed fail with `message` after `rows` rows, which stay saved.
    pub fn fail_next_bulk_job(&self, rows: usize, message: &str) {
        self.org().bulk.next.failure = Some((rows, message.to_owned()));
    }

    /// Leaves the first `rows` rows of the next job that is closed out of every result file.
    pub fn lose_next_bulk_results(&self, rows: usize) {
        self.org().bulk.next.unreported = rows;
    }

    /// Runs every closed job to its end now.
    pub fn finish_bulk_jobs(&self) {
        self.org().finish_jobs((self.clock)(), |_| true);
    }
}
