//! Drives the HTTP surface over a loopback socket.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_DISPOSITION, CONTENT_TYPE, HOST};
use http::{HeaderValue, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio::net::{TcpListener, TcpStream};

use super::probe::{Event, Probe};
use super::{CallResult, DriverError, http_bodies};
use crate::binding::HttpOutput;
use crate::dispatch::{Dispatcher, MAX_GATHERED_BYTES};
use crate::model::{Caller, Case, Error, File};
use crate::registry::Entry;
use crate::routes::{ANSWERS, PROBLEM_JSON, ProblemDocument};
use crate::server::{self, HttpServer, Paths};
use crate::targets;

pub struct HttpDriver {
    address: SocketAddr,
    connection: SendRequest<Full<Bytes>>,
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
        let call = route.write(&entry.shape().fields, &targets::input_of(case)?).map_err(DriverError)?;
        let (media_type, body) = http_bodies::of_request(&call, &entry.shape().fields).unzip();
        let mut request = http::Request::builder().method(route.method).uri(call.target).header(HOST, "localhost");
        if let Some(media_type) = media_type {
            request = request.header(CONTENT_TYPE, media_type);
        }
        if entry.streams() {
            request = request.header(ACCEPT, "text/event-stream");
        }
        for (name, value) in call.headers {
            request = request.header(name, value);
        }
        if let Some(answers) = case.answers_header() {
            request = request.header(ANSWERS, answers);
        }
        if self.connection.ready().await.is_err() {
            self.connection = connect(self.address).await?;
        }
        let mut request = request.body(body.unwrap_or_default().into())?;
        request.headers_mut().extend(probe.map(|probe| probe.request_headers.clone()).unwrap_or_default());
        let (response, body) = self.connection.send_request(request).await?.into_parts();
        probe.inspect(|probe| probe.send(Event::Head(response.status, response.headers.clone())));
        if entry.streams() && response.status == entry.status() {
            return http_bodies::events(body, entry.kind, case).await;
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

async fn connect(address: SocketAddr) -> Result<SendRequest<Full<Bytes>>, DriverError> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let (sender, connection) = handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender)
}
