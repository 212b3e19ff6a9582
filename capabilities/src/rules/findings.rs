//! Validates a plan, and reports its failures and warnings.

use std::collections::HashSet;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::plan::Plan;
use super::state::{IssueState, MilestoneState};
use crate::record::{Id, Record, RecordKey, Transition};
use crate::text::join;

/// One problem with the plan.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Finding {
    /// Whether the problem makes the plan invalid.
    pub level: FindingLevel,
    /// The kind of problem.
    pub code: FindingCode,
    /// What the problem is about: a record's id, `project`, or the shared path of a scope conflict.
    pub subject: String,
    /// What is wrong, and what to do.
    pub message: String,
}

/// The severity of a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum FindingLevel {
    /// The plan is invalid.
    Fail,
    /// The plan may have a problem, but this does not make it invalid.
    Warn,
}

/// The kinds of finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingCode {
    /// A file does not parse as a record.
    UnreadableRecord,
    /// A record has a key that the file format does not define.
    UnknownKey,
    /// A transition's timestamp has no valid seal (checksum), so it is ignored.
    StampWithoutEvent,
    /// A record depends on one that does not exist.
    UnknownDependency,
    /// A record depends on itself.
    SelfDependency,
    /// The dependencies of some records form a cycle.
    Cycle,
    /// A record names a milestone that does not exist.
    UnknownMilestone,
    /// An issue names no milestone.
    NoMilestone,
    /// An issue was started before one of its dependencies was DONE.
    PrematureExecution,
    /// An issue has no acceptance criteria.
    NoAcceptance,
    /// An issue has no validation command.
    NoValidation,
    /// A dependency is listed twice.
    DuplicateDependency,
    /// An issue requires no evidence.
    NoEvidenceRequired,
    /// An issue was completed, but some of its evidence is missing.
    EvidenceMissing,
    /// A milestone has no issues and requires no evidence.
    EmptyMilestone,
    /// Issues that could run in parallel share a path.
    ScopeConflict,
}

use FindingCode::*;

impl FindingCode {
    fn about(self, subject: &str, message: impl Into<String>) -> Finding {
        let level = match self {
            DuplicateDependency | NoEvidenceRequired | EvidenceMissing | EmptyMilestone | ScopeConflict => {
                FindingLevel::Warn
            }
            _ => FindingLevel::Fail,
        };
        Finding { level, code: self, subject: subject.into(), message: message.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.level.serialize(&mut *f)?;
        f.write_str(" ")?;
        self.code.serialize(&mut *f)?;
        write!(f, " {}: {}", self.subject, self.message)
    }
}

impl Plan {
    /// Returns every finding: failures first, then warnings.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (key, document) in &self.documents {
            let subject = key.id().map_or("project", |id| id);
            if let Record::Unreadable(error) = &document.record {
                findings.push(UnreadableRecord.about(subject, format!("{key}, {error}")));
            }
            findings
                .extend(document.unknown_keys.iter().map(|error| UnknownKey.about(subject, format!("{key}, {error}"))));
        }
        self.milestones.iter().for_each(|milestone| self.check_milestone(milestone, &mut findings));
        self.issues.iter().for_each(|issue| self.check_issue(issue, &mut findings));
        for cycle in [&self.milestone_graph, &self.issue_graph].into_iter().flat_map(|graph| graph.cycles()) {
            findings
                .push(Cycle.about(&cycle[0], format!("{} is a cycle; remove one of its edges", join(&cycle, " -> "))));
        }
        for conflict in self.scope_conflicts() {
            let (issues, path, wave) = (join(&conflict.issues, ", "), &conflict.path, conflict.wave);
            findings
                .push(ScopeConflict.about(path, format!("{issues} share {path} in wave {wave}; take them in turn")));
        }
        findings.sort_by_key(|finding| finding.level);
        findings
    }

    fn check_milestone(&self, state: &MilestoneState, findings: &mut Vec<Finding>) {
        let milestone = &state.record;
        let id = &milestone.id;
        self.check_edges(id, &milestone.depends_on, RecordKey::Milestone, findings);
        if let Some(successor) = milestone.superseded_by.as_ref().filter(|id| !self.exists(RecordKey::Milestone, id)) {
            findings
                .push(UnknownMilestone.about(id, format!("{id} is superseded by {successor}, which does not exist")));
        }
        if milestone.is_live() && state.counts.total == 0 && milestone.evidence_required.is_empty() {
            findings.push(
                EmptyMilestone.about(id, format!("{id} has no issues and requires no evidence, so it cannot end")),
            );
        }
    }

    fn check_issue(&self, state: &IssueState, findings: &mut Vec<Finding>) {
        let issue = &state.record;
        let id = &issue.id;
        self.check_edges(id, &issue.depends_on, RecordKey::Issue, findings);
        let mut report = |code: FindingCode, problem: &str| findings.push(code.about(id, format!("{id} {problem}")));
        match &issue.milestone {
            None => report(NoMilestone, "belongs to no milestone; set `milestone`"),
            Some(milestone) if !self.exists(RecordKey::Milestone, milestone) => {
                report(UnknownMilestone, &format!("belongs to the milestone {milestone}, which does not exist"));
            }
            Some(_) => {}
        }
        for unsealed in Transition::ALL
            .into_iter()
            .filter(|&transition| issue.stamp(transition).is_some() && !issue.has_valid_stamp(transition))
        {
            let (field, seal) = (unsealed.field(), unsealed.seal_field());
            report(
                StampWithoutEvent,
                &format!("has a `{field}` that `{seal}` does not seal; delete it and make the move"),
            );
        }
        if issue.cancelled {
            return;
        }
        if !state.unfinished.is_empty()
            && Transition::ALL.into_iter().any(|transition| issue.has_valid_stamp(transition))
        {
            report(PrematureExecution, &format!("was started ahead of {}", join(&state.unfinished, ", ")));
        }
        if issue.acceptance_criteria.is_empty() {
            report(NoAcceptance, "has no `acceptance_criteria`; say what has to be true when it is done");
        }
        if issue.validation.is_empty() {
            report(NoValidation, "has no `validation`; name a command that checks it");
        }
        if issue.evidence_required.is_empty() {
            report(NoEvidenceRequired, "has no `evidence_required`, so it can be done without proof");
        }
        let missing = issue.missing_evidence();
        if !missing.is_empty() && issue.has_valid_stamp(Transition::Done) {
            report(EvidenceMissing, &format!("was completed without evidence for {}", missing.join(", ")));
        }
    }

    fn check_edges(&self, id: &Id, depends_on: &[Id], kind: fn(Id) -> RecordKey, findings: &mut Vec<Finding>) {
        let mut seen = HashSet::new();
        for on in depends_on {
            if !seen.insert(on) {
                findings.push(DuplicateDependency.about(id, format!("{id} lists {on} more than once in `depends_on`")));
            } else if on == id {
                findings.push(SelfDependency.about(id, format!("{id} depends on itself; remove that edge")));
            } else if !self.exists(kind, on) {
                findings.push(UnknownDependency.about(id, format!("{id} depends on {on}, which does not exist")));
            }
        }
    }

    /// An unreadable record counts as existing, because it is reported in a finding of its own.
    fn exists(&self, kind: fn(Id) -> RecordKey, id: &Id) -> bool {
        self.documents.contains_key(&kind(id.clone()))
    }
}
