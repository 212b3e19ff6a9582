//! Runs the caller's SQL, which may only read.

use onefold::serde_json::{Value, json};
use onefold::{Case, Cases, Code, Cursor, Error, Page, capability};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::{Value as Sql, ValueRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::database::{Database, explain, read_only};

/// A page ends early after this many bytes of JSON, so that wide rows cannot fill the memory or a model's context.
const PAGE_BYTES: usize = 48 * 1024;

/// The maximum size of one row. SQLite's own limit applies to each value.
const ROW_BYTES: usize = 2 << 20;

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// One SELECT in SQLite's dialect. Give it an ORDER BY if it has several pages.
    #[schemars(length(max = 20_000))]
    sql: String,
    /// A value for each `?` in the SQL, in order.
    #[serde(default)]
    params: Vec<Option<Param>>,
    /// The maximum number of rows on a page.
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1, max = 1000))]
    limit: usize,
    /// The `next_cursor` of the previous page. Use the same SQL and values.
    cursor: Option<Cursor>,
}

fn default_limit() -> usize {
    100
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Param {
    Boolean(bool),
    Integer(i64),
    // A larger number may have lost digits. The command line then reads it as text, as the import does.
    Real(#[schemars(range(min = -1e15, max = 1e15))] f64),
    Text(String),
}

impl From<Param> for Sql {
    fn from(param: Param) -> Self {
        match param {
            Param::Boolean(value) => value.into(),
            Param::Integer(value) => value.into(),
            Param::Real(value) => value.into(),
            Param::Text(value) => value.into(),
        }
    }
}

/// One page of a query's result.
#[derive(Serialize, JsonSchema)]
struct Rows {
    /// The names of the columns, in the order of each row's values.
    columns: Vec<String>,
    #[serde(flatten)]
    page: Page<Vec<Value>>,
}

/// Run a read-only SQL query, and get a page of its rows.
///
/// A query is stopped after five seconds. A blob comes back as its size; select `hex(column)` for its bytes.
#[capability(mcp, http = "POST /query", cli = "query <sql>", kind = query, timeout = "5s")]
fn query(database: &Database, input: Query) -> Result<Rows, Error> {
    let offset: u64 = input.cursor.as_ref().map_or(Ok(0), Cursor::position)?;
    let mut db = database.connect()?;
    db.pragma_update(None, "query_only", true).map_err(explain)?;
    db.authorizer(Some(allow_reading)).map_err(explain)?;

    let mut statement = db.prepare(&input.sql).map_err(explain)?;
    // The authorizer is not asked about VACUUM until it runs.
    if !statement.readonly() {
        return Err(read_only());
    }
    let columns: Vec<_> = statement.column_names().map(String::from).collect();
    let params = rusqlite::params_from_iter(input.params.into_iter().map(Sql::from));
    let mut rows = statement.query(params).map_err(explain)?;

    let (mut items, mut bytes, mut next) = (Vec::new(), 0, None);
    for position in 0.. {
        let Some(row) = rows.next().map_err(explain)? else {
            break;
        };
        if position < offset {
            continue;
        }
        let values = (0..columns.len()).map(|column| row.get_ref_unwrap(column));
        if values.clone().map(|value| value.as_bytes().map_or(0, <[u8]>::len)).sum::<usize>() > ROW_BYTES {
            return Err(Error::too_large("a row holds more than 2 MiB; select fewer columns, or a `substr` of each"));
        }
        let values: Vec<_> = values.map(to_json).collect();
        bytes += json!(values).to_string().len();
        if items.len() == input.limit || (bytes > PAGE_BYTES && !items.is_empty()) {
            next = Some(Cursor::new(&position));
            break;
        }
        items.push(values);
    }
    Ok(Rows { columns, page: Page::new(items, next) })
}

/// SQLite calls this for each action of a statement. `query_only` alone would let ATTACH read any file.
fn allow_reading(context: AuthContext) -> Authorization {
    match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Function { .. } | AuthAction::Recursive => {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    }
}

fn to_json(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) if number.is_finite() => number.into(),
        ValueRef::Real(infinity) => infinity.to_string().into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => json!({ "blob_bytes": bytes.len() }),
    }
}

impl Cases for Query {
    fn cases() -> Vec<Case> {
        let names = "SELECT name FROM planets ORDER BY name";
        let rejected = |name, sql| Case::new(name, json!({ "sql": sql })).fails(Code::InvalidInput);
        vec![
            Case::new("with-values", json!({ "sql": "SELECT name FROM planets WHERE moons > ?", "params": [1] }))
                .returns(json!({ "columns": ["name"], "items": [["Mars"]] })),
            Case::new("first-page", json!({ "sql": names, "limit": 3 }))
                .returns(json!({ "items": [["Earth"], ["Mars"], ["Mercury"]], "next_cursor": Cursor::new(&3) })),
            Case::new("last-page", json!({ "sql": names, "cursor": Cursor::new(&3) }))
                .returns(json!({ "items": [["Venus"]] })),
            Case::new("wide-row", json!({ "sql": "SELECT x, x, x FROM (SELECT hex(zeroblob(400000)) AS x)" }))
                .fails(Code::TooLarge),
            rejected("write", "DELETE FROM planets"),
            rejected("attach", "ATTACH ':memory:' AS other"),
            rejected("pragma", "PRAGMA query_only = off"),
            rejected("two-statements", "SELECT 1; SELECT 2"),
        ]
    }
}
