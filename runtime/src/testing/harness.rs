//! Sends a case through a surface, and reads the answer back into the dispatcher's terms.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use crate::dispatch::{Blueprint, Dispatcher, Request};
use crate::handler::{Origin, States};
use crate::model::{Case, Error, Surface};
use crate::registry::Entry;
use crate::schema::Input;

/// The output as bare JSON text, or the error, whichever surface gave it.
pub(crate) type Outcome = Result<Bytes, Error>;

/// Why there is no outcome: the surface cannot carry the case, or did not answer as it should.
#[derive(Debug)]
pub(crate) struct Trouble(pub String);

impl<E: std::error::Error> From<E> for Trouble {
    fn from(cause: E) -> Self {
        Self(cause.to_string())
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One dispatcher, with a client on each surface that has been used. Callers are trusted, and no rate limit applies.
pub(crate) struct Harness {
    blueprint: Blueprint,
    dispatcher: Arc<Dispatcher>,
    #[cfg(feature = "http")]
    http: Option<super::http::Driver>,
    #[cfg(feature = "mcp")]
    mcp: Option<super::mcp::Driver>,
}

impl Harness {
    pub fn new(blueprint: &Blueprint, states: States) -> Self {
        let mut blueprint = blueprint.clone();
        blueprint.settings.rate_limit = None;
        Self {
            dispatcher: blueprint.dispatcher(states),
            blueprint,
            #[cfg(feature = "http")]
            http: None,
            #[cfg(feature = "mcp")]
            mcp: None,
        }
    }

    /// Puts a fresh fixture under the calls that follow. The connections stay open.
    pub async fn refresh(&self) -> Result<(), Error> {
        self.dispatcher.replace_states(self.blueprint.hooks.fixture().await?);
        Ok(())
    }

    pub async fn send(&mut self, surface: Surface, entry: &Arc<Entry>, case: &Case) -> Result<Outcome, Trouble> {
        match surface {
            _ if !entry.is_on(surface) => Err(Trouble(format!("`{}` is not exposed on {surface}", entry.id))),
            Surface::Direct => {
                let origin = Origin { answers: case.answers.clone(), ..Origin::local(surface) };
                let request = Request::new(Input::Strict(case.input.clone().into()), origin);
                Ok(self.dispatcher.call(entry, request).await.map(|reply| reply.json))
            }
            #[cfg(feature = "http")]
            Surface::Http => {
                let driver = match &mut self.http {
                    Some(driver) => driver,
                    none => none.insert(super::http::Driver::start(self.dispatcher.clone()).await?),
                };
                driver.send(entry, case).await
            }
            #[cfg(feature = "cli")]
            Surface::Cli => super::cli::send(&self.dispatcher, entry, case).await,
            #[cfg(feature = "mcp")]
            Surface::Mcp => {
                let driver = match &mut self.mcp {
                    Some(driver) => driver,
                    none => none.insert(super::mcp::Driver::start(self.dispatcher.clone())?),
                };
                driver.send(entry, case).await
            }
            #[allow(unreachable_patterns, reason = "reached only with a surface's feature off")]
            _ => Err(Trouble(format!("the feature `{surface}` is off"))),
        }
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        self.dispatcher.stopping.cancel();
        // The thread that reads MCP's pipe may outlive this, and must not keep the fixture from cleaning up.
        self.dispatcher.replace_states(States::default());
    }
}
