//! The job that rebuilds the search index.

use onefold::{Call, Error, capability};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases;
use crate::store::{Archive, explain};

/// How many documents one transaction takes. Others can write between two of them.
const BATCH: u32 = 100;

/// What a re-index has done.
#[derive(Serialize, JsonSchema)]
pub struct Report {
    /// How many documents it has indexed.
    documents: u64,
}

#[capability]
impl Archive {
    /// Rebuild the search index. Searching keeps working meanwhile.
    #[capability(mcp, http = "POST /reindex", cli = "reindex", job, idempotent, cases = cases::reindex)]
    pub fn reindex(&self, call: &Call) -> Result<Report, Error> {
        let count = |db: &Connection| db.query_row("SELECT count(*) FROM documents", [], |row| row.get(0));
        let total: u32 = self.read(|db| count(db).map_err(explain))?;
        let (mut last, mut documents) = (0, 0);
        while let ids @ [.., end] = &self.write(|db| index_after(db, last).map_err(explain))?[..] {
            (last, documents) = (*end, documents + ids.len() as u64);
            call.progress(documents, Some(total.into()), "indexing");
            if call.is_cancelled() {
                return Err(Error::cancelled(format!("stopped after {documents} documents")));
            }
        }
        Ok(Report { documents })
    }
}

/// Indexes the next documents, and returns their ids.
fn index_after(db: &Connection, last: u32) -> rusqlite::Result<Vec<u32>> {
    let mut next = db.prepare("SELECT id FROM documents WHERE id > ? ORDER BY id LIMIT ?")?;
    let ids: Vec<u32> = next.query_map([last, BATCH], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let sql = "INSERT OR REPLACE INTO words (rowid, title, correspondent, text)
        SELECT id, title, correspondent, text FROM documents WHERE id = ?";
    let mut index = db.prepare(sql)?;
    ids.iter().try_for_each(|id| index.execute([id]).map(drop)).map(|()| ids)
}
