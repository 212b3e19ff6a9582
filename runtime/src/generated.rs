//! The files that a built-in command writes, and the mark by which it knows them again.

use std::collections::BTreeMap;

/// The text of each file, by its path within the folder.
pub(crate) type Files = BTreeMap<String, String>;

#[derive(Clone, Copy)]
pub(crate) enum Generator {
    #[cfg(feature = "docs")]
    Docs,
    #[cfg(feature = "http")]
    Client,
    #[cfg(feature = "cli")]
    Skill,
}

impl Generator {
    pub fn command(self) -> &'static str {
        match self {
            #[cfg(feature = "docs")]
            Self::Docs => "docs",
            #[cfg(feature = "http")]
            Self::Client => "client",
            #[cfg(feature = "cli")]
            Self::Skill => "skill",
        }
    }

    /// The part of the mark that every file shares.
    pub fn signature(self) -> String {
        format!("Onefold's `{}` command wrote this file as ", self.command())
    }

    pub fn mark(self, name: &str) -> String {
        format!("{}{name}; edit the source, not the file.", self.signature())
    }

    /// Adds the mark as a comment: at the end of a page, and at the top of source code.
    pub fn marked(self, name: String, text: &str) -> (String, String) {
        let (mark, body) = (self.mark(&name), text.trim_end());
        let text = match name.rsplit('.').next() {
            Some("py" | "toml" | "typed") => format!("# {mark}\n\n{body}"),
            Some("ts" | "json") => format!("// {mark}\n\n{body}"),
            Some("css" | "js") => format!("{body}\n\n/* {mark} */"),
            _ => format!("{body}\n\n<!-- {mark} -->"),
        };
        (name, format!("{}\n", text.trim_end()))
    }
}
