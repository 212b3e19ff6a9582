//! Reads and edits the record files under a lock.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::json;
use tempfile::TempDir;

use super::cache::Cache;
use super::io_errors::{none_if_missing, storage_error};
use super::journal::{self, CommitResult};
use super::paths::{GITIGNORE, LEDGER, LOCK, STATE};
use super::{disk, ledger};
use crate::error::{PlanError, Result};
use crate::record::Id;
use crate::rules::Plan;
use crate::store::backend::{Backend, ComputeChange, HistoryPage};

/// The maximum number of attempts at an edit. An edit is retried if another program changes a record while it runs.
const MAX_ATTEMPTS: usize = 5;

pub(in crate::store) struct FileBackend {
    root: PathBuf,
    /// This mutex also makes the threads of one process access the plan one at a time.
    cache: Mutex<Cache>,
    _temporary: Option<TempDir>,
}

/// The plan, together with the locks that keep other threads and planner processes out.
struct LockedPlan<'a> {
    plan: Arc<Plan>,
    /// This is `None` until the first edit creates the lock file, so that reads and refused edits create no files.
    lock: Option<File>,
    _cache: MutexGuard<'a, Cache>,
}

impl FileBackend {
    pub fn new(root: PathBuf) -> Self {
        Self { root: std::path::absolute(&root).unwrap_or(root), cache: Mutex::default(), _temporary: None }
    }

    pub fn temporary(folder: TempDir) -> Self {
        Self { root: folder.path().into(), cache: Mutex::default(), _temporary: Some(folder) }
    }

    /// Reads the plan and calls `read`, while no edit is in progress.
    fn read_locked<T>(&self, read: impl Fn() -> Result<T>) -> Result<(LockedPlan<'_>, T)> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        // A cloned repository could contain a symbolic link here, and writing to it would change the link's target.
        if let Some(link) = [LEDGER, LOCK, GITIGNORE].into_iter().find(|file| self.root.join(file).is_symlink()) {
            return Err(PlanError::storage(format!("{link} is a symbolic link; make it a plain file")));
        }
        let path = self.root.join(LOCK);
        loop {
            // Some network file systems only lock files that are open for writing. The fallback is for read-only plans.
            let opened = File::options().read(true).write(true).open(&path).or_else(|_| File::open(&path));
            let lock = none_if_missing(opened).map_err(storage_error("open", LOCK))?;
            if let Some(lock) = &lock {
                lock.lock().map_err(storage_error("lock", LOCK))?;
                journal::recover(&self.root)?;
            }
            let (plan, value) = (cache.refresh(&self.root)?, read()?);
            if lock.is_some() || !path.exists() {
                return Ok((LockedPlan { plan, lock, _cache: cache }, value));
            }
        }
    }

    /// Creates the lock file, in a folder that git ignores.
    fn create_lock_file(&self) -> Result<()> {
        let ignore = self.root.join(GITIGNORE);
        disk::create_folder(&self.root.join(STATE)).map_err(storage_error("create", STATE))?;
        if !fs::metadata(&ignore).is_ok_and(|file| file.len() > 0) {
            disk::write(&ignore, b"*\n").map_err(storage_error("write", GITIGNORE))?;
        }
        disk::append(&self.root.join(LOCK), b"").map_err(storage_error("create", LOCK))
    }
}

impl Backend for FileBackend {
    fn name(&self) -> String {
        self.root.file_name().unwrap_or(self.root.as_os_str()).to_string_lossy().into()
    }

    fn plan(&self) -> Result<Arc<Plan>> {
        Ok(self.read_locked(|| Ok(()))?.0.plan)
    }

    fn history(&self, issue: Option<&Id>, before: i64, limit: usize) -> Result<HistoryPage> {
        Ok(self.read_locked(|| ledger::history(&self.root, issue, before, limit))?.1)
    }

    fn contents(&self) -> Result<(Arc<Plan>, Vec<String>)> {
        self.read_locked(|| ledger::whole_lines(&self.root)).map(|(locked, lines)| (locked.plan, lines))
    }

    fn edit(&self, compute_change: ComputeChange<'_>) -> Result<()> {
        let mut stale_file = None;
        for _ in 0..MAX_ATTEMPTS {
            let (locked, ()) = self.read_locked(|| Ok(()))?;
            let change = compute_change(&locked.plan, &|| ledger::last_issue_number(&self.root))?;
            if change.records.is_empty() {
                return Ok(());
            }
            self.create_lock_file()?;
            if locked.lock.is_some() {
                match journal::commit(&self.root, &locked.plan, &change)? {
                    CommitResult::Committed => return Ok(()),
                    CommitResult::Stale(key) => stale_file = Some(key.to_string()),
                }
            }
        }
        let file = stale_file.unwrap_or(LOCK.into());
        let message = format!("{file} keeps changing under this edit; try again when other programs are done with it");
        Err(PlanError::refused("changing", message, json!({ "file": file })))
    }
}
