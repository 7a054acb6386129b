//! The visible nodes and edges as text with no coordinates, so that no change of layout affects it.

use std::io::{self, Write};

use crate::caption::Caption;
use crate::text::printable;
use crate::view::{Bundle, Visible};

impl Visible<'_> {
    /// A line for each node, indented under its parent, and under that a line for each input.
    pub fn write_outline(&self, out: &mut dyn Write) -> io::Result<()> {
        self.for_outline().write_lines(out)
    }

    fn write_lines(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut inputs: Vec<Vec<&Bundle>> = vec![Vec::new(); self.items.len()];
        self.bundles.iter().for_each(|bundle| inputs[bundle.to].push(bundle));
        for index in self.flow_order() {
            let item = &self.items[index];
            let indent = "  ".repeat(item.level as usize - 1);
            let node = &self.graph.tree[item.node];
            let Caption { detail, arguments, summaries, .. } =
                match self.graph.ops.whole_model && !item.open && !node.children.is_empty() {
                    true => Caption::new(self.graph, item.node, false),
                    false => Caption::outline(self.graph, item.node, item.open),
                };
            write!(
                out,
                "{indent}{}{}",
                printable(&node.label),
                if node.children.is_empty() { "" } else { "/" }
            )?;
            if !detail.is_empty() {
                write!(out, " ({detail})")?;
            }
            for (word, embedded) in [("with", arguments), ("logs", summaries)] {
                if !embedded.is_empty() {
                    write!(out, " {word} {}", embedded.join("; "))?;
                }
            }
            writeln!(out, "{}", if item.aside { " [aside]" } else { "" })?;
            for bundle in inputs[index].iter().filter(|bundle| !bundle.hidden) {
                let source = printable(&self.name_from(bundle));
                let carried =
                    if bundle.control { Some("control".into()) } else { self.label(bundle) };
                let carried = carried.map(|text| format!(" ({text})")).unwrap_or_default();
                writeln!(out, "{indent}  <- {source}{carried}")?;
            }
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))
    }

    /// Each item before its children, and siblings as the data reaches them, so that a model
    /// reads from top to bottom. What is set aside comes last.
    fn flow_order(&self) -> Vec<usize> {
        let mut first_output = vec![None; self.items.len()];
        let mut last_input = vec![0; self.items.len()];
        for bundle in self.bundles.iter().filter(|bundle| !bundle.hidden && !bundle.loops) {
            let [from, to] = bundle.between;
            first_output[from] = Some(bundle.depth.min(first_output[from].unwrap_or(u32::MAX)));
            last_input[to] = last_input[to].max(bundle.depth + 1);
        }
        let (mut order, mut pending) = (Vec::new(), vec![0]);
        while let Some(item) = pending.pop() {
            order.push(item);
            let mut children = self.items[item].children.clone();
            children.sort_by_key(|&child| {
                (self.items[child].aside, first_output[child].unwrap_or(last_input[child]))
            });
            pending.extend(children.into_iter().rev());
        }
        order.split_off(1)
    }

    /// The path to a bundle's source from the scope that holds both its ends. It is made of labels,
    /// since ids may hold numbers that change with every edit of a model.
    fn name_from(&self, bundle: &Bundle) -> String {
        let path = self.climb(bundle.from, bundle.between[0]);
        let mut labels: Vec<&str> =
            path.map(|item| &*self.graph.tree[self.items[item].node].label).collect();
        labels.extend(self.climb(bundle.to, bundle.between[1]).skip(1).map(|_| ".."));
        labels.reverse();
        labels.join("/")
    }
}
