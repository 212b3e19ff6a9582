//! Sends a case through a surface, and reads the answer back into the dispatcher's terms.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use crate::dispatch::{Blueprint, Dispatcher, Request};
use crate::handler::{Origin, States};
use crate::model::{Caller, Case, Error, Surface};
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

/// One dispatcher, with a client on each surface that has been used. No token is asked for, and no rate
/// limit applies.
pub(crate) struct Harness {
    dispatcher: Arc<Dispatcher>,
    caller: Caller,
    #[cfg(feature = "http")]
    http: Option<super::http::Driver>,
    #[cfg(feature = "mcp")]
    mcp: Option<super::mcp::Driver>,
}

impl Harness {
    pub fn new(blueprint: &Blueprint, states: States) -> Self {
        let mut blueprint = blueprint.clone();
        blueprint.settings.rate_limit = None;
        Self::on(blueprint.dispatcher(states), Caller::LOCAL)
    }

    /// A harness for someone else on the same dispatcher, which stops when either is dropped.
    pub fn acting_as(&self, caller: Caller) -> Self {
        Self::on(self.dispatcher.clone(), caller)
    }

    fn on(dispatcher: Arc<Dispatcher>, caller: Caller) -> Self {
        Self {
            dispatcher,
            caller,
            #[cfg(feature = "http")]
            http: None,
            #[cfg(feature = "mcp")]
            mcp: None,
        }
    }

    /// Puts a fresh fixture under the calls that follow. The connections stay open.
    pub async fn refresh(&self) -> Result<(), Error> {
        self.dispatcher.replace_states(self.dispatcher.hooks.fixture().await?);
        Ok(())
    }

    pub async fn send(&mut self, surface: Surface, entry: &Arc<Entry>, case: &Case) -> Result<Outcome, Trouble> {
        match surface {
            _ if !entry.is_on(surface) => Err(Trouble(format!("`{}` is not exposed on {surface}", entry.id))),
            Surface::Direct => {
                let origin = Origin { answers: case.answers.clone(), ..Origin::local(surface, self.caller.clone()) };
                let request = Request::new(Input::Strict(case.input.clone().into()), origin);
                Ok(self.dispatcher.call(entry, request).await.map(|reply| reply.json))
            }
            #[cfg(feature = "http")]
            Surface::Http => {
                let driver = match &mut self.http {
                    Some(driver) => driver,
                    none => {
                        none.insert(super::http::Driver::start(self.dispatcher.clone(), self.caller.clone()).await?)
                    }
                };
                driver.send(entry, case).await
            }
            #[cfg(feature = "cli")]
            Surface::Cli => super::cli::send(&self.dispatcher, self.caller.clone(), entry, case).await,
            #[cfg(feature = "mcp")]
            Surface::Mcp => {
                let driver = match &mut self.mcp {
                    Some(driver) => driver,
                    none => none.insert(super::mcp::Driver::start(self.dispatcher.clone(), self.caller.clone())?),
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
