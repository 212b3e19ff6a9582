//! The state that all endpoints share, and the steps that they share: finding the caller, and refusing.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::ConnectInfo;
use axum::response::Response;
use http::header::ALLOW;
use http::request::Parts;
use http::{Extensions, HeaderValue, StatusCode};

use super::auth::{self, Auth};
use super::body::BodyReader;
use super::documents::Documents;
use super::host_origin::HostOriginCheck;
use crate::binding::{APP, app_and_version};
use crate::dispatch::{Dispatcher, reported};
use crate::handler::RequestId;
use crate::model::{Caller, Error};
use crate::routes;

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

    /// Refuses a request that is meant for another app, which may have a route of the same name.
    pub fn check_app(&self, expected: &HeaderValue) -> Result<(), Error> {
        let name = &self.dispatcher.registry.info.name;
        match expected.as_bytes().starts_with(app_and_version(name, "").as_bytes()) {
            true => Ok(()),
            false => Err(Error::invalid_input(format!("`Onefold-App` names another app; this is `{name}`"))
                .with_reason("other_app")
                .with_status(StatusCode::MISDIRECTED_REQUEST)),
        }
    }

    pub fn name_app(&self, response: &mut Response) {
        let info = &self.dispatcher.registry.info;
        response
            .headers_mut()
            .extend(HeaderValue::try_from(app_and_version(&info.name, &info.version)).map(|it| (APP, it)));
    }

    /// Logs, counts and answers a request that did not become a call. `methods` are those that its path takes.
    pub fn refuse(&self, refusal: Error, methods: &[&str], parts: &Parts, id: &RequestId) -> Response {
        let mut response = self.problem(&self.reported(refusal, parts, id));
        if response.status() == StatusCode::METHOD_NOT_ALLOWED {
            response.headers_mut().extend(HeaderValue::try_from(methods.join(", ")).map(|all| (ALLOW, all)));
        }
        response
    }

    /// Like [`Self::refuse`], in a form that an MCP client can show to its user.
    #[cfg(feature = "mcp")]
    pub fn refuse_message(&self, refusal: Error, parts: &Parts, id: &RequestId) -> Response {
        let refusal = self.reported(refusal, parts, id);
        crate::mcp::with_rpc_error(self.problem(&refusal), &refusal, &parts.headers)
    }

    fn reported(&self, refusal: Error, parts: &Parts, id: &RequestId) -> Error {
        self.dispatcher.metrics.record_refusal(refusal.code());
        // The query string is not logged, because people put secrets in it.
        reported(refusal, id.as_str(), &format!("{} {}", parts.method, parts.uri.path()))
    }

    pub fn problem(&self, error: &Error) -> Response {
        let mut response = routes::problem(error);
        response.headers_mut().extend(auth::challenge(self.auth.as_ref(), error));
        response
    }
}

/// The client's address, if the server that runs an axum router has recorded it.
pub fn peer_of(extensions: &Extensions) -> Option<IpAddr> {
    extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip())
}
