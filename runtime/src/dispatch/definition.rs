//! An app without its live state. This is enough to generate documents, run cases and create dispatchers.

use std::sync::Arc;

use super::Hooks;
use crate::model::Settings;
use crate::registry::Registry;

#[derive(Clone)]
pub(crate) struct AppDefinition {
    pub registry: Arc<Registry>,
    pub settings: Settings,
    pub hooks: Arc<Hooks>,
}
