//! No payload makes the decoder panic, and the scalar fast path agrees with prost on all it takes.

#![no_main]

use scopeboard::ingest::decode::Decoder;

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    let (mut fast, mut general) = (Decoder::default(), Decoder::default());
    fast.add(0, payload);
    general.add_general(0, payload);
    assert_eq!(format!("{:?}", fast.finish()), format!("{:?}", general.finish()));
});
