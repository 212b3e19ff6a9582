//! The planner's API, and a plan that it stored.

use std::process::Command;

use onefold::serde_json::{self, Value, json};
use onefold::{Call, Case, Code, Fixture, Surface};
use onefold_planner::plan::{PlanTransitionInput, transition};
use onefold_planner::{Database, Id, IssueStatus, PlanError, PlanStore, PlanTransitionResult, Transition};

use crate::{AS_PLANNER, command, holds, printed, stored};

fn planner(line: &str) -> Command {
    let mut command = command(line);
    command.env(AS_PLANNER, "1");
    command
}

pub fn hold() {
    printed(&mut planner("self contract --against planner-contract.json"));
    assert!(printed(&mut planner("--sample plan next")).contains("I0001"));
    assert!(printed(&mut planner("--help")).contains("--database-url"));
    let both = planner("--sample --database-url postgres:///plan plan next").output().unwrap();
    assert_eq!((both.status.code(), &*both.stdout), (Some(2), &[][..]), "two stores at once are refused");
    the_stored_plan();
    from_rust();
}

fn the_stored_plan() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().to_owned();
    printed(planner("plan import plan --root").arg(&root));
    assert!(printed(planner("plan next").env("PLANNER_ROOT", &root)).contains("I0003"));
    let app = onefold_planner::app();
    let client = app.fixture(move || std::future::ready(Ok(Fixture::new().state(PlanStore::files(&root))))).client();

    let answers = std::fs::read(stored().join("plan-answers.json")).unwrap();
    for (id, input, then) in serde_json::from_slice::<Vec<(String, Value, Value)>>(&answers).unwrap() {
        let now = client.call_case(Surface::Direct, &id, Case::new("stored", &input)).unwrap();
        assert!(holds(&now, &then), "{id} {input} gave {then}, and now gives {now}");
    }
    let moved = client.call(Surface::Http, "plan.transition", PlanTransitionInput::new("I0003", Transition::Start));
    assert_eq!(moved.unwrap()["to"], "ACTIVE");
    // Only the ledger remembers I0005.
    let added = client.call(Surface::Mcp, "plan.add", json!({ "milestone": "M1", "items": [{ "title": "More" }] }));
    assert_eq!(added.unwrap()["items"][0]["id"], "I0006");
}

mod own {
    use super::*;

    /// Make a move, and tell of it.
    #[onefold::capability(mcp)]
    fn tell(plan: &PlanStore, call: &Call, input: PlanTransitionInput) -> Result<Value, PlanError> {
        let PlanTransitionInput { issue: _, transition: _, .. } = &input;
        let PlanTransitionResult { issue, transition, from, to, field, at, event, next_ready, .. } =
            transition(plan, call, input)?;
        Ok(json!([
            issue == Id::from("I0004"),
            transition,
            from,
            to,
            field,
            at.is_empty(),
            event,
            next_ready.as_deref()
        ]))
    }
}

fn from_rust() {
    use onefold::serde::{Serialize, de::DeserializeOwned};
    have!(Id, IssueStatus, Transition, PlanTransitionInput: Clone + std::fmt::Debug + Serialize + DeserializeOwned);
    have!(Id, IssueStatus, Transition, PlanTransitionInput, PlanTransitionResult: onefold::schemars::JsonSchema);
    have!(Id: Ord + std::hash::Hash + std::fmt::Display);
    have!(IssueStatus, Transition: Copy + Eq);
    have!(PlanError, PlanTransitionResult: Clone + PartialEq);
    have!(PlanError: std::error::Error + Into<onefold::Error>);

    use IssueStatus::{Active, Blocked, Cancelled, Done, Ready, Verify};
    let statuses = json!([Blocked, Ready, Active, Verify, Done, Cancelled]);
    assert_eq!(statuses, json!(["BLOCKED", "READY", "ACTIVE", "VERIFY", "DONE", "CANCELLED"]));

    let client = onefold::app!(own).state(PlanStore::sample().unwrap()).client();
    let tell = |issue, to| client.call(Surface::Direct, "own.tell", PlanTransitionInput::new(issue, to));
    let told = json!([true, "done", "VERIFY", "DONE", "completed_at", false, "plan_done", "I0001"]);
    assert_eq!(tell("I0004", Transition::Done), Ok(told));
    assert_eq!(tell("I0001", Transition::Verify).unwrap_err().code(), Code::Refused);

    let _: fn(&Database) -> Result<PlanStore, PlanError> = PlanStore::postgres;
    let _: Database = Database::from_url("postgres://planner@localhost/plan").unwrap().with_password("secret");
    let kind = |error| match error {
        PlanError::Invalid(_) => "invalid",
        PlanError::NotFound(_) | PlanError::TooLarge(_) => "asked wrongly",
        PlanError::Refused { reason, message: _, data: _, .. } | PlanError::Unavailable { reason, message: _, .. } => {
            reason
        }
        _ => "new",
    };
    assert_eq!(Database::from_url("not a URL").err().map(kind), Some("invalid"));
}
