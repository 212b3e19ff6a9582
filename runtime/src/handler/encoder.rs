//! Turns what a handler returns into a [`Reply`], or into work that sends its items.

use std::marker::PhantomData;

use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;

use super::{Invocation, Reply, Returned};
use crate::binding::{Delivery, OutputType};
use crate::model::{Download, Error, File, Items};

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the output of a capability",
    label = "needs `Serialize` and `JsonSchema`",
    note = "add `#[derive(serde::Serialize, schemars::JsonSchema)]` to each type of your own in it",
    note = "another crate's type needs that crate's `serde` feature and one of schemars', such as `uuid1`",
    note = "for a stream or an iterator, return `onefold::Items`; for a file, `onefold::Download`"
)]
pub trait Output {
    const TYPE: OutputType;
    const ENCODE: fn(&Self, bool) -> Result<Reply, Error> = |_, _| Err(Error::internal("it has no single JSON value"));
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> Output for T {
    const TYPE: OutputType = OutputType { schema: SchemaGenerator::subschema_for::<T>, delivery: Delivery::Whole };
    const ENCODE: fn(&Self, bool) -> Result<Reply, Error> = Reply::encode;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> Output for Items<'_, T> {
    const TYPE: OutputType = OutputType { schema: SchemaGenerator::subschema_for::<Vec<T>>, delivery: Delivery::Items };
}

#[diagnostic::do_not_recommend]
impl Output for Download {
    const TYPE: OutputType = OutputType { delivery: Delivery::Download, ..File::TYPE };
}

type Encoded<'a> = Result<Returned<'a>, Error>;
type Render<T> = Option<fn(&T) -> String>;

pub struct Encoder<T> {
    pub output: OutputType,
    encode: fn(&T, bool) -> Result<Reply, Error>,
}

/// Checks at compile time that `T` can be an output, and returns its encoder.
pub const fn encoder<T: Output>(_: PhantomData<T>) -> Encoder<T> {
    Encoder { output: T::TYPE, encode: T::ENCODE }
}

impl Encoder<File> {
    /// Keeps a file's bytes as they are. rustc prefers this inherent method to [`ReplyAsJson::reply`].
    pub fn reply(self, run: &Invocation, result: Result<File, Error>, render: Render<File>) -> Encoded<'static> {
        Self { encode: |file, _| Ok(Reply::of_file(file.clone())), ..self }.encoded(run, result, render)
    }
}

impl Encoder<Download> {
    /// Leaves the content unread.
    pub fn reply(
        self,
        run: &Invocation,
        result: Result<Download, Error>,
        render: Render<Download>,
    ) -> Encoded<'static> {
        let mut download = result?;
        let text = render.filter(|_| run.wants_text).map(|render| render(&download));
        download.slot = Some(run.slot.clone());
        Ok(Returned::Reply(text.into_iter().fold(Reply::of_download(download), Reply::with_text)))
    }
}

impl<'a, T: Serialize + 'a> Encoder<Items<'a, T>> {
    /// Prepares to send the items. `render` takes one item.
    pub fn reply(self, run: &Invocation, result: Result<Items<'a, T>, Error>, render: Render<T>) -> Encoded<'a> {
        Returned::of_items(run, result?, render)
    }
}

/// The fallback for every type that has no special encoding.
pub trait ReplyAsJson<T> {
    /// Encodes a success, and renders it as text if the surface shows text.
    fn reply(self, run: &Invocation, result: Result<T, Error>, render: Render<T>) -> Encoded<'static>;
}

impl<T> ReplyAsJson<T> for Encoder<T> {
    fn reply(self, run: &Invocation, result: Result<T, Error>, render: Render<T>) -> Encoded<'static> {
        self.encoded(run, result, render)
    }
}

impl<T> Encoder<T> {
    #[inline(always)]
    fn encoded(self, run: &Invocation, result: Result<T, Error>, render: Render<T>) -> Encoded<'static> {
        match result {
            Ok(value) => match ((self.encode)(&value, run.may_hold_floats), render) {
                (Ok(reply), Some(render)) if run.wants_text => Ok(Returned::Reply(reply.with_text(render(&value)))),
                (Ok(reply), _) => Ok(Returned::Reply(reply)),
                (Err(error), _) => Err(error),
            },
            Err(error) => Err(error),
        }
    }
}
