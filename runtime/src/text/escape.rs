//! Escapes the characters in data that a terminal would interpret as commands.

use std::borrow::Cow;
use std::fmt::Write;

/// Whether a terminal would interpret a character instead of showing it. The two ranges change the text direction.
fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes all control characters except tabs and line endings.
pub fn safe(text: &str) -> Cow<'_, str> {
    escape(text, |c, rest| c == '\n' || c == '\t' || (c == '\r' && rest.starts_with('\n')))
}

/// Escapes all control characters, so that the text stays on one line.
pub fn safe_line(text: &str) -> Cow<'_, str> {
    escape(text, |_, _| false)
}

/// Escapes the control characters that JSON allows inside a string. The result is JSON with the same value.
pub fn safe_json(json: &str) -> Cow<'_, str> {
    escape(json, |c, _| c.is_ascii_whitespace())
}

fn escape(text: &str, keeps: fn(char, &str) -> bool) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            _ if !needs_escape(c) || keeps(c, &text[at + c.len_utf8()..]) => escaped.push(c),
            '\n' | '\r' | '\t' => escaped.extend(c.escape_default()),
            _ => drop(write!(escaped, "\\u{:04x}", u32::from(c))),
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        let text = "a\x1b[2J\tb\r\nc\rd\u{9b}\u{202e}é";
        assert_eq!(safe(text), "a\\u001b[2J\tb\r\nc\\rd\\u009b\\u202eé");
        assert_eq!(safe_line(text), "a\\u001b[2J\\tb\\r\\nc\\rd\\u009b\\u202eé");
    }

    #[test]
    fn escaped_json_holds_the_same_value() {
        let text = "\x1b\x7f\u{9b}\u{2066}\\";
        let json = serde_json::to_string(text).unwrap();
        assert!(!safe_json(&json).contains(needs_escape));
        assert_eq!(serde_json::from_str::<String>(&safe_json(&json)).unwrap(), text);
    }
}
