//! The SVG of a graph that has been laid out. The page and `board graph` share it.

use std::fmt::{self, Write};

use askama::Template;

/// Sizes in pixels that the layout and the template must agree on.
pub mod metrics {
    pub const LABEL_SIZE: i32 = 13;
    pub const DETAIL_SIZE: i32 = 11;
    /// Of edge labels and embedded ops.
    pub const SMALL_SIZE: i32 = 10;
    /// Inside an open scope, and around the whole drawing.
    pub const PADDING: i32 = 14;
    pub const TITLE_HEIGHT: i32 = 32;
    /// How far the cards behind a stack show below it.
    pub const STACK_DEPTH: i32 = 8;
    /// From one embedded op to the next.
    pub const CHIP_PITCH: i32 = 13;
    /// From a node's side to the text of an embedded op.
    pub const CHIP_REACH: i32 = 17;
    /// From one line below the drawing to the next.
    pub const FOOTER_PITCH: i32 = 18;
    /// From the start of a legend's line to its text.
    pub const SWATCH_WIDTH: i32 = 22;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn right(self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(self) -> i32 {
        self.y + self.height
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tint {
    pub rgb: u32,
    /// In percent, below 100.
    pub opacity: u8,
}

impl Tint {
    pub fn css(self) -> String {
        format!("#{:06x}{:02x}", self.rgb, u32::from(self.opacity) * 255 / 100)
    }
}

/// As SVG attributes. Some editors do not know the CSS form.
impl fmt::Display for Tint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r##"fill="#{:06x}" fill-opacity=".{:02}""##, self.rgb, self.opacity)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Paint {
    pub tint: Option<Tint>,
    /// Colours for a bar, each with its weight.
    pub shares: Vec<(u32, usize)>,
}

pub struct Swatch {
    pub tint: Tint,
    pub text: String,
}

pub struct Legend {
    pub title: String,
    pub entries: Vec<Swatch>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Op,
    /// An op that gives the graph a value or takes its result.
    Terminal,
    Scope,
    Stack,
    Open,
}

/// All text must be free of the characters that XML forbids.
pub struct Node<'a> {
    /// Its place in the list of nodes that goes with the drawing.
    pub index: usize,
    pub id: String,
    pub form: Form,
    pub aside: bool,
    pub rect: Rect,
    pub label: &'a str,
    pub detail: &'a str,
    /// Where an open scope's detail begins.
    pub detail_x: i32,
    pub arguments: &'a [String],
    pub summaries: &'a [String],
    pub paint: &'a Paint,
}

pub struct Edge<'a> {
    /// At least two. It is drawn as a curve between any two that differ in x.
    pub points: Vec<(i32, i32)>,
    /// In tenths of a pixel.
    pub width: i32,
    pub control: bool,
    pub reversed: bool,
    /// What it carries, for a tooltip.
    pub title: String,
    pub label: Option<&'a (String, Rect)>,
}

#[derive(Template)]
#[template(path = "graph.svg", escape = "html")]
pub struct Picture<'a> {
    pub width: i32,
    pub height: i32,
    /// Each before its children.
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
    pub aside_headings: Vec<(i32, i32)>,
    /// Where the legend and the notes begin.
    pub footer_y: i32,
    pub legend: &'a Legend,
    pub notes: &'a [String],
}

const STYLE: &str = include_str!("../templates/graph.css");

impl Picture<'_> {
    /// The baseline of a line in the footer.
    fn line(&self, index: usize) -> i32 {
        self.footer_y + metrics::FOOTER_PITCH * index as i32 + 12
    }
}

impl Legend {
    /// The lines that it takes below a drawing.
    pub fn lines(&self) -> usize {
        self.entries.len() + usize::from(!self.entries.is_empty())
    }
}

impl Node<'_> {
    fn class(&self) -> &'static str {
        match self.form {
            Form::Op | Form::Terminal => "op",
            Form::Scope => "scope",
            Form::Stack => "scope stack",
            Form::Open => "scope open",
        }
    }

    /// Of its front face.
    fn height(&self) -> i32 {
        self.rect.height - if self.form == Form::Stack { metrics::STACK_DEPTH } else { 0 }
    }

    fn radius(&self) -> i32 {
        match self.form {
            Form::Op => 5,
            Form::Terminal => 14,
            _ => 8,
        }
    }

    fn label_y(&self) -> i32 {
        self.height() / 2 + if self.detail.is_empty() { 4 } else { -2 }
    }

    /// Each of `texts` with its y, in a column that is centred on the node.
    fn column<'t>(&self, texts: &'t [String]) -> impl Iterator<Item = (&'t String, i32)> {
        let first = (self.rect.height - metrics::CHIP_PITCH * (texts.len() as i32 - 1)) / 2;
        texts.iter().zip((first..).step_by(metrics::CHIP_PITCH as usize))
    }

    /// The colour, x and width of each part of its bar.
    fn bar(&self) -> Vec<(Tint, i32, i32)> {
        let total: usize = self.paint.shares.iter().map(|share| share.1).sum();
        let x = |part: usize| 8 + ((self.rect.width - 16) as usize * part / total) as i32;
        let mut done = 0;
        let parts = self.paint.shares.iter().map(|&(rgb, weight)| {
            done += weight;
            (Tint { rgb, opacity: 80 }, x(done - weight), x(done) - x(done - weight))
        });
        parts.filter(|part| part.2 > 0).collect()
    }
}

impl Edge<'_> {
    fn class(&self) -> &'static str {
        match (self.control, self.reversed) {
            (false, false) => "edge",
            (true, false) => "edge control",
            (false, true) => "edge loop",
            (true, true) => "edge control loop",
        }
    }

    /// The arrowhead's tip, half width, and length, which is negative if it points up.
    fn head(&self) -> ((i32, i32), i32, i32) {
        let length = 6 + self.width / 15;
        let tip = self.points[self.points.len() - 1];
        (tip, 3 + self.width / 17, if self.reversed { -length } else { length })
    }

    fn arrow(&self) -> String {
        let ((x, y), half, length) = self.head();
        format!("M{x} {y}l{} {}h{}z", -half, -length, 2 * half)
    }

    /// Up to the base of the arrowhead.
    fn path(&self) -> Result<String, fmt::Error> {
        let ((_, tip), _, length) = self.head();
        let short = |y: i32| if length > 0 { y.min(tip - length) } else { y.max(tip - length) };
        let mut path = format!("M{} {}", self.points[0].0, self.points[0].1);
        for step in self.points.windows(2) {
            let ((x0, y0), (x, y)) = (step[0], (step[1].0, short(step[1].1)));
            let middle = (y0 + y) / 2;
            match x == x0 {
                true => write!(path, "V{y}")?,
                false => write!(path, "C{x0} {middle} {x} {middle} {x} {y}")?,
            }
        }
        Ok(path)
    }
}
