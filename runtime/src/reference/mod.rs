//! The reference: a page for each capability, as Markdown or as a site.
//!
//! `facts`, `outline` and `example` decide what a page says. `markdown` and `site` only lay it out, through `text`.

mod example;
mod facts;
pub(crate) mod folder;
mod markdown;
mod outline;
mod site;
mod text;

use std::collections::BTreeMap;
use std::net::SocketAddr;

use crate::registry::{Entry, Registry};
use crate::targets::Row;
use crate::targets::results::{Results, Timing};

/// The text of each file, by its name.
pub(crate) type Files = BTreeMap<String, String>;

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
    /// An index, the benchmark matrix and a page for each capability.
    pub fn markdown(&self) -> Files {
        marked(markdown::pages(self))
    }

    /// The site, with the Markdown pages that its `llms.txt` leads to.
    pub fn html(&self) -> Files {
        marked(site::files(self).chain(markdown::pages(self)).chain([("llms.txt".into(), markdown::llms(self))]))
    }

    /// What is served in place of a page that does not exist, or that the caller may not see.
    #[cfg(feature = "http")]
    pub fn absent_page(&self) -> String {
        site::absent_page(self)
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.registry.entries().iter().map(|entry| &**entry)
    }

    fn by_module(&self) -> BTreeMap<&str, Vec<&Entry>> {
        self.grouped(|entry| vec![entry.module])
    }

    fn by_tag(&self) -> BTreeMap<&str, Vec<&Entry>> {
        self.grouped(|entry| entry.tags.to_vec())
    }

    fn grouped(&self, names: fn(&Entry) -> Vec<&'static str>) -> BTreeMap<&str, Vec<&Entry>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for entry in self.entries() {
            names(entry).into_iter().for_each(|name| groups.entry(name).or_default().push(entry));
        }
        groups
    }

    fn coverage(&self, entry: &Entry) -> &[Row] {
        let rest = &self.matrix[self.matrix.partition_point(|row| row.entry.id < entry.id)..];
        &rest[..rest.partition_point(|row| row.entry.id == entry.id)]
    }

    /// A capability's timings, with those of one case together.
    fn timings(&self, entry: &Entry) -> Vec<&Timing> {
        let all = self.results.iter().flat_map(|results| &results.targets);
        let mut timings: Vec<_> = all.filter(|timing| timing.capability == entry.id).collect();
        timings.sort_by_key(|timing| (&timing.case, timing.transport));
        timings
    }
}

/// The pages that are not a capability's, less their endings.
const INDEX: &str = "index";
const MATRIX: &str = "benchmark-matrix";
const TYPES: &str = "all-types";

/// The name of a capability's page, less its ending. No id holds a `~`.
fn page_name(entry: &Entry) -> String {
    let is_taken = [INDEX, MATRIX, TYPES].iter().any(|name| entry.id.eq_ignore_ascii_case(name));
    format!("{}{}", entry.id, if is_taken { "~" } else { "" })
}

fn marked(files: impl Iterator<Item = (String, String)>) -> Files {
    let mark = |(name, text): (String, String)| {
        let text = format!("{}\n\n{}", text.trim_end(), folder::mark(&name));
        (name, text)
    };
    files.map(mark).collect()
}
