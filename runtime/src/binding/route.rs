//! Binds fields to the path, query string and body of an HTTP request.

use std::fmt;

use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::Fields;
use super::field::placeholder_problem;
use crate::model::Error;
use crate::schema::{Json, PathField, RawInput};

/// The characters to percent-encode: all except the unreserved characters of RFC 3986.
pub(super) const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub method: &'static str,
    pub path: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Path,
    Query,
    Body,
}

/// The request that carries an input.
#[derive(Clone, Debug)]
pub struct HttpCall {
    /// The path and query string, percent-encoded.
    pub target: String,
    pub body: Option<String>,
}

impl Route {
    pub fn has_body(&self) -> bool {
        !matches!(self.method, "GET" | "DELETE")
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &'static str> {
        self.path.split('/').filter_map(placeholder)
    }

    pub fn place(&self, field: &str) -> Place {
        match self.placeholders().any(|name| name == field) {
            true => Place::Path,
            false if self.has_body() => Place::Body,
            false => Place::Query,
        }
    }

    pub fn problems(&self, fields: &Fields) -> Vec<String> {
        let names: Vec<_> = self.placeholders().collect();
        let problem = |(at, name): (usize, &&str)| match names[..at].contains(name) {
            true => Some(format!("`{{{name}}}` stands twice in `{self}`")),
            false => placeholder_problem(name, fields),
        };
        names.iter().enumerate().filter_map(problem).collect()
    }

    /// Reads the input from a request whose path matched this route.
    pub fn read(&self, fields: &Fields, path: &str, query: &str, body: Bytes) -> Result<RawInput, Error> {
        let is_blank = body.trim_ascii().is_empty();
        if self.has_body() && !query.is_empty() {
            let name = query.split(['=', '&']).next().unwrap_or_default();
            return Err(Error::invalid_input(format!(
                "`{name}`: {} takes its fields in a JSON body, not the query",
                self.method
            )));
        }
        if !self.has_body() && !is_blank {
            return Err(Error::invalid_input(format!("{} takes its fields in the query, not a body", self.method)));
        }
        if !is_blank && !self.path.contains('{') {
            return Ok(RawInput::Strict(body));
        }
        let is_written_as = |name, value: &Json, text: &str| fields.write(name, value).is_some_and(|all| all == [text]);
        if !is_blank {
            let field = |(name, text): (_, String)| {
                let readings = [Some(Json::String(text.clone())), Json::parse(text.as_bytes(), 0).ok()];
                let repeats =
                    readings.into_iter().flatten().filter(|value| is_written_as(name, value, &text)).collect();
                PathField { name, text, repeats }
            };
            return Ok(RawInput::WithPath(body, self.path_fields(path)?.into_iter().map(field).collect()));
        }
        let mut members = fields.read(query_pairs(query)?);
        for (name, text) in self.path_fields(path)? {
            members.retain(|(key, value)| key != name || !is_written_as(name, value, &text));
            if members.iter().any(|(key, _)| key == name) {
                return Err(RawInput::conflict_with_path(name));
            }
            members.push((name.into(), Json::Text(text)));
        }
        if !self.has_body() {
            fields.fill_empty_lists(&mut members);
        }
        Ok(RawInput::Fields(Json::Object(members)))
    }

    /// The name and the decoded text of each placeholder.
    fn path_fields(&self, path: &str) -> Result<Vec<(&'static str, String)>, Error> {
        let mut rest = path;
        let field = |pattern: &'static str| {
            let segment;
            (segment, rest) = rest.split_once('/').filter(|_| !pattern.starts_with("{*")).unwrap_or((rest, ""));
            placeholder(pattern).map(|name| Ok((name, decoded(name, segment)?)))
        };
        self.path.split('/').filter_map(field).collect()
    }

    /// Builds the request for an input, or explains why this route cannot carry it.
    pub fn write(&self, fields: &Fields, input: &Json) -> Result<HttpCall, String> {
        let texts = |name: &str, value: &Json| {
            fields.write(name, value).ok_or_else(|| format!("`{name}`: a path or a query has no way to say {value}"))
        };
        let segment = |pattern: &str| {
            let Some(name) = placeholder(pattern) else { return Ok(pattern.to_owned()) };
            let value = input.get(name).ok_or_else(|| format!("`{name}`: missing, and the path needs it"))?;
            match &texts(name, value)?[..] {
                [text] if !text.is_empty() => Ok(utf8_percent_encode(text, ESCAPED).to_string()),
                _ => Err(format!("`{name}`: a path has no way to say {value}")),
            }
        };
        let path = self.path.split('/').map(segment).collect::<Result<Vec<_>, _>>()?.join("/");
        let others = input.members().iter().filter(|(name, _)| self.place(name) != Place::Path);
        match (self.has_body(), input) {
            (true, Json::Object(_)) => {
                Ok(HttpCall { target: path, body: Some(Json::Object(others.cloned().collect()).to_string()) })
            }
            (true, _) => Ok(HttpCall { target: path, body: Some(input.to_string()) }),
            (false, Json::Object(_)) => {
                let mut pairs = Vec::new();
                for (name, value) in others {
                    let pair = |text: &String| {
                        [name, text].map(|part| utf8_percent_encode(part, ESCAPED).to_string()).join("=")
                    };
                    pairs.extend(texts(name, value)?.iter().map(pair));
                }
                let query = pairs.join("&");
                Ok(HttpCall { target: if query.is_empty() { path } else { format!("{path}?{query}") }, body: None })
            }
            (false, _) => Err("a query can only hold an object's fields".into()),
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

fn placeholder(segment: &str) -> Option<&str> {
    Some(segment.strip_prefix('{')?.strip_suffix('}')?.trim_start_matches('*'))
}

/// Parses a query string. The `form_urlencoded` crate would silently replace invalid UTF-8 with U+FFFD.
fn query_pairs(query: &str) -> Result<Vec<(String, String)>, Error> {
    let pair = |pair: &str| {
        let pair = pair.replace('+', " ");
        let (name, text) = pair.split_once('=').unwrap_or((&pair, ""));
        Ok((decoded(name, name)?, decoded(name, text)?))
    };
    query.split('&').filter(|pair| !pair.is_empty()).map(pair).collect()
}

pub(super) fn decoded(name: &str, encoded: &str) -> Result<String, Error> {
    let text = percent_decode_str(encoded).decode_utf8();
    text.map(String::from).map_err(|_| Error::invalid_input(format!("`{name}`: its percent-encoding is not UTF-8")))
}
