//! Connects to the database that `--jobs-url` names.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::pool::PoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Sqlite};

use super::connection::{Database, unavailable};
use super::schema;
use crate::model::running::on_blocking_pool;
use crate::model::{Error, Settings};

/// How long a request waits for a connection, or for SQLite's lock.
const MAX_WAIT: Duration = Duration::from_secs(5);

/// Connects, and brings the tables up to date.
pub async fn database(app: &str, settings: &Settings) -> Result<Database, Error> {
    match settings.jobs_url.as_deref().map(|url| url.split_once("://")) {
        None => sqlite(&default_path(app)?).await,
        Some(Some(("sqlite", path))) if path.contains('?') => {
            Err(Error::invalid_input("`--jobs-url` takes no options for SQLite; remove the part from `?` on"))
        }
        Some(Some(("sqlite", path))) if !matches!(path, "" | ":memory:") => sqlite(Path::new(path)).await,
        Some(Some(("postgres" | "postgresql", _))) => postgres(settings).await,
        // The message leaves the URL out, because it may hold a password.
        Some(_) => Err(Error::invalid_input("`--jobs-url` must be `sqlite://PATH` or `postgres://USER@HOST/DATABASE`")),
    }
}

fn default_path(app: &str) -> Result<PathBuf, Error> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir);
    let folder = folder.ok_or_else(|| Error::invalid_input("this user has no state folder; set `--jobs-url`"))?;
    Ok(folder.join(app.replace([' ', '/', '\\'], "-")).join("jobs.db"))
}

async fn sqlite(path: &Path) -> Result<Database, Error> {
    let owned = path.to_owned();
    let cannot_create =
        |path: &Path, cause| unavailable(format!("cannot create {} (`--jobs-url`): {cause}", path.display()));
    let _setting_up =
        on_blocking_pool(move || create_and_lock(&owned).map_err(|cause| cannot_create(&owned, cause))).await?;
    // apalis's own set-up turns `synchronous` off, which would lose acknowledged jobs in a power cut.
    let options = SqliteConnectOptions::new()
        .filename(path)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .busy_timeout(MAX_WAIT)
        .disable_statement_logging();
    let pool = |size| pool_options::<Sqlite>(size).test_before_acquire(false).connect_lazy_with(options.clone());
    let database = Database::Sqlite { writer: pool(1), readers: pool(4) };
    let named = |error: Error| {
        error
            .reason()
            .into_iter()
            .fold(Error::new(error.code(), format!("{}: {error}", path.display())), Error::with_reason)
    };
    schema::update(&database).await.map(|()| database).map_err(named)
}

/// Creates the file for its owner alone, since it holds inputs and results. Neither SQLite's switch to WAL nor sqlx's
/// migrations wait for another process, so the lock does.
fn create_and_lock(path: &Path) -> io::Result<File> {
    let (mut folders, mut files) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut files, 0o600);
    }
    if path.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    path.parent().map_or(Ok(()), |folder| folders.recursive(true).create(folder))?;
    let lock = files.write(true).create(true).open(path.with_added_extension("lock"))?;
    lock.lock()?;
    // An existing file is not opened: closing it would release the locks that SQLite holds on it in this process.
    match files.create_new(true).open(path) {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(cause),
        _ => Ok(lock),
    }
}

#[cfg(feature = "jobs-postgres")]
async fn postgres(settings: &Settings) -> Result<Database, Error> {
    use sqlx::Connection;
    use sqlx::postgres::{PgConnectOptions, Postgres};

    let options = settings.jobs_url.as_deref().unwrap_or_default().parse::<PgConnectOptions>();
    let options = options.map_err(|cause| Error::invalid_input(format!("`--jobs-url` is not valid: {cause}")))?;
    let options = options.disable_statement_logging();
    // A pool would retry, and then report only that it has waited too long.
    let _closed_anyway = super::connection::bounded(options.connect()).await?.close().await;
    let pool = pool_options::<Postgres>(10).test_before_acquire(false).before_acquire(|connection, state| {
        // After a restart of the database, an idle connection is broken.
        Box::pin(async move { Ok(state.idle_for < Duration::from_millis(100) || connection.ping().await.is_ok()) })
    });
    let database = Database::Postgres { pool: pool.connect_lazy_with(options), lease: settings.job_lease };
    schema::update(&database).await.map(|()| database)
}

#[cfg(not(feature = "jobs-postgres"))]
async fn postgres(_: &Settings) -> Result<Database, Error> {
    Err(Error::invalid_input("`--jobs-url` names PostgreSQL, which needs onefold's feature `jobs-postgres`"))
}

fn pool_options<DB: sqlx::Database>(size: u32) -> PoolOptions<DB> {
    PoolOptions::new().max_connections(size).acquire_timeout(MAX_WAIT).acquire_slow_threshold(MAX_WAIT)
}
