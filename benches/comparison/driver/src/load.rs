//! Keeps a server busy from one thread, and checks every answer.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::process::Server;
use crate::wire::{Exchange, Transport};

const CONNECTIONS: usize = 16;
const IN_FLIGHT_ON_STDIO: usize = 64;

pub struct Load {
    exchange: Exchange,
    /// The last answer that was parsed and found right. The same bytes need no second look.
    known: Vec<u8>,
    sockets: Vec<BufReader<TcpStream>>,
    next_id: u64,
}

impl Load {
    pub fn on(server: &Server, exchange: Exchange) -> Result<Self> {
        let connect = |_| {
            let socket = TcpStream::connect(&server.address)?;
            socket.set_nodelay(true)?;
            socket.set_read_timeout(Some(Duration::from_secs(60)))?;
            Ok(BufReader::with_capacity(1 << 16, socket))
        };
        let sockets =
            (0..if exchange.0 == Transport::Stdio { 0 } else { CONNECTIONS }).map(connect).collect::<Result<_>>()?;
        Ok(Self { exchange, known: Vec::new(), sockets, next_id: 0 })
    }

    /// Sends calls while `goes_on` says so of the number sent, and gives how long each took.
    pub fn run(&mut self, server: &mut Server, goes_on: &dyn Fn(usize) -> bool) -> Result<Vec<Duration>> {
        if self.sockets.is_empty() { self.on_stdio(server, goes_on) } else { self.on_sockets(&server.address, goes_on) }
    }

    fn on_sockets(&mut self, host: &str, goes_on: &dyn Fn(usize) -> bool) -> Result<Vec<Duration>> {
        let (request, mut body) = (self.exchange.http_request(host), Vec::new());
        let (mut waiting, mut sent, mut latencies) = ([None::<Instant>; CONNECTIONS], 0, Vec::new());
        while goes_on(sent) || latencies.len() < sent {
            for (at, since) in waiting.iter_mut().enumerate() {
                if let Some(since) = since.take() {
                    read_body(&mut self.sockets[at], &mut body)?;
                    latencies.push(since.elapsed());
                    self.check(&body)?;
                }
                if goes_on(sent) {
                    (*since, sent) = (Some(Instant::now()), sent + 1);
                    self.sockets[at].get_mut().write_all(&request)?;
                }
            }
        }
        Ok(latencies)
    }

    fn on_stdio(&mut self, server: &mut Server, goes_on: &dyn Fn(usize) -> bool) -> Result<Vec<Duration>> {
        let (input, output) =
            server.child.stdin.as_mut().zip(server.child.stdout.as_mut()).context("both are piped")?;
        let (tail, mut output) = (self.exchange.message_tail(), BufReader::with_capacity(1 << 16, output));
        let (mut waiting, mut latencies, mut line) = (HashMap::new(), Vec::new(), String::new());
        loop {
            // Refilling only when no answer is left to read sends the calls in batches, as a busy client does.
            if output.buffer().is_empty() {
                let mut batch = Vec::new();
                while waiting.len() < IN_FLIGHT_ON_STDIO && goes_on(latencies.len() + waiting.len()) {
                    self.next_id += 1;
                    writeln!(batch, r#"{{"id":{}{tail}"#, self.next_id)?;
                    waiting.insert(self.next_id, Instant::now());
                    if batch.len() >= 1 << 16 {
                        input.write_all(&std::mem::take(&mut batch))?;
                    }
                }
                input.write_all(&batch)?;
            }
            if waiting.is_empty() {
                return Ok(latencies);
            }
            line.clear();
            output.read_line(&mut line)?;
            let digits = line.find(r#""id":"#).with_context(|| format!("an answer with no id: {line:?}"))? + 5;
            let digits = digits..digits + line[digits..].bytes().take_while(u8::is_ascii_digit).count();
            let since = waiting.remove(&line[digits.clone()].parse()?).context("an answer to no call")?;
            latencies.push(since.elapsed());
            line.replace_range(digits, "0");
            self.check(line.as_bytes())?;
        }
    }

    fn check(&mut self, answer: &[u8]) -> Result<()> {
        if answer.is_empty() || answer != self.known {
            self.exchange.check(answer)?;
            self.known = answer.into();
        }
        Ok(())
    }
}

fn read_body(socket: &mut BufReader<TcpStream>, body: &mut Vec<u8>) -> Result<()> {
    body.clear();
    while !body.ends_with(b"\r\n\r\n") {
        ensure!(socket.read_until(b'\n', body)? > 0, "the server closed the connection");
    }
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut response = httparse::Response::new(&mut headers);
    response.parse(body)?;
    let length = response.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
    let (status, length) = (response.code, str::from_utf8(length.context("an answer with no length")?.value)?.parse()?);
    body.resize(length, 0);
    socket.read_exact(body)?;
    ensure!(status == Some(200), "the status {status:?}: {}", String::from_utf8_lossy(body));
    Ok(())
}
