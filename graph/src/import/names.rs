//! Naming conventions that several frameworks share.

use crate::Error;
use crate::ops::{Module, ModuleId, OpGraph};

/// The parts of a name such as `a/b/c`. Stray slashes make no empty parts.
pub(super) fn parts(name: &str) -> impl Iterator<Item = &str> + Clone {
    name.split('/').filter(|part| !part.is_empty())
}

/// Puts each op into the module that its name spells: `a/b/c` goes into `a/b`.
pub(super) fn assign_modules(
    graph: &mut OpGraph,
    describe: fn(&str) -> Module,
) -> Result<(), Error> {
    // Neighbouring ops mostly share a module, which saves looking it up.
    let (mut last_path, mut module) = (String::new(), ModuleId::ROOT);
    for op in graph.ops.node_weights_mut() {
        let path = op.name.trim_end_matches('/').rsplit_once('/').map_or("", |(path, _)| path);
        if path != last_path {
            module = graph.modules.add_path(parts(path), describe)?;
            path.clone_into(&mut last_path);
        }
        op.module = module;
    }
    Ok(())
}

/// Interprets names that are made unique by a counter, such as `dense_1/add_2`.
pub(super) fn assign_numbered_names(graph: &mut OpGraph) -> Result<(), Error> {
    graph.stem = Some(without_numbers);
    assign_modules(graph, |_| Module::default())
}

/// `gradients/add_1_grad/Sum_2` becomes `gradients/add_grad/Sum`.
pub(super) fn without_numbers(name: &str) -> String {
    let mut pieces = name.split('_');
    let mut stem = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_number = rest.len() < piece.len() && !rest.starts_with(char::is_alphanumeric);
        stem.extend(if is_number { ["", rest] } else { ["_", piece] });
    }
    stem
}

/// Whether TensorFlow sets this attribute for its own use. It derives `seed2` from the op count.
pub(super) fn is_internal_attribute(name: &str) -> bool {
    name.starts_with('_') || name == "seed2"
}

/// TensorFlow names a variable's value `kernel:0`, which becomes `kernel_0` in a tag.
pub(super) const OUTPUT_SUFFIXES: &[&str] = &[":0", "_0"];

/// What PyTorch's wrappers, and Lightning's modules, put before a parameter's name.
pub(super) const WRAPPER_MODULES: &[&str] =
    &["module", "model", "_orig_mod", "_fsdp_wrapped_module"];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_counters_are_removed() {
        assert_eq!(
            without_numbers("gradients/add_1_grad/conv2d_3x3_12:0"),
            "gradients/add_grad/conv2d_3x3:0"
        );
        assert_eq!(without_numbers("dense_1_2/fc1"), "dense/fc1");
    }
}
