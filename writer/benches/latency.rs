//! How long an event takes to reach the file when nothing flushes it.

use std::time::{Duration, Instant};
use std::{fs, thread};

use scopeboard_writer::FileWriter;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let logdir = tempfile::tempdir()?;
    let writer = FileWriter::new(logdir.path())?;
    let size = || fs::metadata(writer.path()).map(|metadata| metadata.len());
    let mut delays = Vec::new();
    for step in 0..200 {
        let (before, start) = (size()?, Instant::now());
        writer.add_scalar("loss", 1.0, step)?;
        while size()? == before {
            thread::sleep(Duration::from_micros(100));
        }
        delays.push(start.elapsed());
    }
    delays.sort();
    println!("median {:.1?}, longest {:.1?}", delays[delays.len() / 2], delays[delays.len() - 1]);
    Ok(())
}
