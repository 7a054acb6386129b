//! Findings from the tags that Python's `watch` logs for each layer.

use scopeboard_tests::log::Log;

use crate::check::{healthy, loss, of};
use crate::{command, json_of, logdir, text};

const LAYERS: [&str; 5] = ["a", "b", "c", "d", "e"];

/// Five layers that train, except those in `frozen`.
fn watched(log: Log, frozen: &[&str]) -> Log {
    LAYERS.iter().fold(log, |log, name| {
        let log = log.values(&format!("activation_norm/{name}"), [3.0; 4]);
        match frozen.contains(name) {
            true => log.values(&format!("weight_norm/{name}.weight"), [2.0; 4]),
            false => log
                .values(&format!("weight_norm/{name}.weight"), [2.0, 2.1, 2.2, 2.3])
                .values(&format!("update_ratio/{name}.weight"), [1e-3; 4]),
        }
    })
}

#[test]
fn a_layer_is_frozen_by_mistake_only_if_it_is_meant_to_train_or_lies_among_trained_ones() {
    let frozen = |names: &[&str]| watched(healthy("loss"), names);
    assert_eq!(of(frozen(&["a"])), [""; 0]);
    assert_eq!(of(frozen(&["a", "b", "c", "d"])), [""; 0]);
    assert_eq!(of(frozen(&["c"])), ["warning frozen_layer . weight_norm/c.weight 0"]);
    let left_out = frozen(&["a"]).values("update_ratio/a.weight", [0.0; 3]);
    assert_eq!(of(left_out), ["warning frozen_layer . weight_norm/a.weight 0"]);
}

#[test]
fn a_layer_is_dead_if_nearly_all_its_units_stay_so() {
    let dead = |shares: [f32; 5]| of(watched(healthy("loss"), &[]).values("dead_units/b", shares));
    assert_eq!(dead([0.1, 0.5, 0.97, 1.0, 1.0]), ["warning dead_layer . dead_units/b 2"]);
    assert_eq!(dead([0.1, 0.7, 0.7, 0.7, 1.0]), [""; 0]);
}

#[test]
fn an_exploding_layer_is_named_in_the_divergence_that_it_causes() {
    let grows =
        |log: Log| watched(log, &[]).values("weight_norm/f.weight", [2.0, 30.0, 900.0, 5e4]);
    assert_eq!(of(grows(healthy("loss"))), ["warning exploding_layer . weight_norm/f.weight 3"]);
    let blown =
        Log::new(0.0).values("loss", loss(|step, value| if step < 300 { value } else { 90.0 }));
    let found = json_of(command("check", logdir([("a", grows(blown))]).path()).arg("--json"));
    let [finding] = &found["findings"].as_array().unwrap()[..] else { panic!("{found}") };
    assert!(
        finding["kind"] == "diverged" && text(&finding["message"]).contains("The layer f exploded")
    );
}
