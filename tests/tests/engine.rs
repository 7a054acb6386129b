//! The engine's examples, run as a user runs them.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use flate2::write::GzEncoder;
use scopeboard_reader::{Follow, Local, Logdir, Options, Restarts, Selection, Series, Store};
use scopeboard_tests::{board, example, stdout_of};
use serde_json::Value;
use tempfile::tempdir;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/engine/cases");

/// The step, value and superseded mark of each point of a tag.
fn points(logdir: &Path, tag: &str) -> Vec<(i64, f64, bool)> {
    let rows = stdout_of(board().args(["export", "--format=jsonl", "--tag", tag]).arg(logdir));
    let point = |line| {
        let row: Value = serde_json::from_str(line).unwrap();
        let value = row["value"].as_f64().unwrap_or(f64::NAN);
        (row["step"].as_i64().unwrap(), value, row["superseded"] == true)
    };
    rows.lines().map(point).collect()
}

#[test]
fn every_case_recorded_from_tensorflow_passes() {
    assert_eq!(stdout_of(example("conformance").arg(CASES)), "passed 112 of 112\n");
}

#[test]
fn every_case_passes_on_the_gpu() {
    let report = stdout_of(example("conformance").args(["--device", "gpu", CASES]));
    let [_, counts, "passed 112 of 112"] = report.lines().collect::<Vec<_>>()[..] else {
        panic!("{report}")
    };
    let (on_gpu, _) = counts.split_once(" ops ran on the GPU").unwrap();
    assert!(on_gpu.parse::<u64>().unwrap() > 10_000, "{report}");
}

#[test]
fn the_conformance_runner_does_not_fall_back_to_the_cpu() {
    let mut runner = example("conformance");
    let output =
        runner.args(["--device", "gpu", CASES]).env("WGPU_BACKEND", "noop").output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("adapter was found"));
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b""[..]));
}

