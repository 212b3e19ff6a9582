//! A document, and the inputs that create and change one.

use std::collections::BTreeSet;

use onefold::{Error, Patch};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A filed document.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Document {
    /// Its number, which is never used again.
    pub id: u32,
    /// Goes up with every change.
    pub version: u32,
    /// What it is.
    pub title: String,
    /// Who sent it or received it.
    pub correspondent: Option<String>,
    /// Its labels.
    pub tags: BTreeSet<String>,
    /// What it says.
    pub text: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct NewDocument {
    /// What it is.
    #[schemars(length(min = 1, max = 200))]
    pub title: String,
    /// Who sent it or received it.
    pub correspondent: Option<String>,
    /// Its labels.
    #[serde(default)]
    #[schemars(length(max = 50))]
    pub tags: Vec<String>,
    /// What it says.
    #[serde(default)]
    pub text: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Changes {
    /// A new title.
    #[schemars(length(min = 1, max = 200))]
    pub title: Option<String>,
    /// A new correspondent, or null for none.
    #[serde(default)]
    pub correspondent: Patch<String>,
    /// Labels to replace all the present ones.
    #[schemars(length(max = 50))]
    pub tags: Option<Vec<String>>,
    /// A new text.
    pub text: Option<String>,
}

impl Document {
    /// Fails if the caller has read another version than this one.
    pub fn expect_version(&self, read: Option<u32>) -> Result<(), Error> {
        let Self { id, version, .. } = self;
        match read {
            Some(read) if read != *version => Err(Error::precondition_failed(format!(
                "document {id} is at version {version}, not {read}; read it again"
            ))),
            _ => Ok(()),
        }
    }

    pub fn apply(&mut self, Changes { title, correspondent, tags, text }: Changes) {
        correspondent.apply(&mut self.correspondent);
        if let Some(title) = title {
            self.title = title;
        }
        if let Some(tags) = tags {
            self.tags = tags.into_iter().collect();
        }
        if let Some(text) = text {
            self.text = text;
        }
    }

    /// Adds another document's text and tags to this one's.
    pub fn absorb(&mut self, other: Self) {
        self.text =
            [&*self.text, &other.text].into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n");
        self.tags.extend(other.tags);
        self.correspondent = self.correspondent.take().or(other.correspondent);
    }
}
