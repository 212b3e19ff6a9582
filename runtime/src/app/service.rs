//! A started app, for a program that has its own `main`.

use std::fmt;
use std::sync::Arc;

use clap::{ArgMatches, Command};

use super::App;
use super::resolved::{ResolvedApp, usage_error};
use crate::cli::tree;
use crate::dispatch::Dispatcher;
use crate::model::{Error, Serving, Settings};

/// An app whose live state is built. You can mount its surfaces in another program.
#[derive(Clone)]
pub struct Service {
    pub(super) dispatcher: Arc<Dispatcher>,
}

impl App {
    /// Validates the app and builds its state. Settings and the app's own arguments come from the environment.
    ///
    /// # Errors
    /// One error that lists every problem with the app, or the error from a state's builder.
    pub async fn start(self) -> Result<Service, Error> {
        let app = ResolvedApp::new(self);
        let matches = from_environment(app.arguments())?;
        Service::start(app, &matches).await
    }

    /// Like [`Self::start`], but uses the matches of [`Self::command`]. They provide the app's own arguments, and the
    /// flags of `serve` or `mcp` if that was the subcommand.
    ///
    /// # Errors
    /// The same as for [`Self::start`].
    pub async fn start_with(self, matches: &ArgMatches) -> Result<Service, Error> {
        Service::start(ResolvedApp::new(self), matches).await
    }
}

fn from_environment(arguments: Vec<clap::Arg>) -> Result<ArgMatches, Error> {
    Command::new("app").args(arguments).try_get_matches_from(["app"]).map_err(usage_error)
}

impl Service {
    async fn start(app: ResolvedApp, matches: &ArgMatches) -> Result<Self, Error> {
        app.validate()?;
        let mut settings = app.definition.settings.clone();
        settings.update(&from_environment(settings.flags(Serving::Http))?);
        settings.update(tree::descend(matches).1);
        Ok(Self { dispatcher: app.start(settings, matches).await? })
    }

    /// The effective settings, from the app, the environment and the flags.
    pub fn settings(&self) -> &Settings {
        &self.dispatcher.settings
    }

    /// Returns a router to merge or nest in your own. It has all the paths of `serve`, with the same authentication and
    /// the same Host and Origin checks.
    ///
    /// It has no fallback. To give each unauthenticated client its own rate limit, serve it with
    /// `into_make_service_with_connect_info::<SocketAddr>()`.
    ///
    /// # Errors
    /// If the settings for authentication are incomplete, or the tokens cannot be read.
    #[cfg(feature = "http")]
    pub fn router<S: Clone + Send + Sync + 'static>(&self) -> Result<axum::Router<S>, Error> {
        Ok(crate::server::router(&crate::server::HttpServer::new(self.dispatcher.clone())?))
    }

    /// Returns the tools, resources and prompts as an rmcp handler, to serve on your own transport.
    ///
    /// # Errors
    /// If the key that signs the state of questions cannot be read, or is too short.
    #[cfg(feature = "mcp")]
    pub fn mcp(&self) -> Result<crate::mcp::McpHandler, Error> {
        crate::mcp::McpHandler::new(self.dispatcher.clone())
    }

    /// Ends the idle streams, and waits for the running handlers to return. It waits at most `drain_timeout`.
    pub async fn shutdown(&self) {
        self.dispatcher.stopping.cancel();
        let _timed_out = tokio::time::timeout(self.dispatcher.settings.drain_timeout, self.dispatcher.drained()).await;
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").field("name", &self.dispatcher.registry.info.name).finish_non_exhaustive()
    }
}
