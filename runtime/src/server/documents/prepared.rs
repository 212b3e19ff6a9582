//! Generates and caches each document, once for each set of capabilities that a caller may see.

use std::collections::HashMap;
use std::sync::Arc;

use axum::response::Response;
use http::request::Parts;

use super::file::StaticFile;
use crate::binding::mount_path;
use crate::dispatch::{Dispatcher, WeightedCache, weighted_cache};
use crate::model::{Caller, Error};
use crate::openapi;
use crate::registry::Registry;

/// The size limit of the cache. Above it, the least used documents are evicted, and generated again on demand.
const MAX_CACHE_BYTES: usize = 256 << 20;

const OPENAPI: &str = "openapi.json";

/// The cache key: the document's name, the path prefix, and for each capability whether the caller may see it.
type CacheKey = (&'static str, String, Vec<bool>);
type StaticFiles = HashMap<String, StaticFile>;

pub struct Documents {
    pub(super) dispatcher: Arc<Dispatcher>,
    /// Whether the server authenticates its callers.
    pub(super) secured: bool,
    prepared: WeightedCache<CacheKey, Arc<StaticFiles>>,
    #[cfg(feature = "docs")]
    pub(super) matrix: tokio::sync::OnceCell<Arc<[crate::targets::Row]>>,
}

impl Documents {
    pub fn new(dispatcher: Arc<Dispatcher>, secured: bool) -> Self {
        let size = |_: &CacheKey, files: &Arc<StaticFiles>| files.values().map(|file| file.bytes.len()).sum();
        Self {
            dispatcher,
            secured,
            prepared: weighted_cache(MAX_CACHE_BYTES, size),
            #[cfg(feature = "docs")]
            matrix: tokio::sync::OnceCell::new(),
        }
    }

    pub async fn openapi(&self, parts: &Parts, caller: &Caller) -> Result<Response, Error> {
        let (secured, hooks) = (self.secured, self.dispatcher.hooks.clone());
        let prepare = move |registry: &Registry, prefix: &str| {
            vec![(OPENAPI.into(), hooks.finish_openapi(openapi::document(registry, secured, prefix)))]
        };
        Ok(self.prepared(OPENAPI, parts, caller, prepare).await?[OPENAPI].answer(parts))
    }

    pub(super) async fn prepared(
        &self,
        document: &'static str,
        request: &Parts,
        caller: &Caller,
        prepare: impl FnOnce(&Registry, &str) -> Vec<(String, String)> + Send + 'static,
    ) -> Result<Arc<StaticFiles>, Error> {
        let registry = &self.dispatcher.registry;
        let prefix = mount_path(request).to_owned();
        let key = (document, prefix.clone(), registry.entries().iter().map(|entry| caller.may_call(entry)).collect());
        let prepare = async {
            let visible = registry.retaining(|entry| caller.may_call(entry));
            let files = move || {
                Arc::new(
                    prepare(&visible, &prefix).into_iter().map(|(name, text)| StaticFile::named(name, text)).collect(),
                )
            };
            tokio::task::spawn_blocking(files).await
        };
        let prepared = self.prepared.get_or_insert_async(&key, prepare).await;
        prepared.map_err(|cause| Error::internal(format!("{document} cannot be prepared: {cause}")))
    }
}
