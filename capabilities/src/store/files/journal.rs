//! Makes an edit of several files atomic.
//!
//! An edit first stages the old and new text of every record, and writes a journal that lists them. It then replaces
//! the records and appends to the ledger. Deleting the journal commits the edit, so a process that finds a journal
//! rolls the edit back.
//!
//! A rollback needs no new disk space, because it renames, deletes and truncates files. It therefore works on a full
//! disk, and it can safely be interrupted and repeated.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::io_errors::{none_if_missing, storage_error};
use super::paths::{JOURNAL, LEDGER, PENDING, STATE};
use super::{cache, disk};
use crate::edit::Change;
use crate::error::{PlanError, Result};
use crate::record::RecordKey;
use crate::rules::Plan;

const UNFINISHED_JOURNAL: &str = "journal.draft";

pub(super) enum CommitResult {
    Committed,
    /// The record changed after it was read, so nothing was written.
    Stale(RecordKey),
}

#[derive(Serialize, Deserialize)]
struct Journal {
    records: Vec<JournalEntry>,
    ledger_length: u64,
    appended: String,
}

/// The digests of a record's text before and after the edit. `None` means that the file does not exist.
#[derive(Serialize, Deserialize)]
struct JournalEntry {
    key: RecordKey,
    before: Option<[u8; 32]>,
    after: Option<[u8; 32]>,
}

pub(super) fn commit(root: &Path, plan: &Plan, change: &Change) -> Result<CommitResult> {
    let result =
        stage(root, plan, change).map_err(storage_error("write in", PENDING)).and_then(|journal| journal.apply(root));
    let pending = root.join(PENDING);
    if let Ok(CommitResult::Committed) = result {
        disk::sync_folder(&pending).map_err(|error| PlanError::Unavailable {
            reason: "outcome_unknown",
            message: format!("the disk did not confirm the edit: {error}; read the plan before you try again"),
        })?;
    } else if recover(root).is_err() {
        // The next call finds the journal and retries the rollback. Report the original failure.
        return result;
    }
    // The staged files are no longer needed. If deleting them fails, the next edit deletes them.
    let _ = clear(&pending);
    result
}

/// Rolls back an edit that did not commit.
pub(super) fn recover(root: &Path) -> Result<()> {
    let undo = || -> io::Result<()> {
        let Some(bytes) = none_if_missing(fs::read(root.join(JOURNAL)))? else { return Ok(()) };
        let journal: Journal = serde_json::from_slice(&bytes)?;
        // A cloned repository could contain a journal, so its paths are not trusted.
        if journal.records.iter().filter_map(|entry| entry.key.id()).any(|id| id.contains(std::path::is_separator)) {
            return Err(io::Error::other("it names a file outside the plan"));
        }
        journal.undo(root)
    };
    undo().map_err(|error| {
        PlanError::storage(format!("cannot undo the unfinished edit in {JOURNAL}: {error}; fix that and try again"))
    })
}

fn stage(root: &Path, plan: &Plan, change: &Change) -> io::Result<Journal> {
    let pending = root.join(PENDING);
    disk::create_folder(&pending)?;
    clear(&pending)?;
    let (mut records, mut copies) = (Vec::new(), Vec::new());
    for (index, (key, after)) in change.records.iter().enumerate() {
        let permissions = none_if_missing(fs::metadata(root.join(key.to_string())))?.map(|file| file.permissions());
        let [before, after] = [("old", plan.documents.get(key)), ("new", after.as_ref())].map(|(side, document)| {
            let text = document?.text.as_bytes();
            copies.push((staged(root, index, side), text, permissions.clone()));
            Some(digest(text))
        });
        records.push(JournalEntry { key: key.clone(), before, after });
    }
    // Writing every file before syncing any lets the file system flush them together.
    copies.iter().try_for_each(|(path, text, _)| disk::write(path, text))?;
    for (path, _, permissions) in copies {
        disk::sync(&path)?;
        permissions.map(|permissions| fs::set_permissions(path, permissions)).transpose()?;
    }

    let ledger_length = none_if_missing(fs::metadata(root.join(LEDGER)))?.map_or(0, |file| file.len());
    let torn = ledger_from(root, ledger_length.saturating_sub(1))?.first().is_some_and(|&last| last != b'\n');
    let lines = change.ledger.iter().flat_map(|line| [line, "\n"]);
    let journal = Journal { records, ledger_length, appended: torn.then_some("\n").into_iter().chain(lines).collect() };

    let unfinished = pending.join(UNFINISHED_JOURNAL);
    disk::write(&unfinished, &serde_json::to_vec(&journal)?)?;
    disk::sync(&unfinished)?;
    disk::rename(&unfinished, &root.join(JOURNAL))?;
    disk::sync_folder(&pending)?;
    Ok(journal)
}

