use std::fs;

use super::*;

/// Plots on a machine whose only fonts are in `fixtures/fonts/FOLDER`.
fn with_fonts(folder: &str, flags: &[&str], name: &str) -> Written {
    let fonts = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/fonts").join(folder);
    let log = logs([("запуск".into(), [1.0, 2.0])]);
    let config = log.path().join("fonts.conf");
    fs::write(&config, format!("<fontconfig><dir>{}</dir></fontconfig>", fonts.display())).unwrap();
    let flags = [&["--width=240", "--height=96"], flags].concat();
    Written::by(plot(log.path(), &flags).env("FONTCONFIG_FILE", config), name)
}

#[test]
fn a_machine_with_no_fonts_draws_latin_and_cyrillic() {
    assert_eq!(with_fonts("none", &[], "f.png").stderr, "");
    let pdf = with_fonts("none", &[], "f.pdf");
    assert_eq!(pdf.stderr, "");
    assert!(pdf.text_from("pdftotext FILE -").contains("запуск"));
}

#[test]
fn chinese_is_drawn_with_an_installed_font_beside_other_scripts() {
    let pdf = with_fonts("cjk", &["--title=学习率: first шаг"], "f.pdf");
    assert_eq!(pdf.stderr, "");
    assert!(pdf.text_from("pdftotext FILE -").contains("学习率: first шаг"));
    let fonts = captured(&pdf.text_from("pdffonts FILE"), r"\+(\S+) .* yes yes yes");
    assert_eq!(fonts, ["NotoSansCJKsc-Regular", "LiberationSans"]);

    // Boxes would all look the same.
    let png = |title| fs::read(&with_fonts("cjk", &[title], "f.png").path).unwrap();
    assert_ne!(png("--title=学"), png("--title=步"));
    let drawn = |title| with_fonts("cjk", &[title], "f.pdf").read_with("pdftoppm -r 96 -gray FILE");
    assert_ne!(drawn("--title=学"), drawn("--title=步"));
}

#[test]
fn a_missing_font_is_named() {
    for (fonts, file, title, missing, wanted) in [
        ("none", "f.pdf", "--title=学习率 ж", "“学习率”", "Noto Sans CJK"),
        ("none", "f.png", "--title=学习率", "“学习率”", "fonts-noto-cjk"),
        ("cjk", "f.pdf", "--title=学 ภา", "“ภา”", "Noto Sans Thai"),
    ] {
        let warning = with_fonts(fonts, &[title], file).stderr;
        assert!(warning.contains(missing) && warning.contains(wanted), "{warning}");
    }
    assert_eq!(with_fonts("none", &["--title=学"], "f.svg").stderr, "");
}

#[test]
fn a_script_that_joins_its_letters_keeps_its_glyphs_and_its_place_beside_another() {
    let pdf = with_fonts("devanagari", &["--title=fit हिन्दी हिन्दी end"], "f.pdf");
    let words = pdf.text_from("pdftotext -bbox FILE -");
    assert!(pdf.stderr.is_empty() && !words.contains('\u{fffd}') && words.contains('ह'), "{words}");
    let edge = |pattern| captured(&words, pattern)[0].parse::<f64>().unwrap();
    let (left, right) = (edge(r#"xMin="([\d.]+)".*>fit<"#), edge(r#"xMax="([\d.]+)".*>end<"#));
    assert!(right - left > 50.0 && ((left + right) / 2.0 - 90.0).abs() < 1.0, "{words}");
}
