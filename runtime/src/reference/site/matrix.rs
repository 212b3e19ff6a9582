//! The benchmark matrix, and a chart of the timings if there are any.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::{SiteContext, parts};
use crate::model::Surface;
use crate::reference::{coverage, facts};
use crate::registry::Entry;
use crate::targets::results::{Results, Timing, readable_time};

pub(super) fn page(site: &SiteContext) -> Markup {
    html! {
        article.page {
            p.eyebrow { "API reference" }
            h1 { "Benchmark matrix" }
            p.lead { "Each case of a capability is a benchmark target, at the dispatcher and on every surface that exposes it. The number after × counts them." }
            @if let Some(results) = site.reference.results { (timings(site, results)) }
            section {
                (parts::heading("coverage", "Coverage"))
                dl.facts.legend { @for (state, meaning) in coverage::LEGEND { dt { (parts::state(state)) } dd { (parts::prose(meaning)) } } }
                table.coverage {
                    thead { tr { th { "Capability" } @for surface in Surface::ALL { th { (surface) } } th { "Why" } } }
                    tbody { @for entry in &site.listed { (coverage(site, entry)) } }
                }
            }
        }
    }
}

fn coverage(site: &SiteContext, entry: &Entry) -> Markup {
    let cells = coverage::of(site.reference, entry);
    let reasons: BTreeSet<_> =
        cells.iter().filter(|it| !it.reason.is_empty()).map(|it| (it.state, &it.reason)).collect();
    html! {
        tr {
            td.wide { a.name href={ (parts::href(entry)) "#targets" } { (entry.id) } }
            @for cell in &cells {
                td.whole data-label=(cell.surface) {
                    (parts::state(cell.state))
                    @if !cell.cases.is_empty() { " " span.faint { "× " (cell.cases.len()) } }
                }
            }
            td.wide.faint { @for (state, reason) in reasons { (parts::prose(&format!("{state}: {reason}"))) } }
        }
    }
}

fn timings(site: &SiteContext, results: &Results) -> Markup {
    let scale = Scale::of(&results.targets);
    html! {
        section {
            (parts::heading("timings", "Timings"))
            p {
                (facts::machine(results)) " A dot is the median and its line reaches the 99th percentile, on a "
                "logarithmic scale. A target that waits spends most of its time off the processor, as on a disk."
            }
            table.timings {
                thead { tr {
                    th { "Target" }
                    th.chart { svg height="16" aria-label="Time" role="img" {
                        @for nanos in scale.ticks() {
                            text x=(scale.at(nanos)) y="12" text-anchor="middle" { (readable_time(nanos).replace(".00", "").replace(".0", "")) }
                        }
                    } }
                    @for title in ["Median", "p99", "Over direct", "Calls/s"] { th.number { (title) } }
                } }
                @for entry in &site.listed {
                    @for same_case in site.reference.timings(entry).chunk_by(|a, b| a.case == b.case) {
                        tbody {
                            tr { th colspan="6" scope="rowgroup" {
                                a.name href=(parts::href(entry)) { (entry.id) } span.faint { " / " (same_case[0].case) }
                            } }
                            @for timing in same_case { (row(timing, &scale)) }
                        }
                    }
                }
            }
        }
    }
}

fn row(timing: &Timing, scale: &Scale) -> Markup {
    let (median, p99) = (scale.at(timing.median_ns), scale.at(timing.p99_ns));
    html! {
        tr {
            td.whole.wide { (timing.transport) @if timing.waits { " " span.badge { "waits" } } }
            td.chart { svg.(timing.transport) height="26" aria-hidden="true" {
                @for nanos in scale.ticks() { line.grid x1=(scale.at(nanos)) x2=(scale.at(nanos)) y1="0" y2="26" {} }
                line.tail x1=(median) x2=(p99) y1="13" y2="13" {}
                circle cx=(median) cy="13" r="5" {}
            } }
            td.number data-label="Median" { (readable_time(timing.median_ns)) }
            td.number data-label="p99" { (readable_time(timing.p99_ns)) }
            td.number data-label="Over direct" { @if let Some(nanos) = timing.over_direct_ns { (if nanos < 0 { "−" } else { "+" }) (readable_time(nanos.unsigned_abs())) } }
            td.number data-label="Calls/s" { (format!("{:.0}", timing.per_second)) }
        }
    }
}

/// A logarithmic scale. All times lie between 10^`low` and 10^`high` nanoseconds.
struct Scale {
    low: u32,
    high: u32,
}

impl Scale {
    fn of(timings: &[Timing]) -> Self {
        let powers =
            || timings.iter().flat_map(|timing| [timing.median_ns, timing.p99_ns]).map(|nanos| nanos.max(1).ilog10());
        Self { low: powers().min().unwrap_or(0), high: powers().max().unwrap_or(0) + 1 }
    }

    fn ticks(&self) -> impl Iterator<Item = u64> {
        (self.low..=self.high).filter_map(|power| 10u64.checked_pow(power))
    }

    /// The horizontal position of a time in the chart, leaving room for a label at each end.
    fn at(&self, nanos: u64) -> String {
        let share = ((nanos.max(1) as f64).log10() - f64::from(self.low)) / f64::from(self.high - self.low);
        format!("{:.1}%", 6.0 + 88.0 * share)
    }
}
