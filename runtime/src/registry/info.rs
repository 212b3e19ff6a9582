//! The name and description of an app.

use crate::model::Skill;

/// An app's metadata.
#[derive(Clone, Debug, Default)]
pub(crate) struct Info {
    pub name: String,
    pub version: String,
    pub description: String,
    /// Instructions that explain to a model how to use the app.
    pub instructions: Option<String>,
    pub tool_prefix: Option<String>,
    pub skills: Vec<Skill>,
}

impl Info {
    /// The name in lower-case ASCII words, with hyphens between them.
    pub fn slug(&self) -> String {
        let words = self.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        Some(words.collect::<Vec<_>>().join("-").to_lowercase()).filter(|it| !it.is_empty()).unwrap_or("app".into())
    }
}
