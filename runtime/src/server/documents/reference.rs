//! `/docs`: the reference site, as its caller may see it.

use axum::response::Response;
use http::StatusCode;
use http::request::Parts;

use super::Documents;
use crate::dispatch::caught;
use crate::model::{Caller, Error};
use crate::reference::Reference;
use crate::registry::Registry;
use crate::server::auth::{self, Auth};
use crate::targets::{self, Row};

/// Two pages under names that no path can give.
const ENTRANCE: &str = "/entrance.html";
const ABSENT: &str = "/absent.html";

impl Documents {
    /// Anyone gets the site's shell, which is where a token is typed in.
    pub async fn reference(&self, parts: &Parts, caller: &Caller, auth: Option<&Auth>) -> Result<Response, Error> {
        let matrix = self.matrix.get_or_init(|| async { self.matrix().await.into() }).await.clone();
        let (address, secured) = (self.dispatcher.settings.bind, self.secured);
        let prepare = move |registry: &Registry, prefix: &str| {
            let reference =
                Reference { registry, matrix: &matrix, results: None, address, prefix, served: true, secured };
            let files = reference.html();
            // A redirect to `/docs/` would do for a browser, but not for every client or proxy.
            let entrance = files["index.html"].replacen("<head>", r#"<head><base href="docs/">"#, 1);
            files.into_iter().chain([(ENTRANCE.into(), entrance), (ABSENT.into(), reference.absent_page())]).collect()
        };
        let files = self.prepared("the reference", parts, caller, prepare).await?;
        let name = match parts.uri.path().strip_prefix("/docs/") {
            None => ENTRANCE,
            Some("") => "index.html",
            Some(name) => name,
        };
        let refusal = match files.get(name) {
            Some(file) => return Ok(file.answer(parts)),
            None if caller.is_anonymous() => auth::token_needed(),
            None => Error::not_found("the reference has no such file; /docs lists the capabilities"),
        };
        if !name.ends_with(".html") {
            return Err(refusal);
        }
        let mut response = files[ABSENT].whole();
        *response.status_mut() = StatusCode::from_u16(refusal.code().http_status()).unwrap_or(StatusCode::NOT_FOUND);
        response.headers_mut().extend(auth::challenge(auth, &refusal));
        Ok(response)
    }

    /// A server may be deployed where its fixture cannot be built, which should not cost it its reference.
    async fn matrix(&self) -> Vec<Row> {
        let (registry, hooks) = (&self.dispatcher.registry, &self.dispatcher.hooks);
        let rows = caught(async { Ok(targets::matrix(registry, &hooks.fixture().await?)) }).await;
        rows.inspect_err(|cause| tracing::warn!("the reference shows no benchmark targets: {cause}"))
            .unwrap_or_default()
    }
}
