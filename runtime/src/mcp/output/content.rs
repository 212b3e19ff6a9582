//! Converts outputs to MCP content blocks, resource contents and prompt messages.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::model::{
    self, AudioContent, ContentBlock, ImageContent, MetaObject, PromptMessage, ProtocolVersion, ResourceContents,
    TextContent,
};
use serde_json::Map;

use crate::binding::{FILE_META, OutputKind, RENDERED_META, uri};
use crate::handler::Reply;
use crate::model::{Content, Error, File, Messages, Part, Role};

/// Returns the media type of a resource, if the kind of output determines it.
pub fn media_type(output: OutputKind) -> Option<&'static str> {
    match output {
        OutputKind::File | OutputKind::Download | OutputKind::Content => None,
        OutputKind::Text => Some("text/plain"),
        OutputKind::Nothing | OutputKind::Object | OutputKind::Value | OutputKind::Messages | OutputKind::Items => {
            Some("application/json")
        }
    }
}

/// Converts the output to text and files.
pub fn parts(reply: &Reply, output: OutputKind) -> Result<Vec<Part>, Error> {
    Ok(match output {
        OutputKind::File | OutputKind::Download => vec![Part::File(reply.file()?)],
        OutputKind::Content => reply.parse::<Content>()?.0,
        OutputKind::Text => vec![Part::Text { text: reply.parse()? }],
        OutputKind::Nothing | OutputKind::Object | OutputKind::Value | OutputKind::Messages | OutputKind::Items => {
            vec![Part::Text { text: String::from_utf8_lossy(reply.json()).into_owned() }]
        }
    })
}

/// How many bytes of a part a model reads as text.
pub fn text_size(part: &Part) -> usize {
    match part {
        Part::Text { text } => text.len(),
        Part::File(file) => file.as_text().map_or(0, str::len),
    }
}

pub fn block(part: Part) -> ContentBlock {
    let file = match part {
        Part::Text { text } => return ContentBlock::text(text),
        Part::File(file) => file,
    };
    let data = || BASE64_STANDARD.encode(&file.data);
    let kind = file.media_type.split('/').next().unwrap_or_default().to_ascii_lowercase();
    match (&*kind, &file.uri) {
        ("image", None) => ContentBlock::Image(ImageContent::new(data(), &file.media_type).with_meta(meta(&file))),
        ("audio", None) => ContentBlock::Audio(AudioContent::new(data(), &file.media_type).with_meta(meta(&file))),
        _ => ContentBlock::resource(file_contents(&file, &attachment_uri(file.name()))),
    }
}

fn attachment_uri(name: Option<&str>) -> String {
    const IN_PATH: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    format!("attachment:///{}", utf8_percent_encode(name.unwrap_or("file"), IN_PATH))
}

/// Replaces a block that a protocol version does not have. Its clients would refuse the whole result.
pub fn fit_to_version(block: &mut ContentBlock, version: &ProtocolVersion) {
    match block {
        ContentBlock::Audio(audio) if *version < ProtocolVersion::V_2025_03_26 => {
            let meta = audio.meta.take().unwrap_or_default();
            let uri = attachment_uri(meta.get(FILE_META).and_then(|file| file["name"].as_str()));
            let contents = ResourceContents::blob(std::mem::take(&mut audio.data), uri);
            *block = ContentBlock::resource(contents.with_mime_type(&audio.mime_type).with_meta(meta));
        }
        ContentBlock::ResourceLink(link) if *version < ProtocolVersion::V_2025_06_18 => {
            *block = ContentBlock::text(&link.uri);
        }
        _ => {}
    }
}

pub fn rendered(text: String) -> ContentBlock {
    ContentBlock::Text(
        TextContent::new(text).with_meta(MetaObject(Map::from_iter([(RENDERED_META.into(), true.into())]))),
    )
}

pub fn resource(reply: &Reply, output: OutputKind, uri: &str) -> Result<Vec<ResourceContents>, Error> {
    let contents = |part| match (part, media_type(output)) {
        (Part::Text { text }, Some(media_type)) => ResourceContents::text(text, uri).with_mime_type(media_type),
        (Part::Text { text }, None) => ResourceContents::text(text, uri),
        (Part::File(file), _) => file_contents(&file, uri),
    };
    Ok(parts(reply, output)?.into_iter().map(contents).collect())
}

pub fn messages(reply: &Reply, output: OutputKind) -> Result<Vec<PromptMessage>, Error> {
    let messages = match output {
        OutputKind::Messages => reply.parse()?,
        OutputKind::Text => Messages::new().user(reply.parse::<String>()?),
        OutputKind::Nothing
        | OutputKind::Object
        | OutputKind::Value
        | OutputKind::File
        | OutputKind::Content
        | OutputKind::Items
        | OutputKind::Download => {
            return Err(Error::internal("a prompt must return text or `Messages`"));
        }
    };
    let role = |role| match role {
        Role::User => model::Role::User,
        Role::Assistant => model::Role::Assistant,
    };
    Ok(messages.0.into_iter().map(|message| PromptMessage::new(role(message.role), block(message.content))).collect())
}

fn file_contents(file: &File, default_uri: &str) -> ResourceContents {
    // `_meta` still has a URI that a client would refuse here.
    let uri = file.uri().filter(|own| uri::flaw(own).is_none()).unwrap_or(default_uri);
    let contents = match file.as_text() {
        Some(text) => ResourceContents::text(text, uri),
        None => ResourceContents::blob(BASE64_STANDARD.encode(&file.data), uri),
    };
    contents.with_mime_type(&file.media_type).with_meta(meta(file))
}

fn meta(file: &File) -> MetaObject {
    let known = [("name", file.name()), ("uri", file.uri())].into_iter().filter_map(|(key, value)| Some((key, value?)));
    MetaObject(Map::from_iter([(FILE_META.into(), known.collect())]))
}
