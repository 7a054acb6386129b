//! Measures the space that a node and its embedded ops take.

use crate::picture::metrics::*;

use crate::caption::Caption;
use crate::layout::Cell;
use crate::text::width;
use crate::tree::{Folding, Kind, Node};

const TEXT_MARGIN: i32 = 11;
const MIN_OP_WIDTH: i32 = 56;
const MIN_SCOPE_WIDTH: i32 = 96;

/// A node's own box, which is centred on its cell's axis and halfway down the cell.
#[derive(Clone, Copy)]
pub(super) struct Measured {
    pub width: i32,
    pub height: i32,
    pub cell: Cell,
}

impl Measured {
    pub(super) fn closed(caption: &Caption, node: &Node) -> Self {
        let (label, least, height) = match node.kind {
            Kind::Op(_) if caption.detail.is_empty() => {
                (width(&caption.label, LABEL_SIZE), MIN_OP_WIDTH, 28)
            }
            Kind::Op(_) => (width(&caption.label, LABEL_SIZE), MIN_OP_WIDTH, 38),
            Kind::Stack if node.folding == Folding::Auxiliary => {
                (width(&caption.label, LABEL_SIZE), MIN_OP_WIDTH, 38)
            }
            Kind::Stack if node.folding != Folding::Group => {
                (title_width(caption), MIN_SCOPE_WIDTH, 42 + STACK_DEPTH)
            }
            _ => (title_width(caption), MIN_SCOPE_WIDTH, 42),
        };
        let text = label.max(width(&caption.detail, DETAIL_SIZE));
        let half = ((text + 2 * TEXT_MARGIN).max(least) + 1) / 2;
        let lines =
            caption.arguments.len().max(caption.summaries.len()).max(caption.error.len()) as i32;
        let cell = Cell {
            left: half + embedded_width(&caption.arguments),
            right: half + embedded_width(&caption.summaries).max(embedded_width(&caption.error)),
            height: height.max(lines * EMBEDDED_PITCH),
            reach: (half - 10).min(half * 2 / 3),
        };
        Self { width: 2 * half, height, cell }
    }

    /// An open scope, whose width is even.
    pub(super) fn open(width: i32, height: i32) -> Self {
        Self { width, height, cell: Cell { left: width / 2, right: width / 2, height, reach: 0 } }
    }
}

/// A scope's label is bold, and so an eighth wider.
pub(super) fn title_width(caption: &Caption) -> i32 {
    width(&caption.label, LABEL_SIZE) * 9 / 8
}

fn embedded_width(lines: &[String]) -> i32 {
    lines.iter().map(|text| EMBEDDED_OFFSET + width(text, SMALL_SIZE)).max().unwrap_or(0)
}
