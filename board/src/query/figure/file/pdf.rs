//! Writes a figure's SVG as a PDF of one page. It knows only what figures use: plain colours,
//! clipping to a frame, the opacity of one path, and text.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use indexmap::IndexMap;
use pdf_writer::types::LineJoinStyle;
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr};
use resvg::tiny_skia::{self, PathSegment, Transform};
use resvg::usvg::layout::PositionedGlyph;
use resvg::usvg::{FontKey, Group, Node, Paint, Path, Text, Tree};

use super::pdf_font::EmbeddedFont;

const POINTS_PER_PIXEL: f32 = 0.75;

pub fn write(tree: &Tree, title: &str) -> Result<Vec<u8>> {
    let (width, height) =
        (tree.size().width() * POINTS_PER_PIXEL, tree.size().height() * POINTS_PER_PIXEL);
    let mut page =
        Page { tree, content: Content::new(), fonts: IndexMap::new(), opacities: BTreeSet::new() };
    page.content.transform([POINTS_PER_PIXEL, 0.0, 0.0, -POINTS_PER_PIXEL, 0.0, height]);
    page.content.set_line_join(LineJoinStyle::RoundJoin);
    page.group(tree.root())?;
    let Page { content, fonts, opacities, .. } = page;

    let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
    // The oldest version with transparency. pdfTeX warns of one that is newer than its own.
    pdf.set_version(1, 4);
    let [catalog, pages, page, contents, info] = [(); 5].map(|()| next.bump());
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([page]).count(1);
    pdf.document_info(info).title(TextStr(title)).producer(TextStr("Scopeboard"));
    pdf.stream(contents, &deflated(&content.finish())?).filter(Filter::FlateDecode);
    let fonts =
        fonts.values().map(|font| font.write(&mut pdf, &mut next)).collect::<Result<Vec<_>>>()?;

    let mut page = pdf.page(page);
    page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(contents);
    let mut resources = page.resources();
    let mut names = resources.fonts();
    for (index, font) in fonts.into_iter().enumerate() {
        names.pair(Name(font_name(index).as_bytes()), font);
    }
    names.finish();
    let mut names = resources.ext_g_states();
    for percent in opacities {
        let alpha = f32::from(percent) / 100.0;
        let mut state = names.insert(Name(opacity_name(percent).as_bytes())).dict();
        state.pair(Name(b"CA"), alpha).pair(Name(b"ca"), alpha);
    }
    names.finish();
    resources.finish();
    page.finish();
    Ok(pdf.finish())
}

pub fn deflated(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

fn font_name(index: usize) -> String {
    format!("F{index}")
}

fn opacity_name(percent: u8) -> String {
    format!("A{percent}")
}

struct Page<'a> {
    tree: &'a Tree,
    content: Content,
    fonts: IndexMap<FontKey, EmbeddedFont<'a>>,
    /// In percent.
    opacities: BTreeSet<u8>,
}

impl Page<'_> {
    /// The template nests groups no deeper than two, so this may recurse.
    fn group(&mut self, group: &Group) -> Result<()> {
        self.content.save_state();
        if !group.transform().is_identity() {
            let Transform { sx, ky, kx, sy, tx, ty } = group.transform();
            self.content.transform([sx, ky, kx, sy, tx, ty]);
        }
        if let Some(frame) = group.clip_path().and_then(|clip| clip.root().bounding_box()) {
            self.content
                .rect(frame.x(), frame.y(), frame.width(), frame.height())
                .clip_nonzero()
                .end_path();
        }
        if let percent @ ..100 = (100.0 * group.opacity().get()).round() as u8 {
            self.opacities.insert(percent);
            self.content.set_parameters(Name(opacity_name(percent).as_bytes()));
        }
        for node in group.children() {
            match node {
                Node::Group(group) => self.group(group)?,
                Node::Path(path) => self.path(path),
                Node::Text(text) => self.text(text)?,
                Node::Image(_) => {}
            }
        }
        self.content.restore_state();
        Ok(())
    }

    fn path(&mut self, path: &Path) {
        if let Some(fill) = path.fill() {
            self.set_fill(fill.paint());
            self.outline(path.data()).fill_nonzero();
        }
        if let Some(stroke) = path.stroke() {
            let [red, green, blue] = rgb(stroke.paint());
            self.content.set_stroke_rgb(red, green, blue).set_line_width(stroke.width().get());
            self.content
                .set_dash_pattern(stroke.dasharray().unwrap_or_default().iter().copied(), 0.0);
            self.outline(path.data()).stroke();
        }
    }

    fn set_fill(&mut self, paint: &Paint) {
        let [red, green, blue] = rgb(paint);
        self.content.set_fill_rgb(red, green, blue);
    }

    fn outline(&mut self, path: &tiny_skia::Path) -> &mut Content {
        for segment in path.segments() {
            match segment {
                PathSegment::MoveTo(to) => self.content.move_to(to.x, to.y),
                // No figure has a quadratic curve.
                PathSegment::LineTo(to) | PathSegment::QuadTo(_, to) => {
                    self.content.line_to(to.x, to.y)
                }
                PathSegment::CubicTo(a, b, to) => {
                    self.content.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y)
                }
                PathSegment::Close => self.content.close_path(),
            };
        }
        &mut self.content
    }

    fn text(&mut self, text: &Text) -> Result<()> {
        self.content.begin_text();
        for span in text.layouted() {
            span.fill.iter().for_each(|fill| self.set_fill(fill.paint()));
            let is_in_line = |a: &PositionedGlyph, b: &PositionedGlyph| {
                a.font == b.font && a.transform().ty == b.transform().ty
            };
            span.positioned_glyphs
                .chunk_by(is_in_line)
                .try_for_each(|glyphs| self.glyphs(glyphs))?;
        }
        self.content.end_text();
        Ok(())
    }

    /// Shows glyphs of one font on one baseline as one string, so that they are selected as words.
    fn glyphs(&mut self, glyphs: &[PositionedGlyph]) -> Result<()> {
        let (key, size, start) = (glyphs[0].font, glyphs[0].font_size(), glyphs[0].transform());
        if !self.fonts.contains_key(&key) {
            let data = self.tree.font(key).context("a font of the figure was not loaded")?;
            self.fonts.insert(key, EmbeddedFont::new(data)?);
        }
        let (index, _, font) = self.fonts.get_full_mut(&key).expect("it was just inserted");
        self.content.set_font(Name(font_name(index).as_bytes()), size);
        self.content.set_text_matrix([1.0, 0.0, 0.0, -1.0, start.tx, start.ty]);
        let mut shown = self.content.show_positioned();
        let mut items = shown.items();
        // In thousandths of the font size.
        let mut pen = 0.0;
        for glyph in glyphs {
            let kerning = (pen - (glyph.transform().tx - start.tx) * 1000.0 / size).round();
            if kerning != 0.0 {
                items.adjust(kerning);
            }
            let (code, width) = font.add(glyph);
            items.show(Str(&code.to_be_bytes()));
            pen += width - kerning;
        }
        Ok(())
    }
}

fn rgb(paint: &Paint) -> [f32; 3] {
    let Paint::Color(color) = paint else { return [0.0; 3] };
    [color.red, color.green, color.blue].map(|channel| f32::from(channel) / 255.0)
}
