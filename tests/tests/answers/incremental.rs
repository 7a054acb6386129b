//! A checker that has followed a run says what a new one does.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scopeboard::answers::check::{Checker, Diagnosis};
use scopeboard::query::load::Loader;
use scopeboard_reader::{Follow, Logdir, Restarts, Series, Store};
use scopeboard_tests::eventually;
use scopeboard_tests::log::{FILE, Log};
use serde_json::{Value, json};

const TAGS: [&str; 5] = ["loss", "val_loss", "val_acc", "grad_norm/fc.weight", "other"];

#[derive(Clone, Debug)]
enum Change {
    /// This many steps, in which the curves are multiplied by a factor at each step, and once by
    /// another. The bits say which tags are logged.
    Append { steps: usize, drift: f32, jump: f32, tags: u8 },
    /// Goes back by this share of the steps, in a new file or in the same one.
    Restart { back: f64, is_new_file: bool },
    /// Replaces all files by one with other values.
    Rewrite,
}

fn change() -> impl Strategy<Value = Change> {
    let jump = prop_oneof![4 => Just(1.0), 3 => 0.1f32..40.0, 1 => Just(0.0), 1 => Just(f32::NAN)];
    let steps = prop_oneof![1..4usize, 1..60usize, 300..900usize];
    let append = (steps, 0.99f32..1.005, jump, prop_oneof![Just(31), 1..32u8]);
    prop_oneof![
        6 => append.prop_map(|(steps, drift, jump, tags)| Change::Append { steps, drift, jump, tags }),
        2 => (0.0..1.0, any::<bool>()).prop_map(|(back, is_new_file)| Change::Restart { back, is_new_file }),
        1 => Just(Change::Rewrite),
    ]
}

struct Training {
    folder: PathBuf,
    files: usize,
    step: i64,
    time: f64,
    level: f32,
    points: usize,
}

impl Training {
    fn file(&self) -> PathBuf {
        self.folder.join(format!("{FILE}.{}", self.files))
    }

    fn log(&mut self, mut log: Log, steps: usize, drift: f32, jump: f32, tags: u8) -> Log {
        for index in 0..steps {
            self.level *= drift;
            let noise = 1.0 + 0.1 * (self.time as f32 * 2.4).sin();
            let value = self.level * noise * if index == steps / 2 { jump } else { 1.0 };
            for (tag, bit) in TAGS.iter().zip(0..).filter(|(_, bit)| tags >> bit & 1 == 1) {
                log = log.scalar(
                    self.time,
                    self.step,
                    tag,
                    if bit == 2 { (-value).exp() } else { value },
                );
                self.points += 1;
            }
            (self.step, self.time) = (self.step + 1, self.time + 1.0);
        }
        self.level *= if jump > 20.0 { jump } else { 1.0 };
        log
    }

    fn apply(&mut self, change: &Change) {
        match *change {
            Change::Append { steps, drift, jump, tags } => {
                self.log(Log::default(), steps, drift, jump, tags).append_to(self.file());
            }
            Change::Restart { back, is_new_file } => {
                self.step -= (self.step as f64 * back) as i64;
                (self.files, self.time) =
                    (self.files + usize::from(is_new_file), self.time + 900.0);
                self.log(Log::new(self.time), 2, 1.0, 1.0, 1).append_to(self.file());
            }
            Change::Rewrite => {
                let steps = self.step as usize + 3;
                (self.step, self.points, self.level) = (0, 0, 3.0);
                let staged = self.folder.join(".new");
                self.log(Log::new(self.time), steps, 0.995, 1.0, 31).append_to(&staged);
                fs::rename(staged, self.file()).unwrap();
                (0..self.files)
                    .for_each(|old| _ = fs::remove_file(self.folder.join(format!("{FILE}.{old}"))));
            }
        }
    }

    fn is_read(&self, store: &Store) -> bool {
        store.run("a").is_some_and(|run| {
            let points = TAGS.iter().map(|tag| Series::of(&run, tag, Restarts::KeepAll).count());
            points.sum::<usize>() == self.points
                && run.last_time().is_some_and(|it| it.0 == self.time - 1.0)
        })
    }
}

fn as_json(Diagnosis { findings, trials }: Diagnosis) -> Value {
    json!([findings, trials])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 24, ..<_>::default() })]

    #[test]
    fn findings_after_any_changes_are_those_of_a_fresh_check(
        changes in prop::collection::vec(change(), 4..14)
    ) {
        let temp = tempfile::tempdir().unwrap();
        let folder = temp.path().join("a");
        let mut training = Training { folder, files: 0, step: 0, time: 0.0, level: 2.0, points: 0 };
        training.log(Log::new(0.0), 1, 1.0, 1.0, 31).append_to(training.file());
        let loader = || Loader::new(Logdir::new([temp.path()]).unwrap());
        let (store, _ingest, _) = loader().follow(Follow::PollAndNotify, None).unwrap();
        let checker = Checker::default();
        let check = |checker: &Checker, store: &Arc<Store>| {
            as_json(checker.update(store, &store.trials(), Restarts::Supersede, 1e9))
        };
        for change in &changes {
            training.apply(change);
            eventually("the change is read", || training.is_read(&store));
            let (fresh, _ingest) = loader().once().unwrap();
            prop_assert!(fresh.wait_until_loaded(std::time::Duration::from_secs(60)).loaded);
            prop_assert_eq!(check(&checker, &store), check(&Checker::default(), &fresh));
        }
    }
}
