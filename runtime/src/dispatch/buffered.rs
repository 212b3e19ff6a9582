//! Counts the large messages in memory against `--max-buffered`.

use std::sync::Arc;

use bytes::Bytes;

use super::Quota;
use crate::model::Settings;

/// There is always room for two of the largest bodies, so that one caller can leave room for another.
pub fn buffer_quota(settings: &Settings) -> Arc<Quota> {
    Quota::new(settings.max_buffered.max(settings.max_body.saturating_mul(2)))
}

/// The same bytes, which keep `held` alive until their last slice is dropped.
pub fn holding(bytes: Bytes, held: impl Send + 'static) -> Bytes {
    Bytes::from_owner(Holding(bytes, held))
}

struct Holding<T>(Bytes, T);

impl<T> AsRef<[u8]> for Holding<T> {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
