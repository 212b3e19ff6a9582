//! The capabilities that keep a file with a document, such as its scan.

use std::fs;

use onefold::{Download, Error, Upload, capability};
use rusqlite::{Connection, OptionalExtension, params};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cases;
use crate::store::{Archive, explain, load, save};

/// A document's file.
#[derive(Serialize, JsonSchema)]
pub struct StoredFile {
    /// The name that it was sent with.
    name: Option<String>,
    /// The media type that it was sent with.
    media_type: String,
    /// Its size in bytes.
    size: u64,
}

#[capability]
impl Archive {
    /// Keep a file with a document, in place of any earlier one.
    #[capability(
        mcp, http = "PUT /documents/{id}/file", cli = "attach <id> <file>", max_body = "4GiB",
        destructive, scopes = ["documents:attach"], cases = cases::attach,
    )]
    pub fn attach(
        &self,
        /// The document's number.
        id: u32,
        /// The file to keep.
        file: Upload,
    ) -> Result<StoredFile, Error> {
        self.read(|db| load(db, id))?;
        let (name, media_type) = (file.name().map(String::from), file.media_type().to_owned());
        // The caller's name is never a path. This one is new, and is removed again unless it is kept below.
        let path =
            tempfile::Builder::new().prefix("").rand_bytes(20).make_in(self.files(), |_| Ok(()))?.into_temp_path();
        let size = file.save_blocking(&path)?;
        let replaced = self.write(|db| {
            save(db, load(db, id)?)?;
            let (replaced, key) = (stored(db, id)?, path.file_name().and_then(|key| key.to_str()));
            let sql = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)";
            db.execute(sql, params![id, key, name, media_type]).map(|_| replaced).map_err(explain)
        })?;
        path.keep().map_err(|failure| failure.error)?;
        replaced.map_or(Ok(()), |(key, ..)| fs::remove_file(self.files().join(key)))?;
        Ok(StoredFile { name, media_type, size })
    }

    /// Get a document's file.
    #[capability(mcp, http = "GET /documents/{id}/file", cli = "download <id>", cases = cases::download)]
    pub fn download(
        &self,
        /// The document's number.
        id: u32,
    ) -> Result<Download, Error> {
        // With the writer's lock, `attach` cannot remove the file before it is open.
        self.write(|db| {
            load(db, id)?;
            let (key, name, media_type) =
                stored(db, id)?.ok_or_else(|| Error::not_found(format!("document {id} has no file")))?;
            let name = name.unwrap_or_else(|| format!("document-{id}"));
            Ok(Download::open(self.files().join(key))?.with_name(name).with_media_type(media_type))
        })
    }
}

/// The key, the name and the media type of a document's file.
fn stored(db: &Connection, id: u32) -> Result<Option<(String, Option<String>, String)>, Error> {
    let sql = "SELECT key, name, media_type FROM files WHERE document = ?";
    db.query_row(sql, [id], |row| row.try_into()).optional().map_err(explain)
}
