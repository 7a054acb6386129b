//! Runs a chain of float32 ops block by block, so that intermediate values stay in the L1 cache.
//!
//! The results have the same bits as those of the separate ops.

use std::{iter, mem};

use smallvec::SmallVec;

use super::Workspace;
use super::elementwise::map_in_place;
use super::math::{real, zip_with};
use super::view::Axis;
use crate::device::{Chain, Function, Term};
use crate::op::Binary;
use crate::{Array, Result};

const BLOCK: usize = 512;
/// The number of elements in one thread's task.
const TASK: usize = 32 * BLOCK;

#[repr(align(64))]
#[derive(Clone)]
struct Scratch([f32; BLOCK]);

/// Where each term's block is. The outputs are the first registers.
struct Registers {
    /// `None` for an input that is read where it is.
    of_terms: Vec<Option<usize>>,
    count: usize,
}

/// Whether a term is the same in every block, as a scalar is, and a bias whose length divides a block.
fn repeats(term: &Term) -> bool {
    match term {
        Term::Scalar(_) => true,
        Term::Read(_, Some(view)) => {
            matches!(view.axes[..], [Axis { stride: 0, .. }, row] if BLOCK.is_multiple_of(row.len))
        }
        _ => false,
    }
}

pub(crate) fn run_chain(mut chain: Chain, workspace: &mut Workspace) -> Result<Vec<Array>> {
    let (mut outputs, overwritten) = allocate(&mut chain, workspace)?;
    let registers = Registers::assign(&chain, &overwritten);
    let mut parts: Vec<_> =
        outputs.iter_mut().map(|output| output.values_mut::<f32>().chunks_mut(TASK)).collect();
    let task = || parts.iter_mut().map(Iterator::next).collect::<Option<SmallVec<[_; 2]>>>();
    let mut tasks: Vec<_> = iter::from_fn(task).collect();
    workspace.threads.chunks(&mut tasks, 1, TASK * chain.terms.len(), &|index, tasks| {
        run_task(&chain, &registers, &overwritten, index * TASK, &mut tasks[0]);
    });
    drop(tasks);
    for term in chain.terms {
        if let Term::Read(input, _) = term {
            workspace.recycle(input);
        }
    }
    Ok(outputs)
}

/// An array for each output, and the terms whose arrays became the first outputs.
fn allocate(chain: &mut Chain, workspace: &mut Workspace) -> Result<(Vec<Array>, Vec<usize>)> {
    let (mut outputs, mut overwritten) = (Vec::new(), Vec::new());
    for (index, term) in chain.terms.iter_mut().enumerate() {
        if let Term::Read(input, None) = term
            && !input.is_shared()
            && outputs.len() < chain.outputs.len()
        {
            outputs.push(mem::replace(input, Array::from_scalar(0.0_f32)));
            overwritten.push(index);
        }
    }
    for &(_, dtype) in &chain.outputs[outputs.len()..] {
        outputs.push(workspace.array(dtype, &[chain.len])?);
    }
    Ok((outputs, overwritten))
}

impl Registers {
    fn assign(chain: &Chain, overwritten: &[usize]) -> Self {
        let mut last_uses = vec![0; chain.terms.len()];
        for (index, term) in chain.terms.iter().enumerate() {
            term.operands().iter().for_each(|&operand| last_uses[operand] = index);
        }
        let (mut of_terms, mut count) = (Vec::<Option<usize>>::new(), chain.outputs.len());
        let mut free = Vec::new();
        for (index, term) in chain.terms.iter().enumerate() {
            let output = chain.outputs.iter().position(|&(result, _)| result == index);
            let mut new = || {
                count += 1;
                count - 1
            };
            of_terms.push(match term {
                _ if output.is_some() => output,
                // These are filled before any other term, so they share a register with none.
                _ if repeats(term) => Some(new()),
                Term::Read(_, None) => overwritten.contains(&index).then(new),
                _ => Some(free.pop().unwrap_or_else(new)),
            });
            for &operand in term.operands() {
                if last_uses[operand] == index && !repeats(&chain.terms[operand]) {
                    let scratch = of_terms[operand].filter(|&at| at >= chain.outputs.len());
                    free.extend(scratch.filter(|at| !free.contains(at)));
                }
            }
        }
        Self { of_terms, count }
    }
}

fn run_task(
    chain: &Chain,
    registers: &Registers,
    overwritten: &[usize],
    first: usize,
    outputs: &mut [&mut [f32]],
) {
    let mut scratch = vec![Scratch([0.0; BLOCK]); registers.count - outputs.len()];
    for (term, register) in iter::zip(&chain.terms, &registers.of_terms) {
        let Some(register) = register.filter(|_| repeats(term)) else { continue };
        match (term, &mut scratch[register - outputs.len()].0) {
            (&Term::Scalar(value), block) => block.fill(value),
            (Term::Read(input, Some(view)), block) => view.read(input.values(), 0, block),
            _ => {}
        }
    }
    let total = outputs[0].len();
    for start in (0..total).step_by(BLOCK) {
        let len = BLOCK.min(total - start);
        let mut blocks: SmallVec<[&mut [f32]; 16]> = (outputs.iter_mut())
            .map(|output| &mut output[start..][..len])
            .chain(scratch.iter_mut().map(|scratch| &mut scratch.0[..len]))
            .collect();
        for (output, register) in
            overwritten.iter().map(|&term| registers.of_terms[term]).enumerate()
        {
            let places = [output, register.expect("an overwritten input has a register")];
            let [from, to] = blocks.get_disjoint_mut(places).expect("that register is no output");
            to.copy_from_slice(from);
        }
        run_block(chain, &registers.of_terms, first + start, &mut blocks);
    }
}

fn run_block(chain: &Chain, registers: &[Option<usize>], start: usize, blocks: &mut [&mut [f32]]) {
    for (term, register) in iter::zip(&chain.terms, registers) {
        let &Some(register) = register else { continue };
        let result = mem::take(&mut blocks[register]);
        let len = result.len();
        let block = |operand: usize| match (registers[operand], &chain.terms[operand]) {
            (Some(register), _) => &*blocks[register],
            (None, Term::Read(input, _)) => &input.values()[start..][..len],
            (None, _) => unreachable!("only an input has no register"),
        };
        match term {
            Term::Scalar(_) | Term::Read(_, None) => {}
            _ if repeats(term) => {}
            Term::Read(input, Some(view)) => view.read(input.values(), start, result),
            Term::Apply(function, operands) => match (*function, &operands[..]) {
                (Function::Binary(Binary::Pow), &[x, y]) if chain.terms[y].is_scalar(2.0) => {
                    zip_with(Binary::Mul, (&mut *result, block(x), block(x)));
                }
                (Function::Binary(Binary::Pow), &[x, y]) if chain.terms[y].is_scalar(3.0) => {
                    result.copy_from_slice(block(x));
                    map_in_place(result, |x| x * x * x);
                }
                (Function::Binary(op), &[x, y]) => zip_with(op, (&mut *result, block(x), block(y))),
                (Function::Unary(op), &[x]) => {
                    result.copy_from_slice(block(x));
                    real(op, result);
                }
                (Function::Copy, &[x]) => result.copy_from_slice(block(x)),
                _ => unreachable!("the other functions are fused only on a GPU"),
            },
        }
        blocks[register] = result;
    }
}
