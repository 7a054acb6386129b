//! `board watch` in a pipe, with `--exit-on` and `--exec`.

use std::fs;
use std::process::Stdio;

use scopeboard_tests::log::Log;
use scopeboard_tests::{board, eventually, tracker};
use serde_json::Value;
use tempfile::tempdir;

use crate::{Piped, failed, healthy, nan, now, send_signal, watch, write};

#[test]
fn it_waits_for_the_logdir_and_exits_with_the_finding_that_check_gives() {
    let temp = tempdir().unwrap();
    let logdir = temp.path().join("not/yet");
    let mut guard = Piped::json(watch(&logdir).args(["--exit-on", "error"]));
    write(&logdir, "a", healthy(now()));
    assert_eq!(guard.next("started")["trial"], "a");
    write(&logdir, "a", nan(now(), 50));
    let event = guard.next("finding");
    assert_eq!(guard.status(), Some(1));

    let checked = board().args(["check", "--json"]).arg(&logdir).output().unwrap();
    let checked: Value = serde_json::from_slice(&checked.stdout).unwrap();
    assert_eq!(event["kind"], "non_finite");
    for (key, value) in checked["findings"][0].as_object().unwrap() {
        assert_eq!(event[key], *value, "{key}");
    }
}

#[test]
fn each_event_is_one_printable_line() {
    let temp = tempdir().unwrap();
    write(temp.path(), "a\n\x1b[2Jb", failed(now()));
    let mut guard = Piped::spawn(watch(temp.path()).args(["--max-silence=0.2", "--exit-on=done"]));
    assert_eq!(guard.status(), Some(0));
    let lines: Vec<_> = guard.lines.iter().collect();
    let starts = [
        "watching ",
        r"error[non_finite] in run a\n\u{1b}[2Jb: ",
        r"error[silent] in run a\n\u{1b}[2Jb: The run has logged nothing for ",
        "done: ",
    ];
    assert_eq!(lines.len(), starts.len(), "{lines:#?}");
    for (line, start) in lines.iter().zip(starts) {
        assert!(line.split_once("Z ").unwrap().1.starts_with(start), "{line}");
    }
}

#[test]
fn a_warning_ends_only_the_watch_that_asks_for_it() {
    let temp = tempdir().unwrap();
    write(temp.path(), "a", healthy(now()));
    let [mut strict, mut lenient] =
        ["warning", "error"].map(|when| Piped::json(watch(temp.path()).args(["--exit-on", when])));
    let mut damaged = healthy(now());
    damaged.0[20] ^= 0xff;
    write(temp.path(), "b", damaged);
    assert_eq!(lenient.next("finding")["severity"], "warning");
    assert_eq!(strict.status(), Some(1));
    send_signal("TERM", lenient.child.id());
    assert_eq!(lenient.status(), Some(128 + 15), "a script must not take this for `done`");
}

