//! `/openapi.json` and `/docs`, each prepared once for every set of capabilities that some caller may see.

#[cfg(feature = "docs")]
mod reference;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use axum::extract::NestedPath;
use axum::response::Response;
use bytes::Bytes;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, ETAG, IF_NONE_MATCH, REFERRER_POLICY, VARY, X_CONTENT_TYPE_OPTIONS,
};
use http::request::Parts;
use http::{HeaderValue, StatusCode};
use moka::future::Cache;

use super::Site;
use crate::model::{Caller, Error};
use crate::openapi;
use crate::registry::Registry;
use crate::routes::with_type;

/// How much the prepared documents may take. Past it the least used go, and are prepared again when asked for.
const MOST_BYTES: u64 = 256 << 20;

/// A page may use the site's own files and call its own server, and nothing else.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data: blob:; connect-src 'self'; \
                      base-uri 'self'; form-action 'none'; frame-ancestors 'none'";

const OPENAPI: &str = "openapi.json";

/// Which document, under which prefix, and for each capability whether the caller may see it.
type View = (&'static str, String, Vec<bool>);
type Files = HashMap<String, File>;

pub struct Documents {
    prepared: Cache<View, Arc<Files>>,
    #[cfg(feature = "docs")]
    matrix: tokio::sync::OnceCell<Arc<[crate::targets::Row]>>,
}

impl Default for Documents {
    fn default() -> Self {
        let size = |_: &View, files: &Arc<Files>| {
            files.values().map(|file| file.bytes.len()).sum::<usize>().min(MOST_BYTES as usize) as u32
        };
        Self {
            prepared: Cache::builder().max_capacity(MOST_BYTES).weigher(size).build(),
            #[cfg(feature = "docs")]
            matrix: tokio::sync::OnceCell::new(),
        }
    }
}

impl Site {
    pub(super) async fn openapi(&self, parts: &mut Parts) -> Result<Response, Error> {
        let (caller, secured) = (self.visitor(parts).await?, self.authenticates());
        let prepare = move |registry: &Registry, prefix: &str| {
            vec![(OPENAPI.into(), openapi::document(registry, secured, prefix))]
        };
        Ok(self.prepared(OPENAPI, parts, &caller, prepare).await?[OPENAPI].answer(parts))
    }

    async fn prepared(
        &self,
        document: &'static str,
        request: &Parts,
        caller: &Caller,
        prepare: impl FnOnce(&Registry, &str) -> Vec<(String, String)> + Send + 'static,
    ) -> Result<Arc<Files>, Error> {
        let registry = &self.dispatcher.registry;
        // Where the program has nested the router. A prefix with a placeholder is no address.
        let prefix = request.extensions.get::<NestedPath>().map(NestedPath::as_str).filter(|path| !path.contains('{'));
        let prefix = prefix.unwrap_or_default().trim_end_matches('/').to_owned();
        let view = (document, prefix.clone(), registry.entries().iter().map(|entry| caller.may_call(entry)).collect());
        let prepare = async {
            let visible = registry.retaining(|entry| caller.may_call(entry));
            let files = move || {
                Arc::new(prepare(&visible, &prefix).into_iter().map(|(name, text)| File::named(name, text)).collect())
            };
            tokio::task::spawn_blocking(files).await
        };
        let prepared = self.documents.prepared.try_get_with(view, prepare).await;
        prepared.map_err(|cause| Error::internal(format!("{document} cannot be prepared: {cause}")))
    }
}

struct File {
    media_type: &'static str,
    bytes: Bytes,
    tag: String,
}

impl File {
    fn named(name: String, text: String) -> (String, Self) {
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

    fn answer(&self, request: &Parts) -> Response {
        let mut response = self.whole();
        response.headers_mut().extend(HeaderValue::from_str(&self.tag).map(|tag| (ETAG, tag)));
        if request
            .headers
            .get(IF_NONE_MATCH)
            .and_then(|tags| tags.to_str().ok())
            .is_some_and(|tags| tags.contains(&self.tag))
        {
            *response.status_mut() = StatusCode::NOT_MODIFIED;
            *response.body_mut() = axum::body::Body::empty();
        }
        response
    }

    fn whole(&self) -> Response {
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
