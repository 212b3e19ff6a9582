//! The capabilities for working on an issue: transitions and evidence.

use onefold::{Call, Case, Cases, Code, capability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::record::{Evidence, Id, Transition};
use crate::{PlanError, PlanStore, PlanTransitionResult};

/// Record that work on an issue began, awaits evidence, or is done.
///
/// The transition writes the server's time and its seal (a checksum) to the issue, and appends an event to the ledger.
/// If the issue's status, dependencies or evidence do not allow the transition, it is refused and nothing is written.
/// The error lists every cause.
#[capability(mcp, http = "POST /api/v1/plan/transition", cli = none)]
pub fn transition(
    plan: &PlanStore,
    call: &Call,
    input: PlanTransitionInput,
) -> Result<PlanTransitionResult, PlanError> {
    plan.edit(call.caller().id(), |draft| draft.transition(&input.issue, input.transition))
}

/// An issue and the transition to apply to it.
///
/// The input has no field for a timestamp, an override or a reason. A history that callers could backdate or override
/// could not be trusted.
///
/// ```
/// use onefold_planner::{Transition, plan::PlanTransitionInput};
///
/// let input = PlanTransitionInput::new("I0001", Transition::Start);
/// assert_eq!(serde_json::to_string(&input)?, r#"{"issue":"I0001","transition":"start"}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanTransitionInput {
    /// The id of the issue.
    pub issue: String,
    /// The transition to apply.
    pub transition: Transition,
}

impl PlanTransitionInput {
    /// Creates the input for one transition of one issue.
    pub fn new(issue: impl Into<String>, transition: Transition) -> Self {
        Self { issue: issue.into(), transition }
    }
}

impl Cases for PlanTransitionInput {
    fn cases() -> Vec<Case> {
        vec![
            Case::new("refused-by-status", Self::new("I0002", Transition::Start)).fails(Code::Refused),
            Case::new("start", Self::new("I0001", Transition::Start))
                .returns(json!({ "from": "READY", "to": "ACTIVE" })),
            Case::new("verify", Self::new("I0003", Transition::Verify)).returns(json!({ "to": "VERIFY" })),
            Case::new("done", Self::new("I0004", Transition::Done))
                .returns(json!({ "to": "DONE", "next_ready": "I0001" })),
        ]
    }
}

/// Attach evidence to an issue or a milestone.
///
/// The evidence has to cover a token (a name in the record's `evidence_required`), and has to include a command or an
/// artifact.
#[capability(mcp, http = "POST /api/v1/plan/evidence", cli = "plan evidence <id>")]
pub fn evidence(plan: &PlanStore, call: &Call, input: PlanEvidenceInput) -> Result<PlanEvidenceResult, PlanError> {
    let PlanEvidenceInput { id, covers, r#type, command, artifact, result } = input;
    let r#type = json!(r#type).as_str().map(String::from);
    let entry = Evidence { covers: Some(covers), r#type, command, artifact, result, ..Evidence::default() };
    plan.edit(call.caller().id(), |draft| {
        let id = draft.evidence(&id, entry.clone())?;
        let after = draft.resulting_plan()?;
        let record = after.find_record(&id)?;
        Ok(PlanEvidenceResult { id, status: record.status(), missing_evidence: record.missing_evidence() })
    })
}

/// One piece of evidence, and the record that it belongs to.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct PlanEvidenceInput {
    /// The id of the issue or milestone.
    pub id: String,
    /// The token in the record's `evidence_required` that this evidence satisfies.
    pub covers: String,
    /// The kind of evidence.
    pub r#type: EvidenceType,
    /// The command that was run.
    pub command: Option<String>,
    /// A file or URL that shows the result.
    pub artifact: Option<String>,
    /// The result of the check.
    pub result: Option<String>,
}

/// The kinds of evidence.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EvidenceType {
    /// A test run.
    Test,
    /// A build.
    Build,
    /// A continuous integration run.
    Ci,
    /// A file that was produced.
    Artifact,
    /// A manual check.
    Manual,
}

/// The state of a record after evidence was added.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlanEvidenceResult {
    /// The id of the issue or milestone.
    pub id: Id,
    /// The record's status with the new evidence.
    pub status: String,
    /// The tokens of `evidence_required` that still have no evidence.
    pub missing_evidence: Vec<String>,
}

impl Cases for PlanEvidenceInput {
    fn cases() -> Vec<Case> {
        let proof = |covers| json!({ "id": "I0003", "covers": covers, "type": "test", "command": "cargo test clock" });
        vec![
            Case::new("covers-a-token", proof("tests")).returns(json!({ "status": "ACTIVE", "missing_evidence": [] })),
            Case::new("undeclared-token", proof("review")).fails(Code::Refused),
        ]
    }
}
