//! What the workspace does to names, joins, tags and colours in the commands.

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{fault, fixture, tracker};
use serde_json::{Value, json};

use crate::{Project, refusal, save, shown};

fn with_entries(entries: &str) -> Project {
    Project::with_file(&format!("version = 1\n{entries}"))
}

/// The runs of each trial that `table` lists.
fn runs(project: &Project, flags: &str) -> Value {
    let table = project.json(&format!("table --format json {flags}"));
    table["rows"].as_array().unwrap().iter().map(|row| row["runs"].clone()).collect()
}

#[test]
fn a_name_works_wherever_a_run_is_asked_for_and_ids_stay() {
    let project = with_entries("trials.a.name = 'best(1'");
    assert_eq!(project.names("--run best(1"), ["best(1"]);
    assert_eq!(project.names("--run a"), ["best(1"]);
    assert_eq!(project.json("diff best(1 b --json")["trial"]["a"], "best(1");
    let csv = project.run("export --run best(1").1;
    assert_eq!(csv.lines().filter(|row| row.starts_with("a,loss,")).count(), 10);
}

#[test]
fn names_stay_unique() {
    let project = with_entries("[trials]\na.name = 'x'\nb.name = 'x'\nc.name = 'a'");
    assert_eq!(project.names(""), ["a (c)", "x", "x (b)"]);
    project.log("d/runs", Log::new(0.0).curve(0.0, "loss", 0..3));
    project.write("version = 1\ntrials.a.name = 'd'");
    assert_eq!(project.names(""), ["b", "c", "d", "d/runs"]);
    assert_eq!(runs(&project, "--run d"), json!([["a"]]));
    let server = project.serve("");
    for taken in ["d", "c", "a"] {
        assert!(refusal(&server, "b", "name", taken).contains("another run is called"));
    }
    save(&server, "b", "name", "b");
}

#[test]
fn a_hidden_trial_is_left_out_unless_it_is_named_exactly() {
    let project = with_entries("[trials.c]\nhidden = true\nname = 'broken'");
    project.log("c", Log::default().scalar(300.0, 10, "loss", f32::NAN));
    project.log("c", Log(vec![0xff; 40]).scalar(301.0, 11, "loss", f32::NAN));
    let log = std::fs::read(project.logs.join("c").join(FILE)).unwrap();
    assert_eq!(project.names(""), ["a", "b"]);
    assert_eq!(project.names("--run [bc]"), ["b"]);
    let (_, stdout, stderr) = project.run("check");
    assert!(!stdout.contains("NaN") && !stdout.contains("broken"), "{stdout}");
    assert!(stderr.contains("hides 1 run") && !stderr.contains(FILE), "{stderr}");
    assert!(project.run("export").2.contains(FILE), "its damage is reported where it is read");
    for name in ["c", "broken"] {
        assert_eq!(project.names(&format!("--run {name}")), ["broken"]);
        assert!(project.run(&format!("check --run {name}")).1.contains("NaN"));
        assert_eq!(project.json(&format!("diff a {name} --json"))["b"], "c");
    }
    assert!(project.run("export").1.contains("\nc,loss,"));
    let inspection = project.json("inspect --json");
    assert!(inspection["runs"]["c"].is_object());
    assert_eq!(inspection["trials"][2]["hidden"], true);

    let server = project.serve("");
    assert_eq!(server.json("data/runs", &[]), json!(["a", "b", "c"]));
    assert_eq!(server.json("api/overview", &[])["runs"].as_array().unwrap().len(), 2);
    assert_eq!(shown(&server)["hidden"][0]["name"], "broken");
    assert_eq!(std::fs::read(project.logs.join("c").join(FILE)).unwrap(), log);
}

