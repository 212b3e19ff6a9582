//! The coverage and the timings, as `bench` prints them.

use serde_json::{Value, json};

use super::table::ReportTable;
use super::{Baseline, BaselineVerdict};
use crate::targets::results::{Results, Timing, readable_time};
use crate::targets::{Coverage, Row};

pub fn coverage(rows: &[Row]) -> ReportTable {
    let cells = |row: &Row| {
        let detail = if row.state == Coverage::Covered { case_names(row).join(", ") } else { row.reason.clone() };
        vec![row.entry.id.clone(), row.transport.to_string(), row.state.as_str().into(), detail]
    };
    let columns = ["capability", "transport", "state", "cases or reason"].map(|heading| (heading, false));
    ReportTable::new(columns.into(), rows.iter().map(cells))
}

pub fn coverage_json(rows: &[Row]) -> Value {
    let one = |row: &Row| {
        let (id, state, cases) = (row.entry.id(), row.state.as_str(), case_names(row));
        let mut object = json!({ "capability": id, "transport": row.transport, "state": state, "cases": cases });
        if row.state == Coverage::Waived {
            object["reason"] = json!(row.reason);
        }
        object
    };
    rows.iter().map(one).collect()
}

fn case_names(row: &Row) -> Vec<&str> {
    row.cases.iter().map(|case| case.name.as_str()).collect()
}

pub fn timings(results: &Results, baseline: Option<&Baseline>) -> ReportTable {
    let cells = |timing: &Timing| {
        let signed =
            |nanos: i64| format!("{}{}", if nanos < 0 { '-' } else { '+' }, readable_time(nanos.unsigned_abs()));
        let mut cells = vec![
            timing.name.clone(),
            readable_time(timing.median_ns),
            readable_time(timing.p99_ns),
            format!("{:.0}%", timing.spread * 100.0),
            format!("{:.*}", usize::from(timing.per_second < 100.0), timing.per_second),
            timing.over_direct_ns.map(signed).unwrap_or_default(),
        ];
        let waits = if timing.waits { "mostly waits" } else { "" };
        match baseline.map(|baseline| baseline.judge(timing)) {
            None => cells.push(waits.into()),
            Some(BaselineVerdict::New) => cells.extend(["new".into(), waits.into()]),
            Some(BaselineVerdict::Holds(ratio)) => cells.extend([change(ratio), waits.into()]),
            Some(BaselineVerdict::NotGated(ratio)) => cells.extend([change(ratio), "mostly waits, not gated".into()]),
            Some(BaselineVerdict::Regressed(ratio)) => cells.extend([change(ratio), "REGRESSED".into()]),
        }
        cells
    };
    let figures = ["median", "p99", "spread", "calls/s", "over direct"].into_iter().chain(baseline.map(|_| "change"));
    let columns = [("target", false)].into_iter().chain(figures.map(|heading| (heading, true))).chain([("", false)]);
    ReportTable::new(columns.collect(), results.targets.iter().map(cells))
}

pub fn change(ratio: f64) -> String {
    format!("{:+.0}%", (ratio - 1.0) * 100.0)
}
