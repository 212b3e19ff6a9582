//! The kinds of output, and the form that each takes on the wire.
//!
//! A new kind must not be sent as JSON by accident. So these enums cannot be compared with `==`, and every `match`
//! lists all variants. The compiler then shows each place that must handle a new kind.

use schemars::{JsonSchema, SchemaGenerator};

use crate::model::{Content, File, Messages};
use crate::schema::{Exact, TypeSchema, Types};

/// What the compiler knows about a handler's output.
#[derive(Clone, Copy)]
pub struct OutputType {
    pub(crate) schema: TypeSchema,
    pub(crate) delivery: Delivery,
}

/// How an output leaves its handler. A schema does not show this.
#[derive(Clone, Copy, Debug)]
pub enum Delivery {
    /// As one value.
    Whole,
    /// Its schema is that of an array.
    Items,
    /// Its schema is that of a `File`.
    Download,
}

/// What a capability returns, as far as a surface needs to know.
#[derive(Clone, Copy, Debug)]
pub enum OutputKind {
    /// `()`
    Nothing,
    /// Always a string.
    Text,
    /// Always an object.
    Object,
    /// Any other data.
    Value,
    File,
    Content,
    Messages,
    Items,
    Download,
}

/// How an HTTP response carries the output.
#[derive(Clone, Copy, Debug)]
pub enum HttpOutput {
    /// No body. If the route's status is not 204 or 205, the body is `null`.
    Empty,
    Json,
    /// As the file's bytes, with the file's media type.
    File,
    /// In the format that the request accepts, item by item.
    Items,
    /// Like a file, but in pieces and with ranges.
    Download,
}

/// How an HTTP response carries the items of a stream.
#[derive(Clone, Copy, Debug)]
pub enum ItemFormat {
    Array,
    Lines,
    Csv,
    Events,
}

impl ItemFormat {
    /// Each media type, in the order of preference.
    pub const ALL: [(&str, Self); 5] = [
        ("application/json", Self::Array),
        ("application/x-ndjson", Self::Lines),
        ("application/jsonl", Self::Lines),
        ("text/csv", Self::Csv),
        ("text/event-stream", Self::Events),
    ];
}

/// How the result of an MCP tool carries the output.
#[derive(Clone, Copy, Debug)]
pub enum ToolOutput {
    /// As `structuredContent`.
    Object,
    /// As `{"result": ..}` in `structuredContent`, which must be an object before protocol 2026-07-28.
    Wrapped,
    /// As content blocks, with no schema.
    Blocks,
    /// As `{"items": [..], "complete": ..}` in `structuredContent`.
    Items,
}

impl OutputKind {
    /// Finds the kind of an output. `exact` is the schema that `output` generates.
    pub fn of(OutputType { schema: output, delivery }: OutputType, exact: &Exact) -> Self {
        match delivery {
            Delivery::Items => return Self::Items,
            Delivery::Download => return Self::Download,
            Delivery::Whole => {}
        }
        let name = exact.name().unwrap_or_default();
        match exact.types(&exact.root) {
            _ if is_type::<File>(output, &name) => Self::File,
            _ if is_type::<Content>(output, &name) => Self::Content,
            _ if is_type::<Messages>(output, &name) => Self::Messages,
            Types::NULL => Self::Nothing,
            Types::STRING => Self::Text,
            Types::OBJECT => Self::Object,
            _ => Self::Value,
        }
    }

    pub fn http(self) -> HttpOutput {
        match self {
            Self::Nothing => HttpOutput::Empty,
            Self::File => HttpOutput::File,
            Self::Items => HttpOutput::Items,
            Self::Download => HttpOutput::Download,
            Self::Text | Self::Object | Self::Value | Self::Content | Self::Messages => HttpOutput::Json,
        }
    }

    pub fn tool(self) -> ToolOutput {
        match self {
            Self::Object => ToolOutput::Object,
            Self::File | Self::Content | Self::Download => ToolOutput::Blocks,
            Self::Items => ToolOutput::Items,
            Self::Nothing | Self::Text | Self::Value | Self::Messages => ToolOutput::Wrapped,
        }
    }

    pub fn can_be_prompt(self) -> bool {
        match self {
            Self::Text | Self::Messages => true,
            Self::Nothing | Self::Object | Self::Value | Self::File | Self::Content | Self::Items | Self::Download => {
                false
            }
        }
    }
}

impl HttpOutput {
    /// The status of a success, unless the route sets another.
    pub fn default_status(self) -> u16 {
        match self {
            Self::Empty => 204,
            Self::Json | Self::File | Self::Items | Self::Download => 200,
        }
    }
}

/// Whether the output is a `T`, perhaps behind a pointer or a transparent wrapper.
///
/// schemars gives each Rust type one reference, based on its `JsonSchema::schema_id`. An app's own type with the same
/// name or shape gets a different reference. The names are compared first only because that is fast.
fn is_type<T: JsonSchema>(output: TypeSchema, name: &str) -> bool {
    name == T::schema_name() && {
        let generator = &mut SchemaGenerator::default();
        output(generator).get("$ref") == generator.subschema_for::<T>().get("$ref")
    }
}
