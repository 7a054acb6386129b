//! Compares the restart rule with a naive implementation of its definition in `docs/logs.md`.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scopeboard_reader::{Follow, Kind, MediaSeries, Options, Restarts, Segment, Series};
use scopeboard_tests::log::Log;
use scopeboard_writer::proto::{Image, Payload, SummaryValue, What};
use tempfile::tempdir;

use crate::support::{FILE, load};

const TAGS: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Debug)]
struct Attempt {
    marker: Option<i64>,
    begin: u8,
    end: u8,
    steps: BTreeMap<&'static str, Vec<i64>>,
}

impl Attempt {
    fn resumes(&self, tag: &str) -> Option<i64> {
        let Some(steps) = self.steps.get(tag) else { return self.marker };
        let is_evaluation = self.marker.is_none() && steps.iter().all(|&step| step == steps[0]);
        (!is_evaluation).then_some(steps[0])
    }

    fn supersedes(&self, earlier: &Self, tag: &str, step: i64) -> bool {
        self.begin > earlier.end
            && self.steps.keys().any(|tag| earlier.steps.contains_key(tag))
            && self.resumes(tag).is_some_and(|resumed| resumed <= step)
    }

    /// Logs each point as `payload`, and then an empty summary at the attempt's end.
    fn write(&self, mut log: Log, payload: &Payload) -> Log {
        log = match self.marker {
            Some(step) => log.version(0.0).start(0.0, step),
            None => log.version(0.0),
        };
        for (&tag, step) in
            self.steps.iter().flat_map(|(tag, steps)| steps.iter().map(move |step| (tag, *step)))
        {
            let value = SummaryValue {
                tag: tag.into(),
                payload: Some(payload.clone()),
                ..Default::default()
            };
            log = log.value(self.begin.into(), step, value);
        }
        log.event(self.end.into(), 0, What::Summary(Default::default()))
    }
}

/// The attempts without the markers that only repeat the one before. The rule looks at scalars.
fn without_repeated_markers(attempts: &[Attempt], are_scalars: bool) -> Vec<Attempt> {
    let mut all = attempts.to_vec();
    for (pair, result) in attempts.windows(2).zip(&mut all[1..]) {
        let goes_back = pair[1].steps.iter().any(|(tag, steps)| {
            pair[0]
                .steps
                .get(tag)
                .is_some_and(|earlier| earlier.iter().any(|&step| steps[0] < step))
        });
        if pair[0].marker == pair[1].marker && !(are_scalars && goes_back) {
            result.marker = None;
        }
    }
    all
}

/// The step from which an attempt's scalars of `tag` are superseded only because the training went
/// back. All points of an attempt have one wall time here.
fn rollback(attempts: &[Attempt], attempt: &Attempt, tag: &str) -> Option<i64> {
    let steps_of =
        |tag: &'static str| attempts.iter().filter_map(move |one| one.steps.get(tag)).flatten();
    let main = TAGS.into_iter().rev().max_by_key(|tag| steps_of(tag).count())?;
    let followers = || attempts.iter().filter(|later| later.begin > attempt.end);
    let cut = |tag: &str| {
        let max = *attempt.steps.get(tag)?.iter().max()?;
        (0..=max).find(|&step| followers().any(|later| later.supersedes(attempt, tag, step)))
    };
    let is_resumed =
        followers().any(|later| later.steps.contains_key(tag) && later.resumes(tag).is_some());
    cut(main).filter(|step| Some(step) > steps_of(main).next() && !is_resumed && cut(tag).is_none())
}

fn attempt() -> impl Strategy<Value = Attempt> {
    let steps = prop::collection::btree_map(
        prop::sample::select(&TAGS),
        prop::collection::vec(0..8i64, 1..4),
        1..3,
    );
    (prop::option::of(0..8i64), 0..20u8, 0..5u8, steps).prop_map(
        |(marker, begin, length, steps)| Attempt { marker, begin, end: begin + length, steps },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn scalars_and_images_are_superseded_by_the_same_rule(attempts in prop::collection::vec(attempt(), 1..8)) {
        let temp = tempdir().unwrap();
        for (run, payload) in [("scalars", Payload::SimpleValue(1.0)), ("images", Payload::Image(Image::default()))] {
            let log = attempts.iter().fold(Log::default(), |log, attempt| attempt.write(log, &payload));
            log.append_to(temp.path().join(run).join(FILE));
        }
        let (store, _ingest) = load(temp.path(), Options::new(Follow::No));
        let (scalars, images) = (store.run("scalars").unwrap(), store.run("images").unwrap());
        for tag in TAGS {
            let expected = |are_scalars| {
                let (attempts, mut marks) = (without_repeated_markers(&attempts, are_scalars), Vec::new());
                for attempt in &attempts {
                    let rollback = rollback(&attempts, attempt, tag).filter(|_| are_scalars);
                    let superseded = |&step: &i64| {
                        rollback.is_some_and(|cut| step >= cut) || attempts.iter().any(|later| later.supersedes(attempt, tag, step))
                    };
                    marks.extend(attempt.steps.get(tag).into_iter().flatten().map(superseded));
                }
                marks
            };
            let series = Series::of(&scalars, tag, Restarts::Supersede);
            prop_assert_eq!(series.marked().map(|(_, mark)| mark).collect::<Vec<_>>(), expected(true));
            let items = MediaSeries::of(&images, &Kind::Images, tag, Restarts::Supersede);
            prop_assert_eq!(items.marked().map(|(_, mark)| mark).collect::<Vec<_>>(), expected(false));
        }
    }
}

#[test]
fn an_attempt_continues_the_line_that_ended_last_before_it() {
    let temp = tempdir().unwrap();
    // Two ranks, both restarted; the second restart begins while the first is running.
    let spans = [(0.0, 10), (1.0, 12), (20.0, 5), (21.0, 5)];
    let log = spans.iter().fold(Log::default(), |log, &(begin, length)| {
        log.version(0.0).curve(begin, "loss", 0..length)
    });
    log.append_to(temp.path().join(FILE));
    let run = load(temp.path(), Options::new(Follow::No)).0.run(".").unwrap();
    let lines = Series::of(&run, "loss", Restarts::Supersede).lines();
    let begins =
        |line: &Vec<Segment>| line.iter().map(|segment| segment.first().wall_time.0).collect();
    assert_eq!(lines.iter().map(begins).collect::<Vec<Vec<_>>>(), [[0.0, 21.0], [1.0, 20.0]]);
}
