//! Derives every status from timestamps, evidence and dependencies.

use std::collections::HashSet;
use std::sync::Arc;

use super::graph::Graph;
use super::state::{Counts, IssueState, MilestoneState};
use super::status::{IssueStatus, MilestoneStatus};
use crate::record::{Id, Issue, Milestone, Transition};

/// Issues first, then milestones from their issues, then the gate back onto the issues.
///
/// A milestone `in_doubt` may have an issue that cannot be read, so it is not finished.
pub(super) fn states(
    issues: Vec<Arc<Issue>>,
    issue_graph: &Graph,
    milestones: Vec<Arc<Milestone>>,
    milestone_graph: &Graph,
    in_doubt: &HashSet<&str>,
) -> (Vec<IssueState>, Vec<MilestoneState>) {
    let mut issues = ungated_issues(issues, issue_graph);
    let milestone_of = |issue: &IssueState| milestone_graph.place(issue.record.milestone.as_ref()?);
    let tally = |issues: &[IssueState]| {
        let mut counts = vec![Counts::default(); milestones.len()];
        issues
            .iter()
            .filter_map(|i| Some((milestone_of(i)?, i.status)))
            .for_each(|(at, status)| counts[at].add(status));
        counts
    };

    let status = |(milestone, counts): (&Arc<Milestone>, Counts)| match ungated(milestone, counts) {
        MilestoneStatus::Done | MilestoneStatus::Verify if in_doubt.contains(&*milestone.id) => MilestoneStatus::Active,
        status => status,
    };
    let mut statuses: Vec<_> = milestones.iter().zip(tally(&issues)).map(status).collect();
    let waits_for = |milestone: &Milestone, statuses: &[MilestoneStatus]| {
        unfinished(&milestone.depends_on, milestone_graph, |place| statuses[place] == MilestoneStatus::Done)
    };
    // A finished milestone behind an unfinished one is not DONE, which holds back its own dependents in turn.
    let mut held: Vec<_> =
        (0..milestones.len()).filter(|&m| !waits_for(&milestones[m], &statuses).is_empty()).collect();
    while let Some(place) = held.pop() {
        if milestones[place].is_live()
            && std::mem::replace(&mut statuses[place], MilestoneStatus::Blocked) == MilestoneStatus::Done
        {
            held.extend(&milestone_graph.dependents[place]);
        }
    }

    let waits: Vec<_> = milestones.iter().map(|milestone| waits_for(milestone, &statuses)).collect();
    for issue in issues.iter_mut().filter(|issue| !issue.status.is_closed()) {
        if milestone_of(issue).is_some_and(|place| !waits[place].is_empty()) {
            (issue.status, issue.gated) = (IssueStatus::Blocked, true);
        }
    }

    let (counts, ranks) = (tally(&issues), milestone_graph.depths());
    let states = milestones.into_iter().zip(waits).enumerate().map(|(place, (record, unfinished))| MilestoneState {
        record,
        status: statuses[place],
        rank: ranks[place],
        unfinished,
        counts: counts[place],
    });
    (issues, states.collect())
}

fn ungated_issues(issues: Vec<Arc<Issue>>, graph: &Graph) -> Vec<IssueState> {
    let recorded: Vec<_> = issues.iter().map(|issue| recorded_status(issue)).collect();
    let states = issues.into_iter().zip(&recorded).zip(graph.depths()).map(|((record, status), wave)| {
        let unfinished = unfinished(&record.depends_on, graph, |place| recorded[place] == Some(IssueStatus::Done));
        let status = status.unwrap_or(if unfinished.is_empty() { IssueStatus::Ready } else { IssueStatus::Blocked });
        IssueState { record, status, wave, unfinished, gated: false }
    });
    states.collect()
}

/// The status that the record gives by itself, if it gives one.
fn recorded_status(issue: &Issue) -> Option<IssueStatus> {
    let completed = issue.made(Transition::Done);
    if issue.cancelled {
        Some(IssueStatus::Cancelled)
    } else if completed && issue.missing_evidence().is_empty() {
        Some(IssueStatus::Done)
    } else if completed || issue.made(Transition::Verify) {
        Some(IssueStatus::Verify)
    } else {
        issue.made(Transition::Start).then_some(IssueStatus::Active)
    }
}

fn ungated(milestone: &Milestone, counts: Counts) -> MilestoneStatus {
    let proven = milestone.missing_evidence().is_empty();
    match counts {
        _ if milestone.cancelled => MilestoneStatus::Cancelled,
        _ if milestone.superseded_by.is_some() => MilestoneStatus::Superseded,
        Counts { total: 0, .. } if proven && !milestone.evidence_required.is_empty() => MilestoneStatus::Done,
        Counts { total: 0, .. } => MilestoneStatus::Planned,
        _ if counts.all_done() && proven => MilestoneStatus::Done,
        _ if counts.all_done() => MilestoneStatus::Verify,
        _ if counts.active + counts.verify + counts.done > 0 => MilestoneStatus::Active,
        Counts { ready: 0, .. } => MilestoneStatus::Blocked,
        _ => MilestoneStatus::Planned,
    }
}

fn unfinished(depends_on: &[Id], graph: &Graph, is_done: impl Fn(usize) -> bool) -> Vec<Id> {
    let mut seen = HashSet::new();
    depends_on.iter().filter(|&id| !graph.place(id).is_some_and(&is_done) && seen.insert(id)).cloned().collect()
}
