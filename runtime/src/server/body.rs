//! Reads a request's body, within the limits on its type, size and time.

use axum::body::Body;
use bytes::Bytes;
use bytesize::ByteSize;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::request::Parts;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body as _;

use crate::model::{Error, Settings};

pub async fn read(parts: &Parts, body: Body, settings: &Settings) -> Result<Bytes, Error> {
    let too_large =
        || Error::too_large(format!("the body is larger than {} (`--max-body`)", ByteSize(settings.max_body as u64)));
    let media_type = parts.headers.get(CONTENT_TYPE);
    if body.is_end_stream() && (parts.method.is_safe() || media_type.is_none()) {
        return Ok(Bytes::new());
    }
    // A page on another site can send a form or plain text without asking first, and cannot send JSON.
    let not_json = || Error::unsupported_media_type("send the body as JSON, with `Content-Type: application/json`");
    if media_type.is_some_and(|media_type| !is_json(media_type.as_bytes())) {
        return Err(not_json());
    }
    if parts.headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err(Error::unsupported_media_type("send the body without a `Content-Encoding`"));
    }
    if body.size_hint().lower() > settings.max_body as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(settings.body_timeout, Limited::new(body, settings.max_body).collect()).await {
        Ok(Ok(collected)) => {
            let bytes = collected.to_bytes();
            if media_type.is_none() && !bytes.is_empty() {
                return Err(not_json());
            }
            // RFC 8259 lets a reader ignore the byte order mark that a file saved on Windows brings along.
            Ok(if bytes.starts_with("\u{feff}".as_bytes()) { bytes.slice(3..) } else { bytes })
        }
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(cause)) => Err(Error::invalid_input(format!("the body broke off: {cause}"))),
        Err(_) => {
            let limit = humantime::format_duration(settings.body_timeout);
            Err(Error::timeout(format!("the body did not arrive within {limit} (`--body-timeout`)"))
                .with_reason("slow_body"))
        }
    }
}

fn is_json(content_type: &[u8]) -> bool {
    let essence = content_type.split(|&byte| byte == b';').next().unwrap_or_default().trim_ascii();
    essence.eq_ignore_ascii_case(b"application/json")
        || (essence.starts_with(b"application/") && essence.ends_with(b"+json"))
}
