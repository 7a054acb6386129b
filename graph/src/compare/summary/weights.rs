//! Tells how weights changed: their sizes, their element types, and whether they train.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Summariser;
use super::notes::{Anchor, Topic, list};
use super::places::Place;
use crate::import::op_kinds::{Axis, weight_axes};
use crate::ops::{ModuleId, OpId, Role, Weight};

const MAX_KERNEL: i64 = 32;

/// A weight that both graphs have. `op` is the second graph's.
struct Pair<'a> {
    op: OpId,
    name: &'a str,
    weights: [&'a Weight; 2],
}

impl Pair<'_> {
    fn sizes(&self) -> Option<[&[i64]; 2]> {
        let [a, b] = self.weights.map(|weight| weight.shape.as_ref());
        Some([&a?.sizes, &b?.sizes])
    }

    /// The old and the new size of a weight with one dimension.
    fn lengths(&self) -> Option<[i64; 2]> {
        let [&[a], &[b]] = self.sizes()? else { return None };
        Some([a, b])
    }
}

pub(super) fn describe_axis(axis: Axis, [a, b]: [i64; 2]) -> Option<String> {
    let noun = match axis {
        Axis::Inputs => "inputs",
        Axis::Outputs => "outputs",
        Axis::Entries => "entries",
        Axis::Features => "features",
        Axis::Kernel | Axis::Unknown => return None,
    };
    Some(format!("{a} → {b} {noun}"))
}

pub(super) fn describe_frozen(is_frozen: bool) -> &'static str {
    if is_frozen { "frozen" } else { "no longer frozen" }
}

impl<'a> Summariser<'a> {
    pub(super) fn compare_weights(&mut self) {
        let mut by_place = IndexMap::<Place, Vec<Pair<'a>>, RandomState>::default();
        let [old, new] = self.sides;
        for (a, b) in new.model().filter_map(|b| Some((new.partner(b)?, b))) {
            let ops = [&old.graph.ops[a], &new.graph.ops[b]];
            let mut by_name = IndexMap::<&str, [Option<&Weight>; 2], RandomState>::default();
            for (side, weights) in [old.weights(a), new.weights(b)].into_iter().enumerate() {
                weights.iter().for_each(|it| by_name.entry(&it.name).or_default()[side] = Some(it));
            }
            for (name, weights) in by_name {
                let name = if name.is_empty() { new.label(b) } else { name };
                if let [Some(old), Some(weight)] = weights {
                    let pair = Pair { op: b, name, weights: [old, weight] };
                    by_place.entry(new.place(b)).or_default().push(pair);
                } else if ops.iter().any(|op| !op.weights.is_empty()) {
                    self.note(1, b).weights[usize::from(weights[1].is_some())].push(name.into());
                }
            }
            let more = i128::from(ops[1].parameters()) - i128::from(ops[0].parameters());
            if more != 0 {
                self.note(1, b).parameters += more;
            }
        }
        by_place.values().for_each(|pairs| self.compare_sizes(pairs));

        self.compare_storage(
            &by_place,
            |weight| weight.dtype,
            |a, b| (!a.is_empty() && !b.is_empty()).then(|| format!("{a} → {b}")),
        );
        let state = |weight: &Weight| match weight.trainable {
            _ if weight.buffer => "buffer",
            Some(false) => "frozen",
            _ => "parameter",
        };
        self.compare_storage(&by_place, state, |a, b| match [a, b].contains(&"buffer") {
            true => Some(format!("{a} → {b}")),
            false => Some(describe_frozen(b == "frozen").into()),
        });
    }

