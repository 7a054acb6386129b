use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use tempfile::TempDir;

use super::folder::FolderCursor;
use super::layout;
use crate::contents::{Status, Value, ValueKind};
use crate::format::watched::Watched;
use crate::format::{Cursor, Formats};
use crate::testing::seeded;

const RUN: &str = "mlruns/1/0123456789abcdef0123456789abcdef";

struct RunFolder(TempDir);

impl RunFolder {
    fn new(status: u8) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.set_meta(status, "active");
        folder.write("../meta.yaml", "name: lm\n");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(RUN).join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(name), text).unwrap();
    }

    fn append(&self, name: &str, text: &str) {
        let file = File::options().create(true).append(true).open(self.path(name));
        file.unwrap().write_all(text.as_bytes()).unwrap();
    }

    fn set_meta(&self, status: u8, stage: &str) {
        let text =
            format!("run_uuid: x\nstart_time: 1\nstatus: {status}\nlifecycle_stage: {stage}\n");
        // A new file, so that the stamp changes however coarse the clock is.
        self.write("new", text);
        fs::rename(self.path("new"), self.path("meta.yaml")).unwrap();
    }

    fn load(&self) -> Watched<FolderCursor> {
        Watched::loaded(self.0.path(), &self.path("meta.yaml"))
    }
}

