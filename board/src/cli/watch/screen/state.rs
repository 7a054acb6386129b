//! What the user has chosen on the screen, and the keys that change it.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use scopeboard_reader::RunName;

use super::Snapshot;
use super::curves::Curves;
use crate::answers::check::Severity;
use crate::cli::watch::signals::INTERRUPT;
use crate::guard::TrialStatus;
use crate::words::natural_order;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Page {
    #[default]
    List,
    Chart,
    Findings,
}

pub(super) enum Request {
    Quit(Option<u8>),
    Repaint,
}

#[derive(Default)]
pub(super) struct ScreenState {
    pub snapshot: Snapshot,
    pub page: Page,
    /// The listed trials, as indexes into the snapshot.
    pub order: Vec<usize>,
    /// An index into `order`.
    pub cursor: usize,
    /// The trial that the cursor follows when the order changes. Until there is one, it stays on top.
    chosen: Option<RunName>,
    /// `None` to show each trial's main curve.
    pub tag: Option<String>,
    pub filter: String,
    pub is_typing: bool,
    pub log_y: bool,
    pub smooth: bool,
    /// The first row of the list, and the first line of the findings, that are on the screen.
    pub first_row: usize,
    pub first_line: usize,
    pub page_rows: usize,
    pub shows_notice: bool,
}

impl ScreenState {
    pub fn trials(&self) -> &[TrialStatus] {
        self.snapshot.trials.as_deref().unwrap_or_default()
    }

    pub fn current(&self) -> Option<&TrialStatus> {
        Some(&self.trials()[*self.order.get(self.cursor)?])
    }

    pub fn update(&mut self, snapshot: Snapshot) {
        self.shows_notice |= snapshot.notice != self.snapshot.notice;
        self.snapshot = snapshot;
        self.sort();
    }

    /// The trials that are or were running come first, and among them those with an alarm.
    fn sort(&mut self) {
        let (trials, filter) = (self.trials(), self.filter.to_lowercase());
        let is_listed = |&at: &usize| {
            let names = [&trials[at].name, &trials[at].automatic_name];
            names.iter().any(|name| name.to_lowercase().contains(&filter))
        };
        let rank = |trial: &TrialStatus| {
            let alarms = trial.findings.iter().filter(|finding| finding.is_alarming());
            let worst = alarms.map(|finding| finding.severity).min().unwrap_or(Severity::Note);
            (!trial.is_armed, worst, trial.state.is_over())
        };
        let mut ranked: Vec<_> =
            (0..trials.len()).filter(is_listed).map(|at| (rank(&trials[at]), at)).collect();
        ranked.sort_by(|(a, i), (b, j)| {
            a.cmp(b).then_with(|| natural_order(&trials[*i].name, &trials[*j].name))
        });
        let chosen =
            ranked.iter().position(|&(_, at)| Some(&trials[at].id) == self.chosen.as_ref());
        self.cursor = chosen.unwrap_or(0);
        self.order = ranked.into_iter().map(|(_, at)| at).collect();
    }

    pub fn press(&mut self, key: KeyEvent, curves: &mut Curves<'_>) -> Option<Request> {
        use KeyCode::*;
        let page = self.page_rows.max(1) as isize;
        let toggled = |to| if self.page == to { Page::List } else { to };
        self.shows_notice = false;
        match key.code {
            Char(letter) if key.modifiers.contains(KeyModifiers::CONTROL) => {
                return match letter {
                    'c' => Some(Request::Quit(Some(INTERRUPT))),
                    'l' => Some(Request::Repaint),
                    _ => None,
                };
            }
            Char(letter) if self.is_typing => self.set_filter(format!("{}{letter}", self.filter)),
            Backspace if self.is_typing => {
                self.filter.pop();
                self.sort();
            }
            Enter if self.is_typing => self.is_typing = false,
            Esc if self.page == Page::List => {
                self.is_typing = false;
                self.set_filter(String::new());
            }
            Esc => self.page = Page::List,
            Char('q') => return Some(Request::Quit(None)),
            Char('/') => (self.page, self.is_typing) = (Page::List, true),
            Enter => self.page = toggled(Page::Chart),
            Char('f') => (self.page, self.first_line) = (toggled(Page::Findings), 0),
            Char('y') => self.log_y ^= true,
            Char('s') => self.smooth ^= true,
            Up | Char('k') => self.go(-1),
            Down | Char('j') => self.go(1),
            PageUp => self.go(-page),
            PageDown => self.go(page),
            Home | Char('g') => self.go(isize::MIN),
            End | Char('G') => self.go(isize::MAX),
            Left | Char('h') | BackTab => self.switch_tag(-1, curves),
            Right | Char('l') | Tab => self.switch_tag(1, curves),
            _ => {}
        }
        if !self.is_typing {
            self.chosen = self.current().map(|trial| trial.id.clone());
        }
        None
    }

    fn set_filter(&mut self, filter: String) {
        self.filter = filter;
        self.sort();
    }

    fn go(&mut self, by: isize) {
        let last = self.order.len().saturating_sub(1);
        match self.page {
            Page::Findings => self.first_line = self.first_line.saturating_add_signed(by),
            Page::List | Page::Chart => {
                self.cursor = self.cursor.saturating_add_signed(by).min(last)
            }
        }
    }

    fn switch_tag(&mut self, by: isize, curves: &mut Curves<'_>) {
        let Some(trial) = self.current() else { return };
        let tags = curves.tags(trial);
        let shown = self.tag.as_ref().or(tags.first());
        let at = tags.iter().position(|tag| Some(tag) == shown).map_or(0, |at| at as isize + by);
        self.tag = at.checked_rem_euclid(tags.len() as isize).map(|at| tags[at as usize].clone());
    }
}
