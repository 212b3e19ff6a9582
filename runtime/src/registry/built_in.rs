//! Adds the four `jobs.*` capabilities to an app that has a job.

use std::sync::Arc;

use super::selection::is_built_in;
use super::{Entry, Info};
use crate::handler::CAPABILITIES;

/// Returns them without each name that one of the app's `own` capabilities has.
pub(super) fn for_jobs(own: &[Arc<Entry>], info: &Info) -> Vec<Arc<Entry>> {
    let jobs = || own.iter().filter(|entry| entry.job.is_some());
    if jobs().next().is_none() {
        return Vec::new();
    }
    let mut entries: Vec<_> = CAPABILITIES.iter().filter(|it| is_built_in(it)).map(|it| Entry::new(it, info)).collect();
    entries.retain(|entry| own.iter().all(|other| other.id != entry.id));
    for entry in &mut entries {
        entry.tool.take_if(|tool| own.iter().flat_map(|other| other.tools()).any(|name| name == tool));
        entry.route.take_if(|route| {
            let mut others = own.iter().flat_map(|other| other.routes());
            others.any(|other| {
                if other.path == route.path { other.method == route.method } else { clash(other.path, route.path) }
            })
        });
        entry.command.take_if(|command| {
            let mut others = own.iter().flat_map(|other| other.commands());
            others.any(|other| other.words.starts_with(&command.words) || command.words.starts_with(&other.words))
        });
        // Callers without credentials cannot be told apart. Each knows only the ids of its own jobs, and gets no list.
        let is_public = jobs().any(|job| job.public) && entry.id != "jobs.list";
        Arc::get_mut(&mut entry.capability).expect("the entry is new").public = is_public;
    }
    entries.into_iter().map(Arc::new).collect()
}

/// Whether the router cannot have both paths, or would send the requests for `own` to `built_in`.
fn clash(own: &str, built_in: &str) -> bool {
    let mut router = matchit::Router::new();
    router.insert(own, ()).is_ok() && (router.at(built_in).is_ok() || router.insert(built_in, ()).is_err())
}
