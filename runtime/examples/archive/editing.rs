//! The capabilities that file and change documents.

use onefold::serde_json::json;
use onefold::{Call, Error, capability};

use crate::cases;
use crate::document::{Changes, Document, NewDocument};
use crate::store::{Archive, explain, load, save};

#[capability]
impl Archive {
    /// File a document.
    #[capability(
        mcp, http = "POST /documents", cli = "create <title>",
        status = 201, location = "/documents/{id}", etag = "version", idempotency = "24h",
        scopes = ["documents:create"], cases = cases::create,
    )]
    pub fn create(&self, input: NewDocument) -> Result<Document, Error> {
        let NewDocument { title, correspondent, tags, text } = input;
        self.write(|db| {
            let sql = "INSERT INTO documents (version, title, text) VALUES (0, '', '') RETURNING id";
            let id = db.query_row(sql, [], |row| row.get(0)).map_err(explain)?;
            save(db, Document { id, version: 0, title, correspondent, tags: tags.into_iter().collect(), text })
        })
    }

    /// Change a document, unless someone else has changed it first. A field that is left out stays as it is.
    #[capability(
        mcp, http = "PATCH /documents/{id}", cli = "update <id>", if_match = "version", etag = "version",
        destructive, scopes = ["documents:update"], cases = cases::update,
    )]
    pub fn update(
        &self,
        /// The document's number.
        id: u32,
        /// The version that you read. Without it, the change is made to any version.
        version: Option<u32>,
        input: Changes,
    ) -> Result<Document, Error> {
        self.write(|db| {
            let mut document = load(db, id)?;
            document.expect_version(version)?;
            document.apply(input);
            save(db, document)
        })
    }

    /// Add another document's text and tags to this one, and move the other to the trash.
    ///
    /// The caller must be allowed to delete, too.
    #[capability(
        mcp, http = "POST /documents/{id}/merge", cli = "merge <id>", etag = "version",
        destructive, scopes = ["documents:merge"], cases = cases::merge,
    )]
    pub fn merge(
        &self,
        call: &Call,
        /// The document to keep.
        id: u32,
        /// The document to merge into it.
        other: u32,
    ) -> Result<Document, Error> {
        if id == other {
            return Err(Error::invalid_input("`other`: a document cannot be merged into itself"));
        }
        self.read(|db| load(db, id))?;
        // `self.delete(..)` would skip the scope check. It comes first, so that a refusal changes nothing.
        let deleted: Document = call.invoke_blocking("documents.delete", json!({ "id": other }))?;
        let merged = self.write(|db| {
            let mut kept = load(db, id)?;
            kept.absorb(deleted);
            save(db, kept)
        });

        merged.or_else(|failure| self.restore(other).and(Err(failure)))
    }
}
