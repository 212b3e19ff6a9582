//! Converts a reply to an HTTP response.

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http::header::{
    CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, LOCATION, RETRY_AFTER, VARY, X_CONTENT_TYPE_OPTIONS,
};
use http::request::Parts;
use http::{HeaderName, HeaderValue, StatusCode, Version};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::binding::{HttpOutput, PROBLEM_JSON, ProblemDocument};
use crate::handler::{HeaderList, Reply};
use crate::model::{Code, Error, Job, Kind, OCTET_STREAM};
use crate::registry::Entry;
use crate::text::{Screen, as_text};

/// The response for an output that is whole in memory.
pub fn of(entry: &Entry, mut reply: Reply) -> Result<Response, Error> {
    let headers = std::mem::take(&mut reply.headers);
    let response = match entry.shape().returns.http() {
        HttpOutput::Empty if matches!(entry.status(), 204 | 205) => Response::new(Body::empty()),
        HttpOutput::Empty | HttpOutput::Json | HttpOutput::Items => {
            typed(const { HeaderValue::from_static("application/json") }, reply.into_json().into())
        }
        HttpOutput::File | HttpOutput::Download => {
            let file = reply.file()?;
            let disposition = file.name().map(|name| format!("inline; {}", file_name_parameters(name)));
            file_head(file.media_type(), disposition).map(|_| file.data.into())
        }
    };
    Ok(succeeded(response, entry, headers))
}

/// The response for `Accept: text/plain`.
pub fn text(entry: &Entry, mut reply: Reply) -> Result<Response, Error> {
    if matches!(entry.status(), 204 | 205) {
        return of(entry, reply);
    }
    let text = as_text(&reply, entry.shape().returns, Screen::default(), &mut |_| Ok(None))?;
    Ok(succeeded(plain_text(text), entry, std::mem::take(&mut reply.headers)))
}

/// A browser must not guess that users' text is a page.
pub fn plain_text(text: impl Into<Body>) -> Response {
    let mut response = with_type("text/plain; charset=utf-8", text);
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// The response for a job that has been stored. `jobs` is the path under which it can be read.
pub fn accepted(entry: &Entry, mut reply: Reply, jobs: Option<String>) -> Result<Response, Error> {
    let (id, headers) = (reply.parse::<Job>()?.id, std::mem::take(&mut reply.headers));
    let mut response = with_type("application/json", reply.into_json());
    set_headers(&mut response, [(LOCATION, jobs.map(|path| format!("{path}/{id}")))]);
    Ok(succeeded(response, entry, headers))
}

pub fn problem(error: &Error) -> Response {
    let mut response = with_type(PROBLEM_JSON, serde_json::to_vec(&ProblemDocument::of(error)).unwrap_or_default());
    *response.status_mut() = error.status();
    if matches!(error.code(), Code::RateLimited | Code::Unavailable) {
        let seconds = error.data().and_then(|data| data["retry_after"].as_u64());
        response.headers_mut().insert(RETRY_AFTER, seconds.unwrap_or(1).into());
    }
    response
}

/// Sets the route's status, and adds the headers of the call.
pub fn succeeded(mut response: Response, entry: &Entry, HeaderList(headers): HeaderList) -> Response {
    *response.status_mut() = StatusCode::from_u16(entry.status()).unwrap_or(StatusCode::OK);
    if !headers.is_empty() {
        add_headers(&mut response, headers);
        // Only such headers can make a cache keep the response.
        if entry.kind == Kind::Query && !entry.streams() && !entry.returns_file() {
            response.headers_mut().append(VARY, HeaderValue::from_static("Accept"));
        }
    }
    response
}

/// Skips the headers that the response already has, and those that only Onefold may write.
fn add_headers(response: &mut Response, mut headers: Vec<(HeaderName, HeaderValue)>) {
    let existing = response.headers_mut();
    headers.retain(|(name, _)| !existing.contains_key(name) && !HeaderList::is_reserved(name));
    for (name, value) in headers {
        existing.append(name, value);
    }
}

pub fn with_type(media_type: &'static str, body: impl Into<Body>) -> Response {
    typed(HeaderValue::from_static(media_type), body.into())
}

fn typed(media_type: HeaderValue, body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
}

/// The name as plain ASCII for old clients, and then in full, as RFC 6266 defines it.
pub fn file_name_parameters(name: &str) -> String {
    let ascii: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() || "-_. ".contains(c) { c } else { '_' }).collect();
    format!("filename=\"{ascii}\"; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

/// A response with the headers of a file, and no body yet.
pub fn file_head(media_type: &str, disposition: Option<String>) -> Response {
    let mut response = with_type(OCTET_STREAM, Body::empty());
    let headers = [
        (CONTENT_TYPE, Some(media_type.into())),
        (CONTENT_DISPOSITION, disposition),
        // A file may contain untrusted HTML or SVG, which must not run scripts with this server's origin.
        (CONTENT_SECURITY_POLICY, Some("sandbox".into())),
        (X_CONTENT_TYPE_OPTIONS, Some("nosniff".into())),
    ];
    set_headers(&mut response, headers);
    response
}

/// Skips a value that is missing, or cannot stand in a header.
pub fn set_headers(response: &mut Response, headers: impl IntoIterator<Item = (HeaderName, Option<String>)>) {
    let valid = headers.into_iter().filter_map(|(name, value)| Some((name, HeaderValue::try_from(value?).ok()?)));
    valid.for_each(|(name, value)| drop(response.headers_mut().insert(name, value)));
}

/// HTTP/1.0 ends a body of unknown length by closing the connection, which is also how a failure looks.
pub fn check_can_break_off(request: &Parts) -> Result<(), Error> {
    let message = "in HTTP/1.0, a response of unknown length that breaks off looks complete; use HTTP/1.1, which in \
    nginx is `proxy_http_version 1.1`";
    if request.version <= Version::HTTP_10 { Err(Error::invalid_input(message)) } else { Ok(()) }
}

/// A body of unknown length. After an error, hyper closes the connection without the last chunk.
pub fn streamed(pieces: impl Stream<Item = Result<Bytes, Error>> + Send + 'static) -> Body {
    Body::from_stream(pieces.or_else(async |error| {
        // hyper sends what it has buffered only when the body makes it wait.
        tokio::task::yield_now().await;
        Err(error)
    }))
}
