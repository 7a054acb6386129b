//! Places a node in the module that its weight is named after, such as `layer1.0.conv1.weight`.

use super::Scopes;
use super::paths::dotted;
use crate::Error;
use crate::import::onnx::roles::{aliases, own_name};
use crate::ops::{ModuleId, Role};

/// What a normalisation is written with, before it is multiplied by its weight.
const NORMALISING: [&str; 7] = ["Div", "Sqrt", "ReduceMean", "Pow", "Sub", "Cast", "Reciprocal"];

impl<'a> Scopes<'a> {
    /// For a graph with no paths. Does nothing, and returns false, if too few weights have names.
    pub(super) fn place_by_weights(
        &mut self,
        nodes: &[usize],
        base: ModuleId,
    ) -> Result<bool, Error> {
        let weighted = nodes.iter().filter(|&&item| self.weights(item).next().is_some()).count();
        let named = nodes.iter().filter(|&&item| self.owner(item).is_some()).count();
        if named == 0 || 3 * named < weighted {
            return Ok(false);
        }
        nodes.iter().for_each(|&item| self.placed[item] = None);
        for &item in nodes {
            if let Some(owner) = self.owner(item) {
                self.placed[item] = Some(self.descend(base, &dotted(owner))?);
                self.absorb_sources(item);
            }
        }
        Ok(true)
    }

    /// For the nodes that an optimiser added to a graph with paths.
    pub(super) fn place_strays_by_weights(
        &mut self,
        nodes: &[usize],
        base: ModuleId,
    ) -> Result<(), Error> {
        for &item in nodes {
            // A convolution into which a batch normalisation was folded has the latter's metadata.
            let is_lost = |module: ModuleId| {
                self.flat.items[item].op_type.starts_with("Conv")
                    && self.modules[module].class.contains("BatchNorm")
            };
            let Some(mut rest) = self.owner(item).filter(|_| self.placed[item].is_none_or(is_lost))
            else {
                continue;
            };
            let mut module = base;
            while let Some(next) = self.first_scope(module, rest) {
                (module, rest) = next;
            }
            if module != base || dotted(rest).len() == 1 {
                self.placed[item] = Some(self.descend(module, &dotted(rest))?);
            }
        }
        Ok(())
    }

    /// The scope with which a dotted name begins, and the rest of the name. Whether `h.0` is one
    /// scope or two depends on how the model calls it.
    fn first_scope<'n>(&self, parent: ModuleId, name: &'n str) -> Option<(ModuleId, &'n str)> {
        let mut ends = name.match_indices('.').map(|(at, _)| at).chain([name.len()]).take(4);
        ends.find_map(|end| {
            Some((self.modules.child(parent, &name[..end])?, name.get(end + 1..).unwrap_or("")))
        })
    }

    fn weights(&self, item: usize) -> impl Iterator<Item = usize> {
        self.flat.items[item].sources().filter(|&source| self.roles.roles[source] == Role::Weight)
    }

    /// The dotted name of the module whose weight a node takes.
    fn owner(&self, item: usize) -> Option<&'a str> {
        self.owners(item).next()
    }

    pub(super) fn owners(&self, item: usize) -> impl Iterator<Item = &'a str> {
        let flat = self.flat;
        // A call takes the weights of many modules, and a function's scope stands for their path.
        let is_plain = flat.items[item].calls.is_empty()
            && flat.frames[flat.items[item].frame].function.is_none();
        self.weights(item).filter(move |_| is_plain).filter_map(move |weight| {
            let names = aliases(flat, weight).map(|one| flat.value_name(one));
            names
                .filter(|name| own_name(name).is_some())
                .find_map(|name| Some(name.rsplit_once('.')?.0))
        })
    }

    /// A `Linear` is a `MatMul` whose transposed weight lost its name, and then an `Add` of its
    /// bias. A `LayerNorm` is several ops, and then a `Mul` by its weight.
    fn absorb_sources(&mut self, item: usize) {
        let items = &self.flat.items;
        let mut pending = vec![item];
        while let Some(consumer) = pending.pop() {
            for source in items[consumer].sources() {
                let belongs = match (items[item].op_type, items[source].op_type) {
                    ("Add", "MatMul") => consumer == item && self.weights(source).next().is_some(),
                    ("Mul", "Add") => items[consumer].op_type == "Sqrt",
                    ("Mul", "Mul") => consumer == item || items[consumer].op_type == "Cast",
                    ("Mul", op_type) => NORMALISING.contains(&op_type),
                    _ => false,
                };
                let is_free =
                    self.placed[source].is_none() && items[source].frame == items[item].frame;
                if belongs && is_free && !self.roles.is_embedded(source) {
                    self.placed[source] = self.placed[item];
                    pending.push(source);
                }
            }
        }
    }
}
