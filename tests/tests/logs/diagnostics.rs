//! `SCOPEBOARD_LOG` explains why a run is missing, and without it nothing is printed.

use std::fs;
use std::path::Path;
use std::process::Output;

use scopeboard_tests::board;
use scopeboard_tests::log::{FILE, Log};
use tempfile::tempdir;

fn export(logdir: &Path, level: &str) -> Output {
    let flags = ["export", "--run=^(kept|old)", "--exclude=old"];
    board().args(flags).arg(logdir).env("SCOPEBOARD_LOG", level).output().unwrap()
}

#[test]
fn each_path_that_gives_no_run_is_explained() {
    let temp = tempdir().unwrap();
    for run in ["kept", "old", "other\x1b[2J"] {
        Log::new(1.0).curve(1.0, "loss", 0..3).append_to(temp.path().join(run).join(FILE));
    }
    for file in ["kept/metrics.txt", "kept/.tfevents"] {
        fs::write(temp.path().join(file), "").unwrap();
    }

    let (silent, traced) = (export(temp.path(), ""), export(temp.path(), "trace"));
    assert!(silent.status.success() && silent.stderr.is_empty());
    assert_eq!(silent.stdout, traced.stdout);
    let log = String::from_utf8(traced.stderr).unwrap();
    for [what, path] in [
        ["found a log", "kept/events"],
        [" read ", "kept/events"],
        ["skipped because of --exclude", "old"],
        ["skipped because of --run", "other"],
        ["its name is not that of a log", "metrics.txt"],
        ["its name starts with a dot", ".tfevents"],
        ["loaded the logs", "files=1"],
    ] {
        assert!(
            log.lines().any(|line| line.contains(what) && line.contains(path)),
            "{what}: {log}"
        );
    }
    assert!(!log.contains('\x1b'), "{log}");
}

#[cfg(unix)]
#[test]
fn each_link_that_is_not_followed_is_explained() {
    let temp = tempdir().unwrap();
    let links = [
        ["up", ".", "its own parent"],
        ["broken", "nowhere", "a link to no folder"],
        [FILE, "nowhere", "a broken link"],
    ];
    for [name, target, _] in links {
        std::os::unix::fs::symlink(target, temp.path().join(name)).unwrap();
    }
    let log = String::from_utf8(export(temp.path(), "trace").stderr).unwrap();
    for [name, _, reason] in links {
        assert!(
            log.lines().any(|line| line.contains(reason) && line.contains(&format!("/{name}\""))),
            "{name}: {log}"
        );
    }
}

#[test]
fn an_unknown_level_is_bad_usage() {
    let output = export(tempdir().unwrap().path(), "loud");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("SCOPEBOARD_LOG must be off, warn"));
}
