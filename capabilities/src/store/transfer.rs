//! Copies a whole plan from one store to another, byte for byte.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::plan_store::PlanStore;
use crate::edit::Change;
use crate::error::{PlanError, Result};

/// What was copied.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Transferred {
    /// The number of records, counting the project, the milestones and the issues.
    pub records: usize,
    /// The number of ledger lines.
    pub events: usize,
}

impl PlanStore {
    /// Atomically copies every record's text and the ledger into a store that has no plan.
    pub(crate) fn copy_to(&self, target: &PlanStore) -> Result<Transferred> {
        let (plan, ledger) = self.backend.contents()?;
        if plan.documents.is_empty() {
            return Err(PlanError::NotFound(format!("`{}` holds no plan to copy", self.name())));
        }
        if let Some((key, _)) = plan.unreadable().next() {
            return Err(plan.damaged_error(key));
        }
        let has_events = target.history(None, None, 0)?.total > 0;
        target.backend.edit(&mut |existing, _| {
            if has_events || !existing.documents.is_empty() {
                let message = format!("`{}` already holds a plan or its ledger; copy into an empty one", target.name());
                return Err(PlanError::refused("not_empty", message, json!({ "records": existing.documents.len() })));
            }
            let records = plan.documents.iter().map(|(key, document)| (key.clone(), Some(document.clone())));
            Ok(Change { records: records.collect(), ledger: ledger.clone() })
        })?;
        Ok(Transferred { records: plan.documents.len(), events: ledger.len() })
    }
}
