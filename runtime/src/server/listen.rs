//! Accepts connections until told to stop, and then drains them.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{ConnectInfo, Request};
use axum::response::Response;
use futures_util::future::Either;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tower::Service;

use super::{Endpoint, Resource, Site};
use crate::dispatch::{Dispatcher, Routes};

/// How long a closing connection goes on reading.
const LINGER: Duration = Duration::from_secs(2);

/// Finds a request's endpoint. axum's router allocates for what no endpoint reads, so it is used only to carry layers
/// and the program's own routes.
enum Paths {
    Bare(matchit::Router<Endpoint>, Endpoint),
    Layered(Router),
}

impl Paths {
    fn of(site: &Arc<Site>, own: &[Routes]) -> Self {
        if !own.is_empty() {
            return Self::Layered(own.iter().fold(site.router(), |router, extend| extend(router)));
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

    fn answer(&self, request: Request) -> impl Future<Output = Result<Response, Infallible>> + use<> {
        match self {
            Self::Bare(table, missing) => {
                let endpoint = table.at(request.uri().path()).map_or(missing, |found| found.value).clone();
                Either::Left(endpoint.answer(request))
            }
            Self::Layered(router) => Either::Right(router.clone().call(request)),
        }
    }
}

pub async fn listen(listener: TcpListener, site: Arc<Site>, own: &[Routes], stop: impl Future<Output = ()>) {
    let paths = Arc::new(Paths::of(&site, own));
    let (dispatcher, settings) = (&site.dispatcher, &site.dispatcher.settings);
    let places = Arc::new(Semaphore::new(settings.max_connections));
    let accept = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, peer)) => {
                    let connection = converse(stream, peer, paths.clone(), dispatcher.clone());
                    tokio::spawn(async move { (connection.await, place) });
                }
                // Most often the process is out of file descriptors, which passes as connections close.
                Err(cause) => {
                    tracing::warn!(target: "onefold", %cause, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    dispatcher.stopping.cancel();
    let drain = async {
        let _all_places = places.acquire_many(settings.max_connections as u32).await;
        dispatcher.drained().await;
    };
    if tokio::time::timeout(settings.drain_timeout, drain).await.is_err() {
        tracing::warn!(target: "onefold", "stopping with calls still running, at `--drain-timeout`");
    }
}

async fn converse(mut stream: TcpStream, peer: SocketAddr, paths: Arc<Paths>, dispatcher: Arc<Dispatcher>) {
    // Without this, each event of a stream waits for the last one's acknowledgement.
    let _best_effort = stream.set_nodelay(true);
    let wants_peer = dispatcher.settings.rate_limit.is_some() || matches!(*paths, Paths::Layered(_));
    let service = hyper::service::service_fn(|mut request: http::Request<_>| {
        if wants_peer {
            request.extensions_mut().insert(ConnectInfo(peer));
        }
        paths.answer(request.map(Body::new))
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(dispatcher.settings.header_timeout);
    {
        let mut connection = pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
        tokio::select! {
            biased;
            ended = connection.as_mut() => if ended.is_err() { return },
            () = dispatcher.stopping.cancelled() => {
                connection.as_mut().graceful_shutdown();
                let _the_client_has_gone = connection.await;
                return;
            }
        }
    }
    // Closing with unread bytes resets the connection, and a client that is still sending would never see its 413.
    let _either_way = tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
