//! The error type that all surfaces share.

use std::convert::Infallible;
use std::{fmt, io};

use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

macro_rules! codes {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:ident $status:literal $exit:literal,)*) => {
        /// The kind of an [`Error`]. Each surface reports it in its own way, such as an HTTP status or an exit code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Code {
            $($(#[doc = $doc])+ $variant,)*
        }

        impl Code {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name on the wire, such as `not_found`.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => stringify!($name),)* }
            }

            /// The HTTP status.
            pub fn http_status(self) -> u16 {
                match self { $(Self::$variant => $status,)* }
            }

            /// The exit code on the command line.
            pub fn exit_code(self) -> u8 {
                match self { $(Self::$variant => $exit,)* }
            }

            pub(crate) fn meaning(self) -> &'static str {
                match self { $(Self::$variant => concat!($($doc),+).trim(),)* }
            }
        }

        impl Error {
            $(
                $(#[doc = $doc])+
                pub fn $name(message: impl Into<String>) -> Self {
                    Self::new(Code::$variant, message)
                }
            )*
        }
    };
}

codes! {
    /// The input does not fit its schema, or makes no sense.
    InvalidInput invalid_input 400 2,
    /// The caller gave no valid credentials.
    Unauthenticated unauthenticated 401 5,
    /// The caller is known, and may not do this.
    Forbidden forbidden 403 5,
    /// What the input names does not exist.
    NotFound not_found 404 3,
    /// The path exists, but not with this HTTP method.
    MethodNotAllowed method_not_allowed 405 1,
    /// The input is fine, and the present state does not allow it.
    Refused refused 409 4,
    /// The input or the result exceeds a size limit.
    TooLarge too_large 413 2,
    /// The HTTP body is not JSON.
    UnsupportedMediaType unsupported_media_type 415 1,
    /// The handler needs an answer, but the user could not be asked.
    InputRequired input_required 428 2,
    /// The caller exceeded its rate limit.
    RateLimited rate_limited 429 1,
    /// The caller gave up.
    Cancelled cancelled 499 130,
    /// A fault in the program. The cause goes to the log, never to a remote caller.
    Internal internal 500 1,
    /// The call cannot be served now, and may work later.
    Unavailable unavailable 503 1,
    /// The call passed its deadline.
    Timeout timeout 504 1,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A failure: a [`Code`], a message, and optionally the app's own `reason` and `data`.
///
/// ```
/// use onefold::{Code, Error, serde_json::json};
///
/// let error = Error::refused("I0002 has no evidence for `suite`")
///     .with_reason("missing_evidence")
///     .with_data(json!({ "missing": ["suite"] }));
/// assert_eq!(error.code(), Code::Refused);
/// ```
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone, Serialize, Deserialize)]
struct ErrorDetails {
    code: Code,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
    /// A more exact HTTP status than the code's. Only Onefold sets it, so an app's `reason` never changes a status.
    #[serde(skip)]
    status: Option<StatusCode>,
}

/// Ignores the status, so that an error is equal to itself after it has passed through a surface that has none.
impl PartialEq for ErrorDetails {
    fn eq(&self, other: &Self) -> bool {
        (self.code, &self.message, &self.reason, &self.data) == (other.code, &other.message, &other.reason, &other.data)
    }
}

impl Eq for ErrorDetails {}

impl Error {
    /// A failure of the given kind. The message says what is wrong and what to do about it.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(ErrorDetails { code, message: message.into(), reason: None, data: None, status: None }))
    }

    /// What the caller read has changed since, so its update was not made.
    ///
    /// The code is `refused`, the reason is `precondition_failed`, and the HTTP status is 412.
    pub fn precondition_failed(message: impl Into<String>) -> Self {
        Self::refused(message).with_reason("precondition_failed").with_status(StatusCode::PRECONDITION_FAILED)
    }

    /// Adds a stable, app-defined name for this failure, which programs can match on.
    #[must_use]
    pub fn with_reason(mut self, reason: impl Into<String>) -> Self {
        self.0.reason = Some(reason.into());
        self
    }

    /// Adds details for programs. If the data cannot be written as JSON, the error becomes an `internal` error that
    /// says so.
    #[must_use]
    pub fn with_data(mut self, data: impl Serialize) -> Self {
        match serde_json::to_value(data) {
            Ok(data) => self.0.data = Some(data),
            Err(cause) => return Self::internal(format!("the data of the error `{self}` is not JSON: {cause}")),
        }
        self
    }

    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The description of what went wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The app-defined name for the failure.
    pub fn reason(&self) -> Option<&str> {
        self.0.reason.as_deref()
    }

    /// Details for programs.
    pub fn data(&self) -> Option<&Value> {
        self.0.data.as_ref()
    }

    pub(crate) fn with_status(mut self, status: StatusCode) -> Self {
        self.0.status = Some(status);
        self
    }

    /// The status of the HTTP response that reports this error.
    pub(crate) fn status(&self) -> StatusCode {
        let of_code = || StatusCode::from_u16(self.code().http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        self.0.status.unwrap_or_else(of_code)
    }

    fn caused_by(cause: &(dyn std::error::Error + 'static)) -> Self {
        let chain = || std::iter::successors(Some(cause), |cause| cause.source());
        // An `Error` that was wrapped in `anyhow`, a box or an `io::Error` keeps its code.
        let in_io = |cause: &io::Error| cause.get_ref()?.downcast_ref::<Self>().cloned();
        let own = chain().find_map(|cause| cause.downcast_ref().cloned().or_else(|| in_io(cause.downcast_ref()?)));
        let own = own.filter(|own| own.code() != Code::Internal);
        own.unwrap_or_else(|| Self::internal(chain().map(ToString::to_string).collect::<Vec<_>>().join(": ")))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

/// The output is a readable sentence, because `unwrap` and a `main` that returns `Result` print it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.code())?;
        self.reason().map_or(Ok(()), |reason| write!(f, " ({reason})"))?;
        write!(f, ": {}", self.message())?;
        self.data().map_or(Ok(()), |data| write!(f, " {data}"))
    }
}

impl std::error::Error for Error {}

macro_rules! internal_from {
    ($($source:ty: |$cause:ident| $as_error:expr,)*) => {$(
        impl From<$source> for Error {
            fn from($cause: $source) -> Self {
                Self::caused_by($as_error)
            }
        }
    )*};
}

internal_from! {
    anyhow::Error: |cause| cause.as_ref(),
    Box<dyn std::error::Error>: |cause| &*cause,
    Box<dyn std::error::Error + Send + Sync>: |cause| &*cause,
    io::Error: |cause| &cause,
    serde_json::Error: |cause| &cause,
}

/// Converting the result back keeps the code and the message.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}
