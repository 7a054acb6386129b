//! The type and shape of each value: what the file declares, and what follows from the operators.
//!
//! Small integer tensors are computed too, so that a `Reshape` to sizes taken from a `Shape` has a
//! known result. A rule that cannot be sure gives nothing.

mod call;
mod elements;
mod indexing;
mod layers;
mod layout;
mod rules;
mod size;
mod values;
mod windows;

use std::cell::RefCell;
use std::rc::Rc;

use self::call::Call;
use self::size::{Size, Symbols};
use super::element::Element;
use super::flat::{Flat, Kind, Port};
use super::model::{Declared, DeclaredSize, Numbers, Tensor, Value};
use super::{MAX_NUMBERS, MAX_RANK};
use crate::ops::{DType, Shape};

/// A node's further outputs get only what the file declares.
const MAX_OUTPUTS: usize = 256;

/// What is known of one value.
#[derive(Clone, Default)]
struct Fact {
    element: Element,
    shape: Option<Rc<[Size]>>,
    values: Option<Values>,
}

/// All the elements of a small tensor.
#[derive(Clone)]
enum Values {
    Ints(Rc<[Size]>),
    Floats(Rc<[f64]>),
}

pub(super) struct Shapes<'a> {
    flat: &'a Flat<'a>,
    facts: Vec<Fact>,
    /// For each item, the index of its first output's fact. One more follows the last item.
    starts: Vec<usize>,
    symbols: RefCell<Symbols>,
}

impl<'a> Shapes<'a> {
    pub(super) fn infer(flat: &'a Flat<'a>, flow: &[usize]) -> Self {
        let mut starts = vec![0];
        for item in &flat.items {
            starts.push(starts[starts.len() - 1] + item.output_names().len());
        }
        let facts = vec![Fact::default(); starts[flat.items.len()]];
        let mut this = Self { flat, facts, starts, symbols: RefCell::default() };
        for &index in flow {
            let item = &flat.items[index];
            for (port, name) in
                item.output_names().iter().enumerate().filter(|(_, n)| !n.is_empty())
            {
                let fact = if port < MAX_OUTPUTS { this.derive(index, port) } else { None };
                let declared = flat.frames[item.frame].body.declared.get(name);
                let declared = declared.filter(|_| !matches!(item.kind, Kind::Initializer(_)));
                this.facts[this.starts[index] + port] =
                    this.complete(fact.unwrap_or_default(), declared);
            }
        }
        this
    }

    pub(super) fn of_outputs(&self, item: usize) -> (Vec<Option<Shape>>, Vec<DType>) {
        let (facts, symbols) =
            (&self.facts[self.starts[item]..self.starts[item + 1]], self.symbols.borrow());
        let shapes = facts.iter().map(|fact| Some(symbols.shape(fact.shape.as_ref()?)));
        (shapes.collect(), facts.iter().map(|fact| fact.element.name()).collect())
    }

    fn fact(&self, port: Port) -> &Fact {
        &self.facts[self.starts[port.item()] + port.index as usize]
    }

    fn derive(&self, index: usize, port: usize) -> Option<Fact> {
        let item = &self.flat.items[index];
        let input = || Some(self.fact((*item.inputs.first()?)?));
        match item.kind {
            Kind::Initializer(tensor) => Some(stored(tensor)),
            Kind::Output(_) => input().cloned(),
            // A loop's values may change their shapes from one iteration to the next.
            Kind::Input(_) => Some(Fact { element: input()?.element, ..Fact::default() }),
            Kind::Node(_) if !item.calls.is_empty() => self.result(index, port),
            Kind::Node(_) if item.op_type == "Constant" => {
                constant(self.flat.attributes(index).next()?.1)
            }
            Kind::Node(node) => rules::apply(&Call::new(self, index, node, port)),
        }
    }

