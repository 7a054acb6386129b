//! Tells where an op takes another input, unless added or removed ops explain that.

use foldhash::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use super::Summariser;
use super::notes::{Topic, list};
use super::places::{Place, Side, is_weight};
use crate::ops::{OpId, Role};
use crate::program::{Input, positions};

/// The connected regions of ops that only one graph has, and what flows into each.
pub(super) struct Detours {
    regions: UnionFind<usize>,
    /// By region: the paired ops that it takes, as the second graph has them.
    sources: HashMap<usize, HashSet<OpId>>,
}

impl Detours {
    pub(super) fn new(side: &Side<'_>, is_second: bool) -> Self {
        let mut regions = UnionFind::new(side.graph.ops.node_count());
        let unpaired = || side.model().filter(|&op| side.partner(op).is_none());
        let edges = || {
            unpaired().flat_map(|op| side.program.inputs(op).iter().map(move |it| (it.source, op)))
        };
        for (source, op) in edges().filter(|&(source, _)| side.partner(source).is_none()) {
            regions.union(source.index(), op.index());
        }
        let mut sources = HashMap::<usize, HashSet<OpId>>::default();
        for (source, op) in edges() {
            let paired = side.partner(source).map(|other| if is_second { source } else { other });
            sources.entry(regions.find_mut(op.index())).or_default().extend(paired);
        }
        Self { regions, sources }
    }

    fn sources(&self, op: OpId) -> Option<&HashSet<OpId>> {
        self.sources.get(&self.regions.find(op.index())).filter(|sources| !sources.is_empty())
    }
}

