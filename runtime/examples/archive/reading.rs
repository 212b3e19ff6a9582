//! The capabilities that find and read documents.

use onefold::{Cursor, Error, Page, capability};
use rusqlite::{ToSql, params};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::cases;
use crate::document::Document;
use crate::store::{Archive, explain, load};

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    /// The `next_cursor` of the page before.
    cursor: Option<Cursor>,
    /// How many documents a page holds.
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1, max = 100))]
    limit: u8,
}

fn default_limit() -> u8 {
    20
}

#[capability]
impl Archive {
    /// Read a document.
    #[capability(mcp, http = "GET /documents/{id}", cli = "get <id>", etag = "version", cases = cases::get)]
    pub fn get(
        &self,
        /// The document's number.
        id: u32,
    ) -> Result<Document, Error> {
        self.read(|db| load(db, id))
    }

    /// List the documents, oldest first.
    #[capability(mcp, http = "GET /documents", cli = "list", cases = cases::list)]
    pub fn list(
        &self,
        /// Only the documents with this tag.
        tag: Option<String>,
        input: Paging,
    ) -> Result<Page<Document>, Error> {
        match tag {
            Some(tag) => self.page("SELECT document AS id FROM tags WHERE tag = ?1", &tag, input),
            None => self.page("SELECT id FROM documents", &"", input),
        }
    }

    /// Find the documents that have all of the given words, oldest first.
    #[capability(mcp, http = "GET /search", cli = "search <words>", scopes = ["documents:search"], cases = cases::search)]
    pub fn search(
        &self,
        /// Words from the title, the correspondent or the text.
        words: String,
        input: Paging,
    ) -> Result<Page<Document>, Error> {
        // In quotes, a word such as `NOT` is not an operator.
        let words = words.split(|c: char| c.is_whitespace() || c == '"' || c == '\0').filter(|word| !word.is_empty());
        match words.map(|word| format!("\"{word}\"")).collect::<Vec<_>>() {
            words if !(1..=32).contains(&words.len()) => Err(Error::invalid_input("`words`: give 1 to 32 words")),
            words => self.page("SELECT rowid AS id FROM words WHERE words MATCH ?1", &words.join(" "), input),
        }
    }

    /// The cursor holds the last id of its page. So no page skips or repeats a document when others come and go.
    fn page(&self, ids: &str, parameter: &dyn ToSql, paging: Paging) -> Result<Page<Document>, Error> {
        let after: u32 = paging.cursor.as_ref().map_or(Ok(0), Cursor::position)?;
        let sql = format!(
            "SELECT found.id FROM ({ids}) AS found CROSS JOIN documents USING (id)
             WHERE found.id > ?2 AND deleted_at IS NULL ORDER BY found.id LIMIT ?3 + 1"
        );
        self.read(|db| {
            let found = || -> rusqlite::Result<_> {
                db.prepare(&sql)?.query_map(params![parameter, after, paging.limit], |row| row.get(0))?.collect()
            };
            let mut ids: Vec<u32> = found().map_err(explain)?;
            let has_more = ids.len() > paging.limit.into();
            ids.truncate(paging.limit.into());
            let next = ids.last().filter(|_| has_more).map(Cursor::new);
            Ok(Page::new(ids.into_iter().map(|id| load(db, id)).collect::<Result<_, _>>()?, next))
        })
    }
}
