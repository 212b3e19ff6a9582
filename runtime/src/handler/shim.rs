//! The questions that generated code asks about types, and the little that it does with the answers.
//!
//! Each bound stands on one constructor, and the slot that it returns has none. So a type that fails is reported once.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;

use super::{Call, Completer, Described, Reply, StateKey, States};
use crate::model::{Case, Cases, Error};
use crate::schema::{Arguments, Parameter, TypeSchema, refused_by_type};

/// One run of a handler.
pub struct Invocation {
    pub(crate) call: Call,
    pub(crate) per_call: States,
    pub(crate) wants_text: bool,
    pub(crate) may_hold_floats: bool,
    /// Held until the handler really returns, which may be long after its caller has gone.
    pub(crate) _slot: Arc<OwnedSemaphorePermit>,
}

impl Invocation {
    fn state<T: ?Sized + 'static>(&self) -> Result<&T, Error> {
        // `T` may be unsized, so the call is compared as a reference to it.
        let as_call: for<'a> fn(&'a Call) -> &'a Call = |call| call;
        match (&as_call as &dyn Any).downcast_ref::<for<'a> fn(&'a Call) -> &'a T>() {
            Some(as_call) => Ok(as_call(&self.call)),
            None => self.per_call.get().map_or_else(|| self.call.state(), Ok),
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the input of a capability",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to it",
    note = "if it is state that the app provides, take it by reference: `&{Self}`"
)]
pub trait Input: Sized {
    const SCHEMA: TypeSchema;
    const PARSE: fn(&[u8]) -> serde_json::Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Input for T {
    const SCHEMA: TypeSchema = SchemaGenerator::subschema_for::<T>;
    const PARSE: fn(&[u8]) -> serde_json::Result<Self> = |text| {
        // The decoder has bounded the depth, and seen that nothing follows the value.
        let mut deserializer = serde_json::Deserializer::from_slice(text);
        deserializer.disable_recursion_limit();
        T::deserialize(&mut deserializer)
    };
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the output of a capability",
    label = "needs `Serialize` and `JsonSchema`",
    note = "add `#[derive(serde::Serialize, schemars::JsonSchema)]` to it"
)]
pub trait Output {
    const SCHEMA: TypeSchema;
    const ENCODE: fn(&Self, bool) -> Result<Reply, Error>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> Output for T {
    const SCHEMA: TypeSchema = SchemaGenerator::subschema_for::<T>;
    const ENCODE: fn(&Self, bool) -> Result<Reply, Error> = Reply::encode;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the error of a capability",
    label = "its error does not convert into `onefold::Error`",
    note = "add `impl From<{Self}> for onefold::Error` to choose its code, or return `onefold::Error` or `anyhow::Error`"
)]
pub trait Failure {
    fn into_error(self) -> Error;
}

#[diagnostic::do_not_recommend]
impl<E: Into<Error>> Failure for E {
    fn into_error(self) -> Error {
        self.into()
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be state, which calls on many threads share",
    label = "needs `Send` and `Sync`",
    note = "use `Arc` for `Rc`, and `Mutex` or an atomic for `RefCell` or `Cell`"
)]
pub trait State: 'static {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized + Send + Sync + 'static> State for T {}

pub struct FieldSlot<T> {
    pub described: Described,
    pub(crate) parameter: Parameter,
    parse: fn(&[u8]) -> serde_json::Result<T>,
}

