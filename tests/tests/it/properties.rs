//! Runs the properties of the parsers on seeded changes to the fuzz targets' seeds.

use onefold_tests::properties;

const ROUNDS: usize = 3000;

const ODD_TOKENS: [&[u8]; 14] = [
    b"null",
    b"true",
    b"0",
    b"-1",
    b"256",
    b"1.0",
    b"1e400",
    b"18446744073709551616",
    b"[]",
    b"{}",
    b"\"\"",
    b"\"\\ud800\"",
    b"\xff",
    b"~",
];

/// Splits a seed at punctuation, so that changes often leave it well-formed.
fn tokens(seed: &str) -> Vec<&[u8]> {
    let is_punctuation = |byte: &u8| b"{}[],:/%?&= ".contains(byte);
    seed.as_bytes().chunk_by(|a, b| !is_punctuation(a) && !is_punctuation(b)).collect()
}

fn holds_for_changed_seeds(seeds: &str, property: fn(&[u8]) -> bool) {
    let (seeds, mut random): (Vec<_>, _) = (seeds.lines().map(tokens).collect(), fastrand::Rng::with_seed(14));
    let known: Vec<_> = seeds.iter().flatten().copied().filter(|token| token.len() > 1).chain(ODD_TOKENS).collect();
    let mut changed = || {
        let mut input = random.choice(&seeds).unwrap().clone();
        for _ in 0..random.usize(..3) {
            let (at, token) = (random.usize(..input.len()), *random.choice(&known).unwrap());
            let end = (at + random.usize(1..=4)).min(input.len());
            match random.u8(..6) {
                0 if end - at < input.len() => drop(input.drain(at..end)),
                1 => drop(input.splice(at..at, input[at..end].to_vec())),
                _ => input[at] = token,
            }
        }
        input.concat()
    };
    let accepted = (0..ROUNDS).filter(|_| property(&changed())).count();
    assert!((ROUNDS / 10..ROUNDS * 9 / 10).contains(&accepted), "{accepted} of {ROUNDS} were accepted");
}

#[test]
fn the_scan_and_the_slow_pass_agree() {
    holds_for_changed_seeds(include_str!("../../../fuzz/seeds/scanner"), properties::scanner);
}

#[test]
fn the_fast_path_answers_as_rmcp_does() {
    holds_for_changed_seeds(include_str!("../../../fuzz/seeds/fast_path"), properties::fast_path);
}

#[test]
fn text_passes_through_templates_unchanged() {
    holds_for_changed_seeds(include_str!("../../../fuzz/seeds/templates"), properties::templates);
}
