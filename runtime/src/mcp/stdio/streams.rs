//! Takes the process's stdin and stdout for the protocol alone.

use std::io::{self, Read, Write};

/// From here on, whatever else writes to stdout writes to stderr, and whatever reads stdin finds it empty. That holds
/// for C libraries and child processes too.
#[cfg(unix)]
pub(crate) fn claim_stdio() -> io::Result<(impl Read + Send + 'static, impl Write + Send + 'static)> {
    use std::fs::File;
    use std::os::fd::AsFd;

    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok((File::from(input), File::from(output)))
}

/// Without `dup2`, the streams stay shared with the handlers.
#[cfg(not(unix))]
pub(crate) fn claim_stdio() -> io::Result<(impl Read + Send + 'static, impl Write + Send + 'static)> {
    Ok((io::stdin(), io::stdout()))
}
