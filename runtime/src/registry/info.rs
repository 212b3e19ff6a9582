//! The name and description of an app.

/// An app's metadata.
#[derive(Clone, Debug, Default)]
pub(crate) struct Info {
    pub name: String,
    pub version: String,
    pub description: String,
    /// Instructions that explain to a model how to use the app.
    pub instructions: Option<String>,
    pub tool_prefix: Option<String>,
}
