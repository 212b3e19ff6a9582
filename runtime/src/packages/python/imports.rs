//! Collects the names that a module uses, and imports them.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::syntax::{MARGIN, docstring};

/// The names that `inputs.py` and `models.py` may import, and those that are Python's own.
pub const RESERVED_TYPES: &str = "Annotated Any ApiModel False Literal Mapping None NoReturn NotRequired Sequence True \
    TypeAlias TypeAliasType TypedDict Unknown UploadLike";

pub const BUILT_IN_TYPES: &str = "bool dict float int list object str tuple";

/// Each module and its names, in the sections and the order that isort gives them.
const SOURCES: [&[(&str, &str)]; 3] = [
    &[
        ("builtins", BUILT_IN_TYPES),
        ("collections.abc", "AsyncGenerator AsyncIterator Generator Iterator Mapping Sequence"),
        ("typing", "Annotated Any Literal NoReturn NotRequired Self TypeAlias TypedDict"),
    ],
    &[("", "httpx pydantic"), ("typing_extensions", "TypeAliasType")],
    &[
        (".", "_operations inputs models"),
        (
            "._core",
            "UNSET ApiModel AsyncDownload AsyncJobHandle AsyncTransport Download JobHandle Operation Options \
             Transport Unknown Unset UploadLike",
        ),
    ],
];

#[derive(Default)]
pub struct Imports {
    used: RefCell<BTreeSet<&'static str>>,
    /// The names that a method hides from the annotations in its class.
    hidden: Vec<&'static str>,
}

impl Imports {
    pub fn hiding(is_method: impl Fn(&str) -> bool) -> Self {
        let names = SOURCES.into_iter().flatten().flat_map(|(_, names)| names.split(' '));
        Self { hidden: names.filter(|name| is_method(name)).collect(), ..Self::default() }
    }

    /// How the module spells one of the names in `SOURCES`.
    pub fn name(&self, name: &'static str) -> String {
        self.used.borrow_mut().insert(name);
        if self.hidden.contains(&name) { format!("_{name}") } else { name.into() }
    }

    /// A whole module, with these top-level statements.
    pub fn module(&self, docs: &str, statements: &[String]) -> String {
        let sections = SOURCES.map(|sources| sources.iter().map(|(from, names)| self.import(from, names)).collect());
        let head = [docstring(docs), "from __future__ import annotations\n".into()].into_iter().chain(sections);
        let mut text = head.filter(|section: &String| !section.is_empty()).collect::<Vec<_>>().join("\n");
        let mut follows_class = false;
        for statement in statements {
            let is_class = statement.starts_with("class ");
            text += if is_class || follows_class { "\n\n" } else { "\n" };
            text += statement;
            follows_class = is_class;
        }
        text
    }

    fn import(&self, from: &str, names: &'static str) -> String {
        let used = self.used.borrow();
        let names =
            names.split(' ').filter(|name| used.contains(name)).filter_map(|name| match self.hidden.contains(&name) {
                true => Some(format!("{name} as _{name}")),
                false => (from != "builtins").then(|| name.into()),
            });
        let names: Vec<_> = names.collect();
        let line = format!("from {from} import {}", names.join(", "));
        match from {
            _ if names.is_empty() => String::new(),
            "" => names.iter().map(|name| format!("import {name}\n")).collect(),
            _ if MARGIN.fits(&line) => line + "\n",
            _ => MARGIN.list(&format!("from {from} import ("), &names, ")") + "\n",
        }
    }
}
