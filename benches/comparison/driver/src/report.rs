//! The figures, as Markdown tables and as a chart.

use crate::measure::Sample;
use crate::rows::Row;

pub type Measured<'a> = (&'a Row, &'a [[Sample; 2]]);

type Figure = fn(&Sample) -> Option<f64>;

/// Both sides' figures in the rounds whose ratios are the lower quartile, the median and the upper quartile. Ratios are
/// taken within a round, since the machine's speed wanders between them.
fn quartiles(rounds: &[[Sample; 2]], figure: Figure) -> Option<[(f64, f64); 3]> {
    let mut pairs: Vec<_> = rounds.iter().filter_map(|[ours, theirs]| figure(ours).zip(figure(theirs))).collect();
    pairs.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
    let last = pairs.len().checked_sub(1)?;
    Some([last / 4, last.div_ceil(2), last - last / 4].map(|at| pairs[at]))
}

fn ratio(rounds: &[[Sample; 2]], figure: Figure) -> Option<[f64; 3]> {
    Some(quartiles(rounds, figure)?.map(|(ours, theirs)| ours / theirs))
}

fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 0.1].into_iter().filter(|&limit| value < limit).count();
    format!("{value:.decimals$}")
}

fn seconds(time: f64) -> String {
    let (size, unit) = [(1.0, "s"), (1e-3, "ms")].into_iter().find(|(size, _)| time >= *size).unwrap_or((1e-6, "µs"));
    format!("{} {unit}", figure(time / size))
}

fn shown(ratio: Option<[f64; 3]>) -> String {
    ratio
        .map(|[low, median, high]| format!("{} ±{:.0}%", figure(median), (high - low) / median * 50.0))
        .unwrap_or_default()
}

/// Both sides in the round that has the median ratio.
fn each(rounds: &[[Sample; 2]], figure: Figure, unit: fn(f64) -> String) -> String {
    quartiles(rounds, figure)
        .map(|[_, (ours, theirs), _]| format!("{} : {}", unit(ours), unit(theirs)))
        .unwrap_or_default()
}

/// The first columns are those of the cost. `cells` gives the others, which `heads` names.
fn markdown<const N: usize>(
    measured: &[Measured],
    heads: [&str; N],
    cells: fn(&[[Sample; 2]]) -> [String; N],
) -> String {
    let line = |(row, rounds): &Measured| {
        let (cost, both) = (ratio(rounds, |s| Some(s.cost)), each(rounds, |s| Some(s.cost), seconds));
        let verdict = |(goal, cost): (f64, [f64; 3])| {
            format!("{} {}", figure(goal), if cost[1] <= goal { "met" } else { "**missed**" })
        };
        let goal = row.goal.zip(cost).map(verdict).unwrap_or_default();
        format!("| {} | {both} | {} | {goal} | {} |\n", row.title, shown(cost), cells(rounds).join(" | "))
    };
    let head = format!(
        "| Comparison | Cost of each | Cost | Goal, at most | {} |\n|---|{}\n",
        heads.join(" | "),
        "--:|".repeat(N + 3)
    );
    if measured.is_empty() { String::new() } else { head + &measured.iter().map(line).collect::<String>() + "\n" }
}

pub fn table(measured: &[Measured]) -> String {
    markdown(measured, ["Throughput", "p99", "Memory"], |rounds| {
        [ratio(rounds, |s| s.per_second), ratio(rounds, |s| s.p99), ratio(rounds, |s| s.memory)].map(shown)
    })
}

pub fn transfer_table(measured: &[Measured]) -> String {
    markdown(measured, ["Throughput", "First byte of each", "Memory of each", "Memory"], |rounds| {
        [
            shown(ratio(rounds, |s| s.per_second)),
            each(rounds, |s| s.first_byte, seconds),
            each(rounds, |s| s.memory, |bytes| format!("{} MiB", figure(bytes / f64::from(1 << 20)))),
            shown(ratio(rounds, |s| s.memory)),
        ]
    })
}

pub fn job_table(measured: &[Measured]) -> String {
    markdown(measured, ["Jobs a second of each", "Jobs a second"], |rounds| {
        [each(rounds, |s| s.per_second, figure), shown(ratio(rounds, |s| s.per_second))]
    })
}

/// Bars on a scale of doublings, to the right of the peer where Onefold is faster.
pub fn chart(measured: &[Measured]) -> String {
    const PITCH: usize = 26;
    let x = |speed: f64| 370.0 + speed.log2() * 48.0;
    let against_peers = measured.iter().filter(|(row, _)| row.is_against_a_peer());
    let bars: Vec<_> = against_peers
        .filter_map(|(row, rounds)| Some((row, ratio(rounds, |s| Some(s.cost))?.map(f64::recip))))
        .collect();
    let bottom = 48 + bars.len() * PITCH;
    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 {}" font-family="sans-serif" font-size="13" role="img">"#, bottom + 30),
        "<title>Onefold's calls per CPU second, as a multiple of each peer's</title>".into(),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        r#"<text x="16" y="26" font-weight="bold">Onefold's calls per CPU second, as a multiple of the peer's (whiskers: quartiles)</text>"#.into(),
    ];
    for speed in [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0] {
        let (x, color) = (x(speed), if speed == 1.0 { "#333" } else { "#e2e2e2" });
        lines.push(format!(r#"<path d="M{x} 44V{bottom}" stroke="{color}"/>"#));
        lines.push(format!(r##"<text x="{x}" y="{}" text-anchor="middle" fill="#555">{speed}×</text>"##, bottom + 18));
    }
    for (at, (row, [high, median, low])) in bars.into_iter().enumerate() {
        let (y, color) = (48 + at * PITCH + PITCH / 2, if median < 1.0 { "#d9822b" } else { "#3b7dd8" });
        lines.extend([
            format!(r#"<text x="16" y="{y}" dy="4">{}</text>"#, row.title),
            format!(r#"<path d="M{} {y}H{:.1}" stroke="{color}" stroke-width="16"/>"#, x(1.0), x(median)),
            format!(r##"<path d="M{:.1} {y}H{:.1}" stroke="#111"/>"##, x(low), x(high)),
            format!(r#"<text x="{:.1}" y="{y}" dy="4">{}×</text>"#, x(high.max(1.0)) + 6.0, figure(median)),
        ]);
    }
    lines.join("\n") + "\n</svg>\n"
}
