//! Turns each node's `nn_module_stack` into modules, with a module for each call.

use foldhash::{HashMap, HashSet};

use super::sizes::split_arguments;
use crate::import::dotted;
use crate::import::torch::{add_child, name_in};
use crate::ops::{Module, ModuleId, Modules, OpGraph, OpId};
use crate::{Error, MAX_DEPTH};

/// One module that was running when a node was recorded.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    /// It differs between the calls of a module, in the exports that tell calls apart.
    key: &'a str,
    /// Such as `encoder.layer.0`.
    pub path: &'a str,
    class: &'a str,
}

/// The frames in `key,path,class;key,path,class`, without the model's own.
pub(super) fn frames(stack: Option<&str>) -> Option<Vec<Frame<'_>>> {
    let stack = stack.filter(|it| !it.is_empty() && !it.starts_with("_empty_nn_module_stack"))?;
    let frames = stack.split(';').filter_map(|frame| {
        let mut fields = split_arguments(frame);
        Some(Frame { key: fields.next()?, path: fields.next()?, class: fields.next()? })
    });
    Some(frames.filter(|frame| !frame.path.is_empty()).collect())
}

/// The module, and the frames, in which a graph's nodes run.
#[derive(Clone, Default)]
pub(super) struct Context<'a> {
    pub module: ModuleId,
    frames: Vec<Frame<'a>>,
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    /// The number of a call, by the module's first call and by the call's key.
    calls: HashMap<(ModuleId, &'a str), u32>,
    call_counts: HashMap<ModuleId, u32>,
    /// The first call of the module at each path.
    by_path: HashMap<&'a str, ModuleId>,
    /// The paths of the modules whose children were called.
    holders: HashSet<&'a str>,
    /// The module of the last node.
    last: ModuleId,
}

impl<'a> Scopes<'a> {
    /// Where the next node of the graph that runs in `outer` belongs. A node with no
    /// frames belongs to `outer` itself.
    pub(super) fn enter(
        &mut self,
        modules: &mut Modules,
        outer: &Context<'a>,
        frames: Option<Vec<Frame<'a>>>,
    ) -> Result<Context<'a>, Error> {
        let Some(frames) = frames else { return Ok(outer.clone()) };
        let shared = outer.frames.iter().zip(&frames).take_while(|(a, b)| a.path == b.path).count();
        let (mut module, mut parent) = (outer.module, outer.frames.last().map_or("", |it| it.path));
        for (level, frame) in frames.iter().enumerate().skip(shared) {
            let name = frame.path.strip_prefix(parent).and_then(|rest| rest.strip_prefix('.'));
            let class = frame.class.rsplit('.').next().unwrap_or_default().into();
            let about = Module { class, ..Module::default() };
            let first = add_child(modules, module, name.unwrap_or(frame.path), about)?;
            self.by_path.entry(frame.path).or_insert(first);
            self.holders.extend(frame.path.rsplit_once('.').map(|(holder, _)| holder));
            let mut call = self.calls.get(&(first, frame.key)).copied();
            // Where the keys are alike, a layer of `torch.nn` that was left has been called again.
            if level + 1 == frames.len() && is_simple_layer(frame.class) {
                call = call.filter(|&call| modules.add_call(first, call) == self.last);
            }
            let call = call.unwrap_or_else(|| {
                let count = self.call_counts.entry(first).or_default();
                self.calls.insert((first, frame.key), *count);
                std::mem::replace(count, *count + 1)
            });
            (module, parent) = (modules.add_call(first, call), frame.path);
        }
        self.last = module;
        Ok(Context { module, frames })
    }

    /// Names a weight, and puts it in the module that owns it, which may never have been called.
    /// A tied weight has several names, and takes the first whose module was called.
    pub(super) fn place_weight(
        &mut self,
        graph: &mut OpGraph,
        op: OpId,
        full_names: &[&str],
    ) -> Result<(), Error> {
        let has_run =
            |name: &&&str| name.rsplit_once('.').is_some_and(|it| self.by_path.contains_key(it.0));
        let full_name = *full_names.iter().find(has_run).unwrap_or(&full_names[0]);
        let dots = full_name.rmatch_indices('.').take(MAX_DEPTH);
        let mut called = dots.filter_map(|(dot, _)| {
            Some((*self.by_path.get(&full_name[..dot])?, &full_name[dot + 1..]))
        });
        let (mut module, rest) = called.next().unwrap_or((ModuleId::ROOT, full_name));
        let mut names = dotted::scopes(rest);
        let short_name = names.pop().unwrap_or_default();
        // An item of a dictionary is named as its siblings that ran are.
        if let [holder, item, ..] = names[..]
            && rest.starts_with(&format!("{holder}.{item}"))
            && self.holders.contains(&full_name[..full_name.len() - rest.len() + holder.len()])
        {
            names.splice(..2, [&rest[..holder.len() + 1 + item.len()]]);
        }
        for name in names {
            module = add_child(&mut graph.modules, module, name, Module::default())?;
        }
        let name = name_in(&graph.modules, module, short_name);
        let op = &mut graph.ops[op];
        (op.name, op.module, op.value) = (name, module, short_name.into());
        Ok(())
    }
}

/// Whether the class is one of PyTorch's own that holds no other module.
fn is_simple_layer(class: &str) -> bool {
    const FAMILIES: &str = "activation batchnorm conv dropout linear normalization pooling sparse";
    let family = class.strip_prefix("torch.nn.modules.").and_then(|rest| rest.split('.').next());
    FAMILIES.split(' ').any(|it| Some(it) == family) && !class.ends_with("Attention")
}
