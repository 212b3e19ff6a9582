//! Changes one value in a record's text, and keeps every other byte.
//!
//! Each change replaces byte ranges that the parser reported. The new text is parsed again, and has to contain exactly
//! the requested change. If an unusual layout breaks the replacement, the edit fails and the record is not damaged.

use std::ops::Range;

use serde_json::{Value, json};

use super::emit;
use super::error::RecordError;
use super::parse::{Content, Node, Style, parse};

const LINE_BREAKS: [char; 2] = ['\n', '\r'];

/// Replacements that do not overlap, sorted by position.
type Splices = Vec<(Range<usize>, String)>;

pub(crate) struct Editor {
    text: String,
    root: Node,
}

impl Editor {
    pub fn new(text: &str) -> Result<Self, RecordError> {
        Ok(Self { root: parse(text)?, text: text.to_owned() })
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// Replaces a key's value in place, or adds the key if it is missing.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(), RecordError> {
        let value = json!(text);
        let splices = match self.root.entry(key) {
            None => self.new_entry(key, &value),
            Some((name, old)) => {
                let new = match old.style {
                    Style::SingleQuoted if emit::flow(&value) == format!("\"{text}\"") => {
                        format!("'{}'", text.replace('\'', "''"))
                    }
                    Style::DoubleQuoted => emit::flow(&value),
                    _ if self.root.style == Style::Flow => emit::flow(&value),
                    _ => emit::scalar(key, &value),
                };
                self.replace(name, old, new)
            }
        };
        self.apply(key, splices, value)
    }

    /// Appends a string, or a map of strings, to a list.
    pub fn push(&mut self, key: &str, item: Value) -> Result<(), RecordError> {
        let entry = self.root.entry(key);
        let old = entry.map_or(&[][..], |(_, list)| list.items());
        let all: Value = old.iter().map(Node::to_value).chain([item.clone()]).collect();
        let splices = match (entry, old.last()) {
            (None, _) => self.new_entry(key, &all),
            (Some((_, list)), Some(last)) if list.style == Style::Block => {
                let dash = self.dash(list).unwrap_or_else(|| self.usual_dash());
                vec![self.lines_at(self.line_after(last), emit::item(&item, &dash))]
            }
            (Some((_, list)), Some(last)) if list.style == Style::Flow => {
                let new = if last.style == Style::Plain { emit::scalar("", &item) } else { emit::flow(&item) };
                vec![(last.span.end..last.span.end, format!(", {new}"))]
            }
            (Some((_, list)), None) if list.style == Style::Flow && self.text[list.span.clone()].contains('#') => {
                vec![(list.span.start + 1..list.span.start + 1, emit::flow(&item))]
            }
            (Some((name, list)), None) if self.root.style == Style::Block => {
                let start = self.text[..list.span.start].trim_end_matches([' ', '\t']).len();
                let lines = emit::item(&item, &self.usual_dash());
                let after = if list.span.is_empty() { name } else { list };
                vec![(start..start.max(list.span.end), String::new()), self.lines_at(self.line_after(after), lines)]
            }
            (Some((name, list)), _) => self.replace(name, list, emit::flow(&all)),
        };
        self.apply(key, splices, all)
    }

    /// Removes every item that equals `text` from a list. A comment next to a removed item is kept.
    pub fn remove(&mut self, key: &str, text: &str) -> Result<(), RecordError> {
        while let Some((name, list)) = self.root.entry(key)
            && let Some(index) = list.items().iter().position(|item| item.text() == Some(text))
        {
            let items = list.items();
            let rest: Value = items[..index].iter().chain(&items[index + 1..]).map(Node::to_value).collect();
            let splices = match list.style {
                Style::Block if items.len() == 1 => {
                    let colon = self.after_colon(name);
                    vec![(colon..colon, " []".into()), self.without_line(&items[0])]
                }
                Style::Block => vec![self.without_line(&items[index])],
                Style::Flow => self.without_flow_item(items, index),
                _ => self.replace(name, list, emit::flow(&rest)),
            };
            self.apply(key, splices, rest)?;
        }
        Ok(())
    }

    fn apply(&mut self, key: &str, splices: Splices, value: Value) -> Result<(), RecordError> {
        let mut text = self.text.clone();
        for (range, new) in splices.into_iter().rev() {
            text.replace_range(range, &new);
        }
        let mut wanted = self.root.to_value();
        wanted[key] = value;
        let Some(root) = parse(&text).ok().filter(|root| root.to_value() == wanted) else {
            let line = self.root.get(key).map_or(1, |node| node.line);
            let cause = format!("`{key}` cannot be changed without changing more; write it with no anchor or tag");
            return Err(RecordError::new(line, cause));
        };
        *self = Self { text, root };
        Ok(())
    }

    fn replace(&self, name: &Node, old: &Node, new: String) -> Splices {
        let colon = self.after_colon(name);
        match old.style {
            // The span of a `|` scalar does not include its header, which may be followed by a comment.
            Style::Block => {
                let start = colon + self.text[colon..].find(['|', '>']).unwrap_or(0);
                let end = self.text[start..].find(char::is_whitespace).map_or(self.text.len(), |n| start + n);
                let body = self.next_line(end);
                vec![(start..end, new), (body..self.line_after(old).max(body), String::new())]
            }
            _ if old.span.is_empty() => vec![(colon..colon, format!(" {new}"))],
            _ => vec![(old.span.clone(), new)],
        }
    }

