//! The formats as users know them.

pub const EVENTS: &str = "events";

/// The name of each format that makes runs, and the files that it looks for. Where two of them
/// recorded one training, the earlier one here wins.
pub const LOG_FORMATS: [(&str, &str); 7] = [
    (EVENTS, "files with \"tfevents\" in their names"),
    ("wandb", "run-*.wandb, and wandb-summary.json or wandb-history.jsonl in a run's folder"),
    ("mlflow", "mlruns folders, and SQLite databases such as mlflow.db"),
    ("trackio", "SQLite databases, PROJECT.db"),
    ("trainer-state", "trainer_state.json"),
    ("jsonl", "result.json, metrics.jsonl and log.jsonl"),
    (
        "csv",
        "metrics.csv, results.csv, progress.csv, Keras's CSVLogger, and history.csv and the like",
    ),
];

/// The formats whose runs are each one file of rows, which a trainer writes among its other outputs.
pub const TABLE_FORMATS: [&str; 3] = ["trainer-state", "jsonl", "csv"];
