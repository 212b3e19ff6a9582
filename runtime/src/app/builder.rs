//! The builder of an app.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use clap::Args;
use futures_util::FutureExt;
use http::HeaderMap;

use super::extensions::Extensions;
use super::lazy::LazyState;
use crate::dispatch::{Hooks, Next};
use crate::handler::{Call, Fixture, Notices, Reply, StateKey, States};
use crate::model::{Caller, Error, Settings, Skill};
use crate::registry::{Capabilities, Info};

/// A set of capabilities, with their state, middleware and settings. Create one with [`app!`](crate::app).
///
/// ```no_run
/// use std::sync::atomic::{AtomicU64, Ordering};
///
/// /// Take the next number.
/// #[onefold::capability(mcp, http = "POST /tickets", cli)]
/// fn take(counter: &AtomicU64) -> u64 {
///     counter.fetch_add(1, Ordering::Relaxed)
/// }
///
/// fn main() -> std::process::ExitCode {
///     onefold::app!().tool_prefix("tickets").state(AtomicU64::new(1)).run()
/// }
/// ```
#[must_use = "an app does nothing until it is run or started"]
pub struct App {
    pub(super) info: Info,
    pub(super) selections: Vec<Capabilities>,
    pub(super) states: States,
    pub(super) lazy: Vec<LazyState>,
    pub(super) hooks: Hooks,
    pub(super) extensions: Extensions,
    pub(super) settings: Settings,
}

// rustc shows the line of a bound that a closure fails. So the comments on those lines become part of its message.
impl App {
    #[doc(hidden)]
    pub fn __of_package(name: &str, version: &str, description: &str, capabilities: Capabilities) -> Self {
        let info =
            Info { name: name.into(), version: version.into(), description: description.into(), ..Info::default() };
        let (states, lazy, hooks, extensions, settings) = Default::default();
        Self { info, selections: vec![capabilities.if_any()], states, lazy, hooks, extensions, settings }
    }

