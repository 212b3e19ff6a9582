//! Handles Ctrl-C. The first one signals the running call to cancel, and any other ends the process.

use std::io;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio_util::sync::CancellationToken;

use super::streams::write_stderr;
use crate::model::Code;
use crate::text::Screen;

type Reaction = Box<dyn FnOnce() + Send>;

#[derive(Clone, Default)]
pub struct Interrupt(Arc<Mutex<Option<Reaction>>>);

impl Interrupt {
    /// Installs the signal handler before it returns, so that no call starts without it.
    ///
    /// A process cannot restore the default handler. So the listener stays, and ends the process if no call is running.
    /// Later calls share the listener for as long as its tokio runtime lives.
    pub fn listen() -> io::Result<Self> {
        static LISTENING: Mutex<Weak<Mutex<Option<Reaction>>>> = Mutex::new(Weak::new());
        let mut listening = LISTENING.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(listener) = listening.upgrade() {
            return Ok(Self(listener));
        }
        #[cfg(unix)]
        let mut signal = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
        #[cfg(windows)]
        let mut signal = tokio::signal::windows::ctrl_c()?;
        let interrupt = Self::default();
        *listening = Arc::downgrade(&interrupt.0);
        let listener = interrupt.clone();
        tokio::spawn(async move {
            while signal.recv().await.is_some() {
                match listener.replace(None) {
                    Some(react) => react(),
                    None => {
                        write_stderr(if Screen::stderr().is_terminal() { "\n" } else { "" });
                        std::process::exit(Code::Cancelled.exit_code().into());
                    }
                }
            }
        });
        Ok(interrupt)
    }

    /// Runs `work`. The first Ctrl-C during that time calls `on_interrupt` and cancels `token`.
    pub async fn during<T>(
        &self,
        token: &CancellationToken,
        on_interrupt: impl FnOnce() + Send + 'static,
        work: impl Future<Output = T>,
    ) -> T {
        let token = token.clone();
        self.replace(Some(Box::new(move || {
            on_interrupt();
            token.cancel();
        })));
        let result = work.await;
        self.replace(None);
        result
    }

    fn replace(&self, reaction: Option<Reaction>) -> Option<Reaction> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), reaction)
    }
}