    /// An output of a node that runs bodies.
    fn result(&self, index: usize, port: usize) -> Option<Fact> {
        let item = &self.flat.items[index];
        let frames = &self.flat.frames[item.calls.clone()];
        let result =
            |frame: usize, port: usize| Some(self.fact((*frames.get(frame)?.results.get(port)?)?));
        let initial = |slot: usize| Some(self.fact((*item.inputs.get(slot)?)?));
        let carried = match (item.op_type, self.flat.attribute(index, "num_scan_inputs")) {
            _ if frames[0].part.is_none() => return result(0, port).cloned(),
            ("If", _) => return Some(either(result(0, port)?, Some(result(1, port)?))),
            ("Loop", _) => return Some(either(result(0, port + 1)?, initial(port + 2))),
            ("Scan", Some(&Value::Int(scanned))) => {
                item.inputs.len().checked_sub(scanned as usize)?
            }
            _ => return None,
        };
        let is_state = port < carried && self.flat.model.opset > 8;
        Some(either(result(0, port)?, initial(port).filter(|_| is_state)))
    }

    /// Adds what the file declares, and gives each size that is still unknown a symbol.
    fn complete(&self, mut fact: Fact, declared: Option<&Declared>) -> Fact {
        let symbols = &mut *self.symbols.borrow_mut();
        fact.shape.take_if(|shape| shape.len() > MAX_RANK);
        if let Some(declared) = declared.filter(|declared| declared.element != Element::default()) {
            fact.element = declared.element;
        }
        // Some exporters declare a scalar where they do not know the rank.
        let sizes = declared.and_then(|declared| declared.shape.as_ref());
        if let Some(sizes) = sizes.filter(|sizes| !sizes.is_empty() || fact.shape.is_none()) {
            let inferred = fact.shape.take().filter(|shape| shape.len() == sizes.len());
            let merged = sizes.iter().enumerate().map(|(axis, size)| {
                let inferred = inferred.as_ref().map_or(Size::UNKNOWN, |shape| shape[axis]);
                let declared = match *size {
                    DeclaredSize::Number(number) => return number.into(),
                    DeclaredSize::Symbol(name) => symbols.named(&self.flat.model.names[name]),
                };
                let says_more =
                    symbols.name(declared).is_some() && symbols.name(inferred).is_none();
                if says_more || !inferred.is_size() { declared } else { inferred }
            });
            fact.shape = Some(merged.collect());
        }
        if let Some(shape) =
            fact.shape.as_mut().filter(|shape| !shape.iter().all(|size| size.is_size()))
        {
            *shape = shape
                .iter()
                .map(|&size| if size.is_size() { size } else { symbols.fresh() })
                .collect();
        }
        fact.values.take_if(|values| {
            let length = match values {
                Values::Ints(all) => all.len(),
                Values::Floats(all) => all.len(),
            };
            let fits = |shape: &Rc<[Size]>| Size::product(shape).is(length as i64);
            length > MAX_NUMBERS || !fact.shape.as_ref().is_some_and(fits)
        });
        fact
    }
}

/// What holds of a value that may be either of two.
fn either(a: &Fact, b: Option<&Fact>) -> Fact {
    let both = a.shape.as_ref().zip(b.and_then(|b| b.shape.as_ref()));
    let shared = |(&a, &b): (&Size, &Size)| if a == b { a } else { Size::UNKNOWN };
    let shape = both
        .filter(|(a, b)| a.len() == b.len())
        .map(|(a, b)| a.iter().zip(&**b).map(shared).collect());
    Fact { element: a.element, shape, values: None }
}

fn sizes(numbers: &[i64]) -> Rc<[Size]> {
    numbers.iter().map(|&number| number.into()).collect()
}

fn stored(tensor: &Tensor) -> Fact {
    let values = tensor.numbers.as_ref().map(|numbers| match numbers {
        Numbers::Ints(all) => Values::Ints(sizes(all)),
        Numbers::Floats(all) => Values::Floats(all[..].into()),
    });
    Fact { element: tensor.element, shape: Some(sizes(&tensor.sizes)), values }
}

fn constant(value: &Value) -> Option<Fact> {
    let (element, length, values) = match value {
        Value::Tensor(tensor) => return Some(stored(tensor)),
        Value::Int(one) => (Element::INT64, None, Values::Ints(sizes(&[*one]))),
        Value::Ints(all) => (Element::INT64, Some(all.len() as i64), Values::Ints(sizes(all))),
        Value::Float(one) => (Element::FLOAT32, None, Values::Floats([*one].into())),
        Value::Floats(all) => {
            (Element::FLOAT32, Some(all.len() as i64), Values::Floats(all[..].into()))
        }
        _ => return None,
    };
    Some(Fact { element, shape: Some(sizes(length.as_slice())), values: Some(values) })
}
