//! The settings of an app's servers. Each row defines a field, its default, its flag and its environment variable.

mod flag;
mod values;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgMatches};
use tracing::Level;

use self::flag::{
    COUNT, COUNT_OR_NONE, DATABASE_URL, DEPTH, FlagKind, LEASE, LOG_FORMAT, Lines, Many, Maybe, PATH, PUBLIC_URL, RATE,
    SCOPE_PREFIX, SIZE, Switch, TIME, TIMEOUT, flag, plain,
};
pub(crate) use self::values::MAX_DEPTH;
pub use self::values::{LogFormat, Rate};
use super::url::split_url;

/// Holds the same lines as a tokens file. It has no flag, because other users can read a process's arguments.
pub(crate) const TOKENS_VARIABLE: &str = "ONEFOLD_TOKENS";

/// Which subcommands a setting is for. Each takes the settings of those before it too.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Serving {
    /// A capability's own subcommand, in an app that has a jobs store.
    Jobs,
    Worker,
    /// `mcp`, on stdio.
    Mcp,
    /// `serve`.
    Http,
}

/// A setting's id in clap. The prefix keeps it apart from the app's own arguments, which share its subcommand.
macro_rules! id {
    ($field:ident) => {
        concat!("onefold.", stringify!($field))
    };
}

