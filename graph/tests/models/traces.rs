//! PyTorch's traces, against what PyTorch itself says of the models' modules and parameters.

use scopeboard_graph::{Colouring, Details, Graph, Neighbours, View};
use serde_json::Value;

use crate::support::{fixture, open, outline};

const MODELS: [&str; 5] = ["lists", "adjacent", "shared", "parallel", "outputs"];

fn trace(name: &str) -> Graph {
    open(&fixture(&format!("traces/{name}.pb"))).unwrap()
}

fn expected(name: &str, key: &str) -> serde_json::Map<String, Value> {
    let json = std::fs::read(fixture(&format!("traces/{name}.json"))).unwrap();
    serde_json::from_slice::<Value>(&json).unwrap()[key].as_object().unwrap().clone()
}

fn shape(sizes: &Value) -> String {
    sizes.as_array().unwrap().iter().map(Value::to_string).collect::<Vec<_>>().join("×")
}

fn fact<'a>(details: &'a Details, key: &str) -> &'a str {
    details.facts.iter().find(|fact| fact.0 == key).map_or("", |fact| &fact.1)
}

fn best_match(graph: &Graph, text: &str) -> Details {
    graph.details(&graph.search(text).matches[0].id).unwrap()
}

fn notes(rows: &Neighbours) -> Vec<&str> {
    rows.shown.iter().map(|row| &*row.note).collect()
}

/// The name of the module on which a tag lands, and the tag's family.
fn place(graph: &Graph, tag: &str) -> Option<(String, String)> {
    let at = graph.matcher().attach(tag)?;
    Some((fact(&graph.details(&at.node).unwrap(), "Name").into(), at.family.unwrap()))
}

#[test]
fn every_called_module_has_its_name_class_and_output_or_no_tag() {
    for model in MODELS {
        let graph = trace(model);
        for (name, module) in expected(model, "modules").iter().filter(|(name, _)| !name.is_empty())
        {
            let placed = place(&graph, &format!("activation/{name}"));
            // No weight tells which list holds these.
            if name.contains("acts.") {
                assert_eq!(placed, None, "{name}");
                continue;
            }
            assert_eq!(placed, Some((name.clone(), "activation/*".into())), "{model}");
            let details = best_match(&graph, name);
            assert_eq!(
                [fact(&details, "Name"), fact(&details, "Class")],
                [name, module["class"].as_str().unwrap()]
            );
            assert!(details.inputs.total > 0, "{name}");
            if let Some(output) = module["outputs"].get(0) {
                assert!(notes(&details.outputs).contains(&&*shape(output)), "{model}: {name}");
            }
            assert!(graph.path_to(name).unwrap().contains(&details.id), "{name}");
        }
    }
}

#[test]
fn every_parameter_is_on_its_module_with_its_shape_or_none() {
    let mut shapes = 0;
    for model in MODELS {
        let (graph, modules) = (trace(model), expected(model, "modules"));
        for (name, sizes) in expected(model, "parameters") {
            let (owner, own) = name.rsplit_once('.').unwrap();
            if !modules.contains_key(owner) {
                continue;
            }
            assert_eq!(place(&graph, &format!("g/{name}")), Some((owner.into(), "g/*".into())));
            let weights = best_match(&graph, owner).weights.shown;
            let note = &weights.iter().find(|row| row.name == own).unwrap().note;
            assert!(note.is_empty() || *note == shape(&sizes), "{name}: {note}");
            shapes += usize::from(!note.is_empty());
        }
    }
    assert!(shapes > 45, "{shapes}");
}

#[test]
fn a_tag_of_a_module_that_the_graph_lacks_is_on_no_layer() {
    let (lists, shared, outputs) = (trace("lists"), trace("shared"), trace("outputs"));
    for tag in ["g/stages.2.0.0.weight", "g/stages.0.0.7.weight", "stages/0/0/7/weight", "g/heads"]
    {
        assert_eq!(place(&lists, tag), None, "{tag}");
    }
    for tag in ["g/unused.weight", "g/twice.skip.weight", "act/twice.identity", "head/embed"] {
        assert_eq!(place(&shared, tag), None, "{tag}");
    }
    let on = |module: &str, family: &str| Some((module.into(), family.into()));
    assert_eq!(place(&shared, "twice.grad_norm"), on("twice", "*.grad_norm"));
    assert_eq!(place(&shared, "g/head.weight"), on("head", "g/*"));
    assert_eq!(place(&outputs, "norm/conv.weight"), on("conv", "norm/*"));
    assert_eq!(place(&outputs, "g/attention.out_proj.bias"), on("attention", "g/*"));
    assert_eq!(place(&trace("parallel"), "g/first.1.fc.bias"), on("module.first.1.fc", "g/*"));
    let scale = shared.matcher().attach("g/scales.0").unwrap();
    assert_eq!(shared.details(&scale.node).unwrap().label, "mul");
}

