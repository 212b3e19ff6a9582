//! What a capability takes and gives.

use schemars::SchemaGenerator;
use serde_json::Value;

use crate::binding::Fields;
use crate::handler::{Described, Descriptor};
use crate::model::{Content, File, Messages};
use crate::schema::{self, Decoder, Exact, TypeSchema, Types, each_subschema};

pub(crate) struct Shape {
    pub decoder: Decoder,
    pub fields: Fields,
    pub output: Exact,
    pub returns: Output,
    /// Whether the output's type has room for a NaN.
    pub may_hold_floats: bool,
}

/// The kinds of output that surfaces treat differently. All of them cross the dispatcher as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Output {
    /// `()`
    Nothing,
    /// Always a string.
    Text,
    /// Always an object.
    Object,
    /// Any other data.
    Other,
    File,
    Content,
    Messages,
}

impl Shape {
    pub(super) fn of(descriptor: &Descriptor) -> Result<Self, String> {
        let by_value = descriptor.parameters.iter().filter_map(|parameter| match parameter {
            Described::Field(parameter) => Some(*parameter),
            Described::State(_) => None,
        });
        let decoder = Decoder::new(&by_value.collect::<Vec<_>>())?;
        let output = schema::output(descriptor.output);
        let may_hold_floats = output.definitions.values().chain([&output.root]).any(has_room_for_floats);
        Ok(Self { fields: Fields::of(&decoder.schema), decoder, returns: Output::of(&output), may_hold_floats, output })
    }

    pub fn input(&self) -> &Exact {
        &self.decoder.schema
    }
}

impl Output {
    fn of(output: &Exact) -> Self {
        let rich: [(_, TypeSchema, _); 3] = [
            ("File", SchemaGenerator::subschema_for::<File>, Self::File),
            ("Content", SchemaGenerator::subschema_for::<Content>, Self::Content),
            ("Messages", SchemaGenerator::subschema_for::<Messages>, Self::Messages),
        ];
        let name = output.name().unwrap_or_default();
        // The name alone could be that of the app's own type.
        let same =
            rich.into_iter().find(|row| row.0 == name && schema::output(row.1).definitions == output.definitions);
        match (same, output.types(&output.root)) {
            (Some((.., rich)), _) => rich,
            (_, Types::NULL) => Self::Nothing,
            (_, Types::STRING) => Self::Text,
            (_, Types::OBJECT) => Self::Object,
            _ => Self::Other,
        }
    }
}

fn has_room_for_floats(schema: &Value) -> bool {
    let defers =
        ["$ref", "allOf", "anyOf", "oneOf", "enum", "const"].iter().any(|keyword| schema.get(keyword).is_some());
    let mut found = !defers && Types::declared(schema).has(Types::FRACTION);
    each_subschema(schema, &mut |subschema| found = found || has_room_for_floats(subschema));
    found
}
