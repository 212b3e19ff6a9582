//! Compiles a schema's `pattern`, and rewrites it for other validators.
//!
//! An author writes a pattern for Rust's regex crate, but JSON Schema specifies JavaScript's syntax (ECMA-262). A
//! client that cannot compile one pattern may drop every tool.

use regex::Regex;
use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{AssertionKind, Ast, ClassPerl, ClassPerlKind, ClassSet, ClassSetItem, GroupKind};
use regex_syntax::ast::{RepetitionKind, RepetitionRange};
use serde_json::{Map, Value, json};

/// As in JavaScript, `\d` and `\w` match only ASCII.
pub fn compile(source: &str) -> Result<Regex, String> {
    let ascii = |piece: &str| {
        let classes = [(r"\d", "[0-9]"), (r"\D", "[^0-9]"), (r"\w", "[0-9A-Za-z_]"), (r"\W", "[^0-9A-Za-z_]")];
        classes.iter().fold(piece.to_owned(), |piece, (class, ascii)| piece.replace(class, ascii))
    };
    Regex::new(&source.split(r"\\").map(ascii).collect::<Vec<_>>().join(r"\\")).map_err(|cause| {
        let cause = cause.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("the pattern `{source}` is not supported ({cause}); simplify it, and check the rest in the handler")
    })
}

/// Rewrites the patterns among one schema's own keywords. One that has no portable form moves to the description.
pub fn make_portable(schema: &mut Map<String, Value>) {
    if let Some(source) = schema.get("pattern").and_then(Value::as_str).map(String::from) {
        if let Some(pattern) = portable(&source) {
            schema["pattern"] = pattern.into();
        } else {
            schema.shift_remove("pattern");
            let before = schema.get("description").and_then(Value::as_str).unwrap_or_default();
            let description = format!("{before}\nMatches `{source}`, in the syntax of Rust's regex crate.");
            schema.insert("description".into(), description.trim_start().into());
        }
    }
    if let Some(Value::Object(by_key)) = schema.get("patternProperties") {
        match by_key.iter().map(|(key, values)| Some((portable(key)?, values.clone()))).collect() {
            Some(by_key) => schema["patternProperties"] = Value::Object(by_key),
            None => {
                schema.retain(|keyword, _| keyword != "patternProperties" && keyword != "unevaluatedProperties");
                schema.insert("additionalProperties".into(), json!(true));
            }
        }
    }
}

/// The same pattern in the syntax that Rust, JavaScript and Python share, if there is one.
fn portable(source: &str) -> Option<String> {
    written(&Parser::new().parse(source).ok()?)
}

fn written(ast: &Ast) -> Option<String> {
    Some(match ast {
        Ast::Empty(_) => String::new(),
        Ast::Literal(literal) => escaped(literal.c, r"\.+*?()|[]{}^$"),
        // JavaScript's dot also stops at three other line breaks.
        Ast::Dot(_) => r"[^\n]".into(),
        Ast::Assertion(assertion) => match assertion.kind {
            AssertionKind::StartLine | AssertionKind::StartText => "^".into(),
            AssertionKind::EndLine | AssertionKind::EndText => "$".into(),
            _ => return None,
        },
        Ast::ClassPerl(class) if class.negated => {
            format!("[^{}]", perl_class(&ClassPerl { negated: false, ..(**class).clone() }, true)?)
        }
        Ast::ClassPerl(class) if class.kind == ClassPerlKind::Space => format!("[{WHITE_SPACE}]"),
        Ast::ClassPerl(class) => perl_class(class, false)?.into(),
        Ast::ClassBracketed(class) => {
            let ClassSet::Item(item) = &class.kind else { return None };
            format!("[{}{}]", if class.negated { "^" } else { "" }, class_item(item, class.negated)?)
        }
        Ast::Repetition(repeated) if !matches!(*repeated.ast, Ast::Repetition(_) | Ast::Assertion(_)) => {
            let count = match repeated.op.kind {
                RepetitionKind::ZeroOrOne => "?".into(),
                RepetitionKind::ZeroOrMore => "*".into(),
                RepetitionKind::OneOrMore => "+".into(),
                RepetitionKind::Range(RepetitionRange::Exactly(count)) => format!("{{{count}}}"),
                RepetitionKind::Range(RepetitionRange::AtLeast(least)) => format!("{{{least},}}"),
                RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => format!("{{{least},{most}}}"),
            };
            written(&repeated.ast)? + &count + if repeated.greedy { "" } else { "?" }
        }
        Ast::Group(group) => match &group.kind {
            GroupKind::NonCapturing(flags) if !flags.items.is_empty() => return None,
            GroupKind::NonCapturing(_) => format!("(?:{})", written(&group.ast)?),
            _ => format!("({})", written(&group.ast)?),
        },
        Ast::Alternation(branches) => branches.asts.iter().map(written).collect::<Option<Vec<_>>>()?.join("|"),
        Ast::Concat(parts) => parts.asts.iter().map(written).collect::<Option<_>>()?,
        Ast::Flags(_) | Ast::ClassUnicode(_) | Ast::Repetition(_) => return None,
    })
}

