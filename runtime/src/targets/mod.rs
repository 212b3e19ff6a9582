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
    /// Why it is not covered. It is empty if it is.
    pub reason: String,
    /// The cases that this transport can carry and the fixture can run.
    pub cases: Vec<Case>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coverage {
    Covered,
    Missing,
    Waived,
    /// The `required_when` predicate returns false for the fixture.
    Inapplicable,
}

impl Coverage {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Covered => "covered",
            Self::Missing => "missing",
            Self::Waived => "waived",
            Self::Inapplicable => "inapplicable",
        }
    }
}

/// A row for each capability and each transport on which it is exposed.
pub(crate) fn matrix(registry: &Registry, fixture: &States) -> Vec<Row> {
    let mut rows = Vec::new();
    for entry in registry.entries() {
        let unprovided = entry.needs().find(|key| !fixture.provides(*key));
        let all = if unprovided.is_none() { entry.cases() } else { Vec::new() };
        for transport in Surface::ALL.into_iter().filter(|&surface| is_built(surface) && entry.is_on(surface)) {
            let cases: Vec<_> = all.iter().filter(|case| carries(entry, transport, case)).cloned().collect();
            let (state, reason) = match entry.benchmark {
                Benchmark::Waived(reason) => (Coverage::Waived, reason.into()),
                Benchmark::RequiredWhen(_, holds) if holds(fixture) == Some(false) => {
                    (Coverage::Inapplicable, format!("{} is false of the fixture", entry.benchmark))
                }
                _ if let Some(key) = unprovided => (Coverage::Missing, format!("the fixture has no {key}")),
                _ if all.is_empty() => (Coverage::Missing, "it has no case".into()),
                _ if cases.is_empty() => (Coverage::Missing, format!("{transport} cannot carry the input of any case")),
                _ => (Coverage::Covered, String::new()),
            };
            rows.push(Row { entry: entry.clone(), transport, state, reason, cases });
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
