//! A snapshot of the plan, and the queries on it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::json;

use super::derive;
use super::graph::Graph;
use super::state::{IssueState, MilestoneState};
use super::status::{IssueStatus, MilestoneStatus};
use crate::error::{PlanError, Result};
use crate::record::{Document, Documents, Id, Issue, Project, Record, RecordKey};

/// The records at one moment, with all that is derived from them.
#[derive(Debug)]
pub(crate) struct Plan {
    pub documents: Documents,
    /// In id order.
    pub issues: Vec<IssueState>,
    /// In roadmap order: by rank, `order` and id.
    pub milestones: Vec<MilestoneState>,
    pub issue_graph: Graph,
    pub milestone_graph: Graph,
    milestone_indexes: HashMap<Id, usize>,
}

impl Plan {
    pub fn new(documents: Documents) -> Result<Self> {
        let (mut issues, mut milestones, mut ids_in_unreadable_issues) = (Vec::new(), Vec::new(), HashSet::new());
        for (key, document) in &documents {
            match &document.record {
                Record::Issue(issue) => issues.push(issue.clone()),
                Record::Milestone(milestone) => milestones.push(milestone.clone()),
                Record::UnsupportedVersion(version) => {
                    let message = format!("{key} has schema_version {version}, and this planner knows only version 1");
                    return Err(PlanError::refused("schema_version", message, json!({ "schema_version": version })));
                }
                // Its `milestone` cannot be told, so any word in it may be that.
                Record::Unreadable(_) if matches!(key, RecordKey::Issue(_)) => {
                    ids_in_unreadable_issues.extend(Id::candidates_in(&document.text))
                }
                Record::Project(_) | Record::Unreadable(_) => {}
            }
        }
        let issue_graph = Graph::new(issues.iter().map(|issue| (&issue.id, &issue.depends_on[..])));
        let milestone_graph = Graph::new(milestones.iter().map(|record| (&record.id, &record.depends_on[..])));
        let (issues, mut milestones) =
            derive::states(issues, &issue_graph, milestones, &milestone_graph, &ids_in_unreadable_issues);
        milestones.sort_by_key(|milestone| (milestone.rank, milestone.record.order.unwrap_or(i64::MAX)));
        let milestone_indexes = milestones.iter().map(|state| state.record.id.clone()).zip(0..).collect();
        Ok(Self { documents, issues, milestones, issue_graph, milestone_graph, milestone_indexes })
    }

    pub fn project(&self) -> Option<&Project> {
        if let Record::Project(project) = &self.documents.get(&RecordKey::Project)?.record {
            Some(project)
        } else {
            None
        }
    }

    pub fn unreadable(&self) -> impl Iterator<Item = (&RecordKey, &Arc<Document>)> {
        self.documents.iter().filter(|(_, document)| matches!(document.record, Record::Unreadable(_)))
    }

    /// The readable issue with exactly this id.
    pub fn issue(&self, id: &Id) -> Option<&IssueState> {
        self.issue_graph.index_of(id).map(|index| &self.issues[index])
    }

    /// The readable milestone with exactly this id.
    pub fn milestone(&self, id: &Id) -> Option<&MilestoneState> {
        self.milestone_indexes.get(id).map(|&index| &self.milestones[index])
    }

    /// The issues of one milestone, or of the plan.
    pub fn issues_of(&self, milestone: Option<&Id>) -> impl Iterator<Item = &IssueState> {
        self.issues.iter().filter(move |issue| milestone.is_none() || issue.record.milestone.as_ref() == milestone)
    }

    /// One milestone, or all.
    pub fn milestones_of(&self, only: Option<&Id>) -> impl Iterator<Item = &MilestoneState> {
        self.milestones.iter().filter(move |milestone| only.is_none_or(|id| milestone.record.id == *id))
    }

    /// The milestone to work on: one that is under way, else the first that could be.
    pub fn active_milestone(&self) -> Option<&MilestoneState> {
        let open =
            |m: &&MilestoneState| m.record.is_live() && m.unfinished.is_empty() && m.status != MilestoneStatus::Done;
        self.milestones.iter().filter(open).min_by_key(|milestone| milestone.status != MilestoneStatus::Active)
    }

    /// The issue to start next in a milestone; without one, in the active milestone or else anywhere.
    pub fn next_ready(&self, milestone: Option<&Id>) -> Option<&IssueState> {
        let first = |milestone| {
            let ready = self.issues_of(milestone).filter(|issue| issue.status == IssueStatus::Ready);
            ready.min_by_key(|issue| (issue.wave, priority_rank(&issue.record)))
        };
        match milestone {
            Some(_) => first(milestone),
            None => self.active_milestone().and_then(|active| first(Some(&active.record.id))).or_else(|| first(None)),
        }
    }
}

fn priority_rank(issue: &Issue) -> usize {
    let priority = issue.priority.as_deref().unwrap_or_default();
    ["p0", "p1", "p2", "p3"].iter().take_while(|level| !priority.eq_ignore_ascii_case(level)).count()
}
