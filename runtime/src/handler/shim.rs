//! The questions that generated code asks about types, and the little that it does with the answers.
//!
//! Each bound stands on one constructor, and the slot that it returns has none. So a type that fails is reported once.
//!
//! What is generic here is compiled again for each capability, and so is each closure, `?` and combinator in it. That
//! is why it is written with plain functions and `match`.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Completer, Described, Invocation, Reply, StateKey, States};
use crate::model::{Case, Cases, Error};
use crate::schema::{Arguments, Parameter, TypeSchema, refused_by_type};

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the input of a capability",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to each type of your own in it",
    note = "another crate's type needs that crate's `serde` feature and one of schemars', such as `uuid1`",
    note = "state that the app provides, and `Call`, are taken by plain reference: `&T`"
)]
pub trait Input: Sized {
    const SCHEMA: TypeSchema;

    fn parse(text: &[u8]) -> serde_json::Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Input for T {
    const SCHEMA: TypeSchema = SchemaGenerator::subschema_for::<T>;

    fn parse(text: &[u8]) -> serde_json::Result<Self> {
        // The decoder has bounded the depth, and seen that nothing follows the value.
        let mut deserializer = serde_json::Deserializer::from_slice(text);
        deserializer.disable_recursion_limit();
        T::deserialize(&mut deserializer)
    }
}

#[expect(clippy::manual_ok_err, reason = "`err` would be compiled for each type")]
fn probe<T: Input>(text: &[u8]) -> Option<serde_json::Error> {
    if let Err(cause) = T::parse(text) { Some(cause) } else { None }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the output of a capability",
    label = "needs `Serialize` and `JsonSchema`",
    note = "add `#[derive(serde::Serialize, schemars::JsonSchema)]` to each type of your own in it",
    note = "another crate's type needs that crate's `serde` feature and one of schemars', such as `uuid1`"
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
    note = "return `onefold::Error`, made by `Error::invalid_input(..)` and its like, or `anyhow::Error`",
    note = "or, for a type of your own, add `impl From<YourError> for onefold::Error`, which chooses its code"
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
    note = "use `Arc` for `Rc`, and `Mutex` or an atomic for `RefCell` or `Cell`",
    note = "for a trait object, declare the trait as `trait Name: Send + Sync`"
)]
pub trait State: 'static {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized + Send + Sync + 'static> State for T {}

/// A by-value parameter.
pub struct FieldSlot<T> {
    /// For the descriptor.
    pub described: Described,
    pub(crate) parameter: Parameter,
    parse: fn(&[u8]) -> serde_json::Result<T>,
}

/// Asks whether `T` can be an input.
pub const fn field<T: Input>(name: &'static str, docs: &'static [&'static str], spread: bool) -> FieldSlot<T> {
    let parameter = Parameter { name, docs, spread, schema: T::SCHEMA, probe: probe::<T> };
    FieldSlot { described: Described::Field(parameter), parameter, parse: T::parse }
}

impl<T: Input> FieldSlot<T> {
    /// For a struct that is a whole input by itself.
    pub(crate) const WHOLE: Self = field("input", &[], true);
}

impl<T> FieldSlot<T> {
    /// The value of the by-value parameter at `index`.
    pub fn parse(self, arguments: &Arguments, index: usize) -> Result<T, Error> {
        let (name, text) = arguments.part(index);
        match (self.parse)(text) {
            Ok(value) => Ok(value),
            Err(cause) => Err(refused_by_type(&self.parameter, name, text, &cause)),
        }
    }
}

/// Asks whether `T` can be state.
pub const fn state<T: ?Sized + State>() -> Described {
    Described::State(StateKey::of::<T>())
}

pub struct Encoder<T> {
    pub schema: TypeSchema,
    encode: fn(&T, bool) -> Result<Reply, Error>,
}

/// Asks whether `T` can be an output.
pub const fn encoder<T: Output>(_: PhantomData<T>) -> Encoder<T> {
    Encoder { schema: T::SCHEMA, encode: T::ENCODE }
}

impl<T> Encoder<T> {
    pub fn reply(
        self,
        invocation: &Invocation,
        result: Result<T, Error>,
        render: Option<fn(&T) -> String>,
    ) -> Result<Reply, Error> {
        match result {
            Ok(value) => {
                let reply = (self.encode)(&value, invocation.may_hold_floats);
                match render {
                    Some(render) if invocation.wants_text => Reply::with_text(reply, render(&value)),
                    _ => reply,
                }
            }
            Err(error) => Err(error),
        }
    }
}

type Split<Returned, T> = fn(Returned) -> Result<T, Error>;

/// Asks about `T`. An inherent item answers where its `impl` applies, and [`Otherwise`] for every other type.
pub struct Ask<T>(PhantomData<T>);

impl<T, E> Ask<Result<T, E>> {
    /// Stands for what a success holds.
    pub const SUCCESS: PhantomData<T> = PhantomData;

    /// Tells success from failure. With no argument to blame, rustc points at the return type.
    pub fn split() -> Split<Result<T, E>, T>
    where
        E: Failure,
    {
        |result| result.map_err(E::into_error)
    }
}

impl<T: Cases> Ask<T> {
    /// The type's own cases.
    pub const CASES: fn() -> Vec<Case> = T::cases;
}

/// The answers of [`Ask`] for a type that is no `Result`, or has no [`Cases`].
pub trait Otherwise<T> {
    /// The value itself.
    const SUCCESS: PhantomData<T> = PhantomData;
    /// None.
    const CASES: fn() -> Vec<Case> = Vec::new;

    /// It cannot fail.
    fn split() -> Split<T, T> {
        Ok
    }
}

impl<T> Otherwise<T> for Ask<T> {}

/// Asks whether a function can render an output.
pub fn rendered<'a, T: ?Sized>(render: impl FnOnce(&'a T) -> String, output: &'a T) -> String {
    render(output)
}

/// Asks whether a handler's future is `Send`.
// So it is compiled beside its handler, and an edit to one handler does not recompile this module for all of them.
#[inline(always)]
pub fn boxed<'a>(
    future: impl Future<Output = Result<Reply, Error>> + Send + 'a,
) -> BoxFuture<'a, Result<Reply, Error>> {
    Box::pin(future)
}

#[diagnostic::on_unimplemented(
    message = "this function cannot give cases",
    label = "must be `fn() -> Vec<onefold::Case>`"
)]
pub trait GivesCases {
    fn give(self) -> Vec<Case>;
}

#[diagnostic::do_not_recommend]
impl<F: FnOnce() -> C, C: IntoIterator<Item = Case>> GivesCases for F {
    fn give(self) -> Vec<Case> {
        self().into_iter().collect()
    }
}

/// Asks whether a function gives cases.
pub fn cases(function: impl GivesCases) -> Vec<Case> {
    function.give()
}

#[diagnostic::on_unimplemented(
    message = "this function cannot say when a benchmark is required",
    label = "must be `fn(&State) -> bool`, for some state of the fixture"
)]
pub trait Predicate<T: ?Sized> {
    fn of(self, fixture: &States) -> Option<bool>;
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized + 'static, F: FnOnce(&T) -> bool> Predicate<T> for F {
    fn of(self, fixture: &States) -> Option<bool> {
        fixture.get().map(self)
    }
}

/// The verdict of `required_when`, if the fixture has the state that its predicate takes.
pub fn holds<T: ?Sized>(predicate: impl Predicate<T>, fixture: &States) -> Option<bool> {
    predicate.of(fixture)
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

/// Asks whether a function can complete a field.
pub fn completer<Takes: ?Sized>(function: impl Completes<Takes>) -> Completer {
    function.erased()
}
