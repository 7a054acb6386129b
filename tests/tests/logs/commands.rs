//! Behaviour that all commands share: log selection, output and exit statuses.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use scopeboard_tests::log::Log;
use scopeboard_tests::{board, fixture, stdout_of};
use scopeboard_writer::proto::{GraphDef, NodeDef};
use tempfile::{TempDir, tempdir};

use crate::support::FILE;

/// The runs `exp_1`, `exp_10` and `exp_10/eval`, each with one point of `loss` and of `val_loss`.
fn logs() -> TempDir {
    let temp = tempdir().unwrap();
    for run in ["exp_1", "exp_10", "exp_10/eval"] {
        let log =
            Log::new(1.0).scalar(2.5, 7, "loss", 0.1).scalar(2.5, 7, "val_loss", f32::NEG_INFINITY);
        log.append_to(temp.path().join("log").join(run).join(FILE));
    }
    temp
}

fn board_in(temp: &TempDir, args: &str) -> Command {
    let mut command = board();
    command.current_dir(temp.path()).env("HOME", temp.path()).args(args.split(' '));
    command
}

/// The run and tag of each exported row.
fn exported(temp: &TempDir, args: &str) -> Vec<String> {
    let csv = stdout_of(&mut board_in(temp, &format!("export {args}")));
    csv.lines().skip(1).map(|row| row.split(',').take(2).collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
fn assert_fails(temp: &TempDir, args: &str, status: i32, cause: &str) {
    let output = board_in(temp, args).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(status) && stderr.contains(cause),
        "{}: {stderr}",
        output.status
    );
    assert!(output.stdout.is_empty());
}

#[test]
fn csv_formats_values_as_json_does() {
    assert_eq!(
        stdout_of(&mut board_in(&logs(), "export --logdir=log/exp_1")),
        "run,tag,step,wall_time,value,superseded\n\
         .,loss,7,2.5,0.10000000149011612,false\n\
         .,val_loss,7,2.5,-Infinity,false\n"
    );
}

#[test]
fn names_are_escaped_for_spreadsheets_and_terminals() {
    let temp = tempdir().unwrap();
    let tags = ["+1", "-1", "@x", "\ty", "a,\"b\"\n\x1b[2J"];
    let log = tags.iter().fold(Log::new(0.0), |log, tag| log.scalar(0.0, -1, tag, -1.0));
    log.append_to(temp.path().join("=1+1").join(FILE));
    let csv = stdout_of(board().arg("export").arg(temp.path()));
    for cell in ["'+1", "'-1", "'@x", "'\ty", "\"a,\"\"b\"\"\n\x1b[2J\""] {
        assert!(csv.contains(&format!("\n'=1+1,{cell},-1,0.0,-1.0,false\n")), "{cell:?} in {csv}");
    }
    let table = stdout_of(board().arg("inspect").arg(temp.path()));
    assert!(table.contains(r#"a,"b"\n\u{1b}[2J"#) && !table.contains(['\x1b', '\t']), "{table}");
}

#[test]
fn a_pattern_is_unanchored_unless_it_is_a_name() {
    let temp = logs();
    assert_eq!(exported(&temp, "log --run exp_1 --tag los"), ["exp_1 loss", "exp_1 val_loss"]);
    assert_eq!(exported(&temp, "log --run p_10 --tag loss"), ["exp_10 loss", "exp_10/eval loss"]);
    assert_eq!(
        exported(&temp, "log --run exp_1 --run eval --tag ^val"),
        ["exp_1 val_loss", "exp_10/eval val_loss"]
    );
}

#[test]
fn folders_and_files_can_be_given_instead_of_a_logdir() {
    let temp = logs();
    let all = ["exp_1 loss", "exp_10 loss", "exp_10/eval loss"];
    assert_eq!(exported(&temp, "--tag=loss log/exp_1 log/exp_10/ log/exp_10/eval"), all);
    assert_eq!(exported(&temp, "--tag=loss --logdir=nowhere --logdir=~/log"), all);
    assert_eq!(exported(&temp, &format!("--tag=loss log/exp_10/{FILE}")), [". loss"]);
    assert_eq!(exported(&temp, &format!("--tag=loss log/exp_10/{FILE} log/exp_1")), all[..2]);
}

#[test]
fn exclude_matches_a_name_or_a_path() {
    let temp = logs();
    assert_eq!(
        exported(&temp, "log --tag=loss --exclude eval --threads 1"),
        ["exp_1 loss", "exp_10 loss"]
    );
    assert_eq!(
        exported(&temp, "log --tag=loss --exclude exp_1/ --exclude */eval/*"),
        ["exp_10 loss"]
    );
}

#[test]
fn the_output_files_extension_sets_the_format() {
    let temp = logs();
    for (args, start) in [
        ("export log -o out.jsonl", "{\"run\""),
        ("export log -o out.txt", "run,"),
        ("export log --format csv -o csv.jsonl", "run,"),
        ("inspect log -o out.json", "{"),
        ("inspect log -o out.JSON", "{"),
        ("inspect log --json -o out.pdf", "{"),
        ("export log -o lr0.01", "run,"),
        ("export log -o out.csv.tmp", "run,"),
        ("export log --format jsonl -o out.json", "{\"run\""),
        ("plot log -o loss.v2", "<svg"),
        ("report log -o pdf", "<!"),
    ] {
        assert_eq!(stdout_of(&mut board_in(&temp, args)), "");
        let written = fs::read_to_string(temp.path().join(args.rsplit(' ').next().unwrap()));
        assert!(written.unwrap().starts_with(start), "{args}");
    }
}

#[test]
fn an_extension_of_a_format_that_the_command_does_not_write_is_bad_usage() {
    let temp = tempdir().unwrap();
    for (command, extensions, written) in [
        ("inspect", "csv html MD", ".txt, .json"),
        ("check", "xml jsonl", ".txt, .json"),
        ("export", "xlsx XLS json tsv csv.gz zip", ".csv, .txt, .jsonl, .ndjson, .parquet"),
        ("plot", "jpg Jpg eps csv txt", ".svg, .png, .pdf"),
        ("graph", "png PNG dot", ".svg, .json, .txt"),
        ("diff a b", "png html", ".txt, .json, .svg"),
        ("report", "pdf md json", ".html"),
    ] {
        for extension in extensions.split(' ') {
            // The logdir is missing, which would give status 1 if it were read first.
            let args = format!("{command} --logdir=missing -o f.{extension}");
            let output = board_in(&temp, &args).output().unwrap();
            let stderr = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(2), "{args}: {stderr}");
            assert!(stderr.contains(&format!("it writes {written}")), "{args}: {stderr}");
        }
    }
    assert_eq!(fs::read_dir(&temp).unwrap().count(), 0);
}

#[test]
fn an_output_file_is_written_atomically() {
    let temp = tempdir().unwrap();
    let out = temp.path().join("out.csv");
    fs::write(&out, "earlier").unwrap();
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"trap "" XFSZ && ulimit -f 8 && exec "$@""#, "sh"])
        .arg(board().get_program());
    let output = command.arg("export").arg(fixture("sb3")).arg("-o").arg(&out).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("out.csv: File too large"));
    assert_eq!(fs::read_to_string(&out).unwrap(), "earlier");
    assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 1);
}