#[test]
fn real_logs_that_have_ended_are_done_at_once_and_raise_no_alarm() {
    let mut guard = Piped::json(watch(&tracker("wandb")).arg("--exit-on=warning,done"));
    assert_eq!(guard.status(), Some(0));
    let rest: Vec<_> = guard.lines.iter().collect();
    assert!(matches!(&rest[..], [done] if done.starts_with(r#"{"event":"done""#)), "{rest:?}");
}

#[test]
fn a_recorded_ending_is_reported_as_it_is_written() {
    for (code, word, status) in [(3, "finished", 0), (4, "failed", 1)] {
        let (temp, id) = (tempdir().unwrap(), "0123456789abcdef0123456789abcdef");
        let run = temp.path().join("mlruns/1").join(id);
        fs::create_dir_all(run.join("metrics")).unwrap();
        let time = (1000.0 * now()) as i64;
        let describe = |code: u8| {
            let meta =
                format!("experiment_id: '1'\nrun_id: {id}\nrun_name: a\nlifecycle_stage: active\n");
            fs::write(
                temp.path().join("new"),
                format!("{meta}start_time: {time}\nstatus: {code}\n"),
            )
            .unwrap();
            fs::rename(temp.path().join("new"), run.join("meta.yaml")).unwrap();
        };
        describe(1);
        fs::write(run.join("metrics/loss"), format!("{time} 2.0 0\n{time} 1.0 1\n")).unwrap();
        let mut guard = Piped::json(watch(temp.path()).arg("--exit-on=error,done"));
        describe(code);
        assert_eq!(guard.next("ended")["status"], word);
        assert_eq!(guard.status(), Some(status));
    }
}

#[test]
fn the_command_gets_the_finding_as_data_and_finishes_before_the_exit() {
    let (temp, name) = (tempdir().unwrap(), "$(touch x)'; touch y; \"`touch z`");
    let tag = "loss\0";
    write(&temp.path().join("log"), name, healthy(now()).scalar(now(), 50, tag, f32::NAN));
    let script = r#"sleep 0.3; cat > stdin; echo noise
        printf '%s\n' "$SCOPEBOARD_SEVERITY $SCOPEBOARD_KIND $SCOPEBOARD_STEP $SCOPEBOARD_TAG" \
            "$SCOPEBOARD_TRIAL" "$SCOPEBOARD_RUN" > variables"#;
    let mut command = watch("log".as_ref());
    let mut guard =
        Piped::json(command.args(["--exit-on=warning", "--exec", script]).current_dir(&temp));
    let mut event = guard.next("finding");
    assert_eq!(guard.status(), Some(1));

    let read = |file| fs::read_to_string(temp.path().join(file)).unwrap();
    let severity = event["severity"].as_str().unwrap();
    assert_eq!(read("variables"), format!("{severity} non_finite 50 loss\\0\n{name}\n{name}\n"));
    event.as_object_mut().unwrap().remove("time");
    assert_eq!(serde_json::from_str::<Value>(&read("stdin")).unwrap(), event);
    assert_eq!(fs::read_dir(&temp).unwrap().count(), 3, "the name was run");
    assert!(guard.stderr().contains("noise") && guard.lines.iter().all(|line| line != "noise"));
}

#[test]
fn a_slow_or_failing_command_delays_no_other_alarm() {
    let temp = tempdir().unwrap();
    let logdir = temp.path().join("log");
    // The first command can end only after the second has run.
    let script = r#"if [ "$SCOPEBOARD_RUN" = second ]; then touch go; exit 7; fi
        while [ -d log ] && [ ! -e go ]; do sleep 0.05; done; echo once >> first"#;
    let mut guard = Piped::json(watch(&logdir).args(["--exec", script]).current_dir(&temp));
    for run in ["first", "second"] {
        write(&logdir, run, failed(now()));
        assert_eq!(guard.next("finding")["run"], run);
    }
    eventually("it warns", || guard.stderr().contains("--exec failed (exit status: 7)"));
    send_signal("INT", guard.child.id());
    assert_eq!(guard.status(), Some(0));
    assert_eq!(fs::read_to_string(temp.path().join("first")).unwrap(), "once\n");
}

#[test]
fn a_closed_pipe_ends_printing_but_not_guarding() {
    for (flags, status) in [(&[][..], 0), (&["--exit-on=error"], 1)] {
        let temp = tempdir().unwrap();
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut child =
            watch(temp.path()).args(flags).stdout(writer).stderr(Stdio::null()).spawn().unwrap();
        write(temp.path(), "a", Log::new(now()));
        write(temp.path(), "a", failed(now()));
        eventually("it exits", || child.try_wait().unwrap().is_some());
        assert_eq!(child.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn bad_flags_are_refused() {
    for (flag, cause) in [
        ("--max-silence=0", "above zero"),
        ("--max-silence=-5m", "above zero"),
        ("--max-silence=NaN", "such as 90s"),
        ("--max-silence=1e300", "such as 90s"),
        ("--max-silence=soon", "such as 90s"),
        ("--exit-on=note", "error, warning, done"),
        ("--webhook=hooks.example/SECRET", "https://"),
        ("--webhook=file:///SECRET", "https://"),
    ] {
        let mut guard = Piped::spawn(watch("log".as_ref()).arg(flag));
        assert_eq!(guard.status(), Some(2), "{flag}");
        assert!(
            guard.stderr().contains(cause) && !guard.stderr().contains("SECRET"),
            "{}",
            guard.stderr()
        );
    }
    for time in ["90", "1.5s", "10m", "1h30m", "2d"] {
        Piped::json(watch("log".as_ref()).args(["--max-silence", time]));
    }
}

#[test]
fn a_view_waits_for_a_run_with_the_setting_that_its_rule_names() {
    let temp = tempdir().unwrap();
    let views = "version = 1\n[views]\nslow.rule = 'lr<0.01'\nbad.rule = 'lr<0.01 loss<low'";
    fs::write(temp.path().join("scopeboard.toml"), views).unwrap();
    write(temp.path(), "other", failed(now()));
    assert_eq!(Piped::spawn(watch(temp.path()).arg("--view=bad")).status(), Some(2));

    let guard = Piped::json(watch(temp.path()).arg("--view=slow"));
    assert!(guard.stderr().contains("No column is called “lr”"), "{}", guard.stderr());
    fs::create_dir(temp.path().join("a")).unwrap();
    fs::write(temp.path().join("a/hparams.yaml"), "lr: 0.001").unwrap();
    write(temp.path(), "a", failed(now()));
    assert_eq!(guard.next("finding")["trial"], "a");
}
