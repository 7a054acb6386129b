//! Tells what changed by module, in the user's names, and leaves out what merely follows.

mod heads;
mod lines;
mod literals;
mod notes;
mod optimizers;
mod places;
mod recordings;
mod settings;
mod values;
mod weights;
mod wiring;

use foldhash::{HashMap, HashSet};

pub(super) use self::heads::{Heads, heads_by_module};
use self::lines::Line;
use self::notes::{Anchor, Note, Notes, Topic};
use self::places::{Place, Side, is_weight};
use self::settings::{Effects, weights_differ};
use self::wiring::Detours;
use super::pairing::Pairing;
use crate::change::ModuleChange;
use crate::ops::{ModuleId, Op, OpId, Purpose, Role};
use crate::program::Program;
use crate::text::printable;
use crate::tree::{Kind, Tree};

pub(super) struct Summary {
    lines: Vec<Line>,
    /// The ops of the second graph of which a line tells something.
    pub changed: Vec<OpId>,
    /// Its inputs and outputs that changed places, with their old and new positions.
    pub moved: Vec<(OpId, [usize; 2])>,
}

struct Summariser<'a> {
    sides: [&'a Side<'a>; 2],
    notes: Notes,
    /// For each module of the first graph, the module of the second that has its ops.
    twins: Vec<Option<ModuleId>>,
    /// For each op of the first graph, the rank in the second of the last paired op before it.
    old_ranks: Vec<u32>,
    /// Indexed by op of the second graph.
    effects: Vec<Effects>,
    /// The old and new sizes of the weights and inputs that changed.
    sizes: HashSet<[i64; 2]>,
    /// The old and new number of heads, for the modules of the second graph where they differ.
    heads: HashMap<ModuleId, [i128; 2]>,
    detours: [Detours; 2],
    regions_meet: HashMap<[usize; 2], bool>,
    /// The unpaired ops of each graph that a fact about a recording accounts for.
    explained: [HashSet<OpId>; 2],
    /// Counts the differences that were told, or found to follow from others.
    told: usize,
    changed: Vec<OpId>,
}

