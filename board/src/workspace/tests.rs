use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scopeboard_reader::Logdir;
use serde_json::{Value, json};

use super::Error;
use super::disk::Replacement;
use super::document::Document;
use super::edit::Edit;
use super::location::file_name;

/// One workspace in each of TOML's styles, with the comments `# c1` to `# c9`.
const STYLES: [&str; 3] = [
    "# c1\nversion = 1 # c2\nown = [1, 2]\n\n# c3\n[trials.a] # c4\n# c5\nname = 'x' # c6\n\
     labels = [\n  'p', # c7\n  'q',\n]\n\n[views.a]\n# c8\nname = 'y'\n# c9",
    "# c1\nversion = 1 # c2\nown = [1, 2]\n# c3\ntrials.a.name = 'x' # c4\n# c5\n\
     trials.a.labels = ['p', # c6\n'q' # c7\n]\n# c8\nviews.a.name = 'y' # c9\n",
    "# c1\nversion = 1 # c2\nown = [1, 2]\n# c3\nviews = { a = { name = 'y' } } # c4\n\
     [trials] # c5\n# c6\na = { name = 'x', labels = ['p', # c7\n'q'] } # c8\n# c9\n",
];

fn edit(path: &[&str], value: Value) -> Edit {
    Edit { path: path.iter().map(|&key| key.into()).collect(), value }
}

fn edited(text: &str, edits: &[Edit]) -> Result<(Vec<Edit>, String), Error> {
    Document::parse(Some(text))?.edited(edits, &[])
}

/// The document as serde reads it. A trial with no keys is as good as none.
fn data(text: &str) -> Value {
    let mut all: Value = toml_edit::de::from_str(text).unwrap();
    for section in ["trials", "views"] {
        all.as_object_mut().unwrap().entry(section).or_insert(json!({}));
    }
    all["trials"].as_object_mut().unwrap().retain(|_, entry| *entry != json!({}));
    all
}

fn any_edit() -> impl Strategy<Value = Edit> {
    let id = || prop::sample::select(vec!["a", "b", ".", "x/y.z \"q\"\n# =", "views", ""]);
    let text = || "[a-z#\"'\\\\\r\n\t\u{7f}é漢 ]{0,6}".prop_map(Value::from);
    let or_null = |value: BoxedStrategy<Value>| prop::option::of(value).prop_map(Value::from);
    let list = prop::collection::vec(text(), 0..3).prop_map(Value::from);
    let view = prop::collection::vec((id(), text()), 0..3).prop_map(Value::from_iter);
    prop_oneof![
        (id(), or_null(text().boxed())).prop_map(|(id, to)| edit(&["trials", id, "note"], to)),
        (id(), or_null(list.boxed())).prop_map(|(id, to)| edit(&["trials", id, "labels"], to)),
        id().prop_map(|id| edit(&["trials", id, "name"], Value::Null)),
        id().prop_map(|id| edit(&["trials", id], Value::Null)),
        (id(), or_null(view.boxed())).prop_map(|(id, to)| edit(&["views", id], to)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn edits_change_only_their_keys_keep_every_comment_and_can_be_undone(
        original in prop::sample::select(&STYLES[..]),
        edits in prop::collection::vec(any_edit(), 1..6),
    ) {
        let mut expected = data(original);
        for Edit { path, value } in &edits {
            let (last, above) = path.split_last().unwrap();
            let table = above.iter().fold(&mut expected, |table, key| &mut table[key]);
            table[last] = value.clone();
            table.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        }
        expected["trials"].as_object_mut().unwrap().retain(|_, entry| *entry != json!({}));

        let (undo, text) = edited(original, &edits).unwrap();
        prop_assert_eq!(data(&text), expected, "{}", text);
        let (_, undone) = edited(&text, &undo).unwrap();
        prop_assert_eq!(data(&undone), data(original), "{}", undone);
        for comment in (1..=9).map(|number| format!("# c{number}\n")) {
            prop_assert_eq!((undone.clone() + "\n").matches(&comment).count(), 1, "{}", undone);
        }
    }

    #[test]
    fn no_text_causes_a_panic(style in prop::sample::select(&STYLES[..]), at in 0..120usize, cut in 0..9usize, added in "[\\[\\]{}=\"'.,#\n\ré0]{0,3}") {
        let text = format!("{}{added}{}", &style[..at], &style[at + cut..]);
        if let Err(error) = Document::parse(Some(&text)) {
            let message = error.to_string();
            prop_assert!(message.starts_with("line ") || message.contains("newer"), "{}", message);
        } else {
            let _ = edited(&text, &[edit(&["trials", "a", "star"], json!(true))]);
        }
    }
}

#[test]
fn an_edit_leaves_the_other_bytes_as_they_are() {
    for style in STYLES {
        let style = format!("{}\n", style.trim_end());
        for original in [style.clone(), format!("\u{feff}{}", style.replace('\n', "\r\n"))] {
            let rename = edit(&["trials", "a", "name"], json!("new"));
            assert_eq!(edited(&original, &[rename]).unwrap().1, original.replace("'x'", "\"new\""));
        }
    }
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let deep = format!("version = 1\na = {}", "[".repeat(100_000));
    for (text, start) in [
        ("version = 1\n\n[trials.a\n", "line 3: "),
        ("version = 1\n[trials.a]\nstar = true\nstar = false\n", "line 4: duplicate key"),
        ("version = 1\n[trials.a]\nstar = 'yes'\n", "line 3: invalid type"),
        ("version = 1\r\n[trials.a]\r\ncolor = 'red\"/>'\r\n", "line 3: a colour must"),
        ("version = 1\n[trials.a]\nname = ' '\n", "line 3: a name must"),
        ("# Mine\nversion = '1'\n", "line 2: the version must"),
        ("[project]\nname = 'other'\n", "line 1: a workspace must begin with `version = 1`"),
        ("version = 2\ntrials = 5\n", "the file is of version 2"),
        (&deep, "line 2: "),
    ] {
        let message = Document::parse(Some(text)).err().unwrap().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn an_edit_that_would_break_the_file_is_refused() {
    for bad in [
        edit(&["version"], json!(2)),
        edit(&["trials"], Value::Null),
        edit(&["own", "a"], json!(1)),
        edit(&["trials", "a", "color"], json!("red")),
        edit(&["trials", "a", "labels"], json!([null])),
        edit(&["views", "a", "smoothing"], json!([0.5])),
    ] {
        let outcome = edited(STYLES[0], std::slice::from_ref(&bad));
        assert!(matches!(outcome, Err(Error::InvalidEdit(_))), "{bad:?}");
    }
}

#[test]
fn a_save_yields_to_an_editor_that_writes_during_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("w.toml");
    for before in [None, Some("read")] {
        let replacement = Replacement::begin(&path).unwrap();
        fs::write(&path, "by hand").unwrap();
        assert!(!replacement.commit("saved", before).unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), "by hand");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

/// The hash is from Python's `xxhash.xxh3_64_hexdigest(b":s3://bucket/my.logs")`.
#[test]
fn the_name_of_a_file_in_the_data_folder_never_changes() {
    let logdir = Logdir::new(["s3://bucket/my.logs/"]).unwrap();
    assert_eq!(file_name(&logdir), "my_logs-5c96f4316858a83b.toml");
}
