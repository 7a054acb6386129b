//! Sizes that may be symbolic, such as `12*batch`, and arithmetic on them.

use std::sync::Arc;

use foldhash::HashMap;

use crate::ops::Shape;

/// A longer name is more noise than help on an edge.
const MAX_NAME: usize = 40;

/// A whole number times up to three symbols. A symbol stands for a size, so it is never negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Size {
    factor: i64,
    /// In descending order, and filled up with 0.
    symbols: [u32; 3],
}

impl From<i64> for Size {
    fn from(factor: i64) -> Self {
        Self { factor, symbols: [0; 3] }
    }
}

impl From<Option<i64>> for Size {
    fn from(number: Option<i64>) -> Self {
        number.map_or(Self::UNKNOWN, Self::from)
    }
}

impl Size {
    /// Any number. Two of these need not be equal.
    pub(super) const UNKNOWN: Self = Self { factor: 0, symbols: [u32::MAX; 3] };

    fn new(factor: Option<i64>, mut symbols: Vec<u32>) -> Self {
        symbols.sort_unstable_by(|a, b| b.cmp(a));
        match factor {
            Some(factor) if symbols.len() <= 3 && !symbols.contains(&u32::MAX) => {
                symbols.retain(|_| factor != 0);
                Self { factor, symbols: std::array::from_fn(|at| *symbols.get(at).unwrap_or(&0)) }
            }
            _ => Self::UNKNOWN,
        }
    }

    fn symbols(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.symbols.iter().copied().filter(|&symbol| symbol != 0)
    }

    pub(super) fn number(self) -> Option<i64> {
        (self.symbols[0] == 0).then_some(self.factor)
    }

    pub(super) fn is(self, other: impl Into<Self>) -> bool {
        self == other.into() && self != Self::UNKNOWN
    }

    /// Whether it is certainly not negative.
    pub(super) fn is_size(self) -> bool {
        self.factor >= 0 && self != Self::UNKNOWN
    }

    pub(super) fn times(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let symbols = self.symbols().chain(other.symbols()).collect();
        Self::new(self.factor.checked_mul(other.factor), symbols)
    }

    /// Unknown unless the division is exact.
    pub(super) fn over(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let mut symbols: Vec<u32> = self.symbols().collect();
        for symbol in other.symbols() {
            let Some(at) = symbols.iter().position(|&own| own == symbol) else {
                return Self::UNKNOWN;
            };
            symbols.remove(at);
        }
        let is_exact = self.factor.checked_rem(other.factor) == Some(0);
        Self::new(is_exact.then(|| self.factor / other.factor), symbols)
    }

    pub(super) fn product(sizes: &[Self]) -> Self {
        sizes.iter().fold(1.into(), |product, &size| product.times(size))
    }
}

#[derive(Default)]
struct Symbol {
    name: Option<Arc<str>>,
    /// It is this size, or less if that is more than there is: a slice `[:n]`.
    up_to: Option<Size>,
}

#[derive(Default)]
pub(super) struct Symbols {
    /// Symbol 1 comes first.
    all: Vec<Symbol>,
    by_name: HashMap<Box<str>, Size>,
    sums: HashMap<[Size; 2], Size>,
}

impl Symbols {
    fn add(&mut self, symbol: Symbol) -> Size {
        self.all.push(symbol);
        Size { factor: 1, symbols: [self.all.len() as u32, 0, 0] }
    }

    fn get(&self, symbol: u32) -> Option<&Symbol> {
        self.all.get((symbol as usize).checked_sub(1)?)
    }

    /// A size that is known only to equal itself.
    pub(super) fn fresh(&mut self) -> Size {
        self.add(Symbol::default())
    }

    /// The size that the file calls `name`. Names that tools make up are not shown.
    pub(super) fn named(&mut self, name: &str) -> Size {
        if matches!(name, "" | "?" | "*" | "None" | "-1") {
            return Size::UNKNOWN;
        }
        if let Some(&size) = self.by_name.get(name) {
            return size;
        }
        let is_made_up = name.starts_with("unk__") || name.contains("_dim_");
        let shown =
            (!is_made_up && name.len() <= MAX_NAME).then(|| crate::text::printable(name).into());
        let size = self.add(Symbol { name: shown, up_to: None });
        self.by_name.insert(name.into(), size);
        size
    }

    pub(super) fn up_to(&mut self, size: Size) -> Size {
        self.add(Symbol { name: None, up_to: Some(size) })
    }

    /// A sum of different symbols is a new symbol.
    pub(super) fn sum(&mut self, a: Size, b: Size) -> Size {
        match () {
            _ if a.is(0) => b,
            _ if b.is(0) => a,
            _ if a.symbols == b.symbols => {
                Size::new(a.factor.checked_add(b.factor), a.symbols().collect())
            }
            _ if !a.is_size() || !b.is_size() => Size::UNKNOWN,
            _ => {
                let pair = if a.symbols > b.symbols { [a, b] } else { [b, a] };
                if !self.sums.contains_key(&pair) {
                    let name = self.name(a).zip(self.name(b)).map(|(a, b)| format!("({a}+{b})"));
                    let name = name.filter(|name| name.len() <= MAX_NAME).map(Arc::from);
                    let sum = self.add(Symbol { name, up_to: None });
                    self.sums.insert(pair, sum);
                }
                self.sums[&pair]
            }
        }
    }

    /// The size that results when two are broadcast together.
    pub(super) fn broadcast(&self, a: Size, b: Size) -> Size {
        let is_part = |part: Size, whole| {
            let is_bare = part.factor == 1 && part.symbols[1] == 0;
            is_bare && self.get(part.symbols[0]).is_some_and(|symbol| symbol.up_to == Some(whole))
        };
        match (a.number(), b.number()) {
            (Some(1), _) => b,
            (_, Some(1)) | (Some(_), None) => a,
            (None, Some(_)) => b,
            _ if a == b || is_part(b, a) => a,
            _ if is_part(a, b) => b,
            _ => Size::UNKNOWN,
        }
    }

    /// `None` if one of its symbols has no name.
    pub(super) fn name(&self, size: Size) -> Option<Arc<str>> {
        let names = size.symbols().rev().map(|symbol| self.get(symbol)?.name.clone());
        let mut parts: Vec<Arc<str>> = names.collect::<Option<_>>()?;
        if size.factor != 1 || parts.is_empty() {
            parts.insert(0, size.factor.to_string().into());
        }
        if parts.len() == 1 { parts.pop() } else { Some(parts.join("*").into()) }
    }

    pub(super) fn shape(&self, sizes: &[Size]) -> Shape {
        let mut shape = Shape::new(sizes.iter().map(|size| size.number().unwrap_or(-1)).collect());
        let name = |&size: &Size| if size.number().is_none() { self.name(size) } else { None };
        if sizes.iter().any(|size| name(size).is_some()) {
            shape.symbols = sizes.iter().map(name).collect();
        }
        shape
    }
}
