//! Makes sure that the process may open enough files for `--max-connections`.

/// Left for the app's own files and sockets.
#[cfg(unix)]
const OTHER_FILES: u64 = 1024;

/// Raises the soft limit as far as it is needed, and warns if the hard limit is too low.
#[cfg(unix)]
pub fn make_room_for(connections: usize) {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let (Rlimit { current, maximum }, connections) = (getrlimit(Resource::Nofile), connections as u64);
    let Some(current) = current else { return };
    let wanted = (connections + OTHER_FILES).clamp(current, maximum.unwrap_or(u64::MAX));
    let limit = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).map_or(current, |()| wanted);
    if limit <= connections {
        tracing::warn!(
            target: "onefold",
            "the process may open only {limit} files, but `--max-connections` is {connections}; \
             raise the limit (`ulimit -n`), or lower the setting"
        );
    }
}

#[cfg(not(unix))]
pub fn make_room_for(_connections: usize) {}
