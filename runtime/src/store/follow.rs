//! Waits for jobs to change. One query polls all the jobs that a process waits for, however many they are.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::connection::params;
use super::{Store, StoredJob};
use crate::model::{Code, Error};

/// How late a change in another process is seen. One in this process is seen at once.
const POLL: Duration = Duration::from_millis(50);

impl Store {
    /// Waits until the job is settled or `give_up` completes, and returns its latest state. `on_change` sees each new
    /// state. The wait outlasts an outage of the database.
    pub async fn follow(
        self: &Arc<Self>,
        mut job: StoredJob,
        give_up: impl Future<Output = ()>,
        mut on_change: impl FnMut(&StoredJob),
    ) -> Result<StoredJob, Error> {
        let (mut give_up, mut revisions) = (pin!(give_up), None);
        while !job.status.is_settled() {
            let revisions = revisions.get_or_insert_with(|| self.subscribe(&job.id));
            tokio::select! {
                () = &mut give_up => break,
                changed = self.next_state(&job, revisions) => job = changed?,
            }
            on_change(&job);
        }
        Ok(job)
    }

    async fn next_state(&self, job: &StoredJob, revisions: &mut watch::Receiver<i64>) -> Result<StoredJob, Error> {
        let _never_closed = revisions.wait_for(|&revision| revision > job.revision).await.map(drop);
        loop {
            match self.reread(&job.id).await {
                Err(error) if error.code() == Code::Unavailable => sleep(POLL).await,
                read => return read,
            }
        }
    }

    fn subscribe(self: &Arc<Self>, id: &str) -> watch::Receiver<i64> {
        let mut followed = self.followed();
        let followed = followed.get_or_insert_with(|| {
            tokio::spawn(self.clone().poll_followed());
            HashMap::new()
        });
        self.changed.notify_one();
        followed.entry(id.into()).or_default().subscribe()
    }

    async fn poll_followed(self: Arc<Self>) {
        while let Some(ids) = self.followed_ids() {
            if let Ok(revisions) = self.revisions(&ids).await {
                let followed = self.followed();
                for (id, sender) in ids.iter().filter_map(|id| followed.as_ref()?.get_key_value(id)) {
                    // A job that is gone counts as changed.
                    let revision = revisions.get(id).copied().unwrap_or(i64::MAX);
                    sender.send_if_modified(|known| std::mem::replace(known, revision) != revision);
                }
            }
            let _either_way = timeout(POLL, self.changed.notified()).await;
        }
    }

    /// Forgets the jobs that nobody waits for any more. Returns `None` if that was all of them.
    fn followed_ids(&self) -> Option<Vec<String>> {
        let mut followed = self.followed();
        followed.as_mut()?.retain(|_, sender| !sender.is_closed());
        followed.take_if(|followed| followed.is_empty());
        Some(followed.as_ref()?.keys().cloned().collect())
    }

    async fn revisions(&self, ids: &Vec<String>) -> Result<HashMap<String, i64>, Error> {
        let sql = "SELECT id, revision FROM onefold_jobs WHERE id {in $1}";
        Ok(self.database.read().await?.rows(sql, params![ids]).await?.into_iter().collect())
    }

    fn followed(&self) -> MutexGuard<'_, Option<HashMap<String, watch::Sender<i64>>>> {
        self.followed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
