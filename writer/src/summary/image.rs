//! Encodes images as PNG.

use png::{ColorType, Compression, Encoder};

use super::{finite_range, for_plugin, string_tensor};
use crate::error::require;
use crate::proto::SummaryValue;
use crate::{Error, Number, Result};

/// Pixels for [`FileWriter::add_image`](crate::FileWriter::add_image), in CHW or HWC layout.
///
/// There may be 1 channel (grey), 2 (grey and alpha), 3 (RGB) or 4 (RGBA). Floats range from 0 to 1
/// and integers from 0 to 255, unless you set a [`range`](Self::range). Values out of range are
/// clamped, and NaN is black.
///
/// ```
/// use scopeboard_writer::{FileWriter, Image};
///
/// # let logdir = tempfile::tempdir()?;
/// # let writer = FileWriter::new(&logdir)?;
/// let pixels = vec![0.25_f32; 3 * 32 * 32];
/// writer.add_image("sample", Image::chw(&pixels, [3, 32, 32]).range(-1.0, 1.0), 0)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "an image is logged by `FileWriter::add_image`"]
pub struct Image<'a, T> {
    pixels: &'a [T],
    /// Height, width and channels.
    sizes: [usize; 3],
    channels_first: bool,
    /// The values of black and white.
    range: (f64, f64),
}

impl<'a, T: Number> Image<'a, T> {
    /// One plane for each channel, as in PyTorch, candle and burn: `[channels, height, width]`.
    pub fn chw(pixels: &'a [T], shape: impl Into<[usize; 3]>) -> Self {
        let [channels, height, width] = shape.into();
        Self { channels_first: true, ..Self::hwc(pixels, [height, width, channels]) }
    }

    /// Interleaved channels, as in image files: `[height, width, channels]`.
    pub fn hwc(pixels: &'a [T], shape: impl Into<[usize; 3]>) -> Self {
        let range = (0.0, if T::INTEGER { 255.0 } else { 1.0 });
        Self { pixels, sizes: shape.into(), channels_first: false, range }
    }

    /// Sets the values that are shown as black and as white.
    pub fn range(self, black: impl Number, white: impl Number) -> Self {
        Self { range: (black.widen(), white.widen()), ..self }
    }

    /// Shows the lowest finite value as black and the highest as white, which is useful for weights
    /// and activations. If those two values are equal, the range is unchanged.
    pub fn normalized(self) -> Self {
        let range = finite_range(self.pixels.iter().map(|x| x.widen()));
        Self { range: range.filter(|(low, high)| low < high).unwrap_or(self.range), ..self }
    }

    #[doc(hidden)]
    pub fn encode(&self, tag: &str) -> Result<Vec<u8>> {
        let ([height, width, channels], (black, white)) = (self.sizes, self.range);
        let colours =
            [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
        require!(
            (1..=4).contains(&channels),
            tag,
            "an image has 1 to 4 channels, not {channels}: are CHW and HWC mixed up?"
        );
        let len = self.pixels.len();
        require!(
            len > 0 && height.saturating_mul(width).saturating_mul(channels) == len,
            tag,
            "{len} values are no image of height {height}, width {width} and {channels} channels"
        );
        require!(
            len <= i32::MAX as usize,
            tag,
            "an image of {len} values is over the limit of 2 GiB"
        );
        require!(
            black != white && black.is_finite() && white.is_finite(),
            tag,
            "an image cannot range from {black} to {white}"
        );

        // The values are halved so that subtraction cannot overflow. The cast clamps, and turns NaN
        // into 0.
        let (offset, span) = (black / 2.0, white / 2.0 - black / 2.0);
        let level = |x: &T| ((x.widen() / 2.0 - offset) / span * 255.0 + 0.5) as u8;
        let mut levels: Vec<u8> = self.pixels.iter().map(level).collect();
        if self.channels_first {
            levels = super::interleaved(&levels, channels).collect();
        }
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, width as u32, height as u32);
        encoder.set_color(colours[channels - 1]);
        encoder.set_compression(Compression::Fast);
        let written = encoder.write_header().and_then(|mut png| {
            png.write_image_data(&levels)?;
            png.finish()
        });
        written.map_err(|error| Error::invalid(tag, error.to_string()))?;
        Ok(file)
    }
}

/// The images of one step: the width and height of the first image, then a PNG file for each image.
pub fn images<'a, T: Number + 'a>(
    tag: &str,
    images: impl IntoIterator<Item = Image<'a, T>>,
) -> Result<SummaryValue> {
    let mut images = images.into_iter().peekable();
    let [height, width, _] = images.peek().map_or([0; 3], |first| first.sizes);
    let sizes = [width, height].map(|size| Ok(size.to_string().into_bytes()));
    let files = images.map(|image| image.encode(tag));
    let strings = sizes.into_iter().chain(files).collect::<Result<Vec<_>>>()?;
    Ok(for_plugin(tag, "images", Vec::new(), string_tensor(&[strings.len()], strings)))
}
