//! Chooses the store from the command line and the environment.

use std::env;
use std::path::{Path, PathBuf};

use crate::error::{PlanError, Result};
use crate::record::RecordKey;
use crate::store::PlanStore;

// The environment variables are read here and not by clap, so that any flag overrides both of them.
#[derive(clap::Args)]
#[command(next_help_heading = "Where the plan is")]
pub(crate) struct PlanArgs {
    /// The folder that contains `.ai/repo/project` [env: PLANNER_ROOT] [default: the nearest such folder at or above
    /// the current one, or else the current one]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Use a temporary copy of a small built-in plan
    #[arg(long)]
    sample: bool,
    /// Store the plan in PostgreSQL. This URL must not contain a password [env: PLANNER_DATABASE_URL]
    #[cfg(feature = "postgres")]
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
}

impl PlanArgs {
    pub fn open(self) -> Result<PlanStore> {
        // clap would miss a conflict between a flag before the subcommand and one after it.
        let chosen = usize::from(self.sample) + usize::from(self.root.is_some());
        #[cfg(feature = "postgres")]
        let chosen = chosen + usize::from(self.database_url.is_some());
        if chosen > 1 {
            return Err(PlanError::Invalid(
                "`--root`, `--sample` and `--database-url` each name a plan; give one".into(),
            ));
        }
        if self.sample {
            return PlanStore::sample();
        }
        #[cfg(feature = "postgres")]
        if self.root.is_none()
            && let Some(database) = database(self.database_url)?
        {
            return PlanStore::postgres(&database);
        }
        let root = self.root.or_else(|| variable("PLANNER_ROOT").map(PathBuf::from));
        Ok(PlanStore::files(root.map_or_else(nearest_root, Ok)?))
    }
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn nearest_root() -> Result<PathBuf> {
    let unknown = |error| PlanError::storage(format!("cannot tell the current folder: {error}; give `--root`"));
    let here = env::current_dir().map_err(unknown)?;
    Ok(here.ancestors().find(|folder| folder.join(RecordKey::FOLDER).is_dir()).map_or(here.clone(), Path::to_owned))
}

#[cfg(feature = "postgres")]
fn database(flag: Option<String>) -> Result<Option<crate::Database>> {
    let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
    let Some(url) = flag.clone().or_else(|| text("PLANNER_DATABASE_URL")) else { return Ok(None) };
    let database = crate::Database::from_url(&url)?;
    if flag.is_some() && database.has_password() {
        let advice = "set PLANNER_DATABASE_PASSWORD or PLANNER_DATABASE_PASSWORD_FILE instead";
        return Err(PlanError::Invalid(format!(
            "`--database-url` holds a password that other users can see; {advice}"
        )));
    }
    let unreadable = |error| PlanError::Invalid(format!("cannot read PLANNER_DATABASE_PASSWORD_FILE: {error}"));
    let in_file =
        variable("PLANNER_DATABASE_PASSWORD_FILE").map(std::fs::read_to_string).transpose().map_err(unreadable)?;
    let in_file = in_file.map(|text| text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned());
    Ok(Some(match in_file.or_else(|| text("PLANNER_DATABASE_PASSWORD")) {
        Some(password) => database.with_password(&password),
        None => database,
    }))
}
