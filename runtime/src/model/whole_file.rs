//! Writes a file completely or not at all.

use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::path::Path;

/// Writes to a temporary file beside `path`, and then renames it. Returns the number of bytes.
pub(crate) fn write_whole(path: &Path, content: &mut impl BufRead) -> io::Result<u64> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut names = tempfile::Builder::new();
    let mut fill = |file: &mut File| {
        fs::metadata(path).map_or(Ok(()), |replaced| file.set_permissions(replaced.permissions()))?;
        let size = copy(content, file)?;
        file.sync_data().map(|()| size)
    };
    // A file that gets its name only once it is complete is not left behind if the process is killed.
    #[cfg(target_os = "linux")]
    if let Some((mut file, link)) = unnamed_file(folder) {
        use rustix::fs::{AtFlags, CWD, linkat};
        let size = fill(&mut file)?;
        let named = names.make_in(folder, |name| Ok(linkat(CWD, &link, CWD, name, AtFlags::SYMLINK_FOLLOW)?))?;
        return Ok(named.persist(path).map(|()| size)?);
    }
    let mut temporary = names.suffix(".part").make_in(folder, |name| File::create_new(name))?;
    let size = fill(temporary.as_file_mut())?;
    Ok(temporary.persist(path).map(|_| size)?)
}

/// Returns the file, and the link through which it can be given a name. Not every file system supports this.
#[cfg(target_os = "linux")]
fn unnamed_file(folder: &Path) -> Option<(File, String)> {
    use rustix::fs::{OFlags, open};
    let file = open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, 0o666.into()).ok()?;
    let link = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
    Path::new(&link).exists().then(|| (file.into(), link))
}

/// Writes each piece as it is. `io::copy` would split it into 8 KiB writes.
pub(crate) fn copy(content: &mut impl BufRead, to: &mut impl Write) -> io::Result<u64> {
    let mut size = 0;
    while let piece @ [_, ..] = content.fill_buf()? {
        to.write_all(piece)?;
        let count = piece.len();
        content.consume(count);
        size += count as u64;
    }
    to.flush().map(|()| size)
}
