//! The call in progress.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderName, HeaderValue};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use tracing::Level;

use super::{Allowance, Deadline, HeaderList, Notices, Origin, Progress, Reply, StateValues, Transfers};
use crate::model::{Caller, Capability, Error, Question, Surface};
use crate::schema::Arguments;

/// The data from which a [`Call`] is created.
pub(crate) struct CallContext {
    pub capability: Arc<Capability>,
    pub origin: Origin,
    pub arguments: Arguments,
    pub states: Arc<StateValues>,
    pub notices: Notices,
    pub allowance: Allowance,
    pub invoker: Arc<dyn Invoker>,
    pub invoked_by: Option<Call>,
    pub transfers: Option<Box<Transfers>>,
}

/// Runs the calls that a handler makes. The dispatcher implements it, and so does the call of a unit test.
pub(crate) trait Invoker: Any + Send + Sync {
    fn invoke<'a>(
        self: Arc<Self>,
        outer: &'a Call,
        id: &'a str,
        input: Bytes,
        mode: InvokeAs,
    ) -> BoxFuture<'a, Result<Reply, Error>>;

    /// The runtime that the future needs, if it needs one.
    fn runtime(&self) -> Option<&Handle>;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum InvokeAs {
    /// Replies with the output.
    Call,
    /// Stores it, and replies with the job's id.
    Job,
}

/// The call in progress. It says who is calling and on which surface, and can send progress, log messages and questions
/// to the caller. A handler takes it as `&Call`.
///
/// ```
/// use onefold::{Call, Error, capability};
///
/// /// Count to a number, slowly.
/// #[capability(mcp, cli)]
/// fn count(call: &Call, to: u64) -> Result<u64, Error> {
///     for done in 1..=to {
///         if call.is_cancelled() {
///             return Err(Error::cancelled(format!("stopped at {done}")));
///         }
///         call.progress(done, Some(to), "counting");
///     }
///     Ok(to)
/// }
/// ```
#[derive(Clone)]
pub struct Call(Arc<CallState>);

struct CallState {
    context: CallContext,
    /// Created on first use, because a token allocates and most calls never wait for one.
    cancellation: OnceLock<CancellationToken>,
    unanswered: Mutex<Vec<Question>>,
    response_headers: Mutex<HeaderList>,
}

impl Call {
    pub(crate) fn new(context: CallContext) -> Self {
        let cancellation =
            context.invoked_by.as_ref().map_or_else(OnceLock::new, |outer| outer.cancellation().child_token().into());
        Self(Arc::new(CallState {
            context,
            cancellation,
            unanswered: Mutex::default(),
            response_headers: Mutex::default(),
        }))
    }

    pub(crate) fn context(&self) -> &CallContext {
        &self.0.context
    }

    /// The capability that is called.
    pub fn capability(&self) -> &Capability {
        &self.context().capability
    }

    /// The surface on which the call arrived.
    pub fn surface(&self) -> Surface {
        self.context().origin.surface
    }

    /// The caller.
    pub fn caller(&self) -> &Caller {
        &self.context().origin.caller
    }

    /// The HTTP request's headers, for a route and for MCP over HTTP. On other transports, the map is empty.
    pub fn headers(&self) -> &HeaderMap {
        &self.context().origin.headers
    }

    /// Sets a header of the HTTP response, if the call succeeds. Other surfaces ignore it.
    ///
    /// It replaces an earlier value, except that each `Set-Cookie` is sent. A cached result keeps its headers.
    ///
    /// ```
    /// use onefold::{Call, Error, capability};
    ///
    /// /// Choose a theme.
    /// #[capability(http = "POST /theme")]
    /// fn theme(call: &Call, dark: bool) -> Result<(), Error> {
    ///     call.set_header("Set-Cookie", format!("dark={dark}; Path=/"))
    /// }
    /// ```
    ///
    /// # Errors
    /// `invalid_input` if the value has a line break, or is not printable ASCII. `internal` if the name is not
    /// valid, or is one that Onefold writes itself, such as `Content-Type`.
    pub fn set_header(&self, name: impl TryInto<HeaderName>, value: impl TryInto<HeaderValue>) -> Result<(), Error> {
        let name = name.try_into().map_err(|_| Error::internal("`set_header` was given a name that is not valid"))?;
        if HeaderList::is_reserved(&name) {
            return Err(Error::internal(format!("a handler cannot set `{name}`, which Onefold writes itself")));
        }
        let value = value.try_into().map_err(|_| {
            Error::invalid_input(format!(
                "the response header `{name}` can hold only printable ASCII, with no line break"
            ))
        })?;
        self.response_headers().set(name, value);
        Ok(())
    }

