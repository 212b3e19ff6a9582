//! Creates the tables, and upgrades those of an earlier release.

use sqlx::migrate::Migrator;
use ulid::Ulid;

use super::connection::{Connection, Database, params, unavailable};
use crate::model::Error;

/// The statements that lead to each version. A released one never changes.
const MIGRATIONS: [&str; 1] = [include_str!("version_1.sql")];
const VERSION: i64 = MIGRATIONS.len() as i64;

/// Returns the store's id, which keeps its queues apart from those of a store in another schema of the database.
pub async fn id_of(database: &Database) -> Result<String, Error> {
    let id = database.read().await?.texts("SELECT id FROM onefold_schema", &[]).await?.pop();
    id.ok_or_else(|| unavailable("`onefold_schema` is empty"))
}

/// A store that is up to date is only read, so the app's role then needs no right to create tables.
pub async fn update(database: &Database) -> Result<(), Error> {
    let mut of_queue = migrations_of_queue(database);
    let queue_version = of_queue.iter().map(|migration| migration.version).max().unwrap_or_default();
    let (version, found_queue_version) = versions(&mut database.read().await?).await?;
    if version == VERSION && found_queue_version >= queue_version {
        return Ok(());
    }
    // The database may hold migrations from a later apalis, or from the app itself.
    of_queue.set_ignore_missing(true);
    let migrated = match database {
        Database::Sqlite { writer, .. } => of_queue.run(writer).await,
        #[cfg(feature = "jobs-postgres")]
        Database::Postgres { pool, .. } => of_queue.run(pool).await,
    };
    migrated.map_err(unavailable)?;

    let mut db = database.write().await?;
    db.lock("schema").await?;
    let (version, _) = versions(&mut db).await?;
    for migration in MIGRATIONS.into_iter().skip(version as usize) {
        for statement in migration.split(";\n") {
            db.execute(statement, &[]).await?;
        }
    }
    if version == 0 {
        db.execute("INSERT INTO onefold_schema VALUES ($1, 0, 0)", params![&Ulid::generate().to_string()]).await?;
    }
    db.execute("UPDATE onefold_schema SET version = $1, queue_version = $2", params![VERSION, queue_version]).await?;
    db.commit().await
}

fn migrations_of_queue(database: &Database) -> Migrator {
    match database {
        Database::Sqlite { .. } => apalis_sqlite::SqliteStorage::migrations(),
        #[cfg(feature = "jobs-postgres")]
        Database::Postgres { .. } => apalis_postgres::PostgresStorage::migrations(),
    }
}

/// The versions of Onefold's tables and of apalis's, which are 0 in a new store. Refuses a newer store.
async fn versions(db: &mut Connection) -> Result<(i64, i64), Error> {
    let count_tables = match db {
        Connection::Sqlite(_) => "SELECT count(*) FROM sqlite_master WHERE name = 'onefold_schema'",
        #[cfg(feature = "jobs-postgres")]
        Connection::Postgres(_) => {
            "SELECT count(*) FROM pg_tables WHERE tablename = 'onefold_schema' AND schemaname = current_schema()"
        }
    };
    if db.number(count_tables, &[]).await? == 0 {
        return Ok((0, 0));
    }
    match db.number("SELECT max(version) FROM onefold_schema", &[]).await? {
        version @ ..=VERSION => Ok((version, db.number("SELECT queue_version FROM onefold_schema", &[]).await?)),
        newer => Err(Error::refused(format!(
            "the jobs store has version {newer}, and this program knows only up to version {VERSION}; upgrade it"
        ))),
    }
}
