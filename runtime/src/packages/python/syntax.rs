//! Python's words, strings and docstrings. All of an app's text passes through here.

use serde_json::Value;

use crate::packages::layout::{Margin, WIDTH};
use crate::text::safe;

pub const STEP: &str = "    ";
pub const MARGIN: Margin = Margin { step: STEP, depth: 0, width: WIDTH };

pub const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// JSON's escapes mean the same in Python.
pub fn string(text: &str) -> String {
    let is_simple = |c: char| c.is_ascii_graphic() && !"\\'".contains(c) || c == ' ';
    if text.contains('"') && text.chars().all(is_simple) { format!("'{text}'") } else { Value::from(text).to_string() }
}

pub fn literal(value: &Value) -> String {
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let members = members.iter().map(|(name, value)| format!("{}: {}", string(name), literal(value)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
    }
}

/// The lines of a docstring, or nothing if there is no text.
pub fn docstring(text: &str) -> String {
    let lines: Vec<_> = text.trim().lines().map(|line| safe(line.trim_end()).replace('\\', r"\\")).collect();
    let text = lines.join("\n").replace(r#"""""#, r#"\"\"\""#);
    match lines.len() {
        0 => String::new(),
        1 => {
            let pad = |is_needed: bool| if is_needed { " " } else { "" };
            format!("\"\"\"{}{text}{}\"\"\"\n", pad(text.starts_with('"')), pad(text.ends_with('"')))
        }
        _ => format!("\"\"\"{}{text}\n\"\"\"\n", if text.starts_with('"') { " " } else { "" }),
    }
}
