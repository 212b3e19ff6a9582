//! Converts an HTTP request to a call for the dispatcher.

use bytes::Bytes;
use http::HeaderName;
use http::request::Parts;

use crate::binding::Route;
use crate::dispatch::{CallRequest, is_large};
use crate::handler::{Origin, RequestId, header};
use crate::model::{Answer, Caller, Error, Surface};
use crate::registry::Entry;

/// Holds `{"key": answer}` for the questions that a handler will ask.
pub const ANSWERS: HeaderName = HeaderName::from_static("onefold-answers");

/// Reads a request that matches `route`. The headers are moved out of `parts`.
pub fn read(
    entry: &Entry,
    route: Route,
    parts: &mut Parts,
    body: Bytes,
    caller: Caller,
    id: RequestId,
) -> Result<CallRequest, Error> {
    let (path, query) = (parts.uri.path(), parts.uri.query().unwrap_or_default());
    let is_counted = is_large(body.len());
    let input = route.read(&entry.shape().fields, path, query, body)?;
    let mut origin = Origin::remote(Surface::Http, caller, std::mem::take(&mut parts.headers), id);
    origin.is_counted = is_counted;
    if let Some(answers) = header(&origin.headers, &ANSWERS) {
        origin.answers = Answer::all_up_front(answers.as_bytes(), "the header `Onefold-Answers`")?;
    }
    Ok(CallRequest::new(input, origin))
}
