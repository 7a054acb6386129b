//! A finished drawing as plain geometry, colours and text, ready for an SVG template.

/// Sizes in pixels that the layout and the template must agree on.
pub mod metrics {
    pub const LABEL_SIZE: i32 = 13;
    pub const DETAIL_SIZE: i32 = 11;
    /// The font size of edge labels and embedded ops.
    pub const SMALL_SIZE: i32 = 10;
    /// Inside an open scope, and around the whole drawing.
    pub const PADDING: i32 = 14;
    pub const TITLE_HEIGHT: i32 = 32;
    /// How far the cards behind a stack show below it.
    pub const STACK_DEPTH: i32 = 8;
    /// The line height of embedded ops.
    pub const EMBEDDED_PITCH: i32 = 13;
    /// From a node's side to the text of an embedded op.
    pub const EMBEDDED_OFFSET: i32 = 17;
    /// The line height of the legend and the notes.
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
    /// Ops that only make masks, positions or sizes.
    Auxiliary,
    Open,
}

/// All text must be free of the characters that XML forbids.
pub struct Node<'a> {
    /// Its index among the nodes of the drawing's JSON.
    pub index: usize,
    pub id: String,
    /// Its id, and the line of code that made it.
    pub tooltip: String,
    pub form: Form,
    pub aside: bool,
    /// None of its parameters is trained.
    pub frozen: bool,
    /// The forward pass failed in it.
    pub failed: bool,
    pub rect: Rect,
    pub label: &'a str,
    pub detail: &'a str,
    /// Where an open scope's detail begins.
    pub detail_x: i32,
    pub arguments: &'a [String],
    pub summaries: &'a [String],
    pub error: &'a [String],
    pub paint: &'a Paint,
}

pub struct Edge<'a> {
    /// At least two points. A step that changes x is drawn as a curve.
    pub points: Vec<(i32, i32)>,
    /// In tenths of a pixel.
    pub width: i32,
    pub control: bool,
    pub reversed: bool,
    /// The shapes of its tensors, for a tooltip.
    pub title: String,
    pub label: Option<&'a (String, Rect)>,
}

pub struct Picture<'a> {
    pub width: i32,
    pub height: i32,
    /// Each node comes before its children.
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
    pub aside_headings: Vec<(i32, i32)>,
    /// Where the legend and the notes begin.
    pub footer_y: i32,
    pub legend: &'a Legend,
    pub notes: &'a [String],
}

impl Legend {
    /// The number of lines that the legend takes below a drawing.
    pub fn lines(&self) -> usize {
        self.entries.len() + usize::from(!self.entries.is_empty())
    }
}
