//! Turns doc comments into the text that readers outside Rust should see.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{BrokenLink, CodeBlockKind, CowStr, Event, LinkType, Options, Parser, Tag};

/// Joins the lines of `#[doc]` attributes into one text, and removes their common indentation.
pub fn join(attributes: &[&str]) -> String {
    let lines = || attributes.iter().flat_map(|attribute| attribute.split('\n'));
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = lines().filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    lines().map(|line| line.get(common..).unwrap_or("").trim_end()).collect::<Vec<_>>().join("\n").trim().into()
}

/// The text for a schema, a tool or `--help`. Removes doctests and intra-doc link syntax, and joins wrapped lines.
pub fn for_wire(docs: &str) -> String {
    rewrite(docs, false)
}

/// The text for a reference page. Like [`for_wire`], but keeps the examples, without their hidden lines.
pub fn for_page(docs: &str) -> String {
    rewrite(docs, true)
}

/// The first sentence of a description.
pub fn summary(description: &str) -> &str {
    let line = description.lines().next().unwrap_or("").trim_start_matches(['#', ' ']);
    let ends_sentence = |&at: &usize| {
        let (before, after) = (&line[..at], &line[at + 1..]);
        let in_code = before.matches('`').count() % 2 == 1;
        after.starts_with(' ') && !in_code && !["e.g", "i.e", "vs", "etc"].iter().any(|short| before.ends_with(short))
    };
    line.match_indices(['.', '?', '!']).map(|(at, _)| at).find(ends_sentence).map_or(line, |at| &line[..=at])
}

/// The summary without its full stop, for a list of subcommands or flags.
pub fn label(description: &str) -> &str {
    summary(description).trim_end_matches('.')
}

/// Returns `None` for empty text, so that a document can omit an empty description.
pub fn nonempty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// Edits only the affected ranges of the source, so that the rest stays as its author wrote it.
fn rewrite(docs: &str, keep_examples: bool) -> String {
    if !docs.contains(['[', '\n']) {
        return docs.trim().into();
    }
    let intra_doc = |link: BrokenLink| is_rust_path(&link.reference).then(|| (CowStr::from("crate"), "".into()));
    let parser = Parser::new_with_broken_link_callback(docs, Options::ENABLE_TABLES, Some(intra_doc));
    let definitions = parser.reference_definitions().iter().filter(|(_, link)| is_rust_path(&link.dest));
    let mut edits: Vec<(Range<usize>, String)> = definitions.map(|(_, link)| (link.span.clone(), "".into())).collect();
    let (mut heading, mut quoted) = (None::<Range<usize>>, 0..0);
    for (event, range) in parser.into_offset_iter() {
        let source = &docs[range.clone()];
        match event {
            Event::Start(Tag::Heading { .. }) => heading = Some(range),
            Event::Start(Tag::BlockQuote(_)) => quoted = range,
            Event::SoftBreak if !quoted.contains(&range.start) => {
                let indentation = docs[range.end..].len() - docs[range.end..].trim_start_matches(' ').len();
                edits.push((range.start..range.end + indentation, " ".into()));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) if !keep_examples => {
                edits.push((docs[..range.start].trim_end_matches([' ', '\t']).len()..range.end, "".into()));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if is_doctest(&info) => {
                if keep_examples {
                    edits.push((range, example(source)));
                } else {
                    // Remove the heading too, if the example was the only thing under it.
                    let ends_section = docs[range.end..].trim_start().chars().next().is_none_or(|next| next == '#');
                    let above = heading.take_if(|heading| docs[heading.end..range.start].trim().is_empty());
                    match above {
                        Some(above) if ends_section => edits.push((above, "".into())),
                        Some(above) => heading = Some(above.start..range.end),
                        None => {}
                    }
                    // If a colon introduced the removed example, replace it with a full stop.
                    match docs[..range.start].trim_end().strip_suffix(':') {
                        Some(lead) => edits.push((lead.len()..range.end, ".".into())),
                        None => edits.push((range, "".into())),
                    }
                }
            }
            Event::Start(Tag::Link { link_type, dest_url, .. }) if is_rust_path(&dest_url) => {
                let bare = matches!(link_type, LinkType::Shortcut | LinkType::ShortcutUnknown);
                let end = if bare { source.rfind(']') } else { source.rfind("](").or(source.rfind("][")) };
                let text = &source[1..end.unwrap_or(source.len() - 1)];
                // `[optional]` and `[0]` are prose; `[Plan]` and [`plan`] are links.
                if link_type != LinkType::ShortcutUnknown
                    || text.contains(|c: char| c.is_uppercase() || "`:(".contains(c))
                {
                    edits.push((range, text.replace('\n', " ")));
                }
            }
            _ => {}
        }
    }
    apply(docs, edits)
}

fn apply(docs: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut text, mut copied) = (String::new(), 0);
    for (range, replacement) in edits {
        if range.start < copied {
            continue;
        }
        text.extend([&docs[copied..range.start], &replacement]);
        copied = range.end;
        if replacement.is_empty() && text.ends_with("\n\n") {
            copied = docs.len() - docs[copied..].trim_start_matches('\n').len();
        }
    }
    (text + &docs[copied..]).trim().into()
}