#[derive(Clone, Debug)]
enum Event {
    /// A line of a metric, whose step and time move by these amounts. Only `bytes` arrive at first.
    Log {
        metric: usize,
        step: i64,
        time: i64,
        ending: &'static str,
        bytes: usize,
    },
    Garbage(usize),
    Cut(usize, u64),
    Delete(usize),
    Image(i64, i64),
    Tag(usize),
    Meta(u8, &'static str),
    Read,
}

fn event() -> impl Strategy<Value = Event> {
    let (step, time) =
        (prop_oneof![6 => 0..9_i64, 1 => -20..0_i64], prop_oneof![9 => 0..3_i64, 1 => -6..0_i64]);
    let ending = prop::sample::select(vec!["\n", "\r\n", " val 640bc80d\n"]);
    let log = (0..3_usize, step, time, ending, 0..60_usize);
    prop_oneof![
        30 => log.prop_map(|(metric, step, time, ending, bytes)| Event::Log { metric, step, time, ending, bytes }),
        1 => (0..3_usize).prop_map(Event::Garbage),
        1 => (0..3_usize, 1..30_u64).prop_map(|(metric, bytes)| Event::Cut(metric, bytes)),
        1 => (0..3_usize).prop_map(Event::Delete),
        2 => (0..9_i64, -4..2_i64).prop_map(|(step, time)| Event::Image(step, time)),
        1 => (0..3_usize).prop_map(Event::Tag),
        2 => (1..5_u8, prop::sample::select(vec!["active", "active", "deleted"]))
            .prop_map(|(status, stage)| Event::Meta(status, stage)),
        15 => Just(Event::Read),
    ]
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn a_folder_that_changes_shows_what_a_fresh_start_would(events in prop::collection::vec(event(), 0..60)) {
        const METRICS: [&str; 3] = ["metrics/loss", "metrics/val/top 1", "metrics/system/cpu"];
        let folder = RunFolder::new(1);
        let (mut watched, mut now, mut at) = (folder.load(), 1000, 0);
        let mut unwritten = [const { String::new() }; 3];
        for event in events.into_iter().chain([Event::Read]) {
            match event {
                Event::Log { metric, step, time, ending, bytes } => {
                    (now, at) = (now + time, (at + step).max(0));
                    let line = format!("{now} 0.{now} {at}{ending}");
                    let (first, rest) = line.split_at(bytes.min(line.len()));
                    folder.append(METRICS[metric], &format!("{}{first}", unwritten[metric]));
                    unwritten[metric] = rest.into();
                }
                Event::Garbage(metric) => folder.append(METRICS[metric], "<<<<<<< HEAD\n"),
                Event::Cut(metric, bytes) => {
                    folder.append(METRICS[metric], "");
                    let file = File::options().write(true).open(folder.path(METRICS[metric])).unwrap();
                    file.set_len(file.metadata().unwrap().len().saturating_sub(bytes)).unwrap();
                }
                Event::Delete(metric) => drop(fs::remove_file(folder.path(METRICS[metric]))),
                Event::Image(step, time) => {
                    folder.append(&format!("artifacts/images/a+step+{step}+timestamp+{}+id.png", now + time), "x");
                }
                Event::Tag(tag) => folder.append(["tags/mlflow.runName", "tags/team", "params/lr"][tag], "1"),
                Event::Meta(status, stage) => folder.set_meta(status, stage),
                Event::Read => {
                    watched.read().unwrap();
                    prop_assert_eq!(watched.describe(), folder.load().describe());
                }
            }
        }
    }
}

#[test]
fn a_resume_is_one_restart_however_many_series_go_back_and_is_only_appended() {
    let folder = RunFolder::new(1);
    folder.write("metrics/loss", "1 0 0\n2 0 10\n4 0 20\n");
    folder.write("metrics/val", "3 0 10\n5 0 20\n");
    let mut watched = folder.load();
    folder.append("metrics/loss", "6 0 10\n8 0 20\n");
    watched.read().unwrap();
    folder.append("metrics/val", "7 0 10\n");
    watched.read().unwrap();
    assert_eq!(watched.steps("loss"), [vec![0, 10, 20], vec![10, 20]]);
    assert_eq!(watched.steps("val"), [vec![10, 20], vec![10]]);
    assert_eq!((watched.only_run().attempts.len(), watched.replacements), (2, 1));
}

#[test]
fn lines_that_arrive_out_of_order_are_no_restart() {
    let folder = RunFolder::new(1);
    folder.write("metrics/loss", "1 0 0\n3 0 2\n2 0 1\n4 0 4\n4 0 3\n");
    assert_eq!(folder.load().steps("loss"), [[0, 1, 2, 3, 4]]);
}

#[test]
fn step_0_is_a_restart_only_if_the_series_climbs_again_from_there() {
    let folder = RunFolder::new(1);
    folder.write("metrics/loss", "1 0 0\n2 0 10\n3 0 0\n4 0 20\n5 0 0\n");
    let mut watched = folder.load();
    assert_eq!(watched.steps("loss"), [[0, 10, 0, 20, 0]]);
    folder.append("metrics/loss", "6 0 10\n");
    watched.read().unwrap();
    assert_eq!(watched.steps("loss"), [vec![0, 10, 0, 20], vec![0, 10]]);
}

#[test]
fn every_spelling_of_a_line_is_read_and_damage_costs_only_its_line() {
    let folder = RunFolder::new(3);
    let long = "9".repeat(300_000);
    let lines = format!(
        "\u{feff}1 0.5 1\r\n\n2 nan 2.0\n3 tensor(1) 3\n{long} 1 1\n4 -inf 4 my data 0a\n5 0.16 1 6\n7 1 7"
    );
    folder.write("metrics/loss", lines);
    folder.write("metrics/cut", "1 0.5 90\n2 0.5 9");
    folder.write("metrics/old", "1530000000 0.25\n");
    folder.write("metrics/.DS_Store", [0xff, 0, b'\n']);
    folder.write("params/huge", vec![b'a'; 2 << 20]);
    let watched = folder.load();
    assert_eq!(
        (watched.steps("loss"), watched.steps("cut")),
        (vec![vec![1, 2, 4, 7]], vec![vec![90]])
    );
    assert_eq!(watched.only_run().attempts[0].scalars["old"].first().wall_time.0, 1.53e9);
    assert_eq!(
        watched.damage(),
        [
            "params/huge cannot be read: it is over the limit of 1 MiB",
            "metrics/cut ends in the middle of a line",
            "metrics/loss has a line that is not `TIME VALUE STEP`",
            "metrics/loss has a line that is not `TIME VALUE STEP`",
        ]
    );
}

#[test]
fn a_run_outlives_a_broken_meta_file() {
    for (meta, cause) in [("", "has no run_id"), ("a: [", "is left out: it is not YAML")] {
        let folder = RunFolder::new(3);
        folder.write("metrics/loss", "1 0 0\n");
        folder.write("meta.yaml", meta);
        let watched = folder.load();
        assert_eq!(watched.steps("loss"), [[0]]);
        assert!(watched.damage()[0].contains(cause), "{:?}", watched.damage());
    }
}

#[test]
fn only_a_run_that_has_not_ended_is_polled() {
    let folder = RunFolder::new(1);
    let mut watched = folder.load();
    assert!(!watched.cursor.is_settled());
    folder.set_meta(5, "active");
    watched.read().unwrap();
    assert!(watched.cursor.is_settled());
    assert_eq!(watched.only_run().status, Some(Status::Killed));
}

#[test]
#[cfg(unix)]
fn images_come_only_from_below_the_logdir() {
    let (folder, elsewhere) = (RunFolder::new(3), tempfile::NamedTempFile::new().unwrap());
    folder.write("meta.yaml", "run_id: x\nartifact_uri: mlflow-artifacts:/1/x/artifacts\n");
    let served = folder.0.path().join(RUN.replace("mlruns", "mlartifacts")).join("artifacts");
    fs::create_dir_all(&served).unwrap();
    fs::write(served.join("a.png"), "pixels").unwrap();
    std::os::unix::fs::symlink(elsewhere.path(), served.join("b.png")).unwrap();

    let (watched, meta) = (folder.load(), folder.path("meta.yaml"));
    let items = watched.only_run().attempts[0].items.iter();
    let read = items.map(|((_, tag), items)| {
        let value = Formats::ALL.of(&meta).read_value(
            &*watched.source,
            &meta,
            &items[0],
            &ValueKind::Images,
        );
        (&**tag, value)
    });
    let read = std::collections::BTreeMap::from_iter(read);
    assert!(matches!(&read["a.png"], Ok(Value::Samples(all)) if all == &[b"pixels"]));
    assert!(read["b.png"].as_ref().unwrap_err().to_string().contains("outside the logdir"));

    let inner = Watched::<FolderCursor>::loaded(&folder.0.path().join("mlruns"), &meta);
    assert!(inner.only_run().attempts[0].items.is_empty());
}

#[test]
fn an_artifact_address_in_a_database_leads_only_below_its_folder() {
    let folders = |uri| layout::artifact_folders_beside(Path::new("/logs/mlflow.db"), uri);
    let copied = Path::new("/logs/mlruns/1/id/artifacts").to_owned();
    assert!(folders("file:///home/ann/project/mlruns/1/id/artifacts").contains(&copied));
    assert!(folders(r"C:\Users\ann\mlruns\1\id\artifacts").contains(&copied));
    assert_eq!(folders("../../id/artifacts"), [Path::new("/logs/id/artifacts")]);
    assert_eq!(
        folders("mlflow-artifacts:/1/id/artifacts")[0],
        Path::new("/logs/mlartifacts/1/id/artifacts")
    );
}
