//! Starts a job from the command line, and waits for it.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::dispatch::{CallRequest, Dispatcher};
use crate::handler::Reply;
use crate::jobs;
use crate::model::{Error, Job};
use crate::registry::Entry;

/// The job runs in this process if no worker takes it.
pub async fn wait(dispatcher: &Arc<Dispatcher>, entry: &Arc<Entry>, request: CallRequest) -> Result<Reply, Error> {
    let (origin, cancel, ended) = (request.origin.clone(), request.cancel.clone(), CancellationToken::new());
    let job: Job = dispatcher.call(entry, CallRequest { cancel: None, ..request }).await?.parse()?;
    let wait = async {
        let _stops_the_worker = ended.drop_guard_ref();
        dispatcher.await_job(&job, &origin, cancel.as_ref()).await
    };
    tokio::join!(wait, jobs::run_if_unattended(dispatcher, entry, &job.id, origin.observer.clone(), &ended)).0
}
