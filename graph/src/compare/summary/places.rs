//! Decides under which name a change of an op is told.

use foldhash::HashMap;
use petgraph::visit::EdgeRef;

use crate::import::op_kinds::{assigns, passes_weight, transposes};
use crate::ops::{Granularity, ModuleId, Op, OpGraph, OpId, Purpose, Role, Weight};
use crate::program::Program;

/// The most ops between a weight and the op that uses it.
const MAX_PASSES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Module(ModuleId),
    /// A layer, a variable, an input, an output, or an op that is in no module.
    Op(OpId),
}

/// The op that computes with a weight.
#[derive(Clone, Copy)]
pub(super) struct User {
    pub op: OpId,
    /// Which of its operands the weight is.
    pub position: usize,
    pub transposed: bool,
}

/// One of the two graphs.
pub(super) struct Side<'a> {
    pub program: &'a Program<'a>,
    pub graph: &'a OpGraph,
    partners: &'a [Option<OpId>],
    pub users: HashMap<OpId, User>,
    /// For each op that only initializes or reads a variable, that variable.
    pub owners: HashMap<OpId, OpId>,
    /// The weights of which only the op's output tells, and which count as no parameters.
    implied: HashMap<OpId, Weight>,
    /// Indexed by module.
    pub contents: Vec<Contents>,
}

/// How many of the model's statements a module holds, at any depth.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    pub statements: usize,
    pub paired: usize,
    /// Ops that compute.
    pub computing: usize,
    /// Weights with more than one dimension.
    pub matrices: usize,
}

pub(super) fn is_weight(op: &Op) -> bool {
    matches!(op.role, Role::Weight | Role::Variable)
}

impl<'a> Side<'a> {
    pub(super) fn new(program: &'a Program<'a>, partners: &'a [Option<OpId>]) -> Self {
        let (graph, (users, owners, implied)) = (program.graph, Default::default());
        let contents = vec![Contents::default(); program.module_names.len()];
        let mut side = Self { program, graph, partners, users, owners, implied, contents };
        for &id in program.statements.iter().rev() {
            side.find_owner(id);
            side.find_weights(id);
        }
        for id in side.model() {
            let op = &graph.ops[id];
            if op.role == Role::Weight && op.weights.is_empty() && program.inputs(id).is_empty() {
                let (shape, dtype) = (op.shape(0).cloned(), op.dtypes.first().unwrap_or(&""));
                let weight = Weight { shape, dtype, ..Weight::default() };
                side.implied.extend(weight.shape.is_some().then_some((id, weight)));
            }
            let shapes = op.weights.iter().filter_map(|weight| weight.shape.as_ref());
            let matrices = shapes.filter(|shape| shape.sizes.len() > 1).count();
            let computes = op.role == Role::Compute && !side.owners.contains_key(&id);
            for module in graph.modules.lineage(program.homes[id.index()]) {
                let contents = &mut side.contents[module.index()];
                contents.statements += 1;
                contents.paired += usize::from(partners[id.index()].is_some());
                contents.computing += usize::from(computes);
                contents.matrices += matrices;
            }
        }
        side
    }

