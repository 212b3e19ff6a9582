//! Binds input fields to the headers of a request, and output fields to those of its response.

use http::header::{ETAG, LOCATION};
use http::{HeaderMap, HeaderName, HeaderValue};

use super::Fields;
use super::entity_tag::entity_tag;
use super::field::scalar_problem;
use super::percent::encoded;
use crate::model::{Error, each_member};

const IF_MATCH: &str = "If-Match";

/// The options `header(..)` and `if_match`.
#[derive(Clone, Copy, Debug, Default)]
pub struct RequestHeaders {
    /// Each field, and its header.
    pub plain: &'static [(&'static str, &'static str)],
    pub if_match: Option<&'static str>,
}

/// The options `location` and `etag`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResponseHeaders {
    pub location: Option<&'static str>,
    pub etag: Option<&'static str>,
}

impl RequestHeaders {
    pub fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.if_match.is_none()
    }

    /// Each field, and its header.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        self.plain.iter().copied().chain(self.if_match.map(|field| (field, IF_MATCH)))
    }

    pub fn binds(&self, header: &HeaderName) -> bool {
        self.iter().any(|(_, name)| name.eq_ignore_ascii_case(header.as_str()))
    }

    pub fn problems(&self, fields: &Fields) -> Vec<String> {
        let all: Vec<_> = self.iter().collect();
        let problem = |(at, &(field, header)): (usize, &(&str, &str))| match all[..at]
            .iter()
            .find(|earlier| earlier.0 == field || earlier.1.eq_ignore_ascii_case(header))
        {
            Some((other, _)) if *other != field => Some(format!("`{header}` fills both `{other}` and `{field}`")),
            Some(_) => Some(format!("`{field}` comes from two headers; keep one")),
            None => scalar_problem(if header == IF_MATCH { "if_match" } else { "header" }, field, fields, "input"),
        };

        all.iter().enumerate().filter_map(problem).collect()
    }

    /// The text of a field that comes from a header. `version` is what one tag of `If-Match` stands for.
    pub(super) fn read(header: &str, headers: &HeaderMap, version: Option<&str>) -> Result<Option<String>, Error> {
        if header == IF_MATCH {
            return Ok(version.map(String::from));
        }
        let mut lines = headers.get_all(header).iter().map(|line| str::from_utf8(line.as_bytes()));
        match (lines.next(), lines.next()) {
            (None, _) => Ok(None),
            (Some(Ok(text)), None) => Ok(Some(text.into())),
            (Some(Err(_)), None) => Err(Error::invalid_input(format!("the header `{header}` is not UTF-8"))),
            (Some(_), Some(_)) => Err(Error::invalid_input(format!("the header `{header}` is given twice; send one"))),
        }
    }

    /// The inverse of [`Self::read`]. Returns `None` if a header would change the text.
    pub(super) fn write(header: &str, text: &str) -> Option<String> {
        match header {
            IF_MATCH => Some(entity_tag(text)),
            _ => (!text.is_empty() && text.trim() == text && !text.contains(char::is_control)).then(|| text.into()),
        }
    }
}

impl ResponseHeaders {
    pub fn is_empty(&self) -> bool {
        self.location.is_none() && self.etag.is_none()
    }

    /// `fields` are those of the output.
    pub fn problems(&self, fields: &Fields) -> Vec<String> {
        let named = self.placeholders().map(|(name, _)| ("location", name)).chain(self.etag.map(|name| ("etag", name)));
        named.filter_map(|(option, name)| scalar_problem(option, name, fields, "output")).collect()
    }

    /// The headers for an output. A header is left out if one of its fields is missing or null. `prefix` is the path at
    /// which the app is mounted.
    pub fn write(&self, output: &[u8], prefix: &str) -> impl Iterator<Item = (HeaderName, HeaderValue)> + use<> {
        let location = self.location.and_then(|template| {
            let head = template.split('{').next().unwrap_or_default();
            let start = format!("{}{head}", if head.starts_with('/') && !head.starts_with("//") { prefix } else { "" });
            self.placeholders().try_fold(start, |url, (name, after)| {
                // As a segment, one of these would lead to another path.
                let is_segment = |text: &String| url.contains(['?', '#']) || !matches!(&**text, "" | "." | "..");
                Some(format!("{url}{}{after}", encoded(&member_text(output, name).filter(is_segment)?)))
            })
        });
        let tag = self.etag.and_then(|name| member_text(output, name)).map(|text| entity_tag(&text));

        [(LOCATION, location), (ETAG, tag)].into_iter().filter_map(|(name, text)| Some((name, text?.try_into().ok()?)))
    }

    /// Each field of the location, with the text that follows it.
    fn placeholders(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let pieces = self.location.unwrap_or_default().split('{').skip(1);
        pieces.filter_map(|piece| piece.trim_start_matches('*').split_once('}'))
    }
}

/// A member of a JSON object: a string without its quotes, or anything else as it is written.
fn member_text(object: &[u8], name: &str) -> Option<String> {
    let mut found = None;
    each_member(object, |key, value| found = found.or((key == name).then(|| value.get()))).ok()?;
    found.filter(|json| *json != "null").map(|json| serde_json::from_str(json).unwrap_or_else(|_| json.into()))
}
