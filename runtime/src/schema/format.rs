//! The checks for the `format` keyword.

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

/// A string format: its description for error messages, and its check.
#[derive(Clone, Copy)]
pub struct TextFormat {
    pub expected: &'static str,
    pub fits: fn(&str) -> bool,
}

/// The formats that schemars puts on a plain `String`. Types such as `Uuid` and `DateTime` check themselves.
pub fn of_text(format: &str) -> Option<TextFormat> {
    let (expected, fits): (_, fn(&str) -> bool) = match format {
        "email" => ("an email address", is_email),
        "uri" => ("a URI with a scheme", is_uri),
        "ip" => ("an IP address", |text| text.parse::<IpAddr>().is_ok()),
        "ipv4" => ("an IPv4 address", |text| text.parse::<Ipv4Addr>().is_ok()),
        "ipv6" => ("an IPv6 address", |text| text.parse::<Ipv6Addr>().is_ok()),
        _ => return None,
    };
    Some(TextFormat { expected, fits })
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
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
            && !rest.contains(|c: char| c.is_whitespace() || c.is_control())
    })
}
