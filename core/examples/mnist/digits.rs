//! Labelled images, and seeded mini-batches of them.

use scopeboard_core::{Array, Graph, Result, Session, random_uniform};

pub const SIDE: usize = 28;
pub const CLASSES: usize = 10;

pub struct Digits {
    /// `SIDE` by `SIDE` for each label.
    pixels: Vec<u8>,
    labels: Vec<u8>,
    /// The epoch that was shuffled last, and its order.
    shuffled: Option<(usize, Vec<usize>)>,
}

/// `count` numbers in [0, 1), which depend only on the two seeds.
pub fn uniforms(count: usize, seed: u32, stream: usize) -> Result<Vec<f32>> {
    let graph = Graph::new();
    graph.set_seed(seed.into());
    graph.as_default(|| Session::new().run(random_uniform([count], 0, 1, stream as i64))?.to_vec())
}

impl Digits {
    pub fn new(pixels: Vec<u8>, labels: Vec<u8>) -> Self {
        Self { pixels, labels, shuffled: None }
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// The images and labels of one step. They depend only on the arguments, so a resumed run gets
    /// the same batches as an uninterrupted run. Each epoch has every image once.
    pub fn batch(&mut self, seed: u32, step: usize, size: usize) -> Result<[Array; 2]> {
        let mut chosen = Vec::new();
        for position in step * size..(step + 1) * size {
            let (epoch, len) = (position / self.len(), self.len());
            let order = match self.shuffled.take() {
                Some((last, order)) if last == epoch => order,
                _ => shuffle(&uniforms(len, seed, usize::MAX - epoch)?),
            };
            chosen.push(order[position % len]);
            self.shuffled = Some((epoch, order));
        }
        self.select(&chosen)
    }

    pub fn select(&self, chosen: &[usize]) -> Result<[Array; 2]> {
        let pixels =
            chosen.iter().flat_map(|index| &self.pixels[index * SIDE * SIDE..][..SIDE * SIDE]);
        let images = pixels.map(|&pixel| f32::from(pixel) / 255.0).collect();
        let labels = chosen.iter().map(|&index| i64::from(self.labels[index])).collect();
        Ok([
            Array::new([chosen.len(), SIDE, SIDE, 1], images)?,
            Array::new([chosen.len()], labels)?,
        ])
    }
}

fn shuffle(keys: &[f32]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    order
}
