//! How the tags of a run refer to the nodes of its graph.

use crate::text::unnumbered;

/// With the default rules, a tag holds a node's full path, with slashes between the names.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TagRules {
    pub path_start: PathStart,
    /// Dots separate names too.
    pub dotted: bool,
    /// Names that a tag may have in its path, though no node has them.
    pub ignored_names: &'static [&'static str],
    /// Endings that a tag may add to a name.
    pub ignored_suffixes: &'static [&'static str],
    /// A name in the middle of a tag counts only if its node has parameters.
    pub needs_parameters: bool,
    /// A tag that names no parameter belongs to the scope or op with which it begins.
    pub match_prefix: bool,
    /// A summary op's tag may be logged with this, and any more text, after it.
    pub summary_suffix: Option<&'static str>,
}

/// Where the path in a tag begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PathStart {
    #[default]
    TopLevel,
    /// Inside the one top-level module, which is the model itself.
    InsideModel,
    /// At any depth, if only one node has the path's first name.
    Anywhere,
}

/// Whether this is a usual name for a parameter, such as `bias`, `in_proj_weight` or `kernel_0`.
pub(crate) fn is_parameter_name(name: &str) -> bool {
    const WORDS: [&str; 9] =
        ["weight", "weights", "bias", "biases", "kernel", "gamma", "beta", "running", "moving"];
    unnumbered(name).split(['_', ':']).any(|word| WORDS.contains(&word))
}
