//! The log of `serve` and `mcp`, on stderr.

use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt, registry};

use crate::model::{LogFormat, Settings};

/// Starts logging. Does nothing if the program already has a `tracing` subscriber.
pub fn start(settings: &Settings) {
    let lines = fmt::layer().with_writer(std::io::stderr).with_ansi(false).log_internal_errors(false);
    let lines = match settings.log_format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    // At `warn`, rmcp repeats our failures. At more verbose levels, it logs whole requests, including tokens.
    let filter = Targets::new().with_default(settings.log_level).with_target("rmcp", LevelFilter::from(Level::ERROR));
    if registry().with(lines).with(filter).try_init().is_ok() && settings.log_format == LogFormat::Json {
        // Log panics as JSON too. The default hook would write plain text into the JSON log.
        std::panic::set_hook(Box::new(|panic| tracing::error!(target: "onefold", "{panic}")));
    }
}
