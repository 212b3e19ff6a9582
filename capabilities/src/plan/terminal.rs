//! Formats results as text for a terminal or a model. Text that users wrote is always escaped.

use std::ops::Deref;

use onefold::Page;
use serde_json::{Value, json};

use super::detail::RecordDetail;
use super::reports::{NextIssue, PlanStatus, Roadmap, Validation, Waves};
use super::summary::{IssueSummary, MilestoneSummary};
use crate::Id;
use crate::edit::Batch;
use crate::record::PlanEvent;
use crate::rules::IssueCounts;
use crate::text::{join, one_line};

pub(super) const NO_PLAN: &str = "There is no plan here yet. Start one with `planner plan create \"Your goal\"`, \
    or look around the sample with `planner --sample plan status`.";

pub(super) fn status(status: &PlanStatus) -> String {
    if status.milestones.is_empty() && status.counts == IssueCounts::default() && status.unreadable.is_empty() {
        return NO_PLAN.into();
    }
    let IssueCounts { total, blocked, ready, active, verify, done, .. } = status.counts;
    let name = status.project.as_ref().and_then(|project| project.name.as_deref()).unwrap_or("Plan");
    let head = format!(
        "{name}: {done} of {total} issues done, {verify} to verify, {active} active, {ready} ready, {blocked} blocked"
    );
    let pointers = [("Active milestone", &status.active_milestone), ("Next ready", &status.next_ready)];
    let pointers = pointers.map(|(label, id)| vec![label.into(), id.as_ref().map_or("none", Id::short).into()]);
    let unreadable =
        status.unreadable.iter().map(|file| one_line(&format!("Cannot read {file}; `plan validate` says why.")));
    paragraphs([one_line(&head), milestones(&status.milestones), table(pointers), join(unreadable, "\n")])
}

pub(super) fn roadmap(roadmap: &Roadmap) -> String {
    if roadmap.milestones.is_empty() { NO_PLAN.into() } else { milestones(&roadmap.milestones) }
}

/// Prints the full id, because the caller may not have seen it yet.
pub(super) fn milestone(milestone: &MilestoneSummary) -> String {
    one_line(&format!("{}  {}  {}", milestone.id, milestone.status, milestone.title))
}

fn milestones(milestones: &[MilestoneSummary]) -> String {
    table(milestones.iter().map(|it| {
        let IssueCounts { done, total, .. } = it.counts;
        let filled = (10 * done).checked_div(total).unwrap_or(0);
        let progress = format!("[{:-<10}] {done}/{total}", "#".repeat(filled));
        vec![
            it.id.short().into(),
            it.status.to_string(),
            progress,
            it.title.clone() + &waits_for_suffix(&it.blocked_by),
        ]
    }))
}

pub(super) fn issues(page: &Page<IssueSummary>) -> String {
    if page.items.is_empty() {
        return "No issues. `plan create` starts a milestone, and `plan add` adds issues to it.".into();
    }
    let header = ["ID", "STATUS", "PRIORITY", "WAVE", "MILESTONE", "TITLE"].map(String::from).into();
    paragraphs([
        table([header].into_iter().chain(page.items.iter().map(|issue| row(issue, true)))),
        next_page_hint(page),
    ])
}

fn row(issue: &IssueSummary, with_wave: bool) -> Vec<String> {
    let mut row =
        vec![issue.id.short().into(), issue.status.to_string(), issue.priority.as_deref().unwrap_or("-").into()];
    row.extend(with_wave.then(|| issue.wave.to_string()));
    row.extend([
        issue.milestone.as_ref().map_or("-", Id::short).into(),
        issue.title.clone() + &waits_for_suffix(&issue.blocked_by),
    ]);
    row
}

pub(super) fn next(next: &NextIssue) -> String {
    match &next.issue {
        Some(issue) => table([row(issue, false)]),
        None => one_line(&format!("Nothing to start: {}.", next.reason.as_deref().unwrap_or_default())),
    }
}

pub(super) fn waves(all: &Waves) -> String {
    if all.waves.is_empty() {
        return issues(&Page::new(Vec::new(), None));
    }
    // All waves share one table, so that their columns line up.
    let rows = table(all.waves.iter().flat_map(|wave| &wave.issues).map(|issue| row(issue, false)));
    let mut rows = rows.lines().map(String::from);
    paragraphs(all.waves.iter().map(|wave| {
        let conflicts =
            wave.conflicts.iter().map(|it| one_line(&format!("! {} share {}", join(&it.issues, ", "), it.path)));
        format!("Wave {}\n  {}", wave.wave, join(rows.by_ref().take(wave.issues.len()).chain(conflicts), "\n  "))
    }))
}

