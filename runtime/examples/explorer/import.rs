//! Imports CSV into a new table, in one transaction.

use std::io::Read;

use csv::StringRecord;
use onefold::{Call, Case, Cases, Code, Error, capability, serde_json::json};
use rusqlite::TransactionBehavior::Immediate;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::database::{Database, explain, quote};
use crate::tables::Table;

#[derive(Deserialize, JsonSchema)]
struct Import {
    /// The name of the new table.
    #[schemars(length(min = 1, max = 64))]
    table: String,
    /// The CSV, whose first line names the columns.
    csv: String,
}

/// Create a table from CSV. If the call fails or is cancelled, nothing is changed.
///
/// Commas, semicolons or tabs may separate the fields. A column of numbers becomes INTEGER or REAL, and any other TEXT.
/// An empty field is NULL, and a blank line is skipped.
#[capability(mcp, http = "POST /tables", status = 201, cli = "import <table> <@csv>")]
fn import(database: &Database, call: &Call, input: Import) -> Result<Table, Error> {
    let delimiter = delimiter_of(&input.csv);
    let mut records =
        parse(input.csv.as_bytes(), delimiter).map_err(|error| Error::invalid_input(error.to_string()))?;
    if let Some(last) = records.last().and_then(StringRecord::position)
        && ends_inside_quotes(&input.csv.as_bytes()[last.byte() as usize..], delimiter)
    {
        return Err(Error::invalid_input(format!("a quote in the row at line {} is never closed", last.line())));
    }
    let header = records.drain(..records.len().min(1)).next().unwrap_or_default();
    if header.is_empty() || header.iter().any(str::is_empty) {
        return Err(Error::invalid_input("the first line of the CSV must name every column"));
    }
    let table = quote(&input.table);
    let define = |(column, name)| format!("{} {}", quote(name), type_of(records.iter().map(|row| &row[column])));
    let columns: Vec<_> = header.iter().enumerate().map(define).collect();

    let mut db = database.connect()?;
    // Any early return drops the transaction, which rolls it back.
    let transaction = db.transaction_with_behavior(Immediate).map_err(explain)?;
    if transaction.table_exists(None, input.table.as_str()).map_err(explain)? {
        return Err(Error::refused(format!("{table} exists; drop it, or choose another name")).with_reason("exists"));
    }
    transaction.execute(&format!("CREATE TABLE {table} ({})", columns.join(", ")), []).map_err(explain)?;

    let sql = format!("INSERT INTO {table} VALUES ({})", vec!["nullif(?, '')"; header.len()].join(", "));
    let mut insert = transaction.prepare(&sql).map_err(explain)?;
    let mut done = 0;
    for batch in records.chunks(1000) {
        for record in batch {
            insert.execute(rusqlite::params_from_iter(record)).map_err(explain)?;
        }
        done += batch.len() as u64;
        call.progress(done, Some(records.len() as u64), "importing rows");
    }
    drop(insert);
    if call.is_cancelled() {
        return Err(Error::cancelled("stopped, and nothing was changed"));
    }
    transaction.commit().map_err(explain)?;
    database.announce_new_schema();
    Ok(Table { name: input.table, rows: done as i64 })
}

/// Returns the first delimiter in the header that is outside quotes. Excel writes semicolons in locales that have a
/// decimal comma.
fn delimiter_of(csv: &str) -> u8 {
    let unquoted = csv.split('"').step_by(2).flat_map(str::bytes);
    unquoted.take_while(|byte| *byte != b'\n').find(|byte| b",;\t".contains(byte)).unwrap_or(b',')
}

/// Reads the header and the rows. The reader skips a byte order mark, and accepts CRLF.
fn parse(csv: impl Read, delimiter: u8) -> csv::Result<Vec<StringRecord>> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).from_reader(csv).records().collect()
}

/// Detects an unclosed quote, which the CSV reader accepts. An extra newline changes the last row only in that case.
fn ends_inside_quotes(last_row: &[u8], delimiter: u8) -> bool {
    parse(last_row, delimiter).ok() != parse(last_row.chain(&b"\n"[..]), delimiter).ok()
}

/// The narrowest type that loses nothing, so a postcode like `01234` or a 20-digit id stays text.
fn type_of<'a>(fields: impl Iterator<Item = &'a str> + Clone) -> &'static str {
    let integer = |field: &str| field.parse::<i64>().is_ok_and(|number| number.to_string() == field);
    let real = |field: &str| {
        let (whole, fraction) = field.strip_prefix('-').unwrap_or(field).split_once('.').unwrap_or((field, ""));
        let is_exact = field.matches(char::is_numeric).count() <= f64::DIGITS as usize;
        integer(whole)
            && fraction.bytes().all(|digit| digit.is_ascii_digit())
            && is_exact
            && field.parse::<f64>().is_ok()
    };
    let mut filled = fields.filter(|field| !field.is_empty());
    match filled.clone().next() {
        Some(_) if filled.clone().all(integer) => "INTEGER",
        Some(_) if filled.all(real) => "REAL",
        _ => "TEXT",
    }
}

impl Cases for Import {
    fn cases() -> Vec<Case> {
        let import = |name, table, csv| Case::new(name, json!({ "table": table, "csv": csv }));
        vec![
            import("plain", "moons", "name,planet\nPhobos,Mars\nDeimos,Mars\n").returns(json!({ "rows": 2 })),
            import("from-excel", "moons", "\u{feff}name;planet\r\nMoon;Earth\r\n").returns(json!({ "rows": 1 })),
            import("ragged", "moons", "name,planet\nPhobos\n").fails(Code::InvalidInput),
            import("open-quote", "moons", "name,planet\nIo,\"Jupiter\nMoon,Earth\n").fails(Code::InvalidInput),
            import("taken", "planets", "name\nPluto\n").fails(Code::Refused),
        ]
    }
}
