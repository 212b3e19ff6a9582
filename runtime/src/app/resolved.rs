//! An app with its registry built. The built-in subcommands work on this.

use std::sync::Arc;

use clap::{Arg, ArgGroup, ArgMatches, Command};

use super::extensions::Extensions;
use super::lazy::{DefaultJobsUrl, LazyState};
use super::{App, Service, replicas};
use crate::dispatch::{AppDefinition, Dispatcher};
use crate::handler::{StateKey, States};
use crate::model::{Error, Kind, Process, Settings};
use crate::registry::{Entry, Problems, Registry};

pub struct ResolvedApp {
    pub definition: AppDefinition,
    pub states: States,
    pub extensions: Extensions,
    lazy: Vec<LazyState>,
    early_problems: Problems,
}

impl ResolvedApp {
    pub fn new(app: App) -> Self {
        let App { info, selections, states, lazy, hooks, extensions, settings } = app;
        let mut early_problems = Problems::default();
        settings.problems().into_iter().for_each(|problem| early_problems.add_general(problem));
        let registry = Arc::new(Registry::new(info, &selections, &mut early_problems));
        Self {
            definition: AppDefinition {
                registry,
                settings,
                hooks: Arc::new(hooks),
                #[cfg(feature = "valkey")]
                valkey: None,
            },
            states,
            extensions,
            lazy,
            early_problems,
        }
    }

    /// Copies enough of an app to describe its subcommands, and checks their names and types. The copy has no state and
    /// no hooks.
    pub fn outline(app: &App) -> Result<Self, Error> {
        let (info, selections, lazy, settings) =
            (app.info.clone(), app.selections.clone(), app.lazy.clone(), app.settings.clone());
        let (states, hooks, extensions) = Default::default();
        let outline = Self::new(App { info, selections, lazy, settings, states, hooks, extensions });
        let mut problems = outline.early_problems.clone();
        outline.registry().entries().iter().for_each(|entry| problems.check(entry, |_| true));
        problems.into_result().map(|()| outline)
    }

    pub fn registry(&self) -> &Registry {
        &self.definition.registry
    }

    /// Reports every problem with the app.
    pub fn validate(&self) -> Result<(), Error> {
        let mut problems = self.early_problems.clone();
        problems.check_routes(self.registry().entries());
        #[cfg(feature = "mcp")]
        crate::mcp::skill_problems(&self.registry().info).into_iter().for_each(|it| problems.add_general(it));
        if cfg!(not(feature = "mcp")) && !self.registry().info.skills.is_empty() {
            problems.add_general("`App::skill` needs onefold's feature `mcp`".into());
        }
        self.registry().entries().iter().for_each(|entry| self.check(entry, &mut problems));
        problems.into_result()
    }

    /// Reports problems with the settings, the names and one capability. That is enough to run its subcommand.
    pub fn validate_only(&self, entry: &Entry) -> Result<(), Error> {
        let mut problems = self.early_problems.clone();
        self.check(entry, &mut problems);
        problems.into_result()
    }

    fn check(&self, entry: &Entry, problems: &mut Problems) {
        problems.check(entry, |key| self.states.provides(key) || self.lazy.iter().any(|lazy| lazy.key == key));
        let unkeyed = entry.cache.is_some() && self.definition.hooks.cache_key.is_none();
        if let Some(seen) =
            entry.needs().find(|&key| unkeyed && (key == States::CALL || self.states.provider(key).is_some()))
        {
            let fix = "add `.cache_key(..)` to the app, or remove `cache`";
            problems
                .add(entry, format!("is cached, and takes `&{seen}`, which may differ between equal inputs; {fix}"));
        }
    }

    /// The app's own arguments. Each appears once, even if several providers take it.
    pub fn arguments(&self) -> Vec<Arg> {
        let mut arguments: Vec<Arg> = Vec::new();
        for lazy in &self.lazy {
            for argument in (lazy.arguments)(Command::new("")).get_arguments() {
                if arguments.iter().all(|known| known.get_id() != argument.get_id()) {
                    arguments.push(argument.clone());
                }
            }
        }
        arguments
    }

    /// The groups among those arguments.
    pub fn argument_groups(&self) -> Vec<ArgGroup> {
        let commands: Vec<_> = self.lazy.iter().map(|lazy| (lazy.arguments)(Command::new(""))).collect();
        commands.iter().flat_map(Command::get_groups).cloned().collect()
    }

    /// Builds the live state, for a server. `matches` holds the app's own arguments.
    pub async fn start(&self, settings: Settings, matches: &ArgMatches) -> Result<Service, Error> {
        let served = Arc::new(self.registry().selected_by(&settings)?);
        let states = self.live_states(matches, |_| true).await?;
        let mut definition = AppDefinition { settings, ..self.definition.clone() };
        replicas::join(&mut definition, Process::Server).await?;
        let dispatcher = dispatcher(definition, served, states);
        #[cfg(feature = "jobs")]
        if dispatcher.registry.uses_store() {
            dispatcher.store.get().await?;
        }
        Ok(Service::new(dispatcher))
    }

    /// Creates a dispatcher for one capability, and builds only the live state that it can reach.
    pub async fn start_only(&self, entry: &Entry, matches: &ArgMatches) -> Result<Arc<Dispatcher>, Error> {
        let hooks = &self.definition.hooks;
        let reaches_all = self.states.has_per_call() || !hooks.middleware.is_empty() || entry.takes_call();
        let needs = || entry.needs().chain(entry.uses_store().then_some(StateKey::of::<DefaultJobsUrl>()));
        let states = self.live_states(matches, |key| reaches_all || needs().any(|need| need == key)).await?;
        let served = Arc::new(self.registry().retaining(|other| other.id == entry.id));
        let mut definition = self.definition.clone();
        let has_replicas = entry.kind == Kind::Command && replicas::join_from_subcommand(&mut definition).await?;
        if !(reaches_all || entry.uses_store() || has_replicas) {
            definition.registry = served.clone();
        }
        if self.registry().uses_store() {
            definition.settings.update(matches);
        }
        Ok(dispatcher(definition, served, states))
    }

    async fn live_states(&self, matches: &ArgMatches, wanted: impl Fn(StateKey) -> bool) -> Result<States, Error> {
        let mut states = self.states.clone();
        for lazy in self.lazy.iter().filter(|lazy| wanted(lazy.key)) {
            let building = (lazy.build)(matches).map_err(usage_error)?;
            states.insert_erased(lazy.key, building.await?);
        }
        Ok(states)
    }
}

#[cfg_attr(not(feature = "jobs"), expect(unused_mut))]
fn dispatcher(mut definition: AppDefinition, served: Arc<Registry>, states: States) -> Arc<Dispatcher> {
    #[cfg(feature = "jobs")]
    if let Some(DefaultJobsUrl(url)) = states.values.get() {
        definition.settings.jobs_url.get_or_insert_with(|| url.clone());
    }
    Dispatcher::new(definition, served, states)
}

pub fn usage_error(cause: clap::Error) -> Error {
    let text = cause.to_string();
    Error::invalid_input(text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").trim())
}
