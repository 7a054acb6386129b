//! The expressions of derived series. `docs/derived.md` describes the language.

mod evaluate;
mod parse;
mod set;
#[cfg(test)]
mod tests;
mod tokens;

use std::ops::Range;

pub(crate) use self::evaluate::Evaluator;
pub use self::set::Formulas;

/// A parsed expression.
#[derive(Debug)]
pub struct Formula {
    /// In postfix order.
    program: Vec<Instruction>,
    /// Each tag that it reads, with the place of its first use.
    tags: Vec<(String, Range<usize>)>,
}

/// A mistake in an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    pub message: String,
    /// The bytes of the expression to point at.
    pub place: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Instruction {
    Number(f64),
    /// An index into the formula's tags.
    Tag(usize),
    Step,
    Time,
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    /// Combines the result at the point before with this point's value.
    Running(fn(f64, f64) -> f64),
    Difference,
}

pub struct Function {
    pub name: &'static str,
    pub description: &'static str,
    instruction: Instruction,
}

const fn function(
    name: &'static str,
    description: &'static str,
    instruction: Instruction,
) -> Function {
    Function { name, description, instruction }
}

pub const FUNCTIONS: [Function; 12] = [
    function("exp", "e to the power of a value", Instruction::Unary(f64::exp)),
    function("log", "Natural logarithm", Instruction::Unary(f64::ln)),
    function("log2", "Logarithm to base 2", Instruction::Unary(f64::log2)),
    function("log10", "Logarithm to base 10", Instruction::Unary(f64::log10)),
    function("sqrt", "Square root", Instruction::Unary(f64::sqrt)),
    function("abs", "Absolute value", Instruction::Unary(f64::abs)),
    function("min", "The lower of two values", Instruction::Binary(lower)),
    function("max", "The higher of two values", Instruction::Binary(higher)),
    function("cummin", "The lowest value so far", Instruction::Running(f64::min)),
    function("cummax", "The highest value so far", Instruction::Running(f64::max)),
    function("cumsum", "The sum so far", Instruction::Running(|sum, value| sum + value)),
    function("diff", "The change since the point before", Instruction::Difference),
];

/// Unlike `f64::min`, this does not hide a NaN.
fn lower(a: f64, b: f64) -> f64 {
    if a < b || a.is_nan() { a } else { b }
}

fn higher(a: f64, b: f64) -> f64 {
    -lower(-a, -b)
}

impl Formula {
    pub fn tags(&self) -> &[(String, Range<usize>)] {
        &self.tags
    }
}

impl Mistake {
    pub fn new(place: Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), place }
    }
}
