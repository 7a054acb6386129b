//! Images, animations and audio. The arrays are contiguous, with the channels last.

use font8x8::{BASIC_FONTS, GREEK_FONTS, LATIN_FONTS, UnicodeFonts};
use gif::{Encoder, Frame, Repeat};
use numpy::{PyReadonlyArray2, PyReadonlyArray3, PyReadonlyArray4, PyUntypedArrayMethods};
use pyo3::prelude::*;
use scopeboard_writer::proto::{self, Payload};
use scopeboard_writer::summary::plain;
use scopeboard_writer::{Audio, Image};

use super::{invalid, invalid_summary, summary_of};

/// From 1 to 30: one in this many pixels is used to choose a frame's 256 colours.
const GIF_SAMPLING: i32 = 15;

#[pyfunction]
pub(super) fn encode_png(pixels: PyReadonlyArray3<'_, u8>) -> PyResult<Vec<u8>> {
    let image = Image::hwc(pixels.as_slice()?, pixels.as_array().dim());
    pixels.py().detach(|| image.encode("")).map_err(invalid_summary)
}

#[pyfunction]
pub(super) fn encode_image(tag: &str, pixels: PyReadonlyArray3<'_, u8>) -> PyResult<Vec<u8>> {
    let sizes = pixels.as_array().dim().into();
    Ok(image_summary(tag, sizes, encode_png(pixels)?))
}

/// `frames` are RGB, and are logged as an animated GIF.
#[pyfunction]
pub(super) fn encode_video(
    tag: &str,
    frames: PyReadonlyArray4<'_, u8>,
    fps: f64,
) -> PyResult<Vec<u8>> {
    let (pixels, (_, rows, columns, channels)) = (frames.as_slice()?, frames.as_array().dim());
    let (Ok(height @ 1..), Ok(width @ 1..), 3) = (rows.try_into(), columns.try_into(), channels)
    else {
        let shape = frames.shape();
        return Err(invalid(format!("a GIF has 1 to 65535 RGB pixels on a side, not {shape:?}")));
    };
    // In hundredths of a second. Browsers replace a delay of less than 2 by 10.
    let delay = ((100.0 / fps).round() as u16).max(2);
    let encode = || {
        let mut encoder = Encoder::new(Vec::new(), width, height, &[])?;
        encoder.set_repeat(Repeat::Infinite)?;
        for pixels in pixels.chunks(rows * columns * channels) {
            let frame = Frame::from_rgb_speed(width, height, pixels, GIF_SAMPLING);
            encoder.write_frame(&Frame { delay, ..frame })?;
        }
        encoder.into_inner()
    };
    let file = frames.py().detach(encode).map_err(invalid)?;
    Ok(image_summary(tag, [rows, columns, channels], file))
}

#[pyfunction]
pub(super) fn encode_audio(
    tag: &str,
    frames: PyReadonlyArray2<'_, i16>,
    rate: f64,
) -> PyResult<Vec<u8>> {
    let audio = Audio::interleaved(frames.as_slice()?, frames.shape()[1], rate);
    frames.py().detach(|| Ok(summary_of([audio.encode(tag).map_err(invalid_summary)?])))
}

/// Eight rows of pixels for each character. The lowest bit of a row is on the left.
#[pyfunction]
pub(super) fn glyphs(text: &str) -> Vec<u8> {
    let find = |c| BASIC_FONTS.get(c).or_else(|| LATIN_FONTS.get(c)).or_else(|| GREEK_FONTS.get(c));
    text.chars().filter_map(|character| find(character).or_else(|| find('?'))).flatten().collect()
}

fn image_summary(tag: &str, sizes: [usize; 3], encoded_image_string: Vec<u8>) -> Vec<u8> {
    let [height, width, colorspace] = sizes.map(|size| size as i32);
    let image = proto::Image { height, width, colorspace, encoded_image_string };
    summary_of([plain(tag, Payload::Image(image))])
}
