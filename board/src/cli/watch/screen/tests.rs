use std::fs;

use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use scopeboard_reader::Logdir;

use super::*;
use crate::guard::{Guard, Options};
use crate::query::load::Loader;

#[test]
fn every_page_of_odd_runs_is_drawn_at_every_size() {
    let logdir = tempfile::tempdir().unwrap();
    let extremes = "step,loss,x\n0,1,1e308\n1,nan,-1e308\n9000000000000000,inf,0\n";
    for (run, rows) in [(&*"長い名前".repeat(20), extremes), ("one\x1b", "step,loss\n1,0\n2,0\n")]
    {
        fs::create_dir(logdir.path().join(run)).unwrap();
        fs::write(logdir.path().join(run).join("metrics.csv"), rows).unwrap();
    }
    fs::write(logdir.path().join("events.out.tfevents.1.empty"), "").unwrap();
    let (store, _ingest) = Loader::new(Logdir::new([logdir.path()]).unwrap()).once().unwrap();
    assert!(store.wait_until_loaded(Duration::from_secs(60)).loaded);
    let restarts = Restarts::Supersede;
    let mut guard = Guard::new(Options { restarts, max_silence: None, started: now() });
    guard.observe(&store, &store.trials(), now());
    let (mut state, mut curves) = (ScreenState::default(), Curves::new(&store, restarts));
    let (trials, notice) = (Some(guard.statuses().into()), Some("notice\n".into()));
    state.update(Snapshot { trials, notice, alarms: 1 });
    assert_eq!(state.order.len(), 3);

    use KeyCode::*;
    let tour = [Null, Enter, Right, Char('y'), Char('s'), Char('f'), End, Esc, Down];
    for key in [&tour[..], &tour, &tour, &[Char('/'), Char('?')]].concat() {
        for width in [0, 1, 2, 5, 9, 14, 30, 80] {
            for height in [0, 1, 2, 3, 4, 5, 6, 8, 14, 24] {
                let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
                let frame =
                    terminal.draw(|frame| page::draw(frame, &mut state, &mut curves, now()));
                let text: String =
                    frame.unwrap().buffer.content.iter().map(|cell| cell.symbol()).collect();
                assert!(!text.contains(char::is_control), "{text:?}");
                assert!((width, height) < (80, 24) || text.contains("3 runs"), "{text}");
            }
        }
        state.press(key.into(), &mut curves);
    }
}
