//! Tests buffer reuse by counting allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use scopeboard_core::*;

use crate::support::*;

/// In elements. Larger than any other allocation that a run makes.
const LEN: usize = 1 << 17;

thread_local! {
    static BUFFERS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BUFFERS.set(BUFFERS.get() + usize::from(layout.size() >= LEN * size_of::<f32>()));
        // SAFETY: the caller guarantees the conditions that `System` requires.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn buffers_allocated_by<T>(work: impl FnOnce() -> T) -> (usize, T) {
    let (before, result) = (BUFFERS.get(), work());
    (BUFFERS.get() - before, result)
}

#[test]
fn b29_a_chain_of_element_wise_ops_uses_one_buffer() -> Result<()> {
    let session = fresh().threads(1);
    let (x, input) = (anything(), Array::new([LEN], vec![1_f32; LEN])?);
    let chain = (0..10).fold(x.clone(), |y, _| (5 - (y + 1).relu()).abs());
    let (count, result) = buffers_allocated_by(|| session.feed(&x, &input).run(&chain));
    assert_eq!(count, 1);
    assert_eq!([result?, input], [vec![1; LEN], vec![1; LEN]]);
    Ok(())
}

#[test]
fn b29_buffer_reuse_never_changes_a_feed_variable_or_result() -> Result<()> {
    let session = fresh();
    let (x, fixed, v) = (anything(), constant(vec![2.0; LEN]), variable(fill([LEN], 3.0)));
    let shared = &x * &fixed;
    let all = [-(&shared + 1), shared.reshape([-1]), -&x, -&fixed, -&v, x.clone(), fixed.clone()];
    initialise(&session)?;
    let before = session.run(&v)?;
    let first = session.feed(&x, vec![1; LEN]).run(&all)?;
    session.feed(&x, vec![5; LEN]).run((&all, v.assign_add(&x)))?;
    assert_eq!(first, [-3, 2, -1, -2, -3, 1, 2].map(|value| vec![value; LEN]));
    assert_eq!(before, vec![3; LEN]);
    session.run(v.assign(&fixed))?;
    session.run(v.assign_add(&fixed))?;
    assert_eq!(session.run([&v, &fixed])?, [vec![4; LEN], vec![2; LEN]]);
    Ok(())
}

#[test]
fn a_training_step_allocates_no_large_buffer_once_warm() -> Result<()> {
    let session = fresh().threads(1);
    let w = variable(fill([LEN], 0.5));
    let train = Optimizer::adam(0.1).minimize(&(w.tanh() * &w).square().sum())?;
    initialise(&session)?;
    session.run(&train)?;
    session.run(&train)?;
    assert_eq!(buffers_allocated_by(|| session.run(&train).unwrap()).0, 0);
    Ok(())
}
