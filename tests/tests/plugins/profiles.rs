use std::fs;

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, board, eventually, stdout_of};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{expected, inspect, list, number, plugins, refusal, serve};

fn latest(run: &str) -> Value {
    json!({"run": run, "name": ""})
}

fn summary(server: &Server, run: &str, step: Option<i64>) -> Value {
    server.api("profile/summary", json!({"trace": latest(run), "step": step}))
}

fn named<'a>(rows: &'a Value, name: &str) -> &'a Value {
    list(rows)
        .iter()
        .find(|row| row["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {rows}"))
}

#[test]
fn totals_are_those_of_key_averages() {
    let (server, expected) = (serve("pytorch"), expected("pytorch"));
    for run in ["narrow", "wide"] {
        let (summary, mut theirs) =
            (summary(&server, run, None), expected[run].as_object().unwrap().clone());
        theirs.remove("[memory]");
        assert_eq!(list(&summary["ops"]).len(), theirs.len());
        for (name, figures) in theirs {
            let row = named(&summary["ops"], &name);
            let ours = [
                &row["calls"],
                &row["own"][0],
                &row["total"][0],
                &row["ownMemory"][0],
                &row["memory"][0],
            ];
            let is_equal =
                ours.iter().zip(list(&figures)).all(|(a, b)| (number(a) - number(b)).abs() < 1e-6);
            assert!(is_equal, "{row} is not {figures}");
        }
    }
}

#[test]
fn a_step_is_divided_into_phases_and_modules() {
    let server = serve("pytorch");
    let found = summary(&server, "wide", Some(3));
    let (step, total) =
        (&found["steps"][1], |name| number(&named(&found["ops"], name)["total"][0]));
    let phases = Vec::from_iter(list(&step["phases"]).iter().map(number));
    let optimizer = total("Optimizer.step#Adam.step") + total("Optimizer.zero_grad#Adam.zero_grad");
    let data = total("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__");
    assert!((phases[0] - data).abs() < 1e-6 && (phases[3] - optimizer).abs() < 1e-6, "{step}");
    assert!((phases.iter().sum::<f64>() - total("ProfilerStep*")).abs() < 1e-6);

    let modules = list(&found["modules"])
        .iter()
        .map(|row| format!("{}:{}", row["depth"], row["name"].as_str().unwrap()));
    let expected = "0:Net_0 1:Linear_0 1:Linear_1 1:Sequential_0 2:Linear_2 2:Tanh_0 1:Linear_3";
    assert_eq!(Vec::from_iter(modules).join(" "), expected);
    let backward = number(&named(&found["modules"], "Tanh_0")["backward"][0]);
    assert!((backward - total("autograd::engine::evaluate_function: TanhBackward0")).abs() < 1e-6);
}

#[test]
fn the_wide_layer_is_the_darkest_and_is_what_got_slower() {
    let server = serve("pytorch");
    let changes =
        server.api("profile/comparison", json!({"a": latest("narrow"), "b": latest("wide")}));
    assert_eq!(changes["modules"][0]["name"], "Linear_1", "{changes}");
    let memory = |node: &str| {
        let request = json!({"run": "wide", "profile": "", "node": node});
        let details = server.api("graph/details", request);
        list(&details["facts"]).iter().find(|fact| fact[0] == "Memory").unwrap()[1].clone()
    };
    // The gradient of 2,048 by 2,048 floats.
    assert_eq!(memory("Net/Linear[body]"), "16.9 MB");
    let drawn =
        stdout_of(board().args(["graph", "--color=time"]).arg(plugins("logs/pytorch/wide")));
    assert!(drawn.contains("Time in a step, on the CPU"), "{drawn}");
}

#[test]
fn kernels_count_for_the_op_and_the_module_that_launched_them() {
    let temp = tempdir().unwrap();
    fs::copy(plugins("made-up.pt.trace.json"), temp.path().join("a.pt.trace.json")).unwrap();
    let server = Server::start(temp.path()).loaded();
    let found = summary(&server, ".", None);
    let times = |rows: &str, name| {
        json!([named(&found[rows], name)["own"], named(&found[rows], name)["total"]])
    };
    assert_eq!(times("ops", "aten::addmm"), json!([[70.0, 255.0], [80.0, 255.0]]));
    assert_eq!(times("ops", "aten::linear"), json!([[20.0, 0.0], [100.0, 255.0]]));
    assert_eq!(times("ops", "aten::mm"), json!([[30.0, 500.0], [50.0, 500.0]]));
    assert_eq!(times("ops", "ampere_sgemm_128x64_tn"), json!([[0.0, 750.0], [0.0, 750.0]]));
    assert_eq!(times("modules", "fc"), json!([[320.0, 755.0], [320.0, 755.0]]));
    assert_eq!(named(&found["ops"], "aten::addmm")["ownMemory"], json!([0.0, 4096.0]));
    let step = &found["steps"][0];
    assert_eq!(
        json!([step["phases"], step["device"]]),
        json!([[300.0, 120.0, 200.0, 0.0, 380.0], 655.0])
    );
}

