//! Tables that grow, are cut, rewritten and damaged; and datasets that look like them.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::contents::Contents;
use crate::format::{Budget, Edit};
use crate::source::{Entry, ReadAt, Source, Stamp};
use crate::testing::{FakeSource, path, seeded};

/// Counts the bytes that are read, and can make every file look as if it had just been written.
#[derive(Default)]
struct Disk {
    files: FakeSource,
    furthest: Arc<AtomicU64>,
    is_busy: bool,
}

struct Counted(Box<dyn ReadAt>, Arc<AtomicU64>);

impl Source for Disk {
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.files.list(folder)
    }

    fn stat(&self, file: &Path) -> io::Result<Stamp> {
        let stamp = self.files.stat(file)?;
        Ok(if self.is_busy {
            Stamp { exact: false, modified: SystemTime::now(), ..stamp }
        } else {
            stamp
        })
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(Counted(self.files.open(file)?, self.furthest.clone())))
    }
}

impl ReadAt for Counted {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.0.read_at(buffer, offset)?;
        self.1.fetch_max(offset + count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// What the store would hold for a file.
struct Follower(&'static str, Box<dyn Cursor>, Option<Contents>);

impl Follower {
    fn new(name: &'static str) -> Self {
        let is_state = name.ends_with("trainer_state.json");
        Self(name, if is_state { TrainerState.cursor() } else { Tables::Csv.cursor() }, None)
    }

    fn read(&mut self, disk: &Disk, bytes_per_thread: u64) -> Option<String> {
        loop {
            let budget = Budget { threads: 1, bytes_per_thread };
            for change in self.1.read(disk, &path(self.0), budget).unwrap() {
                match change.edit {
                    Edit::Append(later) => self.2.as_mut().unwrap().append(later),
                    Edit::Replace(contents) => self.2 = Some(contents),
                    _ => self.2 = None,
                }
            }
            if self.1.position().finished {
                return self.2.as_ref().map(describe);
            }
        }
    }
}

/// `TAG STEP=VALUE@TIME …` for each series, with `|` between attempts, and then the damage.
fn describe(contents: &Contents) -> String {
    let mut parts = Vec::new();
    for attempt in &contents.attempts {
        parts.extend((!parts.is_empty()).then(|| "|".to_owned()));
        for (tag, column) in BTreeMap::from_iter(&attempt.scalars) {
            parts.push(tag.to_string());
            parts.extend(column.iter().map(|point| {
                let time = point.wall_time.known().map(|time| format!("@{}", time.0));
                format!("{}={}{}", point.step.0, point.value, time.unwrap_or_default())
            }));
        }
    }
    parts.extend(contents.settings.iter().map(|(name, value)| format!("--{name}={value}")));
    let damage = contents.damage.iter().chain(&contents.damaged_tail);
    parts.extend(damage.map(|damage| format!("[{}]", damage.cause)));
    parts.join(" ")
}

fn read(name: &'static str, bytes: impl AsRef<[u8]>) -> Option<String> {
    let disk = Disk::default();
    disk.files.append_bytes(name, bytes.as_ref());
    Follower::new(name).read(&disk, u64::MAX)
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn a_file_from_a_spreadsheet_gives_the_same_points() {
    let plain = "step,loss\n999,0.5\n1000,1234.25\n";
    for bytes in [
        plain.into(),
        plain.replace('\n', "\r").into(),
        plain.trim_end().into(),
        utf16(&plain.replace(',', "\t"), u16::to_le_bytes),
        utf16(plain, u16::to_be_bytes),
        Vec::from("\u{feff}sep=;\r\nstep;loss\r\n999;0,5\r\n1.000;1.234,25\r\n"),
        Vec::from("Run 7, final;;\n;;\nstep;loss;\n999;50%;\n;;\n1 000;1 234,25;\n"),
        Vec::from("epoch,10\n\n\"step\",\"loss\"\n999,5.00E-01\n\"1,000\",\"1,234.25\"\n"),
        Vec::from(",step,loss\n0,999.0,0.5\n,step,loss\n1,1000.0,1234.25\n"),
        Vec::from("      step,      loss\n       999,       0.5\n      1000,   1234.25\n"),
    ] {
        let found = read("metrics.csv", &bytes);
        assert_eq!(found.as_deref(), Some("loss 999=0.5 1000=1234.25"), "{}", bytes.escape_ascii());
    }
}

#[test]
fn damage_costs_only_its_row_and_names_its_line() {
    let found =
        read("metrics.csv", "step,loss\r\n1,.5\r\n2\r\n3,\"0.\r\n4,x\r\n,9\r\n5.5,1\r\n6,.1\r\n7");
    let found = found.unwrap();
    let (points, damage) = found.split_once(" [").unwrap();
    assert_eq!(points, "loss 1=0.5 6=0.1");
    let causes = [
        "3 has 1 cells",
        "4 has an open quote",
        "5 has \"x\"",
        "6 has no step",
        "7 has 5.5",
        "9 is cut",
    ];
    assert!(causes.iter().all(|cause| damage.contains(&format!("line {cause}"))), "{damage}");

    for unclear in ["1,234", "6.176.003.217.697.140"] {
        let found = read("metrics.csv", format!("step;loss\n1;{unclear}\n2;7\n")).unwrap();
        assert!(found.starts_with("loss 2=7 [line 2") && found.contains("decimal mark"), "{found}");
    }
    let found = read("metrics.csv", "step,date,loss\n1,45352.4,x\n2,45352.5,1\n").unwrap();
    assert!(found.contains("line 2 has 45352.4") && found.contains("\"x\" in line 2"), "{found}");
    let long = "x".repeat(lines::MAX_LINE_BYTES + 1);
    let text = format!("{{\"step\":1,\"loss\":1}}\n{long}\n{{\"ste\n{{\"step\":2,\"loss\":NaN}}");
    let found = read("log.jsonl", text).unwrap();
    assert!(found.starts_with("loss 1=1 2=NaN [line 2 is longer than 4 MiB] [line 3 is not JSON"));
}

#[test]
fn steps_times_and_series_are_found_in_common_layouts() {
    for (name, text, expected) in [
        ("results.csv", "epoch,time,loss\n1,9.5,3\n", "loss 1=3 time 1=9.5"),
        ("progress.csv", "EpRewMean,TimestepsSoFar\n2,1024\n", "EpRewMean 1024=2"),
        ("progress.csv", "episodes,reward,steps\n1,2,30\n", "episodes 30=1 reward 30=2"),
        ("progress.csv", "kl,loss\n1,2\n3,4\n", "kl 0=1 1=3 loss 0=2 1=4"),
        ("any.log", "epoch,loss,val_loss\n0,1,NA\n1,2,3\n", "loss 0=1 1=2 val_loss 1=3"),
        ("metrics.csv", "step,loss\n1,1\n2,2\n3,3\n2,4\n", "loss 1=1 2=2 3=3 | loss 2=4"),
        ("metrics.csv", "step,loss,val\n5,1,\n0,,2\n6,3,\n1,,4\n", "loss 5=1 6=3 val 0=2 1=4"),
        (
            "metrics.csv",
            "epoch,step,loss\n0,1,9\n0,2,8\n1,1,7\n",
            "epoch 0=0 1=0 2=1 loss 0=9 1=8 2=7 step 0=1 1=2 2=1",
        ),
        ("metrics.csv", "step,split,loss\n1,train,2\n1,val,3\n", "loss 1=2 val/loss 1=3"),
        (
            "log.jsonl",
            "{\"it\":1,\"kind\":\"eval\",\"loss\":3,\"ppl\":4}\n{\"it\":2,\"kind\":\"train\",\"loss\":2}\n",
            "eval/loss 1=3 loss 2=2 ppl 1=4",
        ),
        ("log.jsonl", "{\"step\":1,\"score\":2}\n{\"step\":2,\"score\":3}\n", "score 1=2 2=3"),
        (
            "log.jsonl",
            "{\"step\":1,\"loss\":2}\n{\"step\":2,\"loss\":1,\"text\":\"a\"}\n",
            "loss 1=2 2=1",
        ),
        ("metrics.csv", "epochs,loss\n1,3\n2,4\n", "loss 1=3 2=4"),
        (
            "progress.csv",
            "time/total_timesteps,fps,time/total timesteps,eval\n8,1,,\n,,9,2\n16,3,,\n",
            "eval 9=2 fps 8=1 16=3",
        ),
        (
            "metrics.csv",
            "global_step,epoch,loss\n8,0,4\n9,0,3\n5,1,2\n",
            "epoch 8=0 9=0 loss 8=4 9=3 | epoch 5=1 loss 5=2",
        ),
        ("metrics.csv", "step,metric,value\n1,loss,2\n1,acc,3\n", "acc 1=3 loss 1=2"),
        ("metrics.csv", "step,loss,time\n1,2,2023-11-14 22:13:20\n", "loss 1=2@1700000000"),
        ("log.jsonl", "{\"iter\":1,\"ts\":1700000000500,\"loss\":2}\n", "loss 1=2@1700000000.5"),
        (
            "log.jsonl",
            "{\"lr\":0.1,\"steps\":9}\n{\"step\":1,\"loss\":2}\n{\"test_acc\":1}\n",
            "loss 1=2 test_acc 1=1 --lr=0.1 --steps=9",
        ),
    ] {
        assert_eq!(read(name, text).as_deref(), Some(expected), "{text}");
    }
}

#[test]
fn a_log_may_have_rows_that_are_longer_than_its_head() {
    let names = String::from_iter((0..2000).map(|index| format!("grad_{index},")));
    let text = format!("{names}step\n{}7\n", "1,".repeat(2000));
    assert!(read("version_0/metrics.csv", text).unwrap().starts_with("grad_0 7=1 "));
    let lengths = "1, ".repeat(9000);
    let text =
        format!("{{\"timers\": {{\"a\": 2, \"b\": [{lengths}1]}}, \"training_iteration\": 1}}\n");
    assert_eq!(read("result.json", text).unwrap(), "timers/a 1=2");
    for count in [100, 300] {
        let names = String::from_iter((0..count).map(|index| format!("trainer/QF{index} Loss,")));
        let text = format!("{names}Epoch\n{}7\n", "0.12345678901234567,".repeat(count));
        assert!(read("progress.csv", text).unwrap().starts_with("trainer/QF0 Loss 7="));
    }
}

#[test]
fn a_dataset_is_no_run_and_only_its_head_is_read_while_it_changes() {
    for (name, header, row) in [
        ("results.csv", "date,home,away,goals\n", "1872-11-30,Fife,Kent,N\n"),
        ("results.csv", "step,type,amount\n", "N,PAYMENT,9.5\n"),
        ("results.csv", "model,epoch,accuracy\n", "netN,N,0.5\n"),
        ("results.csv", "lr,epochs,loss\n", "0.1,N,0.5\n"),
        ("results.csv", "round,team,losses\n", "N,Fife,2\n"),
        ("results.csv", "iteration,latency,success\n", "N,9.5,True\n"),
        ("metrics.csv", "id,epoch,loss\n", "N,3,0.5\n"),
        ("metrics.csv", "episode,action,reward\n", "N,1,0.5\n"),
        ("metrics.csv", "", "pixelN,"),
        ("metrics.csv", "steps,acc_x,acc_y\n", "N,0.1,9.8\n"),
        ("results.csv", "frame,psnr,ssim\n", "N,31.5,0.9\n"),
        ("history.csv", "round,wins,losses\n", "N,3,2\n"),
        ("ping_log.csv", "step,packet_loss\n", "N,0.5\n"),
        ("losses.csv", "step,label,loss\n", "N,3,0.5\n"),
        ("losses.csv", "id,epoch,loss\n", "N,3,0.5\n"),
        ("data.csv", "epoch,x,y,loss\n", "N,1,2,3\n"),
        ("other.jsonl", "", "{\"step\": N, \"loss\": 1}\n"),
        ("log.jsonl", "", "{\"step\": N, \"prompt\": \"a\", \"reward\": 1}\n"),
        ("result.json", "{\"loss\": 1, \"epoch\": 1, \"images\": [", "{\"id\": N}, "),
        ("trainer_state.json", "[", "N, "),
    ] {
        let (disk, mut follower) = (Disk { is_busy: true, ..Disk::default() }, Follower::new(name));
        disk.files.append(name, header);
        for round in 0..2 {
            let rows = (0..2000).map(|at| row.replace("N,", &format!("{},", 2000 * round + at)));
            disk.files.append(name, &String::from_iter(rows));
            assert_eq!(follower.read(&disk, u64::MAX), None, "{name}: {header}{row}");
        }
        assert!(disk.furthest.load(Ordering::Relaxed) <= HEAD_BYTES, "{name}: {header}{row}");
    }
}

#[test]
fn a_short_table_that_compares_settings_is_no_run() {
    assert_eq!(read("results.csv", "lr,epoch,acc\n1,9,0.5\n2,9,0.6\n3,9,0.7\n"), None);
}

#[test]
fn a_last_line_without_an_end_waits_for_the_writer() {
    let mut disk = Disk { is_busy: true, ..Disk::default() };
    let mut follower = Follower::new("metrics.csv");
    disk.files.append("metrics.csv", "step,loss\n1,0.5\n2,0.1");
    assert_eq!(follower.read(&disk, u64::MAX).unwrap(), "loss 1=0.5");
    disk.files.append("metrics.csv", "25");
    disk.is_busy = false;
    assert_eq!(follower.read(&disk, u64::MAX).unwrap(), "loss 1=0.5 2=0.125");

    let at_block_end = format!("step,loss\n1,0.5{}\n2,0.1", " ".repeat(4096 - 21));
    assert!(read("metrics.csv", at_block_end).unwrap().starts_with("loss 1=0.5 [line 3 is cut"));
}

#[test]
fn a_cut_trainer_state_keeps_its_whole_entries() {
    let text = r#"{"global_step": 9, "log_history": [{"loss": NaN, "step": 1}, {"loss": 2, "st"#;
    let found = read("trainer_state.json", text).unwrap();
    assert!(found.starts_with("loss 1=NaN [it is not JSON"), "{found}");
}

fn any_table() -> impl Strategy<Value = Vec<u8>> {
    let csv = vec![
        "1,0,0.5\n",
        "2,0,0.25\r\n",
        "3,1,\n",
        "1,2,7\n",
        "4,1,\"0,5\"\r",
        "x\n",
        "\n",
        "5,\"\n",
        "step,acc,loss\n",
        "9,3,é\n",
        "5,0,2\n",
    ];
    let json = vec![
        "{\"step\":1,\"loss\":0.5}\n",
        "{\"step\":2,\"epoch\":0,\"loss\":NaN}\r\n",
        "{\"acc\":1}\n",
        "{\"step\":1,\"seed\":1,\"loss\":2,\"params\":{\"a\":1}}\n",
        "{\"step\":2,\"seed\":2,\"loss\":3,\"params\":{\"a\":2}}\n",
        "{\"step\":1,\"epoch\":1,\"loss\":1}\n",
        "{\"step\":3,\"time\":1700000000,\"a\":{\"b\":1}}",
        "{\n",
        "\n",
    ];
    let rows =
        |rows| prop::collection::vec(select(rows), 0..20).prop_map(|rows: Vec<&str>| rows.concat());
    let padding = select(vec![0, 700]).prop_map(|count| "0,0,1\n".repeat(count));
    let csv = (padding, rows(csv)).prop_map(|(pad, rows)| format!("step,epoch,loss\n{pad}{rows}"));
    (prop_oneof![csv, rows(json)], any::<bool>())
        .prop_map(|(text, wide)| if wide { utf16(&text, u16::to_le_bytes) } else { text.into() })
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_followed_file_shows_what_a_fresh_start_would(
        versions in prop::collection::vec((any_table(), any::<[Index; 4]>()), 1..3),
        budget in select(vec![700, 2000, u64::MAX]),
    ) {
        const NAME: &str = "version_0/metrics.csv";
        let (disk, mut follower) = (Disk::default(), Follower::new(NAME));
        for (bytes, cuts) in versions {
            disk.files.remove(NAME);
            let near_end = |cut: Index| bytes.len() - cut.index(bytes.len().min(300) + 1);
            let mut cuts = [&cuts.map(near_end)[..], &[0, bytes.len()]].concat();
            cuts.sort_unstable();
            for part in cuts.windows(2) {
                disk.files.append_bytes(NAME, &bytes[part[0]..part[1]]);
                prop_assert_eq!(follower.read(&disk, budget), read(NAME, &bytes[..part[1]]));
            }
        }
    }

    #[test]
    fn a_number_is_read_exactly_with_either_decimal_mark(value in any::<f64>()) {
        for text in [format!("{value}"), format!("{value:e}")] {
            prop_assert_eq!(cell::number(&text, '.'), Some(value));
            prop_assert_eq!(cell::number(&text.replace('.', ","), ','), Some(value));
        }
    }
}
