//! Chooses the format of a stream from the `Accept` header, as RFC 9110 defines it in section 12.5.1.

use std::cmp::Reverse;

use http::HeaderMap;
use http::header::ACCEPT;

use crate::binding::ItemFormat;

/// The best format, and its media type. A request that accepts none gets the first, which the RFC allows.
pub fn item_format(headers: &HeaderMap) -> (&'static str, ItemFormat) {
    let lines = headers.get_all(ACCEPT).iter().filter_map(|line| line.to_str().ok());
    let ranges: Vec<_> = lines.flat_map(|line| line.split(',')).map(weighted).collect();
    let rank = |media_type: &str| {
        let matching = ranges.iter().enumerate().filter_map(|(position, &(range, weight))| {
            Some((precision(range, media_type)?, Reverse(position), weight))
        });
        let (precision, position, weight) = matching.max()?;
        (weight > 0).then_some((weight, precision, position))
    };
    let best = ItemFormat::ALL.into_iter().min_by_key(|(media_type, _)| Reverse(rank(media_type)));
    best.unwrap_or(ItemFormat::ALL[0])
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
