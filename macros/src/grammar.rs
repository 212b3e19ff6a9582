//! Parses the strings in the attribute: routes, subcommands, names and durations.

use crate::mistakes::suggestion;

const METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE"];

/// `METHOD /path/{field}`
#[derive(Clone)]
pub struct Route {
    pub method: String,
    pub path: String,
}

pub fn route(text: &str) -> Result<Route, String> {
    let [method, path] = text.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err("a route is a method and a path, as in `\"GET /items/{id}\"`".into());
    };
    if !METHODS.contains(&method) {
        return Err(format!("unknown method `{method}`; {}", suggestion(method, METHODS)));
    }
    if !path.starts_with('/') {
        return Err(format!("a path starts with a slash: write `/{path}`"));
    }
    if path.contains(['?', '#']) {
        return Err("leave the query out of the path: the other fields of a GET or DELETE are its query".into());
    }
    for segment in path.split('/') {
        if let Some(field) = segment.strip_prefix(':').or(segment.strip_prefix('<').map(|s| s.trim_end_matches('>'))) {
            return Err(format!("a placeholder goes in braces: write `{{{field}}}`"));
        }
        let literal = segment.strip_prefix('{').and_then(|s| s.strip_suffix('}')).filter(|s| !s.is_empty());
        if literal.unwrap_or(segment).contains(['{', '}']) || segment.starts_with('*') {
            return Err(format!(
                "`{segment}` must be plain text, `{{field}}`, or `{{*field}}` for the rest of the path"
            ));
        }
        if literal.is_none() && !segment.is_ascii() {
            return Err(format!("clients send `{segment}` percent-encoded: write it that way"));
        }
    }
    Ok(Route { method: method.into(), path: path.into() })
}

/// `get gene <symbol> [sections]...`
#[derive(Clone, Default)]
pub struct Command {
    pub words: Vec<String>,
    pub positionals: Vec<Positional>,
}

#[derive(Clone)]
pub struct Positional {
    pub field: String,
    pub required: bool,
    pub repeated: bool,
    pub from_file: bool,
}

pub fn command(text: &str) -> Result<Command, String> {
    let mut command = Command::default();
    for part in text.split_whitespace() {
        let last = command.positionals.last();
        match positional(part) {
            Some(_) if last.is_some_and(|last| last.repeated) => {
                return Err(format!("`{part}` follows a repeated argument, which takes all the rest; put it first"));
            }
            Some(next) if next.repeated && next.from_file => {
                return Err(format!("`{part}` reads one file into one string; drop the `...`"));
            }
            Some(next) if next.required && last.is_some_and(|last| !last.required) => {
                return Err(format!("required `{part}` follows an optional argument; put it first"));
            }
            Some(next) if command.positionals.iter().any(|earlier| earlier.field == next.field) => {
                return Err(format!("`{}` is named twice; for a list, write `{part}...` once", next.field));
            }
            Some(next) => command.positionals.push(next),
            None if part.starts_with('-') => {
                return Err(format!("leave `{part}` out: every field that is not positional is a flag"));
            }
            None if !part.chars().all(is_name_char) => {
                return Err(format!("`{part}` must be a word, `<field>`, `[field]` or `[field]...`"));
            }
            None if last.is_some() => return Err(format!("the word `{part}` must come before the arguments")),
            None => command.words.push(part.into()),
        }
    }
    Ok(command)
}

fn positional(part: &str) -> Option<Positional> {
    let single = part.trim_end_matches("...");
    let required = single.strip_prefix('<').and_then(|s| s.strip_suffix('>'));
    let field = required.or(single.strip_prefix('[').and_then(|s| s.strip_suffix(']')))?;
    let (from_file, field) = (field.starts_with('@'), field.strip_prefix('@').unwrap_or(field));
    Some(Positional { field: field.into(), required: required.is_some(), repeated: single != part, from_file })
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

pub fn id(text: &str) -> Result<String, String> {
    let valid = text.split('.').all(|word| !word.is_empty() && word.chars().all(is_name_char));
    let rule = "an id is words of letters, digits, `_` and `-` joined by dots, as in `\"plan.set_goal\"`";
    valid.then(|| text.into()).ok_or_else(|| rule.into())
}

pub fn mcp_name(text: &str) -> Result<String, String> {
    let valid = (1..=64).contains(&text.len()) && text.chars().all(is_name_char);
    valid.then(|| text.into()).ok_or_else(|| "MCP clients take names of 1 to 64 letters, digits, `_` and `-`".into())
}

/// Allows only the characters of RFC 6749's `scope-token`, so that a scope is safe in a `WWW-Authenticate` header.
pub fn scope(text: &str) -> Result<String, String> {
    let valid = !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic() && c != '"' && c != '\\');
    valid.then(|| text.into()).ok_or_else(|| "a scope is one word without quotes, as in `\"plan:write\"`".into())
}

