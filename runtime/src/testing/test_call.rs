//! The call that a unit test passes to a handler.

use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::Serialize;
use serde_json::Value;
use tokio::runtime::Handle;
use tracing::Level;

use crate::handler::{
    Allowance, Call, CallContext, InvokeAs, Invoker, Notices, Observer, Origin, Progress, Reply, States,
};
use crate::model::{Caller, Capability, Case, Error, Kind, Surface};
use crate::schema::Arguments;

/// A [`Call`] with no app behind it, from [`Call::test`]. A `&TestCall` can be passed as a `&Call`.
#[must_use]
pub struct TestCall {
    call: Call,
    origin: Origin,
    states: States,
    stubs: Stubs,
    reports: Arc<Reports>,
}

type Stub = Arc<dyn Fn(Value) -> Result<Reply, Error> + Send + Sync>;

/// What stands in for each capability that the handler invokes.
#[derive(Clone, Default)]
struct Stubs(HashMap<String, Stub>);

#[derive(Default)]
struct Reports(Mutex<Vec<Progress>>);

impl Call {
    /// Builds a call for a unit test. It has the local caller, no state, no answers and no deadline.
    ///
    /// ```
    /// use onefold::{Call, Caller, Error, serde_json::json};
    ///
    /// fn wipe(call: &Call) -> Result<String, Error> {
    ///     call.confirm("wipe", "Wipe it all?")?;
    ///     Ok(format!("wiped by {}", call.caller().id()))
    /// }
    ///
    /// assert!(wipe(&Call::test()).is_err());
    /// let call = Call::test().acting_as(Caller::new("ada")).answering("wipe", json!({ "sure": true }));
    /// assert_eq!(wipe(&call), Ok("wiped by ada".into()));
    /// ```
    pub fn test() -> TestCall {
        let reports = Arc::new(Reports::default());
        let origin = Origin { observer: Some(reports.clone()), ..Origin::local(Surface::Direct, Caller::LOCAL) };
        let (states, stubs) = Default::default();
        TestCall { call: build(&origin, &states, &stubs), origin, states, stubs, reports }
    }
}

fn build(origin: &Origin, states: &States, stubs: &Stubs) -> Call {
    Call::new(CallContext {
        capability: Capability::unlisted("test".into(), Kind::Command, Vec::new()).into(),
        origin: origin.clone(),
        arguments: Arguments::default(),
        states: states.values.clone(),
        notices: Notices::default(),
        allowance: Allowance { slot: Weak::<()>::new(), deadline: None, must_finish: true },
        invoker: Arc::new(stubs.clone()),
        invoked_by: None,
        transfers: None,
    })
}

impl TestCall {
    /// Sets the caller.
    pub fn acting_as(mut self, caller: Caller) -> Self {
        self.origin.caller = caller;
        self.rebuilt()
    }

    /// Sets the surface. The default is [`Surface::Direct`].
    pub fn with_surface(mut self, surface: Surface) -> Self {
        self.origin.surface = surface;
        self.rebuilt()
    }

    /// Adds a request header.
    ///
    /// # Panics
    /// If the name or the value is not valid in a header.
    #[track_caller]
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        append_header(&mut self.origin.headers, name, value);
        self.rebuilt()
    }

    /// Provides a value for [`Call::state`].
    pub fn with_state<T: Send + Sync + 'static>(self, value: T) -> Self {
        self.with_shared(Arc::new(value))
    }

    /// Like [`Self::with_state`], but `T` can be a trait object.
    pub fn with_shared<T: ?Sized + Send + Sync + 'static>(mut self, value: Arc<T>) -> Self {
        self.states.insert(value);
        self.rebuilt()
    }

    /// Answers the question that the handler asks under `key`. `()` declines it.
    ///
    /// # Panics
    /// If the answer cannot be written as JSON.
    #[track_caller]
    pub fn answering(mut self, key: impl Into<String>, answer: impl Serialize) -> Self {
        self.origin.answers.extend(Case::new("", ()).answering(key, answer).answers);
        self.rebuilt()
    }

    /// Answers [`Call::invoke`] for this id. `stub` gets the input. To run the real capability, use the test client.
    ///
    /// It also answers `start_job`, for which it returns the job's id.
    pub fn with_stub<T: Serialize>(
        mut self,
        id: impl Into<String>,
        stub: impl Fn(Value) -> Result<T, Error> + Send + Sync + 'static,
    ) -> Self {
        self.stubs.0.insert(id.into(), Arc::new(move |input| Reply::new(&stub(input)?)));
        self.rebuilt()
    }

    /// Signals the call to cancel.
    pub fn cancel(&self) {
        self.call.cancel();
    }

    /// The progress that the handler has reported.
    pub fn reported_progress(&self) -> Vec<Progress> {
        self.reports.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The headers that the handler has set.
    pub fn response_headers(&self) -> HeaderMap {
        self.call.response_headers().0.iter().cloned().collect()
    }

    fn rebuilt(self) -> Self {
        Self { call: build(&self.origin, &self.states, &self.stubs), ..self }
    }
}

#[track_caller]
pub(super) fn append_header(headers: &mut HeaderMap, name: &str, value: &str) {
    let name = HeaderName::try_from(name).expect("a test's header must have a valid name");
    headers.append(name, HeaderValue::try_from(value).expect("a test's header must have a valid value"));
}

impl Deref for TestCall {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.call
    }
}

impl fmt::Debug for TestCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.call.fmt(f)
    }
}

impl Invoker for Stubs {
    fn invoke<'a>(
        self: Arc<Self>,
        _: &'a Call,
        id: &'a str,
        input: Bytes,
        _: InvokeAs,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        let missing =
            move || Error::internal(format!("the test call has no stub for `{id}`; add one with `with_stub`"));
        async move { self.0.get(id).ok_or_else(missing)?(serde_json::from_slice(&input)?) }.boxed()
    }

    fn runtime(&self) -> Option<&Handle> {
        None
    }
}

impl Observer for Reports {
    fn progress(&self, progress: Progress) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(progress);
    }

    fn log(&self, _: Level, _: &str) {}
}
