//! Reads the input and the origin of a call from an HTTP request.

use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use http::request::Parts;

use crate::binding::{ANSWERS, IDEMPOTENCY_KEY, RequestParts, Route};
use crate::dispatch::is_large;
use crate::handler::{Origin, RequestId, header};
use crate::model::{Answer, Caller, Error, Surface};
use crate::registry::Entry;
use crate::schema::RawInput;

pub fn input(
    entry: &Entry,
    route: &Route,
    parts: &Parts,
    version: Option<&str>,
    form: &[(String, String)],
    body: Bytes,
) -> Result<RawInput, Error> {
    let (path, query) = (parts.uri.path(), parts.uri.query().unwrap_or_default());
    route.read(&entry.shape().fields, &RequestParts { path, query, headers: &parts.headers, version, form }, body)
}

pub fn origin(headers: HeaderMap, body_bytes: usize, caller: Caller, id: RequestId) -> Result<Origin, Error> {
    let mut origin = Origin::remote(Surface::Http, caller, headers, id);
    origin.is_counted = is_large(body_bytes);
    if let Some(answers) = header(&origin.headers, &ANSWERS) {
        origin.answers = Answer::all_up_front(answers.as_bytes(), "the header `Onefold-Answers`")?;
    }
    Ok(origin)
}

/// The IETF draft writes the key as a quoted string, and many clients send it bare. Both mean the same key.
pub fn idempotency_key(headers: &HeaderMap) -> Result<Option<Arc<str>>, Error> {
    let mut lines = headers.get_all(IDEMPOTENCY_KEY).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    match (lines.next(), lines.next()) {
        (_, Some(_)) => Err(Error::invalid_input("the header `Idempotency-Key` is given twice; send one")),
        (key, None) => Ok(key.map(|key| serde_json::from_str::<String>(&key).unwrap_or(key.into()).into())),
    }
}
