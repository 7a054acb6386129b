//! Of the files that each repeat a run's history, only the latest counts.

use super::{Driver, source};

#[test]
fn only_the_latest_checkpoints_are_read_and_an_earlier_one_takes_over() {
    let source = source();
    let write = |last: i64| {
        let rows: String = (1..=last).map(|step| format!("{step}\n")).collect();
        source.append(&format!("a/checkpoint-{last}/state.csv"), &format!("step,loss\n{rows}"));
    };
    (1..=10).for_each(write);
    let mut driver = Driver::new(&source).loaded();
    assert_eq!(driver.runs(), ["a/state.csv"]);
    assert_eq!(driver.steps("a/state.csv", "loss").len(), 10);
    let reads = source.state().calls.iter().filter(|path| path.ends_with("state.csv")).count();
    assert_eq!(reads, 2);

    source.append("a/checkpoint-11/state.csv", "ste");
    driver.run_for(3);
    assert_eq!(driver.steps("a/state.csv", "loss").len(), 10, "the latest is half written");

    (8..=11).for_each(|step| source.remove(&format!("a/checkpoint-{step}")));
    driver.run_for(3);
    assert_eq!(driver.steps("a/state.csv", "loss").len(), 7);
}