pub fn resource(text: &str) -> Result<String, String> {
    let scheme = text.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(char::is_alphabetic) && scheme.chars().all(|c| is_name_char(c) || c == '+' || c == '.')
    });
    if !scheme || text.contains(char::is_whitespace) {
        return Err("a resource is a URI with a scheme, as in `\"plan://issue/{id}\"`".into());
    }
    let mut pieces = text.split('{');
    let has_valid_placeholder = |piece: &str| {
        piece.split_once('}').is_some_and(|(field, rest)| {
            let field = field.strip_prefix('+').unwrap_or(field);
            !field.is_empty() && field.chars().all(is_name_char) && !rest.contains('}')
        })
    };
    let valid = pieces.next().is_some_and(|head| !head.contains('}')) && pieces.all(has_valid_placeholder);
    valid.then(|| text.into()).ok_or_else(|| "a placeholder is `{field}`, or `{+field}` if it may hold slashes".into())
}

pub fn location(text: &str) -> Result<String, String> {
    let is_uri = |text: &str| text.chars().all(|c| c.is_ascii_graphic() && !"{}\"<>\\".contains(c));
    let has_placeholder =
        |piece: &str| piece.split_once('}').is_some_and(|(field, rest)| !field.is_empty() && is_uri(rest));
    let mut pieces = text.split('{');
    let valid = !text.is_empty() && pieces.next().is_some_and(is_uri) && pieces.all(has_placeholder);
    let rule = "a location is a percent-encoded path or URL with `{field}` placeholders, as in `\"/documents/{id}\"`";

    valid.then(|| text.into()).ok_or_else(|| rule.into())
}

/// A host copies these into a Content Security Policy.
pub fn origin(text: &str) -> Result<String, String> {
    let is_host = |host: &str| !host.is_empty() && host.chars().all(|c| is_name_char(c) || ".:*[]".contains(c));
    let valid = text.split_once("://").is_some_and(|(scheme, host)| scheme.chars().all(is_name_char) && is_host(host));
    valid.then(|| text.into()).ok_or_else(|| "an origin is a scheme and a host, as in `\"https://cdn.example\"`".into())
}

pub fn header_name(text: &str) -> Result<String, String> {
    let is_token = !text.is_empty() && text.chars().all(|c| is_name_char(c) || c == '.');
    match text.to_ascii_lowercase().as_str() {
        _ if !is_token => Err("a header's name is letters, digits and `-`, as in `\"X-Tenant\"`".into()),
        "if-match" => Err("write `if_match = \"field\"`, which reads the tags as RFC 9110 says".into()),
        "authorization" => Err("credentials do not belong in an input; take `&Call`, and use `call.caller()`".into()),
        "accept" | "content-length" | "content-type" | "host" | "onefold-answers" | "transfer-encoding" => {
            Err(format!("Onefold reads `{text}` itself; to see it, take `&Call` and use `call.headers()`"))
        }
        _ => Ok(text.into()),
    }
}

pub fn milliseconds(text: &str) -> Result<u64, String> {
    let millis = humantime::parse_duration(text).ok().and_then(|duration| u64::try_from(duration.as_millis()).ok());
    millis.filter(|&millis| millis > 0).ok_or_else(|| "expected a duration such as `\"250ms\"` or `\"30s\"`".into())
}

pub fn bytes(text: &str) -> Result<u64, String> {
    let size = text.parse::<bytesize::ByteSize>().ok().map(|size| size.as_u64());
    size.filter(|&bytes| bytes > 0).ok_or_else(|| "expected a size such as `\"64KiB\"` or `\"2GiB\"`".into())
}
