//! The points of an `Object3D`: rows of `x y z`, `x y z category` or `x y z r g b`.

use serde_json::Value as Json;

use crate::contents::{Mesh, ValueError};
use crate::format::python_json;

const CATEGORY_COLORS: [u32; 14] = [
    0x2f7df6, 0x10b981, 0xf5a50b, 0x9b5cf6, 0xec4899, 0x06c3e0, 0x8fc412, 0xf4541d, 0x9a6a3a,
    0x2433b8, 0x8a93a3, 0xc0302b, 0x0f766e, 0xd4c21a,
];

pub(super) fn is_points(path: &str) -> bool {
    path.ends_with(".pts.json")
}

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh, ValueError> {
    let invalid = |cause: &str| ValueError::Invalid(format!("the point cloud {cause}"));
    let json = python_json::parse(&String::from_utf8_lossy(bytes))
        .map_err(|error| invalid(&format!("is not JSON: {error}")))?;
    // A scene has boxes and vectors beside its points.
    let rows = json.get("points").unwrap_or(&json).as_array();
    let mut mesh = Mesh { batch: 1, ..Mesh::default() };
    for row in rows.ok_or_else(|| invalid("has no list of points"))? {
        let number = |cell: &Json| python_json::number(cell).map_or(f32::NAN, |it| it as f32);
        let row = Vec::from_iter(row.as_array().into_iter().flatten().map(number));
        let (&position, rest) = row.split_first_chunk().unwrap_or((&[0.0; 3], &[0.0; 2]));
        mesh.vertices.push(position);
        match *rest {
            [] => {}
            [category] => {
                let color = CATEGORY_COLORS[category as usize % CATEGORY_COLORS.len()];
                mesh.colors.push([16, 8, 0].map(|shift| f32::from((color >> shift) as u8)));
            }
            [red, green, blue] => mesh.colors.push([red, green, blue]),
            _ => return Err(invalid("has a point that is not 3, 4 or 6 numbers")),
        }
    }
    match mesh.colors.is_empty() || mesh.colors.len() == mesh.vertices.len() {
        true => Ok(mesh),
        false => Err(invalid("has colours for only some of its points")),
    }
}
