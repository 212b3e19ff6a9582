//! Lists, describes and drops tables.

use onefold::{Call, Case, Code, Error, capability, serde_json::json};
use rusqlite::{Connection, Row};
use schemars::JsonSchema;
use serde::Serialize;

use crate::database::{Database, explain, quote};

/// A table and its size.
#[derive(Serialize, JsonSchema)]
pub struct Table {
    /// Its name.
    pub name: String,
    /// How many rows it has.
    pub rows: i64,
}

/// One column of a table.
#[derive(Serialize, JsonSchema)]
struct Column {
    /// Its name.
    name: String,
    /// Its declared type, such as `INTEGER`.
    r#type: String,
    /// Whether it may hold NULL.
    nullable: bool,
    /// Whether it is part of the primary key.
    key: bool,
}

/// List the tables, with the number of rows in each.
#[capability(mcp, http = "GET /tables", cli = "tables", cases = tables_cases)]
fn tables(database: &Database) -> Result<Vec<Table>, Error> {
    let db = database.connect()?;
    names(&db)?.into_iter().map(|name| measure(&db, name)).collect()
}

/// Describe the columns of a table.
#[capability(mcp, http = "GET /tables/{table}", cli = "describe <table>", cases = describe_cases)]
fn describe(
    database: &Database,
    /// The table's name.
    table: String,
) -> Result<Vec<Column>, Error> {
    let db = database.connect()?;
    select(&db, r#"SELECT name, type, NOT "notnull", pk > 0 FROM pragma_table_info(?)"#, [find(&db, &table)?], |row| {
        Ok(Column { name: row.get(0)?, r#type: row.get(1)?, nullable: row.get(2)?, key: row.get(3)? })
    })
}

/// The whole schema, as the SQL that would create it.
#[capability(resource = "explorer://schema", http = "GET /schema", cli = "schema")]
fn schema(database: &Database) -> Result<String, Error> {
    let sql = "SELECT sql || ';' FROM sqlite_schema WHERE sql NOT NULL ORDER BY tbl_name, rowid";
    Ok(select(&database.connect()?, sql, [], |row| row.get::<_, String>(0))?.join("\n"))
}

/// Drop a table and all its rows, once the user has agreed.
#[capability(mcp, http = "DELETE /tables/{table}", cli = "drop <table>", destructive, cases = drop_cases)]
fn drop_table(
    database: &Database,
    call: &Call,
    /// The table's name.
    table: String,
) -> Result<Table, Error> {
    let db = database.connect()?;
    let table = measure(&db, find(&db, &table)?)?;
    let name = quote(&table.name);
    call.confirm("confirm", format!("Drop {name} and its {} row(s)?", table.rows))?;
    db.execute(&format!("DROP TABLE {name}"), []).map_err(explain)?;
    database.announce_new_schema();
    Ok(table)
}

fn names(db: &Connection) -> Result<Vec<String>, Error> {
    let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";
    select(db, sql, [], |row| row.get(0))
}

/// The table's name as it was created. Like SQLite, this ignores ASCII case.
fn find(db: &Connection, table: &str) -> Result<String, Error> {
    let names = names(db)?;
    let found = names.iter().find(|name| name.eq_ignore_ascii_case(table)).cloned();
    found.ok_or_else(|| Error::not_found(format!("there is no table {table:?}; the tables are {names:?}")))
}

fn measure(db: &Connection, name: String) -> Result<Table, Error> {
    let rows = db.query_row(&format!("SELECT count(*) FROM {}", quote(&name)), [], |row| row.get(0));
    Ok(Table { name, rows: rows.map_err(explain)? })
}

fn select<T>(
    db: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>, Error> {
    db.prepare(sql).and_then(|mut statement| statement.query_map(params, read)?.collect()).map_err(explain)
}

fn tables_cases() -> Vec<Case> {
    vec![Case::new("all", ()).returns(json!([{ "name": "planets", "rows": 4 }]))]
}

fn describe_cases() -> Vec<Case> {
    let columns = json!([{ "name": "name", "key": true }, { "name": "moons", "nullable": false }, { "type": "REAL" }]);
    vec![
        Case::new("planets", json!({ "table": "planets" })).returns(columns),
        Case::new("unknown", json!({ "table": "comets" })).fails(Code::NotFound),
    ]
}

fn drop_cases() -> Vec<Case> {
    let drop = |name| Case::new(name, json!({ "table": "planets" }));
    vec![
        drop("agreed").answering("confirm", json!({ "sure": true })).returns(json!({ "name": "planets", "rows": 4 })),
        drop("not-sure").answering("confirm", json!({ "sure": false })).fails(Code::Refused),
        drop("declined").answering("confirm", ()).fails(Code::Refused),
        drop("unasked").fails(Code::InputRequired),
    ]
}
