//! A server process, and a bare HTTP client for it.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use onefold::tokio;
use onefold::tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufStream};
use onefold::tokio::net::{TcpSocket, TcpStream};
use onefold::tokio::task::JoinSet;

use crate::Result;

/// An allocation past this ends the server. Most of it is reserved by threads and by malloc, and never used.
const ADDRESS_SPACE_KIB: usize = 2 << 20;

pub type Connection = BufStream<TcpStream>;

pub struct Server {
    child: Child,
    address: String,
    log: Option<BufReader<ChildStderr>>,
}

impl Server {
    /// Nobody reads its log until [`Self::discard_log`].
    pub fn start(flags: &str) -> Result<Self> {
        let script = format!(r#"ulimit -v {ADDRESS_SPACE_KIB} && exec "$0" serve --bind 127.0.0.1:0 {flags}"#);
        let mut command = Command::new("sh");
        command.args(["-c", &script]).arg(std::env::current_exe()?).stderr(Stdio::piped());
        let mut child = command.env("RUST_BACKTRACE", "0").env("TOKIO_WORKER_THREADS", "2").spawn()?;
        let (mut log, mut first) = (BufReader::new(child.stderr.take().ok_or("no stderr")?), String::new());
        log.read_line(&mut first)?;
        Ok(Self { child, address: first.trim().trim_start_matches("listening on http://").into(), log: Some(log) })
    }

    pub fn discard_log(&mut self) {
        if let Some(mut log) = self.log.take() {
            std::thread::spawn(move || std::io::copy(&mut log, &mut std::io::sink()));
        }
    }

    /// `VmRSS` is the resident memory now, and `VmHWM` its peak.
    pub fn mib(&self, field: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix(field)).ok_or("the server has ended")?;
        Ok(line.trim_start_matches(':').trim().trim_end_matches(" kB").parse::<f64>()? / 1024.0)
    }

    pub async fn connect(&self) -> Result<Connection> {
        Ok(BufStream::new(TcpStream::connect(&self.address).await?))
    }

    /// Connects from another loopback address, which makes it another caller.
    pub async fn connect_as_other(&self) -> Result<Connection> {
        let socket = TcpSocket::new_v4()?;
        socket.bind("127.0.0.2:0".parse()?)?;
        Ok(BufStream::new(socket.connect(self.address.parse()?).await?))
    }

    /// Runs `client` on so many connections at once, and gives what each returned.
    pub async fn load<T: Send + 'static, F>(
        &self,
        connections: usize,
        client: impl Fn(usize, Connection) -> F,
    ) -> Result<Vec<T>>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let mut clients = JoinSet::new();
        for number in 0..connections {
            clients.spawn(client(number, self.connect().await?));
        }
        tokio::time::timeout(Duration::from_mins(20), clients.join_all()).await?.into_iter().collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _already_gone = (self.child.kill(), self.child.wait());
    }
}

/// `line` is the method and the path. It may go on with further header lines.
pub fn head(line: &str, length: usize) -> String {
    let (line, more) = line.split_at(line.find("\r\n").unwrap_or(line.len()));
    let headers = "host: localhost\r\ncontent-type: application/json\r\naccept: application/json, text/event-stream";
    format!("{line} HTTP/1.1{more}\r\n{headers}\r\ncontent-length: {length}\r\n\r\n")
}

/// Sends a request, and returns the status and the head of the response.
pub async fn begin(stream: &mut Connection, line: &str, body: &str) -> Result<(u16, String)> {
    stream.write_all((head(line, body.len()) + body).as_bytes()).await?;
    stream.flush().await?;
    let mut head = String::new();
    while stream.read_line(&mut head).await? > 2 {}
    Ok((head.split(' ').nth(1).ok_or("the connection closed")?.parse()?, head))
}

/// Sends a request, reads the whole response, and returns its status.
pub async fn send(stream: &mut Connection, line: &str, body: &str) -> Result<u16> {
    let (status, mut response) = begin(stream, line, body).await?;
    let length =
        response.lines().find_map(|header| header.strip_prefix("content-length: ")).map_or(Ok(0), str::parse)?;
    stream.read_exact(&mut vec![0; length]).await?;
    let is_chunked = response.contains("transfer-encoding: chunked");
    while is_chunked && !response.ends_with("\r\n0\r\n\r\n") && stream.read_line(&mut response).await? > 0 {}
    Ok(status)
}
