//! No file makes the record reader panic, stall, or lose track of a byte.

#![no_main]

use scopeboard_writer::record::{self, FOOTER, HEADER, Next, RecordReader, masked_crc};

// Random bytes would never pass a checksum, so the input is a recipe for a file.
libfuzzer_sys::fuzz_target!(|pieces: Vec<(u8, u16, &[u8])>| {
    let mut file = Vec::new();
    for (kind, number, bytes) in pieces {
        match kind % 6 {
            0 => record::append(&mut file, bytes),
            1 => file.extend(bytes),
            2 => file.resize(file.len() + usize::from(number), 0),
            3 => file.truncate(file.len().saturating_sub(number.into())),
            4 => {
                let length = (u64::from(number) << (kind / 6)).to_le_bytes();
                file.extend(length.into_iter().chain(masked_crc(&length).to_le_bytes()));
            }
            _ => {
                let inner = file.split_off(file.len().saturating_sub(number.into()));
                record::append(&mut file, &inner);
            }
        }
    }

    let len = file.len() as u64;
    let mut reader = RecordReader::new(file.as_slice(), 0..len);
    let mut position = 0;
    loop {
        match reader.read().unwrap() {
            Next::Record { offset, payload } => {
                let mut framed = Vec::new();
                record::append(&mut framed, payload);
                assert!(offset == position && file[offset as usize..].starts_with(&framed));
                position += (HEADER + payload.len() + FOOTER) as u64;
            }
            Next::Damage(damage) => {
                assert!(damage.offset == position && damage.bytes > 0);
                position += damage.bytes;
            }
            Next::End { resume, damage } => {
                assert_eq!(resume, position);
                assert!(
                    damage.is_none_or(|tail| tail.offset == resume && resume + tail.bytes <= len)
                );
                break;
            }
        }
    }
});