    /// Inserts a new key before `evidence:` and any comment above it. If there is no `evidence:`, the key goes at the
    /// end.
    fn new_entry(&self, key: &str, value: &Value) -> Splices {
        if self.root.style == Style::Flow {
            let last = self.root.entries().last();
            let end = last.map_or(self.root.span.start + 1, |(name, old)| old.span.end.max(self.after_colon(name)));
            return vec![(end..end, format!(", \"{key}\": {}", emit::flow(value)))];
        }
        let indent = self.indent();
        let mut at = self.root.span.end;
        if let Some((evidence, _)) = self.root.entry("evidence") {
            at = self.line_start(evidence.span.start);
            let comment = format!("{indent}#");
            while let above = self.line_start(self.before_break(at))
                && above < at
                && self.text[above..].starts_with(&comment)
            {
                at = above;
            }
        }
        let mut lines = emit::entry(key, value, &self.usual_dash());
        lines[0].insert_str(0, indent);
        vec![self.lines_at(at, lines)]
    }

    /// Inserts whole lines at the start of a line, or after a last line that has no line break.
    fn lines_at(&self, at: usize, lines: Vec<String>) -> (Range<usize>, String) {
        let first = self.text.find(LINE_BREAKS);
        let end = first.map_or("\n", |index| &self.text[index..self.next_line(index)]);
        let lines = lines.join(end);
        (at..at, if at == self.line_start(at) { lines + end } else { format!("{end}{lines}") })
    }

    fn without_line(&self, item: &Node) -> (Range<usize>, String) {
        let dash = self.text[..item.span.start].rfind('-').unwrap_or(item.span.start);
        let (start, end) = (self.line_start(dash), self.line_after(item));
        let comment = self.text.get(item.span.end..end).and_then(|rest| rest.find('#'));
        let range = match comment {
            Some(offset) => dash..item.span.end + offset,
            None if end == self.line_start(end) => start..end,
            None => self.before_break(start)..end,
        };
        (range, String::new())
    }

    /// Removes the item and the comma after it. If no comma follows, it removes the comma before the item.
    fn without_flow_item(&self, items: &[Node], index: usize) -> Splices {
        let item = items[index].span.clone();
        let ranges = match (self.comma_after(item.end), index.checked_sub(1)) {
            (Some(comma), _) => {
                let rest = &self.text[comma + 1..];
                let next = rest.trim_start_matches(' ');
                let spaces = if next.starts_with('#') { 0 } else { rest.len() - next.len() };
                vec![item, comma..comma + 1 + spaces]
            }
            (None, Some(before)) => {
                let comma = self.comma_after(items[before].span.end).unwrap_or(item.start);
                let only_spaces = self.text[comma..item.start].trim_end_matches(' ') == ",";
                vec![comma..if only_spaces { item.start } else { item.start.min(comma + 1) }, item]
            }
            (None, None) => vec![item],
        };
        ranges.into_iter().map(|range| (range, String::new())).collect()
    }

    fn comma_after(&self, mut at: usize) -> Option<usize> {
        loop {
            at = self.text.len() - self.text[at..].trim_start().len();
            match self.text[at..].chars().next()? {
                ',' => return Some(at),
                '#' => at = self.next_line(at),
                _ => return None,
            }
        }
    }

    /// Returns the prefix of an item in this block list, such as `  - `.
    fn dash(&self, list: &Node) -> Option<String> {
        let first = list.items().first().filter(|_| list.style == Style::Block)?;
        let line = self.text[self.line_start(list.span.start.min(first.span.start))..].split(LINE_BREAKS).next()?;
        let rest = line.trim_start_matches(' ').strip_prefix('-')?.trim_start_matches(' ');
        let dash = &line[..line.len() - rest.len()];
        Some(if dash.ends_with(' ') { dash.to_owned() } else { format!("{dash} ") })
    }

    fn usual_dash(&self) -> String {
        let seen = self.root.entries().iter().find_map(|(_, list)| self.dash(list));
        seen.unwrap_or_else(|| format!("{}  - ", self.indent()))
    }

    fn indent(&self) -> &str {
        let first = self.root.entries().first().map_or(0, |(name, _)| name.span.start);
        let line = self.text[self.line_start(first)..].trim_start_matches('\u{feff}');
        &line[..line.len() - line.trim_start_matches(' ').len()]
    }

    fn after_colon(&self, name: &Node) -> usize {
        self.text[name.span.end..].find(':').map_or(name.span.end, |offset| name.span.end + offset + 1)
    }

    /// Returns the start of the first line after a node's own text.
    fn line_after(&self, node: &Node) -> usize {
        let last = node.items().last().or(node.entries().last().map(|(_, value)| value));
        match (node.style, &node.content, last) {
            (Style::Block, _, Some(last)) => self.line_after(last),
            (Style::Block, Content::Text(_), _) => {
                let start = self.line_start(node.span.end);
                if self.text[start..node.span.end].trim().is_empty() { start } else { self.next_line(node.span.end) }
            }
            _ => self.next_line(node.span.end),
        }
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind(LINE_BREAKS).map_or(0, |index| index + 1)
    }

    fn next_line(&self, at: usize) -> usize {
        let Some(offset) = self.text[at..].find(LINE_BREAKS) else { return self.text.len() };
        at + offset + if self.text[at + offset..].starts_with("\r\n") { 2 } else { 1 }
    }

    /// Returns the end of the previous line, before its line break. `start` has to be the start of a line.
    fn before_break(&self, start: usize) -> usize {
        let above = &self.text[..start];
        above.strip_suffix("\r\n").or(above.strip_suffix(LINE_BREAKS)).unwrap_or(above).len()
    }
}
