//! A `tabular` for booktabs, followed by its notes. It needs no other package.

use super::printed::{Cell, Column, NO_VALUE, Printed};
use crate::words::printable;

/// From α to ω. pdfLaTeX knows them only in formulas.
const GREEK: &str = r"\alpha \beta \gamma \delta \epsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho \varsigma \sigma \tau \upsilon \phi \chi \psi \omega";

pub fn table(table: &Printed) -> String {
    let row = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
    let columns = Vec::from_iter(table.columns.iter().map(cells));
    let rows = (0..table.row_count()).map(|at| columns.iter().map(|all| all[at].clone()).collect());
    let mut body = format!("\\begin{{tabular}}{{{}}}\n\\toprule\n", "l".repeat(columns.len()));
    body += &row(table.columns.iter().map(|column| escaped(&column.heading())).collect());
    body += "\\midrule\n";
    body.extend(rows.map(row));
    body += "\\bottomrule\n\\end{tabular}\n";
    if !table.notes.is_empty() {
        let notes = table.notes.iter().map(|note| format!("\\noindent {}\\par\n", escaped(note)));
        body += &format!(
            "\n\\smallskip\n{{\\footnotesize\\raggedright\n{}}}\n",
            String::from_iter(notes)
        );
    }
    let engine = match body.chars().all(|c| c <= 'ž') {
        true => "",
        false => ", and XeLaTeX or LuaLaTeX with a font that has the names' letters",
    };
    let caption = printable(&table.caption).replace('±', "+/-");
    format!("% {caption}\n% Needs the package booktabs{engine}.\n{body}")
}

fn cells(column: &Column) -> Vec<String> {
    let cell = |(Cell { text, deviation, n, is_best, symbols }, indent): (&Cell, usize)| {
        let mut written = if column.is_result { number(text) } else { escaped(text) };
        written.extend(deviation.as_ref().map(|own| format!(" $\\pm$ {}", number(own))));
        if *is_best {
            written = format!("\\textbf{{{written}}}");
        }
        if indent > 0 {
            written = format!("\\hphantom{{{}}}{written}", "0".repeat(indent));
        }
        written.extend(n.map(|n| format!(" ($n={n}$)")));
        written + &escaped(symbols).replace("{*}", "$^{*}$").replace("}$$^{", "")
    };
    column.cells.iter().zip(column.indents()).map(cell).collect()
}

fn number(text: &str) -> String {
    if text == NO_VALUE {
        return "--".into();
    }
    let (digits, power) = text.split_once('e').unwrap_or((text, ""));
    let power =
        if power.is_empty() { String::new() } else { format!("${{\\times}}10^{{{power}}}$") };
    escaped(digits).replace('-', "$-$") + &power
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        let command = match c {
            '_' | '%' | '&' | '#' | '$' | '{' | '}' => &format!("\\{c}"),
            // After `\\` or a rule, these would begin an argument.
            '[' | '*' | '(' if c != '(' || escaped.is_empty() => &format!("{{{c}}}"),
            // A ligature would join these with the one before.
            '-' | '\'' | ',' if escaped.ends_with(c) => &format!("{{}}{c}"),
            '\\' => r"\textbackslash{}",
            '~' => r"\textasciitilde{}",
            '^' => r"\textasciicircum{}",
            '`' => r"\textasciigrave{}",
            '<' => r"\textless{}",
            '>' => r"\textgreater{}",
            '|' => r"\textbar{}",
            '"' => r"\texttt{\char34}",
            '±' => r"$\pm$",
            '×' => r"$\times$",
            '∞' => r"$\infty$",
            '−' => "$-$",
            '–' => "{--}",
            '↑' => r"$\uparrow$",
            '↓' => r"$\downarrow$",
            '†' => r"$^{\dagger}$",
            '‡' => r"$^{\ddagger}$",
            '§' => r"$^{\S}$",
            '¶' => r"$^{\P}$",
            'α'..='ω' => &format!(
                "${}$",
                GREEK.split(' ').nth(c as usize - 'α' as usize).unwrap_or_default()
            ),
            _ => &c.to_string(),
        };
        escaped += command;
    }
    escaped
}
