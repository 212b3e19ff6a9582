//! Keeps the documents in SQLite.

use std::path::PathBuf;
use std::sync::Arc;

use onefold::{Error, clap};
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};
use tempfile::TempDir;

use crate::document::Document;

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS documents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        version INTEGER NOT NULL,
        title TEXT NOT NULL,
        correspondent TEXT,
        text TEXT NOT NULL,
        deleted_at INTEGER
    );
    CREATE TABLE IF NOT EXISTS tags (
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        tag TEXT NOT NULL,
        PRIMARY KEY (document, tag)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS tagged ON tags (tag, document);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (title, correspondent, text, content = '', contentless_delete = 1);
    CREATE TRIGGER IF NOT EXISTS forget_words AFTER DELETE ON documents BEGIN
        DELETE FROM words WHERE rowid = old.id;
    END;
    CREATE TABLE IF NOT EXISTS files (
        document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
        key TEXT NOT NULL,
        name TEXT,
        media_type TEXT NOT NULL
    );
    CREATE TABLE IF NOT EXISTS changes (number INTEGER PRIMARY KEY, event TEXT NOT NULL, document INTEGER NOT NULL);
    CREATE TRIGGER IF NOT EXISTS record_change AFTER UPDATE ON documents
    WHEN new.version > old.version OR new.deleted_at IS NOT NULL BEGIN
        INSERT INTO changes (event, document)
        VALUES (CASE WHEN new.deleted_at THEN 'deleted' WHEN new.version = 1 THEN 'created' ELSE 'changed' END, new.id);
    END;
";

#[derive(clap::Args)]
pub struct Options {
    /// The folder that holds the archive
    #[arg(long, env = "ARCHIVE_DATA", default_value = "archive")]
    data: PathBuf,
    /// Add three documents, to try it with
    #[arg(long)]
    pub sample: bool,
}

impl Options {
    /// Each archive has its own jobs.
    pub fn jobs_url(self) -> String {
        format!("sqlite://{}", self.data.join("jobs.db").display())
    }
}

/// The state that every capability is a method of. Several processes can use one folder.
#[derive(Clone)]
pub struct Archive {
    folder: PathBuf,
    _temporary: Option<Arc<TempDir>>,
}

impl Archive {
    pub async fn open(Options { data, .. }: Options) -> Result<Self, Error> {
        std::fs::create_dir_all(&data)
            .map_err(|cause| Error::unavailable(format!("cannot keep an archive in {}: {cause}", data.display())))?;
        Self { folder: data, _temporary: None }.with_tables()
    }

    /// An empty archive, which is deleted when it is dropped.
    pub fn temporary() -> Result<Self, Error> {
        let folder = TempDir::new()?;
        Self { folder: folder.path().into(), _temporary: Some(folder.into()) }.with_tables()
    }

    fn with_tables(self) -> Result<Self, Error> {
        std::fs::create_dir_all(self.files())?;
        self.connect()?.execute_batch(SCHEMA).map_err(explain)?;
        Ok(self)
    }

    /// The folder of the documents' files.
    pub fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    fn connect(&self) -> Result<Connection, Error> {
        Connection::open(self.folder.join("archive.db")).map_err(explain)
    }

    /// Runs `work` on one consistent state of the archive.
    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        self.transaction(TransactionBehavior::Deferred, work)
    }

    /// Runs `work` as the only writer. If it fails, nothing has changed.
    pub fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        self.transaction(TransactionBehavior::Immediate, work)
    }

    fn transaction<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut db = self.connect()?;
        let transaction = db.transaction_with_behavior(behavior).map_err(explain)?;
        let value = work(&transaction)?;
        transaction.commit().map_err(explain)?;
        Ok(value)
    }
}

/// Reads a document that is not in the trash.
pub fn load(db: &Connection, id: u32) -> Result<Document, Error> {
    let found = || {
        let mut tags = db.prepare_cached("SELECT tag FROM tags WHERE document = ?")?;
        let tags = tags.query_map([id], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let sql = "SELECT version, title, correspondent, text FROM documents WHERE id = ? AND deleted_at IS NULL";
        db.prepare_cached(sql)?.query_row([id], |row| {
            let (version, title, correspondent, text) = row.try_into()?;
            Ok(Document { id, version, title, correspondent, tags, text })
        })
    };

    found().optional().map_err(explain)?.ok_or_else(|| Error::not_found(format!("there is no document {id}")))
}

/// Writes a document as its next version.
pub fn save(db: &Connection, mut document: Document) -> Result<Document, Error> {
    document.version += 1;
    let Document { id, version, title, correspondent, tags, text } = &document;
    let write = || {
        let sql = "UPDATE documents SET version = ?, title = ?, correspondent = ?, text = ? WHERE id = ?";
        db.execute(sql, params![version, title, correspondent, text, id])?;
        let sql = "INSERT OR REPLACE INTO words (rowid, title, correspondent, text) VALUES (?, ?, ?, ?)";
        db.execute(sql, params![id, title, correspondent, text])?;
        db.execute("DELETE FROM tags WHERE document = ?", [id])?;
        tags.iter().try_for_each(|tag| db.execute("INSERT INTO tags VALUES (?, ?)", params![id, tag]).map(drop))
    };

    write().map_err(explain)?;
    Ok(document)
}

pub fn explain(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => Error::unavailable("the archive is busy; try again"),
        _ => Error::internal(error.to_string()),
    }
}
