//! Real logs that grow, are cut, rewritten and damaged; and rows that no client writes.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::Index;
use prost::encoding::{bytes, encode_varint};
use serde_json::json;

use super::verify::{decode, describe};
use super::*;
use crate::contents::{Contents, Status};
use crate::testing::{FakeSource, path, seeded};
use crate::types::{Kind, Step};

const WHOLE: Budget = Budget { threads: 1, bytes_per_thread: u64::MAX };
const LOG: &str = "run-20260101_000000-a/run-a.wandb";

fn fixture(client: &str, id: &str) -> Vec<u8> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/trackers/wandb");
    let runs = fs::read_dir(folder.join(client)).unwrap();
    runs.flatten()
        .find_map(|run| fs::read(run.path().join(format!("run-{id}.wandb"))).ok())
        .unwrap()
}

fn any_fixture() -> impl Strategy<Value = Vec<u8>> {
    let names = [("0.32", "all"), ("0.32-typed", "all"), ("0.12", "all"), ("0.12", "blocks")];
    prop::sample::select(names.to_vec()).prop_map(|(client, id)| fixture(client, id))
}

fn field(number: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoded = Vec::new();
    bytes::encode(number, &content.as_ref().to_vec(), &mut encoded);
    encoded
}

/// A message whose field `number` has an item for each key and JSON value.
fn items(number: u32, all: &[(&str, &str)]) -> Vec<u8> {
    let item = |(key, json): &(_, _)| field(number, [field(1, key), field(16, json)].concat());
    all.iter().flat_map(item).collect()
}

fn row(all: &[(&str, &str)]) -> Vec<u8> {
    field(2, items(1, all))
}

fn printed(text: &str) -> Vec<u8> {
    field(13, field(3, text))
}

fn file(records: &[Vec<u8>]) -> Vec<u8> {
    let mut file = b":W&B\xe1\xbe\0".to_vec();
    for record in records {
        let (mut rest, mut is_first) = (&record[..], true);
        while is_first || !rest.is_empty() {
            let Some(room) = (32768 - file.len() % 32768).checked_sub(7) else {
                file.push(0);
                continue;
            };
            let data = rest.split_off(..room.min(rest.len())).unwrap();
            let kind = [[3, 4], [2, 1]][usize::from(is_first)][usize::from(rest.is_empty())];
            file.extend(crc32fast::hash(&[&[kind], data].concat()).to_le_bytes());
            file.extend([&(data.len() as u16).to_le_bytes()[..], &[kind], data].concat());
            is_first = false;
        }
    }
    file
}

fn points(contents: &Contents, tag: &str) -> Vec<(i64, f64)> {
    let columns = contents.attempts.iter().filter_map(|attempt| attempt.scalars.get(tag));
    columns.flat_map(|column| column.iter()).map(|point| (point.step.0, point.value)).collect()
}

/// What the store would hold for a file. `None` if the file is no run.
struct Follower(Box<dyn Cursor>, Option<Contents>);

impl Follower {
    fn new() -> Self {
        Self(WandbFiles.cursor(), None)
    }

    fn read(&mut self, source: &FakeSource, budget: Budget) -> Option<String> {
        loop {
            for change in self.0.read(source, &path(LOG), budget).unwrap() {
                match change.edit {
                    Edit::Append(later) => self.1.get_or_insert_default().append(later),
                    Edit::Replace(contents) => self.1 = Some(contents),
                    _ => self.1 = None,
                }
            }
            if self.0.position().finished {
                return self.1.as_ref().map(describe);
            }
        }
    }
}

#[test]
fn every_client_describes_its_run_alike() {
    for client in ["0.10", "0.12", "0.15", "0.18", "0.32", "0.32-typed"] {
        let Contents { mut about, settings, status, .. } = decode(&fixture(client, "all"), WHOLE);
        // Old clients also copy this from a row, and it is in no series.
        about.summary.remove("list");
        let found = json!([about.id, about.name, about.group, about.labels, about.notes, status]);
        assert_eq!(found, json!(["all", "baseline", "g1", ["a", "b c"], "first try", "finished"]));
        assert_eq!(json!(about.summary), json!({"test/acc": 0.91, "best.epoch": 2}), "{client}");
        let axes = json!({"train.loss": "tokens", "train.lr": "tokens", "eval/loss": "epoch"});
        assert_eq!(json!(about.x_axes), axes, "{client}");
        let (seed, betas) = ((1_u64 << 63) + 1, [0.9, 0.95]);
        let config = json!({"lr": 0.002, "late": 1, "seed": seed, "optim.name": "adamw", "optim.betas": betas});
        assert_eq!(json!(settings), config, "{client}");
    }
}

#[test]
fn the_trainer_and_lightning_declare_their_real_steps() {
    let [trainer, lightning] =
        ["trainer", "lightning"].map(|id| decode(&fixture("trainers", id), WHOLE).about);
    assert_eq!(&*trainer.x_axes["eval/loss"], "train/global_step");
    assert_eq!(&*lightning.x_axes["val_loss"], "trainer/global_step");
    assert_eq!((trainer.total_steps, lightning.total_steps), (Some(Step(40)), None));
}