#[test]
fn failures_exit_1_and_bad_usage_exits_2() {
    let temp = logs();
    assert_fails(&temp, "export --logdir=missing", 1, "missing: No such file");
    assert_fails(&temp, "export log -o missing/out.csv", 1, "cannot write missing/out.csv");
    assert_fails(&temp, "export", 2, "--logdir");
    assert_fails(&temp, "export log --format=xml", 2, "xml");
    assert_fails(&temp, "export log --exclude=[", 2, "glob");
    assert_fails(&temp, "export log --tag=(", 2, "unclosed group");
    assert_fails(&temp, "log --port=0 --run=(", 2, "unclosed group");
    assert_fails(&temp, "export log --tag=(x{1000}){1000}", 2, "size limit");
}

#[test]
fn a_damaged_file_gives_a_warning_and_exit_0() {
    let output = board().arg("export").arg(fixture("zero-filled")).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && stderr.lines().count() == 1, "{stderr}");
    assert!(
        stderr.contains("hole/events.out") && stderr.contains("2100 damaged bytes at offset 26092")
    );
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    for format in ["csv", "jsonl"] {
        let mut command = board();
        command.args(["export", "--format", format]).arg(fixture("sb3"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn the_inspect_table_shows_the_status_of_each_run() {
    let temp = tempdir().unwrap();
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let job = |hours_ago: f64, step, loss| {
        let time = now - 3600.0 * hours_ago;
        let layers = (0..9).map(|layer| format!("gradients/layer_{layer}"));
        let log =
            Log::new(time).scalar(time, step, "train/loss", loss).scalar(time, step, "lr", 3e-4);
        layers.fold(log, |log, tag| log.scalar(time, step, &tag, 12.5))
    };
    let graph = GraphDef { node: vec![NodeDef::default(); 3], ..Default::default() };
    let jobs = [
        ("baseline", job(80.0, 120_000, 0.031_25).graph(0.0, &graph)),
        ("diverged", job(5.5, 900, f32::NAN)),
        ("queued", Log::default()),
        ("実験", Log([vec![1; 30], job(2.5, 40, 2.0).0].concat())),
    ];
    jobs.iter().for_each(|(name, log)| log.append_to(temp.path().join(name).join(FILE)));
    let table = stdout_of(board().arg("inspect").arg(temp.path()));
    insta::assert_snapshot!(table.replace(temp.path().to_str().unwrap(), "LOGDIR"));
}
