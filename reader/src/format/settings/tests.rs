use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::testing::seeded;

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Json {
    let file = parse(&Path::new("/job").join(name), bytes.as_ref());
    file.problem.map_or(json!(file.settings), Json::from)
}

#[test]
fn yaml_values_get_the_types_that_python_gives_them() {
    let text = "lr: 1.0e-05\ndecay: 1e-4\nseed: 18446744073709551615\nsteps: 10_000\nema: yes\n\
        note: 'yes'\nid: '007'\nclip: .inf\nckpt: null\nout: ${name}/x\nversion: 1.2.3\n\
        entropy: 243799254704924441050048792905230269161\nmodel:\n  layers: [64, 32]\n";
    let expected = json!({
        "lr": 1e-5, "decay": 1e-4, "seed": u64::MAX, "steps": 10_000, "ema": true, "note": "yes",
        "id": "007", "clip": "Infinity", "ckpt": null, "out": "${name}/x", "version": "1.2.3",
        "entropy": "243799254704924441050048792905230269161", "model.layers": [64, 32],
    });
    assert_eq!(read("args.yaml", text), expected);
    assert_eq!(read("args.yaml", format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
    let utf16 =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(read("args.yaml", utf16), expected);
}

#[test]
fn python_objects_are_read_as_plain_data() {
    let text = "args: &top !!python/object:argparse.Namespace\n  lr: 0.1\n  parent: *top\n\
        betas: &betas !!python/tuple [0.9, 0.99]\nagain: *betas\n\
        optimizer: !!python/name:torch.optim.adam.Adam ''\n\
        call: !!python/object/apply:os.getcwd []\nchild: {<<: *top, lr: 0.2}\n";
    let expected = json!({
        "args.lr": 0.1, "args.parent": null, "betas": [0.9, 0.99], "again": [0.9, 0.99],
        "optimizer": "torch.optim.adam.Adam", "call": [], "child.lr": 0.2, "child.parent": null,
    });
    assert_eq!(read("hparams.yaml", text), expected);
}

#[test]
fn json_may_hold_pythons_numbers_anywhere() {
    let text = r#"{"a": [1,Infinity, -Infinity], "b":NaN, "c": "say \": NaN", "d": 1e-08,
        "e": 243799254704924441050048792905230269161, "f": 0.12345678901234567890123}"#;
    let expected = json!({
        "a": [1, "Infinity", "-Infinity"], "b": "NaN", "c": "say \": NaN", "d": 1e-8,
        "e": "243799254704924441050048792905230269161", "f": 0.123_456_789_012_345_68,
    });
    assert_eq!(read("params.json", text), expected);
}

#[test]
fn text_holds_settings_as_json_or_as_cleanrls_table() {
    let settings = |text| {
        assert!(text::may_hold_settings(text));
        json!(text::parse("args/text_summary", text))
    };
    assert_eq!(settings("```json\n{\"a\": {\"b\": 1}}\n```"), json!({"args.a.b": 1}));
    assert_eq!(
        settings("|param|value|\n|-|-|\n|seed|1|\n|env|Pong-v5|\n|cuda|True|\n|kl|None|"),
        json!({"args.seed": 1, "args.env": "Pong-v5", "args.cuda": true, "args.kl": null})
    );
    assert_eq!(settings("{once upon a time}"), json!({}));
    assert!(!text::may_hold_settings("[1]") && !text::may_hold_settings("lr: 0.1"));
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let aliases: String =
        (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let nested: String = (1..99).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    let keys: String = (0..9000).map(|n| format!("\"{n}\": 1,")).collect();
    for (name, text, cause) in [
        ("args.yaml", "a: 1\nb: [1,\nc: }".into(), "at line 3"),
        ("args.yaml", "- 1".into(), "not names with values"),
        ("args.yaml", format!("a0: &a0 x\n{aliases}"), "aliases expand"),
        ("args.yaml", format!("a0: &a0 x\n{nested}"), "levels deep"),
        ("args.yaml", "- ".repeat(100_000), "levels deep"),
        ("args.yaml", " ".repeat(MAX_BYTES + 1), "1 MiB"),
        ("config.json", "{\n\"a\": 1,\n}".into(), "trailing comma at line 3"),
        ("config.json", format!("{{\"{}\": {{{keys} \"z\": 1}}}}", "k".repeat(9000)), "4 MiB"),
    ] {
        let problem = read(name, text);
        assert!(problem.as_str().is_some_and(|text| text.contains(cause)), "{cause}: {problem}");
    }
    assert!(read("args.yaml", b"name: caf\xe9").as_str().unwrap().contains("not UTF-8"));
    assert_eq!([read("args.yaml", ""), read("config.json", "\n")], [json!({}), json!({})]);
}

fn document() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        prop::num::f64::NORMAL.prop_map(Json::from),
        "[ -~é]{0,8}|NaN|Infinity|yes|1e3".prop_map(Json::from),
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::btree_map("[a-z]{1,3}", inner, 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn both_parsers_give_back_any_json_document(value in document()) {
        let text = format!("{:#}", json!({"nan": "?", "value": value}));
        prop_assert_eq!(&yaml::parse(&text).unwrap()["value"], &value);
        prop_assert_eq!(&python_json::parse(&text.replacen("\"?\"", "NaN", 1)).unwrap()["value"], &value);
    }

    #[test]
    fn any_text_gives_settings_or_a_problem(text in r##"([-:,\[\]{}&*!|>?'"#a1 \n]|<<|!!python/){0,40}"##) {
        for name in ["args.yaml", "config.json", ".hydra/overrides.yaml"] {
            let file = parse(Path::new(name), text.as_bytes());
            prop_assert!(file.problem.is_none() || file.settings.is_empty());
        }
    }
}
