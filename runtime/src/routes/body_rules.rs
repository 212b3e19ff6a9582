//! The rules that every request body follows, whether it is JSON or an upload.

use std::fmt::Display;

use bytesize::ByteSize;
use http::header::CONTENT_ENCODING;
use http::{HeaderMap, StatusCode};

use crate::handler::header;
use crate::model::{Error, Settings};

#[derive(Clone, Copy)]
pub struct BodyLimit {
    pub bytes: u64,
    /// The option or the flag that sets it.
    source: &'static str,
}

impl BodyLimit {
    /// `own` is a capability's `max_body`.
    pub fn new(own: Option<u64>, settings: &Settings) -> Self {
        let default = Self { bytes: settings.max_body as u64, source: "--max-body" };
        own.map_or(default, |bytes| Self { bytes, source: "max_body" })
    }

    pub fn check(self, size: u64) -> Result<(), Error> {
        let message = || format!("the body is larger than {} (`{}`)", ByteSize(self.bytes), self.source);
        if size <= self.bytes { Ok(()) } else { Err(Error::too_large(message())) }
    }
}

pub fn check_encoding(headers: &HeaderMap) -> Result<(), Error> {
    match header(headers, &CONTENT_ENCODING).filter(|encoding| !encoding.as_bytes().eq_ignore_ascii_case(b"identity")) {
        Some(_) => Err(Error::unsupported_media_type("send the body without a `Content-Encoding`")),
        None => Ok(()),
    }
}

pub fn broke_off(cause: impl Display) -> Error {
    Error::invalid_input(format!("the body broke off: {cause}"))
}

/// Has the status 408, because the client was slow. A proxy would treat the usual 504 as a failure of this server.
pub fn too_slow(what: &str, settings: &Settings) -> Error {
    let limit = humantime::format_duration(settings.body_timeout);
    Error::timeout(format!("{what} {limit} (`--body-timeout`)"))
        .with_reason("slow_body")
        .with_status(StatusCode::REQUEST_TIMEOUT)
}
