//! Writes a graph in the formats of `board graph`.

use std::io::{self, Write};

use scopeboard_graph::{Graph, View, Visible};
use scopeboard_reader::Tag;
use scopeboard_web::graph::svg;
use scopeboard_web::sheets::Sheets;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// A standalone drawing
    Svg,
    /// Nodes and edges, with their coordinates
    Json,
    /// An outline of nodes and edges, with no coordinates
    #[value(alias = "txt")]
    Text,
    /// A page in which scopes open and close, with no server
    Html,
}

impl Format {
    /// The format of each extension. The first is the default, which is text for a `detail`.
    pub fn extensions(detail: bool) -> [(&'static str, Self); 6] {
        let mut all = [
            ("svg", Self::Svg),
            ("json", Self::Json),
            ("txt", Self::Text),
            ("text", Self::Text),
            ("html", Self::Html),
            ("htm", Self::Html),
        ];
        all.sort_by_key(|&(_, format)| detail && format != Self::Text);
        all
    }
}

pub struct Export<'a> {
    pub graph: &'a Graph,
    /// For JSON: each tag, with the id of the node that it is about.
    pub tags: &'a [(Tag, String)],
    /// HTML ignores it.
    pub view: View,
    pub format: Format,
    /// For text: the whole model, with attributes and operands.
    pub detail: bool,
}

impl<'a> Export<'a> {
    /// `note` gets each sentence that says what was left out.
    pub fn write(&self, out: &mut dyn Write, note: impl Fn(&str)) -> io::Result<()> {
        let Self { graph, view, .. } = self;
        let report = |notes: &[String]| notes.iter().for_each(|text| note(text));
        let visible = graph.show(view);
        if matches!(self.format, Format::Text | Format::Html) {
            report(&visible.notes);
        }
        let draw = |visible: Visible<'a>| {
            let drawing = visible.draw(view.colour);
            report(drawing.notes());
            drawing
        };
        match self.format {
            Format::Text if self.detail => graph.write_detail(view, out),
            Format::Text => visible.write_outline(out),
            Format::Html => out.write_all(Sheets::new(graph).document().as_bytes()),
            Format::Svg => out.write_all(svg(&draw(visible)).as_bytes()),
            Format::Json => {
                let tags = self.tags.iter().map(|(tag, node)| (&**tag, &**node));
                serde_json::to_writer(&mut *out, &draw(visible).json(tags))?;
                writeln!(out)
            }
        }
    }
}
