//! A valid input, divided among a handler's parameters.

use bytes::Bytes;

use super::derive::{Parameter, Takes};
use super::rewrite::quoted;
use crate::model::{Error, each_member};

/// A valid input, as JSON text that each parameter's type can parse.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    whole: Bytes,
    /// Empty if there is no parameter, or if one parameter takes the whole input.
    parts: Vec<(&'static str, Bytes)>,
    /// The body that a repaired input was made from. Holding it keeps the call counted against `--max-buffered`.
    pub(super) _source: Option<Bytes>,
    pub completing: Option<Box<str>>,
}

impl Arguments {
    pub(super) fn split(whole: Bytes, parameters: &[(Parameter, Takes)]) -> Result<Self, Error> {
        if matches!(parameters, [] | [(_, Takes::Rest)]) {
            return Ok(Self { whole, ..Self::default() });
        }
        let name = |takes: &Takes| if let Takes::Member(name) = takes { *name } else { "" };
        let left_out = |parameter: &Parameter| Bytes::from_static(if parameter.is_patch { b"" } else { b"null" });
        let mut parts: Vec<_> =
            parameters.iter().map(|(parameter, takes)| (name(takes), left_out(parameter))).collect();
        let rest_at = parameters.iter().position(|(_, takes)| *takes == Takes::Rest);
        let mut rest = String::with_capacity(rest_at.map_or(0, |_| whole.len()));
        each_member(&whole, |key, value| {
            match parameters.iter().position(|(_, takes)| matches!(takes, Takes::Member(name) if *name == key)) {
                Some(at) => parts[at].1 = whole.slice_ref(value.get().as_bytes()),
                None if rest_at.is_none() => {}
                None => rest.extend([if rest.is_empty() { "{" } else { "," }, &quoted(key), ":", value.get()]),
            }
        })?;
        if let Some(at) = rest_at {
            parts[at].1 = if rest.is_empty() { "{}".into() } else { (rest + "}").into() };
        }
        Ok(Self { whole, parts, ..Self::default() })
    }

    /// The input of a request for completions: one field, with what has been typed of it.
    pub fn being_typed(field: String, typed: String) -> Self {
        let whole = format!("{{{}:{}}}", quoted(&field), quoted(&typed)).into();
        Self { whole, completing: Some(field.into()), ..Self::default() }
    }

    pub fn whole(&self) -> &Bytes {
        &self.whole
    }

    /// The name and text of a by-value parameter. The name is empty if its fields are top-level fields of the input.
    pub fn part(&self, index: usize) -> (&'static str, &[u8]) {
        self.parts.get(index).map_or(("", &self.whole), |(name, text)| (name, text))
    }
}
