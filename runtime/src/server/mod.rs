//! One listener for routes, MCP and documents, behind one set of guards.
//!
//! Every path is an `endpoint`, and every endpoint passes the `guard` and `auth` before anything else, so no route is
//! a way around another's rules.

mod activity;
mod auth;
mod body;
mod connection;
mod cors;
mod documents;
mod endpoint;
mod guard;
#[cfg(feature = "jwt")]
mod jwt;
mod listen;
mod paths;
mod socket;
mod tokens;

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;

use self::auth::Auth;
use self::documents::Documents;
use self::endpoint::{Endpoint, Resource};
use self::guard::Guard;
pub use self::listen::listen;
use crate::dispatch::Dispatcher;
use crate::model::{Caller, Error};

/// All that the endpoints share.
pub struct Site {
    dispatcher: Arc<Dispatcher>,
    guard: Guard,
    auth: Option<Auth>,
    /// Who every request is from while there is no `auth`.
    trusted: Caller,
    documents: Documents,
    #[cfg(feature = "mcp")]
    mcp: crate::mcp::HttpEndpoint,
}

impl Site {
    pub fn new(dispatcher: Arc<Dispatcher>) -> Result<Arc<Self>, Error> {
        let auth = Auth::new(&dispatcher)?;
        Self::with(dispatcher, auth, Caller::LOCAL)
    }

    /// With authentication off whatever the environment says, for cases on a fixture.
    pub fn trusting(dispatcher: Arc<Dispatcher>, caller: Caller) -> Result<Arc<Self>, Error> {
        Self::with(dispatcher, None, caller)
    }

    fn with(dispatcher: Arc<Dispatcher>, auth: Option<Auth>, trusted: Caller) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            guard: Guard::new(&dispatcher.settings)?,
            auth,
            trusted,
            documents: Documents::default(),
            #[cfg(feature = "mcp")]
            mcp: crate::mcp::HttpEndpoint::new(dispatcher.clone())?,
            dispatcher,
        }))
    }

    pub fn authenticates(&self) -> bool {
        self.auth.is_some()
    }

    pub fn router<S: Clone + Send + Sync + 'static>(self: &Arc<Self>) -> Router<S> {
        self.router_of(self.endpoints())
    }

    fn router_of<S: Clone + Send + Sync + 'static>(&self, endpoints: Vec<(String, Endpoint)>) -> Router<S> {
        let add = |router: Router<S>, (path, endpoint): (String, Endpoint)| router.route_service(&path, endpoint);
        cors::wrap(endpoints.into_iter().fold(Router::new(), add), &self.dispatcher.settings)
    }

    fn endpoints(self: &Arc<Self>) -> Vec<(String, Endpoint)> {
        let mut routes = BTreeMap::<_, Vec<_>>::new();
        for entry in self.dispatcher.registry.entries() {
            entry
                .route
                .into_iter()
                .for_each(|route| routes.entry(route.path).or_default().push((route, entry.clone())));
        }
        let own = routes.into_iter().map(|(path, methods)| (path.to_owned(), Resource::Routes(methods)));
        // The app's paths go first, and win over a built-in one that matches the same requests.
        let mut taken = matchit::Router::new();
        let free = own.chain(Resource::built_in(self)).filter(|(path, _)| taken.insert(path, ()).is_ok());
        free.map(|(path, resource)| (path, Endpoint::new(self, resource))).collect()
    }
}
