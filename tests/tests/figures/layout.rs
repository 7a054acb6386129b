use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scopeboard_tests::tracker;

use super::*;

/// The left, top, right and bottom of each word in a PDF, after those of the page.
fn boxes(pdf: &Written) -> Vec<(String, [f64; 4])> {
    let html = pdf.text_from("pdftotext -bbox FILE -");
    let numbers = |line: &str| {
        Vec::from_iter(captured(line, r#""(-?[\d.]+)""#).iter().map(|n| n.parse().unwrap()))
    };
    let lines = html.lines().filter(|line| line.contains("<page") || line.contains("<word"));
    let word = |line: &str| match numbers(line)[..] {
        [width, height] => ("page".into(), [0.0, 0.0, width, height]),
        ref corners => (line.into(), corners.try_into().unwrap()),
    };
    lines.map(word).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_word_leaves_the_page_or_covers_another(
        (panels, per_row, width) in (1..6usize, 1..4u8, 240..700u16),
        (runs, scale) in (1..7usize, -9..9),
        words in prop::collection::vec("[A-Wa-z_]{1,14}( [A-Wa-zж]{1,9}){0,9}", 5),
    ) {
        let values = |run: usize| (0..20).map(move |step| (step * run) as f32 * 10f32.powi(scale));
        let log = logs((0..runs).map(|run| (format!("{}{run}", words[0]), values(run))));
        let mut command = plot(log.path(), &vec!["--panel=y"; panels]);
        command.args([format!("--per-row={per_row}"), format!("--width={width}"), "--smoothing=0.5".into()]);
        for (flag, text) in ["--title", "--panel-title", "--x-label", "--y-label"].iter().zip(&words[1..]) {
            command.args([flag, text.as_str()]);
        }
        let all = boxes(&Written::by(&mut command, "f.pdf"));
        let [_, _, width, height] = all[0].1;
        for (index, (word, a)) in all.iter().enumerate().skip(1) {
            prop_assert!(a[0] >= 0.0 && a[1] >= 0.0 && a[2] <= width && a[3] <= height, "{}", word);
            for (other, b) in &all[1..index] {
                let overlap = (a[2].min(b[2]) - a[0].max(b[0])).min(a[3].min(b[3]) - a[1].max(b[1]));
                prop_assert!(overlap < 0.5, "{} {}", word, other);
            }
        }
    }
}

#[test]
fn panels_line_up_and_share_one_legend() {
    let frames = |flags| captured(&svg(two_panels(flags)), r"<clipPath[^>]*><rect ([^/]*)/");
    let attribute =
        |frames: &[String], name| captured(&frames.join(" "), &format!(r#"\b{name}="([^"]*)""#));
    for (flags, same, different) in [(&[][..], "y", "x"), (&["--size=one-column"], "x", "y")] {
        let frames = frames(flags);
        for name in [same, different, "width", "height"] {
            let values = attribute(&frames, name);
            assert_eq!(values[0] == values[1], name != different, "{frames:?}");
        }
    }
    let svg = svg(two_panels(&["--panel-title=Return", "--panel-title="]));
    assert_eq!(texts(&svg, "legend"), ["DQN", "ppo_lr0.0003", "ppo_lr0.003"]);
    assert_eq!(texts(&svg, "panel-title"), ["(a) Return", "(b)"]);
}

#[test]
fn tags_that_share_a_panel_have_entries_of_their_own() {
    let flags = [
        "--run=optim=",
        "--group=hparam:optim.name",
        "--panel=train/loss_epoch,val/loss",
        "--panel=train/loss_step,val/acc",
        "--legend=train/loss_epoch=training",
        "--legend=train/loss_step=training",
        "--legend=val/loss=validation",
        "--legend=val/acc=validation",
        "--legend=optim.name=adam=Adam, lr=0.001",
        "--legend=optim.name=sgd=",
    ];
    let svg = svg(plot(&tracker("lightning-hydra"), &flags));
    assert_eq!(texts(&svg, "legend"), ["Adam, lr=0.001", "training", "validation"]);
}

#[test]
fn groups_of_unequal_size_say_so_in_the_legend_or_for_the_caption() {
    let runs = ["a_seed1", "a_seed2", "b_seed1", "b_seed2", "b_seed3"];
    let log = logs(runs.map(|run| (run.into(), [1.0, 2.0])));
    let flags = ["--group=seed", "--panel=y", "--without-notes"];
    assert_eq!(texts(&svg(plot(log.path(), &flags[..2])), "legend"), ["a (n = 2)", "b (n = 3)"]);
    let bare = Written::by(&mut plot(log.path(), &flags), "f.pdf");
    assert_eq!(
        bare.stderr,
        "for the caption: Mean of runs ± standard deviation. a: n = 2. b: n = 3.\n"
    );
    assert!(!bare.text_from("pdftotext FILE -").contains(['±', '=']));
}

#[test]
fn words_that_do_not_fit_are_reported() {
    let long = "word ".repeat(60);
    for flag in ["--title=", "--y-label=", "--legend=DQN="] {
        let written =
            Written::by(&mut two_panels(&["--size=one-column", &format!("{flag}{long}")]), "f.svg");
        assert_eq!(written.stderr.matches("was cut").count(), 1, "{flag}: {}", written.stderr);
    }
}

#[test]
fn the_name_of_a_single_run_heads_the_entries_of_its_parts() {
    let svg = svg(plot(&fixture("keras3-fit"), &["--panel=epoch_loss", "--legend=train=training"]));
    assert_eq!(texts(&svg, "legend"), ["keras3-fit", "training", "validation"]);
    let styles = |class| captured(&svg, &format!(r#"class="{class}" (.*?) (?:clip-path|d)="#));
    assert_eq!(styles("key"), styles("curve"));
}

#[test]
fn the_band_of_a_single_point_is_a_bar() {
    let log = logs([("a_seed1".into(), [1.0]), ("a_seed2".into(), [3.0])]);
    let flags = ["--group=seed", "--panel=y", "--band=range", "--y-limits=0:4", "--height=138"];
    // The frame's top is at 5, and it is 100 high.
    let bars = captured(&svg(plot(log.path(), &flags)), r#"class="band".* d="M[\d.]+ ([^"]*)"#);
    assert_eq!(bars, ["30.0h8V80.0h-8z"]);
}

#[test]
fn training_is_solid_and_validation_dashed_in_every_panel() {
    let tags = ["lr", "train/loss", "val/loss", "train/acc", "val/acc"];
    let log = tags.iter().fold(Log::new(0.0), |log, tag| log.values(tag, [1.0, 2.0]));
    let folder = tempfile::tempdir().unwrap();
    log.append_to(folder.path().join(FILE));
    let panels = ["--panel=lr", "--panel=train/loss,val/loss", "--panel=train/acc,val/acc"];
    let curves = captured(&svg(plot(folder.path(), &panels)), r#"(<path class="curve"[^>]*>)"#);
    let dashes = curves.iter().map(|curve| captured(curve, r#"dasharray="([^"]*)""#).concat());
    assert_eq!(Vec::from_iter(dashes), ["", "", "5 2", "", "5 2"]);
}

#[test]
fn a_figure_for_a_paper_has_no_lines_at_restarts() {
    let logs = scopeboard_tests::tracker("hf-trainer");
    let has_line = |flag| svg(plot(&logs, &[flag])).contains(r#"class="restart""#);
    assert_eq!([has_line("--tag=^train/loss$"), has_line("--panel=train/loss")], [true, false]);
}
