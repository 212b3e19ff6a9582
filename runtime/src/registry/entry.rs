//! One capability, with every default filled in.

use std::ops::Deref;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::{Value, json};

use super::selection::{enclosing_module, is_built_in};
use super::{Info, Shape};
use crate::binding::{CommandLine, Delivery, HttpOutput, RequestHeaders, ResponseHeaders, Route, Template};
use crate::handler::{
    Benchmark, CaseSource, Completer, Declaration, Described, Descriptor, JobOptions, Opt, StateKey, States, UiOptions,
};
use crate::model::{Capability, Case, Code, Error, Expected, Hints, Kind, Stability, Surface, prose};
use crate::schema::RawInput;

pub(crate) struct Entry {
    pub capability: Arc<Capability>,
    pub descriptor: &'static Descriptor,
    pub declared_in: Option<&'static Declaration>,
    pub tool: Option<String>,
    pub route: Option<Route>,
    pub command: Option<CommandLine>,
    pub resource: Option<Template>,
    pub prompt: Option<String>,
    pub ui: Option<Ui>,
    pub aliases: Aliases,
    pub response_headers: ResponseHeaders,
    pub completers: Vec<(&'static str, Completer)>,
    pub benchmark: Benchmark,
    /// The cache lifetime, as it was written and as a duration.
    pub cache: Option<(&'static str, Duration)>,
    pub job: Option<JobOptions>,
    /// How long an idempotency key is kept.
    pub idempotency: Option<Duration>,
    pub timeout: Option<Duration>,
    pub max_body: Option<u64>,
    /// Whether the last call of a plain `fn` returned at once.
    pub was_quick: AtomicBool,
    pub(super) status: Option<u16>,
    // These are built on first use, so that a subcommand starts as fast in a large app as in a small one.
    description: OnceLock<String>,
    shape: OnceLock<Result<Shape, String>>,
}

/// The page of an MCP App, and the URI of its resource.
pub(crate) struct Ui {
    pub uri: String,
    #[cfg_attr(not(feature = "mcp"), expect(dead_code))]
    pub options: &'static UiOptions,
}

/// Earlier names, which still work and are not listed.
#[derive(Default)]
pub(crate) struct Aliases {
    pub tools: Vec<&'static str>,
    pub routes: Vec<Route>,
    pub commands: Vec<CommandLine>,
}

/// Returns the value of the last option that matches a pattern.
macro_rules! option {
    ($options:expr, $pattern:pat => $value:expr) => {
        $options.clone().filter_map(|option| if let $pattern = *option { Some($value) } else { None }).next_back()
    };
}

impl Entry {
    pub(super) fn new(descriptor: &'static Descriptor, info: &Info) -> Self {
        let (function, kind) = (&descriptor.declaration, descriptor.kind);
        let declared_in = enclosing_module(function);
        let options = declared_in.map_or(&[][..], |module| module.options).iter().chain(function.options);

        let innermost = function.module_path.rsplit_once("::").map_or("", |(_, name)| name.trim_start_matches("r#"));
        let module = declared_in.map_or(innermost, |module| module.name);
        let id = option!(options, Opt::Id(id) => id.to_owned()).unwrap_or_else(|| match module {
            "" => function.name.into(),
            _ => format!("{module}.{}", function.name),
        });
        let mcp_name = |explicit: Option<&str>| match (explicit, &info.tool_prefix) {
            (Some(name), _) => name.into(),
            (None, Some(prefix)) => format!("{prefix}_{}", id.replace('.', "_")),
            (None, None) => id.replace('.', "_"),
        };
        let public = option!(options, Opt::Public => ()).is_some();
        let scopes = match option!(options, Opt::Scopes(scopes) => scopes) {
            _ if public => Vec::new(),
            Some(scopes) => scopes.iter().map(ToString::to_string).collect(),
            None => {
                let owner = if module.is_empty() { info.name.replace(' ', "-") } else { module.into() };
                vec![owner + if kind == Kind::Query { ":read" } else { ":write" }]
            }
        };
        let hints = Hints {
            idempotent: option!(options, Opt::Idempotent(on) => on).unwrap_or(kind == Kind::Query),
            destructive: kind == Kind::Command && option!(options, Opt::Destructive(on) => on).unwrap_or(true),
            open_world: option!(options, Opt::OpenWorld(on) => on).unwrap_or(true),
        };
        let stability = option!(options, Opt::Stability(stability) => stability).unwrap_or(Stability::Implemented);
        let tags = option!(options, Opt::Tags(tags) => tags).unwrap_or_default();
        let completer =
            |option: &Opt| if let Opt::Complete(field, make) = option { Some((*field, make())) } else { None };
        let headers = RequestHeaders {
            plain: option!(options, Opt::Headers(pairs) => pairs).unwrap_or_default(),
            if_match: option!(options, Opt::IfMatch(field) => field),
        };
        let command = option!(options, Opt::Cli(words, positionals) => CommandLine::new(&id, words, positionals));

        Self {
            descriptor,
            declared_in,
            aliases: Aliases::of(function.options, headers, command.as_ref()),
            response_headers: ResponseHeaders {
                location: option!(options, Opt::Location(template) => template),
                etag: option!(options, Opt::Etag(field) => field),
            },
            tool: option!(options, Opt::Mcp(name) => mcp_name(name)),
            route: option!(options, Opt::Http(method, path) => Route { method, path, headers }),
            command,
            resource: option!(options, Opt::Resource(uri) => Template(uri)),
            prompt: option!(options, Opt::Prompt(name) => mcp_name(name)),
            ui: option!(options, Opt::Ui(options) => Ui { uri: format!("ui://{}/{id}", info.slug()), options }),
            completers: function.options.iter().filter_map(completer).collect(),
            benchmark: option!(options, Opt::Benchmark(policy) => policy).unwrap_or(Benchmark::Required),
            cache: option!(options, Opt::Cache(text, millis) => (text, Duration::from_millis(millis))),
            job: option!(options, Opt::Job(job) => job),
            idempotency: option!(options, Opt::Idempotency(millis) => Duration::from_millis(millis)),
            timeout: option!(options, Opt::Timeout(millis) => Duration::from_millis(millis)),
            max_body: option!(options, Opt::MaxBody(bytes) => bytes),
            status: option!(options, Opt::Status(status) => status),
            was_quick: AtomicBool::new(false),
            description: OnceLock::new(),
            shape: OnceLock::new(),
            capability: Arc::new(Capability { id, module, kind, stability, tags, hints, scopes, public }),
        }
    }

    pub fn location(&self) -> (&'static str, u32) {
        (self.descriptor.declaration.file, self.descriptor.declaration.line)
    }

    /// The doc comment as it was written.
    pub fn docs(&self) -> String {
        prose::join(self.descriptor.declaration.docs)
    }

    /// The doc comment in the form that is sent to clients.
    pub fn description(&self) -> &str {
        self.description.get_or_init(|| prose::for_wire(&self.docs()))
    }

    pub fn summary(&self) -> &str {
        prose::summary(self.description())
    }

    /// The schemas and fields.
    ///
    /// # Panics
    /// If the entry has not passed [`Problems::check`](super::Problems::check).
    pub fn shape(&self) -> &Shape {
        self.try_shape().expect("an entry is validated before it is used")
    }

    pub fn try_shape(&self) -> Result<&Shape, &String> {
        self.shape.get_or_init(|| Shape::of(self.descriptor)).as_ref()
    }

    /// The state that the handler takes.
    pub fn needs(&self) -> impl Iterator<Item = StateKey> {
        self.descriptor.parameters.iter().filter_map(|parameter| match parameter {
            Described::State(key) => Some(*key),
            Described::Field(_) => None,
        })
    }

    /// Whether its handler or its precheck gets the [`Call`](crate::Call), and so can ask questions or reach any state.
    pub fn takes_call(&self) -> bool {
        let has_precheck = self.job.is_some_and(|job| job.precheck.is_some());
        has_precheck || (self.needs().any(|key| key == States::CALL) && !self.is_built_in())
    }

    /// Whether its subcommand has the words of its id, because the attribute gives none.
    pub fn has_default_command(&self) -> bool {
        self.descriptor.declaration.options.iter().any(|option| matches!(option, Opt::Cli([], _)))
    }

    /// Whether it is one of the four `jobs.*` capabilities.
    pub fn is_built_in(&self) -> bool {
        is_built_in(self.descriptor)
    }

    pub fn uses_store(&self) -> bool {
        self.job.is_some() || self.idempotency.is_some() || self.is_built_in()
    }

    /// The tool's name, and then its aliases.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.tool.as_deref().into_iter().chain(self.aliases.tools.iter().copied())
    }

    /// The route, and then its aliases.
    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.route.iter().chain(&self.aliases.routes)
    }

