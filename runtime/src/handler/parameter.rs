//! Compile-time checks of a handler's parameters: whether a type can be an input, or state.

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::StateKey;
use crate::model::Error;
use crate::schema::{Arguments, Parameter, ReadError, Reader, TypeSchema, refused_by_type};

/// One parameter of a handler, with its type erased.
#[derive(Clone, Copy)]
pub enum Described {
    State(StateKey),
    Field(Parameter),
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the input of a capability",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to each type of your own in it",
    note = "another crate's type needs that crate's `serde` feature and one of schemars', such as `uuid1`",
    note = "state that the app provides, and `Call`, are taken by plain reference: `&T`"
)]
pub trait Input: Sized {
    const SCHEMA: TypeSchema;

    fn parse(reader: &mut Reader) -> Result<Self, ReadError>;
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Input for T {
    const SCHEMA: TypeSchema = SchemaGenerator::subschema_for::<T>;

    fn parse(reader: &mut Reader) -> Result<Self, ReadError> {
        T::deserialize(reader)
    }
}

fn probe<T: Input>(reader: &mut Reader) -> Result<(), ReadError> {
    match T::parse(reader) {
        Ok(_) => Ok(()),
        Err(error) => Err(error),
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
    /// The type-erased form, which goes in the descriptor.
    pub described: Described,
    pub(crate) parameter: Parameter,
    parse: fn(&mut Reader) -> Result<T, ReadError>,
    left_out: LeftOut<T>,
}

/// Makes the value of a `Patch` that was left out. It is `None` for other types, which read that as null.
pub type LeftOut<T> = Option<fn() -> T>;

type Name = &'static str;
type Docs = &'static [&'static str];

const fn field<T: Input>(name: Name, docs: Docs, spread: bool, left_out: LeftOut<T>) -> FieldSlot<T> {
    let is_patch = left_out.is_some();
    let parameter = Parameter { name, docs, spread, is_patch, schema: T::SCHEMA, probe: probe::<T> };
    FieldSlot { described: Described::Field(parameter), parameter, parse: T::parse, left_out }
}

/// Checks at compile time that `T` can be an input, and describes the parameter.
pub struct Ordinary;

impl Ordinary {
    pub const fn field<T: Input>(self, name: Name, docs: Docs, spread: bool, absent: LeftOut<T>) -> FieldSlot<T> {
        field(name, docs, spread, absent)
    }
}

/// Like [`Ordinary`], with an error message for `HeaderMap`.
pub struct Headers;

impl Headers {
    pub const fn field<T: HeadersAsInput>(
        self,
        name: Name,
        docs: Docs,
        spread: bool,
        absent: LeftOut<T>,
    ) -> FieldSlot<T> {
        field(name, docs, spread, absent)
    }
}

/// Like [`Ordinary`], with an error message for `Bytes`, which is an input only if schemars has its feature on.
pub struct RawBody;

impl RawBody {
    pub const fn field<T: BytesAsInput>(
        self,
        name: Name,
        docs: Docs,
        spread: bool,
        absent: LeftOut<T>,
    ) -> FieldSlot<T> {
        field(name, docs, spread, absent)
    }
}

#[diagnostic::on_unimplemented(
    message = "a capability cannot take a request's headers as its input, since only HTTP has them",
    label = "take `call: &onefold::Call` instead, and read `call.headers()`",
    note = "for a header that other surfaces must be able to send too, add a field and `header(field = \"X-Name\")`"
)]
pub trait HeadersAsInput: Input {}

#[diagnostic::do_not_recommend]
impl<T: Input> HeadersAsInput for T {}

#[diagnostic::on_unimplemented(
    message = "a capability cannot take a request's raw body as its input, since only HTTP has one",
    label = "take `onefold::Upload` instead, which carries bytes on every surface",
    note = "for a webhook that checks a signature, write an axum route, and add it with `App::routes_with`"
)]
pub trait BytesAsInput: Input {}

#[diagnostic::do_not_recommend]
impl<T: Input> BytesAsInput for T {}

impl<T: Input> FieldSlot<T> {
    /// The slot for a struct that is the whole input.
    pub(crate) const WHOLE: Self = field("input", &[], true, None);
}

impl<T> FieldSlot<T> {
    /// The value of the by-value parameter at `index`.
    pub fn parse(self, arguments: &Arguments, index: usize) -> Result<T, Error> {
        let (name, text) = arguments.part(index);
        if let ([], Some(left_out)) = (text, self.left_out) {
            return Ok(left_out());
        }
        let mut reader = Reader::new(text);
        loop {
            match (self.parse)(&mut reader) {
                Ok(_) if reader.starts_again(self.parameter.probe, true) => {}
                Err(_) if reader.starts_again(self.parameter.probe, false) => {}
                Ok(value) => return Ok(value),
                Err(cause) => return Err(refused_by_type(&self.parameter, name, text, &cause)),
            }
        }
    }
}

/// Checks at compile time that `T` can be state, and describes the parameter.
pub const fn state<T: ?Sized + State>() -> Described {
    Described::State(StateKey::of::<T>())
}
