//! The capabilities that delete documents, and the task that empties the trash.

use std::time::Duration;

use onefold::tokio::time::timeout;
use onefold::{Caller, Error, Service, capability};
use rusqlite::Connection;

use crate::cases;
use crate::document::Document;
use crate::store::{Archive, explain, load, save};

#[capability]
impl Archive {
    /// Move a document to the trash, where it stays for 30 days.
    #[capability(
        mcp, http = "DELETE /documents/{id}", cli = "delete <id>", if_match = "version",
        destructive, scopes = ["documents:delete"], cases = cases::delete,
    )]
    pub fn delete(
        &self,
        /// The document's number.
        id: u32,
        /// The version that you read. Without it, any version is deleted.
        version: Option<u32>,
    ) -> Result<Document, Error> {
        self.write(|db| {
            let document = load(db, id)?;
            document.expect_version(version)?;
            db.execute("UPDATE documents SET deleted_at = unixepoch() WHERE id = ?", [id]).map_err(explain)?;
            Ok(document)
        })
    }

    /// Take a document back out of the trash.
    #[capability(
        mcp, http = "POST /documents/{id}/restore", cli = "restore <id>", etag = "version",
        scopes = ["documents:restore"], cases = cases::restore,
    )]
    pub fn restore(
        &self,
        /// The document's number.
        id: u32,
    ) -> Result<Document, Error> {
        self.write(|db| {
            let sql = "UPDATE documents SET deleted_at = NULL WHERE id = ? AND deleted_at IS NOT NULL";
            match db.execute(sql, [id]).map_err(explain)? {
                0 => Err(Error::not_found(format!("document {id} is not in the trash"))),
                _ => save(db, load(db, id)?),
            }
        })
    }

    /// Remove documents from the trash for good, and count them.
    #[capability(cli = "empty-trash", destructive, scopes = ["documents:purge"], cases = cases::empty_trash)]
    pub fn empty_trash(
        &self,
        /// Only those that have been there for this many days; 30 if it is left out.
        days: Option<u16>,
    ) -> Result<usize, Error> {
        let (count, keys) = self.write(|db| purge(db, days.unwrap_or(30)).map_err(explain))?;
        keys.iter().try_for_each(|key| std::fs::remove_file(self.files().join(key)))?;
        Ok(count)
    }
}

/// Returns the number of documents, and the keys of their files.
fn purge(db: &Connection, days: u16) -> rusqlite::Result<(usize, Vec<String>)> {
    let before: i64 = db.query_row("SELECT unixepoch() - ? * 86400", [days], |row| row.get(0))?;
    let mut files = db.prepare("SELECT key FROM files JOIN documents ON document = id WHERE deleted_at <= ?")?;
    let keys = files.query_map([before], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok((db.execute("DELETE FROM documents WHERE deleted_at <= ?", [before])?, keys))
}

pub async fn empty_daily(service: Service) {
    let janitor = Caller::new("janitor").with_scopes(["documents:purge"]);
    loop {
        let _logged_if_it_fails = service.invoke::<usize>(&janitor, "documents.empty_trash", ()).await;
        if timeout(Duration::from_hours(24), service.stopping()).await.is_ok() {
            return;
        }
    }
}
