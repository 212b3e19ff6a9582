//! Results that are not plain data: files, mixed content and a prompt's messages.
//!
//! Each has a JSON form, which middleware and cases see. A surface sends them in its own form, such as an HTTP body or
//! MCP's content blocks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Bytes with a media type: an image, a sound or any other file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct File {
    /// The media type, such as `image/png`.
    pub(crate) media_type: String,
    /// A name to save it under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    /// The resource that this is the content of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) uri: Option<String>,
    /// The bytes, in base64.
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    #[schemars(with = "String", extend("contentEncoding" = "base64"))]
    pub(crate) data: Bytes,
}

impl File {
    /// A file. MCP shows `image/*` as an image, `audio/*` as audio, and the rest as an embedded resource.
    pub fn new(media_type: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { media_type: media_type.into(), name: None, uri: None, data: bytes.into().into() }
    }

    /// Suggests a name to save it under.
    #[must_use]
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Marks the file as the content of the resource at `uri`. MCP then embeds it, whatever its media type is.
    #[must_use]
    pub fn with_uri(mut self, uri: impl Into<String>) -> Self {
        self.uri = Some(uri.into());
        self
    }

    /// The media type.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// The suggested name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The resource that this is the content of.
    pub fn uri(&self) -> Option<&str> {
        self.uri.as_deref()
    }

    /// The content.
    pub fn bytes(&self) -> &[u8] {
        &self.data
    }

    /// The content, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.data.into()
    }

    /// The content as text, if the media type is a text format and the bytes are UTF-8.
    pub(crate) fn as_text(&self) -> Option<&str> {
        let essence = self.media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let syntax = essence.rsplit(['/', '+', '-']).next().unwrap_or_default();
        let is_text = essence.starts_with("text/")
            || syntax.ends_with("json")
            || matches!(syntax, "xml" | "yaml" | "toml" | "javascript" | "sql");
        is_text.then(|| str::from_utf8(&self.data).ok()).flatten()
    }
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Bytes::from).map_err(serde::de::Error::custom)
}

/// One piece of mixed content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Part {
    /// Text.
    Text {
        /// The text.
        text: String,
    },
    /// A file.
    File(File),
}

/// Text and files, in order.
///
/// ```
/// use onefold::{Content, File};
///
/// let report = Content::new().text("Sales by month:").file(File::new("text/csv", "jan,12\n"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Content(pub(crate) Vec<Part>);

impl Content {
    /// No content yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends text.
    #[must_use]
    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.0.push(Part::Text { text: text.into() });
        self
    }

    /// Appends a file.
    #[must_use]
    pub fn file(mut self, file: File) -> Self {
        self.0.push(Part::File(file));
        self
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::new().text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::new().text(text)
    }
}

impl From<File> for Content {
    fn from(file: File) -> Self {
        Self::new().file(file)
    }
}

/// Who speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    User,
    Assistant,
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub content: Part,
}

/// The opening of a conversation, as a prompt returns it.
///
/// ```
/// let review = onefold::Messages::new().user("Review this change.").assistant("Which files does it touch?");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Messages(pub(crate) Vec<Message>);

impl Messages {
    /// No messages yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends what the user says: text, a [`File`] or [`Content`].
    #[must_use]
    pub fn user(self, content: impl Into<Content>) -> Self {
        self.append(Role::User, content.into())
    }

    /// Appends what the assistant says.
    #[must_use]
    pub fn assistant(self, content: impl Into<Content>) -> Self {
        self.append(Role::Assistant, content.into())
    }

    fn append(mut self, role: Role, content: Content) -> Self {
        self.0.extend(content.0.into_iter().map(|content| Message { role, content }));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_text_by_its_media_type_and_its_bytes() {
        let text = ["TEXT/csv", "application/xml", "image/svg+xml", "application/x-yaml", "application/x-ndjson; v=1"];
        for media_type in text {
            assert_eq!(File::new(media_type, "a").as_text(), Some("a"), "{media_type}");
            assert_eq!(File::new(media_type, [0xff]).as_text(), None, "{media_type}");
        }
        for media_type in ["image/png", "application/pdf; of=text/json", ""] {
            assert_eq!(File::new(media_type, "a").as_text(), None, "{media_type}");
        }
    }
}
