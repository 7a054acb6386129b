//! The names of a trace's scopes, such as `Conv2d[conv1]`: a class, and an attribute or index.

use crate::ops::{Module, Op};

fn class_and_attribute(scope: &str) -> Option<(&str, &str)> {
    scope.strip_suffix(']')?.split_once('[')
}

pub(super) fn class(scope: &str) -> &str {
    class_and_attribute(scope).map_or("", |(class, _)| class)
}

/// The name under which the module's owner holds it.
pub(super) fn attribute(scope: &str) -> &str {
    class_and_attribute(scope).map_or(scope, |(_, attribute)| attribute)
}

/// The position of an item in its list.
pub(super) fn index(scope: &str) -> Option<u64> {
    class_and_attribute(scope)?.1.parse().ok()
}

/// An item of a list, such as `Linear[0]`, keeps its whole name as its label.
pub(super) fn module(scope: &str) -> Module {
    match class_and_attribute(scope) {
        None => Module::default(),
        Some((class, _)) if index(scope).is_some() => {
            Module { class_in_label: Some(class.into()), ..Module::default() }
        }
        Some((class, attribute)) => Module {
            label: Some(attribute.into()),
            class: class.into(),
            name_in_tags: Some(attribute.into()),
            ..Module::default()
        },
    }
}

/// `Linear[2]` and `Linear[enc.2]` become `Linear`, and `x.1` becomes `x`. `Sequential[net]` becomes
/// `net`, because a module that has a name stays the same module when its class changes.
pub(super) fn stem(name: &str) -> String {
    let is_item = |path: &str| path.rsplit('.').next().is_some_and(|i| i.parse::<u64>().is_ok());
    let stem = match class_and_attribute(name) {
        Some((class, path)) if is_item(path) => class,
        Some((_, attribute)) => attribute,
        None => name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()),
    };
    stem.into()
}

/// The modules of `torch.nn` are named after their op: `MaxPool2d` after `aten::max_pool2d`.
pub(super) fn is_whole_module(scope: &str, op: &Op) -> bool {
    let class = scope.split('[').next().unwrap_or("");
    let (class, op_type) = (class.to_lowercase(), op.op_type.replace('_', ""));
    let Some(op_type) = op_type.strip_prefix("aten::") else { return false };
    let stem = class.trim_end_matches("1d").trim_end_matches("2d").trim_end_matches("3d");
    op_type == class || op_type == stem || (stem == "conv" && op_type == "convolution")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stem_has_no_index_and_no_class_of_a_named_module() {
        let names = ["Net", "Sequential[layer1]", "Linear[12]", "Linear[enc.1]", "x.1"];
        assert_eq!(names.map(super::stem), ["Net", "layer1", "Linear", "Linear", "x"]);
    }
}
