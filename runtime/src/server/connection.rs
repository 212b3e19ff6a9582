//! Serves one connection until it closes, it is idle for too long, or the server stops.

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

/// How long a closing connection continues to read and discard input.
const LINGER: Duration = Duration::from_secs(2);

enum ConnectionEnd {
    Orderly,
    Broken,
    Idle,
    ServerStops,
}

pub async fn serve_connection(mut stream: TcpStream, peer: SocketAddr, paths: Arc<Paths>, dispatcher: Arc<Dispatcher>) {
    // Without `TCP_NODELAY`, each event of a stream waits until the previous one is acknowledged.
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
    // Watch in a separate task, so that the timer is not polled for every request.
    let mut watch = tokio::spawn(interruption(activity.clone(), dispatcher.clone()));
    let end = {
        let socket = TokioIo::new(Socket::new(&mut stream, &activity, settings.send_timeout));
        let mut connection = pin!(http1::Builder::new().header_read_timeout(None).serve_connection(socket, service));
        let end = tokio::select! {
            biased;
            served = connection.as_mut() => served.map_or(ConnectionEnd::Broken, |()| ConnectionEnd::Orderly),
            watched = &mut watch => watched.unwrap_or(ConnectionEnd::Broken),
        };
        watch.abort();
        if let ConnectionEnd::ServerStops = end {
            connection.as_mut().graceful_shutdown();
            tokio::select! {
                _served = connection => {}
                () = activity.idle_for(settings.header_timeout) => {}
            }
        }
        end
    };
    if let ConnectionEnd::Orderly = end {
        // Closing with unread input resets the connection. A client that is still sending would then never see its 413.
        let _either_way = tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}

async fn interruption(activity: Arc<Activity>, dispatcher: Arc<Dispatcher>) -> ConnectionEnd {
    tokio::select! {
        () = activity.idle_for(dispatcher.settings.header_timeout) => ConnectionEnd::Idle,
        () = dispatcher.stopping.cancelled() => ConnectionEnd::ServerStops,
    }
}
