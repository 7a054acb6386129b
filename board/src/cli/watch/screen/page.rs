//! The frame of the screen: a line of totals, the chosen page, and the keys.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use scopeboard_reader::Store;
use unicode_width::UnicodeWidthStr;

use super::curves::Curves;
use super::state::{Page, ScreenState};
use super::text::{colored, label, wrap};
use super::{chart, details, list};
use crate::answers::check::Severity;
use crate::guard::TrialStatus;
use crate::words::{count, integer, printable};

/// On a lower screen, the list has no details below it.
const MIN_HEIGHT_FOR_DETAILS: u16 = 12;

pub(super) fn draw(
    frame: &mut Frame<'_>,
    state: &mut ScreenState,
    curves: &mut Curves<'_>,
    now: f64,
) {
    let bar = |min_height| Constraint::Length((frame.area().height >= min_height).into());
    let notice = state.snapshot.notice.as_ref().filter(|_| state.shows_notice);
    let notice_bar = if notice.is_some() { bar(8) } else { Constraint::Length(0) };
    let [top, body, above_keys, bottom] =
        Layout::vertical([bar(4), Constraint::Fill(1), notice_bar, bar(6)]).areas(frame.area());
    frame.render_widget(totals(state.trials(), curves.store, top.width.into()), top);
    if let Some(notice) = notice {
        let text =
            console::truncate_str(&printable(notice), above_keys.width.into(), "…").into_owned();
        frame.render_widget(Line::from(text).reversed(), above_keys);
    }
    frame.render_widget(keys(state), bottom);
    let Some(trial) = state.current().cloned() else {
        let lines = wrap(&absence(state, curves.store), body.width.into());
        return frame.render_widget(
            Paragraph::new(Vec::from_iter(lines.into_iter().map(Line::from))),
            body,
        );
    };
    match state.page {
        Page::Chart => chart::draw(frame, body, state, &trial, curves, now),
        Page::Findings => details::draw_findings(frame, body, state, &trial, now),
        Page::List => {
            let [above, below] = split(body, state.order.len());
            list::draw(frame, above, state, curves);
            details::draw(frame, below, state, &trial, curves, now);
        }
    }
}

/// The list takes the rows that it needs, up to a little over half.
fn split(body: Rect, trials: usize) -> [Rect; 2] {
    let most = if body.height < MIN_HEIGHT_FOR_DETAILS { body.height } else { body.height / 2 + 1 };
    let rows = (trials + 2).min(most.into()) as u16;
    Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]).areas(body)
}

fn totals(trials: &[TrialStatus], store: &Store, width: usize) -> Line<'static> {
    let running = trials.iter().filter(|trial| trial.is_armed && !trial.state.is_over()).count();
    let mut spans = vec![Span::raw(format!(
        "  {}, {} running",
        count(trials.len(), "run"),
        integer(running as i64)
    ))];
    for (severity, color) in [(Severity::Error, Color::Red), (Severity::Warning, Color::Yellow)] {
        let all = trials.iter().flat_map(|trial| &*trial.findings);
        let found =
            all.filter(|finding| finding.is_alarming() && finding.severity == severity).count();
        if found > 0 {
            spans
                .push(Span::styled(format!("  {}", count(found, severity.word())), colored(color)));
        }
    }
    let room = width.saturating_sub(spans.iter().map(|span| span.content.width()).sum());
    spans.insert(0, label(&store.logdir().to_string(), room).bold());
    spans.into()
}

fn keys(state: &ScreenState) -> Line<'static> {
    let filter = printable(&state.filter);
    let keys: &[_] = match state.page {
        _ if state.is_typing => &[("enter", "keep"), ("esc", "clear")],
        Page::List => &[
            ("q", "quit"),
            ("↑↓", "run"),
            ("←→", "tag"),
            ("enter", "chart"),
            ("f", "findings"),
            if filter.is_empty() { ("/", "filter") } else { ("esc", "clear") },
        ],
        Page::Chart => &[
            ("q", "quit"),
            ("esc", "back"),
            ("↑↓", "run"),
            ("←→", "tag"),
            ("y", "log scale"),
            ("s", "smooth"),
        ],
        Page::Findings => &[("q", "quit"), ("esc", "back"), ("↑↓", "scroll")],
    };
    let caret = if state.is_typing { "▏" } else { "" };
    let typed =
        (state.is_typing || !filter.is_empty()).then(|| format!("/{filter}{caret}   ").into());
    let hints = keys.iter().flat_map(|(key, action)| [key.bold(), format!(" {action}   ").dim()]);
    typed.into_iter().chain(hints).collect()
}

/// Why no trial is listed.
fn absence(state: &ScreenState, store: &Store) -> String {
    match &state.snapshot.trials {
        None => {
            let progress = store.progress();
            format!("Reading {} of {}…", progress.files_read, count(progress.files, "file"))
        }
        Some(trials) if trials.is_empty() => format!("Waiting for a run in {}…", store.logdir()),
        Some(_) => format!("No run's name contains \"{}\".", state.filter),
    }
}
