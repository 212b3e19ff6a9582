//! The headers, media types and `_meta` keys that the server and its clients agree on.

use http::HeaderName;

use super::percent::encoded;

/// Holds `{"key": answer}` for the questions that a handler will ask.
pub const ANSWERS: HeaderName = HeaderName::from_static("onefold-answers");
pub const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

/// In a request, the app that the client expects. The response then names the app that has answered.
pub const APP: HeaderName = HeaderName::from_static("onefold-app");

/// The value of [`APP`].
pub fn app_and_version(name: &str, version: &str) -> String {
    format!("{}/{}", encoded(name), encoded(version))
}

/// A whole call as events: its progress, its log messages, and its output with the text from `render`.
pub const CALL_EVENTS: &str = "application/vnd.onefold.events";

/// The reason of an error that is about the path or the method, and not about what the input names.
pub const NO_ROUTE: &str = "no_route";

/// The `_meta` key for a file's `name` and `uri`. Some kinds of block have no fields for them.
pub const FILE_META: &str = "dev.onefold/file";
/// The `_meta` key that marks the block that holds the text from `render`.
pub const RENDERED_META: &str = "dev.onefold/rendered";