pub const fn field<T: Input>(name: &'static str, docs: &'static [&'static str], spread: bool) -> FieldSlot<T> {
    let parameter = Parameter { name, docs, spread, schema: T::SCHEMA, probe: |text| T::PARSE(text).err() };
    FieldSlot { described: Described::Field(parameter), parameter, parse: T::PARSE }
}

impl<T> FieldSlot<T> {
    pub fn read(self, invocation: &Invocation, index: usize) -> Result<T, Error> {
        self.parse(&invocation.call.context().arguments, index)
    }

    pub(crate) fn parse(self, arguments: &Arguments, index: usize) -> Result<T, Error> {
        let (name, text) = arguments.part(index);
        match (self.parse)(text) {
            Ok(value) => Ok(value),
            Err(cause) => Err(refused_by_type(name, text, &cause)),
        }
    }
}

pub struct StateSlot<T: ?Sized> {
    pub described: Described,
    of: PhantomData<fn(&T)>,
}

pub const fn state<T: ?Sized + State>() -> StateSlot<T> {
    StateSlot { described: Described::State(StateKey::of::<T>()), of: PhantomData }
}

impl<T: ?Sized + 'static> StateSlot<T> {
    pub fn get(self, invocation: &Invocation) -> Result<&T, Error> {
        invocation.state()
    }
}

pub struct Encoder<T> {
    pub schema: TypeSchema,
    encode: fn(&T, bool) -> Result<Reply, Error>,
}

pub fn encoder<T: Output>(_: PhantomData<T>) -> Encoder<T> {
    Encoder { schema: T::SCHEMA, encode: T::ENCODE }
}

impl<T> Encoder<T> {
    pub fn reply(
        self,
        invocation: &Invocation,
        result: Result<T, Error>,
        render: Option<fn(&T) -> String>,
    ) -> Result<Reply, Error> {
        let value = match result {
            Ok(value) => value,
            Err(error) => return Err(error),
        };
        let mut reply = (self.encode)(&value, invocation.may_hold_floats);
        if let (Ok(reply), Some(render), true) = (&mut reply, render, invocation.wants_text) {
            reply.text = Some(render(&value));
        }
        reply
    }
}

/// Asks about `T`. An inherent function answers where its `impl` applies, and [`Otherwise`] for every other type.
pub struct Ask<T>(PhantomData<T>);

impl<T, E> Ask<Result<T, E>> {
    pub fn success() -> PhantomData<T> {
        PhantomData
    }

    pub fn split(result: Result<T, E>) -> Result<T, Error>
    where
        E: Failure,
    {
        result.map_err(E::into_error)
    }
}

impl<T: Cases> Ask<T> {
    pub fn cases() -> Vec<Case> {
        T::cases()
    }
}

pub trait Otherwise<T> {
    fn success() -> PhantomData<T> {
        PhantomData
    }

    fn split(value: T) -> Result<T, Error> {
        Ok(value)
    }

    fn cases() -> Vec<Case> {
        Vec::new()
    }
}

impl<T> Otherwise<T> for Ask<T> {}

pub fn boxed<'a>(
    future: impl Future<Output = Result<Reply, Error>> + Send + 'a,
) -> BoxFuture<'a, Result<Reply, Error>> {
    Box::pin(future)
}

pub fn holds<T: ?Sized + 'static>(predicate: fn(&T) -> bool, fixture: &States) -> Option<bool> {
    fixture.get().map(predicate)
}

#[diagnostic::on_unimplemented(
    message = "this function cannot complete a field",
    label = "must be `fn(&str) -> Vec<String>` or `fn(&State, &str) -> Vec<String>`"
)]
pub trait Completes<Takes: ?Sized> {
    fn erased(self) -> Completer;
}

#[diagnostic::do_not_recommend]
impl<F: Fn(&str) -> Vec<String> + Send + Sync + 'static> Completes<()> for F {
    fn erased(self) -> Completer {
        Completer { needs: None, run: Box::new(move |_, typed| Ok(self(typed))) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized + State, F: Fn(&T, &str) -> Vec<String> + Send + Sync + 'static> Completes<(T,)> for F {
    fn erased(self) -> Completer {
        Completer { needs: Some(StateKey::of::<T>()), run: Box::new(move |run, typed| Ok(self(run.state()?, typed))) }
    }
}

pub fn completer<Takes: ?Sized>(function: impl Completes<Takes>) -> Completer {
    function.erased()
}
