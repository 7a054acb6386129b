//! The table of trials. Only the rows on the screen are read.

use ratatui::Frame;
use ratatui::layout::{Alignment, Constraint, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Row, Table, TableState};
use scopeboard_reader::Status;
use unicode_width::UnicodeWidthStr;

use super::curves::Curves;
use super::state::ScreenState;
use super::text::{CURVE, colored, finding_style, label, labels};
use crate::guard::{State, TrialStatus};
use crate::words::{integer, number, printable, span};

const CURSOR: &str = "> ";
const GAP: usize = 2;
const MIN_NAME: usize = 10;
const MIN_SPARKLINE: usize = 8;
const MAX_SPARKLINE: usize = 48;

struct Column {
    heading: String,
    cells: Vec<Span<'static>>,
    alignment: Alignment,
    /// On a narrow screen, the column with the highest number goes first.
    dispensability: u8,
}

impl Column {
    fn new(heading: &str, cells: impl Iterator<Item = Span<'static>>) -> Self {
        let (heading, cells) = (heading.into(), cells.collect());
        Self { heading, cells, alignment: Alignment::Left, dispensability: 0 }
    }

    fn of_numbers(heading: &str, cells: impl Iterator<Item = Option<String>>) -> Self {
        let cells = cells.map(|cell| cell.unwrap_or_default().into());
        Self { alignment: Alignment::Right, ..Self::new(heading, cells) }
    }

    fn width(&self) -> usize {
        self.cells.iter().map(Span::width).fold(self.heading.width(), usize::max)
    }
}

pub(super) fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    state: &mut ScreenState,
    curves: &mut Curves<'_>,
) {
    let has_heading = area.height > 1;
    let rows = usize::from(area.height) - usize::from(has_heading);
    let first =
        state.first_row.min(state.cursor).max((state.cursor + 1).saturating_sub(rows.max(1)));
    (state.first_row, state.page_rows) = (first.min(state.order.len().saturating_sub(rows)), rows);
    let shown = state.order.iter().skip(state.first_row).take(rows);
    let trials: Vec<_> = shown.map(|&at| &state.trials()[at]).collect();
    let columns = columns(&trials, state.tag.as_deref(), curves, area.width.into());
    let row = |index: usize| {
        let cell =
            |column: &Column| Line::from(column.cells[index].clone()).alignment(column.alignment);
        Row::new(columns.iter().map(cell))
    };
    let widths = columns.iter().map(|column| Constraint::Length(column.width() as u16));
    let mut table = Table::new((0..trials.len()).map(row), widths)
        .column_spacing(GAP as u16)
        .highlight_symbol(CURSOR)
        .row_highlight_style(Style::new().bold());
    if has_heading {
        let heading =
            |column: &Column| Line::from(column.heading.clone()).alignment(column.alignment);
        table = table.header(Row::new(columns.iter().map(heading)).dim());
    }
    let cursor = state.cursor.checked_sub(state.first_row);
    frame.render_stateful_widget(table, area, &mut TableState::new().with_selected(cursor));
}

fn columns(
    trials: &[&TrialStatus],
    chosen_tag: Option<&str>,
    curves: &mut Curves<'_>,
    width: usize,
) -> Vec<Column> {
    let tag_of = |trial| chosen_tag.map(Into::into).or(curves.tags(trial).first().cloned());
    let tags: Vec<Option<String>> = trials.iter().copied().map(tag_of).collect();
    let progress: Vec<_> = trials.iter().map(|trial| curves.progress(trial)).collect();
    let mut sparklines = |width: usize| {
        let both = trials.iter().zip(&tags);
        Vec::from_iter(both.map(|(trial, tag)| curves.sparkline(trial, tag.as_ref()?, width)))
    };
    let both = || trials.iter().zip(&progress);
    let running =
        || both().map(|(trial, progress)| (trial.state == State::Running).then_some(progress));
    let steps = both().map(|(trial, progress)| {
        let total = progress.total_steps.map(|total| format!("/{}", integer(total.0)));
        Some(integer(trial.step?.0) + &total.unwrap_or_default())
    });
    let values = sparklines(0).into_iter().map(|line| Some(number(line?.last)));
    let mut facts = [
        (1, Column::new("State", trials.iter().map(|trial| state_of(trial)))),
        (2, Column::of_numbers("Step", steps)),
        (5, Column::of_numbers("Speed", running().map(|progress| progress?.speed()))),
        (4, Column::of_numbers("Left", running().map(|progress| progress?.seconds_left.map(span)))),
        (3, Column::of_numbers("Last", values)),
        (0, Column::new("Finding", trials.iter().map(|trial| worst_finding(trial)))),
    ]
    .map(|(dispensability, column)| Column { dispensability, ..column })
    .into_iter()
    .filter(|column| column.cells.iter().any(|cell| cell.width() > 0))
    .collect::<Vec<_>>();

    let longest_name =
        trials.iter().map(|trial| printable(&trial.name).width()).fold(3, usize::max);
    let least_name = longest_name.min(MIN_NAME);
    let spare = |facts: &[Column]| {
        let used: usize = facts.iter().map(|column| column.width() + GAP).sum();
        width.saturating_sub(CURSOR.len() + used)
    };
    while spare(&facts) < least_name
        && let Some(at) = (0..facts.len()).max_by_key(|&at| facts[at].dispensability)
    {
        facts.remove(at);
    }
    let room = spare(&facts);
    let for_curve = room.saturating_sub(longest_name + GAP).clamp(MIN_SPARKLINE, MAX_SPARKLINE);
    let has_curve = tags.iter().any(Option::is_some) && room >= least_name + GAP + for_curve;
    if has_curve {
        let mut named = tags.iter().flatten();
        let common = named.next().filter(|&first| named.all(|tag| tag == first));
        let heading = label(common.map_or("Curve", String::as_str), for_curve);
        let bars = sparklines(for_curve).into_iter().map(|line| line.map(|line| line.bars));
        let cells = bars.map(|bars| Span::styled(bars.unwrap_or_default(), colored(CURVE)));
        let at = facts.iter().position(|column| matches!(&*column.heading, "Last" | "Finding"));
        facts.insert(at.unwrap_or(facts.len()), Column::new(&heading, cells));
    }
    let for_names = if has_curve { room - GAP - for_curve } else { room };
    let names = labels(trials.iter().map(|trial| &*trial.name), for_names);
    facts.insert(0, Column::new("Run", names.into_iter().map(Span::raw)));
    facts
}

fn state_of(trial: &TrialStatus) -> Span<'static> {
    let style = match trial.state {
        State::Running => colored(Color::Green),
        State::Ended(Status::Finished) | State::Quiet | State::Stopped => Style::new().dim(),
        State::Silent | State::Ended(_) => colored(Color::Red),
    };
    Span::styled(trial.state.word(), style)
}

fn worst_finding(trial: &TrialStatus) -> Span<'static> {
    let mut alarms = trial.findings.iter().filter(|finding| finding.is_alarming());
    let Some(worst) = alarms.next() else {
        return if trial.unjudged.is_some() { "not judged".dim() } else { Span::default() };
    };
    let more = Some(alarms.count()).filter(|&more| more > 0).map(|more| format!(" +{more}"));
    Span::styled(format!("{}{}", worst.kind, more.unwrap_or_default()), finding_style(worst))
}
