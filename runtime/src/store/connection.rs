//! Runs one text of SQL on either database.

use std::fmt::Display;
use std::time::Duration;

use futures_util::TryFutureExt;
use sqlx::pool::PoolConnection;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{Arguments, AssertSqlSafe, FromRow, Sqlite, SqlitePool, Transaction};
#[cfg(feature = "jobs-postgres")]
use sqlx::{PgPool, Postgres, postgres::PgArguments};

use crate::model::Error;

/// The reason of the error that every failure of the database becomes.
pub const STORE_UNAVAILABLE: &str = "store_unavailable";

/// A database that has vanished from the network sends no error, so each statement has a time limit.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(20);

/// A queue's size changes faster than PostgreSQL's statistics, and apalis's fetch hides its limit from the planner.
/// Without these settings, each fetch from a long queue would read all of it.
#[cfg(feature = "jobs-postgres")]
const BY_INDEX: &str = "SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off";

/// Each placeholder that a statement may hold, with its SQL for SQLite and for PostgreSQL. Times come from the
/// database's clock, so the clocks of the machines need not agree.
const DIALECTS: [(&str, [&str; 2]); 8] = [
    ("{queue}", ["Jobs", "apalis.jobs"]),
    ("{workers}", ["Workers", "apalis.workers"]),
    // Onefold's tables count in milliseconds, and apalis's have their own types.
    ("{now}", ["CAST(unixepoch('subsec') * 1000 AS INTEGER)", "(extract(epoch FROM now()) * 1000)::bigint"]),
    ("{queue now}", ["unixepoch()", "now()"]),
    ("{seconds}", ["", "* interval '1 second'"]),
    ("{in $1}", ["IN (SELECT value FROM json_each($1))", "= ANY($1)"]),
    ("{elements of $2}", ["(SELECT value FROM json_each($2))", "(SELECT json_array_elements($2::json) AS value)"]),
    ("{for update}", ["", "FOR UPDATE"]),
];

pub enum Database {
    /// SQLite has one writer at a time. Its pool of one connection makes them wait in turn, without polling.
    Sqlite { writer: SqlitePool, readers: SqlitePool },
    #[cfg(feature = "jobs-postgres")]
    Postgres { pool: PgPool, lease: Duration },
}

pub enum Connection {
    Sqlite(Borrowed<Sqlite>),
    #[cfg(feature = "jobs-postgres")]
    Postgres(Borrowed<Postgres>),
}

pub enum Borrowed<DB: sqlx::Database> {
    Reading(PoolConnection<DB>),
    Writing(Transaction<'static, DB>),
}

#[derive(Clone, Copy)]
pub enum Param<'a> {
    Text(Option<&'a str>),
    Integer(i64),
    /// For `{in $1}`.
    List(&'a [String]),
}

/// Makes the parameters of a statement from values of several types.
macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::store::connection::Param::from($value)),*] };
}
pub(super) use params;

/// A type that a row of either database converts to.
pub trait Row: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, OtherRow> + Send + Unpin {}

impl<T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, OtherRow> + Send + Unpin> Row for T {}

#[cfg(feature = "jobs-postgres")]
type OtherRow = sqlx::postgres::PgRow;
#[cfg(not(feature = "jobs-postgres"))]
type OtherRow = SqliteRow;

impl Database {
    pub async fn read(&self) -> Result<Connection, Error> {
        Ok(match self {
            Self::Sqlite { readers, .. } => Connection::Sqlite(Borrowed::Reading(bounded(readers.acquire()).await?)),
            #[cfg(feature = "jobs-postgres")]
            Self::Postgres { pool, .. } => Connection::Postgres(Borrowed::Reading(bounded(pool.acquire()).await?)),
        })
    }

    /// Begins a transaction, which is rolled back unless it is committed.
    pub async fn write(&self) -> Result<Connection, Error> {
        Ok(match self {
            Self::Sqlite { writer, .. } => {
                Connection::Sqlite(Borrowed::Writing(bounded(writer.begin_with("BEGIN IMMEDIATE")).await?))
            }
            #[cfg(feature = "jobs-postgres")]
            Self::Postgres { pool, lease } => {
                // A process that is paused in a transaction must not hold its locks for longer than its lease.
                let limit = lease.as_millis().min(i32::MAX as u128);
                let begin = format!(
                    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = {limit}; {BY_INDEX}"
                );
                Connection::Postgres(Borrowed::Writing(bounded(pool.begin_with(AssertSqlSafe(begin))).await?))
            }
        })
    }
}

