//! The names in the user's code, in graphs from model files: for tags, search, opening and details.

use scopeboard_graph::Graph;

use crate::support::{fixture, open};

/// Files of one GPT-2, each with the path of the model within it.
const FILES: [(&str, &str); 3] =
    [("gpt_dynamo.onnx", "m."), ("gpt.pt2", "m."), ("st_a/model.safetensors", "")];

/// The name of the innermost module that holds a tag's node.
fn module_of(graph: &Graph, tag: &str) -> Option<String> {
    let at = graph.matcher().attach(tag)?;
    assert_eq!(at.family.unwrap(), "grad_norm/*");
    let details = [at.node].into_iter().chain(at.ancestors).map(|id| graph.details(&id).unwrap());
    let scope = { details }.find(|details| details.kind == "scope")?;
    Some(scope.facts.into_iter().find(|fact| fact.0 == "Name")?.1)
}

#[test]
fn a_parameters_tag_is_on_its_layer_or_on_none() {
    for (file, model) in FILES {
        let graph = open(&fixture(file)).unwrap();
        let module_of = |name: &str| module_of(&graph, &format!("grad_norm/{model}{name}"));
        for layer in ["wte", "h.0.ln_1", "h.1.ln_2", "h.1.attn.c_attn", "h.0.mlp.c_proj", "ln_f"] {
            let found = module_of(&format!("transformer.{layer}.weight"));
            assert_eq!(found, Some(format!("{model}transformer.{layer}")), "{file}");
        }
        for missing in ["transformer.h.2.ln_1.weight", "transformer.h.0.gate.weight", "loss"] {
            assert_eq!(module_of(missing), None, "{file}");
        }
        // The head is tied to the embedding, and safetensors leaves it out.
        let head = (!model.is_empty()).then(|| format!("{model}lm_head"));
        assert_eq!(module_of("lm_head.weight"), head, "{file}");
    }
}

#[test]
fn a_module_is_found_opened_and_described_by_its_name() {
    for (file, model) in FILES {
        let graph = open(&fixture(file)).unwrap();
        let name = format!("{model}transformer.h.1.mlp.c_fc");
        let found = graph.search("h.1.mlp.c_fc").matches.remove(0);
        assert_eq!(found.name, name);
        assert!(graph.path_to(&name).unwrap().contains(&found.id));

        let details = graph.details(&found.id).unwrap();
        let weight = details.weights.shown.iter().find(|row| row.name == "weight").unwrap();
        assert_eq!(weight.note, "32×128 float32", "{file}");
        if !model.is_empty() {
            assert!(details.facts.contains(&("Class", "Conv1D".into())), "{file}");
            assert_eq!(details.inputs.shown[0].note, "2×16×32 float32", "{file}");
            assert_eq!(details.outputs.shown[0].note, "2×16×128 float32", "{file}");
        }
    }
}