pub(super) fn history(page: &Page<PlanEvent>) -> String {
    let row = |it: &PlanEvent| vec![it.ts.clone(), it.event.clone(), it.issue.short().into(), format!("by {}", it.by)];
    if page.items.is_empty() {
        "No events.".into()
    } else {
        paragraphs([table(page.items.iter().map(row)), next_page_hint(page)])
    }
}

pub(super) fn validation(validation: &Validation) -> String {
    let verdict = if validation.valid { "The plan is valid." } else { "The plan is invalid." };
    paragraphs([join(validation.findings.iter().map(|finding| one_line(&finding.to_string())), "\n"), verdict.into()])
}

pub(super) fn batch(batch: &Batch) -> String {
    table(batch.items.iter().map(|added| [added.id.to_string()].into_iter().chain(added.key.clone()).collect()))
}

/// Prints every field that has a value. The status and the fields that determine it come first.
pub(super) fn record(detail: &RecordDetail) -> String {
    const FIRST: [&str; 4] = ["status", "counts", "blocked_by", "missing_evidence"];
    let all = json!(detail);
    let hidden = |key: &str| ["kind", "id", "title", "slug"].contains(&key) || key.ends_with("_event");
    let mut fields: Vec<_> = all.as_object().into_iter().flatten().filter(|(key, _)| !hidden(key)).collect();
    fields.sort_by_key(|(key, _)| FIRST.iter().take_while(|first| *first != key).count());
    let mut rows = Vec::new();
    for (key, value) in fields {
        let labels = [key.replace('_', " ")].into_iter().chain(std::iter::repeat(String::new()));
        rows.extend(labels.zip(lines(key, value)).map(|(label, line)| vec![label, line]));
    }
    let head = ["id", "title"].map(|key| all[key].as_str().unwrap_or_default()).join("  ");
    paragraphs([one_line(&head), table(rows)])
}

fn lines(key: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Null | Value::Bool(false) if key != "complete" && key != "parallel_safe" => Vec::new(),
        Value::String(text) => text.lines().map(String::from).collect(),
        Value::Array(ids) if ["issues", "depends_on", "dependents", "blocked_by"].contains(&key) => {
            ids.chunks(10).map(|ids| join(ids.iter().filter_map(Value::as_str), ", ")).collect()
        }
        Value::Array(items) => {
            let bullets = || ["- "].into_iter().chain(std::iter::repeat("  "));
            items
                .iter()
                .flat_map(|item| bullets().zip(lines("", item)).map(|(lead, line)| lead.to_owned() + &line))
                .collect()
        }
        Value::Object(counts) if key == "counts" => {
            vec![join(
                counts.iter().filter(|(_, count)| **count != 0).map(|(name, count)| format!("{count} {name}")),
                ", ",
            )]
        }
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| format!("{key}: {}", lines(key, value).join("\n"))).collect()
        }
        _ => vec![value.to_string()],
    }
}

/// Returns ` (waits for a, b)` with each UUID shortened, or an empty string if there are no names.
pub(super) fn waits_for_suffix(names: &[impl Deref<Target = str>]) -> String {
    let short = |name: &str| {
        let (kind, id) = name.split_at(name.strip_prefix("milestone:").map_or(0, |id| name.len() - id.len()));
        format!("{kind}{}", Id::from(id).short())
    };
    if names.is_empty() {
        String::new()
    } else {
        format!(" (waits for {})", join(names.iter().map(|name| short(name)), ", "))
    }
}

fn next_page_hint<T>(page: &Page<T>) -> String {
    let (shown, total) = (page.items.len(), page.total.unwrap_or_default());
    page.next_cursor
        .as_ref()
        .map(|cursor| format!("{shown} of {total}. The next page has the cursor {cursor}"))
        .unwrap_or_default()
}

/// Aligns columns two spaces apart. Put free text in the last column, where its width does not matter.
fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    const MAX_COLUMN_WIDTH: usize = 40;
    let rows: Vec<Vec<String>> = rows.into_iter().map(|row| row.iter().map(|cell| one_line(cell)).collect()).collect();
    let width = |column| {
        rows.iter().filter_map(|row| Some(row.get::<usize>(column)?.chars().count().min(MAX_COLUMN_WIDTH))).max()
    };
    let widths: Vec<_> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| join(row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")), "  ");
    join(rows.iter().map(|row| line(row).trim_end().to_owned()), "\n")
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    join(parts.into_iter().filter(|part| !part.is_empty()), "\n\n")
}
