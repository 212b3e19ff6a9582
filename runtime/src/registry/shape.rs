//! The input and output types of a capability.

use serde_json::Value;

use crate::binding::{Delivery, Fields, OutputKind};
use crate::handler::{Described, Descriptor};
use crate::schema::{self, Decoder, Exact, Types, any_schema};

pub(crate) struct Shape {
    pub decoder: Decoder,
    pub fields: Fields,
    pub output: Exact,
    pub returns: OutputKind,
    /// Whether the output can contain a float, and therefore a NaN.
    pub may_hold_floats: bool,
    /// Whether it takes an upload, or returns a stream or a download.
    pub has_transfers: bool,
}

impl Shape {
    pub(super) fn of(descriptor: &Descriptor) -> Result<Self, String> {
        let by_value = descriptor.parameters.iter().filter_map(|parameter| match parameter {
            Described::Field(parameter) => Some(*parameter),
            Described::State(_) => None,
        });
        let decoder = Decoder::new(&by_value.collect::<Vec<_>>())?;
        let output = schema::output(descriptor.output.schema);
        let may_hold_floats = output.definitions.values().chain([&output.root]).any(|it| any_schema(it, allows_floats));
        let returns = OutputKind::of(descriptor.output, &output);
        let fields = Fields::of(&decoder.schema);
        let has_transfers = fields.has_uploads || !matches!(descriptor.output.delivery, Delivery::Whole);
        Ok(Self { fields, decoder, returns, may_hold_floats, has_transfers, output })
    }

    pub fn input(&self) -> &Exact {
        &self.decoder.schema
    }
}

fn allows_floats(schema: &Value) -> bool {
    let defers =
        ["$ref", "allOf", "anyOf", "oneOf", "enum", "const"].iter().any(|keyword| schema.get(keyword).is_some());
    !defers && Types::declared(schema).has(Types::FRACTION)
}
