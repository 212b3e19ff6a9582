//! Compile-time checks of a handler's result, and of the functions that its options name.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;

use super::parameter::{Headers, LeftOut, Ordinary, RawBody, State};
use super::{Completer, Returned, StateKey, States};
use crate::model::{Case, Cases, Error, Patch};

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

type Split<R, T> = fn(R) -> Result<T, Error>;

/// Selects an item by the type `T`. rustc uses an inherent item if its `impl` applies, and [`Otherwise`] if not.
pub struct Ask<T>(PhantomData<T>);

impl<T, E> Ask<Result<T, E>> {
    /// Marks the type of the `Ok` value.
    pub const SUCCESS: PhantomData<T> = PhantomData;

    /// Returns the function that converts the error. It takes no argument, so rustc reports a bad error type at the
    /// handler's return type.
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

impl<T> Ask<Patch<T>> {
    /// Makes the value of a parameter that was left out.
    pub const LEFT_OUT: LeftOut<Patch<T>> = Some(Patch::default);
}

impl Ask<http::HeaderMap> {
    /// Explains how to read a header.
    pub const PARAMETER: Headers = Headers;
}

impl Ask<bytes::Bytes> {
    /// Explains how to take bytes.
    pub const PARAMETER: RawBody = RawBody;
}

/// The fallback items of [`Ask`].
pub trait Otherwise<T> {
    /// A parameter that needs no advice of its own.
    const PARAMETER: Ordinary = Ordinary;

    /// A parameter that was left out is read as null.
    const LEFT_OUT: LeftOut<T> = None;

    /// Marks `T` itself as the success type.
    const SUCCESS: PhantomData<T> = PhantomData;
    /// The type has no cases.
    const CASES: fn() -> Vec<Case> = Vec::new;

    /// Returns the function that wraps the value in `Ok`.
    fn split() -> Split<T, T> {
        Ok
    }
}

impl<T> Otherwise<T> for Ask<T> {}

/// Calls `render`. The bound checks that it accepts the output.
pub fn rendered<'a, T: ?Sized>(render: impl FnOnce(&'a T) -> String, output: &'a T) -> String {
    render(output)
}

/// Boxes a handler's future. The bound checks that it is `Send`.
// Inlining compiles it with its handler, so editing one handler does not recompile this module for all of them.
#[inline(always)]
pub fn boxed<'a>(
    future: impl Future<Output = Result<Returned<'a>, Error>> + Send + 'a,
) -> BoxFuture<'a, Result<Returned<'a>, Error>> {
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

/// Calls `function`. The bound checks that it returns cases.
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
        fixture.values.get().map(self)
    }
}

/// Evaluates the predicate of `required_when`. Returns `None` if the fixture lacks the state that it takes.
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

/// Erases the type of a completion function. The bound checks its signature.
pub fn completer<Takes: ?Sized>(function: impl Completes<Takes>) -> Completer {
    function.erased()
}
