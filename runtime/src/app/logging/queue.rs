//! The log's lines on their way to stderr. One thread writes them, so only that thread can block.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::line;
use crate::dispatch::count_dropped_log_line;
use crate::model::LogFormat;

/// While this much waits for stderr, new lines are dropped.
const MAX_QUEUED_BYTES: usize = 4 << 20;

/// How long the process waits at its exit for stderr to take the remaining lines.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

pub struct LogQueue {
    pub format: LogFormat,
    lines: mpsc::Sender<Box<str>>,
    /// Includes the line that is being written.
    queued_bytes: Arc<AtomicUsize>,
}

impl LogQueue {
    pub fn start(format: LogFormat) -> io::Result<Arc<Self>> {
        let ((lines, queued), queued_bytes) = (mpsc::channel::<Box<str>>(), Arc::new(AtomicUsize::new(0)));
        let queue = Self { format, lines, queued_bytes: queued_bytes.clone() };
        std::thread::Builder::new().name("log".into()).spawn(move || {
            for line in queued {
                io::stderr().write_all(line.as_bytes()).unwrap_or_else(|_| count_dropped_log_line());
                queued_bytes.fetch_sub(line.len(), Ordering::Release);
            }
        })?;
        Ok(Arc::new(queue))
    }

    pub fn push(&self, event: &str) {
        let line = line::fit_for_log(event, self.format).into_boxed_str();
        let add = |queued: usize| Some(queued + line.len()).filter(|&queued| queued <= MAX_QUEUED_BYTES);
        let has_room = self.queued_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok();
        if !has_room || self.lines.send(line).is_err() {
            count_dropped_log_line();
        }
    }

    pub fn flush(&self) {
        let started = Instant::now();
        while self.queued_bytes.load(Ordering::Acquire) > 0 && started.elapsed() < FLUSH_TIMEOUT {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// tracing-subscriber formats a whole event, and then writes it with one call.
impl Write for &LogQueue {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        self.push(&String::from_utf8_lossy(event));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
