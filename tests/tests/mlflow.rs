//! The stores that MLflow and trackio wrote, compared with what their own readers gave back.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use scopeboard_reader::{
    Follow, Ingest, Kind, Local, Logdir, MediaSeries, Options, Restarts, Run, Selection, Series,
    Status, Store,
};
use scopeboard_tests::{eventually, packed_tracker};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

const VERSIONS: [&str; 3] = ["1.11.0", "2.14.3", "3.19.0"];

#[derive(Deserialize)]
struct Expected {
    name: Option<String>,
    group: Option<String>,
    parent: Option<String>,
    status: Option<String>,
    #[serde(default)]
    params: BTreeMap<String, String>,
    points: BTreeMap<String, Vec<(i64, f64, String)>>,
}

struct Sample {
    folder: TempDir,
    store: Arc<Store>,
    _ingest: Ingest,
}

impl Sample {
    fn open(name: &str, follow: Follow) -> Self {
        let folder = packed_tracker(name);
        // With notifications, no poll ever comes.
        let period = if follow == Follow::PollAndNotify { 3_600_000 } else { 5 };
        let options =
            Options { poll_period: Duration::from_millis(period), ..Options::new(follow) };
        let logdir = Logdir::new([folder.path()]).unwrap();
        let source = Arc::new(Local::new(&logdir));
        let (store, _ingest) = Store::open(source, logdir, Selection::default(), options).unwrap();
        assert!(store.wait_until_loaded(Duration::from_secs(60)).loaded);
        Self { folder, store, _ingest }
    }

    fn expected(&self) -> BTreeMap<String, Expected> {
        serde_json::from_slice(&fs::read(self.folder.path().join("expected.json")).unwrap())
            .unwrap()
    }

    fn find(&self, name: &str) -> Option<Arc<Run>> {
        self.store.runs().into_iter().find(|run| run.about().name.as_deref() == Some(name))
    }

    fn run(&self, name: &str) -> Arc<Run> {
        self.find(name).unwrap()
    }

    fn folder_of(&self, name: &str) -> PathBuf {
        self.folder.path().join(&**self.run(name).name())
    }
}

fn both_stores<'a>(names: &'a [&str]) -> impl Iterator<Item = Sample> + 'a {
    let names = names
        .iter()
        .flat_map(|name| ["files", "sqlite"].map(|store| format!("mlflow/{name}-{store}")));
    names.map(|name| Sample::open(&name, Follow::No))
}

/// Values are compared by their bits. A client may return points in any order.
fn assert_same_points(run: &Run, expected: &Expected) {
    let sorted = |points: &mut dyn Iterator<Item = (i64, f64, f64)>| {
        let mut points = Vec::from_iter(
            points.map(|(step, time, value)| (step, time.to_bits(), value.to_bits())),
        );
        points.sort();
        points
    };
    let tags = run.tags(&Kind::Scalars).iter().map(|tag| &**tag);
    assert_eq!(Vec::from_iter(tags), Vec::from_iter(expected.points.keys()), "{}", run.name());
    for (tag, points) in &expected.points {
        let series = Series::of(run, tag, Restarts::KeepAll);
        let ours = &mut series.kept().map(|point| (point.step.0, point.wall_time.0, point.value));
        let theirs =
            &mut points.iter().map(|(step, time, value)| (*step, *time, value.parse().unwrap()));
        assert_eq!(sorted(ours), sorted(theirs), "{} {tag}", run.name());
    }
}

fn kept_steps(run: &Run, tag: &str) -> Vec<i64> {
    let series = Series::of(run, tag, Restarts::Supersede);
    assert_eq!(series.lines().len(), 1, "{} {tag}", run.name());
    series.kept().map(|point| point.step.0).collect()
}

#[test]
fn every_run_is_as_mlflows_client_reads_it() {
    for sample in both_stores(&VERSIONS).chain(both_stores(&["trainers"])) {
        let (runs, expected) = (sample.store.runs(), sample.expected());
        assert_eq!((runs.len(), sample.store.problems()), (expected.len(), vec![]));
        for run in runs {
            let (about, settings) = (run.about(), run.hparams());
            let id = about.id.as_deref().unwrap();
            let expected = &expected[id];
            assert_same_points(&run, expected);
            assert_eq!(run.format(), "mlflow");
            assert_eq!(about.name.as_deref(), expected.name.as_deref().or(Some(&id[..8])));
            assert_eq!(about.group.as_deref(), expected.group.as_deref());
            assert_eq!(about.parent.as_deref(), expected.parent.as_deref());
            let status = run.status().map_or("running".into(), |status| format!("{status:?}"));
            assert_eq!(Some(status.to_uppercase()), expected.status);
            for key in expected.params.keys() {
                assert!(settings.keys().any(|name| name.starts_with(key)), "{key}");
            }
        }
    }
}

#[test]
fn parameters_have_their_types_and_tags_are_labels() {
    for sample in both_stores(&VERSIONS) {
        let run = sample.run("baseline");
        let settings = json!({
            "city": "Zürich", "flag": true, "lr": 1e-5, "model/depth": 2, "none": null,
            "optim.betas": [0.9, 0.95], "optim.name": "adamw", "version": "1.10",
        });
        assert_eq!(json!(run.hparams()), settings);
        assert_eq!(json!(run.about().labels), json!(["team=x"]));
        assert_eq!(run.about().notes.as_deref(), Some("first try"));
    }
}

