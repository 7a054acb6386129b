//! No file makes a model format panic or hang. The first bytes choose the format, and a file that
//! no format knows by its bytes is read as ONNX.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| scopeboard_fuzz::open("model.onnx", bytes.to_vec()));
