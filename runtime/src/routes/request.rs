//! Reads the input and the origin of a call from an HTTP request.

use axum::extract::NestedPath;
use bytes::Bytes;
use http::request::Parts;
use http::{HeaderMap, HeaderName};

use crate::binding::{RequestParts, Route};
use crate::dispatch::is_large;
use crate::handler::{Origin, RequestId, header};
use crate::model::{Answer, Caller, Error, Surface};
use crate::registry::Entry;
use crate::schema::RawInput;

/// Holds `{"key": answer}` for the questions that a handler will ask.
pub const ANSWERS: HeaderName = HeaderName::from_static("onefold-answers");

pub fn input(
    entry: &Entry,
    route: &Route,
    parts: &Parts,
    version: Option<&str>,
    body: Bytes,
) -> Result<RawInput, Error> {
    let (path, query) = (parts.uri.path(), parts.uri.query().unwrap_or_default());
    route.read(&entry.shape().fields, &RequestParts { path, query, headers: &parts.headers, version }, body)
}

pub fn origin(headers: HeaderMap, body_bytes: usize, caller: Caller, id: RequestId) -> Result<Origin, Error> {
    let mut origin = Origin::remote(Surface::Http, caller, headers, id);
    origin.is_counted = is_large(body_bytes);
    if let Some(answers) = header(&origin.headers, &ANSWERS) {
        origin.answers = Answer::all_up_front(answers.as_bytes(), "the header `Onefold-Answers`")?;
    }
    Ok(origin)
}

/// The path at which the program has nested the router. A prefix with a placeholder is not a URL, so it is ignored.
pub fn mount_path(parts: &Parts) -> &str {
    let prefix = parts.extensions.get::<NestedPath>().map(NestedPath::as_str).filter(|path| !path.contains('{'));
    prefix.unwrap_or_default().trim_end_matches('/')
}
