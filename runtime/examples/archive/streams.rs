//! The capabilities that stream: all documents, and the changes to them.

use std::time::Duration;

use futures_util::{TryStreamExt, stream};
use onefold::tokio::task::spawn_blocking;
use onefold::tokio::time::sleep;
use onefold::{Error, Items, capability, serde_json};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases;
use crate::document::Document;
use crate::store::{Archive, explain};

/// Other processes write to the archive too, so a feed has to look.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// One change to the archive.
#[derive(Serialize, JsonSchema)]
pub struct Change {
    /// Its place in the order of all changes. Send it as `after` to go on from here.
    number: u32,
    /// `created`, `changed` or `deleted`. A feed also sends `caught_up`, once it has sent all earlier changes.
    event: String,
    /// The document's number.
    document: Option<u32>,
}

#[capability]
impl Archive {
    /// Export every document, oldest first.
    #[capability(mcp, http = "GET /export", cli = "export", scopes = ["documents:export"], cases = cases::export)]
    pub fn export(
        &self,
        /// Only the documents with a higher number than this.
        after: Option<u32>,
    ) -> Items<'_, Document> {
        let sql = "SELECT id, version, title, correspondent, text,
                (SELECT json_group_array(tag) FROM tags WHERE document = id)
            FROM documents WHERE id > ? AND deleted_at IS NULL ORDER BY id";
        Items::produce(move |out| {
            self.read(|db| {
                let mut statement = db.prepare(sql).map_err(explain)?;
                let mut rows = statement.query([after.unwrap_or(0)]).map_err(explain)?;
                while let Some(row) = rows.next().map_err(explain)? {
                    let (id, version, title, correspondent, text, tags): (_, _, _, _, _, String) =
                        row.try_into().map_err(explain)?;
                    out.send(Document { id, version, title, correspondent, text, tags: serde_json::from_str(&tags)? })?;
                }
                Ok(())
            })
        })
    }

    /// List the changes to the archive, oldest first.
    #[capability(mcp, http = "GET /changes", cli = "changes", cases = cases::changes)]
    pub fn changes(
        &self,
        /// The `number` of the last change that you have seen.
        after: Option<u32>,
        /// Stay, and send each new change when it is made.
        follow: Option<bool>,
    ) -> Items<'_, Change> {
        let batches = stream::try_unfold((after.unwrap_or(0), false), move |(after, is_caught_up)| async move {
            if is_caught_up {
                sleep(POLL_INTERVAL).await;
            }
            let archive = self.clone();
            let read = spawn_blocking(move || archive.changes_after(after)).await;
            let batch = read.map_err(|cause| Error::internal(cause.to_string()))??;
            Ok::<_, Error>(match batch.last().map(|last| last.number) {
                Some(last) => Some((batch, (last, is_caught_up))),
                None if follow != Some(true) => None,
                None if is_caught_up => Some((batch, (after, true))),
                // The default deadline covers the wait for a first item, so a quiet feed needs one too.
                None => {
                    Some((vec![Change { number: after, event: "caught_up".into(), document: None }], (after, true)))
                }
            })
        });
        Items::try_stream(batches.map_ok(|batch| stream::iter(batch.into_iter().map(Ok::<_, Error>))).try_flatten())
    }

    fn changes_after(&self, after: u32) -> Result<Vec<Change>, Error> {
        let sql = "SELECT number, event, document FROM changes WHERE number > ? ORDER BY number LIMIT 5000";
        let change =
            |row: &rusqlite::Row| row.try_into().map(|(number, event, document)| Change { number, event, document });
        self.read(|db| {
            db.prepare(sql).and_then(|mut found| found.query_map([after], change)?.collect()).map_err(explain)
        })
    }
}