macro_rules! settings {
    ($($heading:literal for $server:ident { $(
        $(#[doc = $doc:literal])+ $(#[cfg($cfg:meta)])? $field:ident: $ty:ty = $default:expr, $form:expr;
    )* })*) => {
        /// The settings of an app's servers.
        ///
        /// Each field is also a flag of `serve` (`max_body` is `--max-body`) and an environment variable
        /// (`ONEFOLD_MAX_BODY`). The flag wins, then the variable, then the value that the app set.
        #[derive(Clone)]
        #[non_exhaustive]
        pub struct Settings {
            $($($(#[doc = $doc])+ $(#[cfg($cfg)])? pub $field: $ty,)*)*
        }

        /// It hides the URLs that may hold a password.
        impl std::fmt::Debug for Settings {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let (mut shown, mut fields) = (self.clone(), f.debug_struct("Settings"));
                shown.valkey_url = shown.valkey_url.map(|_| "..".into());
                #[cfg(feature = "jobs")]
                shown.jobs_url.iter_mut().for_each(|url| *url = "..".into());
                $($($(#[cfg($cfg)])? fields.field(stringify!($field), &shown.$field);)*)*
                fields.finish()
            }
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($($(#[cfg($cfg)])? $field: $default,)*)* }
            }
        }

        impl Settings {
            /// The flags of a server, which show these settings as their defaults.
            pub(crate) fn flags(&self, server: Serving) -> Vec<Arg> {
                let mut flags = Vec::new();
                $(if Serving::$server <= server {
                    $($(#[cfg($cfg)])? flags.push(
                        $form
                            .flag(flag(id!($field), stringify!($field), concat!($($doc),+)), &self.$field)
                            .help_heading($heading),
                    );)*
                })*
                flags
            }

            /// Applies the values from the flags and the environment.
            pub(crate) fn update(&mut self, matches: &ArgMatches) {
                $($($(#[cfg($cfg)])? $form.update(&mut self.$field, matches, id!($field));)*)*
            }

            /// Describes each value that was set in code, and that its flag would reject.
            pub(crate) fn problems(&self) -> Vec<String> {
                let mut problems = Vec::new();
                $($($(#[cfg($cfg)])? problems.extend($form.problem(&self.$field, stringify!($field)));)*)*
                problems
            }
        }
    };
}

settings! {
    "Network" for Mcp {
        /// Where clients reach the server, for sign-in and for links. It defaults to `--audience`, if that is a URL.
        public_url: Option<String> = None, Maybe(PUBLIC_URL);
    }
    "Network" for Http {
        /// The address to listen on; port 0 picks a free one.
        bind: SocketAddr = (Ipv4Addr::LOCALHOST, 8080).into(), plain("ADDR");
        /// A `Host` header to accept besides loopback, such as `plans.example`; `*` allows any.
        allow_host: Vec<String> = Vec::new(), Many(plain("HOST"));
        /// An `Origin` header to accept besides the server's own, such as `https://app.example`; `*` allows any.
        allow_origin: Vec<String> = Vec::new(), Many(plain("ORIGIN"));
        /// Send CORS headers, so that pages at the allowed origins can read the responses.
        cors: bool = false, Switch;
    }
    "Authentication" for Http {
        /// A file of bearer tokens, one per line: `CALLER TOKEN SCOPE...`. `ONEFOLD_TOKENS` may hold the same lines.
        tokens_file: Option<PathBuf> = None, Maybe(PATH);
        /// The authorization server, which a JWT must name as `iss`. Its metadata says where its keys are.
        issuer: Option<String> = None, Maybe(plain("URL"));
        /// What a JWT must name as `aud`, such as this server's URL. Repeat the flag for more; in code, give a line each.
        audience: Option<String> = None, Lines("TEXT");
        /// The URL or file of the issuer's keys, if its metadata is not to be used.
        #[cfg(feature = "jwt")]
        jwks: Option<String> = None, Maybe(plain("URL"));
        /// A claim of a JWT that holds scopes, such as `roles` or `realm_access.roles`.
        #[cfg(feature = "jwt")]
        scope_claim: Vec<String> = vec!["scope".into(), "scp".into()], Many(plain("CLAIM"));
        /// What the issuer writes before each of this app's scopes. A JWT's other scopes are ignored.
        scope_prefix: Option<String> = None, Maybe(SCOPE_PREFIX);
        /// What a client must write before a scope to ask the issuer for it, if that is not `--scope-prefix`.
        request_scope_prefix: Option<String> = None, Maybe(SCOPE_PREFIX);
        /// Ask every MCP client for a token, even though some capabilities are `public`.
        #[cfg(feature = "mcp")]
        require_sign_in: bool = false, Switch;
        /// An algorithm that a JWT may be signed with.
        #[cfg(feature = "jwt")]
        jwt_algorithm: Vec<String> = vec!["RS256".into(), "ES256".into()], Many(plain("ALG"));
        /// The shortest time between two fetches of the keys.
        #[cfg(feature = "jwt")]
        jwks_refetch: Duration = Duration::from_secs(30), TIME;
        /// Allow a non-loopback address without authentication; anyone who can reach it can call everything.
        allow_unauthenticated: bool = false, Switch;
    }
    "Selection" for Worker {
        /// Serve only the queries.
        read_only: bool = false, Switch;
        /// Serve only the capabilities with one of these tags.
        tag: Vec<String> = Vec::new(), Many(plain("TAG"));
        /// Serve only the capabilities of these modules.
        module: Vec<String> = Vec::new(), Many(plain("MODULE"));
        /// Serve only the capabilities with these ids.
        id: Vec<String> = Vec::new(), Many(plain("ID"));
    }
    "Limits" for Worker {
        /// The largest request: an HTTP body, or a line on stdio.
        max_body: usize = 4 << 20, SIZE;
        /// The maximum size of all requests in memory together. Past it, requests wait their turn.
        max_buffered: usize = 64 << 20, SIZE;
        /// How deep the objects and arrays of an input may nest, up to 512.
        max_depth: usize = 128, DEPTH;
        /// How many calls may run at once.
        max_calls: usize = 512, COUNT;
        /// The timeout for capabilities that do not set their own.
        timeout: Duration = Duration::from_secs(60), TIMEOUT;
        /// How many calls one caller may make, such as `100/s` or `600/min`.
        rate_limit: Option<Rate> = None, Maybe(RATE);
        /// The maximum size of the cache.
        cache_size: usize = 64 << 20, SIZE;
        /// How long running calls may continue after the signal to stop.
        drain_timeout: Duration = Duration::from_secs(25), TIME;
    }
    "Limits" for Http {
        /// How many connections may be open; more wait in the listener's backlog.
        max_connections: usize = 10_000, COUNT;
        /// The maximum size of a request's path and headers together.
        max_header_size: usize = 408 << 10, SIZE;
        /// How long a client may take to send its headers, or stay idle.
        header_timeout: Duration = Duration::from_secs(30), TIMEOUT;
        /// How long a client may take to send a JSON body, or stay silent during an upload.
        body_timeout: Duration = Duration::from_secs(30), TIMEOUT;
        /// How long a client may go without reading any of a response.
        send_timeout: Duration = Duration::from_secs(60), TIMEOUT;
    }
    "Jobs" for Jobs {
        /// Where jobs and idempotency keys are kept: `sqlite://PATH` or `postgres://..`. The default is a file in the
        /// user's state folder.
        #[cfg(feature = "jobs")]
        jobs_url: Option<String> = None, Maybe(DATABASE_URL);
        /// How many jobs this process runs at once; 0 leaves them all to other processes.
        #[cfg(feature = "jobs")]
        workers: usize = 4, COUNT_OR_NONE;
        /// How long a worker may be silent before it is taken for dead.
        #[cfg(feature = "jobs")]
        job_lease: Duration = Duration::from_secs(30), LEASE;
        /// How long a job is kept after it has ended, and how long it waits for an answer.
        #[cfg(feature = "jobs")]
        job_retention: Duration = Duration::from_hours(7 * 24), TIMEOUT;
        /// How many jobs may wait, for a worker or for an answer.
        #[cfg(feature = "jobs")]
        max_queued_jobs: usize = 10_000, COUNT;
    }
    "Replicas" for Worker {
        /// A Valkey or Redis server, through which replicas share the cache, the rate limit and change notifications.
        valkey_url: Option<String> = None, Maybe(DATABASE_URL);
    }
    "MCP" for Mcp {
        /// List only the tools that find, describe and call the others.
        #[cfg(feature = "mcp")]
        tool_search: bool = false, Switch;
        /// Publish the exact schemas instead of the portable ones; some clients reject them.
        #[cfg(feature = "mcp")]
        exact_schemas: bool = false, Switch;
        /// An argument to drop from tool calls, because a client adds it by itself; a tool with such a field keeps it.
        #[cfg(feature = "mcp")]
        ignore_argument: Vec<String> = Vec::new(), Many(plain("NAME"));
        /// The maximum size of the text or data in a tool's result.
        #[cfg(feature = "mcp")]
        max_output: usize = 128 << 10, SIZE;
        /// How many tools, resources or prompts one page of a list holds.
        #[cfg(feature = "mcp")]
        page_size: usize = 1000, COUNT;
        /// How many subscriptions may be open. One counts once for each 8 KiB that it holds.
        #[cfg(feature = "mcp")]
        max_subscriptions: usize = 5000, COUNT;
        /// How long the user may take to answer a question.
        #[cfg(feature = "mcp")]
        question_timeout: Duration = Duration::from_secs(600), TIMEOUT;
        /// The key that signs the state of questions; replicas must share it. `ONEFOLD_STATE_KEY` may hold it too.
        #[cfg(feature = "mcp")]
        state_key_file: Option<PathBuf> = None, Maybe(PATH);
        /// Use the fast path, which answers a simple `tools/call` or `tools/list` without rmcp; replies are the same.
        #[cfg(feature = "mcp")]
        short_lane: bool = true, Switch;
    }
    "MCP" for Http {
        /// Keep sessions, which clients before MCP 2026-07-28 need for questions, subscriptions and log messages.
        #[cfg(feature = "mcp")]
        sessions: bool = false, Switch;
        /// How many sessions may be open.
        #[cfg(feature = "mcp")]
        max_sessions: usize = 1000, COUNT;
        /// How long a session may stay idle.
        #[cfg(feature = "mcp")]
        session_timeout: Duration = Duration::from_secs(900), TIMEOUT;
    }
    "Logs" for Worker {
        /// `warn` logs failures, and `info` adds a line for each call.
        log_level: Level = Level::WARN, plain("LEVEL");
        /// `text` or `json`.
        log_format: LogFormat = LogFormat::Text, LOG_FORMAT;
    }
}

impl Settings {
    /// Whether tokens or an issuer are configured. If so, no HTTP caller is trusted without credentials.
    pub(crate) fn expects_tokens(&self) -> bool {
        self.tokens_file.is_some() || self.issuer.is_some() || std::env::var_os(TOKENS_VARIABLE).is_some()
    }

    pub(crate) fn audiences(&self) -> impl Iterator<Item = &str> {
        self.audience.iter().flat_map(|all| all.lines()).filter(|audience| !audience.is_empty())
    }

    /// The URL by which clients know this server. It may be that of the routes, or that of `/mcp`.
    pub(crate) fn own_url(&self) -> Option<&str> {
        self.public_url
            .as_deref()
            .filter(|url| !url.is_empty())
            .or_else(|| self.audiences().find(|audience| split_url(audience).is_some()))
    }

    /// What a route's path is appended to.
    pub(crate) fn routes_url(&self) -> Option<&str> {
        self.own_url().map(without_mcp_path)
    }

    /// The URL for which a client asks the issuer for a token. The issuer may copy it to `aud`, so an audience's
    /// spelling of it wins.
    pub(crate) fn resource_url(&self) -> Option<&str> {
        let is_this_server = |audience: &&str| Some(without_mcp_path(audience)) == self.routes_url();
        let is_exact = |audience: &&str| Some(*audience) == self.own_url();
        self.audiences().find(is_exact).or_else(|| self.audiences().find(is_this_server)).or(self.own_url())
    }
}

fn without_mcp_path(url: &str) -> &str {
    let url = url.trim_end_matches('/');
    url.strip_suffix("/mcp").filter(|rest| !rest.ends_with('/')).unwrap_or(url)
}
