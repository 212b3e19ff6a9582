//! With `--cors`, lets pages from the allowed origins read the responses.

use axum::Router;
use http::{HeaderName, HeaderValue};
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use super::host_origin;
use crate::model::Settings;

/// `*` covers the headers that handlers set. The others are named for older browsers, which do not know it.
const EXPOSED: [&str; 9] = [
    "*",
    "content-disposition",
    "deprecation",
    "etag",
    "location",
    "mcp-session-id",
    "retry-after",
    "www-authenticate",
    "x-request-id",
];

pub fn wrap<S: Clone + Send + Sync + 'static>(router: Router<S>, settings: &Settings) -> Router<S> {
    layer(settings).into_iter().fold(router, Router::route_layer)
}

pub fn layer(settings: &Settings) -> Option<CorsLayer> {
    let allowed = settings.cors.then(|| host_origin::origins(settings))?;
    let is_allowed = move |origin: &HeaderValue, _: &_| allowed.iter().any(|known| known == "*" || known == origin);
    let layer = CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(is_allowed))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request());

    Some(layer.expose_headers(EXPOSED.map(HeaderName::from_static)))
}
