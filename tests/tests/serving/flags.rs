//! TensorBoard's command line, and starting and stopping.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, board, eventually, fixture, stdout_of, tensorboard};
use serde_json::json;
use tempfile::tempdir;

use crate::{serve, steps};

#[test]
fn a_port_in_use_is_reported_and_no_url_is_printed() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let output = board()
        .args(["--host", "127.0.0.1", "--port", &port])
        .arg(fixture("tf1-linear"))
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr.contains(&port) && !stderr.contains("http://"), "{stderr}");
}

#[test]
fn with_no_port_each_server_takes_the_next_free_one() {
    let [first, second] = [&[][..], &["--port", "default"]]
        .map(|flags| Server::spawn(board().args(flags).arg(fixture("tf1-linear"))));
    assert!(6006 <= first.port() && first.port() < second.port() && second.port() <= 6105);
}

#[test]
fn flags_take_either_spelling_a_prefix_and_their_last_value() {
    let flags =
        ["--po=1", "--port", "0", "--window_title=a", "--window-t", "<b>", "--path_p", "/x//"];
    let server = serve("tf1-linear", &flags);
    let line = format!(" at http://localhost:{}/x/ (Press CTRL+C to quit)\n", server.port());
    assert!(server.stderr().ends_with(&line), "{}", server.stderr());
    assert_eq!(server.json("data/window_properties", &[]), json!({"window_title": "<b>"}));
    assert!(server.get("", &[]).1.contains("<title>&#60;b&#62;</title>"));
}

#[test]
fn mistakes_are_bad_usage_and_are_named() {
    for (flags, named) in [
        ("--logd x", "--logd"),
        ("--logdir x --logdir_spec a:x", "--logdir-spec"),
        ("--logdir x --bind_all --host ::", "--host"),
        ("--logdir x --bind_all=true", "--bind-all"),
        ("--logdir x --path_prefix p", "slash"),
        ("--logdir x --samples_per_plugin scalars=1e3", "whole numbers"),
        ("--logdir x --reload_interval=-1", "seconds"),
        ("--logdir x --reload_multifile", "value"),
        ("--logdir hdfs://x/y", "hdfs:// is not supported"),
        ("--logdir s3://", "bucket's name"),
        ("--log_dir x", "--logdir"),
        ("--logdir x --nobind_all", "--nobind-all"),
        ("--logdir x --undefok=a --zz", "--zz"),
        ("--flagfile nowhere", "nowhere"),
    ] {
        let output = board().args(flags.split(' ')).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && stderr.contains(named), "{flags}: {stderr}");
    }
}

#[test]
fn tensorboards_loader_flags_are_ignored_with_one_note() {
    let flags = "--load_fast=false --reload_multifile True --reload_multifile_inactive_secs -1 \
        --max_reload_threads=4 --reload_task thread --detect_file_replacement=false --db x \
        --db_import --generic_data auto --grpc_data_provider a:1 --grpc_creds_type ssl \
        --extra_data_server_flags -vv -v 1 --logtostderr --alsologtostderr --stderrthreshold info \
        --logger_levels a:INFO --log_dir x --undefok y --reuse_port false --reload_interval 30";
    let server = serve("tf1-linear", &flags.split(' ').collect::<Vec<_>>()).loaded();
    assert_eq!(server.steps("."), steps(200));
    let stderr = server.stderr();
    let [note, _address] = stderr.lines().collect::<Vec<_>>()[..] else { panic!("{stderr}") };
    assert!(
        note.starts_with("note: --load_fast, --reload_multifile, ") && note.contains("not needed")
    );
}

#[test]
fn every_boolean_flag_of_abseil_is_accepted_in_both_forms() {
    let help = stdout_of(tensorboard().arg("--helpfull"));
    let names =
        help.lines().filter_map(|line| line.trim().strip_prefix("--[no]")?.split(':').next());
    let names: Vec<_> = names.filter(|name| !name.starts_with("help")).collect();
    assert!(names.contains(&"logtostderr"), "{help}");
    let flags = names.iter().flat_map(|name| [format!("--{name}"), format!("--no{name}")]);
    let printed = stdout_of(board().args(flags).arg("--inspect").arg(fixture("tf1-linear")));
    assert!(printed.contains("loss"), "{printed}");
}

#[test]
fn abbreviations_and_abseils_other_flags_work() {
    let inspect = |flags: &str| {
        stdout_of(board().arg(fixture("tf1-linear")).arg("--inspect").args(flags.split(' ')))
    };
    for flags in [
        "--no-notify --no_notify --no-n --no- --no --n --o --u=x --ru=. --de=true --m=2",
        "--nologto --noalso --logtostderr=false --profile_file x",
        "--undefok=a_b,c --a_b=1 --noc",
        "--c --undefok c,inspect",
    ] {
        assert!(inspect(flags).contains("loss"), "{flags}");
    }
    assert_eq!(inspect("--only_check_args"), "");
}

#[test]
fn logdir_spec_prefixes_run_names_and_resolves_collisions() {
    let temp = tempdir().unwrap();
    for (run, count) in [("a", 1), ("a/train", 2), ("b/train", 3), ("c/train", 4)] {
        Log::new(0.0).curve(0.0, "loss", 0..count).append_to(temp.path().join(run).join(FILE));
    }
    fs::write(temp.path().join("flags"), "# Mine\r\n--logdir_spec=one:~/a,b,c\r\n\r\n--port=0\r\n")
        .unwrap();
    let mut command = board();
    command.args(["--flagfile", "flags"]).env("HOME", temp.path()).current_dir(temp.path());
    let server = Server::spawn(&mut command).loaded();
    assert_eq!([server.steps("one/."), server.steps("one/train")], [steps(1), steps(2)]);
    let runs = server.json("data/runs", &[]);
    let trains = runs.as_array().unwrap().iter().filter_map(|run| run.as_str());
    let mut counts: Vec<_> =
        trains.filter(|run| run.starts_with("train")).map(|run| server.steps(run).len()).collect();
    counts.sort();
    assert_eq!(counts, [3, 4]);
    assert_eq!(server.json("data/logdir", &[]), json!({"logdir": "one:~/a,b,c"}));
}

