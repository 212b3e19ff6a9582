//! MCP as lines of JSON on a pair of streams.
//!
//! A thread each reads and writes with blocking calls, which work alike on pipes, sockets, files and terminals. The
//! reader starts a call of the lane itself, and gives it a task only if it has to wait. So a batch of quick calls
//! costs one read and one write.

use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use foldhash::HashMap;
use futures_util::FutureExt;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, GetExtensions, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, Peer, RoleServer};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::delivery::Delivery;
use super::envelope::{self, Envelope, Heading};
use super::exchange::{Asking, Exchange};
use super::handler::McpHandler;
use super::lane::{self, Plain, Wants};
use super::lines::{Line, Lines};
use super::outbox::Outbox;
use super::reports::Reports;
use super::verbatim;
use crate::handler::Origin;
use crate::model::{Caller, Error, Surface};
use crate::registry::Entry;

/// How many requests are read beyond those that can run, so that a cancellation or an answer behind them is seen.
const READ_AHEAD: u32 = 512;
/// A request counts once more for each so many bytes.
const BYTES_A_SEAT: usize = 64 << 10;

/// Serves until the input ends or the dispatcher stops, and then answers the requests in flight.
pub(crate) async fn serve_streams(
    handler: McpHandler,
    caller: Caller,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> Result<(), Error> {
    let (dispatcher, handler) = (handler.server.dispatcher.clone(), Arc::new(handler));
    let seats = dispatcher.settings.max_calls as u32 + READ_AHEAD;
    let (outbox, unanswered) = Default::default();
    let wire = Arc::new(Wire { outbox, unanswered, seats, free_seats: Arc::new(Semaphore::new(seats as usize)) });
    let (to_rmcp, messages) = mpsc::channel(64);
    let service = rmcp::service::serve_directly(handler.clone(), Channel { wire: wire.clone(), messages }, None);
    let (peer, closing) = (service.peer().clone(), handler.server.closing.clone());
    let connection =
        Arc::new(Connection { handler, caller, peer, wire: wire.clone(), to_rmcp, runtime: Handle::current() });
    let _ends_the_writer = Closes(wire.clone());

    let (writing, reading) = (wire.clone(), connection.clone());
    let mut written = std::pin::pin!(on_thread("mcp-writer", move || writing.outbox.write_to(output))?.fuse());
    let read = on_thread("mcp-reader", move || reading.read(input))?;
    let answered = async {
        let read = dispatcher.stopping.run_until_cancelled(read).await;
        closing.cancel();
        let _all_answered = wire.free_seats.acquire_many(seats).await;
        wire.outbox.close();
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
    // A command whose caller has gone is still running.
    let drained = async {
        let ended = served.await;
        closing.cancel();
        wire.unanswered().clear();
        let _past_the_deadline = tokio::time::timeout(dispatcher.settings.drain_timeout, dispatcher.drained()).await;
        // rmcp logs an error if the runtime ends under its tasks.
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

/// A blocked read cannot be cancelled, and on the runtime's own pool it would hold up the exit.
fn on_thread(
    name: &str,
    work: impl FnOnce() -> io::Result<()> + Send + 'static,
) -> io::Result<impl Future<Output = io::Result<()>>> {
    let (done, result) = oneshot::channel();
    std::thread::Builder::new().name(name.into()).stack_size(8 << 20).spawn(move || done.send(work()))?;
    Ok(result.map(|result| result.unwrap_or_else(|_| Err(io::Error::other("a thread panicked")))))
}

/// What the lane and rmcp share: the way out, and the requests that still want a response.
struct Wire {
    outbox: Outbox,
    unanswered: Mutex<HashMap<RequestId, Unanswered>>,
    seats: u32,
    free_seats: Arc<Semaphore>,
}

struct Unanswered {
    _seats: OwnedSemaphorePermit,
    /// Cancels a call of the lane. rmcp cancels its own.
    _running: Option<DropGuard>,
}

struct Closes(Arc<Wire>);

impl Drop for Closes {
    fn drop(&mut self) {
        self.0.outbox.close();
    }
}

impl Wire {
    fn unanswered(&self) -> MutexGuard<'_, HashMap<RequestId, Unanswered>> {
        self.unanswered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A request that was cancelled gets no response.
    fn respond(&self, id: &RequestId, response: &[u8]) {
        let request = self.unanswered().remove(id);
        if request.is_some() {
            self.outbox.send(response);
        }
    }

    fn refuse(&self, refusal: &ServerJsonRpcMessage) {
        self.outbox.add(&[serde_json::json!(refusal).to_string()]);
    }
}

struct Connection {
    handler: Arc<McpHandler>,
    caller: Caller,
    peer: Peer<RoleServer>,
    wire: Arc<Wire>,
    to_rmcp: mpsc::Sender<ClientJsonRpcMessage>,
    runtime: Handle,
}

impl Connection {
    fn read(self: Arc<Self>, input: impl Read) -> io::Result<()> {
        let (_entered, server, outbox) = (self.runtime.enter(), &self.handler.server, &self.wire.outbox);
        let most = server.settings().max_body;
        let mut lines = Lines::new(input, most);
        loop {
            if !lines.has_next_ready() {
                outbox.flush();
            }
            match lines.next()? {
                None => return Ok(()),
                Some(_) if server.closing.is_cancelled() => return Ok(()),
                Some(Line::Whole([])) => {}
                Some(Line::Whole(message)) => self.receive(&Bytes::copy_from_slice(message)),
                Some(Line::TooLong(id)) => {
                    let limit = bytesize::ByteSize(most as u64);
                    let error = Error::too_large(format!("the line is longer than {limit} (`--max-body`); send less"));
                    let error = ErrorData::invalid_request(error.to_string(), Some(serde_json::json!(error)));
                    self.wire.refuse(&JsonRpcMessage::error(error, id));
                }
            }
            if !outbox.has_room() {
                self.wait(outbox.room());
            }
        }
    }

    fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.wire.outbox.flush();
        self.runtime.block_on(future)
    }

    fn receive(self: &Arc<Self>, message: &Bytes) {
        let server = &self.handler.server;
        let Some(Plain { id, modern, wants }) = Plain::read(message, server) else { return self.hand_to_rmcp(message) };
        let Some(seats) = self.admit(&id, message) else { return };
        let Wants::Call(entry, arguments) = wants else {
            return self.wire.outbox.add(&lane::list(server, &self.caller, &id, modern.is_some()));
        };
        let asking = match &modern {
            Some(capabilities) => Asking::of(true, Some(capabilities)),
            None => Asking::of(false, self.peer.peer_info().as_ref().map(|client| &client.capabilities)),
        };
        let mut call = Box::pin(self.clone().call(entry, arguments, asking, id.clone(), modern.is_some()));
        if let Some(response) = call.as_mut().now_or_never() {
            return self.wire.outbox.add(&[response]);
        }
        let (wire, cancel) = (self.wire.clone(), CancellationToken::new());
        wire.unanswered().insert(id.clone(), Unanswered { _seats: seats, _running: Some(cancel.clone().drop_guard()) });
        self.runtime.spawn(async move {
            if let Some(response) = cancel.run_until_cancelled(call).await {
                wire.respond(&id, &response);
            }
        });
    }

    async fn call(
        self: Arc<Self>,
        entry: Arc<Entry>,
        arguments: Bytes,
        asking: Asking,
        id: RequestId,
        is_modern: bool,
    ) -> Vec<u8> {
        let reports = Reports::wanted(None, self.handler.log_level().filter(|_| !is_modern));
        let exchange = &mut Exchange::new(self.origin(), asking, Some(&self.peer), reports);
        lane::call(&self.handler.server, &entry, arguments, exchange, &id, is_modern).await
    }

    fn hand_to_rmcp(&self, original: &Bytes) {
        let (arguments, text) = match Envelope::read(original) {
            Ok(envelope) => envelope.split(original, &self.handler.server),
            Err(refusal) => return self.wire.refuse(&refusal),
        };
        let mut message = match serde_json::from_slice(&text) {
            Ok(message) => message,
            // A notification gets no response, not even when it makes no sense.
            Err(_) if Heading::of(&*text).is_some_and(|heading| heading.is_notification()) => return,
            Err(cause) => return self.wire.refuse(&envelope::refusal(&text, &cause)),
        };
        match &mut message {
            ClientJsonRpcMessage::Request(request) => {
                let Some(seats) = self.admit(&request.id, original) else { return };
                self.wire.unanswered().insert(request.id.clone(), Unanswered { _seats: seats, _running: None });
                request.request.extensions_mut().insert(Delivery { origin: self.origin(), arguments, seat: None });
            }
            ClientJsonRpcMessage::Notification(notification) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notification.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.wire.unanswered().remove(id);
                }
            }
            _ => {}
        }
        let _rmcp_may_have_ended = self.wait(self.to_rmcp.send(message));
    }

    /// Holds up the input while too many requests are unanswered.
    fn admit(&self, id: &RequestId, message: &[u8]) -> Option<OwnedSemaphorePermit> {
        if self.wire.unanswered().contains_key(id) {
            let error = ErrorData::invalid_request(
                format!("a request with the id `{id}` is still running; use a new id"),
                None,
            );
            self.wire.refuse(&JsonRpcMessage::error(error, Some(id.clone())));
            return None;
        }
        let seats = u32::try_from(message.len() / BYTES_A_SEAT + 1).unwrap_or(u32::MAX).min(self.wire.seats / 2);
        let free = || self.wire.free_seats.clone();
        free().try_acquire_many_owned(seats).ok().or_else(|| self.wait(free().acquire_many_owned(seats)).ok())
    }

    fn origin(&self) -> Origin {
        Origin { waits_for_slot: true, ..Origin::local(Surface::Mcp, self.caller.clone()) }
    }
}

/// rmcp's end of the connection.
struct Channel {
    wire: Arc<Wire>,
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
}

impl Transport<RoleServer> for Channel {
    type Error = Infallible;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        let line = serde_json::to_vec(&message).unwrap_or_default();
        match &message {
            JsonRpcMessage::Response(response) => {
                self.wire.respond(&response.id, &verbatim::unwrap(&line).unwrap_or(line))
            }
            JsonRpcMessage::Error(rmcp::model::JsonRpcError { id: Some(id), .. }) => self.wire.respond(id, &line),
            _ => self.wire.outbox.send(&line),
        }
        let wire = self.wire.clone();
        async move { wire.outbox.room().map(Ok).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
