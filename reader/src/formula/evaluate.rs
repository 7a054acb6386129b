//! Evaluates a formula at one point after another.

use super::{Formula, Instruction};
use crate::types::Step;

#[derive(Clone)]
pub(crate) struct Evaluator<'a> {
    /// Each instruction, with what it remembers of earlier points.
    program: Vec<(&'a Instruction, Option<f64>)>,
    stack: Vec<Option<f64>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(formula: &'a Formula) -> Self {
        let program = formula.program.iter().map(|instruction| (instruction, None)).collect();
        Self { program, stack: Vec::new() }
    }

    /// `tags` holds the value of each of the formula's tags. `None` is no value, which differs from
    /// a NaN: whatever is computed from it has no value either.
    pub fn next(&mut self, step: Step, time: Option<f64>, tags: &[Option<f64>]) -> Option<f64> {
        let stack = &mut self.stack;
        for (instruction, memory) in &mut self.program {
            let mut pop = || stack.pop().flatten();
            let result = match **instruction {
                Instruction::Number(number) => Some(number),
                Instruction::Tag(index) => tags[index],
                Instruction::Step => Some(step.0 as f64),
                Instruction::Time => time,
                Instruction::Unary(apply) => pop().map(apply),
                Instruction::Binary(apply) => pop().zip(pop()).map(|(b, a)| apply(a, b)),
                Instruction::Running(apply) => pop().map(|value| {
                    let result = memory.map_or(value, |before| apply(before, value));
                    *memory.insert(result)
                }),
                Instruction::Difference => {
                    pop().and_then(|value| Some(value - memory.replace(value)?))
                }
            };
            stack.push(result);
        }
        stack.pop().flatten()
    }
}