#[test]
fn a_resume_is_one_line_and_a_value_with_no_step_supersedes_nothing() {
    let every = |interval, first, last| Vec::from_iter((first..=last).step_by(interval));
    for sample in both_stores(&VERSIONS) {
        assert_eq!(kept_steps(&sample.run("resumed"), "train/loss"), every(5, 0, 95));
        assert_eq!(kept_steps(&sample.run("resumed"), "eval loss"), every(25, 20, 95));
        assert_eq!(kept_steps(&sample.run("baseline"), "lr").len(), 21);
    }
    for sample in both_stores(&["trainers"]) {
        assert_eq!(kept_steps(&sample.run("gpt"), "loss"), every(2, 2, 20));
        assert_eq!(sample.run("gpt").about().total_steps.map(|step| step.0), Some(20));
    }
    for version in ["0.2.5", "0.47.0"] {
        let sample = Sample::open(&format!("trackio/{version}"), Follow::No);
        assert_eq!(kept_steps(&sample.run("base"), "train/loss"), every(5, 0, 95));
    }
}

#[test]
fn images_are_found_after_the_store_has_moved() {
    for sample in both_stores(&VERSIONS[1..]) {
        let run = sample.run("baseline");
        let steps_and_widths = |tag| {
            let images = MediaSeries::of(&run, &Kind::Images, tag, Restarts::Supersede).kept();
            // The 20th byte of a PNG file is the lowest of its width.
            let width = |image: &_| run.values().samples(&Kind::Images, image).unwrap()[0][19];
            Vec::from_iter(images.map(|image| (image.item.step.0, width(&image))))
        };
        assert_eq!(run.tags(&Kind::Images).len(), 2);
        assert_eq!(steps_and_widths("val/sample"), [(0, 8), (10, 9), (20, 10)]);
        assert_eq!(steps_and_widths("plots/confusion.png"), [(0, 20)]);
    }
}

#[test]
fn every_run_is_as_trackio_reads_it() {
    for version in ["0.2.5", "0.47.0"] {
        let sample = Sample::open(&format!("trackio/{version}"), Follow::No);
        let expected = sample.expected();
        assert_eq!((sample.store.runs().len(), sample.store.problems()), (expected.len(), vec![]));
        expected
            .iter()
            .for_each(|(name, expected)| assert_same_points(&sample.run(name), expected));
        assert_eq!(sample.run("base").format(), "trackio");
        assert_eq!(fs::read_dir(&sample.folder).unwrap().count(), 2, "a file was left behind");
        // The older version keeps no config.
        if version == "0.47.0" {
            assert_eq!(
                json!(sample.run("base").hparams()),
                json!({"lr": 1e-3, "optim.name": "adamw"})
            );
            assert_eq!(sample.run("base").about().group.as_deref(), Some("g"));
        }
    }
}

#[test]
fn a_renamed_run_is_read_in_its_store_or_by_its_id_and_else_reported() {
    let sample = Sample::open("mlflow/2.14.3-files", Follow::Poll);
    let run = sample.store.runs().into_iter().find(|run| !run.tags(&Kind::Scalars).is_empty());
    let (run, root) = (run.unwrap(), sample.folder.path());
    let (mut folder, id) = (root.join(&**run.name()), run.about().id.clone().unwrap());
    for name in ["mlruns/0/best", &format!("{id} - Copy"), "best"] {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::rename(&folder, root.join(name)).unwrap();
        folder = root.join(name);
        let has_tags = |moved: Arc<Run>| moved.tags(&Kind::Scalars) == run.tags(&Kind::Scalars);
        eventually(name, || match name {
            "best" => sample.store.problems().iter().any(|one| one.message.contains(&*id)),
            _ => sample.store.run(name).is_some_and(has_tags),
        });
    }
}

fn edit(file: &Path, from: &str, to: &str) {
    fs::write(file, fs::read_to_string(file).unwrap().replace(from, to)).unwrap();
}

#[test]
fn finished_runs_are_followed_by_polls_alone_and_by_notifications_alone() {
    for follow in [Follow::Poll, Follow::PollAndNotify] {
        let sample = Sample::open("mlflow/3.19.0-files", follow);
        let (run, other) = (sample.folder_of("resumed"), sample.folder_of("baseline"));
        let mut file = File::options().append(true).open(run.join("metrics/train/loss")).unwrap();
        file.write_all(b"9000000000000 0.5 100\n").unwrap();
        eventually("a point", || kept_steps(&sample.run("resumed"), "train/loss").contains(&100));

        fs::remove_dir_all(run.join("metrics/train")).unwrap();
        eventually("a metric goes", || !sample.run("resumed").has(&Kind::Scalars, "train/loss"));
        edit(&run.join("meta.yaml"), "status: 3", "status: 5");
        eventually("a status", || sample.run("resumed").status() == Some(Status::Killed));
        edit(&run.with_file_name("meta.yaml"), "name: lm", "name: renamed");
        eventually("a name", || sample.run("baseline").about().group.as_deref() == Some("renamed"));

        edit(&other.join("meta.yaml"), "active", "deleted");
        eventually("a run is deleted", || sample.find("baseline").is_none());
        edit(&other.join("meta.yaml"), "deleted", "active");
        eventually("and restored", || sample.find("baseline").is_some());
        fs::rename(run.parent().unwrap(), sample.folder.path().join("mlruns/.trash/9")).unwrap();
        eventually("an experiment is deleted", || sample.store.runs().is_empty());
    }
}
