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
            let mut expected = Vec::new();
            for attempt in &attempts {
                let superseded = |&step: &i64| attempts.iter().any(|later| later.supersedes(attempt, tag, step));
                expected.extend(attempt.steps.get(tag).into_iter().flatten().map(superseded));
            }
            let series = Series::of(&scalars, tag, Restarts::Supersede);
            prop_assert_eq!(&series.marked().map(|(_, mark)| mark).collect::<Vec<_>>(), &expected);
            let items = MediaSeries::of(&images, &Kind::Images, tag, Restarts::Supersede);
            prop_assert_eq!(&items.marked().map(|(_, mark)| mark).collect::<Vec<_>>(), &expected);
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