impl Connection {
    /// Returns the number of rows that the statement has changed.
    pub async fn execute(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<u64, Error> {
        match self {
            Self::Sqlite(it) => {
                let query = sqlx::query_with(in_dialect(sql, 0), for_sqlite(params)?);
                bounded(query.execute(it.get()).map_ok(|done| done.rows_affected())).await
            }
            #[cfg(feature = "jobs-postgres")]
            Self::Postgres(it) => {
                let query = sqlx::query_with(in_dialect(sql, 1), for_postgres(params)?);
                bounded(query.execute(it.get()).map_ok(|done| done.rows_affected())).await
            }
        }
    }

    pub async fn rows<R: Row>(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<Vec<R>, Error> {
        match self {
            Self::Sqlite(it) => {
                bounded(sqlx::query_as_with(in_dialect(sql, 0), for_sqlite(params)?).fetch_all(it.get())).await
            }
            #[cfg(feature = "jobs-postgres")]
            Self::Postgres(it) => {
                bounded(sqlx::query_as_with(in_dialect(sql, 1), for_postgres(params)?).fetch_all(it.get())).await
            }
        }
    }

    pub async fn row<R: Row>(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<Option<R>, Error> {
        Ok(self.rows(sql, params).await?.pop())
    }

    /// The only column of each row.
    pub async fn texts(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<Vec<String>, Error> {
        Ok(self.rows(sql, params).await?.into_iter().map(|(text,)| text).collect())
    }

    /// The only value of a statement that gives one row.
    pub async fn number(&mut self, sql: &'static str, params: &[Param<'_>]) -> Result<i64, Error> {
        self.row(sql, params).await?.map(|(number,)| number).ok_or_else(|| unavailable("a row is missing"))
    }

    /// Makes other transactions that call this with the same name wait until this one ends.
    #[cfg_attr(not(feature = "jobs-postgres"), expect(unused_variables))]
    pub async fn lock(&mut self, name: &str) -> Result<(), Error> {
        match self {
            Self::Sqlite(_) => Ok(()),
            #[cfg(feature = "jobs-postgres")]
            Self::Postgres(_) => {
                self.execute("SELECT pg_advisory_xact_lock(hashtext('onefold/' || $1))", params![name]).await.map(drop)
            }
        }
    }

    pub async fn commit(self) -> Result<(), Error> {
        match self {
            Self::Sqlite(it) => it.commit().await,
            #[cfg(feature = "jobs-postgres")]
            Self::Postgres(it) => it.commit().await,
        }
    }
}

impl<DB: sqlx::Database> Borrowed<DB> {
    pub fn get(&mut self) -> &mut DB::Connection {
        match self {
            Self::Reading(connection) => connection,
            Self::Writing(transaction) => transaction,
        }
    }

    async fn commit(self) -> Result<(), Error> {
        match self {
            Self::Reading(_) => Ok(()),
            Self::Writing(transaction) => bounded(transaction.commit()).await,
        }
    }
}

pub async fn bounded<T>(work: impl Future<Output = Result<T, impl Display>>) -> Result<T, Error> {
    let ended = tokio::time::timeout(STATEMENT_TIMEOUT, work).await;
    ended.map_err(|_| unavailable("the database does not answer"))?.map_err(unavailable)
}

pub fn unavailable(cause: impl Display) -> Error {
    Error::unavailable(format!("the jobs store cannot be used: {cause}")).with_reason(STORE_UNAVAILABLE)
}

/// The result is safe to run, because it is made of constants only.
fn in_dialect(sql: &'static str, dialect: usize) -> AssertSqlSafe<String> {
    let used = DIALECTS.iter().filter(|(placeholder, _)| sql.contains(placeholder));
    AssertSqlSafe(used.fold(sql.into(), |sql, (placeholder, forms)| sql.replace(placeholder, forms[dialect])))
}

fn for_sqlite(params: &[Param]) -> Result<SqliteArguments, Error> {
    let mut arguments = SqliteArguments::default();
    let added = params.iter().try_for_each(|&param| match param {
        Param::Text(text) => arguments.add(text),
        Param::Integer(number) => arguments.add(number),
        Param::List(texts) => arguments.add(serde_json::json!(texts).to_string()),
    });
    added.map(|()| arguments).map_err(unavailable)
}

#[cfg(feature = "jobs-postgres")]
fn for_postgres(params: &[Param]) -> Result<PgArguments, Error> {
    let mut arguments = PgArguments::default();
    let added = params.iter().try_for_each(|&param| match param {
        Param::Text(text) => arguments.add(text),
        Param::Integer(number) => arguments.add(number),
        Param::List(texts) => arguments.add(texts),
    });
    added.map(|()| arguments).map_err(unavailable)
}

/// A time as the store counts it. The limit, of a thousand years, keeps sums from overflowing.
pub fn millis(time: Duration) -> i64 {
    time.min(Duration::from_hours(1000 * 365 * 24)).as_millis() as i64
}

macro_rules! into_param {
    ($($type:ty: |$value:ident| $param:expr,)*) => {$(
        impl<'a> From<$type> for Param<'a> {
            fn from($value: $type) -> Self {
                $param
            }
        }
    )*};
}

into_param! {
    &'a str: |text| Self::Text(Some(text)),
    &'a String: |text| Self::Text(Some(text)),
    Option<&'a str>: |text| Self::Text(text),
    &'a Vec<String>: |texts| Self::List(texts),
    i64: |number| Self::Integer(number),
    Duration: |time| Self::Integer(millis(time)),
}