#[test]
fn a_log_that_grows_by_single_bytes_is_never_damaged() {
    let (log, source, mut follower) =
        (fixture("0.32", "failed"), FakeSource::default(), Follower::new());
    for byte in &log {
        source.append_bytes(LOG, &[*byte]);
        follower.read(&source, WHOLE);
        assert!(follower.1.iter().all(|run| run.damage.is_empty() && run.damaged_tail.is_none()));
    }
    assert_eq!(follower.read(&source, WHOLE), Some(describe(&decode(&log, WHOLE))));
    assert_eq!(follower.1.unwrap().status, Some(Status::Failed));
}

#[test]
fn a_record_may_end_anywhere_near_the_end_of_a_block() {
    for size in 32_735..32_765 {
        let log = file(&[field(99, vec![0; size]), row(&[("a", "1")]), row(&[("a", "2")])]);
        assert_eq!(points(&decode(&log, WHOLE), "a"), [(0, 1.0), (1, 2.0)]);
        verify_wandb(log, 32_760);
    }
}

#[test]
fn zeros_at_the_end_are_no_damage_and_other_bytes_are() {
    let log = fixture("0.32", "failed");
    let tail = |byte| decode(&[log.clone(), vec![byte; 40_000]].concat(), WHOLE).damaged_tail;
    assert_eq!(tail(0), None);
    assert_eq!(tail(9).map(|tail| (tail.offset, tail.bytes)), Some((log.len() as u64, 40_000)));
}

#[test]
fn a_malformed_record_costs_only_itself() {
    let mut huge_claim = vec![0x12];
    encode_varint(1 << 60, &mut huge_claim);
    let long_name = row(&[("n", &json!({"k".repeat(1100): 1}).to_string())]);
    let rows = [row(&[("a", "1")]), huge_claim, row(&[("a", "2")]), long_name, row(&[("a", "3")])];
    let contents = decode(&file(&rows), WHOLE);
    assert_eq!(points(&contents, "a"), [(0, 1.0), (1, 2.0), (2, 3.0)]);
    let causes: Vec<_> = contents.damage.iter().map(|damage| &*damage.cause).collect();
    assert_eq!(causes, ["a record is not one of W&B's", "a name is over the limit of 1,024 bytes"]);
}

#[test]
fn a_step_is_exact_and_one_that_goes_back_is_a_restart() {
    let at = |step| row(&[("_step", step), ("a", "1")]);
    let contents = decode(&file(&[at("9007199254740993"), at("5")]), WHOLE);
    assert_eq!(points(&contents, "a"), [((1 << 53) + 1, 1.0), (5, 1.0)]);
    assert_eq!(contents.attempts.len(), 2);
    assert!(contents.attempts[0].scalars["a"].first().wall_time.0.is_nan());
}

#[test]
fn a_name_wins_over_a_glob_and_a_long_glob_over_a_short_one() {
    let declare = |number, name, axis| field(12, [field(number, name), field(4, axis)].concat());
    let all = ["x", "y", "loss", "val/loss", "val/a.b"].map(|name| (name, "1"));
    let records =
        [declare(2, "val/*", "y"), row(&all), declare(1, "val/a\\.b", "z"), declare(2, "*", "x")];
    let axes = decode(&file(&records), WHOLE).about.x_axes;
    assert_eq!(json!(axes), json!({"y": "x", "loss": "x", "val/loss": "y", "val/a.b": "z"}));
    verify_wandb(file(&records), 1);
}

#[test]
fn statistics_never_mix_with_a_series_of_the_same_name() {
    let sample = field(7, items(3, &[("cpu", "50"), ("gpu", "60")]));
    let records = [row(&[("system/gpu", "1")]), sample, row(&[("system/cpu", "2")])];
    let contents = decode(&file(&records), WHOLE);
    let all = ["system/gpu", "system/cpu", "system/cpu (logged)"].map(|tag| points(&contents, tag));
    assert_eq!(all, [[(0, 1.0)], [(0, 50.0)], [(1, 2.0)]]);
    assert_eq!(json!(contents.about.sampled), json!(["system/cpu"]));
}

