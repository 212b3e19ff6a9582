//! Reserves the process's stdin and stdout for the protocol.

use std::io::{self, Read, Write};

/// After this call, all other writes to stdout go to stderr, and all other reads from stdin find it empty. This also
/// applies to C libraries and child processes.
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

/// This platform has no `dup2`, so handlers can still use stdin and stdout.
#[cfg(not(unix))]
pub(crate) fn claim_stdio() -> io::Result<(impl Read + Send + 'static, impl Write + Send + 'static)> {
    Ok((io::stdin(), io::stdout()))
}
