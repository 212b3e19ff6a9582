//! The HTTP surface: a request as the dispatcher takes it, and its reply as a response.

mod problem;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use http::request::Parts;
use http::{HeaderName, HeaderValue, StatusCode};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

pub use self::problem::{PROBLEM_JSON, Problem, SLOW_BODY};
use crate::binding::Route;
use crate::dispatch::Request;
use crate::handler::{Origin, Reply, RequestId, header};
use crate::model::{Answer, Caller, Error, File, Surface};
use crate::registry::{Entry, Output};

/// Holds `{"key": answer}` for the questions that a handler will ask.
pub const ANSWERS: HeaderName = HeaderName::from_static("onefold-answers");

/// Reads a request whose path and method are those of `route`, and takes its headers.
pub fn read(
    entry: &Entry,
    route: Route,
    parts: &mut Parts,
    body: Bytes,
    caller: Caller,
    id: RequestId,
    max_depth: usize,
) -> Result<Request, Error> {
    let (path, query) = (parts.uri.path(), parts.uri.query().unwrap_or_default());
    let input = route.read(&entry.shape().fields, path, query, body, max_depth)?;
    let mut origin = Origin::remote(Surface::Http, caller, std::mem::take(&mut parts.headers), id);
    if let Some(answers) = header(&origin.headers, &ANSWERS) {
        origin.answers = Answer::all_up_front(answers.as_bytes(), "the header `Onefold-Answers`")?;
    }
    Ok(Request::new(input, origin))
}

pub fn response(entry: &Entry, reply: Reply) -> Result<Response, Error> {
    let mut response = match (entry.status(), entry.shape().returns) {
        (204 | 205, _) => Response::new(Body::empty()),
        (_, Output::File) => file(serde_json::from_slice(&reply.json)?),
        _ => with_type("application/json", reply.json),
    };
    *response.status_mut() = StatusCode::from_u16(entry.status()).unwrap_or(StatusCode::OK);
    Ok(response)
}

#[inline]
pub fn with_type(media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

fn file(file: File) -> Response {
    let mut response = with_type("application/octet-stream", file.data);
    let name = file.name.map(|name| {
        let plain: String =
            name.chars().map(|c| if c.is_ascii_alphanumeric() || "-_. ".contains(c) { c } else { '_' }).collect();
        format!("inline; filename=\"{plain}\"; filename*=UTF-8''{}", utf8_percent_encode(&name, NON_ALPHANUMERIC))
    });
    let headers = [
        (CONTENT_TYPE, Some(file.media_type)),
        (CONTENT_DISPOSITION, name),
        // A file may be anybody's HTML or SVG, which must not run as this server's own page.
        (CONTENT_SECURITY_POLICY, Some("sandbox".into())),
        (X_CONTENT_TYPE_OPTIONS, Some("nosniff".into())),
    ];
    for (name, value) in headers {
        if let Some(value) = value.and_then(|value| HeaderValue::try_from(value).ok()) {
            response.headers_mut().insert(name, value);
        }
    }
    response
}
