use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use proptest::prelude::*;
use rusqlite::Connection;
use tempfile::TempDir;

use super::DatabaseCursor;
use crate::format::watched::Watched;
use crate::testing::seeded;
use crate::{Entry, ReadAt, Source, Stamp};

const MODES: [&str; 4] = ["delete", "truncate", "persist", "wal"];
const MLFLOW: &str = "
    CREATE TABLE experiments (experiment_id INTEGER PRIMARY KEY, name, lifecycle_stage);
    CREATE TABLE runs (run_uuid PRIMARY KEY, name, status, start_time, lifecycle_stage, artifact_uri, experiment_id);
    CREATE TABLE tags (key, value, run_uuid, PRIMARY KEY (key, run_uuid));
    CREATE TABLE params (key, value, run_uuid);
    CREATE TABLE metrics (key, value FLOAT, timestamp, run_uuid, step, is_nan DEFAULT 0);
    INSERT INTO experiments VALUES (1, 'lm', 'active');
    INSERT INTO runs VALUES ('r0', '', 'RUNNING', 1, 'active', '', 1);";
const TRACKIO: &str = "
    CREATE TABLE metrics (id INTEGER PRIMARY KEY AUTOINCREMENT, timestamp, run_name, step, metrics);
    CREATE TABLE configs (run_name UNIQUE, config);";

struct Writer {
    connection: Connection,
    folder: TempDir,
}

impl Writer {
    fn new(mode: &str, schema: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let connection = Connection::open(folder.path().join("log.db")).unwrap();
        // Any wait for a lock is an error.
        connection.busy_timeout(Duration::ZERO).unwrap();
        let writer = Self { connection, folder };
        writer.run(&format!("PRAGMA page_size = 1024; PRAGMA synchronous = off; PRAGMA journal_mode = {mode}; {schema}"));
        writer
    }

    fn run(&self, sql: &str) {
        self.connection.execute_batch(sql).unwrap();
    }

    /// Adds the next steps of `loss`.
    fn log(&self, count: i64) {
        self.run(&format!(
            "WITH RECURSIVE first(i) AS (SELECT count(*) FROM metrics),
                steps(i) AS (SELECT i FROM first UNION ALL SELECT i + 1 FROM steps LIMIT {count})
            INSERT INTO metrics SELECT 'loss', 0.5, i, 'r0', i, 0 FROM steps"
        ));
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("log.db")
    }

    fn load(&self) -> Watched<DatabaseCursor> {
        Watched::loaded(self.folder.path(), &self.path())
    }
}

fn read(watched: &mut Watched<DatabaseCursor>) {
    watched.cursor.rest_until = None;
    watched.read().unwrap();
}

fn steps(end: i64) -> [Vec<i64>; 1] {
    [(0..end).collect()]
}

