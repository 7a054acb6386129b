//! `board cache`, and the flags for the cache.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, board, fixture, fixture_names, packed_tracker, stdout_of, tracker};
use tempfile::tempdir;

fn write_run(folder: &Path) {
    Log::new(0.0).curve(0.0, "loss", 0..20_000).append_to(folder.join(FILE));
}

fn with_cache(cache: &Path, command: &str) -> Command {
    let mut board = board();
    board.args(command.split(' ')).arg("--cache-dir").arg(cache);
    board
}

fn sizes(cache: &Path) -> Vec<u64> {
    let entries = fs::read_dir(cache).into_iter().flatten();
    entries.map(|entry| entry.unwrap().metadata().unwrap().len()).collect()
}

#[test]
fn real_logs_give_the_same_answers_from_the_cache() {
    let cache = tempdir().unwrap();
    let packed =
        ["mlflow/3.19.0-files", "mlflow/3.19.0-sqlite", "trackio/0.47.0"].map(packed_tracker);
    let trackers = packed.iter().map(|it| it.path().into()).chain(["wandb", "mixed"].map(tracker));
    for logdir in fixture_names().iter().map(|name| fixture(name)).chain(trackers) {
        let answers = |flags: &str| {
            ["export", "inspect --json"].map(|command| {
                stdout_of(with_cache(cache.path(), &format!("{command} {flags}")).arg(&logdir))
            })
        };
        let expected = answers("--no-cache");
        for flags in ["--memory=0", "--memory=1G"] {
            assert!(answers(flags) == expected, "{} {flags}", logdir.display());
        }
    }
    assert!(sizes(cache.path()).len() > 3);
}

#[test]
fn the_cache_is_private_is_listed_and_can_be_cleared_under_a_server() {
    let temp = tempdir().unwrap();
    let (logdir, cache) = (temp.path().join("logs"), temp.path().join("new/cache"));
    write_run(&logdir.join("a"));
    stdout_of(with_cache(&cache, "export --no-cache --memory=0").arg(&logdir));
    assert!(stdout_of(&mut with_cache(&cache, "cache")).contains("is empty") && !cache.exists());

    let server = Server::spawn(with_cache(&cache, "serve --port=0").arg(&logdir)).loaded();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let entry = fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    assert_eq!([mode(&cache), mode(&entry)], [0o700, 0o600]);
    let listed = stdout_of(&mut with_cache(&cache, "cache"));
    assert!(listed.contains("for 1 log") && listed.contains(logdir.to_str().unwrap()), "{listed}");

    fs::write(cache.join("notes.txt"), "mine").unwrap();
    assert!(stdout_of(&mut with_cache(&cache, "cache clear")).starts_with("Deleted"));
    assert_eq!(sizes(&cache), [4]);
    assert_eq!(server.steps("a"), Vec::from_iter(0..20_000));
}

#[test]
fn the_least_recently_used_entries_make_room() {
    let (temp, cache) = (tempdir().unwrap(), tempdir().unwrap());
    for run in ["a", "b", "c", "d", "e"] {
        write_run(&temp.path().join(run));
        let mut export = with_cache(cache.path(), "export");
        stdout_of(export.env("SCOPEBOARD_CACHE_SIZE", "300K").arg(temp.path().join(run)));
        assert!((1..=300 << 10).contains(&sizes(cache.path()).iter().sum::<u64>()));
    }
    let listed = stdout_of(&mut with_cache(cache.path(), "cache"));
    assert!(
        listed.contains("/e\n") && listed.contains("/d\n") && !listed.contains("/a\n"),
        "{listed}"
    );
}

#[test]
fn a_cache_that_cannot_be_written_changes_nothing() {
    let temp = tempdir().unwrap();
    write_run(&temp.path().join("a"));
    let expected = stdout_of(board().args(["export", "--no-cache"]).arg(temp.path()));
    let mut below_a_file =
        with_cache(&temp.path().join("a").join(FILE).join("cache"), "export --memory=0");
    assert!(stdout_of(below_a_file.arg(temp.path())) == expected);

    // A limit on the size of files stands in for a disk that fills up.
    let export = with_cache(&temp.path().join("cache"), "export --memory=0");
    for _ in 0..2 {
        let mut limited = Command::new("sh");
        limited.args(["-c", r#"ulimit -f 40; exec "$@""#, "sh"]).arg(export.get_program());
        let output = limited.args(export.get_args()).arg(temp.path()).output().unwrap();
        assert!(
            output.stdout == expected.as_bytes() && output.stderr.is_empty(),
            "{:?}",
            output.status
        );
    }
}