    /// The statements, without housekeeping.
    pub(super) fn model(&self) -> impl Iterator<Item = OpId> + use<'a> {
        let (graph, statements) = (self.graph, self.program.statements.iter().copied());
        statements.filter(|&op| graph.ops[op].purpose != Purpose::Housekeeping)
    }

    pub(super) fn weights(&self, op: OpId) -> &[Weight] {
        self.implied.get(&op).map_or(&self.graph.ops[op].weights, std::slice::from_ref)
    }

    pub(super) fn partner(&self, op: OpId) -> Option<OpId> {
        self.partners[op.index()]
    }

    /// Its consumers must have their owners already.
    fn find_owner(&mut self, id: OpId) {
        let (graph, op) = (self.graph, &self.graph.ops[id]);
        let mut sources = self.program.inputs(id).iter().map(|input| input.source);
        let first = sources.clone().next();
        let owner = match first.filter(|&first| graph.ops[first].role == Role::Variable) {
            Some(variable) => (assigns(op) || passes_weight(op)).then_some(variable),
            None if matches!(op.role, Role::Compute | Role::Constant | Role::Argument) => {
                // An initializer lies in the scope of its variable, and takes nothing from the model.
                let is_near = |&variable: &OpId| {
                    let scope = graph.ops[variable].module;
                    scope == ModuleId::ROOT
                        || graph.modules.lineage(op.module).any(|at| at == scope)
                };
                let is_fed =
                    sources.any(|op| matches!(graph.ops[op].role, Role::Input | Role::Variable));
                let mut owners = graph.consumers(id).map(|next| self.owners.get(&next).copied());
                let owner = owners.next().flatten().filter(is_near);
                owner.filter(|_| !is_fed && owners.all(|other| other == owner))
            }
            None => None,
        };
        self.owners.extend(owner.map(|owner| (id, owner)));
    }

    /// Notes `id` as the user of the weights that it takes. The first user in the flow stays.
    fn find_weights(&mut self, id: OpId) {
        let (graph, op) = (self.graph, &self.graph.ops[id]);
        let computes = op.role == Role::Compute && op.purpose != Purpose::Housekeeping;
        if !computes || assigns(op) || passes_weight(op) {
            return;
        }
        for (position, edge) in graph.inputs(id).iter().enumerate() {
            let (mut source, mut transposed) = (edge.source(), false);
            for _ in 0..MAX_PASSES {
                if is_weight(&graph.ops[source]) {
                    self.users.insert(source, User { op: id, position, transposed });
                }
                let Some(input) = self.program.inputs(source).first() else { break };
                if !passes_weight(&graph.ops[source]) {
                    break;
                }
                transposed ^= transposes(&graph.ops[source]);
                source = input.source;
            }
        }
    }

    pub(super) fn place(&self, id: OpId) -> Place {
        let id = self.owners.get(&id).copied().unwrap_or(id);
        let (modules, op) = (&self.graph.modules, &self.graph.ops[id]);
        let user = self.users.get(&id).map(|user| user.op);
        let module = match (op.role, user) {
            (Role::Weight, Some(user)) if op.module == ModuleId::ROOT => return self.place(user),
            // Its shape is known only from this use, so it tells of the user.
            (Role::Weight, Some(user)) if self.implied.contains_key(&id) => {
                return self.place(user);
            }
            (Role::Weight, _) => Some(op.module),
            // A variable belongs to the layer that uses it, if that layer has no other like it.
            (Role::Variable, user) => {
                let around: Vec<ModuleId> = (user.into_iter())
                    .flat_map(|user| modules.lineage(self.graph.ops[user].module))
                    .collect();
                let shared = modules.lineage(op.module).find(|module| around.contains(module));
                shared.filter(|module| self.contents[module.index()].matrices <= 1)
            }
            (Role::Input | Role::Output | Role::Constant, _) if !op.anonymous && !op.inlined => {
                None
            }
            _ if op.terminal || self.graph.granularity != Granularity::Op => None,
            _ => Some(op.module),
        };
        module.filter(|&module| module != ModuleId::ROOT).map_or(Place::Op(id), Place::Module)
    }

    /// The outermost module around an op of which the other graph has nothing.
    pub(super) fn unpaired_module(&self, op: OpId) -> Option<ModuleId> {
        let lineage = self.graph.modules.lineage(self.program.homes[op.index()]);
        let lineage = lineage.filter(|&module| !self.graph.modules[module].holds_uncalled);
        lineage.take_while(|module| self.contents[module.index()].paired == 0).last()
    }

    /// The name that the user knows.
    pub(super) fn name(&self, place: Place) -> String {
        match place {
            Place::Module(ModuleId::ROOT) => "the model".into(),
            Place::Module(module) => self.graph.module_name(module),
            Place::Op(op) if self.graph.ops[op].terminal => self.graph.ops[op].label().into(),
            Place::Op(op) => self.graph.ops[op].name.trim_start_matches('/').into(),
        }
    }

    /// What an op is called within its place.
    pub(super) fn label(&self, id: OpId) -> &str {
        let op = &self.graph.ops[id];
        if op.anonymous || op.role == Role::Weight {
            &self.program.names[id.index()]
        } else {
            op.label()
        }
    }
}
