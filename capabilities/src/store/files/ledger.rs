//! Reads the ledger file one line at a time.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::de::IgnoredAny;

use super::io_errors::{none_if_missing, storage_error};
use super::paths::LEDGER;
use crate::error::Result;
use crate::record::{Id, PlanEvent};
use crate::store::backend::HistoryPage;

pub(super) fn history(root: &Path, issue: Option<&Id>, before: i64, limit: usize) -> Result<HistoryPage> {
    let (mut events, mut total) = (VecDeque::new(), 0);
    each_line(root, |position, line| {
        if let Some(event) = PlanEvent::from_line(line).filter(|event| issue.is_none_or(|id| event.issue == *id)) {
            total += 1;
            if position < before {
                events.push_front((position, event));
                events.truncate(limit);
            }
        }
    })?;
    Ok(HistoryPage { events: events.into(), total })
}

pub(super) fn last_issue_number(root: &Path) -> Result<i64> {
    let mut last = 0;
    each_line(root, |_, line| {
        last = last.max(PlanEvent::from_line(line).and_then(|event| event.issue.number()).unwrap_or(0))
    })?;
    Ok(last)
}

/// Returns every line that was written completely, including the lines of other tools.
pub(super) fn whole_lines(root: &Path) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    each_line(root, |_, line| lines.extend(serde_json::from_str::<IgnoredAny>(line).ok().map(|_| line.to_owned())))?;
    Ok(lines)
}

fn each_line(root: &Path, mut visit: impl FnMut(i64, &str)) -> Result<()> {
    let mut read = || -> io::Result<()> {
        let Some(file) = none_if_missing(File::open(root.join(LEDGER)))? else { return Ok(()) };
        for (position, line) in (1..).zip(BufReader::new(file).split(b'\n')) {
            visit(position, String::from_utf8_lossy(&line?).trim_start_matches('\u{feff}').trim_end());
        }
        Ok(())
    };
    read().map_err(storage_error("read", LEDGER))
}