    /// Takes the weights of one place.
    fn compare_sizes(&mut self, pairs: &[Pair<'_>]) {
        let changed = pairs.iter().filter(|pair| pair.weights[0].shape != pair.weights[1].shape);
        let (vectors, matrices): (Vec<_>, Vec<_>) = changed.partition(|it| it.lengths().is_some());
        let is_matrix = |pair: &&Pair<'_>| pair.sizes().is_some_and(|[_, b]| b.len() > 1);
        let has_one_matrix = pairs.iter().filter(is_matrix).count() == 1;
        let bias = pairs.iter().find_map(Pair::lengths).filter(|_| has_one_matrix);
        let mut told = Vec::new();
        for pair in &matrices {
            let sizes = pair.sizes().into_iter().flat_map(|[a, b]| a.iter().zip(b));
            let sizes: Vec<_> = sizes.map(|(&a, &b)| [a, b]).collect();
            self.sizes.extend(&sizes);
            let facts = self.axes(pair, bias).and_then(|axes| describe_axes(&axes, &sizes));
            let is_alone = has_one_matrix || self.sides[1].place(pair.op) == Place::Op(pair.op);
            match facts.filter(|_| is_alone) {
                Some(facts) => facts.into_iter().for_each(|it| self.tell(pair.op, Topic::Size, it)),
                None => self.tell_shapes(pair),
            }
            told.extend(sizes);
        }
        told.sort_unstable();
        let is_uniform = vectors.windows(2).all(|two| two[0].lengths() == two[1].lengths());
        let has_no_matrix = !pairs.iter().any(|pair| is_matrix(&pair));
        for (pair, lengths) in vectors.iter().filter_map(|it| Some((it, it.lengths()?))) {
            self.sizes.insert(lengths);
            let is_layer = self.sides[1].place(pair.op) != Place::Op(pair.op);
            match describe_axis(Axis::Features, lengths) {
                _ if told.binary_search(&lengths).is_ok() => {}
                Some(fact) if is_uniform && has_no_matrix && is_layer => {
                    self.tell(pair.op, Topic::Size, fact)
                }
                _ => self.tell_shapes(pair),
            }
        }
    }

    fn tell_shapes(&mut self, pair: &Pair<'_>) {
        let shapes = pair.weights.map(|weight| weight.shape.as_ref());
        let [a, b] = shapes.map(|shape| shape.map_or("unknown".into(), ToString::to_string));
        let side = self.sides[1];
        let is_place = side.place(pair.op) == Place::Op(pair.op) && pair.weights[1].name.is_empty();
        let name = if is_place { "shape" } else { pair.name };
        self.tell(pair.op, Topic::Size, format!("{name} {a} → {b}"));
    }

    /// What each dimension counts, as the op that uses the weight says, or else its layer's bias.
    fn axes(&self, pair: &Pair<'_>, bias: Option<[i64; 2]>) -> Option<Vec<Axis>> {
        let (side, [a, b]) = (self.sides[1], pair.sizes()?);
        if a.len() != b.len() || b.len() < 2 {
            return None;
        }
        if let Some(user) = side.users.get(&pair.op) {
            let op = &side.graph.ops[user.op];
            let mut axes = weight_axes(op, user.position, b.len())?;
            if user.transposed {
                axes.reverse();
            }
            // The dimensions of a grouped convolution count the channels of one group.
            let shapes = side.graph.sources(user.op).map(|source| &side.graph.ops[source]);
            let shapes = shapes.filter(|op| op.weights.is_empty()).chain([op]);
            let seen: Vec<i64> =
                shapes.flat_map(|op| op.shape(0)).flat_map(|it| it.sizes.clone()).collect();
            let is_doubtful = |size: &i64| b.len() > 2 && !seen.is_empty() && !seen.contains(size);
            for (axis, _) in axes.iter_mut().zip(b).filter(|(_, size)| is_doubtful(size)) {
                *axis = if *axis == Axis::Kernel { Axis::Kernel } else { Axis::Unknown };
            }
            return Some(axes);
        }
        if side.graph.ops[pair.op].role != Role::Weight {
            return None;
        }
        // Small dimensions after the first two are those of a convolution's kernel.
        let is_kernel = |sizes: &[i64]| sizes.iter().all(|&size| size <= MAX_KERNEL);
        let mut axes = vec![Axis::Unknown; b.len()];
        if b.len() > 2 && is_kernel(&a[2..]) && is_kernel(&b[2..]) {
            axes[2..].fill(Axis::Kernel);
        }
        match [0, 1].map(|at| Some([a[at], b[at]]) == bias) {
            [true, _] => axes[..2].copy_from_slice(&[Axis::Outputs, Axis::Inputs]),
            [false, true] => axes[..2].copy_from_slice(&[Axis::Inputs, Axis::Outputs]),
            [false, false] => {}
        }
        Some(axes)
    }

    /// Tells a change of `property` at the outermost module where all the weights that had the old
    /// value now have the new one.
    fn compare_storage(
        &mut self,
        by_place: &IndexMap<Place, Vec<Pair<'a>>, RandomState>,
        property: impl Fn(&Weight) -> &'static str,
        describe: impl Fn(&str, &str) -> Option<String>,
    ) {
        let side = self.sides[1];
        let values = |pair: &Pair<'_>| pair.weights.map(&property);
        if by_place.values().flatten().map(values).all(|[a, b]| a == b) {
            return;
        }
        let around = |place: Place| {
            let module = match place {
                Place::Module(module) => module,
                Place::Op(op) => side.graph.ops[op].module,
            };
            let modules = side.graph.modules.lineage(module).chain([ModuleId::ROOT]);
            [place].into_iter().chain(modules.map(Place::Module).filter(move |&at| at != place))
        };
        // By place and old value: the new value if all share it, and the number of places.
        let mut fates = HashMap::<(Place, &str), (Option<&str>, usize)>::default();
        for (&place, pairs) in by_place {
            for (at, [a, b]) in around(place)
                .flat_map(|at| pairs.iter().map(move |it| (at, it)))
                .map(|(at, it)| (at, values(it)))
            {
                let (fate, count) = fates.entry((at, a)).or_insert((Some(b), 0));
                (*fate, *count) = (fate.filter(|&fate| fate == b), *count + 1);
            }
        }
        for (&place, pairs) in by_place {
            let mut names = IndexMap::<String, (OpId, Vec<String>), RandomState>::default();
            for (pair, [a, b]) in
                pairs.iter().map(|it| (it, values(it))).filter(|(_, [a, b])| a != b)
            {
                let Some(fact) = describe(a, b) else { continue };
                let whole = around(place).take_while(|&at| fates[&(at, a)].0.is_some());
                // Of modules with the same weights, the innermost says most, unless it is the model.
                let top = whole.reduce(|best, at| {
                    let is_larger = fates[&(at, a)].1 > fates[&(best, a)].1;
                    let is_model = at == Place::Module(ModuleId::ROOT) && best != place;
                    if is_larger || is_model { at } else { best }
                });
                match top {
                    Some(place) => {
                        let fact =
                            if fact.contains('→') { format!("weights {fact}") } else { fact };
                        self.note_at(Anchor { side: 1, place, op: pair.op })
                            .add(Topic::Storage, fact);
                    }
                    None => {
                        names.entry(fact).or_insert((pair.op, Vec::new())).1.push(pair.name.into())
                    }
                }
            }
            for (fact, (op, names)) in names {
                self.tell(op, Topic::Storage, format!("{} {fact}", list(names)));
            }
        }
    }
}

/// `None` if a dimension changed whose meaning is unknown.
fn describe_axes(axes: &[Axis], sizes: &[[i64; 2]]) -> Option<Vec<String>> {
    let of = |wanted: Axis| axes.iter().zip(sizes).filter(move |(axis, _)| **axis == wanted);
    let [old, new] = [0, 1].map(|side| {
        of(Axis::Kernel).map(|(_, sizes)| sizes[side].to_string()).collect::<Vec<_>>().join("×")
    });
    let mut facts = Vec::from_iter((old != new).then(|| format!("kernel {old} → {new}")));
    for axis in [Axis::Inputs, Axis::Outputs, Axis::Entries, Axis::Features, Axis::Unknown] {
        for (_, &sizes) in of(axis).filter(|(_, [a, b])| a != b) {
            facts.push(describe_axis(axis, sizes)?);
        }
    }
    Some(facts)
}
