//! No payload makes the decoder panic, and the scalar fast path agrees with prost on all it takes.

#![no_main]

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    let [fast, general] = scopeboard_reader::decode_both_ways(payload);
    assert_eq!(fast, general);
});
