//! Compile-time checks of a handler's parameters: whether a type can be an input, or state.

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::StateKey;
use crate::model::Error;
use crate::schema::{Arguments, Parameter, TypeSchema, refused_by_type};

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

    fn parse(text: &[u8]) -> serde_json::Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Input for T {
    const SCHEMA: TypeSchema = SchemaGenerator::subschema_for::<T>;

    fn parse(text: &[u8]) -> serde_json::Result<Self> {
        // The decoder has already checked the depth, and that nothing follows the value.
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
    parse: fn(&[u8]) -> serde_json::Result<T>,
}

/// Checks at compile time that `T` can be an input, and describes the parameter.
pub const fn field<T: Input>(name: &'static str, docs: &'static [&'static str], spread: bool) -> FieldSlot<T> {
    let parameter = Parameter { name, docs, spread, schema: T::SCHEMA, probe: probe::<T> };
    FieldSlot { described: Described::Field(parameter), parameter, parse: T::parse }
}

impl<T: Input> FieldSlot<T> {
    /// The slot for a struct that is the whole input.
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

/// Checks at compile time that `T` can be state, and describes the parameter.
pub const fn state<T: ?Sized + State>() -> Described {
    Described::State(StateKey::of::<T>())
}
