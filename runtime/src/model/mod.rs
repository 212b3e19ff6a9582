//! What every other layer shares: errors, cases, callers, settings and doc comments.

mod caller;
mod capability;
mod case;
mod content;
mod error;
mod members;
mod page;
mod patch;
pub(crate) mod prose;
mod question;
mod settings;
pub(crate) mod versioned;

pub use caller::Caller;
pub use capability::{Capability, Kind, Stability, Surface};
pub use case::{Case, Cases};
pub use content::{Content, File, Messages};
pub use error::{Code, Error};
pub use page::{Cursor, Page};
pub use patch::Patch;
pub use question::Answer;
pub use settings::{LogFormat, Rate, Settings};

pub(crate) use capability::Hints;
pub(crate) use case::Expected;
pub(crate) use content::{Message, Part, Role};
pub(crate) use members::each_member;
pub(crate) use patch::PATCH_KEYWORD;
pub(crate) use question::{ANSWERS_META, Answers, Confirmation, JsonAnswer, Question, read_answers};
pub(crate) use settings::{MAX_DEPTH, Serving, TOKENS_VARIABLE};
