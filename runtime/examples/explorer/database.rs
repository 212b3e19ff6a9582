//! Stores each caller's database, and converts SQLite's errors for the caller.

use std::path::PathBuf;

use onefold::{Call, Caller, Error, clap};
use rusqlite::{Connection, ErrorCode, limits::Limit};
use tempfile::TempDir;

const SAMPLE: &str = "
    CREATE TABLE planets (name TEXT PRIMARY KEY, moons INTEGER NOT NULL, radius_km REAL);
    INSERT INTO planets VALUES ('Mercury', 0, 2439.7), ('Venus', 0, 6051.8), ('Earth', 1, 6371.0), ('Mars', 2, 3389.5);
";

#[derive(clap::Args)]
pub struct Options {
    /// The folder that holds the databases
    #[arg(long, env = "EXPLORER_DATA", default_value = "data")]
    data: PathBuf,
}

/// A folder with one database file for each caller.
pub enum Store {
    Kept(PathBuf),
    Temporary(TempDir),
}

impl Store {
    pub async fn open(Options { data }: Options) -> Result<Self, Error> {
        std::fs::create_dir_all(&data)
            .map_err(|error| Error::unavailable(format!("cannot keep databases in {}: {error}", data.display())))?;
        Ok(Self::Kept(std::path::absolute(data)?))
    }

    /// The fixture for the cases. The local user has a table of planets.
    pub fn sample() -> Result<Self, Error> {
        let folder = TempDir::new()?;
        Connection::open(folder.path().join(LOCAL)).and_then(|db| db.execute_batch(SAMPLE)).map_err(explain)?;
        Ok(Self::Temporary(folder))
    }

    fn path(&self, file: &str) -> PathBuf {
        match self {
            Self::Kept(folder) => folder.join(file),
            Self::Temporary(folder) => folder.path().join(file),
        }
    }
}

/// The database of a caller without a token. A token for the name `local` gets a different file.
const LOCAL: &str = "local.db";

/// The file name of a caller's database. Everything except lower-case letters and digits is escaped. So an id cannot be
/// a path, and two ids never share a file, even on a case-insensitive file system.
fn file_name(caller: &Caller) -> Result<String, Error> {
    if !caller.is_authenticated() {
        return Ok(LOCAL.into());
    }
    let escape = |byte| match byte {
        b'a'..=b'z' | b'0'..=b'9' => char::from(byte).to_string(),
        _ => format!("_{byte:02x}"),
    };
    match caller.id().bytes().map(escape).collect::<String>() {
        name if name.len() > 230 => Err(Error::forbidden("the caller's name is too long to have a database")),
        name => Ok(format!("caller-{name}.db")),
    }
}

/// The caller's database. A handler that takes this cannot reach another caller's database.
pub struct Database {
    path: PathBuf,
    call: Call,
}

impl Database {
    pub async fn of_caller(call: Call) -> Result<Self, Error> {
        Ok(Self { path: call.state::<Store>()?.path(&file_name(call.caller())?), call })
    }

    /// Opens a connection whose statements stop when the call is cancelled or times out.
    pub fn connect(&self) -> Result<Connection, Error> {
        let call = self.call.clone();
        let mut db = Connection::open(&self.path).map_err(explain)?;
        // With a write-ahead log, queries can run during an import.
        db.pragma_update(None, "journal_mode", "WAL").map_err(explain)?;
        db.set_limit(Limit::SQLITE_LIMIT_LENGTH, 1 << 20).map_err(explain)?;
        db.progress_handler(100, Some(move || call.is_cancelled())).map_err(explain)?;
        Ok(db)
    }

    pub fn announce_new_schema(&self) {
        self.call.notices().to(self.call.caller()).resource_updated("explorer://schema");
    }
}

/// Quotes a name, so that SQLite reads it as an identifier whatever characters it contains.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Converts a SQLite error. The caller's mistakes are reported to the caller, and server errors go to the log.
pub fn explain(error: rusqlite::Error) -> Error {
    use rusqlite::Error::{Empty, InvalidParameterCount, MultipleStatement, SqlInputError};

    let (code, message) = match error {
        Empty | MultipleStatement => return Error::invalid_input("give exactly one SQL statement"),
        InvalidParameterCount(_, wanted) => {
            return Error::invalid_input(format!("`params` needs one value for each of {wanted} placeholder(s)"));
        }
        SqlInputError { error, msg, .. } => (Some(error.code), msg),
        other => (other.sqlite_error_code(), other.to_string()),
    };
    match code {
        Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly) => read_only(),
        Some(ErrorCode::OperationInterrupted) => Error::cancelled("stopped, and nothing was changed"),
        Some(ErrorCode::DatabaseBusy) => Error::unavailable("another call is changing this database; try again"),
        Some(ErrorCode::TooBig) => Error::too_large("a value or a row may take at most 1 MiB"),
        // `Unknown` is plain SQLITE_ERROR: bad syntax, or a name that does not exist.
        Some(ErrorCode::Unknown | ErrorCode::TypeMismatch) => Error::invalid_input(message),
        _ => Error::internal(message),
    }
}

pub fn read_only() -> Error {
    Error::invalid_input("a query may only read: give one SELECT, with no PRAGMA or ATTACH").with_reason("read_only")
}