    /// The subcommand, and then its aliases.
    pub fn commands(&self) -> impl Iterator<Item = &CommandLine> {
        self.command.iter().chain(&self.aliases.commands)
    }

    pub fn is_on(&self, surface: Surface) -> bool {
        match surface {
            Surface::Direct => true,
            Surface::Mcp => self.tool.is_some() || self.resource.is_some() || self.prompt.is_some(),
            Surface::Http => self.route.is_some(),
            Surface::Cli => self.command.is_some(),
        }
    }

    pub fn streams(&self) -> bool {
        matches!(self.descriptor.output.delivery, Delivery::Items)
    }

    pub fn downloads(&self) -> bool {
        matches!(self.descriptor.output.delivery, Delivery::Download)
    }

    pub fn returns_file(&self) -> bool {
        matches!(self.shape().returns.http(), HttpOutput::File | HttpOutput::Download)
    }

    /// Whether its HTTP response can have an `ETag`, against which Onefold checks conditions.
    pub fn sends_etag(&self) -> bool {
        self.response_headers.etag.is_some() || self.downloads()
    }

    /// The HTTP status of a success.
    pub fn status(&self) -> u16 {
        self.job.map(|_| 202).or(self.status).unwrap_or_else(|| self.shape().returns.http().default_status())
    }

