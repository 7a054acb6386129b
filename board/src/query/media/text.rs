//! Renders logged text as sanitized HTML, which runs no scripts and loads no resources.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ammonia::UrlRelative;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};
use regex::Regex;
use scopeboard_reader::{TextTable, parse_python_json};

/// Text that exceeds any of these three limits is shown as plain text, since the cost of sanitizing
/// HTML grows with the square of its nesting depth.
const MAX_MARKDOWN_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 64;
const MAX_RAW_TAGS: usize = 5000;
/// The page shows this much of a text that is too long for Markdown, and this many cells of a table.
const SHOWN_BYTES: usize = 128 << 10;
const MAX_SHOWN_CELLS: usize = 10_000;
/// The HTML elements that text may contain, without attributes. Any other tag, such as `<unk>`, is
/// escaped.
const ELEMENTS: &str = "p br hr h1 h2 h3 h4 h5 h6 ul ol li pre code blockquote strong em b i table thead tbody tr th td";

/// A logged string, or a table of strings.
pub struct Text(pub TextTable);

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Markdown, except that JSON is shown as code, and a single cell is shown without a table.
    Page,
    Markdown,
    Plain,
}

impl Text {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.0.rows.iter().flatten().map(String::as_str)
    }

    /// Keeps only as much of its start as a browser shows with ease. Returns its whole size in
    /// bytes, if anything was cut.
    pub fn shorten(&mut self) -> Option<usize> {
        let (bytes, cells) = (self.cells().map(str::len).sum(), self.cells().count());
        if bytes <= MAX_MARKDOWN_BYTES && cells <= MAX_SHOWN_CELLS {
            return None;
        }
        let (mut bytes_left, mut cells_left) = (SHOWN_BYTES, MAX_SHOWN_CELLS);
        self.0.rows.retain_mut(|row| {
            row.retain_mut(|cell| {
                let is_shown = bytes_left > 0 && cells_left > 0;
                let end = cell.floor_char_boundary(bytes_left);
                (bytes_left, cells_left) =
                    (bytes_left.saturating_sub(cell.len()), cells_left.saturating_sub(1));
                cell.truncate(end);
                is_shown
            });
            !row.is_empty()
        });
        Some(bytes)
    }

    /// As a file: a line for each row, with tabs between its cells.
    pub fn into_file(mut self) -> String {
        match &mut self.0.rows[..] {
            [only] if only.len() == 1 => only.remove(0),
            rows => rows.iter().map(|row| row.join("\t") + "\n").collect(),
        }
    }

    pub fn html(&self, style: Style) -> String {
        let cell = |text: &str| match style {
            Style::Page if let Some(json) = as_json(text) => preformatted(&json),
            Style::Page | Style::Markdown => markdown(text),
            Style::Plain => escape(text),
        };
        if self.0.rank == 0 || (style == Style::Page && self.cells().count() == 1) {
            return self.cells().map(cell).collect();
        }
        let row = |row: &Vec<String>| {
            let cells: String =
                row.iter().map(|text| format!("<td>{}</td>\n", cell(text))).collect();
            format!("<tr>\n{cells}</tr>\n")
        };
        let warning = match self.0.rank {
            rank @ 3.. => format!("<p>This is the first table of a tensor of rank {rank}.</p>\n"),
            _ => String::new(),
        };
        format!(
            "{warning}<table>\n<tbody>\n{}</tbody>\n</table>",
            self.0.rows.iter().map(row).collect::<String>()
        )
    }
}

/// `text` formatted on several lines, if it is a JSON object.
fn as_json(text: &str) -> Option<String> {
    let value = parse_python_json(Some(text.trim()).filter(|text| text.starts_with('{'))?).ok()?;
    Some(if text.trim().contains('\n') { text.trim().into() } else { format!("{value:#}") })
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    html::push_html(&mut escaped, [Event::Text(text.into())].into_iter());
    escaped
}

fn preformatted(text: &str) -> String {
    format!("<pre><code>{}</code></pre>", escape(text))
}

