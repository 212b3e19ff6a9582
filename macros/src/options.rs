//! The options of `#[capability(..)]` and `module!`. An option that was left out is `None`.

use syn::{Expr, Ident, Path};

use crate::grammar::{Command, Route};

#[derive(Clone, Default)]
pub struct Options {
    pub id: Option<String>,
    pub kind: Option<Written<Kind>>,
    /// The tool's name, if one is given.
    pub mcp: Option<Option<String>>,
    pub http: Option<Route>,
    pub cli: Option<Command>,
    pub resource: Option<String>,
    /// The prompt's name, if one is given.
    pub prompt: Option<Option<String>>,
    /// Fields, and the functions that complete them.
    pub complete: Option<Written<Vec<(Ident, Path)>>>,
    pub ui: Option<Written<Ui>>,
    pub render: Option<Path>,
    pub cases: Option<Path>,
    /// The cache lifetime, as it was written and in milliseconds.
    pub cache: Option<Written<(String, u64)>>,
    /// In milliseconds.
    pub timeout: Option<u64>,
    /// In bytes.
    pub max_body: Option<u64>,
    pub status: Option<Written<u16>>,
    pub location: Option<Written<String>>,
    /// An output field.
    pub etag: Option<Written<String>>,
    /// An input field.
    pub if_match: Option<Written<String>>,
    /// Input fields, and the headers that they come from.
    pub header: Option<Written<Vec<(String, String)>>>,
    pub alias: Option<Written<Vec<Alias>>>,
    pub job: Option<Written<Job>>,
    /// How long a key is kept, in milliseconds.
    pub idempotency: Option<Written<u64>>,
    pub public: Option<Written<()>>,
    pub inline: Option<Written<()>>,
    pub idempotent: Option<bool>,
    pub destructive: Option<Written<bool>>,
    pub open_world: Option<bool>,
    pub tags: Option<Vec<String>>,
    pub scopes: Option<Vec<String>>,
    pub stability: Option<Ident>,
    pub benchmark: Option<Benchmark>,
    /// `crate = path`
    pub runtime: Option<Path>,
    /// False if an option failed to parse. A `None` then does not prove that the option was left out.
    pub all_parsed: bool,
}

/// An option's value, and its name in the source, which errors point at.
#[derive(Clone)]
pub struct Written<T> {
    pub name: Ident,
    pub value: T,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Query,
    Command,
}

#[derive(Clone, Default)]
pub struct Job {
    pub retries: Option<u32>,
    pub precheck: Option<Path>,
    pub requires_tasks: bool,
}

/// The page of an MCP App, and the origins that it may reach.
#[derive(Clone)]
pub struct Ui {
    pub page: Expr,
    pub connect: Vec<String>,
    pub resources: Vec<String>,
}

/// An earlier name on one surface.
#[derive(Clone)]
pub enum Alias {
    Mcp(String),
    Http(Route),
    Cli(Command),
}

#[derive(Clone)]
pub enum Benchmark {
    Required,
    RequiredWhen(Path),
    Waived(String),
}

impl Options {
    pub fn is_query(&self) -> bool {
        match &self.kind {
            Some(kind) => kind.value == Kind::Query,
            None => self.is_get() || self.is_resource_or_prompt(),
        }
    }

    pub fn is_get(&self) -> bool {
        self.http.as_ref().is_some_and(|route| route.method == "GET")
    }

    pub fn is_resource_or_prompt(&self) -> bool {
        self.resource.is_some() || self.prompt.is_some()
    }
}
