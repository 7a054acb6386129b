use std::collections::BTreeSet;

use super::*;

#[test]
fn a_pdf_has_the_users_words_as_text_in_a_subset_font() {
    let flags = [
        "--title=Скорость (обучения) \\ 100% <fit>",
        "--x-label=Environment steps",
        "--y-label=Return",
        "--y-label=TD error",
        "--legend=ppo_lr0.003=PPO, α=3e-3",
    ];
    let pdf = Written::by(&mut two_panels(&flags), "f.pdf");
    assert_eq!(pdf.stderr, "");
    let text = pdf.text_from("pdftotext FILE -");
    for (words, count) in [
        ("Скорость (обучения) \\ 100% <fit>", 1),
        ("Environment steps", 2),
        ("Return", 1),
        ("TD error", 1),
        ("PPO, α=3e-3", 1),
        ("DQN", 1),
        ("Mean of 3 runs ± standard deviation.", 1),
    ] {
        assert_eq!(text.matches(words).count(), count, "{words} in {text}");
    }
    let fonts = pdf.text_from("pdffonts FILE");
    assert_eq!(
        captured(&fonts, r"\n[A-Z]{6}\+(\S+) .* yes yes yes"),
        ["LiberationSans"],
        "{fonts}"
    );
    assert!(pdf.len() < 25_000, "{} bytes", pdf.len());
}

#[test]
fn each_size_has_its_width_and_type_of_7_to_9_points() {
    for (size, points) in
        [("one-column", 234.0), ("two-column", 486.0), ("127mm", 360.0), ("397.485pt", 396.0)]
    {
        let pdf = Written::by(&mut two_panels(&["--title=T", "--size", size]), "f.pdf");
        let xml = pdf.text_from("pdftohtml -xml -stdout -i -noroundcoord -zoom 3 FILE");
        let numbers = |pattern| {
            Vec::from_iter(captured(&xml, pattern).iter().map(|n| n.parse::<f64>().unwrap() / 3.0))
        };
        assert!((numbers(r#"<page .* width="([\d.]+)""#)[0] - points).abs() < 0.5, "{size}: {xml}");
        let sizes = numbers(r#"<fontspec .* size="([\d.]+)""#);
        assert!(
            sizes.len() >= 3 && sizes.iter().all(|size| (7.0..=9.0).contains(size)),
            "{sizes:?}"
        );
    }
}

#[test]
fn a_rendered_pdf_has_its_line_where_the_values_are_and_within_the_frame() {
    // The line rises to twice the upper limit, so it leaves the frame half way.
    let log = logs([("a".into(), (0..=100).map(|step| step as f32))]);
    let flags = ["--size=one-column", "--y-limits=0:50", "--title=Room above"];
    let frame = captured(&svg(plot(log.path(), &flags)), r#"<clipPath id="plot"><rect ([^/]*)/"#);
    let frame: Vec<f64> =
        captured(&frame[0], r#""([\d.]+)""#).iter().map(|n| n.parse().unwrap()).collect();
    let [left, top, width, height] = frame[..] else { panic!("{frame:?}") };

    let ppm = Written::by(&mut plot(log.path(), &flags), "f.pdf").read_with("pdftoppm -r 96 FILE");
    assert!(ppm.starts_with(b"P6\n312 "));
    let pixels = ppm.splitn(4, |&byte| byte == b'\n').last().unwrap().chunks(3).enumerate();
    let blue = pixels.filter(|(_, rgb)| rgb[2].saturating_sub(rgb[0]) > 80);
    let places = blue.map(|(at, _)| ((at % 312) as f64 + 0.5, (at / 312) as f64 + 0.5));
    // Arrowheads mark the rest of the line, along the top.
    let line: Vec<_> = places.filter(|&(_, y)| y < top + height && (y - top).abs() > 5.0).collect();
    assert!(line.len() > 100);
    for (x, y) in line {
        let expected = left + width / 2.0 * (top + height - y) / height;
        assert!(y > top && (x - expected).abs() < 2.0, "({x}, {y})");
    }
}

#[test]
fn each_line_has_its_own_dashes_and_marker_in_every_panel() {
    let styles = |flags| {
        let svg = svg(two_panels(flags));
        let curves = captured(&svg, r#"<path class="curve" (.*) clip-path"#);
        assert_eq!(curves[..3], curves[3..]);
        let distinct = |pattern| BTreeSet::from_iter(captured(&svg, pattern)).len();
        let is_grey = |color: &String| color[..2] == color[2..4] && color[..2] == color[4..];
        let greys =
            captured(&svg, r##"class="curve"[^#]*#(\w{6})"##).into_iter().filter(is_grey).count();
        (
            distinct(r#"class="curve".*"round"(.*) clip-path"#),
            distinct(r#"class="marker".* d="M[\d. ]+(.{9})"#),
            greys,
        )
    };
    assert_eq!(styles(&[]), (3, 3, 0));
    assert_eq!(styles(&["--lines=grey"]), (3, 3, 6));
    assert_eq!(styles(&["--lines=solid"]), (1, 0, 0));
}

#[test]
fn the_size_of_a_file_does_not_follow_the_number_of_points_or_runs() {
    let size = |runs: usize, points: usize| {
        let noise =
            |run: usize| (0..points).map(move |step| ((step * step + run) as f64).sin() as f32);
        let log = logs((0..runs).map(|run| (format!("run{run}"), noise(run))));
        Written::by(&mut plot(log.path(), &["--size=one-column"]), "f.svg").len()
    };
    assert!(size(1, 50_000) < 35_000);
    assert!(size(100, 1_500) < 800_000);
}

#[test]
fn a_png_for_print_states_its_resolution() {
    let png =
        Written::by(&mut plot(&fixture("sb3"), &["--panel=time/fps", "--height=96"]), "f.png");
    let bytes = std::fs::read(&png.path).unwrap();
    assert_eq!(bytes[16..20], 975u32.to_be_bytes());
    let per_metre = [&b"pHYs"[..], &11811u32.to_be_bytes()].concat();
    assert!(bytes.windows(8).any(|window| window == per_metre));
}
