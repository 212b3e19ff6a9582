//! What must hold for any bytes that reach one of Onefold's own parsers.
//!
//! Seeded tests and the fuzz targets call the same functions. Each panics if its property fails, and returns whether
//! the input was accepted.

mod client;
mod fast_path;
mod scanner;
mod templates;

pub use fast_path::fast_path;
pub use scanner::scanner;
pub use templates::templates;