#[test]
fn a_timeline_merges_what_is_narrower_than_a_pixel_and_loses_nothing() {
    let server = serve("pytorch");
    let duration = number(&summary(&server, "narrow", None)["duration"]);
    let counts = [20, 4000].map(|width| {
        let view = json!({"range": [0, duration], "width": width, "python": false});
        let timeline =
            server.api("profile/timeline", json!({"trace": latest("narrow"), "view": view}));
        let spans = list(&timeline["threads"][0]["spans"]);
        (spans.len(), spans.iter().map(|span| number(&span[4])).sum::<f64>())
    });
    assert!(counts[0].0 * 5 < counts[1].0 && counts[0].1 == counts[1].1, "{counts:?}");
}

#[test]
fn a_trace_in_a_folder_of_its_own_joins_its_run_and_a_bad_one_says_why() {
    let temp = tempdir().unwrap();
    Log::new(0.0).curve(1.0, "loss", 0..3).append_to(temp.path().join("run").join(FILE));
    let server = Server::start(temp.path()).loaded();
    let folder = temp.path().join("run/profile");
    fs::create_dir(&folder).unwrap();
    fs::copy(plugins("made-up.pt.trace.json"), folder.join("w.1700000000000.pt.trace.json"))
        .unwrap();
    eventually("the trace is found", || summary(&server, "run", None)["stepCount"] == 1);
    assert_eq!(inspect(temp.path())["trials"][0]["runs"], json!(["run", "run/profile"]));

    fs::write(folder.join("w.1800000000000.pt.trace.json"), "{}").unwrap();
    eventually("the later trace is chosen", || summary(&server, "run", None).is_null());
    let message =
        refusal(&server, "profile/summary", json!({"trace": latest("run"), "step": null}));
    assert_eq!(message, "w.1800000000000.pt.trace.json: it has no list of traceEvents\n");
}

/// Writes a trace of spans, each a category, a name, a start, a length and a sequence number.
fn write_trace(folder: &std::path::Path, spans: &[(&str, &str, u32, u32, Option<u32>)]) {
    let event = |&(category, name, start, length, number): &(_, _, _, _, Option<u32>)| {
        let args = number.map_or(json!({}), |number| json!({"Sequence number": number}));
        json!({"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": start, "dur": length, "args": args})
    };
    fs::create_dir(folder).unwrap();
    let trace = json!({"traceEvents": Vec::from_iter(spans.iter().map(event))});
    fs::write(folder.join("w.1700000000000.pt.trace.json"), trace.to_string()).unwrap();
}

#[test]
fn a_hooked_backward_node_finds_its_module_and_unlike_traces_show_no_false_change() {
    let temp = tempdir().unwrap();
    let plain = [
        ("cpu_op", "aten::addmm", 10, 10, Some(7)),
        ("cpu_op", "autograd::engine::evaluate_function: AddmmBackward0", 100, 50, None),
        ("cpu_op", "AddmmBackward0", 110, 30, Some(7)),
        ("user_annotation", "ProfilerStep#1", 0, 200, None),
    ];
    write_trace(&temp.path().join("plain"), &plain);
    let by_path = ("user_annotation", "[module]Linear: head", 5, 90, None);
    write_trace(&temp.path().join("watch"), &[&plain[..], &[by_path]].concat());
    let by_class = ("python_function", "nn.Module: Linear_0", 5, 90, None);
    write_trace(&temp.path().join("stack"), &[&plain[..], &[by_class]].concat());
    let server = Server::start(temp.path()).loaded();
    assert_eq!(named(&summary(&server, "watch", None)["modules"], "head")["backward"][0], 50.0);
    for other in ["plain", "stack"] {
        let changes =
            server.api("profile/comparison", json!({"a": latest("watch"), "b": latest(other)}));
        assert_eq!(
            [&changes["areAlike"], &changes["modules"], &changes["ops"]],
            [&json!(false), &json!([]), &json!([])]
        );
        assert!(
            list(&changes["step"]).iter().all(|row| row["times"][0] == row["times"][1]),
            "{changes}"
        );
    }
}
