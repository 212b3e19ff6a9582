//! State that is built from the app's own arguments, just before a server starts or a subcommand needs it.

use std::sync::Arc;

use clap::{ArgMatches, Command};
use futures_util::future::BoxFuture;

use crate::handler::{Erased, StateKey};
use crate::model::Error;

type Building = BoxFuture<'static, Result<Erased, Error>>;
type Builder = Arc<dyn Fn(&ArgMatches) -> Result<Building, clap::Error> + Send + Sync>;

/// State from [`App::state_with`](crate::App::state_with), not yet built.
#[derive(Clone)]
pub struct LazyState {
    pub key: StateKey,
    pub arguments: fn(Command) -> Command,
    pub build: Builder,
}

/// What the closure of `App::jobs_url_with` has returned. It is built like any other state.
pub struct DefaultJobsUrl(pub String);
