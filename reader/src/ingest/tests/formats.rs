//! Each way of storing logs that the format interface is meant for reaches the store.

use super::{Driver, source};
use crate::{Kind, MediaSeries, Restarts, Status};

#[test]
fn a_run_of_many_appended_files() {
    let source = source();
    source.append("exp/a/metrics/loss", "loss 0\nloss 1\nloss");
    source.append("exp/a/metrics/acc", "acc 0\n");
    source.append("exp/a/meta.yaml", "not a log");
    let mut driver = Driver::new(&source).loaded();
    assert_eq!(driver.runs(), ["exp/a"]);
    assert_eq!(driver.steps("exp/a", "loss"), [0, 1]);

    source.append("exp/a/metrics/loss", " 2\ngarbage\nloss 3\n");
    source.remove("exp/a/metrics/acc");
    driver.run_for(2);
    assert_eq!(driver.steps("exp/a", "loss"), [0, 1, 2, 3]);
    assert_eq!(driver.store.run("exp/a").unwrap().tags(&Kind::Scalars), ["loss".into()]);
    let [problem] = &driver.store.problems()[..] else { panic!("one line is damaged") };
    assert_eq!(problem.message, "passed over 8 damaged bytes at offset 21: a line has no step");

    source.remove("exp/a/metrics/loss");
    driver.run_for(2);
    assert!(driver.runs().is_empty());
}

#[test]
fn a_rewritten_file_replaces_its_points_and_a_dataset_is_never_a_run() {
    let source = source();
    source.append("a/log.csv", "step,loss\n0\n1\n");
    source.append("data/train.csv", "label,pixel\n7\n");
    let mut driver = Driver::new(&source);
    while let Some(job) = driver.next_job() {
        driver.finish(driver.run(job));
        assert!(driver.store.run("data").is_none());
    }
    assert_eq!(driver.runs(), ["a"]);

    source.replace("a/log.csv", "step,loss,acc\n0\n1\n2\n");
    driver.run_for(2);
    assert_eq!([driver.steps("a", "loss"), driver.steps("a", "acc")], [[0, 1, 2], [0, 1, 2]]);
}

#[test]
fn a_database_of_many_runs_is_followed_though_its_stamp_stays() {
    let source = source();
    source.append("all.db", "");
    source.append("all.db-wal", "a point loss 0\nb point loss 5\na set rate 0.1\n");
    let mut driver = Driver::new(&source).loaded();
    assert_eq!(driver.runs(), ["all.db/a", "all.db/b"]);

    source.append("all.db-wal", "a point loss 1\na text note hello\na failed\nb deleted\n");
    source.append("all.db-wal", "c point loss 9\n");
    driver.run_for(2);
    assert_eq!(driver.runs(), ["all.db/a", "all.db/c"]);
    assert_eq!(driver.steps("all.db/a", "loss"), [0, 1]);
    let run = driver.store.run("all.db/a").unwrap();
    assert_eq!(run.hparams()["rate"], "0.1");
    assert_eq!(run.status(), Some(Status::Failed));
    let note = MediaSeries::of(&run, &Kind::Text, "note", Restarts::Supersede).kept().next();
    assert_eq!(run.values().text(&note.unwrap()).unwrap().rows, [["hello"]]);

    source.remove("all.db");
    driver.run_for(2);
    assert!(driver.runs().is_empty());
}
