//! Reads a request's body, within the limits on its type, size and time.

use std::fmt::Display;
use std::pin::pin;

use bytes::Bytes;
use bytesize::ByteSize;
use futures_util::FutureExt;
use http::StatusCode;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::request::Parts;
use http_body_util::BodyExt;
use hyper::body::Body;

use crate::handler::header;
use crate::model::{Error, Settings};

/// A request body: either hyper's own type or axum's boxed wrapper.
pub trait Incoming: Body<Data = Bytes, Error: Display> + Unpin {}

impl<B: Body<Data = Bytes, Error: Display> + Unpin> Incoming for B {}

pub async fn read(parts: &Parts, body: &mut impl Incoming, settings: &Settings) -> Result<Bytes, Error> {
    let media_type = header(&parts.headers, &CONTENT_TYPE);
    if body.is_end_stream() && (parts.method.is_safe() || media_type.is_none()) {
        return Ok(Bytes::new());
    }
    // Requiring JSON prevents CSRF: a page on another site can send a form or plain text without a preflight, but not
    // JSON.
    let not_json = || Error::unsupported_media_type("send the body as JSON, with `Content-Type: application/json`");
    if media_type.is_some_and(|media_type| !is_json(media_type.as_bytes())) {
        return Err(not_json());
    }
    if header(&parts.headers, &CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err(Error::unsupported_media_type("send the body without a `Content-Encoding`"));
    }
    let mut whole = pin!(collect(body, settings.max_body));
    // Most bodies arrive together with their headers, so they need no timer.
    let bytes = match whole.as_mut().now_or_never() {
        Some(bytes) => bytes?,
        None => Box::pin(tokio::time::timeout(settings.body_timeout, whole))
            .await
            .map_err(|_| timeout_error(settings))??,
    };
    if media_type.is_none() && !bytes.is_empty() {
        return Err(not_json());
    }
    // Files saved on Windows may start with a byte order mark. RFC 8259 allows a parser to ignore it.
    Ok(if bytes.starts_with("\u{feff}".as_bytes()) { bytes.slice(3..) } else { bytes })
}

/// A body that arrives in one frame is not copied.
async fn collect(body: &mut impl Incoming, max_bytes: usize) -> Result<Bytes, Error> {
    let mut whole = Vec::new();
    let fits = |size: u64| match size <= max_bytes as u64 {
        true => Ok(()),
        false => {
            Err(Error::too_large(format!("the body is larger than {} (`--max-body`)", ByteSize(max_bytes as u64))))
        }
    };
    fits(body.size_hint().lower())?;
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|cause| Error::invalid_input(format!("the body broke off: {cause}")))?;
        let piece = frame.into_data().unwrap_or_default();
        fits((whole.len() + piece.len()) as u64)?;
        if whole.is_empty() && body.is_end_stream() {
            return Ok(piece);
        }
        whole.extend_from_slice(&piece);
    }
    Ok(whole.into())
}

fn timeout_error(settings: &Settings) -> Error {
    let limit = humantime::format_duration(settings.body_timeout);
    // Use 408 because the client was slow. A proxy would treat the usual 504 as a failure of this server.
    Error::timeout(format!("the body did not arrive within {limit} (`--body-timeout`)"))
        .with_reason("slow_body")
        .with_status(StatusCode::REQUEST_TIMEOUT)
}

fn is_json(content_type: &[u8]) -> bool {
    let essence = content_type.split(|&byte| byte == b';').next().unwrap_or_default().trim_ascii();
    essence.eq_ignore_ascii_case(b"application/json")
        || (essence.starts_with(b"application/") && essence.ends_with(b"+json"))
}
