//! No JSON in a `.pt2` or `.keras` archive makes its format panic or hang. A changed archive fails
//! its checksum, so the `models` target seldom gets this far.

#![no_main]

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let is_export = json.starts_with(br#"{"graph_module""#);
    let [entry, marker] = match is_export {
        true => ["m/models/model.json", "m/archive_format"],
        false => ["config.json", "metadata.json"],
    };
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(marker, options).unwrap();
    archive.start_file(entry, options).unwrap();
    archive.write_all(json).unwrap();
    scopeboard_fuzz::open("model", archive.finish().unwrap().into_inner());
});
