//! The type and shape of each value.

use super::flat::{Flat, Kind};
use super::model::DeclaredSize;
use crate::ops::{DType, Shape};

pub(super) struct Shapes<'a> {
    flat: &'a Flat<'a>,
}

impl<'a> Shapes<'a> {
    pub(super) fn infer(flat: &'a Flat<'a>, _flow: &[usize]) -> Self {
        Self { flat }
    }

    pub(super) fn of_outputs(&self, index: usize) -> (Vec<Option<Shape>>, Vec<DType>) {
        let item = &self.flat.items[index];
        if let Kind::Initializer(tensor) = item.kind {
            return (vec![Some(Shape::new(tensor.sizes.clone()))], vec![tensor.element.name()]);
        }
        let declared = |name| self.flat.frames[item.frame].body.declared.get(name);
        let shape = |sizes: &Vec<DeclaredSize>| {
            let (sizes, symbols): (_, Vec<_>) = (sizes.iter())
                .map(|size| match *size {
                    DeclaredSize::Number(size) => (size, None),
                    DeclaredSize::Symbol(name) => {
                        (-1, (!name.is_empty()).then(|| self.flat.model.names[name].into()))
                    }
                })
                .unzip();
            Shape { sizes, symbols: symbols.into() }
        };
        (item.output_names().iter().map(declared))
            .map(|d| d.map_or((None, ""), |d| (d.shape.as_ref().map(shape), d.element.name())))
            .unzip()
    }
}
