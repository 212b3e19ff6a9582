//! The operation as its peers would serve it, each at its best.

use axum::Router;
use axum::serve::ListenerExt;

/// Serves on a free loopback port, and says which as Onefold does.
pub async fn serve(router: Router) -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("listening on http://{}", listener.local_addr()?);
    axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
}

pub fn is_on_stdio() -> bool {
    std::env::args().nth(1).is_some_and(|command| command == "mcp")
}
