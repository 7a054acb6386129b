//! The chosen trial: its findings and a sparkline for each tag.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, HighlightSpacing, Paragraph, Row, Table, TableState};
use unicode_width::UnicodeWidthStr;

use super::curves::Curves;
use super::state::ScreenState;
use super::text::{CURVE, colored, finding_style, label, labels, wrap};
use crate::answers::check::Finding;
use crate::guard::{TrialStatus, heading};
use crate::words::{age, integer, number};

pub(super) const NO_SCALARS: &str = "This run has logged no scalars yet.";
const VALUE_WIDTH: usize = 10;
/// The cursor, and the gaps between three columns.
const MARGINS: usize = 6;

pub(super) fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    state: &ScreenState,
    trial: &TrialStatus,
    curves: &mut Curves<'_>,
    now: f64,
) {
    let area = draw_title(frame, area, state, trial, now);
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let most = height.saturating_sub(curves.tags(trial).len()).max(height / 2);
    let mut lines = finding_lines(trial, width, |finding| &finding.message);
    if lines.len() > most {
        lines = finding_lines(trial, width, |finding| &finding.summary);
        lines.truncate(most.saturating_sub(1));
        lines.extend((most > 0).then(|| "Press f for more.".dim().into()));
    }
    let [above, below] =
        Layout::vertical([Constraint::Length(lines.len() as u16), Constraint::Fill(1)]).areas(area);
    frame.render_widget(Paragraph::new(lines), above);
    draw_tags(frame, below, state.tag.as_ref(), trial, curves);
}

pub(super) fn draw_findings(
    frame: &mut Frame<'_>,
    area: Rect,
    state: &mut ScreenState,
    trial: &TrialStatus,
    now: f64,
) {
    let area = draw_title(frame, area, state, trial, now);
    let mut lines = finding_lines(trial, area.width.into(), |finding| &finding.message);
    if lines.is_empty() {
        lines.push("No findings.".into());
    }
    state.page_rows = area.height.into();
    state.first_line = state.first_line.min(lines.len().saturating_sub(state.page_rows));
    frame.render_widget(Paragraph::new(lines.split_off(state.first_line)), area);
}

/// Draws a rule with the trial's name, and returns the area below it.
pub(super) fn draw_title(
    frame: &mut Frame<'_>,
    area: Rect,
    state: &ScreenState,
    trial: &TrialStatus,
    now: f64,
) -> Rect {
    let [place, places] = [state.cursor + 1, state.order.len()].map(|at| integer(at as i64));
    let last = age((now - trial.last_logged).max(0.0));
    let mut facts = format!(" {}, logged {last} ─ {place} of {places} ", trial.state.word());
    if 3 * facts.width() > 2 * usize::from(area.width) {
        facts.clear();
    }
    let name = label(&trial.name, usize::from(area.width).saturating_sub(facts.width() + 4));
    let rule = Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title(Line::from(vec!["─ ".into(), name.bold().not_dim(), " ".into()]))
        .title(Line::from(facts).right_aligned());
    frame.render_widget(&rule, area);
    rule.inner(area)
}

fn finding_lines(
    trial: &TrialStatus,
    width: usize,
    text_of: impl Fn(&Finding) -> &String,
) -> Vec<Line<'static>> {
    let lines_of = |finding: &Finding| {
        let (heading, style) = (heading(finding), finding_style(finding));
        let lines = wrap(&format!("{heading} {}", text_of(finding)), width);
        lines.into_iter().map(move |line| match line.strip_prefix(&heading) {
            Some(rest) => {
                Line::from(vec![Span::styled(heading.clone(), style), rest.to_owned().into()])
            }
            None => line.into(),
        })
    };
    let unjudged = trial.unjudged.iter().flat_map(|why| wrap(&format!("Not judged. {why}"), width));
    trial.findings.iter().flat_map(lines_of).chain(unjudged.map(|line| line.dim().into())).collect()
}

fn draw_tags(
    frame: &mut Frame<'_>,
    area: Rect,
    chosen: Option<&String>,
    trial: &TrialStatus,
    curves: &mut Curves<'_>,
) {
    let (tags, height) = (curves.tags(trial), usize::from(area.height).max(1));
    let cursor = chosen.map_or(Some(0), |chosen| tags.iter().position(|tag| tag == chosen));
    let Some(shown) = tags.chunks(height).nth(cursor.unwrap_or(0) / height) else {
        return frame.render_widget(Line::from(NO_SCALARS).dim(), area);
    };
    let names = labels(shown.iter().map(String::as_str), usize::from(area.width) * 2 / 5);
    let name_width = names.iter().map(|name| name.width()).max().unwrap_or(0);
    let bars_width = usize::from(area.width).saturating_sub(name_width + VALUE_WIDTH + MARGINS);
    let rows = shown.iter().zip(names).map(|(tag, name)| {
        let line = curves.sparkline(trial, tag, bars_width);
        let (bars, last) = line.map(|line| (line.bars, number(line.last))).unwrap_or_default();
        Row::new([
            name.into(),
            Line::from(last).right_aligned(),
            Line::styled(bars, colored(CURVE)),
        ])
    });
    let widths = [name_width, VALUE_WIDTH, bars_width].map(|width| width as u16);
    let table = Table::new(rows, widths)
        .column_spacing(2)
        .highlight_symbol("> ")
        .highlight_spacing(HighlightSpacing::Always)
        .row_highlight_style(Style::new().bold());
    let mut selection = TableState::new().with_selected(cursor.map(|at| at % height));
    frame.render_stateful_widget(table, area, &mut selection);
}
