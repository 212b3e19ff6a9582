//! Every write that the file backend makes. The crash tests stop a process at each write in turn.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

#[cfg(test)]
use super::fault_injection::before_write;

#[cfg(not(test))]
fn before_write() -> io::Result<()> {
    Ok(())
}

/// Creates a folder and its parents, and syncs them so that they survive a power failure.
pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        before_write()?;
        fs::create_dir_all(folder)?;
        folder.parent().map(sync_folder).transpose()?;
    }
    Ok(())
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    before_write()?;
    write_all(File::create(path)?, bytes)
}

pub(super) fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    before_write()?;
    write_all(File::options().append(true).create(true).open(path)?, bytes)
}

pub(super) fn overwrite(path: &Path, at: u64, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    file.seek(SeekFrom::Start(at))?;
    write_all(file, bytes)
}

fn write_all(mut file: File, bytes: &[u8]) -> io::Result<()> {
    // A crash can interrupt a write at any byte, so tests split each write in half and can stop between the halves.
    let (first, rest) = bytes.split_at(if cfg!(test) { bytes.len() / 2 } else { 0 });
    file.write_all(first)?;
    before_write()?;
    file.write_all(rest)
}

pub(super) fn truncate(path: &Path, length: u64) -> io::Result<()> {
    before_write()?;
    File::options().write(true).open(path)?.set_len(length)
}

pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    before_write()?;
    fs::rename(from, to)
}

pub(super) fn remove(path: &Path) -> io::Result<()> {
    before_write()?;
    fs::remove_file(path)
}

pub(super) fn sync(path: &Path) -> io::Result<()> {
    before_write()?;
    File::options().write(true).open(path)?.sync_all()
}

/// Syncs a folder's entries to disk. Windows cannot open a folder as a file, and its file system journals the entries
/// itself.
pub(super) fn sync_folder(path: &Path) -> io::Result<()> {
    before_write()?;
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}
