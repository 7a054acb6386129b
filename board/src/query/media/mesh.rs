//! One mesh or point cloud of a batch, packed for the page.

use base64::prelude::{BASE64_STANDARD, Engine};
use scopeboard_reader::Mesh;
use serde::Serialize;
use ts_rs::TS;

use super::packed;

/// The lists are in Base64.
#[derive(Serialize, TS)]
pub struct PackedMesh {
    /// How many meshes the step has.
    batch: usize,
    /// Three 32-bit floats for each vertex.
    vertices: String,
    /// Three bytes for each vertex, or none.
    colors: String,
    /// Three 32-bit indexes for each triangle.
    faces: String,
}

impl PackedMesh {
    /// A `sample` past the end of the batch gives the last mesh.
    pub fn new(mesh: &Mesh, sample: usize) -> Self {
        let batch = mesh.batch.max(1);
        let sample = sample.min(batch - 1);
        let range = |length: usize| length / batch * sample..length / batch * (sample + 1);
        let vertices = mesh.vertices[range(mesh.vertices.len())].as_flattened();
        let faces = mesh.faces[range(mesh.faces.len())].as_flattened();
        // Colours should reach 255, but many programs log them from 0 to 1.
        let are_fractions = mesh.colors.as_flattened().iter().all(|&channel| channel <= 1.0);
        let scale = if are_fractions { 255.0 } else { 1.0 };
        let colors = mesh.colors[range(mesh.colors.len())].as_flattened().iter();
        let colors = Vec::from_iter(colors.map(|channel| (channel * scale).round() as u8));
        Self {
            batch,
            vertices: packed(vertices.iter().map(|number| number.to_le_bytes())),
            colors: BASE64_STANDARD.encode(colors),
            faces: packed(faces.iter().map(|index| index.to_le_bytes())),
        }
    }
}