#[test]
fn the_conformance_runner_names_each_failure() {
    let temp = tempdir().unwrap();
    let case = fs::read_to_string(Path::new(CASES).join("program_constants.json")).unwrap();
    let graph = "program_constants.pb";
    fs::copy(Path::new(CASES).join(graph), temp.path().join(graph)).unwrap();
    fs::write(temp.path().join("right.json"), &case).unwrap();
    fs::write(temp.path().join("wrong.json"), case.replace("[10.0]", "[10.01]")).unwrap();
    fs::write(temp.path().join("cut.json"), &case[..50]).unwrap();

    let output = example("conformance").arg(temp.path()).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    let starts: Vec<_> = report.lines().filter_map(|line| line.split(':').next()).collect();
    assert_eq!(starts, ["FAILED cut", "FAILED wrong", "passed 1 of 3"]);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn the_examples_print_their_results() {
    let temp = tempdir().unwrap();
    let linear = "W = [1.7294136 2.3647099 4.576473]\nb = [1.2705834]\n";
    for (name, printed) in [("flow", "5\n"), ("scopes", "7\n"), ("linear", linear)] {
        assert_eq!(stdout_of(example(name).arg(temp.path())), printed);
    }
}

/// Writes a few striped images as MNIST's files, the training set gzipped.
fn write_digits(folder: &Path) {
    for (set, count) in [("train", 6_u8), ("t10k", 2)] {
        let mut images = vec![0, 0, 8, 3, 0, 0, 0, count, 0, 0, 0, 28, 0, 0, 0, 28];
        images.extend((0..usize::from(count) * 28 * 28).map(|index| (index * 37) as u8));
        let labels = [vec![0, 0, 8, 1, 0, 0, 0, count], (0..count).collect()].concat();
        for (kind, bytes) in [("images-idx3", images), ("labels-idx1", labels)] {
            let path = folder.join(format!("{set}-{kind}-ubyte"));
            if set == "train" {
                let file = fs::File::create(path.with_extension("gz")).unwrap();
                GzEncoder::new(file, Default::default()).write_all(&bytes).unwrap();
            } else {
                fs::write(path, bytes).unwrap();
            }
        }
    }
}

#[test]
fn a_resumed_run_is_one_line_that_equals_an_uninterrupted_run() {
    let temp = tempdir().unwrap();
    write_digits(temp.path());
    let [unbroken, resumed] = ["unbroken", "resumed"].map(|name| temp.path().join(name));
    let train = |logdir: &Path, steps: &str| {
        let flags = ["--batch=1", "--save-every=2", "--steps", steps, "--logdir"];
        stdout_of(example("mnist").arg(temp.path()).args(flags).arg(logdir))
    };
    let result = train(&unbroken, "5");
    train(&resumed, "3");
    // As if the process had died after logging step 2, but before saving it.
    let index = resumed.join("checkpoints/checkpoint");
    fs::write(index, "model_checkpoint_path: \"model-2\"\n").unwrap();
    assert_eq!(train(&resumed, "5"), result);

    let (superseded, kept): (Vec<_>, Vec<_>) =
        points(&resumed, "train/loss").into_iter().partition(|point| point.2);
    assert_eq!(kept, points(&unbroken, "train/loss"));
    assert_eq!((kept.len(), superseded.len()), (5, 1));
    // The second attempt first evaluates at step 3, so the first attempt's evaluation at step 2 is
    // not superseded.
    let accuracies = points(&resumed, "test/accuracy");
    assert!(accuracies.iter().filter(|point| !point.2).map(|point| point.0).eq([1, 2, 3, 4]));

    let logdir = Logdir::new([&resumed]).unwrap();
    let (source, options) = (Arc::new(Local::new(&logdir)), Options::new(Follow::No));
    let (store, _ingest) = Store::open(source, logdir, Selection::default(), options).unwrap();
    assert!(store.wait_until_loaded(Duration::from_secs(60)).loaded);
    let run = store.run(".").unwrap();
    let series = Series::of(&run, "train/loss", Restarts::Supersede);
    assert!(series.segments().iter().map(|attempt| attempt.line).eq([0, 0]));
}

#[test]
fn mnist_names_the_file_that_it_cannot_use() {
    let temp = tempdir().unwrap();
    write_digits(temp.path());
    fs::write(temp.path().join("t10k-labels-idx1-ubyte"), [0, 0, 8, 1, 0, 0, 0, 2, 1]).unwrap();
    let output = example("mnist").arg(temp.path()).current_dir(&temp).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(stderr.contains("t10k-labels-idx1-ubyte") && stderr.contains("promises 2"), "{stderr}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn the_failures_example_logs_a_run_that_really_diverges() {
    let temp = tempdir().unwrap();
    let run =
        || example("failures").arg(temp.path()).args(["1..2", "--kind=diverged"]).output().unwrap();
    assert!(String::from_utf8(run().stdout).unwrap().contains("first not finite"));
    let losses = points(temp.path(), "train/loss");
    assert!(losses[0].1 < 3.0 && losses.last().unwrap().1.is_nan());
    assert_eq!(points(temp.path(), "gradient_norm/output/weights").len(), losses.len());
    assert!(String::from_utf8(run().stderr).unwrap().contains("exists already"));
}

#[test]
fn the_gpt_resumes_as_if_it_had_not_stopped() {
    let temp = tempdir().unwrap();
    let text = temp.path().join("text.txt");
    fs::write(&text, "Größe zählt nicht.\n".repeat(40)).unwrap();
    let train = |name: &str, steps: &str| {
        let logdir = temp.path().join(name);
        let flags = ["--sample=3", "--batch=1", "--steps", steps, "--logdir"];
        stdout_of(example("gpt").arg(&text).args(flags).arg(&logdir));
        points(&logdir, "train/loss")
    };
    train("resumed", "1");
    let (resumed, whole) = (train("resumed", "2"), train("whole", "2"));
    assert_eq!(resumed, whole);
    assert_eq!(whole.len(), 2);

    fs::write(&text, "Große zählt nicht.\n".repeat(40)).unwrap();
    let refused = example("gpt").arg(&text).arg("--logdir").arg(temp.path().join("whole")).output();
    assert!(String::from_utf8(refused.unwrap().stderr).unwrap().contains("another alphabet"));
}