#[test]
fn trials_that_are_joined_by_hand_are_one_line() {
    let project = with_entries("trials.later.join = 'a'\ntrials.b.join = 'missing'");
    project.log("later", Log::new(500.0).curve(500.0, "loss", 5..20));
    for flags in ["--run a", "--run later"] {
        assert_eq!(runs(&project, flags), json!([["a", "later"]]));
    }
    assert_eq!(
        project.json("table --format json --run a")["rows"][0]["values"]["loss"]["value"],
        19.0
    );
    let request = json!({"tags": ["loss"], "sources": [["a"]], "combine": "mean"}).to_string();
    let csv = project.serve("").post("api/points", "application/json", &request).1;
    assert_eq!(csv.lines().filter(|row| row.ends_with(",true")).count(), 5);
    assert_eq!(project.names("--no-join"), ["a", "b", "c", "later"]);

    project.write(
        "version = 1\n[trials]\na.join = 'b'\nb.join = 'c'\nc.join = 'a'\nlater.join = 'later'",
    );
    assert_eq!(runs(&project, ""), json!([["c", "b", "a"], ["later"]]));
}

#[test]
fn any_run_but_the_first_can_be_parted_from_its_trial() {
    let cases = ["resumed-in-a-new-folder", "add-scalars-sweep"].map(fault);
    for logs in cases.into_iter().chain([fixture("keras3-fit"), tracker("mixed")]) {
        let project = Project { logs, ..with_entries("") };
        let flag = "--workspace logs/scopeboard.toml";
        let before = runs(&project, flag);
        let trials = before.as_array().unwrap().iter().map(|runs| runs.as_array().unwrap());
        let mut members = trials.max_by_key(|runs| runs.len()).unwrap().clone();
        let parted = members.remove(1);
        project.write(&format!("version = 1\n[trials.{parted}]\napart = true"));
        let after = runs(&project, flag);
        for expected in [json!([parted]), json!(members)] {
            assert!(after.as_array().unwrap().contains(&expected), "{expected} in {after}");
        }
    }
}

#[test]
fn an_alias_counts_as_its_tag_in_every_command() {
    let project = with_entries("aliases.loss = ['cost', 'short']\nderived.twice = '2 * \"cost\"'");
    project.log("d", Log::new(0.0).curve(0.0, "short", 0..1).curve(1.0, "cost", 0..7));
    project.log("a", Log::default().curve(50.0, "cost", 0..30));
    // A program that was restarted with another name for its tag.
    project.log("b", Log::new(150.0).curve(150.0, "cost", 10..15));
    let table = project.json("table --format json --tag loss");
    let rows = table["rows"].as_array().unwrap().iter();
    let last: Vec<_> = rows.map(|row| row["values"]["loss"]["value"].clone()).collect();
    assert_eq!(last, [9.0, 14.0, 9.0, 6.0]);
    let of_d =
        |tag| project.json(&format!("table --format json --run d --tag {tag}"))["rows"][0].take();
    assert_eq!(of_d("cost")["values"]["loss"]["value"], 6.0);
    assert_eq!(of_d("twice")["values"]["twice"]["value"], 12.0);
    assert_eq!(project.json("diff c d --json")["tags"][0]["tag"], "loss");
    assert!(project.run("plot --tag loss").1.contains(">d</text>"));
    assert!(project.run("export --run d").1.contains("\nd,cost,6,"));
}

#[test]
fn a_split_of_keras_can_be_an_alias() {
    let project = with_entries("aliases.val_loss = ['validation/epoch_loss']");
    let project = Project { logs: fixture("keras3-fit"), ..project };
    let line = "table --format json --tag loss --workspace logs/scopeboard.toml";
    let values = &project.json(line)["rows"][0]["values"];
    assert!(values["val_loss"]["value"].is_number(), "{values}");
    assert_eq!(values["val_loss"], values["validation/epoch_loss"]);
}

#[test]
fn colours_reach_figures_and_reports_and_marks_reach_filters() {
    let project = with_entries(
        "[trials]\na = { color = '#AB12CD', star = true }\nb = { labels = ['x', 'paper'], note = 'OOM' }",
    );
    for line in ["plot --tag loss", "report"] {
        assert!(project.run(line).1.contains("#ab12cd"), "{line}");
    }
    assert_eq!(project.serve("").json("api/overview", &[])["runs"][0]["color"], "#ab12cd");
    for (filter, name) in [("run.star=true", "a"), ("labels=paper", "b"), ("run.note=OOM", "b")] {
        assert_eq!(project.names(&format!("--where {filter}")), [name]);
    }
}
