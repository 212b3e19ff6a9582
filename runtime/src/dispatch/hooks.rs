//! The app's own code, apart from its handlers.

use futures_util::future::BoxFuture;
use http::HeaderMap;

use super::chain::{CacheKeyFn, Middleware};
use crate::handler::{Fixture, Notices, States};
use crate::model::{Caller, Error};

type HookFuture<T> = BoxFuture<'static, Result<T, Error>>;
type Authenticator = Box<dyn Fn(HeaderMap) -> HookFuture<Option<Caller>> + Send + Sync>;
type DocumentEdit = Box<dyn Fn(&mut serde_json::Value) + Send + Sync>;
type FixtureBuilder = Box<dyn Fn() -> HookFuture<Fixture> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Hooks {
    pub middleware: Vec<Middleware>,
    pub authenticator: Option<Authenticator>,
    pub cache_key: Option<CacheKeyFn>,
    pub fixture: Option<FixtureBuilder>,
    pub openapi: Vec<DocumentEdit>,
    pub notices: Notices,
}

impl Hooks {
    /// Applies the app's own edits to an OpenAPI document, and returns its text.
    pub fn finish_openapi(&self, mut document: serde_json::Value) -> String {
        self.openapi.iter().for_each(|edit| edit(&mut document));
        format!("{document:#}\n")
    }

    /// A fresh fixture, which is empty if the app has none.
    pub async fn fixture(&self) -> Result<States, Error> {
        let Some(build) = &self.fixture else { return Ok(States::default()) };
        let built = build().await.map_err(|cause| Error::internal(format!("the fixture cannot be built: {cause}")));
        Ok(built?.0)
    }
}
