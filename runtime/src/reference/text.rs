//! Escapes and formats an app's own text for Markdown and HTML.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::model::MAX_DEPTH;
use crate::schema::Json;

/// How wide JSON may be before it is spread over lines.
const WIDTH: usize = 64;

fn parse(docs: &str) -> Parser<'_> {
    Parser::new_ext(docs, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// Whether a link only navigates. Other schemes, such as `javascript:`, could run code.
fn is_safe(target: &str) -> bool {
    let scheme = target.split_once(':').map(|(scheme, _)| scheme).filter(|scheme| !scheme.contains(['/', '#', '?']));
    scheme.is_none_or(|scheme| ["http", "https", "mailto"].iter().any(|safe| scheme.eq_ignore_ascii_case(safe)))
}

/// Converts a doc comment to HTML. Its headings get a lower level than the page's headings.
///
/// HTML tags are shown as text, and an image becomes a link, so that the page fetches nothing.
pub(super) fn html(docs: &str) -> String {
    let mut links = Vec::new();
    let events = parse(docs).filter_map(|event| {
        Some(match event {
            Event::Html(tags) | Event::InlineHtml(tags) => Event::Text(tags),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::Start(Tag::Heading { .. }) => Event::Html("<h3>".into()),
            Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H3)),
            Event::Start(
                Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
            ) => {
                links.push(is_safe(&dest_url));
                is_safe(&dest_url).then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))?
            }
            Event::End(TagEnd::Link | TagEnd::Image) => links.pop()?.then_some(Event::End(TagEnd::Link))?,
            other => other,
        })
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

/// Prepares a doc comment for a Markdown page. Tags and unsafe links are escaped, and headings are set to level 4.
pub(super) fn markdown(docs: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for (event, Range { start, end }) in parse(docs).into_offset_iter() {
        let source = &docs[start..end];
        let (length, replacement) = match event {
            _ if start < copied => continue,
            Event::Html(_) | Event::InlineHtml(_) => (source.len(), plain(source)),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) if !is_safe(&dest_url) => {
                (source.len(), plain(source))
            }
            Event::Start(Tag::Heading { level, .. }) if source.starts_with('#') => (level as usize, "####".into()),
            // An unclosed code fence would include the rest of the page.
            Event::End(TagEnd::CodeBlock) if end == docs.len() => {
                let fence: String = source.chars().take_while(|c| matches!(c, '`' | '~')).collect();
                let is_closed = source
                    .lines()
                    .skip(1)
                    .last()
                    .is_some_and(|last| last.trim_start_matches([' ', '>']).starts_with(&fence));
                (source.len(), if is_closed || fence.is_empty() { source.into() } else { format!("{source}\n{fence}") })
            }
            _ => continue,
        };
        text.extend([&docs[copied..start], &replacement]);
        copied = start + length;
    }
    text + &docs[copied..]
}

/// Escapes plain text for Markdown.
pub(super) fn plain(text: &str) -> String {
    let escaped = |c| ["\\`*_[]<>&~".contains(c).then_some('\\'), Some(c)];
    text.chars().flat_map(escaped).flatten().collect()
}

/// Puts Markdown on one line, for a table cell.
pub(super) fn cell(markdown: &str) -> String {
    let lines: Vec<_> = markdown.lines().filter(|line| !line.trim().is_empty()).collect();
    lines.join("<br>").replace('|', "\\|")
}

/// Prepares a doc comment for a table cell or a list item, where code blocks must become inline code.
pub(super) fn inline(docs: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    let mut events = parse(docs).into_offset_iter();
    while let Some((event, range)) = events.next() {
        if let Event::Start(Tag::CodeBlock(_)) = event {
            let pieces =
                events.by_ref().map_while(|(event, _)| if let Event::Text(piece) = event { Some(piece) } else { None });
            let block: String = pieces.map(|piece| piece.into_string()).collect();
            text += &docs[copied..range.start];
            text.extend(block.lines().map(|line| code(line.trim()) + "\n"));
            copied = range.end;
        }
    }
    // The code blocks are gone, so each line is now escaped as inline text, which is how a table cell is parsed.
    let lines: Vec<_> =
        (text + &docs[copied..]).lines().map(|line| markdown(&format!(". {line}"))[2..].to_owned()).collect();
    lines.join("\n")
}

