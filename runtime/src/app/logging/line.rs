//! Turns a formatted event into one short line that is safe to show on a terminal.

use serde_json::{Map, Value};

use crate::model::LogFormat;
use crate::model::prose::cut;
use crate::text::safe_line;

/// This includes the line break.
const MAX_LINE_BYTES: usize = 8 << 10;

/// Compact JSON has control characters only inside strings, where their escapes keep its value.
pub fn fit_for_log(event: &str, format: LogFormat) -> String {
    let event = event.strip_suffix('\n').unwrap_or(event);
    let line = safe_line(&event[..event.floor_char_boundary(2 * MAX_LINE_BYTES)]);
    match format {
        _ if line.len() < MAX_LINE_BYTES => format!("{line}\n"),
        LogFormat::Text => format!("{}…\n", &line[..line.floor_char_boundary(MAX_LINE_BYTES - "…\n".len())]),
        LogFormat::Json => shortened_json(event),
    }
}

/// Cuts the event's long values, and leaves out the fields that still do not fit. So the line stays valid JSON.
fn shortened_json(event: &str) -> String {
    let mut line = String::from(r#"{"truncated":true"#);
    for (name, value) in serde_json::from_str::<Map<String, Value>>(event).unwrap_or_default() {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        let start = cut(&text, 500);
        let value = if start == text { value } else { start.into() };
        let field = format!(",{}:{value}", Value::from(name));
        line.extend(Some(safe_line(&field)).filter(|field| line.len() + field.len() + "}\n".len() <= MAX_LINE_BYTES));
    }
    line + "}\n"
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_line_is_capped_escaped_and_still_json() {
        let many: Value = (0..900).map(|n| (format!("field{n}"), "\u{202e}".repeat(40))).collect();
        for event in [json!({ "level": "WARN", "a": "é\u{202e}\u{9b}".repeat(100_000), "n": 1 }), many] {
            for format in [LogFormat::Text, LogFormat::Json] {
                let line = fit_for_log(&format!("{event}\n"), format);
                assert!(line.len() <= MAX_LINE_BYTES && !line.trim_end().contains(['\u{202e}', '\u{9b}']), "{line}");
            }
            let kept: Value = fit_for_log(&event.to_string(), LogFormat::Json).parse().unwrap();
            assert_eq!([&kept["truncated"], &kept["level"], &kept["n"]], [&json!(true), &event["level"], &event["n"]]);
        }
        assert_eq!(fit_for_log("a\nb\u{202e}\n", LogFormat::Text), "a\\nb\\u202e\n");
    }
}
