//! apalis's operations on its queue, for either database.
//!
//! They are called one by one, and not through apalis's `Worker`, so that each shares a transaction with Onefold's own
//! tables. `docs/architecture.md` has the other reasons.

use std::time::Duration;

use apalis_core::backend::WorkerFilter;
use apalis_core::task::builder::TaskBuilder;
use apalis_core::task::task_id::TaskId;
use apalis_core::worker::context::WorkerContext;
#[cfg(feature = "jobs-postgres")]
use apalis_postgres as postgres;
use apalis_sqlite as sqlite;
use tokio::sync::Notify;
use ulid::Ulid;

use super::connection::{Connection, Database, bounded, params, unavailable};
use crate::model::Error;

/// SQLite cannot tell a process about another's writes, so an idle worker looks this often.
const SQLITE_POLL: Duration = Duration::from_millis(20);

/// Each capability has a queue of its own, so a worker never gets a job that it cannot run.
pub struct Queue {
    name: String,
    capability: String,
}

/// A job's id, and its call as JSON.
pub type QueueEntry = (String, Vec<u8>);

impl Queue {
    pub fn of(store: &str, app: &str, capability: &str) -> Self {
        Self { name: format!("onefold/{store}/{app}/{capability}"), capability: capability.into() }
    }

    /// apalis ties a worker's name to one queue.
    fn context(&self, worker: &str) -> WorkerContext {
        WorkerContext::new(&format!("{worker}/{}", self.capability))
    }

    /// `due_at` is in milliseconds, and is rounded down to a second.
    pub async fn push(&self, db: &mut Connection, entries: Vec<QueueEntry>, due_at: i64) -> Result<(), Error> {
        let task = |(id, call): QueueEntry| {
            let id = TaskId::from_ulid(Ulid::from_string(&id).map_err(unavailable)?);
            Ok(TaskBuilder::new(call).task_id(id).run_at_timestamp(due_at as u64 / 1000).build())
        };
        let tasks = entries.into_iter().map(task).collect::<Result<Vec<_>, Error>>()?;
        match db {
            Connection::Sqlite(it) => bounded(sqlite::queries::push_tasks(it.get(), &self.name, &tasks)).await,
            #[cfg(feature = "jobs-postgres")]
            Connection::Postgres(it) => bounded(postgres::queries::push_tasks(it.get(), &self.name, tasks)).await,
        }
    }

    /// Locks up to `count` entries that are due, for a worker.
    pub async fn fetch(&self, db: &mut Connection, worker: &str, count: usize) -> Result<Vec<QueueEntry>, Error> {
        let context = self.context(worker);
        let tasks = match db {
            Connection::Sqlite(it) => {
                let config = sqlite::Config::default().queue(&self.name).batch_size(count);
                bounded(sqlite::queries::fetch_next(it.get(), &config, &context)).await?
            }
            #[cfg(feature = "jobs-postgres")]
            Connection::Postgres(it) => {
                let config = postgres::Config::default().queue(&self.name).batch_size(count);
                bounded(postgres::queries::fetch_next(it.get(), &config, &context)).await?
            }
        };
        Ok(tasks.into_iter().filter_map(|task| Some((task.task_id()?.to_string(), task.args))).collect())
    }

    /// Like [`Self::fetch`], for one entry. apalis's `lock_tasks` would also take it from another worker.
    pub async fn fetch_one(&self, db: &mut Connection, worker: &str, id: &str) -> Result<Vec<QueueEntry>, Error> {
        let sql = "UPDATE {queue} SET status = 'Queued', lock_by = $2, lock_at = {queue now}
            WHERE id = $1 AND status = 'Pending' AND run_at <= {queue now} RETURNING id, job";
        db.rows(sql, params![id, self.context(worker).name()]).await
    }

    /// Puts back an entry that the worker has fetched and not started.
    pub async fn put_back(&self, db: &mut Connection, worker: &str, id: &str) -> Result<u64, Error> {
        let (context, ids) = (self.context(worker), vec![id.to_owned()]);
        match db {
            Connection::Sqlite(it) => {
                bounded(sqlite::queries::reenqueue_abandoned(it.get(), &self.name, context.name(), &ids)).await
            }
            #[cfg(feature = "jobs-postgres")]
            Connection::Postgres(it) => {
                bounded(postgres::queries::reenqueue_abandoned(it.get(), &self.name, context.name(), &ids)).await
            }
        }
    }

    /// Renews a worker's lease, and registers the worker if the store does not know it.
    ///
    /// `last_seen` gets the end of the lease, and not its start. So each worker is judged by its own `--job-lease`.
    pub async fn keep_alive(&self, db: &mut Connection, worker: &str, lease: Duration) -> Result<(), Error> {
        let sql = "UPDATE {workers} SET last_seen = {queue now} + $2 {seconds} WHERE id = $1";
        let context = self.context(worker);
        while db.execute(sql, params![context.name(), whole_seconds(lease)]).await? == 0 {
            match db {
                Connection::Sqlite(it) => {
                    let config = sqlite::Config::default().queue(&self.name);
                    bounded(sqlite::queries::register_worker(it.get(), &config, &context, "onefold")).await?;
                }
                #[cfg(feature = "jobs-postgres")]
                Connection::Postgres(it) => {
                    bounded(postgres::queries::register_worker(
                        it.get(),
                        &self.name,
                        &context,
                        &Default::default(),
                        "onefold",
                    ))
                    .await?;
                }
            }
        }
        Ok(())
    }

    /// Puts back the entries of the workers whose leases have ended, and counts them.
    pub async fn reclaim(&self, db: &mut Connection) -> Result<u64, Error> {
        match db {
            // SQLite's times are rounded down to seconds, so a lease may last up to one more.
            Connection::Sqlite(it) => {
                bounded(sqlite::queries::reenqueue_orphaned(it.get(), 1, &self.name, &WorkerFilter::None)).await
            }
            #[cfg(feature = "jobs-postgres")]
            Connection::Postgres(it) => bounded(postgres::queries::reenqueue_orphaned(it.get(), &self.name, 0)).await,
        }
    }

    /// Whether a process that has this capability has held a lease within `time`.
    pub async fn is_attended(&self, db: &mut Connection, time: Duration) -> Result<bool, Error> {
        let sql = "SELECT count(*) FROM {workers} WHERE worker_type = $1 AND last_seen >= {queue now} - $2 {seconds}";
        Ok(db.number(sql, params![&self.name, whole_seconds(time)]).await? > 0)
    }
}

fn whole_seconds(time: Duration) -> i64 {
    time.as_millis().div_ceil(1000).min(i32::MAX as u128) as i64
}

/// Signals `work` whenever another process may have added an entry. Returns only if the connection fails.
pub async fn listen(database: &Database, work: &Notify) -> Result<(), sqlx::Error> {
    match database {
        Database::Sqlite { readers, .. } => {
            let (mut connection, mut known) = (readers.acquire().await?, None);
            loop {
                let version: i64 = sqlx::query_scalar("PRAGMA data_version").fetch_one(&mut *connection).await?;
                if known.replace(version) != Some(version) {
                    work.notify_one();
                }
                tokio::time::sleep(SQLITE_POLL).await;
            }
        }
        #[cfg(feature = "jobs-postgres")]
        Database::Postgres { pool, .. } => {
            let mut listener = postgres::PgListener::connect_with(pool).await?;
            listener.listen("apalis::job::insert").await?;
            loop {
                work.notify_one();
                listener.try_recv().await?;
            }
        }
    }
}
