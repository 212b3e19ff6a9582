//! TypeScript's keys, literals and comments. All of an app's text passes through here.

use serde_json::Value;

use crate::packages::layout::{Margin, WIDTH};
use crate::packages::names::is_plain;
use crate::text::safe;

pub const STEP: &str = "  ";
pub const MARGIN: Margin = Margin { step: STEP, depth: 0, width: WIDTH };

pub fn key(name: &str) -> String {
    if is_plain(name) { name.into() } else { Value::from(name).to_string() }
}

pub fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Object(members) if !members.is_empty() => {
            let members = members.iter().map(|(name, value)| format!("{}: {}", key(name), literal(value)));
            format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
        }
        Value::Number(number) if !number.is_f64() && number.as_f64().is_some_and(|it| it.abs() >= 2_f64.powi(53)) => {
            format!("{number}n")
        }
        other => other.to_string(),
    }
}

/// Members between braces, with text before and after.
pub fn object(margin: Margin, before: &str, members: impl Iterator<Item = String>, after: &str) -> String {
    match &members.collect::<Vec<_>>()[..] {
        [] => format!("{before}{{}}{after}"),
        members => margin.list(&format!("{before}{{ "), members, &format!(" }}{after}")),
    }
}

/// The lines of a doc comment, or nothing if there is no text.
pub fn comment(text: &str) -> String {
    // The compiler obeys `@ts-ignore` and its kin in any comment.
    let inert = |line: &str| safe(line.trim_end()).replace("*/", r"*\/").replace("@ts-", r"\@ts-");
    match &text.trim().lines().map(inert).collect::<Vec<_>>()[..] {
        [] => String::new(),
        [line] => format!("/** {line} */\n"),
        lines => {
            let lines = lines.iter().map(|line| if line.is_empty() { " *\n".into() } else { format!(" * {line}\n") });
            format!("/**\n{} */\n", lines.collect::<String>())
        }
    }
}
