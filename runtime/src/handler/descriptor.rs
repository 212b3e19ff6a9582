//! The statics that the macros emit, and the link-time lists that gather them.

#![allow(missing_docs, reason = "only generated code names these, through `__private`")]

use futures_util::future::BoxFuture;

use super::{Call, Described, Invocation, Returned, StateKey, States};
use crate::binding::{OutputType, Positional};
use crate::model::{Case, Error, Kind, Stability};

/// Every capability in the program, whichever package it is from.
#[linkme::distributed_slice]
pub static CAPABILITIES: [Descriptor];

/// Every `module!` in the program.
#[linkme::distributed_slice]
pub static MODULES: [Declaration];

pub struct Descriptor {
    pub declaration: Declaration,
    pub kind: Kind,
    pub parameters: &'static [Described],
    pub output: OutputType,
    pub cases: CaseSource,
    pub shim: Shim,
}

/// The name, docs, options and source location of a capability or a module.
pub struct Declaration {
    pub name: &'static str,
    pub docs: &'static [&'static str],
    pub package: &'static str,
    pub module_path: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub options: &'static [Opt],
}

/// One option of the attribute. A module's options are applied first, and a capability's options override them.
#[derive(Clone, Copy)]
pub enum Opt {
    Id(&'static str),
    Mcp(Option<&'static str>),
    Http(&'static str, &'static str),
    Cli(&'static [&'static str], &'static [Positional]),
    Resource(&'static str),
    Prompt(Option<&'static str>),
    Complete(&'static str, fn() -> Completer),
    Ui(&'static UiOptions),
    Idempotent(bool),
    Destructive(bool),
    OpenWorld(bool),
    Tags(&'static [&'static str]),
    Scopes(&'static [&'static str]),
    Public,
    Stability(Stability),
    Benchmark(Benchmark),
    /// The cache lifetime as it was written, and in milliseconds.
    Cache(&'static str, u64),
    Timeout(u64),
    /// In bytes.
    MaxBody(u64),
    Status(u16),
    Location(&'static str),
    Etag(&'static str),
    IfMatch(&'static str),
    /// Each field, and its header.
    Headers(&'static [(&'static str, &'static str)]),
    Job(JobOptions),
    /// How long a key is kept, in milliseconds.
    Idempotency(u64),
    McpAlias(&'static str),
    HttpAlias(&'static str, &'static str),
    CliAlias(&'static [&'static str], &'static [Positional]),
}

#[derive(Clone, Copy)]
pub struct JobOptions {
    pub retries: u32,
    pub precheck: Option<Precheck>,
    pub requires_tasks: bool,
}

/// The page of an MCP App.
pub struct UiOptions {
    pub page: &'static str,
    /// The origins that it may send requests to.
    pub connect: &'static [&'static str],
    /// The origins that it may load scripts, styles, images and fonts from.
    pub resources: &'static [&'static str],
}

type Precheck = fn(&Call) -> Result<(), Error>;

#[derive(Clone, Copy)]
pub enum Benchmark {
    Required,
    /// The predicate's name, and a function that evaluates it. That returns `None` if the fixture lacks its state.
    RequiredWhen(&'static str, fn(&States) -> Option<bool>),
    Waived(&'static str),
}

/// Writes the value in the attribute's syntax.
impl std::fmt::Display for Benchmark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Required => f.write_str("required"),
            Self::RequiredWhen(predicate, _) => write!(f, "required_when({predicate})"),
            Self::Waived(reason) => write!(f, "waived({reason:?})"),
        }
    }
}

pub enum CaseSource {
    None,
    Function(fn() -> Vec<Case>),
    /// The cases of the `input` type, if it has any.
    Input(fn() -> Vec<Case>),
}

/// Parses the arguments, calls the function and encodes its result.
#[derive(Clone, Copy)]
pub enum Shim {
    Async(for<'a> fn(&'a Invocation) -> BoxFuture<'a, Result<Returned<'a>, Error>>),
    Blocking(fn(&Invocation) -> Result<Returned<'_>, Error>),
    Inline(fn(&Invocation) -> Result<Returned<'_>, Error>),
}

/// A function of `complete(field = function)`, with its types erased.
pub struct Completer {
    pub(crate) needs: Option<StateKey>,
    #[expect(clippy::type_complexity, reason = "an alias would be named only here")]
    pub(crate) run: Box<dyn Fn(&Invocation, &str) -> Result<Vec<String>, Error> + Send + Sync>,
}

/// Adds a value to a link-time list. It uses `$crate`, so it adds no errors if this crate's path is wrong.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($list:ident, $type:ident, $value:expr) => {
        #[$crate::__private::linkme::distributed_slice($crate::__private::$list)]
        #[linkme(crate = $crate::__private::linkme)]
        static __ONEFOLD: $crate::__private::$type = $value;
    };
}

/// Accepts an option that needs the feature `jobs`.
#[cfg(feature = "jobs")]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_jobs {
    ($option:ident) => {};
}

/// Refuses an option that needs the feature `jobs`.
#[cfg(not(feature = "jobs"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_jobs {
    ($option:ident) => {
        ::core::compile_error!(::core::concat!(
            "`",
            ::core::stringify!($option),
            "` needs onefold's feature `jobs`; run `cargo add onefold --features jobs`"
        ));
    };
}
