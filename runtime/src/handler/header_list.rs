//! The headers that a call adds to its HTTP response.

use http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, SET_COOKIE, TRANSFER_ENCODING};
use http::{HeaderName, HeaderValue};

use super::RequestId;

/// Most replies have no headers, and an empty list is much smaller than an empty `HeaderMap`.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeaderList(pub Vec<(HeaderName, HeaderValue)>);

impl HeaderList {
    /// Whether only Onefold may write this header.
    pub fn is_reserved(name: &HeaderName) -> bool {
        [CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING, RequestId::HEADER].contains(name)
    }

    /// Replaces an earlier value. Cookies add up instead, because each needs a line of its own.
    pub fn set(&mut self, name: HeaderName, value: HeaderValue) {
        self.0.retain(|(earlier, _)| *earlier != name || name == SET_COOKIE);
        self.0.push((name, value));
    }

    pub fn set_all(&mut self, later: Self) {
        later.0.into_iter().for_each(|(name, value)| self.set(name, value));
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|(name, value)| name.as_str().len() + value.len()).sum()
    }
}
