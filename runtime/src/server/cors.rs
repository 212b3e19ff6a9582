//! With `--cors`, lets pages from the allowed origins read the responses.

use axum::Router;
use http::HeaderName;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use super::host_origin;
use crate::model::Settings;

const EXPOSED: [&str; 5] = ["content-disposition", "mcp-session-id", "retry-after", "www-authenticate", "x-request-id"];

pub fn wrap<S: Clone + Send + Sync + 'static>(router: Router<S>, settings: &Settings) -> Router<S> {
    if !settings.cors {
        return router;
    }
    let allowed = host_origin::origins(settings);
    let layer = CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| {
            allowed.iter().any(|known| known == "*" || known == origin)
        }))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(EXPOSED.map(HeaderName::from_static));
    router.route_layer(layer)
}
