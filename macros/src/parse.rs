//! Parses the options of `#[capability(..)]` and `module!`.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Ident, LitBool, LitInt, LitStr, Path, Result, Token};

use crate::grammar::{self, Command};
use crate::mistakes::{Mistakes, suggestion};
use crate::options::{Alias, Benchmark, Job, Kind, Options, Ui, Written};

/// Each option, and how it is written.
const OPTIONS: &[(&str, &str)] = &[
    ("mcp", "`mcp`, `mcp = \"tool_name\"` or `mcp = none`"),
    ("http", "`http = \"GET /path/{field}\"` or `http = none`"),
    ("cli", "`cli`, `cli = \"get gene <symbol>\"` or `cli = none`"),
    ("resource", "`resource = \"plan://issue/{id}\"`"),
    ("prompt", "`prompt` or `prompt = \"name\"`"),
    ("complete", "`complete(field = function)`"),
    (
        "ui",
        "`ui = include_str!(\"page.html\")`, or `ui(page, connect = [\"https://..\"], resources = [\"https://..\"])`",
    ),
    ("id", "`id = \"module.name\"`"),
    ("kind", "`kind = query` or `kind = command`"),
    ("render", "`render = function`, naming a `fn(&T) -> String`"),
    ("cases", "`cases = function`, naming a `fn() -> Vec<Case>`"),
    ("cache", "`cache = \"30s\"` or `cache = off`"),
    ("timeout", "`timeout = \"5s\"`"),
    ("max_body", "`max_body = \"2GiB\"`"),
    ("status", "`status = 201`"),
    ("location", "`location = \"/documents/{id}\"`, naming fields of the output"),
    ("etag", "`etag = \"version\"`, naming a field of the output"),
    ("if_match", "`if_match = \"version\"`, naming a field of the input"),
    ("header", "`header(field = \"X-Tenant\")`"),
    ("alias", "`alias(mcp = \"old_name\", http = \"GET /old\", cli = \"old words\")`, or some of these"),
    ("job", "`job`, or `job(retries = 3, precheck = function, requires_tasks)` with some of these"),
    ("idempotency", "`idempotency = \"24h\"`, which is how long a key is kept"),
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

const STABILITIES: &[&str] = &["experimental", "implemented", "behaviorally_verified", "deprecated"];

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Capability,
    Module,
}

impl Options {
    pub fn parse(tokens: TokenStream, place: Place, mistakes: &mut Mistakes) -> Self {
        let (mut options, mut seen) = (Self { all_parsed: true, ..Self::default() }, Vec::new());
        let tokens: Vec<_> = tokens.into_iter().collect();
        // Split at the commas first, so that the other options are still parsed if one has a mistake.
        let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',');
        for tokens in tokens.split(is_comma).filter(|tokens| !tokens.is_empty()) {
            let mut updated = options.clone();
            let parsed = (|input: ParseStream| option(input, place, &mut updated)).parse2(ungrouped(tokens.to_vec()));
            match mistakes.note(parsed) {
                Some(name) if seen.contains(&name) => mistakes.add(&name, format!("`{name}` is given twice; keep one")),
                Some(name) => {
                    seen.push(name);
                    options = updated;
                }
                None => options.all_parsed = false,
            }
        }
        options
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

/// Reads one option into `options`, and returns its name.
fn option(input: ParseStream, place: Place, options: &mut Options) -> Result<Ident> {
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
            _ => suggestion(&text, if place == Place::Module { MODULE_OPTIONS } else { &all }),
        };
        return Err(Error::new(name.span(), format!("unknown option `{name}`; {advice}")));
    };
    if place == Place::Module && !MODULE_OPTIONS.contains(&text.as_str()) {
        return Err(Error::new(
            name.span(),
            format!("a module has no default for `{name}`; put it on each capability"),
        ));
    }
    Reader { input, name: &name, usage }.set(options)?;
    if !input.is_empty() {
        return Err(input.error(format!("expected a comma; write {usage}")));
    }
    Ok(name)
}

/// Reads one option's value. On unexpected tokens, the error shows how to write the option.
#[derive(Clone, Copy)]
struct Reader<'a> {
    input: ParseStream<'a>,
    name: &'a Ident,
    usage: &'a str,
}

