//! Converts a reply to an HTTP response.

use axum::body::Body;
use axum::response::Response;
use http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderName, HeaderValue, StatusCode};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::binding::HttpOutput;
use crate::handler::{HeaderList, Reply};
use crate::model::{Error, File};
use crate::registry::Entry;

pub fn of(entry: &Entry, mut reply: Reply) -> Result<Response, Error> {
    let (status, headers) = (entry.status(), std::mem::take(&mut reply.headers).0);
    let mut response = match entry.shape().returns.http() {
        HttpOutput::Empty if matches!(status, 204 | 205) => Response::new(Body::empty()),
        HttpOutput::Empty | HttpOutput::Json => {
            typed(const { HeaderValue::from_static("application/json") }, reply.into_json().into())
        }
        HttpOutput::File => file(reply.file()?),
    };
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::OK);
    if !headers.is_empty() {
        add_headers(&mut response, headers);
    }
    Ok(response)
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

fn file(file: File) -> Response {
    let mut response = with_type("application/octet-stream", file.data);
    let name = file.name.map(|name| {
        let ascii_name: String =
            name.chars().map(|c| if c.is_ascii_alphanumeric() || "-_. ".contains(c) { c } else { '_' }).collect();
        format!("inline; filename=\"{ascii_name}\"; filename*=UTF-8''{}", utf8_percent_encode(&name, NON_ALPHANUMERIC))
    });
    let headers = [
        (CONTENT_TYPE, Some(file.media_type)),
        (CONTENT_DISPOSITION, name),
        // A file may contain untrusted HTML or SVG, which must not run scripts with this server's origin.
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