    /// The capability's cases. If it has none, a query that accepts the empty input gets one named `default`. A command
    /// never gets a default case.
    pub fn cases(&self) -> Vec<Case> {
        let decoder = &self.shape().decoder;
        let mut cases = match self.descriptor.cases {
            CaseSource::None => Vec::new(),
            CaseSource::Function(cases) | CaseSource::Input(cases) => cases(),
        };
        if matches!(self.descriptor.cases, CaseSource::Input(_)) && decoder.has_field_named_input() {
            for case in &mut cases {
                case.input = format!(r#"{{"input":{}}}"#, case.input);
            }
        }
        let has_placeholder = self.route.is_some_and(|route| route.placeholders().next().is_some())
            || self.resource.is_some_and(|template| !template.is_plain());
        let takes_nothing = || -> Result<_, Error> { decoder.decode(&RawInput::Strict("{}".into()), 1) };
        // A feed may have no item to check.
        let wants_none = self.streams() && matches!(self.descriptor.cases, CaseSource::Function(_));
        if cases.is_empty() && self.kind == Kind::Query && !has_placeholder && !wants_none && takes_nothing().is_ok() {
            // A stream may never end.
            cases.push(Case { take: self.streams().then_some(1), ..Case::new("default", json!({})) });
        }
        cases
    }

    /// The HTTP status that a case's failure most likely has. A case that sends `If-Match` and is refused gets 412.
    pub fn failure_status(&self, case: &Case, code: Code) -> u16 {
        let is_given = |field| case.input.parse::<Value>().is_ok_and(|input| !input[field].is_null());
        let is_conditional = self.route.and_then(|route| route.headers.if_match).is_some_and(is_given);
        if is_conditional && code == Code::Refused { 412 } else { code.http_status() }
    }

    /// The error codes that the framework may return and those that the cases expect, ordered by HTTP status.
    pub fn known_failures(&self, cases: &[Case], needs_token: bool) -> Vec<Code> {
        let is_known = |code: &Code| match code {
            Code::InvalidInput => true,
            Code::Unavailable if self.uses_store() => true,
            Code::Refused if self.idempotency.is_some() && self.job.is_none() => true,
            Code::Unauthenticated | Code::Forbidden if needs_token => true,
            Code::InputRequired if cases.iter().any(|case| !case.answers.is_empty()) => true,
            Code::Timeout if self.timeout.is_some() => true,
            Code::TooLarge if self.max_body.is_some() || self.shape().fields.has_uploads => true,
            _ => cases.iter().any(|case| matches!(case.expected, Expected::Fails(failure) if failure == *code)),
        };
        Code::ALL.iter().copied().filter(is_known).collect()
    }
}

impl Aliases {
    fn of(options: &[Opt], headers: RequestHeaders, command: Option<&CommandLine>) -> Self {
        let mut aliases = Self::default();
        for option in options {
            match *option {
                Opt::McpAlias(name) => aliases.tools.push(name),
                Opt::HttpAlias(method, path) => aliases.routes.push(Route { method, path, headers }),
                // Words alone take the same positional arguments as the present subcommand.
                Opt::CliAlias(words, []) => {
                    aliases.commands.extend(command.map(|it| CommandLine::new("", words, it.positionals)))
                }
                Opt::CliAlias(words, positionals) => aliases.commands.push(CommandLine::new("", words, positionals)),
                _ => {}
            }
        }
        aliases
    }
}

impl Deref for Entry {
    type Target = Capability;

    fn deref(&self) -> &Capability {
        &self.capability
    }
}
