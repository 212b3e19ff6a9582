//! What Onefold knows about each value of the `format` keyword.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::number::Number;

/// The range of a Rust number type, by the format that schemars gives it.
pub fn range(format: &str) -> Option<(Number, Number)> {
    let signed = |bits: u32| (Number::Negative(i128::MIN >> (128 - bits)), Number::signed(i128::MAX >> (128 - bits)));
    let unsigned = |bits: u32| (Number::Whole(0), Number::Whole(u128::MAX >> (128 - bits)));
    let bits = |digits: &str| match digits {
        "" => Some(usize::BITS),
        _ => digits.parse().ok().filter(|bits| (8..=128).contains(bits)),
    };
    match format {
        // This is `f32::MAX` as it is printed, which is slightly larger than its exact value.
        "float" => Some((Number::Float(-3.402_823_5e38), Number::Float(3.402_823_5e38))),
        _ => match format.strip_prefix("uint") {
            Some(digits) => bits(digits).map(unsigned),
            None => bits(format.strip_prefix("int")?).map(signed),
        },
    }
}

/// How a message names a format of strings, and an example.
pub fn described(format: &str) -> Option<(&'static str, &'static str)> {
    Some(match format {
        "date" => ("a date", "2030-01-31"),
        "date-time" => ("a date and time with an offset (RFC 3339)", "2030-01-31T09:30:00Z"),
        "partial-date-time" => ("a date and time with no offset", "2030-01-31T09:30:00"),
        "zoned-date-time" => ("a date and time with a time zone", "2030-01-31T09:30:00+00:00[UTC]"),
        "time" => ("a time with an offset", "09:30:00Z"),
        "partial-time" => ("a time", "09:30:00"),
        "duration" => ("a duration (ISO 8601)", "PT1H30M"),
        "uuid" => ("a UUID", "123e4567-e89b-42d3-a456-426614174000"),
        "email" => ("an email address", "ada@example.com"),
        "uri" => ("a URI with a scheme", "https://example.com/"),
        "ip" => ("an IP address", "192.0.2.1"),
        "ipv4" => ("an IPv4 address", "192.0.2.1"),
        "ipv6" => ("an IPv6 address", "2001:db8::1"),
        _ => return None,
    })
}

/// A string format: its description for error messages, and its check.
#[derive(Clone, Copy)]
pub struct TextFormat {
    pub expected: &'static str,
    pub fits: fn(&str) -> bool,
}

/// The formats that schemars puts on a plain `String`. Types such as `Uuid` and `DateTime` check themselves.
pub fn of_text(format: &str) -> Option<TextFormat> {
    let fits: fn(&str) -> bool = match format {
        "email" => is_email,
        "uri" => is_uri,
        "ip" => |text| text.parse::<IpAddr>().is_ok(),
        "ipv4" => |text| text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => |text| text.parse::<Ipv6Addr>().is_ok(),
        _ => return None,
    };
    Some(TextFormat { expected: described(format)?.0, fits })
}

fn is_email(text: &str) -> bool {
    text.rsplit_once('@').is_some_and(|(local, domain)| {
        let is_word = |word: &str| !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || c == '@');
        let quoted = local.len() > 1 && local.starts_with('"') && local.ends_with('"');
        (quoted || local.split('.').all(is_word)) && domain.split('.').all(is_word)
    })
}

fn is_uri(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, rest)| {
        is_uri_scheme(scheme) && !rest.contains(|c: char| c.is_whitespace() || c.is_control())
    })
}

pub fn is_uri_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}
