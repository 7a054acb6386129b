//! The SVG of a graph that has been laid out. The page and `board graph` share it.

use std::fmt::{self, Write};
use std::ops::Deref;

use askama::Template;
use scopeboard_graph::Drawing;
use scopeboard_graph::picture::{Edge, Form, Node, Picture, Tint, metrics};

pub(crate) const STYLE: &str = include_str!("../templates/graph.css");

/// A standalone SVG document, with the legend and the notes below the graph.
pub fn svg(drawing: &Drawing<'_>) -> String {
    Svg { picture: drawing.picture() }.to_string()
}

/// A tint as a CSS colour.
pub fn css_colour(tint: Tint) -> String {
    format!("#{:06x}{:02x}", tint.rgb, u32::from(tint.opacity) * 255 / 100)
}

#[derive(Template)]
#[template(path = "graph.svg", escape = "html")]
struct Svg<'a> {
    picture: Picture<'a>,
}

impl Svg<'_> {
    fn nodes(&self) -> impl Iterator<Item = SvgNode<'_>> {
        self.picture.nodes.iter().map(SvgNode)
    }

    fn edges(&self) -> impl Iterator<Item = SvgEdge<'_>> {
        self.picture.edges.iter().map(SvgEdge)
    }

    /// The baseline of a line in the footer.
    fn line(&self, index: usize) -> i32 {
        self.picture.footer_y + metrics::FOOTER_PITCH * index as i32 + 12
    }
}

/// A tint as SVG attributes, since some editors cannot read the CSS form.
fn fill(tint: &Tint) -> impl fmt::Display {
    fmt::from_fn(|f| write!(f, r##"fill="#{:06x}" fill-opacity=".{:02}""##, tint.rgb, tint.opacity))
}

struct SvgNode<'a>(&'a Node<'a>);

impl<'a> Deref for SvgNode<'a> {
    type Target = Node<'a>;

    fn deref(&self) -> &Node<'a> {
        self.0
    }
}

impl SvgNode<'_> {
    fn class(&self) -> &'static str {
        match self.form {
            Form::Op | Form::Terminal => "op",
            Form::Scope => "scope",
            Form::Stack => "scope stack",
            Form::Auxiliary => "scope auxiliary",
            Form::Open => "scope open",
        }
    }

    /// The height of the front card.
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
        let first = (self.rect.height - metrics::EMBEDDED_PITCH * (texts.len() as i32 - 1)) / 2;
        texts.iter().zip((first..).step_by(metrics::EMBEDDED_PITCH as usize))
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

struct SvgEdge<'a>(&'a Edge<'a>);

impl<'a> Deref for SvgEdge<'a> {
    type Target = Edge<'a>;

    fn deref(&self) -> &Edge<'a> {
        self.0
    }
}

impl SvgEdge<'_> {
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

    /// The line, up to the base of the arrowhead.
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
