//! Parses the options of `#[capability(..)]` and `module!`.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, LitBool, LitInt, LitStr, Path, Result, Token};

use crate::grammar::{self, Command, Route};
use crate::mistakes::{Mistakes, way_out};

/// Each option, and how it is written.
const OPTIONS: &[(&str, &str)] = &[
    ("mcp", "`mcp`, `mcp = \"tool_name\"` or `mcp = none`"),
    ("http", "`http = \"GET /path/{field}\"` or `http = none`"),
    ("cli", "`cli`, `cli = \"get gene <symbol>\"` or `cli = none`"),
    ("resource", "`resource = \"plan://issue/{id}\"`"),
    ("prompt", "`prompt` or `prompt = \"name\"`"),
    ("complete", "`complete(field = function)`"),
    ("id", "`id = \"module.name\"`"),
    ("kind", "`kind = query` or `kind = command`"),
    ("render", "`render = function`, naming a `fn(&T) -> String`"),
    ("cases", "`cases = function`, naming a `fn() -> Vec<Case>`"),
    ("cache", "`cache = \"30s\"` or `cache = off`"),
    ("timeout", "`timeout = \"5s\"`"),
    ("status", "`status = 201`"),
    ("public", "`public`"),
    ("inline", "`inline`"),
    ("idempotent", "`idempotent` or `idempotent = false`"),
    ("destructive", "`destructive` or `destructive = false`"),
    ("open_world", "`open_world` or `open_world = false`"),
    ("tags", "`tags = [\"a\", \"b\"]`"),
    ("scopes", "`scopes = [\"plan:write\"]`"),
    ("stability", "`stability = experimental`, `implemented`, `behaviorally_verified` or `deprecated`"),
    ("benchmark", "`benchmark = required`, `required_when(predicate)` or `waived(\"reason\")`"),
    ("crate", "`crate = path`"),
];

const MODULE_OPTIONS: &[&str] =
    &["idempotent", "destructive", "open_world", "tags", "scopes", "stability", "benchmark", "crate"];

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Capability,
    Module,
}

pub enum Value {
    /// `= none` or `= off`: the same as leaving the option out.
    Absent,
    Mcp(Option<String>),
    Http(Route),
    Cli(Command),
    Resource(String),
    Prompt(Option<String>),
    Complete(Vec<(Ident, Path)>),
    Id(String),
    Kind(Ident),
    Render(Path),
    Cases(Path),
    Cache(String, u64),
    Timeout(u64),
    Status(u16),
    Public,
    Inline,
    Hint(bool),
    Tags(Vec<String>),
    Scopes(Vec<String>),
    Stability(Ident),
    Required,
    RequiredWhen(Path),
    Waived(String),
    Crate(Path),
}

#[derive(Default)]
pub struct Options {
    pub list: Vec<(Ident, Value)>,
    /// False if an option failed to parse, so that nothing is concluded from its absence.
    pub all_parsed: bool,
}

impl Options {
    pub fn parse(tokens: TokenStream, place: Place, mistakes: &mut Mistakes) -> Self {
        let mut options = Self { list: Vec::new(), all_parsed: true };
        let tokens: Vec<_> = tokens.into_iter().collect();
        // Splitting first lets a mistake in one option leave the others readable.
        let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',');
        for tokens in tokens.split(is_comma).filter(|tokens| !tokens.is_empty()) {
            let parsed = (|input: ParseStream| option(input, place)).parse2(ungrouped(tokens.iter().cloned()));
            match mistakes.note(parsed) {
                Some((name, _)) if options.list.iter().any(|(earlier, _)| *earlier == name) => {
                    mistakes.add(&name, format!("`{name}` is given twice; keep one"));
                }
                Some(option) => options.list.push(option),
                None => options.all_parsed = false,
            }
        }
        options
    }

    pub fn get(&self, name: &str) -> Option<&(Ident, Value)> {
        self.list.iter().find(|(written, value)| written == name && !matches!(value, Value::Absent))
    }

    pub fn is_query(&self) -> bool {
        match self.get("kind") {
            Some((_, Value::Kind(kind))) => kind == "query",
            _ => self.is_get() || self.get("resource").is_some() || self.get("prompt").is_some(),
        }
    }

    pub fn is_get(&self) -> bool {
        matches!(self.get("http"), Some((_, Value::Http(route))) if route.method == "GET")
    }
}

