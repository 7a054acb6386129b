//! Synthetic digits in place of MNIST: seven-segment digits with jittered corners, randomly
//! shifted, slanted and scaled.

use scopeboard_core::Result;

use crate::digits::{CLASSES, Digits, SIDE, uniforms};

/// Each stroke joins two corners. They are numbered in reading order, two to a row.
const STROKES: [[usize; 2]; 7] = [[0, 1], [1, 3], [3, 5], [4, 5], [2, 4], [0, 2], [2, 3]];
/// For each digit, a bit for each stroke that it has.
const GLYPHS: [u8; CLASSES] = [0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F];
/// The random numbers for one image: five for the whole digit, and two for each corner.
const DRAWS: usize = 17;

pub fn digits(count: usize, seed: u32) -> Result<Digits> {
    let labels: Vec<u8> = (0..count).map(|index| (index % CLASSES) as u8).collect();
    let draws: Vec<f32> = uniforms(count * DRAWS, seed, 0)?.iter().map(|u| 2.0 * u - 1.0).collect();
    let pixels = labels
        .iter()
        .zip(draws.as_chunks().0)
        .flat_map(|(&label, draws)| draw(label, draws))
        .collect();
    Ok(Digits::new(pixels, labels))
}

fn draw(
    label: u8,
    [right, down, slant, wide, tall, wobble @ ..]: &[f32; DRAWS],
) -> [u8; SIDE * SIDE] {
    let corner = |index: usize| {
        let y = ((index / 2) as f32 - 1.0) * (7.5 + 1.5 * tall);
        let x = ((index % 2) as f32 * 2.0 - 1.0) * (4.0 + 1.5 * wide) + 0.35 * slant * y;
        [
            13.0 + 2.5 * right + x + 2.0 * wobble[2 * index],
            13.0 + 2.0 * down + y + 2.0 * wobble[2 * index + 1],
        ]
    };
    let mut image = [0; SIDE * SIDE];
    for (_, ends) in
        STROKES.iter().enumerate().filter(|(bit, _)| GLYPHS[usize::from(label)] >> bit & 1 == 1)
    {
        let [from, to] = ends.map(corner);
        for along in (0..=20).map(|step| step as f32 / 20.0) {
            let [x, y] = [0, 1].map(|axis| {
                ((from[axis] + (to[axis] - from[axis]) * along) as usize).min(SIDE - 2)
            });
            image[y * SIDE + x..][..2].fill(255);
            image[(y + 1) * SIDE + x..][..2].fill(255);
        }
    }
    image
}