/// The three languages disagree about `\s`.
const WHITE_SPACE: &str = r"\t-\r \x85\xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000";

/// Python's `\d` and `\w` match more than ASCII. That refuses a valid value only under a negation, so there they are
/// spelled out.
fn perl_class(class: &ClassPerl, is_under_negation: bool) -> Option<&'static str> {
    (!class.negated).then_some(match (&class.kind, is_under_negation) {
        (ClassPerlKind::Space, _) => WHITE_SPACE,
        (ClassPerlKind::Digit, true) => "0-9",
        (ClassPerlKind::Digit, false) => r"\d",
        (ClassPerlKind::Word, true) => "0-9A-Za-z_",
        (ClassPerlKind::Word, false) => r"\w",
    })
}

fn class_item(item: &ClassSetItem, is_negated: bool) -> Option<String> {
    let in_class = |c| escaped(c, r"\[]^-");
    match item {
        ClassSetItem::Literal(literal) => Some(in_class(literal.c)),
        ClassSetItem::Range(range) => Some(format!("{}-{}", in_class(range.start.c), in_class(range.end.c))),
        ClassSetItem::Perl(class) => perl_class(class, is_negated).map(String::from),
        ClassSetItem::Union(union) => {
            let (last, others) = union.items.split_last()?;
            let is_dash = matches!(last, ClassSetItem::Literal(literal) if literal.c == '-');
            let last = if is_dash { "-".into() } else { class_item(last, is_negated)? };
            Some(others.iter().map(|item| class_item(item, is_negated)).collect::<Option<String>>()? + &last)
        }
        ClassSetItem::Empty(_) | ClassSetItem::Ascii(_) | ClassSetItem::Unicode(_) | ClassSetItem::Bracketed(_) => None,
    }
}

fn escaped(c: char, special: &str) -> String {
    match c {
        '\t' | '\n' | '\r' => c.escape_default().to_string(),
        _ if c.is_control() => format!(r"\x{:02X}", u32::from(c)),
        _ if special.contains(c) => format!(r"\{c}"),
        _ => c.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::portable;

    #[test]
    fn a_pattern_keeps_its_meaning_or_is_not_published() {
        for (source, expected) in [
            (r"^[a-z]+\d*$", Some(r"^[a-z]+\d*$")),
            (r"^[\w.-]{1,64}(?:/[^/]+)??$", Some(r"^[\w.-]{1,64}(?:/[^/]+)??$")),
            (r"^\d{3}\-\d{4}$", Some(r"^\d{3}-\d{4}$")),
            (r"\A(?P<year>\d{4})\#\z", Some(r"^(\d{4})#$")),
            (r"a}b][]x][\-a]", Some(r"a\}b\][\]x][\-a]")),
            (r"\x{e9}.\W[^\d]", Some(r"é[^\n][^0-9A-Za-z_][^0-9]")),
            (r"(?i)abc", None),
            (r"(?s:.)", None),
            (r"\p{L}+", None),
            (r"[[:alpha:]]", None),
            (r"[a-z&&[^x]]", None),
            (r"\bword\b", None),
            (r"a*+", None),
        ] {
            assert_eq!(portable(source).as_deref(), expected, "{source}");
        }
    }
}
