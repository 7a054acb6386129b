//! Renaming a trial changes what it is called, and nothing else.

use scopeboard_tests::log::Log;
use scopeboard_tests::tracker;
use serde_json::{Value, json};

use crate::Project;

const FLAG: &str = "--workspace logs/scopeboard.toml";
const AUTOMATIC: &str = "optim=sgd,seed=1";

/// Hydra's sweep, whose automatic names are not parts of its ids, and a line that renames one trial.
fn sweep() -> (Project, String) {
    let project = Project { logs: tracker("lightning-hydra"), ..Project::with_file("") };
    let table = project.json(&format!("table --format json {FLAG} --run {AUTOMATIC}"));
    let rename = format!("trials.{}.name = 'lucky'", table["rows"][0]["runs"][0]);
    (project, rename)
}

/// Each row's `fields`, in an order that does not depend on names.
fn rows(project: &Project, flags: &str, fields: &[&str]) -> Vec<Value> {
    let table = project.json(&format!("table --format json {FLAG} {flags}"));
    let mut rows = table["rows"].as_array().unwrap().clone();
    rows.sort_by_key(|row| row["runs"].to_string());
    rows.iter().map(|row| fields.iter().map(|field| row[field].clone()).collect()).collect()
}

#[test]
fn groups_keep_their_members_names_and_results() {
    let seeds = Project::with_file("");
    for (run, steps) in [("ppo_seed0_1", 3), ("ppo_seed1_1", 5), ("ppo_seed2_1", 10)] {
        seeds.log(run, Log::new(0.0).curve(0.0, "loss", 0..steps));
    }
    let cases = [(seeds, "trials.ppo_seed0_1.name = 'lucky'".into()), sweep()];
    for (project, rename) in cases {
        let all = || {
            ["seed", "folder", "regex:^optim=sgd|^ppo|lucky"]
                .map(|rule| rows(&project, &format!("--group {rule}"), &["runs", "values"]))
        };
        let (before, names) = (all(), project.names(&format!("{FLAG} --group seed")));
        project.write(&format!("version = 1\n{rename}"));
        assert!(project.names(FLAG).contains(&"lucky".into()));
        assert_eq!(all(), before);
        assert_eq!(project.names(&format!("{FLAG} --group seed")), names);
    }
}

#[test]
fn a_trial_that_is_alone_shows_its_new_name_and_joins_no_group_by_it() {
    let project = Project::with_file("version = 1\n[trials]\na.name = 'x'\nb.name = 'new'");
    for run in ["x_seed0", "x_seed1"] {
        project.log(run, Log::new(0.0).curve(0.0, "loss", 0..3));
    }
    assert_eq!(project.names("--group seed"), ["a", "c", "new", "x"]);
}

#[test]
fn colours_stay() {
    let project = Project::with_file("");
    for number in 0..30 {
        project.log(
            &format!("run{}", number * 7 % 30),
            Log::new(0.0).curve(f64::from(number), "loss", 0..2),
        );
    }
    let colors = || {
        let server = project.serve("");
        let runs = server.json("api/overview", &[])["runs"].take();
        let groups = server.api("groups", json!({"by": "regex:none"}));
        let runs = runs.as_array().unwrap().iter().map(|run| json!([run["id"], run["color"]]));
        let groups =
            groups.as_array().unwrap().iter().map(|one| json!([one["runs"], one["color"]]));
        let mut all = Vec::from_iter(runs.chain(groups).map(|pair| pair.to_string()));
        all.sort();
        all
    };
    let before = colors();
    let renames = (0..30).map(|at| format!("trials.run{at}.name = 'n{}'\n", at * 11 % 30));
    project.write(&format!("version = 1\n{}", String::from_iter(renames)));
    assert_eq!(colors(), before);
}

#[test]
fn patterns_match_either_name() {
    let (project, rename) = sweep();
    let views = format!(
        "[views]\nsearch.search = '^optim='\nrule.rule = '^optim.sgd'\n\
         ticks.runs = 'only:{}'\n",
        AUTOMATIC.replace(',', "~c")
    );
    let all = || {
        let flags = [
            "--run ^optim=sgd",
            "--view search",
            "--view rule",
            "--view ticks",
            "--where optim=sgd",
            "--where optim!=sgd",
            "--where optim=sgd,seed=1",
        ];
        flags.map(|flags| rows(&project, flags, &["runs"]))
    };
    project.write(&format!("version = 1\n{views}"));
    let before = all();
    assert!(before.iter().all(|rows| !rows.is_empty()));
    project.write(&format!("version = 1\n{rename}\n{views}"));
    assert_eq!(all(), before);
    for flags in ["--run luck", "--where luck", "--where run=lucky"] {
        assert_eq!(project.names(&format!("{FLAG} {flags}")), ["lucky"], "{flags}");
    }
    let figure = project.run(&format!("plot {FLAG} --tag loss --legend {AUTOMATIC}=Ours"));
    assert!(figure.1.contains("Ours") && !figure.1.contains("lucky"), "{}", figure.2);

    let project = Project::with_file("version = 1\ntrials.a.name = 'new'");
    assert_eq!(project.names("--run b|new"), ["b", "new"]);
    assert_eq!(project.names("--where run=a"), ["new"]);
    assert_eq!(project.names("--where run!=a"), ["b", "c"]);
}
