//! An embedding at one step: a vector for each point, and what describes the points.

/// A row of finite numbers for each point. It has at least one row and one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Vectors {
    pub dimensions: usize,
    pub numbers: Vec<f32>,
}

impl Vectors {
    pub fn count(&self) -> usize {
        self.numbers.len() / self.dimensions
    }

    pub fn row(&self, point: usize) -> &[f32] {
        &self.numbers[point * self.dimensions..][..self.dimensions]
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    /// Each column's name, and its text for each point.
    pub columns: Vec<(String, Vec<String>)>,
    /// The width and height of each thumbnail in the sprite, if there is a sprite.
    pub thumbnail: Option<[u32; 2]>,
}
