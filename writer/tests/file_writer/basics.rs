//! Files, threads and errors.

use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use prost::Message;
use scopeboard_writer::proto::{MetaGraphDef, Payload, SessionLog, Summary, SummaryValue, What};
use scopeboard_writer::{Error, FileWriter, GraphSource};
use tempfile::tempdir;

use crate::support::events;

fn summary(tag: &str, value: f32) -> Summary {
    let payload = Some(Payload::SimpleValue(value));
    Summary { value: vec![SummaryValue { tag: tag.into(), payload, ..Default::default() }] }
}

struct Encoded(Result<&'static [u8], &'static str>);

impl GraphSource for Encoded {
    fn encode_graph_def(&self) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
        Ok(self.0?.to_vec())
    }
}

#[test]
fn creates_its_folder_and_flushes_when_dropped() {
    let temp = tempdir().unwrap();
    let writer = FileWriter::with_graph(temp.path().join("a/b"), &Encoded(Ok(b"graph"))).unwrap();
    writer.add_scalar("loss", 0.0, 3usize).unwrap();
    writer.add_summary(summary("accuracy", 0.5).encode_to_vec(), -4).unwrap();
    let path = writer.path().to_owned();
    drop(writer);

    assert!(path.file_name().unwrap().to_str().unwrap().starts_with("events.out.tfevents."));
    let found: Vec<_> = events(&path).into_iter().map(|e| (e.step, e.what.unwrap())).collect();
    let graph_def = b"graph".to_vec();
    let expected = [
        (0, What::FileVersion("brain.Event:2".into())),
        (0, What::GraphDef(graph_def.clone())),
        (0, What::MetaGraphDef(MetaGraphDef { graph_def }.encode_to_vec())),
        (3, What::Summary(summary("loss", 0.0))),
        (-4, What::Summary(summary("accuracy", 0.5))),
    ];
    assert_eq!(found, expected);
}

#[test]
fn an_event_reaches_the_file_without_a_flush() {
    let temp = tempdir().unwrap();
    let writer = FileWriter::new(temp.path()).unwrap();
    for step in 0..3 {
        writer.add_scalar("loss", 1.0, step).unwrap();
        let start = Instant::now();
        while events(writer.path()).len() < step + 2 {
            assert!(start.elapsed() < Duration::from_secs(30), "step {step} was never written");
            thread::sleep(Duration::from_millis(1));
        }
    }
}

#[test]
fn threads_share_a_writer() {
    let temp = tempdir().unwrap();
    let writer = &FileWriter::new(temp.path()).unwrap();
    let tags = ["a", "b", "c", "d"];
    thread::scope(|scope| {
        for tag in tags {
            scope.spawn(move || (0..2000).for_each(|i| writer.add_scalar(tag, 1, i).unwrap()));
        }
    });
    writer.flush().unwrap();
    let events = events(writer.path());
    for tag in tags {
        let what = Some(What::Summary(summary(tag, 1.0)));
        assert!(events.iter().filter(|e| e.what == what).map(|e| e.step).eq(0..2000));
    }
}

#[test]
fn writers_in_one_folder_get_their_own_files() {
    let temp = tempdir().unwrap();
    let [first, second] = [(); 2].map(|()| FileWriter::new(temp.path()).unwrap());
    assert_ne!(first.path(), second.path());
}

#[test]
fn errors_name_their_cause() {
    let temp = tempdir().unwrap();
    let file = temp.path().join("a-file");
    fs::write(&file, "").unwrap();
    let error = FileWriter::new(file.join("run")).unwrap_err();
    assert!(matches!(error, Error::Create { .. }) && error.to_string().contains("a-file"));

    let writer = FileWriter::new(temp.path()).unwrap();
    assert!(matches!(writer.add_scalar("x", 1, u64::MAX), Err(Error::StepOutOfRange)));
    assert!(matches!(writer.add_summary([0xFF], 0), Err(Error::InvalidSummary(_))));
    let error = writer.add_graph(&Encoded(Err("a bad shape"))).unwrap_err();
    assert_eq!(error.to_string(), "cannot export the graph: a bad shape");
    writer.flush().unwrap();
    assert_eq!(events(writer.path()).len(), 1);
}

#[test]
fn a_resumed_file_begins_with_a_session_start() {
    let temp = tempdir().unwrap();
    let writer = FileWriter::options().resume_at(60_usize).open(&temp).unwrap();
    let start = Some(What::SessionLog(SessionLog { status: SessionLog::START }));
    let found: Vec<_> = events(writer.path()).into_iter().map(|e| (e.step, e.what)).collect();
    assert_eq!(found[1..], [(60, start.clone()), (60, start)]);
    let refused = FileWriter::options().resume_at(u64::MAX).open(temp.path().join("never"));
    assert!(matches!(refused, Err(Error::StepOutOfRange)) && !temp.path().join("never").exists());
}

#[test]
fn takes_a_wall_time_and_a_file_suffix() {
    let temp = tempdir().unwrap();
    let writer = FileWriter::options().file_suffix(".eval").open(&temp).unwrap();
    let (epoch, offset) = (SystemTime::UNIX_EPOCH, Duration::from_millis(1500));
    for time in [epoch + offset, epoch, epoch - offset] {
        writer.add_scalar_at("loss", 1, 0, time).unwrap();
    }
    writer.flush().unwrap();
    assert_eq!(writer.path().extension().unwrap(), "eval");
    let times: Vec<_> = events(writer.path()).iter().map(|event| event.wall_time).collect();
    assert_eq!(times[1..], [1.5, 0.0, -1.5]);
}
