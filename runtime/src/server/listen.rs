//! Accepts connections until told to stop, and then drains them.

use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::Site;
use super::connection::converse;
use super::paths::Paths;
use crate::dispatch::Routes;

pub async fn listen(listener: TcpListener, site: Arc<Site>, own: &[Routes], stop: impl Future<Output = ()>) {
    let paths = Arc::new(Paths::of(&site, own));
    let (dispatcher, settings) = (&site.dispatcher, &site.dispatcher.settings);
    let places = Arc::new(Semaphore::new(settings.max_connections));
    let accept = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, peer)) => {
                    let connection = converse(stream, peer, paths.clone(), dispatcher.clone());
                    tokio::spawn(async move { (connection.await, place) });
                }
                // Most often the process is out of file descriptors, which passes as connections close.
                Err(cause) => {
                    tracing::warn!(target: "onefold", %cause, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    dispatcher.stopping.cancel();
    let drain = async {
        let _all_places = places.acquire_many(settings.max_connections as u32).await;
        dispatcher.drained().await;
    };
    if tokio::time::timeout(settings.drain_timeout, drain).await.is_err() {
        tracing::warn!(target: "onefold", "stopping with calls still running, at `--drain-timeout`");
    }
}
