//! Stands in for the graph that a PyTorch run did not log, with the modules that its tags name.

use indexmap::{IndexMap, IndexSet};

use super::names::{self, OUTPUT_SUFFIXES, WRAPPER_MODULES};
use crate::Error;
use crate::ops::{
    Edge, Granularity, Op, OpGraph, TagRules, TypeDisplay, Weight, is_parameter_name,
};

const NOTE: &str = "This run logged no graph. These are the modules that its tags name, joined in \
                    the order in which they were logged.";

/// The module and the parameter in a tag such as `grad_norm/layer1.0.conv1.weight`.
pub fn parameter_in_tag(tag: &str) -> Option<(&str, &str)> {
    tag.split('/').find_map(|path| {
        path.rmatch_indices('.').find_map(|(dot, _)| {
            let name = path[dot + 1..].split('.').next().filter(|name| is_parameter_name(name))?;
            let is_name = |part: &str| {
                !part.is_empty() && part.chars().all(|c| c == '_' || c.is_alphanumeric())
            };
            // `lr_0.1_weight_decay` is not a path: a module's attribute does not begin with a digit.
            let is_attribute = !name.starts_with(|c: char| c.is_ascii_digit());
            (is_attribute && path[..dot].split('.').all(is_name)).then_some((&path[..dot], name))
        })
    })
}

/// An op for each module, from tags in the order in which they were first logged.
pub(crate) fn from_tags<'a>(tags: impl Iterator<Item = &'a str>) -> Result<OpGraph, Error> {
    let mut modules = IndexMap::<&str, IndexSet<&str>>::new();
    for (module, name) in tags.filter_map(parameter_in_tag) {
        modules.entry(module).or_default().insert(name);
    }
    let mut graph = OpGraph {
        format: "a list of the modules in tags",
        granularity: Granularity::Module,
        tag_rules: TagRules {
            dotted: true,
            ignored_names: WRAPPER_MODULES,
            ignored_suffixes: OUTPUT_SUFFIXES,
            ..TagRules::default()
        },
        notes: vec![NOTE.into()],
        ..OpGraph::default()
    };
    let mut previous = None;
    for (module, names) in modules {
        let op = graph.ops.add_node(Op {
            name: module.replace('.', "/"),
            op_type: "module".into(),
            type_display: TypeDisplay::Hidden,
            weights: names
                .iter()
                .map(|&name| Weight { name: name.into(), ..Weight::default() })
                .collect(),
            ..Op::default()
        });
        if let Some(previous) = previous.replace(op) {
            graph.ops.add_edge(previous, op, Edge { control: true, ..Edge::default() });
        }
    }
    names::assign_numbered_names(&mut graph)?;
    Ok(graph)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_dotted_path_to_a_parameter_counts() {
        for (tag, expected) in [
            ("grad_2.0_norm/layer1.0.conv1.weight", Some(("layer1.0.conv1", "weight"))),
            ("0.bias.grad", Some(("0", "bias"))),
            ("attn.in_proj_weight/std", Some(("attn", "in_proj_weight"))),
            ("lr_0.1_weight_decay", None),
            ("loss/weight", None),
            ("train.loss", None),
        ] {
            assert_eq!(super::parameter_in_tag(tag), expected, "{tag}");
        }
    }
}
