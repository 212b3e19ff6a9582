//! What a client sends with a call, apart from its input.

use std::sync::Arc;

use crate::handler::Observer;
use crate::model::{Answers, Attachments, Case};

#[derive(Clone, Default)]
pub struct Extras {
    pub answers: Answers,
    pub idempotency_key: Option<Arc<str>>,
    /// The files for which the input has placeholders.
    pub uploads: Attachments,
    /// Gets the progress and the log messages.
    pub observer: Option<Arc<dyn Observer>>,
    /// How many items of a stream a tool is to return.
    pub max_items: Option<usize>,
}

impl Extras {
    pub fn of(case: &Case) -> Self {
        Self { answers: case.answers.clone(), max_items: case.take, ..Self::default() }
    }
}
