//! Entity tags, as RFC 9110 defines them in section 8.8.3, and the field values that they stand for.

use http::{HeaderMap, HeaderName};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// The characters that a tag cannot hold, and `%` itself.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'%');

/// The strong tag of a field's text, with its quotes.
pub fn entity_tag(text: &str) -> String {
    format!("\"{}\"", utf8_percent_encode(text, ESCAPED))
}

/// The value of `If-Match` or `If-None-Match`.
#[derive(Debug, PartialEq)]
pub enum Tags<'a> {
    /// `*`
    Any,
    /// Each tag has its quotes, and its `W/` if it is weak.
    List(Vec<&'a str>),
    Malformed,
}

impl<'a> Tags<'a> {
    /// Reads all lines of a header. Returns `None` if there is none.
    pub fn of(headers: &'a HeaderMap, name: &HeaderName) -> Option<Self> {
        let lines: Option<Vec<_>> =
            headers.get_all(name).iter().map(|line| str::from_utf8(line.as_bytes()).ok()).collect();
        let mut tags = Vec::new();
        Some(match lines.as_deref() {
            Some([]) => return None,
            Some([only]) if only.trim() == "*" => Self::Any,
            Some(lines) if lines.iter().all(|line| read_list(line, &mut tags).is_some()) => Self::List(tags),
            _ => Self::Malformed,
        })
    }

    /// The comparison of `If-Match`, in which a weak tag matches nothing.
    pub fn match_strongly(&self, current: &str) -> bool {
        self.any(|tag| tag == current && !tag.starts_with("W/"))
    }

    /// The comparison of `If-None-Match`.
    pub fn match_weakly(&self, current: &str) -> bool {
        self.any(|tag| tag.trim_start_matches("W/") == current.trim_start_matches("W/"))
    }

    fn any(&self, matches: impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Any => true,
            Self::List(tags) => tags.iter().any(|tag| matches(tag)),
            Self::Malformed => false,
        }
    }
}

/// The inverse of [`entity_tag`]. Returns `None` for a tag that it cannot have written, such as a weak one.
pub fn tagged_text(tag: &str) -> Option<String> {
    let text = percent_decode_str(tag.trim_matches('"')).decode_utf8().ok()?;
    (entity_tag(&text) == tag).then(|| text.into())
}

/// A tag may contain commas, so a list cannot be split at them.
fn read_list<'a>(mut rest: &'a str, tags: &mut Vec<&'a str>) -> Option<()> {
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        if rest.is_empty() {
            return Some(());
        }
        let (_, after) = rest.strip_prefix("W/").unwrap_or(rest).strip_prefix('"')?.split_once('"')?;
        tags.push(&rest[..rest.len() - after.len()]);
        rest = Some(after.trim_start()).filter(|after| after.is_empty() || after.starts_with(','))?;
    }
}

#[cfg(test)]
mod tests {
    use http::header::IF_MATCH;

    use super::*;

    #[test]
    fn a_list_may_span_lines_and_its_tags_may_hold_commas() {
        let table: [(&[&str], _); 7] = [
            (&["*"], Tags::Any),
            (&[r#""a,b" , W/"c",,"#, r#""""#], Tags::List(vec![r#""a,b""#, r#"W/"c""#, r#""""#])),
            (&[""], Tags::List(vec![])),
            (&["3"], Tags::Malformed),
            (&[r#""a" "b""#], Tags::Malformed),
            (&[r#""a"#], Tags::Malformed),
            (&["*", r#""a""#], Tags::Malformed),
        ];
        for (lines, expected) in table {
            let headers = lines.iter().map(|line| (IF_MATCH, line.parse().unwrap())).collect();
            assert_eq!(Tags::of(&headers, &IF_MATCH), Some(expected), "{lines:?}");
        }
    }

    #[test]
    fn any_text_has_exactly_one_tag() {
        for text in ["7", "", "a \"b\"\r\nSet-Cookie: x", "100%", "é"] {
            assert_eq!(tagged_text(&entity_tag(text)).as_deref(), Some(text));
        }
        assert_eq!([r#"W/"7""#, r#""%37""#].map(tagged_text), [None, None]);
    }
}
