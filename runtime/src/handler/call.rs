//! The call in progress.

use std::any::type_name;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use http::HeaderMap;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;
use tracing::Level;

use super::{FieldSlot, Notices, Origin, Progress, StateValues};
use crate::model::{Answer, Caller, Capability, Confirmation, Error, MAX_DEPTH, Question, Surface};
use crate::schema::{Arguments, Decoder, RawInput};

/// The data from which a [`Call`] is created.
pub(crate) struct CallContext {
    pub capability: Arc<Capability>,
    pub origin: Origin,
    pub arguments: Arguments,
    pub states: Arc<StateValues>,
    pub notices: Notices,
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
}

impl Call {
    pub(crate) fn new(context: CallContext) -> Self {
        Self(Arc::new(CallState { context, cancellation: OnceLock::new(), unanswered: Mutex::default() }))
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

    /// The id that this call has in the log: the request's `X-Request-Id`, or a new one.
    pub fn request_id(&self) -> &str {
        self.context().origin.request_id.as_str()
    }

    /// The whole input as JSON text. It has been validated against its schema, and is the same on every surface.
    pub fn input(&self) -> &[u8] {
        self.context().arguments.whole()
    }

    /// The app's state of this type, for middleware and per-call providers. A handler takes `&T` instead.
    ///
    /// # Errors
    /// `internal` if the app provides none.
    pub fn state<T: ?Sized + 'static>(&self) -> Result<&T, Error> {
        let missing = || Error::internal(format!("the app provides no state of the type `{}`", type_name::<T>()));
        self.context().states.get().ok_or_else(missing)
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

    fn cancellation(&self) -> &CancellationToken {
        self.0.cancellation.get_or_init(CancellationToken::new)
    }

    /// Asks the user to fill in a struct of strings, numbers, booleans and enums. `key` names the question.
    ///
    /// This never waits. If there is no answer yet, it returns an error, which the handler passes on with `?`. The
    /// surface then asks the user and **runs the handler again from the start**. So ask before you change anything. All
    /// questions that are asked before the first `?` are sent to the user together.
    ///
    /// ```
    /// use onefold::{Call, Error, capability};
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Table {
    ///     /// How many are coming.
    ///     guests: u8,
    /// }
    ///
    /// /// Book a table.
    /// #[capability(mcp, cli)]
    /// fn book(call: &Call) -> Result<u8, Error> {
    ///     let Table { guests } = call.ask("table", "What kind of table?")?.accepted()?;
    ///     Ok(guests)
    /// }
    /// ```
    ///
    /// # Errors
    /// `input_required` if there is no answer yet, and `invalid_input` if the answer is not a valid `T`.
    pub fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        key: &str,
        message: impl Into<String>,
    ) -> Result<Answer<T>, Error> {
        let slot = FieldSlot::<T>::WHOLE;
        let decoder = Decoder::new(&[slot.parameter]).map_err(Error::internal)?;
        if decoder.has_field_named_input() {
            return Err(Error::internal(format!("the answer to `{key}` must be a struct with named fields")));
        }
        match self.context().origin.answers.get(key) {
            Some(Answer::Accepted(json)) => {
                let decoded = decoder.decode(&RawInput::Lenient(json.to_string().into()), MAX_DEPTH);
                let answer = decoded.and_then(|arguments| slot.parse(&arguments, 0));
                answer.map(Answer::Accepted).map_err(|e| Error::invalid_input(format!("the answer to `{key}`: {e}")))
            }
            Some(Answer::Declined) => Ok(Answer::Declined),
            Some(Answer::Dismissed) => Ok(Answer::Dismissed),
            None => {
                let question =
                    Question { key: key.into(), message: message.into(), schema: decoder.schema.standalone() };
                let mut unanswered = self.0.unanswered.lock().unwrap_or_else(PoisonError::into_inner);
                unanswered.retain(|earlier| earlier.key != key);
                unanswered.push(question);
                Err(Question::required(&unanswered))
            }
        }
    }

    /// [Asks](Self::ask) the user whether to continue. The answer `{"sure": true}` means yes.
    ///
    /// # Errors
    /// `refused`, with the reason `declined`, if the user does not confirm. It also has the errors of [`Self::ask`].
    pub fn confirm(&self, key: &str, message: impl Into<String>) -> Result<(), Error> {
        match self.ask(key, message)? {
            Answer::Accepted(Confirmation { sure: true }) => Ok(()),
            _ => Answer::Declined.accepted(),
        }
    }

    /// The error that carries all the questions asked, if there are any.
    pub(crate) fn input_required(&self) -> Option<Error> {
        let unanswered = self.0.unanswered.lock().unwrap_or_else(PoisonError::into_inner);
        (!unanswered.is_empty()).then(|| Question::required(&unanswered))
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
