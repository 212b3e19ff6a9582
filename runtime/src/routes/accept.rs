//! Chooses the format of a response from the `Accept` header, as RFC 9110 defines it in section 12.5.1.

use std::cmp::Reverse;

use http::header::ACCEPT;
use http::{HeaderMap, HeaderValue};

use crate::binding::{CALL_EVENTS, ItemFormat};
use crate::handler::header;

const TEXT: &str = "text/plain";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Wanted {
    /// JSON, a file, or one of the formats of a stream.
    Data,
    /// What the subcommand would print.
    Text,
    CallEvents,
}

/// Many libraries list `text/plain` beside JSON by default, so it wins only if it is preferred to every other format.
pub fn wanted(headers: &HeaderMap) -> Wanted {
    match header(headers, &ACCEPT).map(HeaderValue::as_bytes) {
        None | Some(b"*/*" | b"application/json") => Wanted::Data,
        Some(accepted) if accepted == CALL_EVENTS.as_bytes() => Wanted::CallEvents,
        Some(_) => {
            let ranges = ranges(headers);
            let strength = |media_type| rank(&ranges, media_type).map(|(weight, precision, _)| (weight, precision));
            let is_best = ItemFormat::ALL.iter().all(|(other, _)| strength(other) < strength(TEXT));
            if is_best { Wanted::Text } else { Wanted::Data }
        }
    }
}

/// The best format, and its media type. A request that accepts none gets the first, which the RFC allows.
pub fn item_format(headers: &HeaderMap) -> (&'static str, ItemFormat) {
    let ranges = ranges(headers);
    let best = ItemFormat::ALL.into_iter().min_by_key(|(media_type, _)| Reverse(rank(&ranges, media_type)));
    best.unwrap_or(ItemFormat::ALL[0])
}

fn ranges(headers: &HeaderMap) -> Vec<(&str, u32)> {
    let lines = headers.get_all(ACCEPT).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(weighted).collect()
}

/// The weight, the precision and the position of the range that applies to a media type, if that is acceptable.
fn rank(ranges: &[(&str, u32)], media_type: &str) -> Option<(u32, u8, Reverse<usize>)> {
    let matching = ranges
        .iter()
        .enumerate()
        .filter_map(|(position, &(range, weight))| Some((precision(range, media_type)?, Reverse(position), weight)));
    let (precision, position, weight) = matching.max()?;
    (weight > 0).then_some((weight, precision, position))
}

/// A media range, and its `q` in thousandths.
fn weighted(element: &str) -> (&str, u32) {
    let mut pieces = element.split(';').map(str::trim);
    let range = pieces.next().unwrap_or_default();
    let weight = pieces.find_map(|piece| piece.strip_prefix(['q', 'Q'])?.strip_prefix('=')?.parse::<f32>().ok());
    (range, (weight.unwrap_or(1.0).clamp(0.0, 1.0) * 1000.0).round() as u32)
}

/// How many of the media type's two parts the range names, if it matches.
fn precision(range: &str, media_type: &str) -> Option<u8> {
    match range.split_once('/')? {
        ("*", "*") => Some(0),
        (kind, "*") => media_type.split('/').next()?.eq_ignore_ascii_case(kind).then_some(1),
        _ => range.eq_ignore_ascii_case(media_type).then_some(2),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weight_decides_and_then_precision_and_then_order() {
        for (accept, expected) in [
            ("", "application/json"),
            ("image/png", "application/json"),
            ("text/html,application/xml;q=0.9,*/*;q=0.8", "application/json"),
            ("*/*, Text/CSV", "text/csv"),
            ("text/*", "text/csv"),
            ("text/*, text/csv;q=0", "text/event-stream"),
            ("application/jsonl, application/json", "application/jsonl"),
            ("application/json;q=0.5, application/x-ndjson; charset=utf-8; q=0.6", "application/x-ndjson"),
        ] {
            let headers = HeaderMap::from_iter([(ACCEPT, accept.parse().unwrap())]);
            assert_eq!(item_format(&headers).0, expected, "{accept}");
        }
    }
}
