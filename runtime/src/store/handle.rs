//! An open store, with what one process keeps about it in memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, OnceCell, oneshot, watch};

use super::connection::{Connection, Database};
use super::queue::{self, Queue};
use super::{open, schema};
use crate::model::{Caller, Error, Settings, digest};

pub struct Store {
    pub(super) database: Database,
    id: String,
    /// Several apps can share a database, and never see each other's jobs.
    pub(super) app: String,
    pub(super) settings: Settings,
    /// Signalled when an entry may have been added to the queue.
    pub work: Notify,
    /// Signalled when this process has changed a job.
    pub(super) changed: Notify,
    /// The latest revision of each job that someone waits for. It is `None` while no task keeps it current.
    pub(super) followed: Mutex<Option<HashMap<String, watch::Sender<i64>>>>,
    /// How many more jobs may be added without counting the queue, and when it was counted.
    pub(super) room: Mutex<Option<(i64, Instant)>>,
    /// The jobs for the next shared transaction. It is `None` while no task writes them.
    pub(super) arrivals: Mutex<Option<Arrivals>>,
}

/// Each job, and who waits for its time of creation.
pub(super) type Arrivals = Vec<(NewJob, oneshot::Sender<Result<i64, Error>>)>;

/// It is serialized as the columns of its row.
#[derive(serde::Serialize)]
pub(super) struct NewJob {
    pub id: String,
    pub capability: String,
    pub owner: String,
    /// Whether its caller cannot be told from others, and so has no share of the queue to keep to.
    #[serde(skip)]
    pub is_trusted: bool,
    #[serde(skip)]
    pub call: String,
    pub retention: i64,
}

/// Opens the store when it is first needed, so that a subcommand that has no use for it never touches it.
pub struct LazyStore {
    app: String,
    settings: Settings,
    store: OnceCell<Arc<Store>>,
}

impl LazyStore {
    pub fn new(app: &str, settings: &Settings) -> Arc<Self> {
        Arc::new(Self { app: app.into(), settings: settings.clone(), store: OnceCell::new() })
    }

    pub async fn get(&self) -> Result<&Arc<Store>, Error> {
        let open = async {
            let database = open::database(&self.app, &self.settings).await?;
            let (app, settings) = (self.app.clone(), self.settings.clone());
            let (work, changed, followed, room, arrivals) = Default::default();
            Ok(Arc::new(Store {
                id: schema::id_of(&database).await?,
                database,
                app,
                settings,
                work,
                changed,
                followed,
                room,
                arrivals,
            }))
        };
        self.store.get_or_try_init(|| Box::pin(open)).await
    }

    pub fn if_open(&self) -> Option<&Arc<Store>> {
        self.store.get()
    }
}

impl Store {
    pub(super) fn queue(&self, capability: &str) -> Queue {
        Queue::of(&self.id, &self.app, capability)
    }

    pub(super) fn owner(&self, caller: &Caller) -> String {
        digest(&[&self.app, &caller.principal()])
    }

    /// Commits a change to jobs, and tells those who wait for one in this process.
    pub(super) async fn publish(&self, db: Connection) -> Result<(), Error> {
        db.commit().await.inspect(|()| self.changed.notify_one())
    }

    /// How long a silent process keeps its jobs.
    pub fn lease(&self) -> Duration {
        self.settings.job_lease
    }

    /// How often a process renews its lease, and looks for dead workers.
    pub fn heartbeat(&self) -> Duration {
        (self.lease() / 4).min(Duration::from_secs(5))
    }

    /// Signals [`Self::work`] for the entries that other processes add. It never returns.
    pub async fn listen(&self) {
        loop {
            let _reported_by_the_heartbeat = queue::listen(&self.database, &self.work).await;
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }
}
