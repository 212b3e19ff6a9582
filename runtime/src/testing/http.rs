//! Drives the HTTP surface over a loopback socket.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::body::Body;
use futures_util::TryStreamExt;
use http::header::{ACCEPT, CONTENT_DISPOSITION, CONTENT_TYPE, HOST};
use http::{HeaderValue, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio::net::{TcpListener, TcpStream};

use super::probe::{Event, Probe};
use super::{CallResult, DriverError};
use crate::binding::{HttpOutput, PROBLEM_JSON, ProblemDocument};
use crate::dispatch::{Dispatcher, Gathered, MAX_GATHERED_BYTES};
use crate::model::{Caller, Case, Chunks, Error, File};
use crate::registry::Entry;
use crate::remote::request::{self, Payload};
use crate::remote::{CallEvents, Extras};
use crate::server::{self, HttpServer, Paths};
use crate::targets;

pub struct HttpDriver {
    address: SocketAddr,
    connection: SendRequest<Body>,
}

impl HttpDriver {
    /// Starts a server, which stops with the dispatcher.
    pub async fn start(dispatcher: Arc<Dispatcher>, caller: Caller) -> Result<Self, DriverError> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, stop) = (listener.local_addr()?, dispatcher.stopping.clone().cancelled_owned());
        let server = HttpServer::trusting(dispatcher, caller)?;
        let paths = Paths::of(&server, None::<fn(_) -> _>);
        tokio::spawn(server::listen(listener, server, paths, stop));
        Ok(Self { address, connection: connect(address).await? })
    }

    pub async fn send(
        &mut self,
        entry: &Entry,
        case: &Case,
        probe: Option<&Arc<Probe>>,
    ) -> Result<CallResult, DriverError> {
        let Some(probe) = probe else { return self.round_trip(entry, case, None).await };
        // A job is not cancelled by a disconnect, but after its 202.
        if entry.job.is_some() {
            return self.round_trip(entry, case, Some(probe)).await;
        }
        if let Some(result) = probe.cancel.run_until_cancelled(self.round_trip(entry, case, Some(probe))).await {
            return result;
        }
        // Dropping the old connection closes it.
        self.connection = connect(self.address).await?;
        Ok(Err(Error::cancelled("the client disconnected")))
    }

    async fn round_trip(
        &mut self,
        entry: &Entry,
        case: &Case,
        probe: Option<&Probe>,
    ) -> Result<CallResult, DriverError> {
        let route = entry.route.ok_or_else(|| DriverError("it has no route".into()))?;
        let request = request::to_route(route, &entry.shape().fields, &targets::input_of(case)?, &Extras::of(case));
        let mut request = request.map_err(DriverError)?.map(|payload| match payload {
            Payload::Whole(bytes) => Body::from(bytes),
            Payload::Streamed(content) => Body::from_stream(content.into_stream()),
        });
        request.headers_mut().insert(HOST, HeaderValue::from_static("localhost"));
        if entry.streams() {
            // Only this format says why a stream has failed.
            request.headers_mut().insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        }
        if self.connection.ready().await.is_err() {
            self.connection = connect(self.address).await?;
        }

        request.headers_mut().extend(probe.map(|probe| probe.request_headers.clone()).unwrap_or_default());
        let (response, body) = self.connection.send_request(request).await?.into_parts();
        probe.inspect(|probe| probe.send(Event::Head(response.status, response.headers.clone())));
        if entry.streams() && response.status == entry.status() {
            let body = Chunks::of_stream(body.into_data_stream().map_err(|cause| Error::internal(cause.to_string())));
            let mut items = Gathered::new(MAX_GATHERED_BYTES, case.take);
            return Ok(items.read(CallEvents::new(body, entry.kind, None), Ok).await.and_then(|()| items.into_whole()));
        }
        let body = match Limited::new(body, if entry.shape().has_transfers { MAX_GATHERED_BYTES } else { usize::MAX })
            .collect()
            .await
        {
            Ok(whole) => whole.to_bytes(),
            Err(cause) => return Ok(Err(Error::internal(format!("the response cannot be read to its end: {cause}")))),
        };

        let header = |name| response.headers.get(name).map_or(Ok(""), HeaderValue::to_str);
        if header(CONTENT_TYPE)? == PROBLEM_JSON && !response.status.is_success() {
            return Ok(Err(serde_json::from_slice::<ProblemDocument>(&body)?.into_error()));
        }
        if response.status == StatusCode::NOT_MODIFIED {
            return Ok(Ok("null".into()));
        }
        if response.status != entry.status() {
            return Err(DriverError(format!("expected the status {}, got {}", entry.status(), response.status)));
        }
        Ok(Ok(match entry.shape().returns.http() {
            _ if entry.job.is_some() => body,
            HttpOutput::Empty if body.is_empty() => "null".into(),
            HttpOutput::File | HttpOutput::Download => {
                let name = header(CONTENT_DISPOSITION)?.split_once("UTF-8''").map(|(_, name)| percent_decode_str(name));
                let name = name.map(|name| name.decode_utf8_lossy().into());
                serde_json::to_vec(&File { name, ..File::new(header(CONTENT_TYPE)?, body) })?.into()
            }
            HttpOutput::Empty | HttpOutput::Json | HttpOutput::Items => body,
        }))
    }
}

async fn connect(address: SocketAddr) -> Result<SendRequest<Body>, DriverError> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let (sender, connection) = handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender)
}
