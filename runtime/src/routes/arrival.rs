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

/// A frame of this size shows a fast client. Its next frames are fetched with it, because each fetch costs a plain `fn`
/// two thread switches.
const LARGE_FRAME_BYTES: usize = 32 << 10;
const MAX_FRAMES: usize = 8;
const GATHER_TIME: Duration = Duration::from_millis(2);

/// Each piece may take `--body-timeout`, and the call's default deadline starts again after each.
pub fn arriving(body: Body, settings: &Settings, clock: Arc<TransferClock>) -> Chunks {
    let stalled = too_slow("the upload sent nothing for", settings);
    let (arrival, runtime) = (
        Arrival { body: body.into_data_stream().fuse(), clock, max_silence: settings.body_timeout, stalled },
        Handle::current(),
    );
    let fetches = stream::try_unfold(arrival, move |mut arrival| {
        let fetch =
            runtime.spawn(async move { Ok::<_, Error>(arrival.next_frames().await?.map(|frames| (frames, arrival))) });
        async { fetch.await.map_err(|_| server_stops())? }
    });
    Chunks::of_stream(fetches.map_ok(|frames| stream::iter(frames).map(Ok)).try_flatten())
}

struct Arrival {
    body: Fuse<BodyDataStream>,
    clock: Arc<TransferClock>,
    max_silence: Duration,
    stalled: Error,
}

impl Arrival {
    async fn next_frames(&mut self) -> Result<Option<Vec<Bytes>>, Error> {
        self.clock.restart_after(self.max_silence);
        let first = timeout(self.max_silence, self.next_frame()).await.map_err(|_| self.stalled.clone())??;
        self.clock.restart_after(Duration::ZERO);
        let Some(first) = first else { return Ok(None) };
        let (mut frames, until) = (vec![first], Instant::now() + GATHER_TIME);
        while frames[0].len() >= LARGE_FRAME_BYTES
            && frames.len() < MAX_FRAMES
            && let Ok(frame) = timeout_at(until, self.next_frame()).await
            && let Some(frame) = frame?
        {
            frames.push(frame);
        }
        Ok(Some(frames))
    }

    async fn next_frame(&mut self) -> Result<Option<Bytes>, Error> {
        self.body.try_next().await.map_err(broke_off)
    }
}
