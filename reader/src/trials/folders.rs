//! Recognises the folders that tools add to the path that a user chose.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// These say where logs are kept, and nothing about the training.
const LOG_FOLDERS: [&str; 14] = [
    "csv",
    "csv_logs",
    "lightning_logs",
    "runs",
    "tensorboard",
    "tensorboard_logs",
    "tb",
    "tb_logs",
    "tblogs",
    "logs",
    "log",
    "summaries",
    "events",
    "tfevents",
];

/// Whether a tool makes a folder like this for each launch: Lightning's `version_N`, or the
/// `DATE_HOST` of PyTorch and the Hugging Face Trainer.
pub(super) fn is_launch_folder(name: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(version_[0-9]+$|[^0-9_]{3,5}[0-9]{2}_[0-9]{2}-[0-9]{2}-[0-9]{2}(_|$))")
            .expect("it is valid")
    });
    PATTERN.is_match(name)
}

pub(super) fn is_log_folder(name: &str) -> bool {
    LOG_FOLDERS.contains(&name)
}

/// The folder that holds all launches of a program, if `folder` is one of them.
pub(super) fn output_folder(folder: &Path) -> Option<&Path> {
    folder
        .parent()
        .filter(|_| folder.file_name().and_then(|name| name.to_str()).is_some_and(is_launch_folder))
}

/// The number of Lightning's `version_N`.
pub(super) fn version_of(folder: &Path) -> Option<u32> {
    folder.file_name()?.to_str()?.strip_prefix("version_")?.parse().ok()
}

/// Whether a folder is named after a logger, as `csv` and `tb_logs` are, and not after a training.
pub(super) fn is_logger_folder(name: &str) -> bool {
    const WORDS: [&str; 7] = ["csv", "tb", "tensorboard", "lightning", "log", "logs", "logger"];
    is_log_folder(name) || name.split(['_', '-']).all(|word| WORDS.contains(&word))
}

/// Whether trainers give this name to a table of any training.
pub(super) fn is_usual_table(name: &str) -> bool {
    const STEMS: [&str; 9] = [
        "metrics",
        "results",
        "result",
        "progress",
        "trainer_state",
        "log",
        "logs",
        "training",
        "history",
    ];
    name.split_once('.').is_some_and(|(stem, _)| STEMS.contains(&stem))
}
