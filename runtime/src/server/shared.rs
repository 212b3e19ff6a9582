//! The state that all endpoints share, and the lookup of a request's caller.

use std::net::IpAddr;
use std::sync::Arc;

use http::request::Parts;

use super::auth::{self, Auth};
use super::body::BodyReader;
use super::documents::Documents;
use super::host_origin::HostOriginCheck;
use crate::dispatch::Dispatcher;
use crate::model::{Caller, Error};

pub struct HttpServer {
    pub(super) dispatcher: Arc<Dispatcher>,
    pub(super) host_origin: HostOriginCheck,
    pub(super) auth: Option<Auth>,
    pub(super) bodies: BodyReader,
    pub(super) documents: Documents,
    #[cfg(feature = "mcp")]
    pub(super) mcp: crate::mcp::HttpEndpoint,
    /// The caller of every request if `auth` is `None`.
    trusted: Caller,
}

impl HttpServer {
    pub fn new(dispatcher: Arc<Dispatcher>) -> Result<Arc<Self>, Error> {
        let auth = Auth::new(&dispatcher)?;
        Self::with(dispatcher, auth, Caller::LOCAL)
    }

    /// Creates a server without authentication, whatever the settings say. It is used to run cases against a fixture.
    pub fn trusting(dispatcher: Arc<Dispatcher>, caller: Caller) -> Result<Arc<Self>, Error> {
        Self::with(dispatcher, None, caller)
    }

    fn with(dispatcher: Arc<Dispatcher>, auth: Option<Auth>, trusted: Caller) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            host_origin: HostOriginCheck::new(&dispatcher.settings)?,
            bodies: BodyReader::new(dispatcher.clone()),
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

    pub async fn caller(&self, parts: &mut Parts, peer: Option<IpAddr>) -> Result<Caller, Error> {
        let mut caller = match &self.auth {
            Some(auth) => Box::pin(auth.identify(&mut parts.headers)).await?,
            None => self.trusted.clone(),
        };
        caller.address = peer;
        Ok(caller)
    }

    /// Returns the caller of a request for a list or a document. An anonymous caller gets a 401, unless the app has a
    /// public capability.
    pub async fn caller_for_listing(&self, parts: &mut Parts, peer: Option<IpAddr>) -> Result<Caller, Error> {
        let caller = self.caller(parts, peer).await?;
        let needs_token = caller.is_anonymous() && !self.dispatcher.registry.entries().iter().any(|entry| entry.public);
        if needs_token { Err(auth::token_needed()) } else { Ok(caller) }
    }
}
