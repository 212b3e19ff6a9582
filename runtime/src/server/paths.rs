//! Finds a request's endpoint.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use futures_util::future::Either;
use hyper::body::Incoming;
use tower::Service;

use super::{Endpoint, Resource, Site};
use crate::dispatch::Routes;

/// axum's router allocates for what no endpoint reads, so it only carries layers and the program's own routes.
pub enum Paths {
    Bare(matchit::Router<Endpoint>, Endpoint),
    Layered(Router),
}

impl Paths {
    pub fn of(site: &Arc<Site>, own: &[Routes]) -> Self {
        if !own.is_empty() {
            let whole = own.iter().fold(site.router(), |router, extend| extend(router));
            // Clients look for the metadata at the root, wherever the program has nested the rest.
            let mut metadata = site.endpoints();
            metadata.retain(|(_, endpoint)| endpoint.is_metadata());
            return Self::Layered(if metadata.is_empty() {
                whole
            } else {
                site.router_of(metadata).fallback_service(whole)
            });
        }
        let missing = Endpoint::new(site, Resource::Missing);
        if site.dispatcher.settings.cors {
            return Self::Layered(site.router().fallback_service(missing));
        }
        let mut table = matchit::Router::new();
        for (path, endpoint) in site.endpoints() {
            table.insert(path, endpoint).expect("these paths have been in one router already");
        }
        Self::Bare(table, missing)
    }

    pub fn answer(&self, request: Request<Incoming>) -> impl Future<Output = Result<Response, Infallible>> + use<> {
        match self {
            Self::Bare(table, missing) => {
                let endpoint = table.at(request.uri().path()).map_or(missing, |found| found.value).clone();
                Either::Left(endpoint.answer(request))
            }
            Self::Layered(router) => Either::Right(router.clone().call(request.map(Body::new))),
        }
    }
}
