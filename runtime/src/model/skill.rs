//! Instructions for agents, in the Agent Skills format.

use bytes::Bytes;

/// An [Agent Skill](https://agentskills.io/specification): a `SKILL.md`, and the files that it refers to.
///
/// [`App::skill`](crate::App::skill) serves it to MCP clients.
///
/// ```
/// let skill = onefold::Skill::new("---\nname: triage\ndescription: Sort new issues.\n---\nSee [labels](labels.md).")
///     .with_file("labels.md", "- `bug`: something is broken");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skill {
    /// By path. `SKILL.md` comes first.
    pub(crate) files: Vec<(String, Bytes)>,
}

impl Skill {
    /// Takes the text of `SKILL.md`. Its YAML front matter must have a `name` and a `description`.
    pub fn new(skill_md: impl Into<String>) -> Self {
        // A host looks for the front matter at the first byte.
        Self { files: Vec::new() }.with_file("SKILL.md", skill_md.into().trim_start_matches('\u{feff}'))
    }

    /// Adds a file. Its path starts in the skill's folder, as in `references/labels.md`.
    #[must_use]
    pub fn with_file(mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        self.files.push((path.into(), content.into().into()));
        self
    }
}

/// A skill that has only a `SKILL.md`.
impl From<&str> for Skill {
    fn from(skill_md: &str) -> Self {
        Self::new(skill_md)
    }
}

/// A skill that has only a `SKILL.md`.
impl From<String> for Skill {
    fn from(skill_md: String) -> Self {
        Self::new(skill_md)
    }
}

/// The format allows 1 to 64 lower-case letters and digits, with single hyphens between them.
pub(crate) fn is_skill_name(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    name.len() <= 64 && name.split('-').all(is_word)
}

pub(crate) const MAX_SKILL_DESCRIPTION_CHARS: usize = 1024;
