//! The one small operation that every side serves: two fields in, eight strings out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What to look up.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Query {
    /// The name of the record.
    pub name: String,
    /// Labels to count.
    pub labels: Vec<String>,
}

/// What was found.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Record {
    name: String,
    labels: String,
    owner: String,
    status: String,
    region: String,
    created: String,
    updated: String,
    summary: String,
}

pub fn look_up(query: Query) -> Record {
    Record {
        name: query.name,
        labels: query.labels.len().to_string(),
        owner: "platform".into(),
        status: "active".into(),
        region: "eu-west".into(),
        created: "2026-01-05T09:00:00Z".into(),
        updated: "2026-03-17T16:30:00Z".into(),
        summary: "A record of about the size that a small API returns.".into(),
    }
}

/// One row of a long export.
#[derive(Serialize, JsonSchema)]
pub struct Row {
    number: u64,
    name: String,
    status: &'static str,
    created: &'static str,
}

pub fn row(number: u64) -> Row {
    Row { number, name: format!("record-{number}"), status: "active", created: "2026-01-05T09:00:00Z" }
}

/// The file that an upload replaces and a download sends. It is in the server's working directory.
pub const FILE: &str = "transferred";
