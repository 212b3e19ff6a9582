//! Serves one connection until it closes, it is idle for too long, or the server stops.

use std::future::ready;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryFutureExt;
use futures_util::future::Either;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;

use super::activity::Activity;
use super::paths::Paths;
use super::socket::Socket;
use super::{host_origin, unparsed};
use crate::dispatch::Dispatcher;

/// How long a closing connection continues to read and discard input.
const LINGER: Duration = Duration::from_secs(2);

/// At shutdown, how long the reader of a stream has to take what is left of it.
const STREAM_GRACE: Duration = Duration::from_secs(1);

/// The least that hyper allows for its buffers. It is also how much it reads at once, at first.
const MIN_BUFFER_BYTES: usize = 8 << 10;

enum ConnectionEnd {
    Orderly,
    Broken,
    Idle,
    ServerStops,
}

pub async fn serve_connection(
    stream: TcpStream,
    peer: SocketAddr,
    permit: OwnedSemaphorePermit,
    paths: Arc<Paths>,
    dispatcher: Arc<Dispatcher>,
) {
    // Without `TCP_NODELAY`, each event of a stream waits until the previous one is acknowledged.
    let _best_effort = stream.set_nodelay(true);
    let settings = &dispatcher.settings;
    let activity = Arc::new(Activity::default());
    let service = hyper::service::service_fn(|request| {
        let busy = activity.begin_request();
        let answer = match host_origin::check_host_count(&request) {
            Ok(()) => Either::Left(paths.answer(request, peer)),
            Err(refusal) => Either::Right(Box::pin(ready(Ok(unparsed::refusal(refusal, &dispatcher))))),
        };
        answer.map_ok(|response| busy.until_sent(response))
    });
    // Watch in a separate task, so that the timer is not polled for every request.
    let mut watch = tokio::spawn(interruption(activity.clone(), dispatcher.clone()));
    let (end, mut socket) = {
        let socket = TokioIo::new(Socket::new(stream, permit, activity.clone(), dispatcher.clone()));
        let mut builder = http1::Builder::new();
        builder.max_header_size(settings.max_header_size).max_buf_size(settings.max_header_size.max(MIN_BUFFER_BYTES));
        let mut connection = builder.header_read_timeout(None).serve_connection(socket, service).with_upgrades();
        let end = tokio::select! {
            biased;
            served = &mut connection => served.map_or(ConnectionEnd::Broken, |()| ConnectionEnd::Orderly),
            watched = &mut watch => watched.unwrap_or(ConnectionEnd::Broken),
        };
        watch.abort();
        if let ConnectionEnd::ServerStops = end {
            Pin::new(&mut connection).graceful_shutdown();
            tokio::select! {
                _served = &mut connection => {}
                () = activity.idle_for(settings.header_timeout) => {}
                () = stalled_stream(&activity) => {}
            }
        }
        // After an upgrade, the app's own route has the socket.
        let Some(parts) = connection.into_parts() else { return };
        (end, parts.io.into_inner())
    };

    let Socket { stream, unparsed, .. } = &mut socket;
    if let Some(status) = *unparsed {
        let refuse = async {
            stream.write_all(&unparsed::response(status, &dispatcher).await).await?;
            stream.shutdown().await
        };
        let _either_way = Box::pin(tokio::time::timeout(LINGER, refuse)).await;
    }
    if matches!(end, ConnectionEnd::Orderly) || unparsed.is_some() {
        // Closing with unread input resets the connection. A client that is still sending would then never see its 413.
        let _either_way = tokio::time::timeout(LINGER, tokio::io::copy(stream, &mut tokio::io::sink())).await;
    }
}

async fn interruption(activity: Arc<Activity>, dispatcher: Arc<Dispatcher>) -> ConnectionEnd {
    tokio::select! {
        () = activity.idle_for(dispatcher.settings.header_timeout) => ConnectionEnd::Idle,
        () = dispatcher.stopping.cancelled() => ConnectionEnd::ServerStops,
    }
}

async fn stalled_stream(activity: &Activity) {
    loop {
        tokio::time::sleep(STREAM_GRACE).await;
        if activity.is_streaming() {
            return;
        }
    }
}