/// Removes the invisible groups that `macro_rules!` puts around a `$value:expr` or an `$option:meta`.
fn ungrouped(tokens: impl IntoIterator<Item = TokenTree>) -> TokenStream {
    let open = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => ungrouped(group.stream()),
        other => other.into(),
    };
    tokens.into_iter().map(open).collect()
}

fn option(input: ParseStream, place: Place) -> Result<(Ident, Value)> {
    let name = Ident::parse_any(input)
        .map_err(|error| Error::new(error.span(), "expected an option, such as `mcp` or `http = \"GET /path\"`"))?;
    let text = name.to_string();
    let Some((_, usage)) = OPTIONS.iter().find(|(known, _)| *known == text) else {
        let all: Vec<_> = OPTIONS.iter().map(|(name, _)| *name).collect();
        let advice = match text.as_str() {
            "description" | "doc" | "summary" => "the doc comment is the description".into(),
            "name" => "use `id`, or name one surface with `mcp = \"..\"` or `cli = \"..\"`".into(),
            "get" | "post" | "put" | "patch" | "delete" => format!("write `http = \"{} /path\"`", text.to_uppercase()),
            "route" | "path" | "method" => "write `http = \"METHOD /path\"`".into(),
            "read_only" | "readonly" | "query" => "write `kind = query`".into(),
            "tool" => "write `mcp`".into(),
            _ => way_out(&text, if place == Place::Module { MODULE_OPTIONS } else { &all }),
        };
        return Err(Error::new(name.span(), format!("unknown option `{name}`; {advice}")));
    };
    if place == Place::Module && !MODULE_OPTIONS.contains(&text.as_str()) {
        return Err(Error::new(
            name.span(),
            format!("a module has no default for `{name}`; put it on each capability"),
        ));
    }
    let value = Reader { input, name: &name, usage }.value()?;
    if !input.is_empty() {
        return Err(input.error(format!("expected a comma; write {usage}")));
    }
    Ok((name, value))
}

/// Reads one option's value. Whatever it does not expect is answered with the option's usage.
#[derive(Clone, Copy)]
struct Reader<'a> {
    input: ParseStream<'a>,
    name: &'a Ident,
    usage: &'a str,
}

