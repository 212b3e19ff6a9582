//! A prepared file, and the response to a request for it.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::response::Response;
use bytes::Bytes;
use http::HeaderValue;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, ETAG, IF_NONE_MATCH, REFERRER_POLICY, VARY, X_CONTENT_TYPE_OPTIONS,
};
use http::request::Parts;

use crate::binding::Tags;
use crate::routes::{not_modified, with_type};

/// A page may only load the site's own files and call its own server.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; media-src data:; \
                      connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'";

pub struct StaticFile {
    media_type: &'static str,
    pub bytes: Bytes,
    tag: String,
}

impl StaticFile {
    pub fn named(name: String, text: String) -> (String, Self) {
        let media_type = match name.rsplit('.').next() {
            Some("json") => "application/json",
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("md") => "text/markdown; charset=utf-8",
            _ => "text/plain; charset=utf-8",
        };
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        (name, Self { media_type, bytes: text.into(), tag: format!("\"{:x}\"", hasher.finish()) })
    }

    pub fn answer(&self, request: &Parts) -> Response {
        let mut response = self.whole();
        response.headers_mut().extend(HeaderValue::from_str(&self.tag).map(|tag| (ETAG, tag)));
        match Tags::of(&request.headers, &IF_NONE_MATCH) {
            Some(tags) if tags.match_weakly(&self.tag) => not_modified(response),
            _ => response,
        }
    }

    pub fn whole(&self) -> Response {
        let mut response = with_type(self.media_type, self.bytes.clone());
        let headers = [
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (REFERRER_POLICY, "same-origin"),
            (CACHE_CONTROL, "private, no-cache"),
            (VARY, "Authorization"),
        ];
        response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
