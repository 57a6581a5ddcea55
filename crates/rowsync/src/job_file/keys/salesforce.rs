//! `[target.salesforce]` and `[source.salesforce]`.

use rowsync_salesforce::{
    ApiVersion, AssignmentRules, DuplicateRules, Login, Org, Reserve, SalesforceSink, SalesforceSource, Transport,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Built, SecretAt, SetIf, Site};

/// A Salesforce object to write.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::job_file) struct SalesforceTarget {
    /// The object's API name, such as "Contact" or "Vendor_Record__c".
    object: String,
    /// The API that carries the writes.
    api: Option<Transport>,
    /// Whether writes run assignment rules: false, true, or a rule's id.
    assignment_rules: Option<AssignmentRules>,
    /// What a duplicate rule that only alerts does to a row.
    duplicate_rules: Option<DuplicateRules>,
    /// How many requests are in flight at once.
    concurrency: Option<usize>,
    #[serde(flatten)]
    org: OrgKeys,
}

/// The records of a Salesforce query.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct SalesforceQuery {
    /// A SOQL query.
    query: String,
    /// Whether deleted and archived records are read too.
    #[serde(default)]
    include_deleted: bool,
    #[serde(flatten)]
    org: OrgKeys,
}

#[derive(Deserialize, JsonSchema)]
struct OrgKeys {
    /// The org's My Domain, such as `https://acme.my.salesforce.com`.
    domain: String,
    /// The app's consumer key.
    client_id: Option<SecretAt>,
    /// The app's consumer secret.
    client_secret: Option<SecretAt>,
    /// A user's refresh token, beside `client_secret`. One in a file is replaced there when Salesforce rotates it.
    refresh_token: Option<SecretAt>,
    /// The user to log in as, beside `private_key`.
    username: Option<String>,
    /// The PEM private key of the app's certificate.
    private_key: Option<SecretAt>,
    /// The JWT's audience, such as `https://test.salesforce.com`, beside `private_key`. The default goes by the domain.
    audience: Option<String>,
    /// The API version.
    version: Option<ApiVersion>,
    /// The part of the org's daily requests that a run leaves to others: a count, or a share such as "10%".
    reserve: Option<Reserve>,
}

impl SalesforceTarget {
    pub fn sink(&self, site: &Site<'_>) -> Built<SalesforceSink> {
        Ok(SalesforceSink::new(self.org.org(site)?, &self.object)
            .set_if(self.api, SalesforceSink::api)
            .set_if(self.assignment_rules.clone(), SalesforceSink::assignment_rules)
            .set_if(self.duplicate_rules, SalesforceSink::duplicate_rules)
            .set_if(self.concurrency, SalesforceSink::concurrency))
    }
}

impl SalesforceQuery {
    pub fn source(&self, site: &Site<'_>) -> Built<SalesforceSource> {
        Ok(SalesforceSource::new(self.org.org(site)?, &self.query).include_deleted(self.include_deleted))
    }
}

impl OrgKeys {
    fn org(&self, site: &Site<'_>) -> Built<Org> {
        // A job that is only ever run against the emulator need not name a login.
        let login = match (&self.client_id, &site.host.emulator) {
            (None, Some(_)) => Login::client_credentials("", ""),
            _ => self.login(site)?,
        };
        let real = Org::new(&self.domain, login).map_err(|error| site.under("domain").refuse(&error))?;
        let org = site.host.emulator.as_ref().map_or(real, |(_, emulated)| emulated.clone());
        Ok(org.http(site.host.http.clone()).set_if(self.version, Org::version).set_if(self.reserve, Org::reserve))
    }

    fn login(&self, site: &Site<'_>) -> Built<Login> {
        if self.audience.is_some() && self.private_key.is_none() {
            return Err(site.under("audience").wrong("`audience` is only for a login with `private_key`"));
        }
        let lazy = |key, place: &Option<SecretAt>| place.as_ref().map(|place| place.lazy(key, site));
        let (id, secret) = (lazy("client_id", &self.client_id), lazy("client_secret", &self.client_secret));
        match (id, secret, &self.refresh_token, &self.username, lazy("private_key", &self.private_key)) {
            (Some(id), Some(secret), None, None, None) => Ok(Login::client_credentials(id, secret)),
            (Some(id), None, None, Some(username), Some(key)) => {
                Ok(Login::jwt(id, username, key).set_if(self.audience.as_ref(), Login::audience))
            }
            (Some(id), Some(secret), Some(token), None, None) => {
                let login = Login::refresh_token(id, secret, token.lazy("refresh_token", site));
                Ok(login.set_if(token.writer(site), Login::on_rotation))
            }
            _ => Err(site.wrong(
                "these keys make no login. Give `client_id` with one of: `client_secret`; `username` and \
                 `private_key`; `client_secret` and `refresh_token`",
            )),
        }
    }
}
