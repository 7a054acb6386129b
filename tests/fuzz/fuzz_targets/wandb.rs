//! No `.wandb` file makes the reader panic, and it reads the same however it is split.

#![no_main]

const BLOCK: usize = 32 << 10;
const HEADER: usize = 7;

/// Mutations would otherwise stop at the checksums.
fn repair_checksums(file: &mut [u8]) {
    for (index, block) in file.chunks_mut(BLOCK).enumerate() {
        let mut rest = block.get_mut(if index == 0 { HEADER } else { 0 }..).unwrap_or_default();
        while let Some(&[.., low, high, _]) = rest.first_chunk::<HEADER>()
            && let Some(chunk) =
                rest.split_off_mut(..HEADER + usize::from(u16::from_le_bytes([low, high])))
        {
            let sum = crc32fast::hash(&chunk[HEADER - 1..]);
            chunk[..4].copy_from_slice(&sum.to_le_bytes());
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut file = data.to_vec();
    if file.len() % 4 != 0 {
        repair_checksums(&mut file);
    }
    scopeboard_reader::verify_wandb(file, data.len() as u64 / 3 + 1);
});
