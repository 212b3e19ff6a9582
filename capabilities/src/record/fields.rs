//! The keys of each kind of record. These structs are the file format: a key with no field here is unknown.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Id;

/// Declares a record. Fields before the `;` are required; of the rest, those that are `None` are not written.
macro_rules! record {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$required_doc:meta])* $required:ident: $required_type:ty),*;
        $($(#[$field_doc:meta])* $field:ident: $type:ty,)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$required_doc])* pub $required: $required_type,)*
            $($(#[$field_doc])* #[serde(default, skip_serializing_if = "RecordField::is_absent")] pub $field: $type,)*
        }
    };
}

trait RecordField {
    fn is_absent(&self) -> bool {
        false
    }
}

impl RecordField for bool {}
impl<T> RecordField for Vec<T> {}
impl<T> RecordField for Option<T> {
    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

record! {
    /// What the plan is for.
    Project {
        /// The version of the file format.
        schema_version: i64;
        /// The project's name.
        name: Option<String>,
        /// Where its code lives.
        repository: Option<String>,
        /// The branch that work lands on.
        default_branch: Option<String>,
    }
}

record! {
    /// One piece of work, as it is stored. Its status is derived, never stored.
    Issue {
        /// The id, which is also the stem of its file.
        id: Id,
        /// What is to be done, in a line.
        title: String;
        /// The milestone that it belongs to.
        milestone: Option<Id>,
        /// Its key within the milestone.
        slug: Option<String>,
        /// `p0`, the most urgent, to `p3`.
        priority: Option<String>,
        /// The kind of work.
        profile: Option<String>,
        /// What it has to achieve.
        objective: Option<String>,
        /// Why it matters.
        why: Option<String>,
        /// How things stand before it.
        current_state: Option<String>,
        /// How things stand after it.
        desired_state: Option<String>,
        /// What could go wrong.
        risk: Option<String>,
        /// Who answers for it.
        owner: Option<String>,
        /// A note on how it ended.
        completion: Option<String>,
        /// The paths that it may change.
        scope: Vec<String>,
        /// What it leaves alone.
        non_scope: Vec<String>,
        /// The issues that have to be DONE first.
        depends_on: Vec<Id>,
        /// The aims that it serves.
        serves: Vec<String>,
        /// What has to be true when it is done.
        acceptance_criteria: Vec<String>,
        /// The commands that check it.
        validation: Vec<String>,
        /// The tokens that evidence has to cover before it is DONE.
        evidence_required: Vec<String>,
        /// Whether it can run beside other work.
        parallel_safe: Option<bool>,
        /// Whether it was given up.
        cancelled: bool,
        /// When it was created.
        created_at: Option<String>,
        /// When it last changed.
        updated_at: Option<String>,
        /// When work began.
        started_at: Option<String>,
        /// The seal of `started_at`.
        started_event: Option<String>,
        /// When it was handed in for verification.
        verified_at: Option<String>,
        /// The seal of `verified_at`.
        verified_event: Option<String>,
        /// When it was done.
        completed_at: Option<String>,
        /// The seal of `completed_at`.
        completed_event: Option<String>,
        /// Stamps from before seals existed, each as `<field> <stamp>`.
        unsealed_stamps: Vec<String>,
        /// The proof so far.
        evidence: Vec<Evidence>,
    }
}

record! {
    /// An outcome that issues add up to, as it is stored.
    Milestone {
        /// The id, which is also the stem of its file.
        id: Id,
        /// The goal.
        title: String;
        /// A short name.
        slug: Option<String>,
        /// Its place among milestones of the same rank, lowest first.
        order: Option<i64>,
        /// `p0`, the most urgent, to `p3`.
        priority: Option<String>,
        /// What is wrong today.
        problem: Option<String>,
        /// What it brings about.
        outcome: Option<String>,
        /// How things stand before it.
        current_state: Option<String>,
        /// How things stand after it.
        desired_state: Option<String>,
        /// The paths that it may change.
        scope: Vec<String>,
        /// What it leaves alone.
        non_scope: Vec<String>,
        /// What could go wrong.
        risks: Vec<String>,
        /// What may be claimed once it is done.
        claims: Vec<String>,
        /// The milestones that have to be DONE before any of its issues can start.
        depends_on: Vec<Id>,
        /// What has to be true when it is done.
        acceptance_criteria: Vec<String>,
        /// The commands that check it.
        validation: Vec<String>,
        /// The tokens that evidence has to cover before it is DONE.
        evidence_required: Vec<String>,
        /// The proof so far.
        evidence: Vec<Evidence>,
        /// Whether it was given up.
        cancelled: bool,
        /// The milestone that took its place.
        superseded_by: Option<Id>,
        /// When it was created.
        created_at: Option<String>,
        /// When it last changed.
        updated_at: Option<String>,
    }
}

record! {
    /// One piece of proof.
    #[derive(Default)]
    Evidence {
        ;
        /// The token of `evidence_required` that it satisfies.
        covers: Option<String>,
        /// The kind of proof.
        r#type: Option<String>,
        /// The command that was run.
        command: Option<String>,
        /// What came of it.
        result: Option<String>,
        /// A file that shows it.
        artifact: Option<String>,
        /// A page that shows it.
        url: Option<String>,
        /// The commit that it was taken at.
        commit: Option<String>,
        /// When it was recorded.
        recorded_at: Option<String>,
    }
}

fn uncovered(required: &[String], evidence: &[Evidence]) -> Vec<String> {
    let mut seen: HashSet<_> = evidence.iter().filter_map(|entry| entry.covers.as_ref()).collect();
    required.iter().filter(|token| seen.insert(token)).cloned().collect()
}

impl Issue {
    /// The required tokens that no evidence covers.
    pub fn missing_evidence(&self) -> Vec<String> {
        uncovered(&self.evidence_required, &self.evidence)
    }
}

impl Milestone {
    /// The required tokens that no evidence covers.
    pub fn missing_evidence(&self) -> Vec<String> {
        uncovered(&self.evidence_required, &self.evidence)
    }

    /// Whether it is neither cancelled nor superseded.
    pub fn is_live(&self) -> bool {
        !self.cancelled && self.superseded_by.is_none()
    }
}
