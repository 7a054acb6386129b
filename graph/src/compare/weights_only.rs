//! Reduces two graphs of different formats to what they can agree in: their weights, by module.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::ops::{Granularity, Module, Op, OpGraph, Purpose, Role, TagRules, TypeDisplay, Weight};

/// The most modules that may wrap a model in one format and not in the other.
const MAX_WRAPPERS: usize = 3;

/// By the path of the weight's module, and then its own name.
type Weights = IndexMap<Vec<String>, Named, RandomState>;

#[derive(Clone)]
struct Named {
    weight: Weight,
    /// The file has no name for it, and it may well be a constant.
    is_guessed: bool,
}

/// `None` unless both graphs name their weights.
pub(super) fn reduce(graphs: [&OpGraph; 2]) -> Option<[OpGraph; 2]> {
    let [old, mut new] = graphs.map(weights);
    if old.is_empty() || new.is_empty() {
        return None;
    }
    let mut old = rewrap(old, &new);
    old.retain(|path, it| !it.is_guessed || new.contains_key(path));
    new.retain(|path, it| !it.is_guessed || old.contains_key(path));
    for (path, Named { weight: a, .. }) in &mut old {
        let Some(Named { weight: b, .. }) = new.get_mut(path) else { continue };
        let is_transposed =
            a.shape.as_ref().zip(b.shape.as_ref()).is_some_and(|(a, b)| {
                a.sizes.len() == 2 && a.sizes.iter().eq(b.sizes.iter().rev())
            });
        if is_transposed || a.shape.is_none() || b.shape.is_none() {
            a.shape = b.shape.clone().or(a.shape.take());
            b.shape.clone_from(&a.shape);
        }
        if a.dtype.is_empty() || b.dtype.is_empty() {
            (a.dtype, b.dtype) = ("", "");
        }
        // Only some formats tell buffers from parameters.
        a.buffer |= b.buffer;
        b.buffer = a.buffer;
    }
    Some([tree(old)?, tree(new)?])
}

fn weights(graph: &OpGraph) -> Weights {
    let mut all = Weights::default();
    for op in graph.ops.node_weights().filter(|op| op.purpose != Purpose::Housekeeping) {
        let (name, dtype) = (String::new(), op.dtypes.first().copied().unwrap_or_default());
        let bare = [Weight { name, shape: op.shape(0).cloned(), dtype, ..Weight::default() }];
        let weights = match op.role {
            Role::Argument => continue,
            Role::Weight if op.weights.is_empty() => &bare[..],
            _ => &op.weights,
        };
        for weight in weights {
            let own = if op.role == Role::Weight { &*op.value } else { op.short_name() };
            let path = format!("{}.{own}.{}", graph.module_name(op.module), weight.name);
            let path = weight.full_names.first().map_or(&*path, |name| name);
            let path = path.split(['.', '/']).filter(|part| !part.is_empty()).map(String::from);
            let Weight { shape, dtype, buffer, .. } = weight.clone();
            let weight = Weight { shape, dtype, buffer, ..Weight::default() };
            let is_guessed = op.anonymous && op.uncounted;
            all.entry(path.collect()).or_insert(Named { weight, is_guessed });
        }
    }
    all
}

/// Replaces the modules around `old` by those around `new`, so that most names agree.
fn rewrap(old: Weights, new: &Weights) -> Weights {
    let wrappers = |weights: &Weights| -> Vec<Vec<String>> {
        let typical = weights.get_index(weights.len() / 2).map_or(&[][..], |(path, _)| path);
        (0..typical.len().min(MAX_WRAPPERS + 1)).map(|length| typical[..length].to_vec()).collect()
    };
    let moved = |path: &[String], [from, to]: [&[String]; 2]| match path.strip_prefix(from) {
        Some(rest) if !rest.is_empty() => [to, rest].concat(),
        _ => path.to_vec(),
    };
    let (from, to) = (wrappers(&old), wrappers(new));
    let choices = from.iter().flat_map(|from| to.iter().map(move |to| [&from[..], &to[..]]));
    let agreeing =
        |choice| old.keys().filter(|path| new.contains_key(&moved(path, choice))).count();
    // Of equals, the last is taken.
    let Some(best) = choices.rev().max_by_key(|&choice| agreeing(choice)) else { return old };
    old.iter().map(|(path, weight)| (moved(path, best), weight.clone())).collect()
}

fn tree(weights: Weights) -> Option<OpGraph> {
    let tag_rules = TagRules { dotted: true, ..TagRules::default() };
    let mut graph = OpGraph { granularity: Granularity::Tensor, tag_rules, ..OpGraph::default() };
    for (path, Named { weight, .. }) in weights {
        let Some((name, scopes)) = path.split_last() else { continue };
        let module =
            graph.modules.add_path(scopes.iter().map(String::as_str), |_| Module::default());
        graph.ops.add_node(Op {
            name: path.join("/"),
            op_type: "tensor".into(),
            type_display: TypeDisplay::Hidden,
            role: Role::Weight,
            module: module.ok()?,
            value: name.clone(),
            shapes: vec![weight.shape.clone()],
            weights: vec![weight],
            ..Op::default()
        });
    }
    Some(graph)
}
