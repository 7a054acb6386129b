//! Splits the dotted names of PyTorch's modules and parameters.

use super::names::{OUTPUT_SUFFIXES, WRAPPER_MODULES, without_numbers};
use crate::ops::TagRules;

pub(super) fn tag_rules() -> TagRules {
    TagRules {
        dotted: true,
        ignored_names: WRAPPER_MODULES,
        ignored_suffixes: OUTPUT_SUFFIXES,
        ..TagRules::default()
    }
}

/// `layer.3` becomes `layer`, and `block_3` becomes `block`.
pub(super) fn stem(name: &str) -> String {
    without_numbers(name).split('.').next().unwrap_or_default().into()
}

/// The scopes in a name. An item of a list is named with its list: `a.h.0.w` gives `a`, `h.0`, `w`.
pub(super) fn scopes(name: &str) -> Vec<&str> {
    let mut scopes = Vec::new();
    for path in name.split('/') {
        let mut parts = path.split('.').peekable();
        let mut start = 0;
        while let Some(part) = parts.next() {
            let index = parts.next_if(|next| is_index(next) && !is_index(part));
            let end = start + part.len() + index.map_or(0, |index| 1 + index.len());
            scopes.extend(Some(&path[start..end]).filter(|scope| !scope.is_empty()));
            start = end + 1;
        }
    }
    scopes
}

/// The scopes in the name of a module within its caller. A dictionary is never called, so an item
/// is named with it: `heads.a` is one scope, and `h.0.attn` gives `h.0`, `attn`.
pub(super) fn called_scopes(name: &str) -> Vec<&str> {
    let mut scopes = Vec::new();
    for path in name.split('/') {
        let (mut start, mut end) = (0, 0);
        for part in path.split('.') {
            end += part.len();
            if is_index(part) || end == path.len() {
                scopes.extend(Some(&path[start..end]).filter(|scope| !scope.is_empty()));
                start = end + 1;
            }
            end += 1;
        }
    }
    scopes
}

fn is_index(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_index_stays_with_its_list() {
        for (name, expected) in [
            ("transformer.h.0.attn.weight", "transformer h.0 attn weight"),
            ("blocks.3.1.bias", "blocks.3 1 bias"),
            ("0.1.weight", "0 1 weight"),
            ("scales.2", "scales.2"),
            ("params/dense..kernel.", "params dense kernel"),
            ("", ""),
        ] {
            assert_eq!(super::scopes(name).join(" "), expected);
        }
    }
}
