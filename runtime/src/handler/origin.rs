//! What a surface knows about a call, apart from its input.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use http::header::HOST;
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderMap, HeaderName, HeaderValue};
use tracing::Level;

use crate::model::{Answers, Caller, Surface, TraceContext};
use crate::telemetry::current_trace;

#[derive(Clone)]
pub(crate) struct Origin {
    pub surface: Surface,
    pub caller: Caller,
    pub headers: HeaderMap,
    pub request_id: RequestId,
    /// The span that the call is a part of. Once the call runs, it is the call's own span, if that is exported.
    pub trace: Option<Arc<TraceContext>>,
    pub answers: Answers,
    pub observer: Option<Arc<dyn Observer>>,
    /// Whether the caller shows the text from `render`.
    pub wants_text: bool,
    /// Whether the call waits if all `--max-calls` slots are taken. The surface must then limit how many calls wait.
    pub waits_for_slot: bool,
    /// Whether the surface has already counted this call against the rate limit, as it does for a large message.
    pub is_counted: bool,
    /// As the caller has sent it. Only a capability with the option `idempotency` reads it.
    pub idempotency_key: Option<Arc<str>>,
    /// The id of the job that the call runs, or is a part of.
    pub job: Option<Arc<str>>,
}

impl Origin {
    /// A call from inside the process, or from its standard streams.
    pub fn local(surface: Surface, caller: Caller) -> Self {
        Self::remote(surface, caller, HeaderMap::new(), RequestId::new())
    }

    /// The same origin, for a call that the running one makes. The handler may have opened a span of its own.
    pub fn nested(&self) -> Self {
        Self { is_counted: true, trace: current_trace().or_else(|| self.trace.clone()), ..self.clone() }
    }

    /// A call that came in an HTTP request.
    pub fn remote(surface: Surface, caller: Caller, headers: HeaderMap, request_id: RequestId) -> Self {
        let trace = current_trace().or_else(|| TraceContext::in_headers(&headers));
        Self {
            surface,
            caller,
            headers,
            request_id,
            trace,
            answers: Answers::new(),
            observer: None,
            wants_text: matches!(surface, Surface::Mcp | Surface::Cli),
            waits_for_slot: false,
            is_counted: false,
            idempotency_key: None,
            job: None,
        }
    }
}

/// The first value of a header. A request has few headers, so a linear search is faster than hashing the name.
#[inline]
pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a HeaderValue> {
    headers.iter().find_map(|(key, value)| (key == name).then_some(value))
}

/// The host that a request names. An absolute URL as its target wins over `Host`.
pub(crate) fn host_of(parts: &Parts) -> Option<&str> {
    let in_header = || header(&parts.headers, &HOST).map(|host| host.to_str().unwrap_or("?"));
    parts.uri.authority().map(Authority::as_str).or_else(in_header)
}

/// The id that links a response to its lines in the log.
#[derive(Clone, Debug)]
pub(crate) enum RequestId {
    Received(HeaderValue),
    New([u8; 16]),
}

impl RequestId {
    pub const HEADER: HeaderName = HeaderName::from_static("x-request-id");

    /// Creates an id that is unique in this process, and almost certainly unique across replicas.
    pub fn new() -> Self {
        static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| std::hash::RandomState::new().hash_one(0).into());
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        Self::New(std::array::from_fn(|digit| b"0123456789abcdef"[(number >> (60 - 4 * digit)) as usize & 15]))
    }

    /// Uses the id from a proxy or a client if it is safe to log. Otherwise creates a new one.
    pub fn of(headers: &HeaderMap) -> Self {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.:=/+".contains(byte);
        let received = header(headers, &Self::HEADER)
            .filter(|id| (1..=128).contains(&id.len()) && id.as_bytes().iter().all(is_plain));
        received.cloned().map_or_else(Self::new, Self::Received)
    }

    pub fn into_header(self) -> HeaderValue {
        match self {
            Self::Received(id) => id,
            Self::New(digits) => HeaderValue::from_bytes(&digits).expect("digits may stand in a header"),
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Received(id) => id.to_str().unwrap_or_default(),
            Self::New(digits) => str::from_utf8(digits).unwrap_or_default(),
        }
    }
}

/// Sends a handler's progress and log messages to the caller. It may be called from any thread, and must not block.
pub(crate) trait Observer: Send + Sync {
    fn progress(&self, progress: Progress);
    fn log(&self, level: Level, message: &str);
}

/// One report from [`Call::progress`](crate::Call::progress).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Progress {
    /// How much is done.
    pub done: u64,
    /// How much there is to do, if that is known.
    pub total: Option<u64>,
    /// Empty if there is none.
    pub message: String,
}
