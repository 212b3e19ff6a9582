//! An input field that can be left out, null or given.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Marks the schema of a [`Patch`], for which null and a missing member mean different things.
pub(crate) const PATCH_KEYWORD: &str = "x-onefold-patch";

/// A change to a value that may be absent. Unlike an `Option`, it tells a field that is left out from one that is null.
///
/// As a field of a struct it needs `#[serde(default)]`. If the struct is also serialized, it needs
/// `#[serde(skip_serializing_if = "Patch::is_keep")]`.
///
/// ```standalone_crate
/// use onefold::{Patch, Surface, capability, serde_json::json};
///
/// /// Change the note.
/// #[capability(mcp, http = "PATCH /note", cli)]
/// fn edit(note: Patch<String>) -> Option<String> {
///     let mut stored = Some("old".to_owned());
///     note.apply(&mut stored);
///     stored
/// }
///
/// # fn main() {
/// let client = onefold::app!().client();
/// assert_eq!(client.call(Surface::Direct, "edit", json!({})), Ok(json!("old")));
/// assert_eq!(client.call(Surface::Direct, "edit", json!({ "note": null })), Ok(json!(null)));
/// # }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Patch<T> {
    /// The field was left out.
    #[default]
    Keep,
    /// The field was null.
    Clear,
    /// The field had this value.
    Set(T),
}

impl<T> Patch<T> {
    /// Whether the field was left out.
    pub fn is_keep(&self) -> bool {
        matches!(self, Self::Keep)
    }

    /// Makes the change to `target`.
    pub fn apply(self, target: &mut Option<T>) {
        match self {
            Self::Keep => {}
            Self::Clear => *target = None,
            Self::Set(value) => *target = Some(value),
        }
    }
}

impl<T: Serialize> Serialize for Patch<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Keep => Err(serde::ser::Error::custom(
                "`Patch::Keep` must be left out, since null means `Clear`; \
                 add `#[serde(skip_serializing_if = \"Patch::is_keep\")]` to its field",
            )),
            Self::Clear => serializer.serialize_none(),
            Self::Set(value) => serializer.serialize_some(value),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // serde reads a missing field as `None` for a bare `Option`, which would clear the value.
        #[derive(Deserialize)]
        struct Present<T>(Option<T>);

        Present::deserialize(deserializer).map(|Present(value)| value.map_or(Self::Clear, Self::Set))
    }
}

impl<T: JsonSchema> JsonSchema for Patch<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Patch_of_{}", T::schema_name()).into()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("onefold::Patch<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = generator.subschema_for::<Option<T>>();
        schema.insert(PATCH_KEYWORD.into(), true.into());
        schema
    }
}