impl Summary {
    pub(super) fn new(programs: &[Program<'_>; 2], pairing: &Pairing, heads: &[Heads; 2]) -> Self {
        let [old, new] = &[0, 1].map(|side| Side::new(&programs[side], &pairing.partners[side]));
        let mut all = Summariser::new([old, new]);
        all.compare_recordings();
        all.compare_classes();
        all.compare_weights();
        all.compare_heads(heads);
        // Initializers come before their variables, and constants may come before the inputs.
        let is_source = |op: &OpId| matches!(new.graph.ops[*op].role, Role::Variable | Role::Input);
        let is_first = |op: &OpId| is_source(op) && new.program.inputs(*op).is_empty();
        let (sources, others): (Vec<_>, Vec<_>) = new.model().partition(is_first);
        for b in sources.into_iter().chain(others) {
            match new.partner(b) {
                Some(a) => all.compare_ops([a, b]),
                None => all.add_unpaired(1, b),
            }
        }
        old.model().filter(|&a| old.partner(a).is_none()).for_each(|a| all.add_unpaired(0, a));
        let moved = [Role::Input, Role::Output].map(|role| all.compare_order(role)).concat();
        all.compare_optimizers();
        Self { lines: lines::join(all.notes), changed: all.changed, moved }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// `tree` is that of the merged graph, in which the ops and the modules of the first graph have
    /// the ids in `ops` and `modules`.
    pub(super) fn changes(
        self,
        tree: &Tree,
        ops: &[OpId],
        modules: &[ModuleId],
    ) -> Vec<ModuleChange> {
        let change = |line: Line| {
            let Anchor { side, place, op } = line.anchor;
            let op = if let Place::Op(op) = place { op } else { op };
            let own = tree.node_of(if side == 0 { ops[op.index()] } else { op });
            let node = match place {
                Place::Module(ModuleId::ROOT) => tree.ancestors(own).last(),
                Place::Module(module) => {
                    let module = if side == 0 { modules[module.index()] } else { module };
                    tree.ancestors(own)
                        .find(|&at| tree[at].kind == Kind::Scope && tree[at].module == module)
                }
                Place::Op(_) => None,
            };
            let node = node.unwrap_or(own);
            ModuleChange {
                change: line.kind,
                name: printable(&line.name()),
                summary: printable(&line.summary()),
                parameters: line.parameters.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
                housekeeping: line.housekeeping,
                node: tree[node].id.clone(),
                ancestors: tree.ancestors(node).map(|at| tree[at].id.clone()).collect(),
                names: line.places,
            }
        };
        self.lines.into_iter().map(change).collect()
    }
}

impl<'a> Summariser<'a> {
    fn new(sides @ [old, new]: [&'a Side<'a>; 2]) -> Self {
        let mut twins = vec![None; old.contents.len()];
        let (mut old_ranks, mut rank) = (vec![0; old.graph.ops.node_count()], 0);
        for a in old.model() {
            if let Some(b) = old.partner(a) {
                rank = new.program.ranks[b.index()];
                let [from, to] = [(old, a), (new, b)]
                    .map(|(side, op)| side.graph.modules.lineage(side.program.homes[op.index()]));
                // A module that is never called lies at another depth.
                let is_called =
                    |side: &Side<'_>, module| !side.graph.modules[module].holds_uncalled;
                for (from, to) in
                    from.zip(to).take_while(|it| is_called(old, it.0) && is_called(new, it.1))
                {
                    twins[from.index()].get_or_insert(to);
                }
            }
            old_ranks[a.index()] = rank;
        }
        let mut effects = vec![Effects::default(); new.graph.ops.node_count()];
        for b in new.model() {
            effects[b.index()] = match new.partner(b) {
                None => Effects { shape: true, dtype: true },
                Some(a) => {
                    let shape = weights_differ([&old.graph.ops[a], &new.graph.ops[b]]);
                    Effects { shape, dtype: false }
                }
            };
        }
        let detours = [Detours::new(old, false), Detours::new(new, true)];
        let (notes, sizes, heads, regions_meet, explained, told, changed) = Default::default();
        Self {
            sides,
            notes,
            twins,
            old_ranks,
            effects,
            sizes,
            heads,
            detours,
            regions_meet,
            explained,
            told,
            changed,
        }
    }

    fn ops(&self, ids: [OpId; 2]) -> [&'a Op; 2] {
        [0, 1].map(|side| &self.sides[side].graph.ops[ids[side]])
    }

    fn note(&mut self, side: usize, op: OpId) -> &mut Note {
        self.note_at(Anchor { side, place: self.sides[side].place(op), op })
    }

    fn note_at(&mut self, anchor @ Anchor { side, place, op }: Anchor) -> &mut Note {
        let name = match place {
            Place::Module(module) if side == 0 => match self.twins[module.index()] {
                Some(twin) => self.sides[1].name(Place::Module(twin)),
                None => self.sides[0].name(place),
            },
            _ => self.sides[side].name(place),
        };
        let ranks = if side == 0 { &self.old_ranks } else { &self.sides[1].program.ranks };
        // A weight's place in the flow is that of the op that uses it.
        let owner = self.sides[side].owners.get(&op).unwrap_or(&op);
        let rank = ranks[self.sides[side].users.get(owner).map_or(*owner, |user| user.op).index()];
        let note = self.notes.entry(name).or_insert_with(|| Note::new(anchor, rank));
        note.rank = note.rank.min(rank);
        note
    }

    /// Adds a fact about an op of the second graph.
    fn tell(&mut self, op: OpId, topic: Topic, text: String) {
        self.told += 1;
        self.changed.push(op);
        let new = self.sides[1];
        if new.graph.ops[op].purpose == Purpose::Housekeeping {
            self.optimizer_note(1, op).add(topic, text);
        } else {
            self.note(1, op).add(topic, text);
        }
    }

    fn compare_classes(&mut self) {
        let [old, new] = self.sides;
        let mut seen = vec![false; old.contents.len()];
        for (a, b) in old.model().filter_map(|a| Some((a, old.partner(a)?))) {
            for module in old.graph.modules.lineage(old.program.homes[a.index()]) {
                if std::mem::replace(&mut seen[module.index()], true) {
                    break;
                }
                let Some(twin) = self.twins[module.index()] else { continue };
                let classes = [
                    old.graph.modules[module].known_class().to_owned(),
                    new.graph.modules[twin].known_class().to_owned(),
                ];
                if classes[0] != classes[1] && !classes.contains(&String::new()) {
                    self.changed.push(b);
                    let anchor = Anchor { side: 1, place: Place::Module(twin), op: b };
                    let note = self.note_at(anchor);
                    if new.graph.recorded && new.graph.is_model(twin) {
                        note.add(Topic::Type, format!("was {}", classes[0]));
                    } else {
                        note.classes = Some(classes);
                    }
                }
            }
        }
    }

    fn add_unpaired(&mut self, side: usize, id: OpId) {
        let from = self.sides[side];
        let (op, place) = (&from.graph.ops[id], from.place(id));
        let owner = from.owners.get(&id).copied();
        let note = match from.unpaired_module(id) {
            _ if self.explained[side].contains(&id) && op.parameters() == 0 => return,
            _ if self.explained[side].contains(&id) => self.note(side, id),
            // What initializes a variable is told with the variable.
            _ if owner.is_some_and(|owner| from.partner(owner).is_none()) => return,
            Some(module) if owner.is_none() && !is_own_scope(from, id, module) => {
                let note = self.note_at(Anchor { side, place: Place::Module(module), op: id });
                let class = note.whole[side]
                    .get_or_insert_with(|| from.graph.modules[module].known_class().to_owned());
                if class.is_empty()
                    && from.contents[module.index()].computing == 1
                    && op.role == Role::Compute
                {
                    *class = op.op_type.clone();
                }
                note
            }
            _ => {
                let (label, note) = (from.label(id).to_owned(), self.note(side, id));
                if place == Place::Op(id) {
                    note.whole[side] = Some(op.op_type.clone());
                } else if is_weight(op) {
                    note.weights[side].push(label);
                } else {
                    note.ops[side].push(if op.anonymous { label } else { op.op_type.clone() });
                }
                note
            }
        };
        note.parameters += i128::from(op.parameters()) * if side == 0 { -1 } else { 1 };
    }
}

/// Whether `module` is only the scope that a framework makes for a variable, or for an op's literals.
fn is_own_scope(side: &Side<'_>, id: OpId, module: ModuleId) -> bool {
    let op = &side.graph.ops[id];
    let is_home = side.program.homes[id.index()] == module && op.module != module;
    is_home && (op.role == Role::Variable || side.contents[module.index()].statements == 1)
}
