//! An app's capabilities: sorted, resolved and validated.

mod built_in;
mod catalog;
mod entry;
mod info;
mod selection;
mod shape;
mod valid;

use std::sync::Arc;

pub(crate) use catalog::{Direction, TypeCatalog};
pub(crate) use entry::Entry;
pub(crate) use info::Info;
pub use selection::Capabilities;
pub(crate) use shape::Shape;
pub(crate) use valid::Problems;

use crate::handler::Declaration;
use crate::model::{Error, Kind, Settings, prose};
use crate::schema::did_you_mean;

pub(crate) struct Registry {
    pub info: Info,
    /// Sorted by id.
    entries: Vec<Arc<Entry>>,
}

impl Registry {
    /// Resolves and checks the names, without building any schema. [`Problems`] has the other checks.
    pub fn new(info: Info, selections: &[Capabilities], problems: &mut Problems) -> Self {
        let mut descriptors = Vec::new();
        for selection in selections {
            let selected = selection.descriptors();
            if selected.is_empty() && selection.is_named() {
                problems.add_general(format!("{} holds no capability", selection.described()));
            }
            descriptors.extend(selected);
        }
        descriptors.sort_by_key(|&descriptor| std::ptr::from_ref(descriptor));
        descriptors.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let mut entries: Vec<_> =
            descriptors.into_iter().map(|descriptor| Arc::new(Entry::new(descriptor, &info))).collect();
        entries.extend(built_in::for_jobs(&entries, &info));
        entries.sort_by(|a, b| (&a.id, a.location()).cmp(&(&b.id, b.location())));
        problems.check_names(&entries);
        Self { info, entries }
    }

    pub fn entries(&self) -> &[Arc<Entry>] {
        &self.entries
    }

    pub fn find(&self, id: &str) -> Option<&Arc<Entry>> {
        self.entries.binary_search_by(|entry| entry.id().cmp(id)).ok().map(|index| &self.entries[index])
    }

    pub fn get(&self, id: &str) -> Result<&Arc<Entry>, Error> {
        self.find(id).ok_or_else(|| unknown("id", id, self.entries.iter().map(|entry| entry.id())))
    }

    pub fn find_tool(&self, name: &str) -> Option<&Arc<Entry>> {
        self.entries.iter().find(|entry| entry.tools().any(|tool| tool == name))
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.iter().filter(|entry| entry.job.is_some())
    }

    /// Whether a capability is a job, or takes an idempotency key.
    pub fn uses_store(&self) -> bool {
        self.entries.iter().any(|entry| entry.uses_store())
    }

    /// Whether `GET /jobs/{id}` is the built-in route, and not missing or the app's own.
    pub fn has_job_route(&self) -> bool {
        self.find("jobs.get").is_some_and(|entry| entry.is_built_in() && entry.route.is_some())
    }

    /// The docs of a `module!`, prepared for a reference page.
    pub fn module_docs(&self, module: &str) -> String {
        let declared: Option<&Declaration> =
            self.entries.iter().filter(|e| e.module == module).find_map(|e| e.declared_in);
        declared.map(|declaration| prose::for_page(&prose::join(declaration.docs))).unwrap_or_default()
    }

    /// Returns a registry with only the entries that `keep` accepts. Nothing that uses it can see the others.
    pub fn retaining(&self, keep: impl Fn(&Entry) -> bool) -> Self {
        Self { info: self.info.clone(), entries: self.entries.iter().filter(|entry| keep(entry)).cloned().collect() }
    }

    /// Applies the `--read-only`, `--tag`, `--module` and `--id` filters. A name that matches nothing is an error.
    pub fn selected_by(&self, settings: &Settings) -> Result<Self, Error> {
        type Names = fn(&Entry) -> Vec<&str>;
        let filters: [(_, _, Names); 3] = [
            ("tag", &settings.tag, |entry| entry.tags.to_vec()),
            ("module", &settings.module, |entry| vec![entry.module]),
            ("id", &settings.id, |entry| vec![entry.id()]),
        ];
        for (what, wanted, names) in filters {
            let known = || self.entries.iter().flat_map(|entry| names(entry));
            if let Some(stray) = wanted.iter().find(|wanted| known().all(|name| name != *wanted)) {
                return Err(Error::invalid_input(unknown(what, stray, known()).message()));
            }
        }
        let is_allowed = |entry: &Entry| !settings.read_only || entry.kind == Kind::Query;
        let is_named = |entry: &Entry| {
            filters.iter().all(|(_, wanted, names)| {
                wanted.is_empty() || names(entry).iter().any(|name| wanted.iter().any(|wanted| wanted == name))
            })
        };
        // A job is of no use without the capabilities that read it.
        let has_job = self.jobs().any(|job| is_allowed(job) && is_named(job));
        let selected =
            self.retaining(|entry| is_allowed(entry) && (is_named(entry) || (has_job && entry.is_built_in())));
        match selected.entries.is_empty() {
            true => {
                Err(Error::invalid_input("no capability passes all of `--read-only`, `--tag`, `--module` and `--id`"))
            }
            false => Ok(selected),
        }
    }
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    Error::not_found(format!("no capability has the {what} `{name}`{}", did_you_mean(name, known)))
}
