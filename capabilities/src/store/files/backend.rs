//! Reads and edits the record files under a lock.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::json;
use tempfile::TempDir;

use super::cache::Cache;
use super::io_errors::{failed, if_present};
use super::journal::{self, Outcome};
use super::paths::{IGNORE, LEDGER, LOCK, STATE};
use super::{disk, ledger};
use crate::error::{PlanError, Result};
use crate::record::Id;
use crate::rules::Plan;
use crate::store::backend::{Backend, Decide, History};

/// How often an edit starts over because a record changed under it.
const ATTEMPTS: usize = 5;

pub(in crate::store) struct Files {
    root: PathBuf,
    /// Also what the threads of one process queue on.
    cache: Mutex<Cache>,
    _temporary: Option<TempDir>,
}

/// The plan, with every other planner kept out of it.
struct Turn<'a> {
    plan: Arc<Plan>,
    /// `None` until the first edit creates the lock: reads and refusals leave no trace.
    lock: Option<File>,
    _cache: MutexGuard<'a, Cache>,
}

impl Files {
    pub fn new(root: PathBuf) -> Self {
        Self { root: std::path::absolute(&root).unwrap_or(root), cache: Mutex::default(), _temporary: None }
    }

    pub fn temporary(folder: TempDir) -> Self {
        Self { root: folder.path().into(), cache: Mutex::default(), _temporary: Some(folder) }
    }

    /// Reads the plan, and whatever else `read` does, with no edit in progress.
    fn turn<T>(&self, read: impl Fn() -> Result<T>) -> Result<(Turn<'_>, T)> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        // A link could have come with a clone of the repository, and would have its target written to.
        if let Some(link) = [LEDGER, LOCK, IGNORE].into_iter().find(|file| self.root.join(file).is_symlink()) {
            return Err(PlanError::storage(format!("{link} is a symbolic link; make it a plain file")));
        }
        let path = self.root.join(LOCK);
        loop {
            // Some network file systems lock only what is open for writing; a read-only plan still has to open.
            let opened = File::options().read(true).write(true).open(&path).or_else(|_| File::open(&path));
            let lock = if_present(opened).map_err(failed("open", LOCK))?;
            if let Some(lock) = &lock {
                lock.lock().map_err(failed("lock", LOCK))?;
                journal::recover(&self.root)?;
            }
            let (plan, value) = (cache.refresh(&self.root)?, read()?);
            if lock.is_some() || !path.exists() {
                return Ok((Turn { plan, lock, _cache: cache }, value));
            }
        }
    }

    /// Creates the lock, in a folder that git ignores.
    fn prepare(&self) -> Result<()> {
        let ignore = self.root.join(IGNORE);
        disk::create_folder(&self.root.join(STATE)).map_err(failed("create", STATE))?;
        if !fs::metadata(&ignore).is_ok_and(|file| file.len() > 0) {
            disk::write(&ignore, b"*\n").map_err(failed("write", IGNORE))?;
        }
        disk::append(&self.root.join(LOCK), b"").map_err(failed("create", LOCK))
    }
}

impl Backend for Files {
    fn name(&self) -> String {
        self.root.file_name().unwrap_or(self.root.as_os_str()).to_string_lossy().into()
    }

    fn plan(&self) -> Result<Arc<Plan>> {
        Ok(self.turn(|| Ok(()))?.0.plan)
    }

    fn history(&self, issue: Option<&Id>, before: i64, limit: usize) -> Result<History> {
        Ok(self.turn(|| ledger::history(&self.root, issue, before, limit))?.1)
    }

    fn contents(&self) -> Result<(Arc<Plan>, Vec<String>)> {
        self.turn(|| ledger::whole_lines(&self.root)).map(|(turn, lines)| (turn.plan, lines))
    }

    fn edit(&self, decide: Decide<'_>) -> Result<()> {
        let mut moving = None;
        for _ in 0..ATTEMPTS {
            let (turn, ()) = self.turn(|| Ok(()))?;
            let change = decide(&turn.plan, &|| ledger::last_number(&self.root))?;
            if change.records.is_empty() {
                return Ok(());
            }
            self.prepare()?;
            if turn.lock.is_some() {
                match journal::commit(&self.root, &turn.plan, &change)? {
                    Outcome::Stored => return Ok(()),
                    Outcome::Stale(key) => moving = Some(key.to_string()),
                }
            }
        }
        let file = moving.unwrap_or(LOCK.into());
        let message = format!("{file} keeps changing under this edit; try again when other programs are done with it");
        Err(PlanError::refused("changing", message, json!({ "file": file })))
    }
}
