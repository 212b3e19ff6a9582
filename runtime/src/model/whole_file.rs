//! Writes a file completely or not at all.

use std::fs;
use std::io::{self, BufRead, Write};
use std::path::Path;

/// Writes to a temporary file beside `path`, and then renames it. Returns the number of bytes.
pub(crate) fn write_whole(path: &Path, content: &mut impl BufRead) -> io::Result<u64> {
    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default. This one gets the permissions that `File::create` would give it.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut temporary = builder.suffix(".part").tempfile_in(path.parent().unwrap_or(path))?;
    if let Ok(replaced) = fs::metadata(path) {
        temporary.as_file().set_permissions(replaced.permissions())?;
    }
    let size = copy(content, temporary.as_file_mut())?;
    temporary.as_file().sync_data()?;
    temporary.persist(path)?;
    Ok(size)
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
