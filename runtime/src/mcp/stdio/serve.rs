//! Starts the threads of a connection, and shuts the connection down gracefully.

use std::io::{self, Read, Write};
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::connection::Connection;
use super::transport::{Responder, RmcpTransport};
use crate::dispatch::buffer_quota;
use crate::mcp::handler::McpHandler;
use crate::model::{Caller, Error};

/// How many requests are read in addition to those that can run. This lets the server see a cancellation or an answer
/// that comes after waiting requests.
const READ_AHEAD: u32 = 512;

/// Serves until the input ends or the dispatcher stops, and then answers the requests in flight.
pub(crate) async fn serve_streams(
    handler: McpHandler,
    caller: Caller,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> Result<(), Error> {
    let (dispatcher, handler) = (handler.server.dispatcher.clone(), Arc::new(handler));
    let permits = [dispatcher.settings.max_calls as u32 + READ_AHEAD, dispatcher.settings.max_subscriptions as u32];
    let [requests, subscriptions] = permits.map(|permits| Arc::new(Semaphore::new(permits as usize)));
    let (outbox, unanswered) = Default::default();
    let responder = Arc::new(Responder { outbox, unanswered, requests, subscriptions });
    let (to_rmcp, messages) = mpsc::channel(64);
    let service =
        rmcp::service::serve_directly(handler.clone(), RmcpTransport { responder: responder.clone(), messages }, None);
    let (peer, closing) = (service.peer().clone(), handler.server.closing.clone());
    let connection = Arc::new(Connection {
        handler,
        caller,
        peer,
        responder: responder.clone(),
        to_rmcp,
        buffered: buffer_quota(&dispatcher.settings),
        runtime: Handle::current(),
    });
    let _ends_the_writer = CloseOnDrop(responder.clone());

    let (writing, reading) = (responder.clone(), connection.clone());
    let mut written = std::pin::pin!(on_thread("mcp-writer", move || writing.outbox.write_to(output))?.fuse());
    let read = on_thread("mcp-reader", move || reading.read(input))?;
    let answered = async {
        let read = dispatcher.stopping.run_until_cancelled(read).await;
        closing.cancel();
        let _all_answered = responder.requests.acquire_many(permits[0]).await;
        let _all_ended = responder.subscriptions.acquire_many(permits[1]).await;
        responder.outbox.close();
        read.unwrap_or(Ok(()))
    };
    let out_of_time = async {
        dispatcher.stopping.cancelled().await;
        tokio::time::sleep(dispatcher.settings.drain_timeout).await;
    };
    let served = async {
        tokio::select! {
            biased;
            read = answered => written.await.and(read),
            written = &mut written => written,
        }
    };
    // A command may still be running after its caller has disconnected.
    let drained = async {
        let ended = served.await;
        closing.cancel();
        responder.unanswered().clear();
        let idle = async {
            if dispatcher.stopping.is_cancelled() { dispatcher.stop().await } else { dispatcher.drained().await }
        };
        let _past_the_deadline = tokio::time::timeout(dispatcher.settings.drain_timeout, idle).await;
        // rmcp logs an error if the runtime shuts down while its tasks are running.
        let _however_it_ends = service.cancel().await;
        ended
    };
    let ended = tokio::select! {
        ended = drained => ended,
        () = out_of_time => Ok(()),
    };
    match ended {
        Err(cause) if !matches!(cause.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset) => {
            Err(Error::internal(format!("MCP on stdio failed: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Runs `work` on a new thread. A blocking read cannot be cancelled, so on tokio's blocking pool it would delay the
/// exit.
fn on_thread(
    name: &str,
    work: impl FnOnce() -> io::Result<()> + Send + 'static,
) -> io::Result<impl Future<Output = io::Result<()>>> {
    let (done, result) = oneshot::channel();
    std::thread::Builder::new().name(name.into()).stack_size(8 << 20).spawn(move || done.send(work()))?;
    Ok(result.map(|result| result.unwrap_or_else(|_| Err(io::Error::other("a thread panicked")))))
}

struct CloseOnDrop(Arc<Responder>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.0.outbox.close();
    }
}
