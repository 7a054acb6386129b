//! Chooses a font for each character: the one that `board` holds, or else an installed one.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexSet;
use resvg::usvg::fontdb::{self, FaceInfo};
use resvg::usvg::{Font, FontData, FontFamily, FontKey, FontResolver};
use scopeboard_web::figure::Figure;
use skrifa::charmap::Charmap;
use skrifa::instance::{LocationRef, Size};
use skrifa::metrics::GlyphMetrics;
use skrifa::raw::TableProvider;
use skrifa::{FontRef, MetadataProvider, Tag};
use unicode_script::{Script, UnicodeScript};
use unicode_width::UnicodeWidthChar;

use super::Format;

/// It has Latin, Greek and Cyrillic letters, with the widths of Helvetica and Arial, which an SVG asks for.
static BUNDLED: &[u8] = include_bytes!("../../../../fonts/LiberationSans-Regular.ttf");
/// How many of the missing characters a message shows.
const MAX_EXAMPLES: usize = 8;

/// The width of a character of the bundled font, as a share of the font size.
pub fn advance(c: char) -> Option<f64> {
    static TABLES: LazyLock<(Charmap, GlyphMetrics)> = LazyLock::new(|| {
        let font = FontRef::new(BUNDLED).expect("the bundled font is valid");
        (font.charmap(), font.glyph_metrics(Size::new(1000.0), LocationRef::default()))
    });
    Some(f64::from(TABLES.1.advance_width(TABLES.0.map(c)?)?) / 1000.0)
}

pub struct Fonts {
    /// The bundled font is the first. A font's key is its index.
    faces: Vec<FontData>,
    /// The font of each character that the bundled font lacks.
    fallbacks: BTreeMap<char, usize>,
    missing: IndexSet<char>,
}

impl Fonts {
    /// Looks at the installed fonts only if the figure needs one.
    pub fn find(figure: &Figure, format: Format) -> Self {
        let chars = figure.labels.iter().flat_map(|label| label.text.chars());
        let missing = chars.filter(|&c| advance(c).is_none()).collect();
        let mut fonts =
            Self { faces: vec![FontData::new(BUNDLED, 0)], fallbacks: BTreeMap::new(), missing };
        let mut installed = fontdb::Database::new();
        if !fonts.missing.is_empty() {
            installed.load_system_fonts();
        }
        let is_japanese =
            fonts.missing.iter().any(|c| matches!(c.script(), Script::Hiragana | Script::Katakana));
        let mut faces: Vec<_> = installed.faces().collect();
        faces.sort_by_cached_key(|face| rank(face, if is_japanese { " JP" } else { " SC" }));
        for face in faces {
            if !fonts.missing.is_empty() {
                installed.with_face_data(face.id, |data, index| fonts.add(data, index, format));
            }
        }
        fonts
    }

    /// Keeps the font if it has any of the missing characters.
    fn add(&mut self, data: &[u8], index: u32, format: Format) {
        let Ok(font) = FontRef::from_index(data, index) else { return };
        let has_outlines = font.outline_glyphs().format().is_some();
        if !has_outlines || (format == Format::Pdf && !can_be_embedded(&font)) {
            return;
        }
        let (charmap, key) = (font.charmap(), self.faces.len());
        let found: Vec<_> = self.missing.extract_if(.., |&c| charmap.map(c).is_some()).collect();
        if !found.is_empty() {
            self.fallbacks.extend(found.into_iter().map(|c| (c, key)));
            self.faces.push(FontData::new(data.to_vec(), index));
        }
    }