/// A doctest as rustdoc shows it.
fn example(block: &str) -> String {
    let fence: String = block.chars().take_while(|c| matches!(c, '`' | '~')).collect();
    let shown = block.lines().skip(1).filter(|line| !(line.trim() == "#" || line.trim_start().starts_with("# ")));
    shown.fold(fence + "rust", |text, line| text + "\n" + line)
}

fn is_doctest(info: &str) -> bool {
    let known = ["", "rust", "ignore", "no_run", "should_panic", "compile_fail", "standalone_crate", "test_harness"];
    info.split([',', ' ']).all(|word| known.contains(&word) || word.starts_with("edition"))
}

fn is_rust_path(target: &str) -> bool {
    let path = target.trim_matches('`');
    let path = path.split_once('#').map_or(path, |(path, _)| path).replace("::", "_");
    path.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && path.chars().all(|c| c.is_alphanumeric() || "_@!()<>".contains(c))
}

/// Cuts a caller's text to `max_chars` characters and an ellipsis, for use in a message.
pub fn cut(text: &str, max_chars: usize) -> Cow<'_, str> {
    text.char_indices().nth(max_chars).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wire_loses_what_only_rustdoc_reads() {
        for (docs, wire) in [
            ("See [`Plan`], [Issue] and [this](crate::a::B).", "See `Plan`, Issue and this."),
            (
                "Keeps [a link](https://example.com), a[0] and [maybe].",
                "Keeps [a link](https://example.com), a[0] and [maybe].",
            ),
            ("Uses [the store][s].\n\n[s]: crate::Store", "Uses the store."),
            ("One\nline.\n\n- a\n  b\n- c", "One line.\n\n- a b\n- c"),
            ("Moves.\n\n# Examples\n\n```\nlet a = 1;\n```\n\n```no_run\nb()\n```", "Moves."),
            ("Moves.\n\n```rust\nx\n```\n\nThen rests.", "Moves.\n\nThen rests."),
            ("Moves.\n\n    let a = 1;\n\nThen rests.", "Moves.\n\nThen rests."),
            ("It moves:\n\n```\nx\n```\n\nThen rests.", "It moves.\n\nThen rests."),
            ("Takes:\n\n```json\n{\n}\n```", "Takes:\n\n```json\n{\n}\n```"),
        ] {
            assert_eq!(for_wire(docs), wire);
        }
    }

    #[test]
    fn a_page_keeps_examples_without_their_hidden_lines() {
        assert_eq!(for_page("Hi.\n\n```\n# use a::b;\nb();\n```"), "Hi.\n\n```rust\nb();\n```");
    }

    #[test]
    fn a_summary_ends_at_the_first_real_full_stop() {
        assert_eq!(summary("Reads `a. b`, e.g. twice. Then stops."), "Reads `a. b`, e.g. twice.");
    }
}
