//! Formats a whole result.

use std::path::{Path, PathBuf};

use super::escape::{safe, safe_json, safe_line};
use super::readable::readable;
use super::screen::{BOLD, DIM, Screen};
use crate::binding::OutputKind;
use crate::handler::Reply;
use crate::model::{Content, Error, File, Message, Messages, Part, Role};
use crate::schema::Json;

/// Limits recursion in the formatters. A result that is nested deeper is printed as plain JSON.
pub(super) const MAX_NESTING: usize = 256;

/// May save a file that is a part of a result, and then returns its path.
type Save<'a> = &'a mut dyn FnMut(&File) -> Result<Option<PathBuf>, Error>;

/// The text from `render`, or else the default layout. A result that is one file has none.
pub fn as_text(reply: &Reply, returns: OutputKind, screen: Screen, save: Save) -> Result<String, Error> {
    let text = match returns {
        OutputKind::Content => {
            let parts = reply.parse::<Content>()?.0;
            parts.iter().map(|each| part(each, save, screen)).collect::<Result<_, _>>()?
        }
        OutputKind::Messages => {
            let turn = |message: &Message| {
                let speaker = if message.role == Role::User { "user:" } else { "assistant:" };
                Ok(format!("{}\n{}", screen.paint(BOLD, speaker), part(&message.content, save, screen)?))
            };
            reply.parse::<Messages>()?.0.iter().map(turn).collect::<Result<Vec<_>, Error>>()?.join("\n")
        }
        OutputKind::Text | OutputKind::Object | OutputKind::Value | OutputKind::Items if reply.text.is_some() => {
            String::new()
        }
        OutputKind::Nothing | OutputKind::File | OutputKind::Download => String::new(),
        OutputKind::Text => paragraph(&reply.parse::<String>()?),
        OutputKind::Object | OutputKind::Value | OutputKind::Items => {
            tree(reply).map_or_else(|| as_json(reply, screen), |tree| readable(&tree, screen))
        }
    };
    Ok(reply.text.as_deref().map_or(text, paragraph))
}

fn tree(reply: &Reply) -> Option<Json> {
    Json::parse(reply.json(), MAX_NESTING).ok()
}

pub fn paragraph(text: &str) -> String {
    format!("{}{}", safe(text), if text.is_empty() || text.ends_with('\n') { "" } else { "\n" })
}

fn part(part: &Part, save: Save, screen: Screen) -> Result<String, Error> {
    let file = match part {
        Part::Text { text } => return Ok(paragraph(text)),
        Part::File(file) => file,
    };
    let saved = save(file)?;
    let text = file.as_text().filter(|_| saved.is_none());
    let save_note = match saved.as_deref().map(Path::display) {
        Some(path) => format!("; saved as {path}"),
        None if text.is_some() => String::new(),
        None => "; `--output DIR` saves it".into(),
    };
    let (name, size) = (file.name().or(file.uri()).unwrap_or("a file"), bytesize::ByteSize(file.bytes().len() as u64));
    let label = format!("[{name}: {}, {size}{save_note}]", file.media_type());
    Ok(format!("{}\n{}", screen.paint(DIM, safe_line(&label)), paragraph(text.unwrap_or(""))))
}

/// Formats the reply as JSON: indented on a terminal, and on one line otherwise.
pub fn as_json(reply: &Reply, screen: Screen) -> String {
    let mut text = String::new();
    match screen.is_terminal().then(|| tree(reply)).flatten() {
        Some(tree) => indent(&tree, 0, &mut text),
        None => text.push_str(&String::from_utf8_lossy(reply.json())),
    }
    format!("{}\n", safe_json(&text))
}

/// Pretty-prints JSON. serde_json's pretty printer would round integers that are wider than 64 bits.
fn indent(value: &Json, depth: usize, text: &mut String) {
    let (brackets, inner): (_, Vec<_>) = match value {
        Json::Array(items) if !items.is_empty() => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
        Json::Object(members) if !members.is_empty() => {
            (['{', '}'], members.iter().map(|(k, v)| (Some(k), v)).collect())
        }
        _ => return text.push_str(&value.to_string()),
    };
    for (index, (key, value)) in inner.into_iter().enumerate() {
        text.push(if index == 0 { brackets[0] } else { ',' });
        text.extend(["\n", &"  ".repeat(depth + 1)]);
        text.extend(key.map(|key| format!("{}: ", Json::String(key.clone()))));
        indent(value, depth + 1, text);
    }
    text.extend(["\n", &"  ".repeat(depth)]);
    text.push(brackets[1]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_indented_on_a_terminal_and_keeps_its_digits() {
        let reply = Reply::new(&(u128::MAX, serde_json::json!({ "a": [], "b": "\u{9b}" }))).unwrap();
        let expected = format!("[\n  {},\n  {{\n    \"a\": [],\n    \"b\": \"\\u009b\"\n  }}\n]\n", u128::MAX);
        assert_eq!(as_json(&reply, Screen { width: Some(80), colour: false }), expected);
    }
}
