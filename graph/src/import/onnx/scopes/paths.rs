//! Reads the path of a node's module from PyTorch's metadata, or from the node's name.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Scopes;
use super::neighbours::serves_consumers;
use crate::import::dotted;
use crate::import::names::parts;
use crate::import::onnx::flat::Flat;
use crate::import::onnx::model::{Metadata, Names};
use crate::ops::ModuleId;
use crate::text::unnumbered;
use crate::{Error, MAX_DEPTH};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Segment<'a> {
    pub name: &'a str,
    pub class: &'a str,
    /// Which call of the module it is, from 0.
    pub call: u32,
}

impl<'a> Segment<'a> {
    pub(super) fn named(name: &'a str) -> Self {
        Self { name, ..Self::default() }
    }
}

/// Where a node's path is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin<'a> {
    Metadata(Metadata),
    /// A name from TorchScript, such as `/encoder/layer.0`, without its last part.
    Traced(&'a str),
    /// Any other name with slashes, such as TensorFlow's.
    Name(&'a str),
}

pub(super) struct Path<'a> {
    pub segments: Vec<Segment<'a>>,
    pub nodes: Vec<usize>,
}

pub(super) type Paths<'a> = IndexMap<Origin<'a>, Path<'a>, RandomState>;

impl Scopes<'_> {
    pub(super) fn place_by_paths(&mut self, nodes: &[usize], base: ModuleId) -> Result<(), Error> {
        let flat = self.flat;
        let mut paths = Paths::default();
        for &item in nodes {
            let Some(origin) = origin(flat, item) else { continue };
            let new = || Path { segments: segments(origin, &flat.model.names), nodes: Vec::new() };
            let path = paths.entry(origin).or_insert_with(new);
            if path.segments.len() > MAX_DEPTH {
                return Err(Error::TooDeep(path.segments.len()));
            }
            path.nodes.push(item);
        }
        self.number_traced_calls(&mut paths);
        self.name_dictionary_items(&mut paths);

        // The paths in a body begin with the modules around its caller.
        let frame = nodes.first().map(|&item| &flat.frames[flat.items[item].frame]);
        let outer = match frame.and_then(|frame| Some((frame.caller?, frame.part))) {
            None => Vec::new(),
            Some((_, None)) => {
                let all = paths.values().map(|path| &path.segments[..]);
                all.reduce(|a, b| &a[..shared(a, b)]).unwrap_or_default().into()
            }
            Some((caller, _)) => {
                origin(flat, caller).map_or(Vec::new(), |it| segments(it, &flat.model.names))
            }
        };
        for Path { segments, nodes } in paths.values() {
            let module = self.descend(base, &segments[shared(&outer, segments)..])?;
            nodes.iter().for_each(|&item| self.placed[item] = Some(module));
        }
        if paths.keys().any(|origin| matches!(origin, Origin::Metadata(_))) {
            self.split_repeated_calls(nodes, base);
        }
        Ok(())
    }
}

fn shared(a: &[Segment<'_>], b: &[Segment<'_>]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a.name == b.name).count()
}

fn origin<'a>(flat: &Flat<'a>, item: usize) -> Option<Origin<'a>> {
    let node = flat.items[item].node().filter(|_| !serves_consumers(flat.items[item].op_type))?;
    let Metadata { name_scopes, namespace, .. } = node.metadata;
    if !name_scopes.is_empty() || !namespace.is_empty() {
        return Some(Origin::Metadata(node.metadata));
    }
    let output = flat.value_name(item);
    let use_output = node.name.is_empty() || output.starts_with('/') && !node.name.contains('/');
    let name = if use_output { output } else { &node.name };
    // TensorFlow Lite joins the names of the nodes that it fuses.
    let (mut path, last) = name.split(';').next()?.trim_end_matches('/').rsplit_once('/')?;
    // ONNX Runtime appends a part to the name of a node that it fuses.
    if unnumbered(last).trim_end_matches("_token").ends_with("Fusion") {
        path = path.rsplit_once('/')?.0;
    }
    Some(if name.starts_with('/') { Origin::Traced(path) } else { Origin::Name(path) })
}

fn segments<'a>(origin: Origin<'a>, names: &'a Names) -> Vec<Segment<'a>> {
    match origin {
        Origin::Metadata(metadata) if metadata.name_scopes.is_empty() => {
            let entries = names[metadata.namespace].split('/');
            from_modules(entries.map(|entry| entry.split_once(": ").unwrap_or((entry, ""))))
        }
        Origin::Metadata(Metadata { name_scopes, class_hierarchy, .. }) => {
            let items =
                |list| names[list].split(',').map(|s| s.trim_matches(['[', ' ', '\'', '"']));
            from_modules(
                items(name_scopes).zip(items(class_hierarchy).chain(std::iter::repeat(""))),
            )
        }
        // An item of a `Sequential` repeats its parent's name: `/layer1/layer1.0`.
        Origin::Traced(path) => (parts(path).zip([""].into_iter().chain(parts(path))))
            .map(|(name, parent)| Segment::named(below(name, parent).unwrap_or(name)))
            .collect(),
        Origin::Name(path) => (parts(path).filter(|name| !name.ends_with("PartitionedCall")))
            .map(Segment::named)
            .collect(),
    }
}

fn below<'a>(name: &'a str, parent: &str) -> Option<&'a str> {
    name.strip_prefix(parent)?.strip_prefix('.').filter(|rest| !rest.is_empty())
}

/// Takes the full name and the class of each module that is being called, from the model inwards.
fn from_modules<'a>(modules: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<Segment<'a>> {
    let (mut path, mut parent) = (Vec::new(), "");
    for (name, class) in modules.filter(|(name, _)| !name.is_empty()) {
        // A module that is shared has a name from elsewhere in the model.
        let outer = std::iter::successors(Some(parent), |name| Some(name.rsplit_once('.')?.0));
        let own = outer.take(MAX_DEPTH).find_map(|outer| below(name, outer));
        path.extend(dotted::called_scopes(own.unwrap_or(name)).into_iter().map(Segment::named));
        if let Some(last) = path.last_mut() {
            last.class = class.rsplit('.').next().unwrap_or(class);
        }
        parent = name;
    }
    path
}

pub(super) fn dotted(name: &str) -> Vec<Segment<'_>> {
    dotted::scopes(name).into_iter().map(Segment::named).collect()
}
