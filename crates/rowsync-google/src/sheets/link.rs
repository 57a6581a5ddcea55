//! The ways in which people name a spreadsheet.

use rowsync_core::{Error, Result};
use rowsync_http::Url;

/// A spreadsheet's id, and the tab's if the URL has one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Link {
    pub id: String,
    pub gid: Option<u32>,
}

impl Link {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let link = if is_id(text) { Some(Self { id: text.to_owned(), gid: None }) } else { Self::in_url(text) };
        match link {
            Some(link) if link.id == "e" || link.id.starts_with("2PACX-") => Err(Error::fix_job(
                "PUBLISHED_LINK",
                "a link from \"Publish to web\" does not say which spreadsheet it shows. Open the spreadsheet itself, \
                 and give the URL in the address bar",
            )),
            Some(link) => Ok(link),
            None => Err(Error::fix_job(
                "BAD_SPREADSHEET",
                "`spreadsheet` is neither an id nor a URL such as https://docs.google.com/spreadsheets/d/ID/edit. Open \
                 the spreadsheet, and give the URL in the address bar",
            )),
        }
    }

    fn in_url(text: &str) -> Option<Self> {
        let url = Url::parse(text).or_else(|_| Url::parse(&format!("https://{text}"))).ok()?;
        url.host_str().filter(|host| host.ends_with(".google.com"))?;
        let parameter = |name: &str| {
            let mut pairs = [url.fragment(), url.query()].into_iter().flatten().flat_map(|part| part.split('&'));
            pairs.find_map(|pair| pair.strip_prefix(name))
        };
        let in_path = url.path_segments()?.skip_while(|segment| *segment != "d").nth(1);
        let id = in_path.or(parameter("key=")).or(parameter("id=")).filter(|id| is_id(id))?;
        Some(Self { id: id.to_owned(), gid: parameter("gid=").and_then(|gid| gid.parse().ok()) })
    }
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_gives_the_id() {
        for (text, gid) in [
            (" 1a_B-c ", None),
            ("https://docs.google.com/spreadsheets/d/1a_B-c", None),
            ("docs.google.com/spreadsheets/d/1a_B-c/edit?usp=sharing", None),
            ("https://docs.google.com/spreadsheets/d/1a_B-c/edit#gid=0", Some(0)),
            ("https://docs.google.com/spreadsheets/d/1a_B-c/edit?gid=7#gid=9&range=A1", Some(9)),
            ("https://docs.google.com/spreadsheets/u/1/d/1a_B-c/htmlview?gid=7", Some(7)),
            ("https://docs.google.com/a/example.org/spreadsheets/d/1a_B-c/edit", None),
            ("https://docs.google.com/spreadsheet/ccc?key=1a_B-c#gid=3", Some(3)),
            ("https://drive.google.com/open?id=1a_B-c", None),
        ] {
            assert_eq!(Link::parse(text), Ok(Link { id: "1a_B-c".into(), gid }), "{text}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "My roster", "https://example.com/spreadsheets/d/1a", "https://docs.google.com/spreadsheets/"]
        {
            assert_eq!(Link::parse(text).unwrap_err().code(), "BAD_SPREADSHEET", "{text}");
        }
    }
}
