//! What all the endpoints share, and who a request is from.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::ConnectInfo;
use http::request::Parts;

use super::auth::{self, Auth};
use super::documents::Documents;
use super::host_origin::HostOriginCheck;
use crate::dispatch::Dispatcher;
use crate::model::{Caller, Error};

pub struct HttpServer {
    pub(super) dispatcher: Arc<Dispatcher>,
    pub(super) host_origin: HostOriginCheck,
    pub(super) auth: Option<Auth>,
    pub(super) documents: Documents,
    #[cfg(feature = "mcp")]
    pub(super) mcp: crate::mcp::HttpEndpoint,
    /// Who every request is from while there is no `auth`.
    trusted: Caller,
}

impl HttpServer {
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
            host_origin: HostOriginCheck::new(&dispatcher.settings)?,
            documents: Documents::new(dispatcher.clone(), auth.is_some()),
            auth,
            trusted,
            #[cfg(feature = "mcp")]
            mcp: crate::mcp::HttpEndpoint::new(dispatcher.clone())?,
            dispatcher,
        }))
    }

    pub fn authenticates(&self) -> bool {
        self.auth.is_some()
    }

    pub async fn caller(&self, parts: &mut Parts) -> Result<Caller, Error> {
        let mut caller = match &self.auth {
            Some(auth) => Box::pin(auth.identify(&mut parts.headers)).await?,
            None => self.trusted.clone(),
        };
        caller.address = parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
        Ok(caller)
    }

    /// The caller of a list or a document. One without credentials is challenged, unless something is public.
    pub async fn caller_of_list(&self, parts: &mut Parts) -> Result<Caller, Error> {
        let caller = self.caller(parts).await?;
        let is_closed = caller.is_anonymous() && !self.dispatcher.registry.entries().iter().any(|entry| entry.public);
        if is_closed { Err(auth::token_needed()) } else { Ok(caller) }
    }
}
