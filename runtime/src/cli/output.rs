//! Converts a reply to the bytes that are written to stdout.

use std::path::Path;

use super::escape::{safe, safe_json, safe_line};
use super::files::{self, Folder};
use super::parsed::ParsedCommand;
use super::readable::readable;
use super::screen::{BOLD, DIM, Screen};
use crate::binding::OutputKind;
use crate::handler::Reply;
use crate::model::{Content, Error, Job, Message, Messages, Part, Role};
use crate::schema::Json;

/// Limits recursion in the formatters. A result that is nested deeper is printed as plain JSON.
pub(super) const MAX_NESTING: usize = 256;

/// Saves the reply's files if `--output` is set, and returns what is left to print.
pub fn render(reply: &Reply, returns: OutputKind, parsed: &ParsedCommand, screen: Screen) -> Result<Vec<u8>, Error> {
    if parsed.detaches {
        return Ok(if parsed.as_json { json(reply, screen) } else { paragraph(&reply.parse::<Job>()?.id) }.into_bytes());
    }
    let mut folder = parsed.output.as_deref().map(Folder::new);
    let text = match returns {
        OutputKind::File => match (parsed.output.as_deref(), reply.file()?) {
            (Some(path), file) => files::save(path, &file).map(|()| String::new())?,
            (None, file) if !parsed.as_json => return Ok(file.into_bytes()),
            (None, _) => String::new(),
        },
        OutputKind::Content => {
            let parts = reply.parse::<Content>()?.0;
            parts.iter().map(|each| part(each, &mut folder, screen)).collect::<Result<_, _>>()?
        }
        OutputKind::Messages => {
            let turn = |message: &Message| {
                let speaker = if message.role == Role::User { "user:" } else { "assistant:" };
                Ok(format!("{}\n{}", screen.paint(BOLD, speaker), part(&message.content, &mut folder, screen)?))
            };
            reply.parse::<Messages>()?.0.iter().map(turn).collect::<Result<Vec<_>, Error>>()?.join("\n")
        }
        OutputKind::Text | OutputKind::Object | OutputKind::Value | OutputKind::Items
            if parsed.as_json || reply.text.is_some() =>
        {
            String::new()
        }
        // A download has been written already.
        OutputKind::Nothing | OutputKind::Download => String::new(),
        OutputKind::Text => paragraph(&reply.parse::<String>()?),
        OutputKind::Object | OutputKind::Value | OutputKind::Items => {
            tree(reply).map_or_else(|| json(reply, screen), |tree| readable(&tree, screen))
        }
    };
    Ok(match &reply.text {
        _ if parsed.as_json => json(reply, screen),
        Some(rendered) => paragraph(rendered),
        None => text,
    }
    .into_bytes())
}

fn tree(reply: &Reply) -> Option<Json> {
    Json::parse(reply.json(), MAX_NESTING).ok()
}

pub(super) fn paragraph(text: &str) -> String {
    format!("{}{}", safe(text), if text.is_empty() || text.ends_with('\n') { "" } else { "\n" })
}

fn part(part: &Part, folder: &mut Option<Folder>, screen: Screen) -> Result<String, Error> {
    let file = match part {
        Part::Text { text } => return Ok(paragraph(text)),
        Part::File(file) => file,
    };
    let saved = folder.as_mut().map(|folder| folder.save(file)).transpose()?;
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
fn json(reply: &Reply, screen: Screen) -> String {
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
        assert_eq!(json(&reply, Screen { width: Some(80), colour: false }), expected);
    }
}