#[test]
fn the_path_prefix_is_required_and_an_experiment_or_trailing_slash_is_ignored() {
    let server = serve("tf1-linear", &["--path_prefix=/my board"]);
    let get = |target| server.raw_get(target, "Host: localhost");
    for target in ["/my%20board/", "/my%20board/data/runs/", "/m%79%20board/experiment/7/data/runs"]
    {
        assert!(get(target).starts_with("HTTP/1.1 200"), "{target}");
    }
    for target in ["/", "/data/runs", "/my%20boardroom/"] {
        assert!(get(target).starts_with("HTTP/1.1 404"), "{target}");
    }
    let moved = get("/my%20board?a=b");
    assert!(moved.starts_with("HTTP/1.1 301") && moved.contains("location: /my%20board/?a=b\r"));
    // A browser would take a location that begins with two slashes for another host.
    assert!(get("//my%20board").contains("location: /my%20board/\r"));
    assert!(get("//my%20board/data/runs").starts_with("HTTP/1.1 200"));
}

#[test]
fn bind_all_answers_on_loopback_under_any_name() {
    let server = serve("tf1-linear", &["--bind"]);
    assert!(server.raw_get("/data/runs", "Host: node7").starts_with("HTTP/1.1 200"));
}

#[test]
fn sample_limits_apply_only_to_tensorboards_routes_and_0_means_all() {
    let few = serve("tf1-linear", &["--samples_per_plugin", "images=1,scalars=3"]).loaded();
    assert_eq!(few.steps("."), [0, 100, 199]);
    let request = json!({"tags": ["loss"], "sources": [["."]]}).to_string();
    assert_eq!(few.post("api/points", "application/json", &request).1.lines().count(), 201);
    assert_eq!(serve("tf1-linear", &["--samples=scalars=0"]).loaded().steps("."), steps(200));
}

#[test]
fn inspect_and_version_print_and_exit() {
    let file = fs::read_dir(fixture("tf1-linear")).unwrap().map(|entry| entry.unwrap().path());
    let file = file.max_by_key(|path| path.to_string_lossy().contains("tfevents")).unwrap();
    let digest = stdout_of(board().args(["--inspect", "--tag=loss", "--event_file"]).arg(file));
    assert!(digest.contains("200 values in 1 tag: loss"), "{digest}");
    for flag in ["--version", "--version_tb", "--vers"] {
        assert_eq!(stdout_of(board().arg(flag)), concat!(env!("CARGO_PKG_VERSION"), "\n"));
    }
    assert!(stdout_of(board().arg("--helpfull")).contains("--logdir"));
}

#[test]
fn bash_completes_a_command_and_a_flag() {
    let script = stdout_of(board().args(["completions", "bash"]));
    let complete = r#"COMP_WORDS=(board "$@"); COMP_CWORD=$#; _board board "${!#}" ""; echo "${COMPREPLY[@]}""#;
    let completed = |words: &[&str]| {
        let mut bash = std::process::Command::new("bash");
        stdout_of(bash.arg("-c").arg(format!("{script}\n{complete}")).arg("bash").args(words))
    };
    assert_eq!(
        [completed(&["insp"]), completed(&["export", "--for"])],
        ["inspect\n", "--formats --format\n"]
    );
}

#[test]
fn open_passes_the_url_to_the_browser() {
    let temp = tempdir().unwrap();
    let opener = temp.path().join("xdg-open");
    fs::write(&opener, "#!/bin/sh\nprintf %s \"$1\" > \"$0.url\"\n").unwrap();
    fs::set_permissions(&opener, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = board();
    command.env("PATH", temp.path()).args(["--port=0", "--open", "--token=abc"]).arg(temp.path());
    let server = Server::spawn(&mut command);
    eventually("the browser is opened", || {
        fs::read_to_string(opener.with_extension("url")).is_ok_and(|url| url == server.url)
    });
}

#[test]
fn an_ssh_session_gets_a_port_forwarding_command() {
    let mut command = board();
    command.env("USER", "u").env("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.9 22");
    let server = Server::spawn(command.arg("--port=0").arg(fixture("tf1-linear")));
    let tunnel = format!("ssh -L {0}:localhost:{0} u@192.0.2.9 -N", server.port());
    eventually("it prints the tunnel", || server.stderr().contains(&tunnel));
}

#[test]
fn a_signal_stops_the_server_cleanly_with_a_page_open() {
    for signal in ["TERM", "INT"] {
        let temp = tempdir().unwrap();
        let mut server =
            Server::spawn(board().env("TMPDIR", temp.path()).args(["--port=0", "none"]));
        let mut page = server.ask("/api/events", "Host: localhost");
        page.read_exact(&mut [0; 12]).unwrap();
        let info_files = || fs::read_dir(temp.path().join(".tensorboard-info")).unwrap().count();
        assert_eq!(info_files(), 1);
        assert_eq!((server.stop(signal).code(), info_files()), (Some(0), 0));
    }
}
