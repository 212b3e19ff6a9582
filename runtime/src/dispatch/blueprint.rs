//! All that makes an app but its live state: enough for its documents, its cases and any number of dispatchers.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::HeaderMap;

use super::{Dispatcher, Next};
use crate::handler::{Call, Fixture, Notices, Reply, States};
use crate::model::{Caller, Error, Settings};
use crate::registry::Registry;

type Outcome<T> = BoxFuture<'static, Result<T, Error>>;
pub(crate) type Middleware = Box<dyn Fn(Call, Next) -> Outcome<Reply> + Send + Sync>;
pub(crate) type Authenticator = Box<dyn Fn(HeaderMap) -> Outcome<Option<Caller>> + Send + Sync>;
type CacheKey = Box<dyn Fn(&Call) -> String + Send + Sync>;
#[cfg(feature = "http")]
pub(crate) type Routes = Box<dyn Fn(axum::Router) -> axum::Router + Send + Sync>;
type FixtureBuilder = Box<dyn Fn() -> Outcome<Fixture> + Send + Sync>;

/// The app's own code, apart from its handlers.
#[derive(Default)]
pub(crate) struct Hooks {
    pub middleware: Vec<Middleware>,
    pub authenticator: Option<Authenticator>,
    pub cache_key: Option<CacheKey>,
    pub fixture: Option<FixtureBuilder>,
    #[cfg(feature = "http")]
    pub routes: Vec<Routes>,
    pub notices: Notices,
}

impl Hooks {
    /// A fresh fixture, which is empty if the app has none.
    pub async fn fixture(&self) -> Result<States, Error> {
        let Some(build) = &self.fixture else { return Ok(States::default()) };
        let built = build().await.map_err(|cause| Error::internal(format!("the fixture cannot be built: {cause}")));
        Ok(built?.0)
    }
}

#[derive(Clone)]
pub(crate) struct Blueprint {
    pub registry: Arc<Registry>,
    pub settings: Settings,
    pub hooks: Arc<Hooks>,
}

impl Blueprint {
    pub fn dispatcher(&self, states: States) -> Arc<Dispatcher> {
        Dispatcher::new(self.registry.clone(), self.settings.clone(), self.hooks.clone(), states)
    }
}
