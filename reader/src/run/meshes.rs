//! Puts a mesh together. An event file holds its vertices, faces and colours under three tags.

use super::{Located, Run};
use crate::contents::{Mesh, ValueError};
use crate::types::{Kind, Tag};

/// What PyTorch and TensorFlow, and what tensorboardX, add to the tags of the three lists.
const ENDINGS: [[&str; 3]; 2] = [["_VERTEX", "_FACE", "_COLOR"], ["_1", "_2", "_3"]];

impl Run {
    /// The tag of each mesh's vertices, with the name that the mesh was logged under.
    pub fn meshes(&self) -> impl Iterator<Item = (&Tag, &str)> {
        let all = self.tags(&Kind::Meshes);
        let is_other_list = move |tag: &Tag| {
            let has_vertices = |[vertices, others @ ..]: &[&str; 3]| {
                let name = others.iter().find_map(|ending| tag.strip_suffix(ending));
                name.is_some_and(|name| self.has(&Kind::Meshes, &format!("{name}{vertices}")))
            };
            !self.is_foreign() && ENDINGS.iter().any(has_vertices)
        };
        let named = |tag| (tag, self.split_mesh_tag(tag).map_or(&**tag, |(name, _)| name));
        all.iter().filter(move |tag| !is_other_list(tag)).map(named)
    }

    fn split_mesh_tag<'t>(&self, tag: &'t Tag) -> Option<(&'t str, [&'static str; 3])> {
        let split = |endings: [&'static str; 3]| Some((tag.strip_suffix(endings[0])?, endings));
        ENDINGS.into_iter().find_map(split).filter(|_| !self.is_foreign())
    }

    /// Reads the mesh whose vertices are the value `vertices` of `tag`. This blocks.
    pub fn read_mesh(&self, tag: &Tag, vertices: &Located) -> Result<Mesh, ValueError> {
        let mut mesh = self.values().mesh(vertices)?;
        let Some((name, [_, faces, colors])) = self.split_mesh_tag(tag) else { return Ok(mesh) };
        let read = |ending: &str| {
            let found = self.logged_with(vertices, format!("{name}{ending}").as_str().into());
            let list = found.map(|located| self.values().mesh(&located)).transpose()?;
            match list.filter(|list| !list.vertices.is_empty()) {
                Some(list) if list.batch != mesh.batch => Err(ValueError::Invalid(format!(
                    "it has vertices for {} meshes, and faces or colours for {}",
                    mesh.batch, list.batch
                ))),
                list => Ok(list.map_or(Vec::new(), |list| list.vertices)),
            }
        };
        let (faces, colors) = (read(faces)?, read(colors)?);
        let count = mesh.vertices.len() / mesh.batch.max(1);
        if !colors.is_empty() && colors.len() != mesh.vertices.len() {
            let colors = colors.len() / mesh.batch;
            return Err(ValueError::Invalid(format!(
                "it has {colors} colours for {count} vertices"
            )));
        }
        // A batch of meshes with different sizes is padded with faces of -1.
        if let Some(index) = faces.iter().flatten().find(|&&index| index >= count as f32) {
            return Err(ValueError::Invalid(format!(
                "a face names vertex {index}, and there are {count}"
            )));
        }
        let whole = |face: [f32; 3]| match face.iter().all(|&index| index >= 0.0) {
            true => face.map(|index| index as u32),
            false => [0; 3],
        };
        (mesh.faces, mesh.colors) = (faces.into_iter().map(whole).collect(), colors);
        Ok(mesh)
    }

    /// The value of `tag` at the step of `vertices` that lies nearest to them in their file.
    fn logged_with(&self, vertices: &Located, tag: Tag) -> Option<Located> {
        let key = (Kind::Meshes, tag);
        let attempts = self.attempts().filter(|(file, _)| **file == vertices.file);
        let items = attempts.filter_map(|(_, attempt)| attempt.items.get(&key)).flatten();
        // Where each list has a record of its own, the vertices come first.
        let distance = |offset: u64| offset.wrapping_sub(vertices.item.offset);
        let at_step = items.filter(|item| item.step == vertices.item.step);
        let item = *at_step.min_by_key(|item| distance(item.offset))?;
        Some(Located { file: vertices.file.clone(), item })
    }
}
