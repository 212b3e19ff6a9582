//! The failures that a capability's documents list.

use super::Entry;
use crate::model::{Case, Code, Expected};

impl Entry {
    /// What the framework may refuse a call for, and what the cases show of the handler's own, by HTTP status.
    pub fn known_failures(&self, cases: &[Case], needs_token: bool) -> Vec<Code> {
        let is_known = |code: &Code| match code {
            Code::InvalidInput => true,
            Code::Unauthenticated | Code::Forbidden if needs_token => true,
            Code::InputRequired if cases.iter().any(|case| !case.answers.is_empty()) => true,
            Code::Timeout if self.timeout.is_some() => true,
            _ => cases.iter().any(|case| matches!(case.expected, Expected::Fails(failure) if failure == *code)),
        };
        Code::ALL.iter().copied().filter(is_known).collect()
    }
}