/// A span of code in Markdown.
pub(super) fn code(text: &str) -> String {
    let (ticks, text) = (fence(text, 1), text.replace(['\n', '\r'], " "));
    match text.is_empty() {
        true => text,
        false if ticks.len() > 1 => format!("{ticks} {text} {ticks}"),
        false => format!("`{text}`"),
    }
}

/// A block of code in Markdown.
pub(super) fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Pretty-prints JSON. Short values stay on one line, and numbers keep all their digits.
pub(super) fn pretty(json: &str) -> String {
    Json::parse(json.as_bytes(), MAX_DEPTH).map_or_else(|_| json.into(), |tree| laid_out(&tree, 0, 0))
}

/// Lays out one value. `used` is the number of columns that are already taken on the first line.
fn laid_out(json: &Json, indent: usize, used: usize) -> String {
    let member = |(key, value): &(String, Json)| {
        let key = format!("{}: ", Json::String(key.clone()));
        key.clone() + &laid_out(value, indent + 2, indent + 2 + key.len())
    };
    let (open, parts, close): (_, Vec<_>, _) = match json {
        Json::Array(items) if !items.is_empty() => {
            ("[", items.iter().map(|item| laid_out(item, indent + 2, indent + 2)).collect(), "]")
        }
        Json::Object(members) if !members.is_empty() => ("{ ", members.iter().map(member).collect(), " }"),
        _ => return json.to_string(),
    };
    let line = format!("{open}{}{close}", parts.join(", "));
    if used + line.len() <= WIDTH && !line.contains('\n') {
        return line;
    }
    let outer = " ".repeat(indent);
    format!("{}\n{outer}  {}\n{outer}{}", open.trim(), parts.join(&format!(",\n{outer}  ")), close.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Renders a page as a Markdown viewer that allows HTML tags would.
    fn viewed(page: &str) -> String {
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, parse(page));
        html
    }

    #[test]
    fn markup_in_a_doc_comment_is_shown_and_not_obeyed() {
        for docs in [
            "A Vec<script>alert(1)</script> of them.",
            "<script>\nalert(1)\n</script>",
            "<!-- open\n\n<img src=x>",
            "[run](javascript:alert(1)) and <JavaScript:alert(1)>",
            "[run][a]\n\n[a]: javascript:alert(1)",
            "```html\n<script>\n```\n\n    <img src=x>",
            "`a\n\n<img src=x> `",
        ] {
            let table = format!("| a |\n|---|\n| {} |", cell(&inline(docs)));
            for page in [html(docs), viewed(&markdown(docs)), viewed(&table)] {
                let page = page.to_lowercase();
                assert!(
                    ["<script", "<img", "<!--", "href=\"javascript"].iter().all(|tag| !page.contains(tag)),
                    "{docs}: {page}"
                );
            }
        }
    }

    #[test]
    fn a_cell_stays_one_cell() {
        let row = cell(&format!("{} or\n\n{}", inline("a | b"), code("`x|y`")));
        assert!(viewed(&format!("| a |\n|---|\n| {row} |")).contains("<td>a | b or<br><code>`x|y`</code></td>"));
    }

    #[test]
    fn a_doc_comment_leaves_the_page_around_it_alone() {
        assert_eq!(markdown("# Errors\n\n```text\nopen"), "#### Errors\n\n```text\nopen\n```");
        assert_eq!(html("![map](https://example.com/a.png)"), "<p><a href=\"https://example.com/a.png\">map</a></p>\n");
    }

    #[test]
    fn pretty_json_keeps_every_digit() {
        let most = u128::MAX;
        assert_eq!(pretty(&format!(r#"{{"a":[{most}],"b":{{"c":[],"d":"some words"}}}}"#)), {
            format!("{{\n  \"a\": [{most}],\n  \"b\": {{ \"c\": [], \"d\": \"some words\" }}\n}}")
        });
    }
}
