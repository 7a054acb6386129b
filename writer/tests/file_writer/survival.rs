//! Killed processes and full disks. Each test runs itself in a child process, which acts as the
//! trainer.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use scopeboard_writer::{Error, FileWriter};
use tempfile::tempdir;

use crate::support::events;

const LOGDIR: &str = "TRAINER_LOGDIR";

/// Runs the calling test in a new process, where [`LOGDIR`] is set.
fn trainer(logdir: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap()]).env(LOGDIR, logdir);
    command.stdout(Stdio::null());
    command
}

fn event_file(logdir: &Path) -> Option<PathBuf> {
    fs::read_dir(logdir).unwrap().next().map(|entry| entry.unwrap().path())
}

/// The steps of all events except the version record.
fn steps(logdir: &Path) -> Vec<i64> {
    events(&event_file(logdir).unwrap()).iter().skip(1).map(|event| event.step).collect()
}

/// Beyond this file size the kernel truncates writes and then rejects them, as on a full disk.
fn limit_files_to(bytes: libc::rlim_t) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: 1 << 30 };
    // SAFETY: ignoring a signal runs no code, and `limit` outlives the call.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
    }
}

#[test]
fn a_killed_trainer_leaves_every_finished_record_readable() {
    if let Some(logdir) = env::var_os(LOGDIR) {
        let writer = FileWriter::new(logdir).unwrap();
        for step in 0..20_000_usize {
            writer.add_text("text", "x".repeat(step * 7919 % 50_000), step).unwrap();
        }
        return;
    }
    for size in [1, 1000, 300_000, 1_500_000, 4_000_000] {
        let (temp, start) = (tempdir().unwrap(), Instant::now());
        let mut child = trainer(temp.path()).spawn().unwrap();
        let written = || event_file(temp.path()).map_or(0, |file| file.metadata().unwrap().len());
        while written() < size && start.elapsed() < Duration::from_secs(60) {
            thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let steps = steps(temp.path());
        assert!(steps.iter().copied().eq(0..steps.len() as i64));
        assert!(written() >= size && steps.len() as u64 >= size / 50_100);
    }
}

#[test]
fn writing_recovers_from_a_full_disk_with_no_damage() {
    if let Some(logdir) = env::var_os(LOGDIR) {
        limit_files_to(1001);
        let writer = FileWriter::new(logdir).unwrap();
        (0..100).take_while(|&step| writer.add_scalar("loss", 1, step).is_ok()).for_each(drop);
        let error = writer.flush().unwrap_err();
        assert_eq!(io::Error::from(error).kind(), io::ErrorKind::FileTooLarge);
        assert!(matches!(writer.add_scalar("loss", 1, -1), Err(Error::Write { .. })));
        limit_files_to(1 << 30);
        while writer.add_scalar("loss", 1, 1000).is_err() {
            thread::yield_now();
        }
        return writer.close().unwrap();
    }
    let temp = tempdir().unwrap();
    assert!(trainer(temp.path()).status().unwrap().success());
    let steps = steps(temp.path());
    let taken = steps.len() as i64 - 1;
    assert!(taken > 20 && steps.into_iter().eq((0..taken).chain([1000])));
}

#[test]
fn drop_on_failure_counts_every_lost_event() {
    const EVENTS: usize = 300;
    if let Some(logdir) = env::var_os(LOGDIR) {
        limit_files_to(50_001);
        let writer = FileWriter::options().drop_on_failure(true).open(logdir).unwrap();
        (0..EVENTS - 1).for_each(|step| writer.add_text("t", "x".repeat(10_000), step).unwrap());
        writer.flush().unwrap();
        assert!(writer.dropped() > 0);
        limit_files_to(1 << 30);
        writer.flush().unwrap();
        writer.add_scalar("loss", 1, EVENTS - 1).unwrap();
        return writer.close().unwrap();
    }
    let temp = tempdir().unwrap();
    let output = trainer(temp.path()).output().unwrap();
    let (steps, stderr) = (steps(temp.path()), String::from_utf8(output.stderr).unwrap());
    assert!(output.status.success() && steps.is_sorted() && steps.ends_with(&[EVENTS as i64 - 1]));
    assert!(stderr.contains(&format!("events lost: {}: ", EVENTS - steps.len())), "{stderr}");
}
