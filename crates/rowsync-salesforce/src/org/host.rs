//! The hosts that credentials may be sent to.

use rowsync_core::{Error, Result};
use url::{Host, Url};

/// How a My Domain host ends, in each of Salesforce's clouds.
const MY_DOMAINS: [&str; 4] =
    [".my.salesforce.com", ".my.salesforce.mil", ".my.sfcrmproducts.cn", ".my-salesforce.com"];

/// How the host of an org's pages ends, and how the same org's My Domain does.
const PAGES: [(&str, &str); 4] = [
    (".lightning.force.com", MY_DOMAINS[0]),
    (".my.salesforce-setup.com", MY_DOMAINS[0]),
    (".lightning.crmforce.mil", MY_DOMAINS[1]),
    (".lightning.sfcrmapps.cn", MY_DOMAINS[2]),
];

/// Where an org logs in.
#[derive(Debug, Clone)]
pub(crate) struct Domain {
    url: Url,
    is_emulator: bool,
}

impl Domain {
    /// A My Domain, as its host or as any URL on it.
    pub fn parse(domain: &str) -> Result<Self> {
        let domain = domain.trim();
        let url = if domain.contains("://") { Url::parse(domain) } else { Url::parse(&format!("https://{domain}")) };
        // Only the host is shown, as the rest of a pasted URL can hold a session id.
        let host = url.as_ref().ok().and_then(Url::host_str).unwrap_or_default().to_owned();
        let is_my_domain = MY_DOMAINS.iter().any(|ending| name_before(&host, ending).is_some());
        let advice = match url {
            Ok(url) if is_my_domain && is_plain_https(&url) => return Ok(Self::at(url, false)),
            _ if is_my_domain => format!("Use \"https://{host}\""),
            _ => match meant_by(&host) {
                Some(meant) => format!("It is the address of the org's pages. Use \"https://{meant}\""),
                None => "Copy it from Setup, under My Domain: it looks like \"https://acme.my.salesforce.com\"".into(),
            },
        };
        Err(Error::fix_job("BAD_DOMAIN", format!("the `domain` at {host:?} is not an org's My Domain URL. {advice}")))
    }

    pub fn emulator(url: &str) -> Result<Self> {
        let url = Url::parse(url).ok().filter(is_loopback).map(|url| Self::at(url, true));
        url.ok_or_else(|| Error::fix_job("BAD_DOMAIN", "an emulator's URL must be like http://127.0.0.1:8080"))
    }

    fn at(mut url: Url, is_emulator: bool) -> Self {
        url.set_path("/services/oauth2/token");
        url.set_query(None);
        url.set_fragment(None);
        Self { url, is_emulator }
    }

    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub fn token_url(&self) -> &Url {
        &self.url
    }

    /// The audience that a JWT for this org usually needs.
    pub fn audience(&self) -> String {
        let host = self.url.host_str().unwrap_or_default();
        if !self.is_emulator && !host.ends_with("salesforce.com") {
            return self.origin();
        }
        let is_test = host.contains("--") || host.contains(".sandbox.") || host.contains(".scratch.");
        format!("https://{}.salesforce.com", if is_test { "test" } else { "login" })
    }

    /// Checks the `instance_url` that came with a token, before the token is sent there.
    pub fn check_instance(&self, url: &Url) -> Result<()> {
        let host = url.host_str().unwrap_or_default();
        let mut endings = MY_DOMAINS.into_iter().chain([".salesforce.com"]);
        let trusted = match self.is_emulator {
            true => is_loopback(url),
            false => is_plain_https(url) && endings.any(|ending| name_before(host, ending).is_some()),
        };
        let message = || format!("the login sent the run to {host:?}, which is not this kind of org's host");
        if trusted { Ok(()) } else { Err(Error::reconnect("BAD_INSTANCE_URL", message())) }
    }
}

fn name_before<'a>(host: &'a str, ending: &str) -> Option<&'a str> {
    host.strip_suffix(ending).filter(|name| name.split('.').all(|label| !label.is_empty()))
}

/// The My Domain of the org whose pages are at this host.
fn meant_by(host: &str) -> Option<String> {
    PAGES.iter().find_map(|(pages, ending)| Some(format!("{}{ending}", name_before(host, pages)?)))
}

fn is_plain_https(url: &Url) -> bool {
    url.scheme() == "https" && url.port().is_none() && url.username().is_empty() && url.password().is_none()
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
        && match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_goes_only_to_a_host_of_the_orgs_kind() {
        let (real, emulator) =
            (Domain::parse("a.my.salesforce.com").unwrap(), Domain::emulator("http://[::1]").unwrap());
        let trusts = |domain: &Domain, url: &str| domain.check_instance(&url.parse().unwrap()).is_ok();
        assert!(trusts(&real, "https://b.my.salesforce.com") && trusts(&real, "https://na1.salesforce.com"));
        assert!(!trusts(&real, "http://b.my.salesforce.com") && !trusts(&real, "https://notsalesforce.com"));
        assert!(!trusts(&real, "http://127.0.0.1") && !trusts(&emulator, "https://b.my.salesforce.com"));
    }

    #[test]
    fn a_sandbox_has_its_own_audience() {
        let audience = |host| Domain::parse(host).unwrap().audience();
        assert_eq!(audience("a.my.salesforce.com"), "https://login.salesforce.com");
        assert_eq!(audience("a--uat.sandbox.my.salesforce.com"), "https://test.salesforce.com");
    }
}
