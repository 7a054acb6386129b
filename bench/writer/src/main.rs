//! Compares the time to log a scalar with this project's writer and with tensorboard-rs.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use scopeboard_writer::{FileWriter, Image};
use tensorboard_rs::summary_writer::SummaryWriter;

const ROUNDS: usize = 5;
const SCALARS: usize = 500_000;
const TAGS: [&str; 4] =
    ["train/loss", "train/accuracy", "train/learning_rate", "train/gradient_norm"];

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The time spent in the calling thread, and the time until all events were in the file.
type Times = [Duration; 2];

fn time_scopeboard(logdir: &Path) -> Outcome<Times> {
    let (writer, start) = (FileWriter::new(logdir)?, Instant::now());
    for index in 0..SCALARS {
        writer.add_scalar(TAGS[index % TAGS.len()], index as f32, index / TAGS.len())?;
    }
    let called = start.elapsed();
    writer.close()?;
    Ok([called, start.elapsed()])
}

fn time_tensorboard_rs(logdir: &Path) -> Outcome<Times> {
    let (mut writer, start) = (SummaryWriter::new(logdir), Instant::now());
    for index in 0..SCALARS {
        writer.add_scalar(TAGS[index % TAGS.len()], index as f32, index / TAGS.len());
    }
    let called = start.elapsed();
    writer.flush();
    drop(writer);
    Ok([called, start.elapsed()])
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn compare_writers() -> Outcome<()> {
    let mut rounds = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (times, log) in rounds.iter_mut().zip([time_tensorboard_rs, time_scopeboard]) {
            times.push(log(tempfile::tempdir()?.path())?);
        }
    }
    println!("{:24}{:>16}{:>12}{:>8}", "ns for a scalar", "tensorboard-rs", "Scopeboard", "ratio");
    for (index, name) in ["in the calling thread", "sustained, to the file"].iter().enumerate() {
        let [peer, own] = rounds.each_ref().map(|times| {
            median(times.iter().map(|times| times[index]).collect()).as_nanos() as f64
                / SCALARS as f64
        });
        println!("{name:24}{peer:16.0}{own:12.0}{:8.1}", peer / own);
    }
    Ok(())
}

/// Calls that come one at a time, after a pause, as in a real training loop.
fn single_calls() -> Outcome<()> {
    let logdir = tempfile::tempdir()?;
    let writer = FileWriter::new(&logdir)?;
    let size = || fs::metadata(writer.path()).map(|metadata| metadata.len());
    let (mut calls, mut delays) = (Vec::new(), Vec::new());
    for step in 0..200 {
        let (before, start) = (size()?, Instant::now());
        writer.add_scalar("loss", 1.0, step)?;
        calls.push(start.elapsed());
        while size()? == before {
            thread::sleep(Duration::from_micros(100));
        }
        delays.push(start.elapsed());
    }
    let longest = delays.iter().copied().max().unwrap_or_default();
    println!(
        "a lone scalar: {:.1?}; in the file after {:.1?}, at most {longest:.1?}",
        median(calls),
        median(delays)
    );

    let values: Vec<f32> = (0..1_000_000).map(|index| (index as f32).sin().powi(3)).collect();
    let time = |log: &dyn Fn() -> scopeboard_writer::Result<()>| -> Outcome<Duration> {
        let once = |_| {
            let start = Instant::now();
            log().map(|()| start.elapsed())
        };
        Ok(median((0..ROUNDS).map(once).collect::<Result<_, _>>()?))
    };
    let image = Image::chw(&values[..3 * 224 * 224], [3, 224, 224]);
    println!(
        "a histogram of a million values: {:.1?}",
        time(&|| writer.add_histogram("h", &values, 0))?
    );
    println!("an RGB image of 224 by 224: {:.1?}", time(&|| writer.add_image("i", image, 0))?);
    Ok(())
}

fn main() -> Outcome<()> {
    compare_writers()?;
    single_calls()
}
