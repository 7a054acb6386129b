//! Embeds the glyphs that a PDF uses, with the text that each stands for.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::{Context, Result};
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Finish, Name, Pdf, Rect, Ref, Str};
use resvg::usvg::FontData;
use resvg::usvg::layout::PositionedGlyph;
use skrifa::instance::{LocationRef, Size};
use skrifa::metrics::GlyphMetrics;
use skrifa::string::StringId;
use skrifa::{FontRef, GlyphId, MetadataProvider, Tag};
use subsetter::GlyphRemapper;

use super::pdf::deflated;

const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// PDF measures glyphs in thousandths of the font size.
const UNITS_PER_EM: f32 = 1000.0;

pub struct EmbeddedFont<'a> {
    data: &'a FontData,
    font: FontRef<'a>,
    metrics: GlyphMetrics<'a>,
    /// A glyph's code in the PDF is its number in the subset.
    codes: GlyphRemapper,
    texts: BTreeMap<u16, String>,
}

impl<'a> EmbeddedFont<'a> {
    pub fn new(data: &'a FontData) -> Result<Self> {
        let font =
            FontRef::from_index(data.as_bytes(), data.index).ok().context("cannot read a font")?;
        let metrics = font.glyph_metrics(Size::new(UNITS_PER_EM), LocationRef::default());
        Ok(Self { data, font, metrics, codes: GlyphRemapper::new(), texts: BTreeMap::new() })
    }

    /// Returns the glyph's code and width.
    pub fn add(&mut self, glyph: &PositionedGlyph) -> (u16, f32) {
        let id = u16::try_from(glyph.id.0).unwrap_or(0);
        let code = self.codes.remap(id);
        if !glyph.text.is_empty() {
            // The first glyph is the box that stands for every missing character.
            self.texts
                .entry(code)
                .or_insert_with(|| if id == 0 { "\u{fffd}".into() } else { glyph.text.clone() });
        }
        (code, self.width(id))
    }

    fn width(&self, id: u16) -> f32 {
        self.metrics.advance_width(GlyphId::from(id)).unwrap_or(0.0).round()
    }

    /// Returns the font's object. `next` is the first free object number.
    pub fn write(&self, pdf: &mut Pdf, next: &mut Ref) -> Result<Ref> {
        let [font, descendant, descriptor, program, to_unicode] = [(); 5].map(|()| next.bump());
        let name = self.subset_name();
        let subset = subsetter::subset(self.data.as_bytes(), self.data.index, &self.codes)
            .with_context(|| format!("cannot embed the font {name}"))?;
        let cff = FontRef::new(&subset).ok().and_then(|font| font.table_data(Tag::new(b"CFF ")));
        let name = Name(name.as_bytes());

        let mut object = pdf.type0_font(font);
        object.base_font(name).encoding_predefined(Name(b"Identity-H"));
        object.descendant_font(descendant).to_unicode(to_unicode);
        object.finish();

        let mut object = pdf.cid_font(descendant);
        object.base_font(name).system_info(IDENTITY).font_descriptor(descriptor);
        match cff {
            Some(_) => object.subtype(CidFontType::Type0),
            None => object.subtype(CidFontType::Type2).cid_to_gid_map_predefined(Name(b"Identity")),
        };
        object.widths().consecutive(0, self.codes.remapped_gids().map(|id| self.width(id)));
        object.finish();

        let metrics = self.font.metrics(Size::new(UNITS_PER_EM), LocationRef::default());
        let bounds = metrics.bounds.unwrap_or_default();
        let mut object = pdf.font_descriptor(descriptor);
        object
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .italic_angle(metrics.italic_angle)
            .stem_v(80.0);
        object.bbox(Rect::new(bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max));
        object.ascent(metrics.ascent).descent(metrics.descent);
        object.cap_height(metrics.cap_height.unwrap_or(metrics.ascent));
        if cff.is_some() {
            object.font_file3(program)
        } else {
            object.font_file2(program)
        };
        object.finish();

        let bytes = deflated(cff.map_or(&subset, |table| table.as_bytes()))?;
        let mut object = pdf.stream(program, &bytes);
        object.filter(Filter::FlateDecode);
        match cff {
            Some(_) => object.pair(Name(b"Subtype"), Name(b"CIDFontType0C")),
            None => object.pair(Name(b"Length1"), subset.len() as i32),
        };
        object.finish();

        let mut cmap = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        self.texts.iter().for_each(|(&code, text)| cmap.pair_with_multiple(code, text.chars()));
        pdf.stream(to_unicode, &deflated(&cmap.finish())?).filter(Filter::FlateDecode);
        Ok(font)
    }

    /// Six capitals that differ between subsets, so that a document can hold several figures, and the font's name.
    fn subset_name(&self) -> String {
        let ids: Vec<_> = self.codes.remapped_gids().collect();
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(ids).to_le_bytes();
        let tag: String = hash[..6].iter().map(|byte| char::from(b'A' + byte % 26)).collect();
        let name = self.font.localized_strings(StringId::POSTSCRIPT_NAME).english_or_first();
        format!("{tag}+{}", name.map_or("Font".into(), |name| name.to_string()))
    }
}