impl Journal {
    fn apply(&self, root: &Path) -> Result<CommitResult> {
        for folder in self.folders(root) {
            disk::create_folder(&folder).map_err(storage_error("create a folder in", RecordKey::FOLDER))?;
        }
        for (index, entry) in self.records.iter().enumerate() {
            let new = entry.after.map(|_| staged(root, index, "new"));
            if !entry.swap(root, entry.before, new).map_err(storage_error("write", entry.key.to_string()))? {
                return Ok(CommitResult::Stale(entry.key.clone()));
            }
        }
        self.sync_folders(root).map_err(storage_error("write in", RecordKey::FOLDER))?;
        let ledger = root.join(LEDGER);
        disk::append(&ledger, self.appended.as_bytes())
            .and_then(|()| disk::sync(&ledger))
            .and_then(|()| if self.ledger_length == 0 { disk::sync_folder(&root.join(STATE)) } else { Ok(()) })
            .map_err(storage_error("write", LEDGER))?;
        disk::remove(&root.join(JOURNAL)).map_err(storage_error("delete", JOURNAL))?;
        Ok(CommitResult::Committed)
    }

    fn undo(&self, root: &Path) -> io::Result<()> {
        for (index, entry) in self.records.iter().enumerate() {
            let old = entry.before.map(|_| staged(root, index, "old"));
            // If the old copy is gone, it was already restored. If the new copy is still staged, it was never applied.
            if old.as_ref().is_none_or(|old| old.exists()) && !staged(root, index, "new").exists() {
                entry.swap(root, entry.after, old)?;
            }
        }
        self.sync_folders(root)?;

        let (ledger, ours) = (root.join(LEDGER), self.appended.as_bytes());
        let tail = ledger_from(root, self.ledger_length)?;
        if !tail.is_empty() {
            if ours.starts_with(&tail) {
                disk::truncate(&ledger, self.ledger_length)?;
            } else if tail.starts_with(ours) {
                // Another tool has appended lines after this edit's lines, so overwrite them with spaces and do not
                // truncate.
                let blank: Vec<_> = ours.iter().map(|&byte| if byte == b'\n' { byte } else { b' ' }).collect();
                disk::overwrite(&ledger, self.ledger_length, &blank)?;
            }
            disk::sync(&ledger)?;
        }
        disk::remove(&root.join(JOURNAL))?;
        disk::sync_folder(&root.join(PENDING))
    }

    fn folders(&self, root: &Path) -> BTreeSet<PathBuf> {
        self.records.iter().filter_map(|entry| root.join(entry.key.to_string()).parent().map(Path::to_owned)).collect()
    }

    fn sync_folders(&self, root: &Path) -> io::Result<()> {
        self.folders(root).iter().filter(|folder| folder.is_dir()).try_for_each(|folder| disk::sync_folder(folder))
    }
}

impl JournalEntry {
    /// Moves a staged file over the record, or deletes the record. If another program has changed the record, this does
    /// nothing and returns false.
    fn swap(&self, root: &Path, expected: Option<[u8; 32]>, staged: Option<PathBuf>) -> io::Result<bool> {
        let path = root.join(self.key.to_string());
        if cache::read(&path)?.as_deref().map(digest) != expected {
            return Ok(false);
        }
        match staged {
            Some(staged) => disk::rename(&staged, &path)?,
            None => disk::remove(&path)?,
        }
        Ok(true)
    }
}

/// Deletes the staged files, and keeps any other file in the folder.
fn clear(pending: &Path) -> io::Result<()> {
    for entry in fs::read_dir(pending)? {
        let path = entry?.path();
        let is_numbered =
            path.file_stem().and_then(|stem| stem.to_str()).is_some_and(|stem| stem.parse::<usize>().is_ok());
        if path.ends_with(UNFINISHED_JOURNAL)
            || (is_numbered && path.extension().is_some_and(|side| side == "old" || side == "new"))
        {
            disk::remove(&path)?;
        }
    }
    Ok(())
}

fn staged(root: &Path, index: usize, side: &str) -> PathBuf {
    root.join(PENDING).join(format!("{index}.{side}"))
}

fn digest(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

fn ledger_from(root: &Path, offset: u64) -> io::Result<Vec<u8>> {
    let mut tail = Vec::new();
    if let Some(mut file) = none_if_missing(File::open(root.join(LEDGER)))? {
        file.seek(SeekFrom::Start(offset))?;
        file.read_to_end(&mut tail)?;
    }
    Ok(tail)
}
