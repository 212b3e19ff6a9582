use tokio::runtime::Builder;

use super::{Database, PostgresBackend};
use crate::store::backend::Backend;

fn connect(options: &str) -> Database {
    let url = std::env::var("PLANNER_TEST_DATABASE_URL").expect("PLANNER_TEST_DATABASE_URL names a scratch database");
    Database::from_url(&format!("{url}{}{options}", if url.contains('?') { '&' } else { '?' })).unwrap()
}

fn execute(database: &Database, sql: &str) {
    let store = PostgresBackend::connect(database).unwrap();
    store.run(store.run(store.pool.get()).unwrap().batch_execute(sql)).unwrap();
}

/// Creates a new schema in the scratch database, for one test to use alone.
pub fn empty_schema() -> Database {
    let schema = format!("test_{}", uuid::Uuid::new_v4().simple());
    execute(&connect(""), &format!("CREATE SCHEMA {schema}"));
    connect(&format!("options=-csearch_path%3D{schema}"))
}

#[test]
#[ignore = "needs PLANNER_TEST_DATABASE_URL"]
fn replicas_that_start_together_migrate_once_and_newer_tables_are_refused() {
    let database = empty_schema();
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| PostgresBackend::connect(&database).unwrap()))));
    execute(&database, "INSERT INTO planner_migrations (version) VALUES (99)");
    let message = PostgresBackend::connect(&database).err().unwrap().to_string();
    assert!(message.contains("version 99"), "{message}");
}

#[test]
#[ignore = "needs PLANNER_TEST_DATABASE_URL"]
fn the_store_opens_reads_and_drops_inside_a_runtime() {
    let (database, runtime) = (empty_schema(), Builder::new_current_thread().build().unwrap());
    assert!(
        runtime.block_on(async { PostgresBackend::connect(&database).unwrap().plan().unwrap().documents.is_empty() })
    );
}
