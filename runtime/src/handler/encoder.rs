//! Turns what a handler returns into a [`Reply`].

use std::marker::PhantomData;

use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;

use super::{Invocation, Reply};
use crate::model::{Error, File};
use crate::schema::TypeSchema;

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

type Render<T> = Option<fn(&T) -> String>;

pub struct Encoder<T> {
    pub schema: TypeSchema,
    encode: fn(&T, bool) -> Result<Reply, Error>,
}

/// Checks at compile time that `T` can be an output, and returns its encoder.
pub const fn encoder<T: Output>(_: PhantomData<T>) -> Encoder<T> {
    Encoder { schema: T::SCHEMA, encode: T::ENCODE }
}

impl Encoder<File> {
    /// Keeps a file's bytes as they are. rustc prefers this inherent method to [`ReplyAsJson::reply`].
    pub fn reply(self, run: &Invocation, result: Result<File, Error>, render: Render<File>) -> Result<Reply, Error> {
        Self { encode: |file, _| Ok(Reply::of_file(file.clone())), ..self }.encoded(run, result, render)
    }
}

/// The fallback for every type that has no special encoding.
pub trait ReplyAsJson<T> {
    /// Encodes a success, and renders it as text if the surface shows text.
    fn reply(self, run: &Invocation, result: Result<T, Error>, render: Render<T>) -> Result<Reply, Error>;
}

impl<T> ReplyAsJson<T> for Encoder<T> {
    fn reply(self, run: &Invocation, result: Result<T, Error>, render: Render<T>) -> Result<Reply, Error> {
        self.encoded(run, result, render)
    }
}

impl<T> Encoder<T> {
    #[inline(always)]
    fn encoded(self, run: &Invocation, result: Result<T, Error>, render: Render<T>) -> Result<Reply, Error> {
        match result {
            Ok(value) => match ((self.encode)(&value, run.may_hold_floats), render) {
                (Ok(reply), Some(render)) if run.wants_text => Ok(reply.with_text(render(&value))),
                (reply, _) => reply,
            },
            Err(error) => Err(error),
        }
    }
}
