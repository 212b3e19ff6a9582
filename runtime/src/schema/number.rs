//! JSON numbers, compared without rounding.

use std::cmp::Ordering;
use std::fmt;

use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Negative(i128),
    Whole(u128),
    /// A number that has a fraction, or does not fit in 128 bits.
    Float(f64),
}

impl Number {
    pub fn signed(value: i128) -> Self {
        u128::try_from(value).map_or(Self::Negative(value), Self::Whole)
    }

    /// Parses a JSON number literal. As in JSON Schema, `1.0` and `1e3` are integers.
    pub fn parse(literal: &str) -> Self {
        let integer = |digits: &str| digits.parse().map(Self::Whole).or(digits.parse().map(Self::signed)).ok();
        integer(literal)
            .or_else(|| integer(&integer_digits(literal)?))
            .unwrap_or_else(|| Self::Float(literal.parse().unwrap_or(f64::NAN)))
    }

    pub fn of(value: &Value) -> Option<Self> {
        value.as_number().map(|number| Self::parse(&number.to_string()))
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Float(_))
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Negative(value) => value as f64,
            Self::Whole(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    pub fn is_multiple_of(self, step: Self) -> bool {
        match (self, step) {
            (Self::Whole(value), Self::Whole(step)) => value.is_multiple_of(step),
            (Self::Negative(value), Self::Whole(step)) => value.unsigned_abs().is_multiple_of(step),
            _ => {
                // Allow for rounding: in floating point, 0.3 / 0.1 is not exactly 3.
                let times = self.to_f64() / step.to_f64();
                (times - times.round()).abs() <= times.abs() * 4.0 * f64::EPSILON
            }
        }
    }
}

/// The plain digits of a literal such as `1.50e2`, if it has no fraction.
fn integer_digits(literal: &str) -> Option<String> {
    let (mantissa, exponent) = literal.split_once(['e', 'E']).unwrap_or((literal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    if significant.trim_start_matches('-').is_empty() {
        return Some("0".into());
    }
    let zeros = exponent.parse::<i64>().ok()?.checked_add(whole.len() as i64 - significant.len() as i64)?;
    (0..40).contains(&zeros).then(|| significant.to_owned() + &"0".repeat(zeros as usize))
}

/// The same number with all its digits and no exponent, unless that would be very long.
pub fn without_exponent(literal: &str) -> Option<String> {
    let Some((mantissa, exponent)) = literal.split_once(['e', 'E']) else { return Some(literal.into()) };
    let (sign, mantissa) = mantissa.split_at(mantissa.starts_with('-').into());
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<isize>().ok().filter(|exponent| exponent.unsigned_abs() <= 64)?;
    let [before, after] =
        [-exponent, exponent - fraction.len() as isize].map(|count| "0".repeat(count.max(0) as usize));
    let digits = format!("{before}{whole}{fraction}{after}");
    let (whole, fraction) = digits.split_at(whole.len() + exponent.max(0) as usize);
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    Some(format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." }))
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.partial_cmp(b),
            (Self::Negative(a), Self::Negative(b)) => a.partial_cmp(b),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Negative(value) => value.fmt(f),
            Self::Whole(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