impl Reader<'_> {
    fn value(self) -> Result<Value> {
        let name = self.name.to_string();
        if name == "complete" {
            return self.inside(Delimiter::Parenthesis, |inner| inner.completions()).map(Value::Complete);
        }
        let bare = self.input.parse::<Option<Token![=]>>()?.is_none();
        Ok(match name.as_str() {
            "mcp" if bare => Value::Mcp(None),
            "cli" if bare => Value::Cli(Command::default()),
            "prompt" if bare => Value::Prompt(None),
            "public" if bare => Value::Public,
            "inline" if bare => Value::Inline,
            "idempotent" | "destructive" | "open_world" => Value::Hint(bare || self.read::<LitBool>()?.value),
            _ if bare => return Err(self.misuse()),
            "mcp" | "http" | "cli" if self.skip("none") => Value::Absent,
            "mcp" | "cli" | "prompt"
                if self.input.fork().parse::<LitStr>().is_ok_and(|text| text.value() == "none") =>
            {
                return Err(self
                    .input
                    .error(format!("in quotes, this exposes it under the name `none`; leave `{name}` out")));
            }
            "cache" if self.skip("off") => Value::Absent,
            "mcp" => Value::Mcp(Some(self.text(grammar::mcp_name)?)),
            "http" => Value::Http(self.text(grammar::route)?),
            "cli" => Value::Cli(self.text(grammar::command)?),
            "resource" => Value::Resource(self.text(grammar::resource)?),
            "prompt" => Value::Prompt(Some(self.text(grammar::mcp_name)?)),
            "id" => Value::Id(self.text(grammar::id)?),
            "kind" => Value::Kind(self.word(&["query", "command"])?),
            "render" => Value::Render(self.read()?),
            "cases" => Value::Cases(self.read()?),
            "crate" => Value::Crate(self.read()?),
            "cache" => self.text(|text| Ok(Value::Cache(text.into(), grammar::milliseconds(text)?)))?,
            "timeout" => Value::Timeout(self.text(grammar::milliseconds)?),
            "status" => Value::Status(self.status()?),
            "tags" => Value::Tags(self.list(|tag| Ok(tag.into()))?),
            "scopes" => Value::Scopes(self.list(grammar::scope)?),
            "stability" => {
                Value::Stability(self.word(&["experimental", "implemented", "behaviorally_verified", "deprecated"])?)
            }
            "benchmark" => self.benchmark()?,
            _ => return Err(self.misuse()),
        })
    }

    fn benchmark(self) -> Result<Value> {
        let reason = |text: &str| match text.trim() {
            "" => Err("a waiver says why the capability is not timed".into()),
            text => Ok(Value::Waived(text.into())),
        };
        match self.word(&["required", "required_when", "waived"])?.to_string().as_str() {
            "required" => Ok(Value::Required),
            "required_when" => self.inside(Delimiter::Parenthesis, |inner| inner.read().map(Value::RequiredWhen)),
            _ => self.inside(Delimiter::Parenthesis, |inner| inner.text(reason)),
        }
    }

    fn completions(self) -> Result<Vec<(Ident, Path)>> {
        let pair = |input: ParseStream| {
            let field = Ident::parse_any(input)?;
            input.parse::<Token![=]>()?;
            Ok((field, input.parse()?))
        };
        let pairs = Punctuated::<_, Token![,]>::parse_separated_nonempty_with(self.input, pair);
        Ok(pairs.map_err(|_| self.misuse())?.into_iter().collect())
    }

    fn status(self) -> Result<u16> {
        let literal: LitInt = self.read()?;
        let status = literal.base10_parse().ok().filter(|status| (200..300).contains(status));
        status.ok_or_else(|| Error::new(literal.span(), "`status` is for success, 200 to 299; a failure is an `Err`"))
    }

    fn list(self, grammar: fn(&str) -> Grammar<String>) -> Result<Vec<String>> {
        self.inside(Delimiter::Bracket, |inner| {
            let mut items = Vec::new();
            while !inner.input.is_empty() {
                items.push(inner.text(grammar)?);
                if !inner.input.is_empty() {
                    inner.read::<Token![,]>()?;
                }
            }
            Ok(items)
        })
    }

    fn inside<T>(self, delimiter: Delimiter, read: impl FnOnce(Reader) -> Result<T>) -> Result<T> {
        match self.input.fork().parse::<Group>() {
            Ok(group) if group.delimiter() == delimiter => {
                self.input.parse::<Group>()?;
                (|input: ParseStream| read(Reader { input, ..self })).parse2(group.stream())
            }
            _ => Err(self.misuse()),
        }
    }

    fn text<T>(self, grammar: impl FnOnce(&str) -> Grammar<T>) -> Result<T> {
        let literal: LitStr = self.read()?;
        grammar(&literal.value()).map_err(|message| Error::new(literal.span(), message))
    }

    fn word(self, known: &[&str]) -> Result<Ident> {
        let word: Ident = self.read()?;
        let text = word.to_string();
        if known.contains(&text.as_str()) {
            return Ok(word);
        }
        Err(Error::new(word.span(), format!("unknown {} `{word}`; {}", self.name, way_out(&text, known))))
    }

    fn skip(self, word: &str) -> bool {
        self.input.fork().parse::<Ident>().is_ok_and(|next| next == word) && self.input.parse::<Ident>().is_ok()
    }

    fn read<T: Parse>(self) -> Result<T> {
        let misuse = self.misuse();
        self.input.parse().map_err(|_| misuse)
    }

    fn misuse(self) -> Error {
        let span = if self.input.is_empty() { self.name.span() } else { self.input.span() };
        Error::new(span, format!("write {}", self.usage))
    }
}

type Grammar<T> = std::result::Result<T, String>;
