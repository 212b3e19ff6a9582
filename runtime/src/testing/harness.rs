//! Sends a case through a surface, and converts the response back to the dispatcher's result.

use std::sync::Arc;

use super::probe::Probe;
use super::{CallResult, DriverError};
use crate::dispatch::{AppDefinition, CallRequest, Dispatcher, MAX_GATHERED_BYTES};
use crate::handler::{Origin, Reply, States};
use crate::model::{Caller, Case, Error, Surface};
use crate::registry::Entry;
use crate::schema::RawInput;

/// One dispatcher, with a client for each surface that has been used. It needs no token and has no rate limit.
pub(crate) struct Harness {
    dispatcher: Arc<Dispatcher>,
    caller: Caller,
    #[cfg(feature = "http")]
    http: Option<super::http::HttpDriver>,
    #[cfg(feature = "jobs")]
    jobs: Option<Arc<ThrowawayJobs>>,
    #[cfg(feature = "mcp")]
    mcp: Option<super::mcp::McpDriver>,
}

/// A worker, and the folder of a store that only this dispatcher uses.
#[cfg(feature = "jobs")]
struct ThrowawayJobs {
    workers: Option<crate::jobs::Workers>,
    _folder: tempfile::TempDir,
}

impl Harness {
    /// Jobs and idempotency keys go to a temporary store.
    pub fn new(definition: &AppDefinition, states: States) -> Result<Self, Error> {
        let mut definition = definition.clone();
        definition.settings.rate_limit = None;
        #[cfg(feature = "jobs")]
        let folder = definition.registry.uses_store().then(tempfile::tempdir).transpose()?;
        #[cfg(feature = "jobs")]
        if let Some(folder) = &folder {
            definition.settings.jobs_url = Some(format!("sqlite://{}", folder.path().join("jobs.db").display()));
            definition.settings.workers = definition.settings.workers.max(1);
        }
        let served = definition.registry.clone();
        let dispatcher = Dispatcher::new(definition, served, states);
        Ok(Self {
            #[cfg(feature = "jobs")]
            jobs: folder.map(|_folder| Arc::new(ThrowawayJobs { workers: crate::jobs::start(&dispatcher), _folder })),
            dispatcher,
            caller: Caller::LOCAL,
            #[cfg(feature = "http")]
            http: None,
            #[cfg(feature = "mcp")]
            mcp: None,
        })
    }

    /// Returns a harness for another caller on the same dispatcher. Dropping either harness stops the dispatcher.
    pub fn acting_as(&self, caller: Caller) -> Self {
        Self {
            dispatcher: self.dispatcher.clone(),
            caller,
            #[cfg(feature = "jobs")]
            jobs: self.jobs.clone(),
            #[cfg(feature = "http")]
            http: None,
            #[cfg(feature = "mcp")]
            mcp: None,
        }
    }

    /// Builds a fresh fixture for the following calls. The connections stay open.
    pub async fn refresh(&self) -> Result<(), Error> {
        self.dispatcher.replace_states(self.dispatcher.hooks.fixture().await?);
        Ok(())
    }

    /// Waits until no handler is running.
    pub async fn idle(&self) {
        self.dispatcher.drained().await;
        #[cfg(feature = "jobs")]
        if let Some(workers) = self.jobs.as_ref().and_then(|jobs| jobs.workers.as_ref()) {
            workers.idle().await;
        }
    }

    /// A job is followed to its end.
    pub async fn send(
        &mut self,
        surface: Surface,
        entry: &Arc<Entry>,
        case: &Case,
        probe: Option<&Arc<Probe>>,
    ) -> Result<CallResult, DriverError> {
        let result = self.send_once(surface, entry, case, probe).await?;
        #[cfg(feature = "jobs")]
        if let (Some(job), Ok(started)) = (entry.job, &result)
            && (surface == Surface::Http || (surface == Surface::Mcp && job.requires_tasks))
        {
            let started: serde_json::Value = serde_json::from_slice(started)?;
            let id = started["id"].as_str().ok_or_else(|| DriverError(format!("expected a job, got {started}")))?;
            let origin = Origin {
                observer: probe.map(|probe| probe.clone() as _),
                ..Origin::local(surface, self.caller.clone())
            };
            let job = self.dispatcher.job(&self.caller, id).await?.view()?;
            let ended = self.dispatcher.await_job(&job, &origin, probe.map(|probe| &probe.cancel)).await;
            return Ok(ended.map(Reply::into_json));
        }
        Ok(result)
    }

    async fn send_once(
        &mut self,
        surface: Surface,
        entry: &Arc<Entry>,
        case: &Case,
        probe: Option<&Arc<Probe>>,
    ) -> Result<CallResult, DriverError> {
        match surface {
            _ if !entry.is_on(surface) => Err(DriverError(format!("`{}` is not exposed on {surface}", entry.id))),
            Surface::Direct => {
                let origin = Origin { answers: case.answers.clone(), ..Origin::local(surface, self.caller.clone()) };
                let request = CallRequest::new(RawInput::Strict(case.input.clone().into()), origin);
                let call =
                    self.dispatcher.call_whole(entry, Probe::attach(probe, request), MAX_GATHERED_BYTES, case.take);
                Ok(call.await.map(Reply::into_json))
            }
            #[cfg(feature = "http")]
            Surface::Http => {
                let driver = match &mut self.http {
                    Some(driver) => driver,
                    none => {
                        none.insert(super::http::HttpDriver::start(self.dispatcher.clone(), self.caller.clone()).await?)
                    }
                };
                driver.send(entry, case, probe).await
            }
            #[cfg(feature = "cli")]
            Surface::Cli => super::cli::send(&self.dispatcher, self.caller.clone(), entry, case, probe).await,
            #[cfg(feature = "mcp")]
            Surface::Mcp => {
                let driver = match &mut self.mcp {
                    Some(driver) => driver,
                    none => none.insert(super::mcp::McpDriver::start(self.dispatcher.clone(), self.caller.clone())?),
                };
                driver.send(entry, case, probe).await
            }
            #[allow(unreachable_patterns, reason = "reached only with a surface's feature off")]
            _ => Err(DriverError(format!("the feature `{surface}` is off"))),
        }
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        self.dispatcher.stopping.cancel();
        // The thread that reads the MCP pipe may outlive the harness. Drop the state now, so the fixture can clean up.
        self.dispatcher.replace_states(States::default());
    }
}
