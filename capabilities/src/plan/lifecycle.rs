//! Working on an issue: its moves, and the evidence that its last move needs.

use onefold::{Call, Case, Cases, Code, capability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::record::{Evidence, Id, Transition};
use crate::{PlanError, PlanStore, PlanTransitionResult};

/// Record that work on an issue began, awaits evidence, or is done.
///
/// The move stamps the issue with the server's clock, seals the stamp and appends an event to the ledger. A move that
/// the issue's status, dependencies or evidence do not allow is refused with all that stands in its way, and writes
/// nothing.
#[capability(mcp, http = "POST /api/v1/plan/transition", cli = none)]
pub fn transition(
    plan: &PlanStore,
    call: &Call,
    input: PlanTransitionInput,
) -> Result<PlanTransitionResult, PlanError> {
    plan.edit(call.caller().id(), |draft| draft.transition(&input.issue, input.transition))
}

/// Which issue to move, and how.
///
/// There is no timestamp, force or reason: a lifecycle that can be backdated or overridden records nothing.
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
    /// The move to make.
    pub transition: Transition,
}

impl PlanTransitionInput {
    /// One move of one issue.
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

/// Attach proof to an issue or a milestone.
///
/// It has to cover a token of the record's `evidence_required`, and name a command or an artifact.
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

/// One piece of proof, and what it is for.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct PlanEvidenceInput {
    /// The id of the issue or milestone.
    pub id: String,
    /// The token of its `evidence_required` that this satisfies.
    pub covers: String,
    /// The kind of proof.
    pub r#type: EvidenceType,
    /// The command that was run.
    pub command: Option<String>,
    /// A file or address that shows the result.
    pub artifact: Option<String>,
    /// What came of it.
    pub result: Option<String>,
}

/// The kinds of proof.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EvidenceType {
    /// A test run.
    Test,
    /// A build.
    Build,
    /// A run of continuous integration.
    Ci,
    /// A file that was produced.
    Artifact,
    /// A check that somebody made.
    Manual,
}

/// Where a record stands with its new evidence.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlanEvidenceResult {
    /// The issue or milestone.
    pub id: Id,
    /// Its status now.
    pub status: String,
    /// The tokens that still lack evidence.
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