    /// The text in pieces, each with the family by which [`select_font`](Self::select_font) knows its
    /// font.
    pub fn spans(&self, text: &str) -> Vec<(String, String)> {
        let mut runs = Vec::<(usize, String)>::new();
        for c in text.chars() {
            let key = self.fallbacks.get(&c).copied().unwrap_or(0);
            // A phrase stays whole with its spaces and digits, since it may read from right to left.
            if let [.., (before, _), (0, gap)] = &runs[..]
                && *before == key
                && gap.chars().all(|c| !c.is_alphabetic() && self.has(key, c))
            {
                let gap = runs.pop().unwrap_or_default().1;
                runs.last_mut().expect("a run precedes the gap").1 += &gap;
            }
            match runs.last_mut() {
                Some((last, text)) if *last == key || c.width() == Some(0) => text.push(c),
                _ => runs.push((key, c.into())),
            }
        }
        runs.into_iter().map(|(key, text)| (format!("font{key}"), text)).collect()
    }

    fn has(&self, key: usize, c: char) -> bool {
        let face = &self.faces[key];
        FontRef::from_index(face.as_bytes(), face.index)
            .is_ok_and(|font| font.charmap().map(c).is_some())
    }

    /// Says which characters no font has, and which fonts would.
    pub fn complaint(&self) -> Option<String> {
        let visible = || self.missing.iter().filter(|c| c.width() != Some(0) && !c.is_whitespace());
        let (fonts, packages): (IndexSet<_>, IndexSet<_>) = visible().map(|&c| font_for(c)).unzip();
        let more = if visible().count() > MAX_EXAMPLES { "…" } else { "" };
        let examples: String = visible().take(MAX_EXAMPLES).collect();
        (!fonts.is_empty()).then(|| {
            format!(
                "no installed font can draw “{examples}{more}”, so the figure has boxes there. \
                 Install {} (on Debian and Ubuntu: apt install {})",
                Vec::from_iter(fonts).join(" and "),
                Vec::from_iter(packages).join(" ")
            )
        })
    }
}

impl FontResolver for Fonts {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        let key = match font.families().first() {
            Some(FontFamily::Named(family)) => {
                family.strip_prefix("font").and_then(|key| key.parse().ok())
            }
            _ => None,
        };
        Some(FontKey(key.unwrap_or(0)))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        self.faces.get(key.0 as usize).cloned()
    }
}

/// Upright sans-serif fonts of normal weight come first. `region` picks the forms of Chinese characters.
fn rank(face: &FaceInfo, region: &str) -> impl Ord + use<> {
    let family = face.families.first().map_or("", |(name, _)| name);
    let is_plain = face.style == fontdb::Style::Normal && face.stretch == fontdb::Stretch::Normal;
    let looks = [
        face.monospaced || family.contains("Mono"),
        !family.contains("Sans"),
        !family.ends_with(region),
    ];
    (!is_plain, face.weight.0.abs_diff(400), looks, family.to_owned())
}

/// A PDF takes plain TrueType or CFF outlines, from a font whose licence allows that.
fn can_be_embedded(font: &FontRef) -> bool {
    const RESTRICTED: u16 = 2;
    let has = |table| font.table_data(Tag::new(table)).is_some();
    let is_restricted = font.os2().is_ok_and(|table| table.fs_type() & 0xf == RESTRICTED);
    (has(b"glyf") || has(b"CFF ")) && !has(b"COLR") && !has(b"sbix") && !is_restricted
}

/// A font that is likely to have the character, and its Debian package.
fn font_for(c: char) -> (String, &'static str) {
    use Script::*;
    let is_cjk_punctuation = matches!(c, '\u{3000}'..='\u{33ff}' | '\u{ff00}'..='\u{ffef}');
    match if is_cjk_punctuation { Han } else { c.script() } {
        Han | Hiragana | Katakana | Hangul | Bopomofo => ("Noto Sans CJK".into(), "fonts-noto-cjk"),
        Common | Inherited | Unknown => ("Symbola".into(), "fonts-symbola"),
        Latin | Greek | Cyrillic => ("Noto Sans".into(), "fonts-noto-core"),
        script => {
            (format!("Noto Sans {}", script.full_name().replace('_', " ")), "fonts-noto-core")
        }
    }
}