    /// Sets the name that help, documents and MCP clients show. The default is the binary's or the package's name.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.info.name = name.into();
        self
    }

    /// Sets the version, in place of the package's.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.info.version = version.into();
        self
    }

    /// Sets the description, in place of the package's.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.info.description = description.into();
        self
    }

    /// Tells a model how the tools work together. MCP clients receive it as the server's instructions.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.info.instructions = Some(instructions.into());
        self
    }

    /// Adds a skill, which MCP clients get through the skills extension. `&str` stands for a lone `SKILL.md`.
    ///
    /// If the skill breaks a rule of its format, the app does not start.
    pub fn skill(mut self, skill: impl Into<Skill>) -> Self {
        self.info.skills.push(skill.into());
        self
    }

    /// Puts `prefix` and `_` before the default names of tools and prompts.
    pub fn tool_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.info.tool_prefix = Some(prefix.into());
        self
    }

    /// Adds a library's capabilities.
    pub fn include(mut self, capabilities: Capabilities) -> Self {
        self.selections.push(capabilities);
        self
    }

    /// Changes the defaults of the settings. Flags and environment variables still override them.
    ///
    /// ```
    /// let app = onefold::app!().settings(|settings| settings.max_body = 64 * 1024);
    /// ```
    pub fn settings(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Provides `&T` to the handlers that take it. A later provider of the same type replaces an earlier one.
    pub fn state<T: Send + Sync + 'static>(self, value: T) -> Self {
        self.shared(Arc::new(value))
    }

    /// Provides `&T` from an `Arc`, so that `T` can be a trait object, or shared with the rest of the program.
    ///
    /// ```
    /// let app = onefold::app!().shared::<dyn std::fmt::Debug + Send + Sync>(std::sync::Arc::new(7));
    /// ```
    pub fn shared<T: ?Sized + Send + Sync + 'static>(mut self, value: Arc<T>) -> Self {
        self.lazy.retain(|lazy| lazy.key != StateKey::of::<T>());
        self.states.insert(value);
        self
    }

    /// Provides `&T`, which is built from the app's own arguments just before a server starts or a subcommand needs it.
    ///
    /// The arguments become flags of every subcommand. Use `()` if there are none. `--help`, the documents, `check` and
    /// `bench` never build this state. The closure runs once, so with `move` it can use values from its surroundings.
    ///
    /// ```
    /// use onefold::clap;
    ///
    /// #[derive(clap::Args)]
    /// struct Args {
    ///     /// The file of words.
    ///     #[arg(long, env = "WORDS", default_value = "words.txt")]
    ///     words: std::path::PathBuf,
    /// }
    ///
    /// struct Words(String);
    ///
    /// let app = onefold::app!().state_with(async |args: Args| std::fs::read_to_string(args.words).map(Words));
    /// ```
    pub fn state_with<A, T, E, Fut>(
        mut self,
        build: impl FnOnce(A) -> Fut + Send + 'static, // To capture a value, write `async move |..|`.
    ) -> Self
    where
        A: Args,
        T: Send + Sync + 'static,
        E: Into<Error> + 'static,
        Fut: Future<Output = Result<T, E>> + Send + 'static,
    {
        self.lazy.retain(|lazy| lazy.key != StateKey::of::<T>());
        let build = Mutex::new(Some(build));
        let build = Arc::new(move |matches: &_| {
            let build = build.lock().unwrap_or_else(PoisonError::into_inner).take().expect("an app starts once");
            Ok(build(A::from_arg_matches(matches)?).map(States::erase).boxed())
        });
        self.lazy.push(LazyState { key: StateKey::of::<T>(), arguments: A::augment_args, build });
        self
    }

    /// Sets the default of `--jobs-url` from the app's own arguments, as [`Self::state_with`] takes them.
    ///
    /// Any worker on a store runs any of its jobs, with its own state. So if an argument chooses the app's data, it
    /// must choose the store too.
    ///
    /// ```
    /// use onefold::clap;
    ///
    /// #[derive(clap::Args)]
    /// struct Args {
    ///     /// The folder of the app's data.
    ///     #[arg(long, default_value = "data")]
    ///     data: std::path::PathBuf,
    /// }
    ///
    /// let app = onefold::app!().jobs_url_with(|args: Args| format!("sqlite://{}/jobs.db", args.data.display()));
    /// ```
    #[cfg(feature = "jobs")]
    pub fn jobs_url_with<A: Args>(self, url: impl FnOnce(A) -> String + Send + 'static) -> Self {
        self.state_with(|args| std::future::ready(Ok::<_, Error>(super::lazy::DefaultJobsUrl(url(args)))))
    }

    /// Provides a new `&T` for each call of a handler that takes it, such as a tenant's data or a transaction.
    ///
    /// ```
    /// use onefold::{Call, Error};
    ///
    /// struct Tenant(String);
    ///
    /// let app = onefold::app!().per_call(async |call: Call| match call.caller().claim("tenant") {
    ///     Some(tenant) => Ok(Tenant(tenant.to_string())),
    ///     None => Err(Error::forbidden("the token names no tenant")),
    /// });
    /// ```
    pub fn per_call<T, E, Fut>(
        mut self,
        provider: impl Fn(Call) -> Fut + Send + Sync + 'static, // Clone captures before `async move {`.
    ) -> Self
    where
        T: Send + Sync + 'static,
        E: Into<Error> + 'static,
        Fut: Future<Output = Result<T, E>> + Send + 'static,
    {
        self.lazy.retain(|lazy| lazy.key != StateKey::of::<T>());
        self.states.insert_per_call(provider);
        self
    }

    /// Sets the function that builds the state for cases. Each run of a command gets a new fixture.
    ///
    /// The fixture inherits none of the app's providers, because they could give a case access to live data.
    ///
    /// ```
    /// use onefold::Fixture;
    ///
    /// let app = onefold::app!().fixture(async || Ok(Fixture::new().state(vec!["a sample"])));
    /// ```
    pub fn fixture<Fut>(
        mut self,
        build: impl Fn() -> Fut + Send + Sync + 'static, // Clone captures before `async move {`.
    ) -> Self
    where
        Fut: Future<Output = Result<Fixture, Error>> + Send + 'static,
    {
        self.hooks.fixture = Some(Box::new(move || build().boxed()));
        self
    }

    /// Adds middleware, which wraps every call on every surface. It runs after authorization and input validation. The
    /// middleware that is added first is the outermost.
    ///
    /// ```
    /// use onefold::{Call, Error, Kind, Next};
    ///
    /// let app = onefold::app!().middleware(async |call: Call, next: Next| {
    ///     if call.capability().kind() == Kind::Command && std::path::Path::new("frozen").exists() {
    ///         return Err(Error::unavailable("changes are frozen"));
    ///     }
    ///     next.run().await
    /// });
    /// ```
    pub fn middleware<Fut>(
        mut self,
        middleware: impl Fn(Call, Next) -> Fut + Send + Sync + 'static, // Clone captures before `async move {`.
    ) -> Self
    where
        Fut: Future<Output = Result<Reply, Error>> + Send + 'static,
    {
        self.hooks.middleware.push(Arc::new(move |call, next| middleware(call, next).boxed()));
        self
    }

    /// Turns authentication on, with your own function to identify the sender of an HTTP request.
    ///
    /// The function runs after the static tokens and JWTs are tried. Return `Ok(None)` if the request has no
    /// credentials that it handles.
    ///
    /// ```
    /// use onefold::{Caller, Error, http::HeaderMap};
    ///
    /// # async fn owner_of(_: &[u8]) -> Option<String> { None }
    /// let app = onefold::app!().authenticator(async |headers: HeaderMap| {
    ///     let Some(key) = headers.get("x-api-key") else { return Ok(None) };
    ///     let owner = owner_of(key.as_bytes()).await.ok_or(Error::unauthenticated("unknown API key"))?;
    ///     Ok(Some(Caller::new(owner).with_scopes(["plan:read"])))
    /// });
    /// ```
    pub fn authenticator<Fut>(
        mut self,
        authenticate: impl Fn(HeaderMap) -> Fut + Send + Sync + 'static, // Clone captures before `async move {`.
    ) -> Self
    where
        Fut: Future<Output = Result<Option<Caller>, Error>> + Send + 'static,
    {
        self.hooks.authenticator = Some(Box::new(move |headers| authenticate(headers).boxed()));
        self
    }

    /// Adds a value to every cache key. By default, the key is the capability, the input and the caller.
    ///
    /// This is required if a cached handler takes `&Call` or per-call state, because its result can then depend on more
    /// than the default key. The value also tells apart calls that have the same idempotency key.
    pub fn cache_key(mut self, key: impl Fn(&Call) -> String + Send + Sync + 'static) -> Self {
        self.hooks.cache_key = Some(Arc::new(key));
        self
    }

    /// Returns a sender of change notifications, for changes that are made outside a handler.
    pub fn notices(&self) -> Notices {
        self.hooks.notices.clone()
    }
}

impl fmt::Debug for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("App")
            .field("name", &self.info.name)
            .field("capabilities", &self.selections)
            .finish_non_exhaustive()
    }
}
