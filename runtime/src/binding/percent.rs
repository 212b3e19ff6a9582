//! The percent-encoding of a field's text in a URI.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::model::Error;

/// All characters except the unreserved ones of RFC 3986.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

pub fn decoded(name: &str, encoded: &str) -> Result<String, Error> {
    let text = percent_decode_str(encoded).decode_utf8();
    text.map(String::from).map_err(|_| Error::invalid_input(format!("`{name}`: its percent-encoding is not UTF-8")))
}