    pub(crate) fn response_headers(&self) -> MutexGuard<'_, HeaderList> {
        self.0.response_headers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The id that this call has in the log: the request's `X-Request-Id`, or a new one.
    pub fn request_id(&self) -> &str {
        self.context().origin.request_id.as_str()
    }

    /// The id of the job that this call runs, or is a part of. It stays the same if the job runs again.
    pub fn job_id(&self) -> Option<&str> {
        self.context().origin.job.as_deref()
    }

    /// The whole input as JSON text. It has been validated against its schema, and is the same on every surface.
    pub fn input(&self) -> &[u8] {
        self.context().arguments.whole()
    }

    /// The field for which an MCP client wants completions, if that is what this call is for.
    ///
    /// The handler does not run then. [`Self::input`] has only this field, with the text that was typed so far, and the
    /// reply is a list of strings.
    pub fn completing(&self) -> Option<&str> {
        self.context().arguments.completing.as_deref()
    }

    /// The app's state of this type, for middleware and per-call providers. A handler takes `&T` instead.
    ///
    /// # Errors
    /// `internal` if the app provides none.
    pub fn state<T: ?Sized + 'static>(&self) -> Result<&T, Error> {
        self.context().states.require().map(Arc::as_ref)
    }

    /// Returns the sender of change notifications for subscribed MCP clients.
    pub fn notices(&self) -> &Notices {
        &self.context().notices
    }

    /// Reports progress. MCP sends a notification, and a terminal shows a progress bar. The message may be empty.
    pub fn progress(&self, done: u64, total: Option<u64>, message: impl fmt::Display) {
        if let Some(observer) = &self.context().origin.observer {
            observer.progress(Progress { done, total, message: message.to_string() });
        }
    }

    /// Sends a log message to the caller. An MCP client receives it if it asked for log messages, and the command line
    /// prints it to stderr. For the server's own log, use `tracing`.
    pub fn log(&self, level: Level, message: impl fmt::Display) {
        if let Some(observer) = &self.context().origin.observer {
            observer.log(level, &message.to_string());
        }
    }

    /// When the call times out. On the command line, only a capability with its own `timeout` has a deadline.
    ///
    /// The default deadline moves on while an upload arrives, and ends when a stream has sent its first item.
    pub fn deadline(&self) -> Option<Instant> {
        self.current_deadline().map(|deadline| deadline.at.into_std())
    }

    pub(crate) fn current_deadline(&self) -> Option<Deadline> {
        let deadline = self.context().allowance.deadline?;
        self.transfers().map_or(Some(deadline), |transfers| transfers.clock.applied_to(deadline))
    }

    pub(crate) fn transfers(&self) -> Option<&Transfers> {
        self.context().transfers.as_deref()
    }

    /// The call that [invoked](Self::invoke) this one. It is `None` for a call that came straight from its caller.
    pub fn invoked_by(&self) -> Option<&Self> {
        self.context().invoked_by.as_ref()
    }

    /// The calls that this one is a part of, from the nearest to the outermost.
    pub(crate) fn outer_calls(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(self.invoked_by(), |outer| outer.invoked_by())
    }

    /// Whether the caller has cancelled or disconnected, or the deadline has passed.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancellation.get().is_some_and(CancellationToken::is_cancelled)
    }

    /// Waits until [`Self::is_cancelled`] is true.
    pub async fn cancelled(&self) {
        self.cancellation().cancelled().await;
    }

    pub(crate) fn cancel(&self) {
        self.cancellation().cancel();
    }

    pub(crate) fn cancellation(&self) -> &CancellationToken {
        self.0.cancellation.get_or_init(CancellationToken::new)
    }

    pub(super) fn unanswered(&self) -> MutexGuard<'_, Vec<Question>> {
        self.0.unanswered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Leaves out the headers and the input, which may hold secrets.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("capability", &self.capability().id())
            .field("surface", &self.surface())
            .field("caller", &self.caller().id())
            .finish_non_exhaustive()
    }
}