impl Reader<'_> {
    fn set(self, options: &mut Options) -> Result<()> {
        let name = self.name.to_string();
        match name.as_str() {
            "complete" => options.complete = self.written(self.pairs(|inner| inner.completion())?),
            "header" => options.header = self.written(self.pairs(|inner| inner.header())?),
            "alias" => options.alias = self.written(self.pairs(|inner| inner.alias())?),
            "ui" => options.ui = self.written(self.ui()?),
            "job" => options.job = self.written(self.job()?),
            _ => return self.set_plain(&name, options),
        }
        Ok(())
    }

    /// Reads an option that is bare, or has its value after `=`.
    fn set_plain(self, name: &str, options: &mut Options) -> Result<()> {
        let bare = self.input.parse::<Option<Token![=]>>()?.is_none();
        let switch = || Ok::<_, Error>(bare || self.read::<LitBool>()?.value);
        match name {
            "mcp" if bare => options.mcp = Some(None),
            "cli" if bare => options.cli = Some(Command::default()),
            "prompt" if bare => options.prompt = Some(None),
            "public" if bare => options.public = self.written(()),
            "inline" if bare => options.inline = self.written(()),
            "idempotent" => options.idempotent = Some(switch()?),
            "destructive" => options.destructive = self.written(switch()?),
            "open_world" => options.open_world = Some(switch()?),
            _ if bare => return Err(self.misuse()),
            // The same as leaving the option out.
            "mcp" | "http" | "cli" if self.skip("none") => {}
            "cache" if self.skip("off") => {}
            "mcp" | "cli" | "prompt"
                if self.input.fork().parse::<LitStr>().is_ok_and(|text| text.value() == "none") =>
            {
                let message = format!("in quotes, this exposes it under the name `none`; leave `{name}` out");
                return Err(self.input.error(message));
            }
            "mcp" => options.mcp = Some(Some(self.text(grammar::mcp_name)?)),
            "http" => options.http = Some(self.text(grammar::route)?),
            "cli" => options.cli = Some(self.text(grammar::command)?),
            "resource" => options.resource = Some(self.text(grammar::resource)?),
            "prompt" => options.prompt = Some(Some(self.text(grammar::mcp_name)?)),
            "id" => options.id = Some(self.text(grammar::id)?),
            "kind" => options.kind = self.written(self.kind()?),
            "render" => options.render = Some(self.read()?),
            "cases" => options.cases = Some(self.read()?),
            "crate" => options.runtime = Some(self.read()?),
            "cache" => options.cache = self.written(self.text(|text| Ok((text.into(), grammar::milliseconds(text)?)))?),
            "idempotency" => options.idempotency = self.written(self.text(grammar::milliseconds)?),
            "timeout" => options.timeout = Some(self.text(grammar::milliseconds)?),
            "max_body" => options.max_body = Some(self.text(grammar::bytes)?),
            "status" => options.status = self.written(self.status()?),
            "location" => options.location = self.written(self.text(grammar::location)?),
            "etag" => options.etag = self.written(self.read::<LitStr>()?.value()),
            "if_match" => options.if_match = self.written(self.read::<LitStr>()?.value()),
            "tags" => options.tags = Some(self.list(|tag| Ok(tag.into()))?),
            "scopes" => options.scopes = Some(self.list(grammar::scope)?),
            "stability" => options.stability = Some(self.word(STABILITIES)?),
            "benchmark" => options.benchmark = Some(self.benchmark()?),
            _ => return Err(self.misuse()),
        }
        Ok(())
    }

    fn written<T>(self, value: T) -> Option<Written<T>> {
        Some(Written { name: self.name.clone(), value })
    }

    fn kind(self) -> Result<Kind> {
        Ok(if self.word(&["query", "command"])? == "query" { Kind::Query } else { Kind::Command })
    }

    fn job(self) -> Result<Job> {
        let parts = if self.input.is_empty() { Vec::new() } else { self.pairs(|inner| inner.job_part())? };
        Ok(parts.into_iter().fold(Job::default(), |job, part| Job {
            retries: part.retries.or(job.retries),
            precheck: part.precheck.or(job.precheck),
            requires_tasks: part.requires_tasks || job.requires_tasks,
        }))
    }

    fn job_part(self) -> Result<Job> {
        let word = self.word(&["retries", "precheck", "requires_tasks"])?;
        if word == "requires_tasks" {
            return Ok(Job { requires_tasks: true, ..Job::default() });
        }
        self.read::<Token![=]>()?;
        Ok(match word == "retries" {
            true => Job { retries: Some(self.read::<LitInt>()?.base10_parse()?), ..Job::default() },
            false => Job { precheck: Some(self.read()?), ..Job::default() },
        })
    }

    fn ui(self) -> Result<Ui> {
        let page = |reader: Reader| Ok(Ui { page: reader.read()?, connect: Vec::new(), resources: Vec::new() });
        if self.input.parse::<Option<Token![=]>>()?.is_some() {
            return page(self);
        }
        self.inside(Delimiter::Parenthesis, |inner| {
            let mut ui = page(inner)?;
            while inner.input.parse::<Option<Token![,]>>()?.is_some() && !inner.input.is_empty() {
                let is_connect = inner.word(&["connect", "resources"])? == "connect";
                inner.read::<Token![=]>()?;
                if is_connect { &mut ui.connect } else { &mut ui.resources }.extend(inner.list(grammar::origin)?);
            }
            Ok(ui)
        })
    }

    fn benchmark(self) -> Result<Benchmark> {
        let reason = |text: &str| match text.trim() {
            "" => Err("a waiver says why the capability is not timed".into()),
            text => Ok(Benchmark::Waived(text.into())),
        };
        match self.word(&["required", "required_when", "waived"])?.to_string().as_str() {
            "required" => Ok(Benchmark::Required),
            "required_when" => self.inside(Delimiter::Parenthesis, |inner| inner.read().map(Benchmark::RequiredWhen)),
            _ => self.inside(Delimiter::Parenthesis, |inner| inner.text(reason)),
        }
    }

    /// Reads `(a = b, ..)`, with at least one pair.
    fn pairs<T>(self, pair: fn(Reader) -> Result<T>) -> Result<Vec<T>> {
        self.inside(Delimiter::Parenthesis, |inner| match inner.input.is_empty() {
            true => Err(inner.misuse()),
            false => inner.separated(pair),
        })
    }

    fn completion(self) -> Result<(Ident, Path)> {
        let field = Ident::parse_any(self.input).map_err(|_| self.misuse())?;
        self.read::<Token![=]>()?;
        Ok((field, self.read()?))
    }

    /// The field is in quotes if its name is not an identifier.
    fn header(self) -> Result<(String, String)> {
        let field = match self.input.parse::<Option<LitStr>>()? {
            Some(quoted) => quoted.value(),
            None => Ident::parse_any(self.input).map_err(|_| self.misuse())?.unraw().to_string(),
        };
        self.read::<Token![=]>()?;
        Ok((field, self.text(grammar::header_name)?))
    }

    fn alias(self) -> Result<Alias> {
        let surface = self.word(&["mcp", "http", "cli"])?;
        self.read::<Token![=]>()?;
        let with_words = |text: &str| match grammar::command(text)? {
            command if command.words.is_empty() => Err("an alias starts with the old words".into()),
            command => Ok(command),
        };
        Ok(match surface.to_string().as_str() {
            "mcp" => Alias::Mcp(self.text(grammar::mcp_name)?),
            "http" => Alias::Http(self.text(grammar::route)?),
            _ => Alias::Cli(self.text(with_words)?),
        })
    }

    fn status(self) -> Result<u16> {
        let literal: LitInt = self.read()?;
        let status = literal.base10_parse().ok().filter(|status| (200..300).contains(status));
        status.ok_or_else(|| Error::new(literal.span(), "`status` is for success, 200 to 299; a failure is an `Err`"))
    }

    fn list(self, grammar: fn(&str) -> Grammar<String>) -> Result<Vec<String>> {
        self.inside(Delimiter::Bracket, |inner| inner.separated(|item| item.text(grammar)))
    }

    fn separated<T>(self, item: impl Fn(Reader) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.input.is_empty() {
            items.push(item(self)?);
            if !self.input.is_empty() {
                self.read::<Token![,]>()?;
            }
        }
        Ok(items)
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
        Err(Error::new(word.span(), format!("unknown {} `{word}`; {}", self.name, suggestion(&text, known))))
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
