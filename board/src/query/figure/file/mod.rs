//! A drawing as a file. A PNG or a PDF is made from the SVG, so all three look alike.

pub(super) mod fonts;
mod pdf;
mod pdf_font;

use anyhow::{Context, Result};
use resvg::{tiny_skia, usvg};
use scopeboard_web::figure::{Figure, Label};
use serde::Deserialize;
use ts_rs::TS;

use self::fonts::Fonts;
use super::Drawing;

const PNG_DPI: f32 = 300.0;
const PNG_SCALE: f32 = PNG_DPI / 96.0;
const MAX_PNG_PIXELS: u64 = 200_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "FigureFormat")]
pub enum Format {
    Svg,
    Png,
    Pdf,
}

impl Format {
    pub const EXTENSIONS: [(&str, Self); 3] =
        [("svg", Self::Svg), ("png", Self::Png), ("pdf", Self::Pdf)];

    pub fn content_type(self) -> &'static str {
        match self {
            Self::Svg => "image/svg+xml",
            Self::Png => "image/png",
            Self::Pdf => "application/pdf",
        }
    }
}

/// Says which font a PDF of the figure lacks, if any.
pub fn missing_font(figure: &Figure) -> Option<String> {
    Fonts::find(figure, Format::Pdf).complaint()
}

/// The file, and a message if a font is missing. An SVG leaves fonts to its viewer.
pub fn encode(drawing: Drawing, format: Format) -> Result<(Vec<u8>, Option<String>)> {
    let Drawing { mut figure, is_print, .. } = drawing;
    if format == Format::Svg {
        return Ok((figure.to_string().into_bytes(), None));
    }
    let fonts = Fonts::find(&figure, format);
    figure.labels.iter_mut().try_for_each(|label| set_fonts(label, &fonts))?;
    let tree = parse(&figure, &fonts)?;
    let bytes = match format {
        Format::Pdf => pdf::write(&tree, &figure.title)?,
        _ => png(&tree, is_print)?,
    };
    Ok((bytes, fonts.complaint()))
}

/// The renderer garbles a text that it shapes with several fonts, so each font's piece is shaped by
/// itself. It would also align each piece by itself, so such a label is placed by its start.
fn set_fonts(label: &mut Label, fonts: &Fonts) -> Result<()> {
    label.spans = fonts.spans(&label.text);
    if label.spans.len() > 1 && label.anchor != "start" {
        let share = if label.anchor == "middle" { 0.5 } else { 1.0 };
        label.anchor = "start";
        let alone =
            Figure { width: 1.0, height: 1.0, labels: vec![label.clone()], ..Figure::default() };
        let bounds =
            parse(&alone, fonts)?.root().children().last().and_then(usvg::Node::bounding_box);
        let shift = share * bounds.map_or(0.0, |bounds| f64::from(bounds.width()));
        if label.rotated { label.y += shift } else { label.x -= shift }
    }
    Ok(())
}

fn parse(figure: &Figure, fonts: &Fonts) -> Result<usvg::Tree> {
    let resolvers = usvg::Resolvers { font: fonts, ..Default::default() };
    Ok(usvg::Tree::from_str(&figure.to_string(), &usvg::Options::default(), &resolvers)?)
}

/// A PNG for print states its resolution, so that a document includes it at the right size.
fn png(tree: &usvg::Tree, is_print: bool) -> Result<Vec<u8>> {
    let size = tree.size().to_int_size().scale_by(PNG_SCALE);
    let size =
        size.filter(|size| u64::from(size.width()) * u64::from(size.height()) <= MAX_PNG_PIXELS);
    let pixmap = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
    let mut pixmap = pixmap.context("the figure is too large for a PNG")?;
    if is_print {
        pixmap.fill(tiny_skia::Color::WHITE);
    }
    let scale = tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE);
    resvg::render(tree, scale, &mut pixmap.as_mut());
    if !is_print {
        return Ok(pixmap.encode_png()?);
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixmap.width(), pixmap.height());
    let per_metre = (PNG_DPI / 0.0254).round() as u32;
    let unit = png::Unit::Meter;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit }));
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(pixmap.data())?;
    Ok(bytes)
}
