//! Streams, uploads and downloads, on every surface.

mod command_line;
mod documents;
mod downloads;
mod lifetime;
mod streams;
mod tools;
mod uploads;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use tempfile::TempDir;

use crate::process::{Server, test_app};

/// A server whose files and temporary files are in a folder of their own.
fn with_folder(flags: &[&str]) -> (Server, TempDir) {
    let folder = TempDir::new().unwrap();
    let server = Server::of(
        test_app("transfers").env("FILES", folder.path()).env("TMPDIR", folder.path()).arg("serve").args(flags),
    );
    (server, folder)
}

fn file_count(folder: &TempDir) -> usize {
    folder.path().read_dir().unwrap().count()
}

/// Sends the head of a request. `headers` ends each of its lines with `\n`.
fn open(server: &Server, line: &str, headers: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    let head = format!("{line} HTTP/1.1\nhost: localhost\nconnection: close\n{headers}\n");
    stream.write_all(head.replace('\n', "\r\n").as_bytes()).unwrap();
    stream
}

#[track_caller]
fn read_until(stream: &mut impl Read, wanted: &str) -> String {
    let mut seen = Vec::new();
    while !seen.ends_with(wanted.as_bytes()) {
        let mut byte = [0];
        assert!(stream.read(&mut byte).unwrap() == 1, "{wanted:?} is not in {}", String::from_utf8_lossy(&seen));
        seen.extend(byte);
    }
    String::from_utf8(seen).unwrap()
}

const LAST_CHUNK: &str = "\r\n0\r\n\r\n";
