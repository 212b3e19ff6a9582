//! The figures, as Markdown tables and as a chart.

use crate::measure::Sample;
use crate::rows::Row;

pub type Measured<'a> = (&'a Row, &'a [[Sample; 2]]);

/// The lower quartile, the median and the upper quartile.
fn quartiles(values: impl Iterator<Item = f64>) -> Option<[f64; 3]> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)? as f64;
    Some([0.25, 0.5, 0.75].map(|share| last * share).map(|at| {
        let (below, above) = (values[at.floor() as usize], values[at.ceil() as usize]);
        below + (above - below) * at.fract()
    }))
}

/// Ratios are taken within a round, since the machine's speed wanders between them.
fn ratio(rounds: &[[Sample; 2]], figure: fn(&Sample) -> Option<f64>) -> Option<[f64; 3]> {
    quartiles(rounds.iter().filter_map(|[ours, theirs]| Some(figure(ours)? / figure(theirs)?)))
}

fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 0.1].into_iter().filter(|&limit| value < limit).count();
    format!("{value:.decimals$}")
}

fn seconds(time: f64) -> String {
    let (size, unit) = [(1.0, "s"), (1e-3, "ms")].into_iter().find(|(size, _)| time >= *size).unwrap_or((1e-6, "µs"));
    format!("{} {unit}", figure(time / size))
}

pub fn table(measured: &[Measured]) -> String {
    let line = |(row, rounds): &Measured| {
        let shown = |ratio: Option<[f64; 3]>| {
            ratio
                .map(|[low, median, high]| format!("{} ±{:.0}%", figure(median), (high - low) / median * 50.0))
                .unwrap_or_default()
        };
        let cost = ratio(rounds, |sample| Some(sample.cost));
        let each = [0, 1].map(|side| {
            quartiles(rounds.iter().map(|round| round[side].cost)).map_or(String::new(), |all| seconds(all[1]))
        });
        let goal = row
            .goal
            .zip(cost)
            .map(|(goal, cost)| format!("{} {}", figure(goal), if cost[1] <= goal { "met" } else { "**missed**" }));
        let others =
            [ratio(rounds, |s| s.per_second), ratio(rounds, |s| s.p99), ratio(rounds, |s| s.memory)].map(shown);
        format!(
            "| {} | {} | {} | {} | {} |\n",
            row.title,
            each.join(" : "),
            shown(cost),
            goal.unwrap_or_default(),
            others.join(" | ")
        )
    };
    let head = "| Comparison | Cost of each | Cost | Goal, at most | Throughput | p99 | Memory |\n|---|--:|--:|--:|--:|--:|--:|\n";
    head.to_owned() + &measured.iter().map(line).collect::<String>()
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
