//! Puts a graph's layout, colours, legend and notes together.

use crate::picture::metrics::{DETAIL_SIZE, FOOTER_PITCH, PADDING, SWATCH_WIDTH};
use crate::picture::{Legend, Paint};
use crate::scene::Scene;
use crate::text::{width, wrap};
use crate::view::{Colouring, Visible};

/// Notes wrap at the graph's width, or at this width if the graph is narrower.
const NOTE_WIDTH: i32 = 360;

/// A graph that is laid out and coloured.
pub struct Drawing<'a> {
    pub(super) visible: Visible<'a>,
    pub(super) scene: Scene,
    /// Indexed by item.
    pub(super) paints: Vec<Paint>,
    pub(super) legend: Legend,
    pub(super) note_lines: Vec<String>,
}

impl<'a> Visible<'a> {
    pub fn draw(self, colouring: Colouring) -> Drawing<'a> {
        let (paints, legend) = colouring.paint(&self);
        let scene = Scene::new(&self);
        let line_width = (scene.nodes[0].rect.width - SWATCH_WIDTH - 2 * PADDING).max(NOTE_WIDTH);
        let note_lines =
            scene.notes.iter().flat_map(|note| wrap(note, DETAIL_SIZE, line_width)).collect();
        Drawing { scene, visible: self, paints, legend, note_lines }
    }
}

impl Drawing<'_> {
    /// Sentences that say what was left out.
    pub fn notes(&self) -> &[String] {
        &self.scene.notes
    }

    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The width and height of the graph alone.
    pub fn graph_size(&self) -> [i32; 2] {
        let root = self.scene.nodes[0].rect;
        [root.width, root.height]
    }

    /// The width and height including the legend and the notes.
    pub(super) fn size(&self) -> [i32; 2] {
        let [graph_width, graph_height] = self.graph_size();
        let lines = self.legend.lines() + self.note_lines.len();
        let entries = self.legend.entries.iter().map(|entry| &entry.text);
        let texts = entries
            .chain((self.legend.lines() > 0).then_some(&self.legend.title))
            .chain(&self.note_lines);
        let widths = texts.map(|text| width(text, DETAIL_SIZE) + SWATCH_WIDTH + 2 * PADDING);
        let footer = if lines == 0 { 0 } else { lines as i32 * FOOTER_PITCH + PADDING };
        [widths.fold(graph_width, i32::max), graph_height + footer]
    }
}
