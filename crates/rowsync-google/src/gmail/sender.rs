//! Who a message is from. Gmail's `from:` also matches display names, so a search proves nothing.

use super::message::Message;

pub(super) fn is_address(text: &str) -> bool {
    let is_plain = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || ".-_+'=&%".contains(c));
    text.split_once('@').is_some_and(|(name, domain)| is_plain(name) && is_plain(domain))
}

pub(super) fn is_from(message: &Message, address: &str) -> bool {
    let [from] = message.headers("From").collect::<Vec<_>>()[..] else { return false };
    let from = bare(from);
    let named =
        from.trim().strip_suffix('>').and_then(|rest| rest.split_once('<')).filter(|(name, _)| !name.contains(','));
    named.map_or(&*from, |(_, inside)| inside).trim().eq_ignore_ascii_case(address)
}

/// Whether Gmail confirmed the address's domain. Its own findings are the topmost, and any below are the sender's word.
pub(super) fn is_verified(message: &Message, address: &str) -> bool {
    let findings = bare(message.headers("Authentication-Results").next().unwrap_or_default()).to_lowercase();
    let Some(("mx.google.com", findings)) = findings.trim().split_once(';') else { return false };
    let domain = domain(address).to_lowercase();
    let is_within = |inner: &str, outer: &str| inner == outer || inner.ends_with(&format!(".{outer}"));
    let confirms = |finding: &str| {
        let mut words = finding.split_whitespace();
        let properties: &[&str] = match words.next() {
            Some("dmarc=pass") => &["header.from"],
            Some("dkim=pass") => &["header.i", "header.d"],
            Some("spf=pass") => &["smtp.mailfrom"],
            _ => &[],
        };
        let proven = words.filter_map(|word| word.split_once('=')).filter(|(name, _)| properties.contains(name));
        proven
            .map(|(_, value)| self::domain(value))
            .any(|proven| is_within(&domain, proven) || is_within(proven, &domain))
    };
    findings.split(';').any(confirms)
}

fn domain(address: &str) -> &str {
    address.rsplit('@').next().unwrap_or_default()
}

/// A header without its quoted text and its comments, in which a sender can write anything.
fn bare(header: &str) -> String {
    let (mut quoted, mut escaped, mut depth) = (false, false, 0_usize);
    let is_outside = |c: &char| {
        let was_outside = !quoted && depth == 0;
        match c {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = !was_outside,
            '"' if depth == 0 => quoted = !quoted,
            '(' if !quoted => depth += 1,
            ')' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && !quoted && depth == 0
    };
    header.chars().filter(is_outside).collect()
}
