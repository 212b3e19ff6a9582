//! The name and description of an app.

/// What an app says of itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Info {
    pub name: String,
    pub version: String,
    pub description: String,
    /// How to use the app, for a model.
    pub instructions: Option<String>,
    pub tool_prefix: Option<String>,
}
