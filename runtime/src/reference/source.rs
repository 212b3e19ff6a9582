//! What a reference is made from.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use crate::registry::{Entry, Registry};
use crate::targets::Row;
use crate::targets::results::{Results, Timing};

/// All that a reference is made from. The same of these give the same bytes.
pub(crate) struct Reference<'a> {
    pub registry: &'a Registry,
    /// In the registry's order. It may hold capabilities that the registry leaves out.
    pub matrix: &'a [Row],
    pub results: Option<&'a Results>,
    /// Where the examples expect the server.
    pub address: SocketAddr,
    /// The path under which the app is mounted there, or nothing.
    pub prefix: &'a str,
    /// Whether the app itself serves the site, whose pages can then call it.
    pub served: bool,
    /// Whether that server asks for tokens.
    pub secured: bool,
}

impl Reference<'_> {
    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.registry.entries().iter().map(|entry| &**entry)
    }

    pub(super) fn by_module(&self) -> BTreeMap<&str, Vec<&Entry>> {
        self.grouped(|entry| vec![entry.module])
    }

    pub(super) fn by_tag(&self) -> BTreeMap<&str, Vec<&Entry>> {
        self.grouped(|entry| entry.tags.to_vec())
    }

    fn grouped(&self, names: fn(&Entry) -> Vec<&'static str>) -> BTreeMap<&str, Vec<&Entry>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for entry in self.entries() {
            names(entry).into_iter().for_each(|name| groups.entry(name).or_default().push(entry));
        }
        groups
    }

    pub(super) fn coverage(&self, entry: &Entry) -> &[Row] {
        let rest = &self.matrix[self.matrix.partition_point(|row| row.entry.id < entry.id)..];
        &rest[..rest.partition_point(|row| row.entry.id == entry.id)]
    }

    /// A capability's timings, with those of one case together.
    pub(super) fn timings(&self, entry: &Entry) -> Vec<&Timing> {
        let all = self.results.iter().flat_map(|results| &results.targets);
        let mut timings: Vec<_> = all.filter(|timing| timing.capability == entry.id).collect();
        timings.sort_by_key(|timing| (&timing.case, timing.transport));
        timings
    }
}
