//! Serves one connection, until it ends, stays idle or the server stops.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ConnectInfo;
use futures_util::TryFutureExt;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use super::activity::Activity;
use super::paths::Paths;
use super::socket::Socket;
use crate::dispatch::Dispatcher;

/// How long a closing connection goes on reading.
const LINGER: Duration = Duration::from_secs(2);

enum Ending {
    Orderly,
    Broken,
    Idle,
    ServerStops,
}

pub async fn converse(mut stream: TcpStream, peer: SocketAddr, paths: Arc<Paths>, dispatcher: Arc<Dispatcher>) {
    // Without this, each event of a stream waits for the last one's acknowledgement.
    let _best_effort = stream.set_nodelay(true);
    let settings = &dispatcher.settings;
    let wants_peer = settings.rate_limit.is_some() || matches!(*paths, Paths::Layered(_));
    let activity = Arc::new(Activity::default());
    let service = hyper::service::service_fn(|mut request: http::Request<_>| {
        if wants_peer {
            request.extensions_mut().insert(ConnectInfo(peer));
        }
        let busy = activity.begin();
        paths.answer(request).map_ok(|response| response.map(|body| busy.until_sent(body)))
    });
    // In a task of its own, so that no request pays for polling it.
    let mut watch = tokio::spawn(interruption(activity.clone(), dispatcher.clone()));
    let ending = {
        let socket = TokioIo::new(Socket::new(&mut stream, &activity, settings.send_timeout));
        let mut connection = pin!(http1::Builder::new().header_read_timeout(None).serve_connection(socket, service));
        let ending = tokio::select! {
            biased;
            served = connection.as_mut() => served.map_or(Ending::Broken, |()| Ending::Orderly),
            watched = &mut watch => watched.unwrap_or(Ending::Broken),
        };
        watch.abort();
        if let Ending::ServerStops = ending {
            connection.as_mut().graceful_shutdown();
            tokio::select! {
                _served = connection => {}
                () = activity.idle_for(settings.header_timeout) => {}
            }
        }
        ending
    };
    if let Ending::Orderly = ending {
        // Closing with unread bytes resets the connection, and a client that is still sending would never see its 413.
        let _either_way = tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}

async fn interruption(activity: Arc<Activity>, dispatcher: Arc<Dispatcher>) -> Ending {
    tokio::select! {
        () = activity.idle_for(dispatcher.settings.header_timeout) => Ending::Idle,
        () = dispatcher.stopping.cancelled() => Ending::ServerStops,
    }
}