/// Statements in which `RUN`, `STEP` and `TIME` stand for values, each with its weight.
const MLFLOW_EDITS: &[(usize, &str)] = &[
    (
        12,
        "INSERT INTO metrics VALUES ('loss', STEP, TIME, 'rRUN', STEP, 0), ('val', 1, TIME, 'rRUN', STEP, RUN)",
    ),
    (4, "INSERT INTO metrics VALUES ('system/cpu', 1, TIME, 'rRUN', STEP, 0)"),
    (1, "INSERT INTO metrics VALUES ('loss', 'text', TIME, 'rRUN', STEP, 0)"),
    (3, "INSERT OR IGNORE INTO runs VALUES ('rRUN', '', 'RUNNING', 1, 'active', '', 1)"),
    (
        1,
        "UPDATE runs SET status = iif(status = 'RUNNING', 'FAILED', 'RUNNING') WHERE run_uuid = 'rRUN'",
    ),
    (
        2,
        "UPDATE runs SET lifecycle_stage = iif(STEP % 2, 'deleted', 'active') WHERE run_uuid = 'rRUN'",
    ),
    (1, "UPDATE experiments SET name = STEP, lifecycle_stage = iif(RUN, 'active', 'deleted')"),
    (1, "DELETE FROM runs WHERE run_uuid = 'rRUN'; DELETE FROM metrics WHERE run_uuid = 'rRUN'"),
    (1, "UPDATE metrics SET value = 7 WHERE run_uuid = 'rRUN'"),
    (1, "REPLACE INTO tags VALUES ('team', STEP, 'rRUN')"),
    (1, "INSERT INTO params VALUES (STEP, TIME, 'rRUN')"),
    (1, "DELETE FROM tags; DELETE FROM params WHERE run_uuid = 'rRUN'"),
    (1, "VACUUM"),
    (2, "PRAGMA wal_checkpoint(restart)"),
];
const TRACKIO_EDITS: &[(usize, &str)] = &[
    (
        12,
        "INSERT INTO metrics VALUES (NULL, datetime(TIME, 'unixepoch'), 'rRUN', STEP, '{\"loss\": NaN}')",
    ),
    (
        2,
        "INSERT INTO metrics VALUES (NULL, datetime(TIME, 'unixepoch'), 'rRUN', STEP, '{\"a\": \"text\"}')",
    ),
    (1, "INSERT INTO metrics VALUES (NULL, datetime(TIME, 'unixepoch'), 'rRUN', STEP, '{')"),
    (2, "REPLACE INTO configs VALUES ('rRUN', '{\"lr\": STEP}')"),
    (1, "DELETE FROM configs WHERE run_name = 'rRUN'; DELETE FROM metrics WHERE run_name = 'rRUN'"),
    (1, "UPDATE metrics SET run_name = '../new' WHERE run_name = 'rRUN'"),
    (2, "PRAGMA wal_checkpoint(truncate)"),
];

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_database_that_changes_shows_what_a_fresh_start_would(
        is_mlflow in prop::bool::weighted(0.7),
        mode in prop::sample::select(&MODES[..]),
        events in prop::collection::vec((any::<prop::sample::Index>(), 0..3_i64, -3..9_i64, -1..4_i64, any::<bool>()), 0..40),
    ) {
        let (schema, edits) = if is_mlflow { (MLFLOW, MLFLOW_EDITS) } else { (TRACKIO, TRACKIO_EDITS) };
        let edits = Vec::from_iter(edits.iter().flat_map(|&(weight, sql)| vec![sql; weight]));
        let writer = Writer::new(mode, schema);
        let (mut watched, mut at, mut now) = (writer.load(), 0, 1000);
        for (edit, run, step, time, is_read) in events {
            (at, now) = ((at + step).max(0), now + time);
            let sql = edit.get(&edits).replace("RUNNING", "\0").replace("RUN", &run.to_string());
            writer.run(&sql.replace('\0', "RUNNING").replace("STEP", &at.to_string()).replace("TIME", &now.to_string()));
            if is_read {
                read(&mut watched);
                prop_assert_eq!(watched.describe(), writer.load().describe());
            }
        }
    }

    #[test]
    fn no_damage_causes_a_panic(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..30)) {
        let writer = Writer::new("delete", MLFLOW);
        writer.log(200);
        let mut bytes = fs::read(writer.path()).unwrap();
        for (place, byte) in edits {
            // The start of a page says where everything in it is.
            let offset = place.index(bytes.len());
            bytes[if byte % 2 == 0 { offset } else { offset & !1023 | offset & 15 }] = byte;
        }
        fs::write(writer.path(), bytes).unwrap();
        let mut watched = Watched::<DatabaseCursor>::new(writer.folder.path(), &writer.path());
        if let Err(error) = watched.read() {
            prop_assert_eq!(error.kind(), io::ErrorKind::InvalidData, "{}", error);
        }
    }
}

#[test]
fn the_newest_runs_show_first_and_every_row_counts_once() {
    let writer = Writer::new("delete", MLFLOW);
    writer.log(600);
    writer.run("INSERT INTO runs SELECT 'r1', name, status, 1, 'active', '', 1 FROM runs");
    writer.run("UPDATE metrics SET run_uuid = 'r1' WHERE step > 580 AND step % 2");
    let mut watched = Watched::<DatabaseCursor>::new(writer.folder.path(), &writer.path());
    let counts = |watched: &Watched<_>| {
        Vec::from_iter(watched.runs.values().map(|run| run.attempts[0].scalars["loss"].count()))
    };
    watched.read_a_piece().unwrap();
    assert!(matches!(counts(&watched)[..], [1..100, 10]));
    read(&mut watched);
    assert_eq!(counts(&watched), [590, 10]);
}

/// Calls `disturb` before each read of a file.
struct Disturbed<T>(T, Arc<dyn Fn() + Send + Sync>);

impl Source for Disturbed<Box<dyn Source>> {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.0.list(folder)
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        self.0.stat(file)
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(Disturbed(self.0.open(file)?, self.1.clone())))
    }
}

impl ReadAt for Disturbed<Box<dyn ReadAt>> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.1();
        self.0.read_at(buffer, offset)
    }
}

#[test]
fn commits_in_the_middle_of_queries_neither_wait_nor_spoil_the_result() {
    for mode in MODES {
        let writer = Writer::new(mode, MLFLOW);
        writer.log(3000);
        writer.run("PRAGMA wal_checkpoint(truncate)");
        let mut watched = Watched::<DatabaseCursor>::new(writer.folder.path(), &writer.path());
        let (writer, reads) = (Arc::new(Mutex::new(writer)), AtomicUsize::new(1));
        let shared = writer.clone();
        let disturb = move || {
            if reads.fetch_add(1, Ordering::Relaxed).is_multiple_of(29) {
                let writer = shared.lock().unwrap();
                writer.log(5);
                writer.run("PRAGMA wal_checkpoint(restart)");
            }
        };
        watched.source = Box::new(Disturbed(watched.source, Arc::new(disturb)));
        read(&mut watched);
        let [seen] = &watched.steps("loss")[..] else { panic!("{mode}: there is no restart") };
        assert!(seen.len() > 3000, "{mode}");
        assert_eq!(*seen, steps(seen.len() as i64)[0], "{mode}");
        assert_eq!(watched.damage(), [""; 0], "{mode}");
    }
}