#[test]
fn modules_that_are_called_in_a_row_each_get_their_own_ops() {
    let graph = trace("adjacent");
    for name in ["first.0", "second.0", "first.1", "second.1"] {
        let block = best_match(&graph, name);
        assert_eq!(block.id, format!("Adjacent/Residual[{name}]"));
        assert_eq!((fact(&block, "Holds"), block.inputs.total), ("11 ops", 1));
    }
    // Nothing else is called `LayerNorm[0]`, so its id and its name in the outline stay.
    assert_eq!(best_match(&graph, "norms.0").id, "Adjacent/LayerNorm[0]");
    assert!(outline(&graph).contains("\n  LayerNorm[0]/ (7 ops)\n"));
}

#[test]
fn the_name_in_the_file_opens_every_module_that_has_it() {
    let graph = trace("adjacent");
    let mut opened = graph.path_to("Adjacent/Residual[1]/Linear[fc]").unwrap();
    opened.sort();
    let [first, second] = ["first", "second"].map(|list| format!("Adjacent/Residual[{list}.1]"));
    let inner = |block: &str| format!("{block}/Linear[fc]");
    assert_eq!(opened, ["Adjacent", &first, &inner(&first), &second, &inner(&second)]);
    assert_eq!(trace("lists").path_to("Lists/Linear[a]").unwrap().len(), 1 + 3);
    assert_eq!(graph.path_to("third.0"), None);
}

#[test]
fn an_op_with_several_outputs_is_one_box() {
    let graph = trace("outputs");
    let drawing = graph.show(&View { all: true, ..View::default() }).draw(Colouring::default());
    let json = drawing.json([]);
    let boxes = |label| json.nodes.iter().filter(|n| n.kind == "op" && n.label == label).count();
    let labels = ["lstm", "max", "split", "ListUnpack", "TupleUnpack", "relu"];
    assert_eq!(labels.map(boxes), [1, 1, 1, 0, 0, 2]);
    assert_eq!(fact(&best_match(&graph, "aten::lstm"), "Shape"), "1×9×6, 2×1×6, 2×1×6");
    let inputs = best_match(&graph, "scaled_dot_product_attention").inputs.shown;
    assert_eq!([0, 1, 2].map(|at| &*inputs[at].name), ["split", "split:1", "split:1"]);

    let file = std::fs::read(fixture("traces/outputs.pb")).unwrap();
    let logged = scopeboard_graph::import::GraphDigest::of_graph_def(&file).unwrap().nodes;
    let top_level = json.nodes.iter().filter(|node| node.parent.is_none());
    assert_eq!(top_level.map(|node| node.ops).sum::<usize>(), logged);
    assert_eq!(json.notes, [""; 0]);
}

#[test]
fn constant_arguments_become_attributes() {
    let graph = trace("outputs");
    let attributes = |op_type: &str| {
        let all = best_match(&graph, op_type).attributes.into_iter();
        all.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
    };
    // With a stride of 2, the sizes of the input and output leave the kernel's size open.
    assert_eq!(
        attributes("aten::_convolution"),
        "stride=[2, 2] padding=[1, 1] dilation=[1, 1] transposed=false output_padding=[0, 0] groups=2"
    );
    assert!(attributes("aten::max_pool2d").starts_with("kernel_size=[2, 2] stride=[2, 2] padding"));
    assert_eq!(
        attributes("aten::lstm"),
        "bias=true num_layers=2 dropout=0.0 bidirectional=false batch_first=true"
    );
    assert_eq!(attributes("aten::cat"), "dim=1");
    assert!(attributes("aten::scaled_dot_product_attention").contains("is_causal=true"));
}

#[test]
fn a_kernel_size_is_given_only_where_the_shapes_decide_it() {
    let graph = trace("kernels");
    let mut known = Vec::new();
    for (name, sizes) in
        expected("kernels", "parameters").iter().filter(|(n, _)| n.ends_with("weight"))
    {
        let layer = name.trim_end_matches(".weight");
        let op = best_match(&graph, &format!("{layer}/convolution"));
        let Some((_, kernel)) = op.attributes.iter().find(|(key, _)| key == "kernel_size") else {
            continue;
        };
        assert_eq!(
            serde_json::from_str::<Vec<Value>>(kernel).unwrap(),
            sizes.as_array().unwrap()[2..]
        );
        assert_eq!(op.weights.shown[0].note, shape(sizes));
        known.push(layer.to_owned());
    }
    assert_eq!(known, ["0", "1", "3", "4"]);
}