/// Markdown with tables, as safe HTML.
pub fn markdown(text: &str) -> String {
    static SANITIZER: LazyLock<ammonia::Builder> = LazyLock::new(|| {
        let mut sanitizer = ammonia::Builder::empty();
        sanitizer
            .tags(ELEMENTS.split(' ').chain(["a"]).collect())
            .generic_attributes(HashSet::new())
            .tag_attributes(HashMap::from([
                ("a", ["href", "title"].into()),
                ("ol", ["start"].into()),
            ]))
            .url_schemes(["http", "https", "mailto"].into())
            .url_relative(UrlRelative::Deny);
        sanitizer
    });
    let Some(events) = Some(text).filter(|text| text.len() <= MAX_MARKDOWN_BYTES).and_then(parse)
    else {
        return preformatted(text);
    };
    let mut rendered = String::new();
    html::push_html(&mut rendered, events.into_iter());
    SANITIZER.clean(rendered.trim_end()).to_string()
}

/// Turns images into links, so that the browser does not fetch them. Returns `None` if the text
/// exceeds `MAX_DEPTH` or `MAX_RAW_TAGS`.
fn parse(text: &str) -> Option<Vec<Event<'_>>> {
    static RAW_TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?i)</?(?:{}) */?>", ELEMENTS.replace(' ', "|")))
            .expect("the pattern is fixed")
    });
    let (mut events, mut depth, mut raw_tags) = (Vec::new(), 0, 0);
    for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
        depth = match event {
            Event::Start(_) => Some(depth + 1).filter(|&depth| depth <= MAX_DEPTH)?,
            Event::End(_) => depth - 1,
            _ => depth,
        };
        match event {
            Event::Html(raw) | Event::InlineHtml(raw) => {
                let mut done = 0;
                for tag in RAW_TAG.find_iter(&raw) {
                    events.push(Event::Text(raw[done..tag.start()].to_owned().into()));
                    events.push(Event::InlineHtml(tag.as_str().to_owned().into()));
                    (done, raw_tags) = (tag.end(), raw_tags + 1);
                }
                events.push(Event::Text(raw[done..].to_owned().into()));
            }
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => events.extend([
                Event::Start(Tag::Link { link_type, dest_url, title, id }),
                Event::Text("image: ".into()),
            ]),
            Event::End(TagEnd::Image) => events.push(Event::End(TagEnd::Link)),
            event => events.push(event),
        }
    }
    (raw_tags <= MAX_RAW_TAGS).then_some(events)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_markup_is_escaped_or_loses_its_url() {
        for (text, expected) in [
            ("a <unk> b<br>c", "<p>a &lt;unk&gt; b<br>c</p>"),
            ("<script>alert(1)</script>", "&lt;script&gt;alert(1)&lt;/script&gt;"),
            ("x <b onclick=a()>y", "<p>x &lt;b onclick=a()&gt;y</p>"),
            ("[x](javascript:a())", r#"<p><a rel="noopener noreferrer">x</a></p>"#),
            ("[x](/data/runs)", r#"<p><a rel="noopener noreferrer">x</a></p>"#),
            (
                "![cat](http://example.com/c.png)",
                r#"<p><a href="http://example.com/c.png" rel="noopener noreferrer">image: cat</a></p>"#,
            ),
        ] {
            assert_eq!(markdown(text), expected);
        }
    }

    #[test]
    fn deep_nesting_is_shown_as_it_was_written() {
        for text in [">".repeat(100_000), "<ul>".repeat(100_000)] {
            assert_eq!(markdown(&text), preformatted(&text));
        }
    }

    #[test]
    fn json_is_pretty_printed_and_not_read_as_markdown() {
        let text = Text(TextTable { rank: 1, rows: vec![vec![r#"{"_a_": "<b>"}"#.into()]] });
        assert_eq!(
            text.html(Style::Page),
            "<pre><code>{\n  \"_a_\": \"&lt;b&gt;\"\n}</code></pre>"
        );
    }
}