#[test]
fn an_open_or_crashed_transaction_is_not_seen_and_nothing_is_created() {
    for (mode, synchronous) in [("delete", "off"), ("delete", "normal"), ("wal", "off")] {
        let writer = Writer::new(mode, MLFLOW);
        writer.log(900);
        // The cache is so small that the changes reach the file before any commit.
        writer.run(&format!(
            "PRAGMA synchronous = {synchronous}; PRAGMA cache_size = 4; BEGIN EXCLUSIVE"
        ));
        writer.run("UPDATE metrics SET step = -1");
        writer.log(900);
        let copy = tempfile::tempdir().unwrap();
        let names = ["log.db", if mode == "wal" { "log.db-wal" } else { "log.db-journal" }];
        for name in names {
            fs::copy(writer.folder.path().join(name), copy.path().join(name)).unwrap();
        }
        let crashed = Watched::<DatabaseCursor>::loaded(copy.path(), &copy.path().join("log.db"));
        assert_eq!(crashed.steps("loss"), steps(900), "{mode}");
        assert_eq!(fs::read_dir(copy.path()).unwrap().count(), names.len());

        let mut watched = writer.load();
        assert_eq!(watched.steps("loss"), steps(900), "{mode}");
        watched.replacements = 0;
        writer.run("ROLLBACK");
        writer.log(1);
        read(&mut watched);
        assert_eq!((watched.steps("loss"), watched.replacements), (steps(901).into(), 0), "{mode}");
    }
}

#[test]
fn a_damaged_page_costs_only_its_rows_until_it_is_mended() {
    let writer = Writer::new("delete", MLFLOW);
    writer.log(2000);
    let whole = fs::read(writer.path()).unwrap();
    let mut zeroed = whole.clone();
    zeroed[20 << 10..21 << 10].fill(0);
    for damaged in [&zeroed[..], &whole[..whole.len() - 100]] {
        fs::write(writer.path(), damaged).unwrap();
        let mut watched = writer.load();
        assert!((1940..2000).contains(&watched.steps("loss")[0].len()));
        assert_eq!(
            watched.damage(),
            ["rows of the table metrics are lost: a page is corrupt or missing"]
        );
        fs::write(writer.path(), &whole).unwrap();
        read(&mut watched);
        assert_eq!((watched.steps("loss"), watched.damage()), (steps(2000).into(), vec![]));
    }
}

#[test]
fn a_huge_value_costs_only_its_row() {
    let writer = Writer::new("delete", MLFLOW);
    writer.log(3);
    writer.run("UPDATE metrics SET key = zeroblob(17 << 20) WHERE step = 1");
    let watched = writer.load();
    assert_eq!(watched.steps("loss"), [[0, 2]]);
    assert!(watched.damage()[0].ends_with("over the limit of 16 MiB"));
}

#[test]
fn computed_rows_and_other_tables_make_no_run() {
    let columns = "timestamp, run_name, step, metrics";
    for schema in [
        "CREATE TABLE metrics (name, value); INSERT INTO metrics VALUES ('a', 1)".into(),
        format!(
            "CREATE VIEW metrics ({columns}) AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i, i, i, i FROM n"
        ),
        format!(
            "CREATE TABLE metrics ({columns} AS (hex(zeroblob(9999999)))); INSERT INTO metrics VALUES (1, 1, 1)"
        ),
        format!("CREATE VIRTUAL TABLE metrics USING rtree(id, {columns})"),
    ] {
        let watched = Writer::new("wal", &schema).load();
        assert!(watched.runs.is_empty());
        assert_eq!(watched.rejection.unwrap(), "it has neither MLflow's tables nor trackio's");
    }
}

#[test]
fn a_file_that_is_replaced_loses_its_runs() {
    let (writer, other) = (Writer::new("delete", MLFLOW), Writer::new("delete", TRACKIO));
    other.run("INSERT INTO metrics VALUES (1, '2026-01-01T00:00:00', '../a', 0, '{}')");
    other.run("INSERT INTO configs VALUES ('deleted', '{}')");
    let mut watched = writer.load();
    fs::rename(other.path(), writer.path()).unwrap();
    read(&mut watched);
    assert_eq!(Vec::from_iter(watched.runs.keys().cloned()), [writer.path().join("..%2Fa").into()]);
    fs::write(writer.path(), "text").unwrap();
    read(&mut watched);
    assert!(watched.runs.is_empty());
    assert_eq!(watched.rejection.unwrap(), "it is not a SQLite database");
}
