//! Turns what a caller typed into the record that it names.
//!
//! A name is only ever compared with the ids that the store listed, so it cannot reach a file by itself.

use serde_json::json;

use super::plan::Plan;
use super::state::{IssueState, MilestoneState};
use crate::error::{PlanError, Result};
use crate::record::{Id, Key};
use crate::text::join;
use crate::yaml::Fault;

impl Plan {
    pub fn find_issue(&self, name: &str) -> Result<&IssueState> {
        let key = self.find(name, &[Key::Issue], "issue")?;
        key.id().and_then(|id| self.issue(id)).ok_or_else(|| self.damaged(&key))
    }

    pub fn find_milestone(&self, name: &str) -> Result<&MilestoneState> {
        let key = self.find(name, &[Key::Milestone], "milestone")?;
        key.id().and_then(|id| self.milestone(id)).ok_or_else(|| self.damaged(&key))
    }

    /// The id of the milestone that an optional filter names.
    pub fn milestone_filter(&self, milestone: Option<&str>) -> Result<Option<&Id>> {
        milestone.map(|name| Ok(&self.find_milestone(name)?.record.id)).transpose()
    }

    pub fn find_key(&self, name: &str) -> Result<Key> {
        self.find(name, &[Key::Issue, Key::Milestone], "issue or milestone")
    }

    pub fn find_record(&self, name: &str) -> Result<Found<'_>> {
        let key = self.find_key(name)?;
        let found = match &key {
            Key::Issue(id) => self.issue(id).map(Found::Issue),
            _ => key.id().and_then(|id| self.milestone(id)).map(Found::Milestone),
        };
        found.ok_or_else(|| self.damaged(&key))
    }

    /// An exact id, else the one UUID that starts so.
    pub fn find(&self, name: &str, kinds: &[fn(Id) -> Key], noun: &str) -> Result<Key> {
        if let Some(exact) = kinds.iter().map(|kind| kind(name.into())).find(|key| self.documents.contains_key(key)) {
            return Ok(exact);
        }
        let matches = |key: &&Key| {
            key.id()
                .is_some_and(|id| id.begins(name) && id.is_uuid() && kinds.iter().any(|kind| kind(id.clone()) == **key))
        };
        match &self.documents.keys().filter(|_| !name.is_empty()).filter(matches).collect::<Vec<_>>()[..] {
            [] => Err(PlanError::NotFound(format!("the plan has no {noun} `{name}`"))),
            [only] => Ok((*only).clone()),
            several => {
                let ids: Vec<_> = several.iter().filter_map(|key| key.id()).collect();
                let message = format!("`{name}` could be {}; give more of the id", join(&ids, " or "));
                Err(PlanError::refused("ambiguous_id", message, json!({ "candidates": ids })))
            }
        }
    }

    /// The refusal for a record that has to be mended first.
    pub fn damaged(&self, key: &Key) -> PlanError {
        let fault = self.documents.get(key).and_then(|document| document.fault());
        key.needs_mending(fault.unwrap_or(&Fault::new(1, "the record cannot be read")))
    }
}

impl Key {
    pub(crate) fn needs_mending(&self, fault: &Fault) -> PlanError {
        let data = json!({ "file": self.to_string(), "line": fault.line, "cause": fault.cause });
        PlanError::refused("damaged_record", format!("mend {self} first, at {fault}"), data)
    }
}

/// A record of either kind.
#[derive(Clone, Copy)]
pub(crate) enum Found<'a> {
    Issue(&'a IssueState),
    Milestone(&'a MilestoneState),
}

impl Found<'_> {
    pub fn id(&self) -> &Id {
        match self {
            Self::Issue(issue) => &issue.record.id,
            Self::Milestone(milestone) => &milestone.record.id,
        }
    }

    pub fn status(&self) -> String {
        match self {
            Self::Issue(issue) => issue.status.to_string(),
            Self::Milestone(milestone) => milestone.status.to_string(),
        }
    }

    pub fn depends_on(&self) -> &[Id] {
        match self {
            Self::Issue(issue) => &issue.record.depends_on,
            Self::Milestone(milestone) => &milestone.record.depends_on,
        }
    }

    pub fn missing_evidence(&self) -> Vec<String> {
        match self {
            Self::Issue(issue) => issue.record.missing_evidence(),
            Self::Milestone(milestone) => milestone.record.missing_evidence(),
        }
    }

    /// Makes the key of a record of the same kind.
    pub fn kind(&self) -> fn(Id) -> Key {
        match self {
            Self::Issue(_) => Key::Issue,
            Self::Milestone(_) => Key::Milestone,
        }
    }

    pub fn key(&self) -> Key {
        self.kind()(self.id().clone())
    }
}
