//! Reads the body of an upload piece by piece, on demand.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use bytes::Bytes;
use futures_util::stream::{self, Fuse};
use futures_util::{StreamExt, TryStreamExt};
use tokio::runtime::Handle;
use tokio::time::{Instant, timeout, timeout_at};

use super::body_rules::{broke_off, too_slow};
use crate::handler::TransferClock;
use crate::model::running::server_stops;
use crate::model::{Chunks, Error, Settings};

/// A frame of this size shows a fast client. Its next frames are joined to it, because each piece costs a plain `fn`
/// two thread switches.
const LARGE_FRAME_BYTES: usize = 32 << 10;
const JOINED_BYTES: usize = 512 << 10;
const JOIN_TIME: Duration = Duration::from_millis(2);

/// Each piece may take `--body-timeout`, and the call's default deadline starts again after each.
pub fn arriving(body: Body, settings: &Settings, clock: Arc<TransferClock>) -> Chunks {
    let stalled = too_slow("the upload sent nothing for", settings);
    let (arrival, runtime) = (
        Arrival { body: body.into_data_stream().fuse(), clock, max_silence: settings.body_timeout, stalled },
        Handle::current(),
    );
    Chunks::of_stream(stream::try_unfold(arrival, move |mut arrival| {
        let piece = runtime.spawn(async move { Ok(arrival.next_piece().await?.map(|piece| (piece, arrival))) });
        async { piece.await.map_err(|_| server_stops())? }
    }))
}

struct Arrival {
    body: Fuse<BodyDataStream>,
    clock: Arc<TransferClock>,
    max_silence: Duration,
    stalled: Error,
}

impl Arrival {
    async fn next_piece(&mut self) -> Result<Option<Bytes>, Error> {
        self.clock.restart_after(self.max_silence);
        let first = timeout(self.max_silence, self.next_frame()).await.map_err(|_| self.stalled.clone())??;
        self.clock.restart_after(Duration::ZERO);
        let Some(first) = first.as_ref().filter(|first| first.len() >= LARGE_FRAME_BYTES) else { return Ok(first) };
        let (mut joined, until) = (Vec::with_capacity(JOINED_BYTES), Instant::now() + JOIN_TIME);
        joined.extend_from_slice(first);
        while joined.len() + first.len() <= JOINED_BYTES
            && let Ok(frame) = timeout_at(until, self.next_frame()).await
            && let Some(frame) = frame?
        {
            joined.extend_from_slice(&frame);
        }
        Ok(Some(joined.into()))
    }

    async fn next_frame(&mut self) -> Result<Option<Bytes>, Error> {
        self.body.try_next().await.map_err(broke_off)
    }
}
