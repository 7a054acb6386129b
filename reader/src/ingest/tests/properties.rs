//! However writes, faults and jobs interleave, the store ends up with what the files hold.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Driver, source};
use crate::testing::{Fault, path, seeded};
use crate::{Follow, Options, Selection};

const RUNS: [&str; 4] = ["a", "b", "exp/c", "exp/d"];
const PATHS: [&str; 6] = ["a", "a/metrics/x", "b/metrics", "exp", "exp/c", "exp/d/metrics/x"];

#[derive(Clone, Debug)]
enum Action {
    Append(&'static str, usize),
    Replace(&'static str, usize),
    Remove(&'static str),
    Fail(&'static str),
    ClearFaults,
    Notify(&'static str),
    Wait(u64),
    /// Runs the next job, and holds its result back, so that results arrive late and out of order.
    Start,
    Finish(Index),
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        6 => (select(&RUNS), 1..8usize).prop_map(|(run, count)| Action::Append(run, count)),
        2 => (select(&RUNS), 0..8usize).prop_map(|(run, count)| Action::Replace(run, count)),
        2 => select(&PATHS).prop_map(Action::Remove),
        1 => select(&PATHS).prop_map(Action::Fail),
        1 => Just(Action::ClearFaults),
        3 => select(&PATHS).prop_map(Action::Notify),
        6 => (0..7000u64).prop_map(Action::Wait),
        25 => Just(Action::Start),
        20 => any::<Index>().prop_map(Action::Finish),
    ]
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_store_converges_on_the_files(
        actions in prop::collection::vec(action(), 0..250),
        range_bytes in 1..60u64,
    ) {
        let source = source();
        let options = Options { range_bytes, ..Options::new(Follow::Poll) };
        let mut driver = Driver::with(&source, options, Selection::default());
        let (mut expected, mut next_step) = (BTreeMap::<&str, Vec<i64>>::new(), 0..);
        let (mut pending, mut ids) = (Vec::new(), HashSet::new());
        let file = |run: &str| format!("{run}/metrics/x");
        for action in actions {
            if let Action::Replace(run, _) = action {
                source.remove(&file(run));
                expected.remove(run);
            }
            match action {
                Action::Append(run, count) | Action::Replace(run, count) => {
                    let steps: Vec<i64> = next_step.by_ref().take(count).collect();
                    let lines: String = steps.iter().map(|step| format!("loss {step}\n")).collect();
                    source.append(&file(run), &lines);
                    expected.entry(run).or_default().extend(steps);
                }
                Action::Remove(gone) => {
                    source.remove(gone);
                    expected.retain(|run, _| !path(&file(run)).starts_with(path(gone)));
                }
                Action::Fail(at) => source.set_fault(at, Fault::Fails),
                Action::ClearFaults => source.clear_faults(),
                Action::Notify(at) => driver.scheduler.tree.notify(&path(at)),
                Action::Wait(milliseconds) => _ = driver.tick(Duration::from_millis(milliseconds)),
                Action::Start => if let Some(job) = driver.next_job() {
                    prop_assert!(ids.insert(job.id));
                    pending.push(driver.run(job));
                }
                Action::Finish(_) if pending.is_empty() => {}
                Action::Finish(index) => driver.finish(pending.remove(index.index(pending.len()))),
            }
            // Steps only ever rise, so a point that was stored twice or out of order shows here.
            for run in RUNS {
                prop_assert!(driver.steps(run, "loss").is_sorted_by(|a, b| a < b));
            }
        }
        source.clear_faults();
        pending.into_iter().for_each(|finished| driver.finish(finished));
        driver.run_for(3);

        prop_assert_eq!(driver.runs(), Vec::from_iter(expected.keys().copied()));
        for (run, steps) in expected {
            prop_assert_eq!(driver.steps(run, "loss"), steps);
            prop_assert!(!driver.store.run(run).unwrap().is_stale());
        }
        prop_assert!(driver.store.problems().is_empty() && driver.store.progress().loaded);
    }
}
