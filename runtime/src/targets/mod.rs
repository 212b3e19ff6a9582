//! Decides which cases can run on which surfaces, and computes the coverage from that.

pub(crate) mod results;

use std::sync::Arc;

use crate::handler::{Benchmark, States};
use crate::model::{Case, Error, MAX_DEPTH, Surface};
use crate::registry::{Entry, Registry};
use crate::schema::Json;

/// One capability on one transport. Each of its cases is a target, `<id>/<transport>/<case>`.
pub(crate) struct Row {
    pub entry: Arc<Entry>,
    pub transport: Surface,
    pub state: Coverage,
    /// The cases that this transport can carry and the fixture can run.
    pub cases: Vec<Case>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coverage {
    Covered,
    Missing,
    Waived(&'static str),
    /// The `required_when` predicate returns false for the fixture.
    Inapplicable,
}

impl Coverage {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Covered => "covered",
            Self::Missing => "missing",
            Self::Waived(_) => "waived",
            Self::Inapplicable => "inapplicable",
        }
    }
}

/// A row for each capability and each transport on which it is exposed.
pub(crate) fn matrix(registry: &Registry, fixture: &States) -> Vec<Row> {
    let mut rows = Vec::new();
    for entry in registry.entries() {
        let cases = if entry.needs().all(|key| fixture.provides(key)) { entry.cases() } else { Vec::new() };
        for transport in Surface::ALL.into_iter().filter(|&surface| is_built(surface) && entry.is_on(surface)) {
            let cases: Vec<_> = cases.iter().filter(|case| carries(entry, transport, case)).cloned().collect();
            let state = match entry.benchmark {
                Benchmark::Waived(reason) => Coverage::Waived(reason),
                Benchmark::RequiredWhen(_, holds) if holds(fixture) == Some(false) => Coverage::Inapplicable,
                _ if cases.is_empty() => Coverage::Missing,
                _ => Coverage::Covered,
            };
            rows.push(Row { entry: entry.clone(), transport, state, cases });
        }
    }
    rows
}

/// Whether the surface's cargo feature is on.
pub(crate) fn is_built(surface: Surface) -> bool {
    match surface {
        Surface::Direct => true,
        Surface::Mcp => cfg!(feature = "mcp"),
        Surface::Http => cfg!(feature = "http"),
        Surface::Cli => cfg!(feature = "cli"),
    }
}

/// Whether a surface can carry a case's input. For example, a path cannot leave out a field.
pub(crate) fn carries(entry: &Entry, surface: Surface, case: &Case) -> bool {
    let (Ok(input), fields) = (input_of(case), &entry.shape().fields) else { return surface == Surface::Direct };
    let is_object = matches!(input, Json::Object(_));
    match surface {
        Surface::Direct | Surface::Cli => true,
        Surface::Http => entry.route.is_some_and(|route| route.write(fields, &input).is_ok()),
        Surface::Mcp => match entry.resource.filter(|_| entry.tool.is_none()) {
            Some(template) => is_object && template.write(fields, &input).is_some(),
            None => is_object,
        },
    }
}

pub(crate) fn input_of(case: &Case) -> Result<Json, Error> {
    Json::parse(case.input.as_bytes(), MAX_DEPTH)
}