#[test]
fn a_setting_that_is_replaced_or_removed_loses_its_old_values() {
    let first =
        field(5, items(1, &[("optim", r#"{"momentum": 0.9}"#), ("optim2", "1"), ("old", "1")]));
    let second =
        field(5, [items(1, &[("optim", r#"{"eps": NaN}"#)]), items(2, &[("old", "")])].concat());
    let expected = json!({"optim.momentum": null, "optim.eps": "NaN", "optim2": 1, "old": null});
    assert_eq!(json!(decode(&file(&[first, second]), WHOLE).settings), expected);
}

#[test]
fn console_output_looks_as_it_did_on_a_terminal() {
    let cases = [
        ("\x1b[1;31mred\x1b[0m\r\nnext\n", "red\nnext"),
        ("\r 10%|#   |\r100%|####|\n", "100%|####|"),
        ("a long bar\r\x1b[Kshort", "short"),
        ("1/9\x08\x08\x089/9", "9/9"),
        ("\router 0\n\rinner 0\x1b[A\n\rinner 1\x1b[A\router 1\n", "outer 1\ninner 1"),
        (
            "\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\ \x1b[?25l█\x1b[999999999C\x1b[9999999B!",
            "link █!",
        ),
    ];
    for (output, shown) in cases {
        assert_eq!(console::render(output), format!("    {}", shown.replace('\n', "\n    ")));
    }
}

#[test]
fn the_pages_of_the_console_hold_each_line_once() {
    let lines = (0..2500).flat_map(|line| [printed(&line.to_string()), printed("\n")]);
    let (log, source) = (file(&Vec::from_iter(lines)), FakeSource::default());
    source.append_bytes(LOG, &log);
    let contents = decode(&log, Budget { threads: 2, bytes_per_thread: 5000 });
    let pages = &contents.attempts[0].items[&(Kind::Text, console::TAG.into())];
    assert_eq!(Vec::from_iter(pages.iter().map(|page| page.step)), [1, 2, 3].map(Step));
    let text = |page| match WandbFiles.read_value(&source, &path(LOG), page, &ValueKind::Text) {
        Ok(Value::Text(text)) => text.rows[0][0].clone() + "\n",
        other => panic!("{other:?}"),
    };
    let numbers =
        |text: &str| Vec::from_iter(text.lines().map(|line| line.trim().parse::<i32>().unwrap()));
    assert_eq!(numbers(&String::from_iter(pages.iter().map(text))), Vec::from_iter(0..2500));
}

#[test]
fn an_image_is_read_only_from_below_the_runs_folder() {
    let source = FakeSource::default();
    source.append("secret.png", "secret");
    source.append("run-20260101_000000-a/files/media/a.png", "image");
    let read = |file_name: &str| {
        let log =
            file(&[row(&[("a", &json!({"_type": "image-file", "path": file_name}).to_string())])]);
        let item = decode(&log, WHOLE).attempts[0].items[0][0];
        source.remove(LOG);
        source.append_bytes(LOG, &log);
        WandbFiles.read_value(&source, &path(LOG), &item, &ValueKind::Images)
    };
    assert!(matches!(read("media\\a.png"), Ok(Value::Samples(all)) if all == [b"image"]));
    for outside in ["../../secret.png", "..\\..\\secret.png", path("secret.png").to_str().unwrap()]
    {
        assert!(read(outside).unwrap_err().to_string().ends_with("outside the run's folder"));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_file_that_grows_is_cut_or_is_rewritten_shows_what_a_fresh_start_would(
        mut log in any_fixture(),
        changes in prop::collection::vec((any::<Index>(), 0..6u8, any::<u8>()), 1..7),
        threads in 1..4usize,
        bytes_per_thread in 500..50_000u64,
    ) {
        let (source, mut follower, mut len) = (FakeSource::default(), Follower::new(), 0);
        for (at, change, byte) in changes {
            let before = len;
            match change {
                0 => len = at.index(log.len()),
                1 => len = at.index(30),
                2 => *at.get_mut(&mut log) = byte,
                _ => len += at.index(log.len() - len + 1),
            }
            if change <= 2 {
                source.remove(LOG);
            }
            source.append_bytes(LOG, &log[if change <= 2 { 0 } else { before }..len]);
            let followed = follower.read(&source, Budget { threads, bytes_per_thread });
            prop_assert_eq!(followed, Follower::new().read(&source, WHOLE));
        }
    }

    #[test]
    fn damage_is_reported_and_costs_only_the_rows_that_it_touches(at in any::<Index>(), size in 1..300usize) {
        let mut log = fixture("0.12", "blocks");
        let intact = points(&decode(&log, WHOLE), "loss");
        let start = 7 + at.index(log.len() - 1000);
        log[start..start + size].iter_mut().for_each(|byte| *byte ^= 0x55);
        let contents = decode(&log, WHOLE);
        let left = points(&contents, "loss");
        prop_assert!(left.iter().all(|point| intact.contains(point)));
        // A row takes over 100 bytes.
        prop_assert!(left.len() + 2 + size / 100 >= intact.len());
        let covers = |damage: &crate::contents::Damage| {
            damage.offset < (start + size) as u64 && damage.offset + damage.bytes > start as u64
        };
        prop_assert!(contents.damage.iter().any(covers));
        verify_wandb(log, 9000);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_fast_path_agrees_with_the_general_one(
        rows in prop::collection::vec(prop::collection::vec((
            prop::collection::vec("a|b|_type|_step|_timestamp|_runtime|_wandb", 0..3),
            r#"[0-9]{1,25}|-?[0-9]\.[0-9]e-?[0-9]|NaN|-Infinity|true|"histogram"|\{"a":1\}"#,
        ), 0..4), 1..4),
    ) {
        let item = |(keys, json): &(Vec<String>, String)| {
            let keys = keys.iter().flat_map(|key| field(2, key));
            field(1, Vec::from_iter(keys.chain(field(16, json))))
        };
        let row = |items: &Vec<_>| field(2, Vec::from_iter(items.iter().flat_map(item)));
        verify_wandb(file(&Vec::from_iter(rows.iter().map(row))), 40);
    }
}
