//! A curve of any length as a few hundred means.

use scopeboard_reader::Point;

/// At this many blocks, each pair becomes one.
const MAX_BLOCKS: usize = 512;

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub first: Point,
    pub mean: f64,
}

/// Consecutive blocks of `length` points each. The last may have fewer.
#[derive(Clone, Debug)]
pub struct Blocks {
    pub all: Vec<Block>,
    pub length: usize,
    pub count: usize,
    in_last: usize,
}

impl Default for Blocks {
    fn default() -> Self {
        Self { all: Vec::new(), length: 1, count: 0, in_last: 0 }
    }
}

impl Blocks {
    /// `value` is the point's value on the scale that is averaged.
    pub fn push(&mut self, point: Point, value: f64) {
        self.count += 1;
        if let Some(last) = self.all.last_mut().filter(|_| self.in_last < self.length) {
            self.in_last += 1;
            // Dividing first keeps the mean of huge values finite.
            last.mean += value / self.in_last as f64 - last.mean / self.in_last as f64;
            return;
        }
        if self.all.len() == MAX_BLOCKS {
            let merge =
                |pair: &[Block]| Block { mean: pair[0].mean.midpoint(pair[1].mean), ..pair[0] };
            self.all = self.all.chunks_exact(2).map(merge).collect();
            self.length *= 2;
        }
        self.all.push(Block { first: point, mean: value });
        self.in_last = 1;
    }
}
