//! Where an app's paths start.

use axum::extract::NestedPath;
use http::request::Parts;

/// The path at which the program has nested the router. A prefix with a placeholder is not a URL, so it is ignored.
pub fn mount_path(parts: &Parts) -> &str {
    let prefix = parts.extensions.get::<NestedPath>().map(NestedPath::as_str).filter(|path| !path.contains('{'));
    prefix.unwrap_or_default().trim_end_matches('/')
}
