//! Copies a plan between a folder and the store. These capabilities take local paths, so they are only available on the
//! command line.

use std::path::PathBuf;

use onefold::capability;

use crate::store::Transferred;
use crate::{PlanError, PlanStore};

/// Copy the plan and ledger of a folder into the store, which has to be empty.
///
/// With `--database-url`, this copies a plan from files to PostgreSQL. Every record is copied byte for byte.
#[capability(cli = "plan import <folder>", stability = implemented, benchmark = waived("it needs an empty store"))]
pub fn import(
    plan: &PlanStore,
    /// The folder that contains `.ai/repo/project`.
    folder: PathBuf,
) -> Result<Transferred, PlanError> {
    PlanStore::files(folder).copy_to(plan)
}

/// Copy the store's plan and ledger into a folder that has no plan.
///
/// With `--database-url`, this copies a plan from PostgreSQL to files, for example as a backup.
#[capability(cli = "plan export <folder>", stability = implemented, benchmark = waived("it needs an empty folder"))]
pub fn export(
    plan: &PlanStore,
    /// The folder to create `.ai` in.
    folder: PathBuf,
) -> Result<Transferred, PlanError> {
    plan.copy_to(&PlanStore::files(folder))
}