impl Summariser<'_> {
    /// Whether two inputs are one tensor, or differ only by ops that were put in or taken out.
    fn is_same_input(&mut self, a: &Input, b: &Input) -> bool {
        let [old, new] = &self.detours;
        match (self.sides[0].partner(a.source), self.sides[1].partner(b.source)) {
            (Some(partner), Some(_)) => partner == b.source && a.edge.port == b.edge.port,
            (Some(partner), None) => new.sources(b.source).is_none_or(|it| it.contains(&partner)),
            (None, Some(_)) => old.sources(a.source).is_none_or(|it| it.contains(&b.source)),
            (None, None) => {
                let regions =
                    [old.regions.find(a.source.index()), new.regions.find(b.source.index())];
                let sources = old.sources(a.source).zip(new.sources(b.source));
                let meet = || sources.is_none_or(|(a, b)| !a.is_disjoint(b));
                *self.regions_meet.entry(regions).or_insert_with(meet)
            }
        }
    }

    pub(super) fn compare_inputs(&mut self, ops: [OpId; 2]) {
        let sides = self.sides;
        let [(mut old, old_controls), (mut new, new_controls)] = [0, 1].map(|side| {
            let inputs = sides[side].program.inputs(ops[side]).iter();
            inputs.partition::<Vec<&Input>, _>(|input| !input.edge.control)
        });
        if old.len() != new.len() {
            old.retain(|input| sides[0].partner(input.source).is_some());
            new.retain(|input| sides[1].partner(input.source).is_some());
        }
        let subject = self.subject(ops[1]);
        let say =
            |this: &mut Self, text| this.tell(ops[1], Topic::Wiring, format!("{subject}{text}"));
        let is_same =
            old.len() == new.len() && old.iter().zip(&new).all(|(a, b)| self.is_same_input(a, b));
        if !is_same {
            let text = self.describe_rewiring(ops[1], [&old, &new]);
            say(self, text);
        }
        let old = old_controls.iter().filter_map(|input| sides[0].partner(input.source));
        let new =
            new_controls.iter().map(|it| it.source).filter(|&op| sides[1].partner(op).is_some());
        let (old, new): (HashSet<OpId>, HashSet<OpId>) = (old.collect(), new.collect());
        for (words, from, without) in [("now", &new, &old), ("no longer", &old, &new)] {
            let mut ops_changed: Vec<OpId> = from.difference(without).copied().collect();
            ops_changed.sort_unstable_by_key(|op| sides[1].program.ranks[op.index()]);
            if !ops_changed.is_empty() {
                let names = ops_changed.iter().map(|&op| self.source_name(1, op, 0, ops[1]));
                let names = list(names.collect());
                say(self, format!("{words} runs after {names}"));
            }
        }
    }

    /// Tells the model's inputs or outputs that changed places among those that both graphs have.
    pub(super) fn compare_order(&mut self, role: Role) -> Vec<(OpId, [usize; 2])> {
        let [old, new] = self.sides.map(|side| {
            let numbered = positions(side.graph, role).into_iter().zip(1..);
            numbered.filter(|&(op, _)| side.partner(op).is_some()).collect::<Vec<(OpId, usize)>>()
        });
        let before: HashMap<OpId, usize> = old.iter().copied().collect();
        let word = if role == Role::Input { "input" } else { "output" };
        let mut moved = Vec::new();
        for (&(in_its_place, _), &(op, to)) in old.iter().zip(&new) {
            let partner = self.sides[1].partner(op).filter(|&partner| partner != in_its_place);
            if let Some(&from) = partner.and_then(|it| before.get(&it)).filter(|&&from| from != to)
            {
                self.tell(op, Topic::Wiring, format!("was {word} {from}, is now {word} {to}"));
                moved.push((op, [from, to]));
            }
        }
        moved
    }

    fn describe_rewiring(&self, op: OpId, inputs: [&[&Input]; 2]) -> String {
        // The first graph's unpaired ops are told from the second's by their side.
        let key = |side: usize, input: &Input| match self.sides[side].partner(input.source) {
            Some(partner) if side == 0 => (1, partner, input.edge.port),
            _ => (side, input.source, input.edge.port),
        };
        let keys = [0, 1].map(|side| Vec::from_iter(inputs[side].iter().map(|it| key(side, it))));
        let mut surplus = HashMap::<_, isize>::default();
        for (keys, step) in keys.iter().zip([-1, 1]) {
            keys.iter().for_each(|&key| *surplus.entry(key).or_default() += step);
        }
        let [lost, gained] = [(0, -1), (1, 1)].map(|(side, sign)| {
            let changed = keys[side].iter().filter(|key| surplus[key].signum() == sign);
            let mut names: Vec<_> = changed
                .map(|&(side, source, port)| self.source_name(side, source, port, op))
                .collect();
            names.dedup();
            list(names)
        });
        match (lost.is_empty(), gained.is_empty()) {
            (true, true) => "takes its operands in another order".into(),
            (true, false) => format!("also takes {gained}"),
            (false, true) => format!("no longer takes {lost}"),
            (false, false) if lost == gained => format!("takes another {gained}"),
            (false, false) => format!("takes {gained} instead of {lost}"),
        }
    }

    /// A source's name without what it shares with the name of `user`, so that it is the same in
    /// each block of a stack.
    fn source_name(&self, side: usize, source: OpId, port: u32, user: OpId) -> String {
        let (from, here) = (self.sides[side], self.sides[1].name(self.sides[1].place(user)));
        let source = from.owners.get(&source).copied().unwrap_or(source);
        let place = from.place(source);
        let mut name = from.name(place);
        if let Place::Module(module) = place {
            let is_one_of_several = from.contents[module.index()].computing > 1;
            if is_one_of_several || is_weight(&from.graph.ops[source]) || name == here {
                name += if from.graph.tag_rules.dotted { "." } else { "/" };
                name += from.label(source);
            }
        }
        let [parts, own] = [&name, &format!("{here}.")]
            .map(|name| name.split_inclusive(['.', '/']).map(String::from).collect::<Vec<_>>());
        let part = |text: &String| text.trim_end_matches(['.', '/']).to_owned();
        let shared = parts.iter().zip(&own).take_while(|(a, b)| part(a) == part(b)).count();
        let shared = shared.min(parts.len().saturating_sub(1));
        let name = match parts.get(shared).zip(own.get(shared)) {
            Some((a, b)) if shared + 1 < parts.len() && precedes(&part(a), &part(b)) => {
                format!("the previous block's {}", parts[shared + 1..].concat())
            }
            // A bare index says little.
            Some((a, _)) if part(a).parse::<u32>().is_ok() => name,
            _ => parts[shared..].concat(),
        };
        if port == 0 { name } else { format!("{name}:{port}") }
    }
}

/// Such as `layer_1` and `layer_2`.
fn precedes(a: &str, b: &str) -> bool {
    let [(a, first), (b, second)] = [a, b].map(|name| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        (stem, name[stem.len()..].parse::<u32>().ok().map(u64::from))
    });
    a == b && first.is_some_and(|first| Some(first + 1) == second)
}
