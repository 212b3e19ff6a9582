//! Reads a stream line by line, with a limit on the length of a line.

use std::io::{self, BufRead, BufReader, Read};

use bytes::Bytes;
use rmcp::model::RequestId;

use crate::mcp::wire::envelope::MessageHead;
use crate::mcp::wire::without_bom;

/// After a long line, the buffer shrinks to this size.
const MAX_KEPT_BYTES: usize = 256 << 10;

pub struct Lines<R> {
    input: BufReader<R>,
    line: Vec<u8>,
    max_bytes: usize,
}

pub enum InputLine {
    Whole(Bytes),
    /// The line is over the limit. If it is a request, this holds its id.
    TooLong(Option<RequestId>),
}

impl<R: Read> Lines<R> {
    pub fn new(input: R, max_bytes: usize) -> Self {
        Self { input: BufReader::with_capacity(64 << 10, input), line: Vec::new(), max_bytes }
    }

    /// Whether [`Self::next`] can return without blocking.
    pub fn has_next_ready(&self) -> bool {
        memchr::memchr(b'\n', self.input.buffer()).is_some()
    }

    pub fn next(&mut self) -> io::Result<Option<InputLine>> {
        self.line.clear();
        let with_ending = (self.max_bytes as u64).saturating_add(2);
        if self.input.by_ref().take(with_ending).read_until(b'\n', &mut self.line)? == 0 {
            return Ok(None);
        }
        let ended = self.line.ends_with(b"\n") || (self.line.len() as u64) < with_ending;
        if ended && self.line.trim_ascii_end().len() <= self.max_bytes {
            let message = Bytes::copy_from_slice(without_bom(&self.line).trim_ascii());
            self.line.clear();
            self.line.shrink_to(MAX_KEPT_BYTES);
            return Ok(Some(InputLine::Whole(message)));
        }
        // Search the rest of the line for the id. Some clients write it last, and keep waiting if the error has no id.
        let mut rest = RestOfLine { input: &mut self.input, ended };
        let searched = without_bom(&self.line).chain(rest.by_ref().take(64 << 20));
        let head = MessageHead::of(BufReader::new(searched));
        io::copy(&mut rest, &mut io::sink())?;
        Ok(Some(InputLine::TooLong(head.and_then(MessageHead::request_id))))
    }
}

struct RestOfLine<'a, R> {
    input: &'a mut BufReader<R>,
    ended: bool,
}

impl<R: Read> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let ready = self.input.fill_buf()?;
        let ready = &ready[..ready.len().min(buffer.len())];
        let end = ready.iter().position(|&byte| byte == b'\n');
        let count = end.map_or(ready.len(), |at| at + 1);
        buffer[..count].copy_from_slice(&ready[..count]);
        self.ended = end.is_some();
        self.input.consume(count);
        Ok(count)
    }
}
