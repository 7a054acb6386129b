//! The checksum of records: a masked (rotated and offset) CRC-32C.

#[inline]
pub fn masked_crc(bytes: &[u8]) -> u32 {
    crc(bytes).rotate_right(15).wrapping_add(0xA282_EAD8)
}

#[inline]
fn crc(bytes: &[u8]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if bytes.len() < 256 && is_x86_feature_detected!("sse4.2") {
        // SAFETY: the processor has SSE 4.2, as just checked.
        return unsafe { short_crc(bytes) };
    }
    crc32c::crc32c(bytes)
}

/// A fast path for short input. The library aligns and splits its input, which for a scalar's
/// record takes longer than the checksum itself.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "sse4.2")]
fn short_crc(bytes: &[u8]) -> u32 {
    use std::arch::x86_64::{_mm_crc32_u8, _mm_crc32_u64};

    let (words, rest) = bytes.as_chunks();
    let mut crc = u32::MAX;
    for &word in words {
        crc = _mm_crc32_u64(crc.into(), u64::from_le_bytes(word)) as u32;
    }
    for &byte in rest {
        crc = _mm_crc32_u8(crc, byte);
    }
    !crc
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_agrees_with_the_library() {
        let bytes: Vec<u8> = (0..300u32).map(|i| (i * 167 + 13) as u8).collect();
        for start in 0..bytes.len() {
            assert_eq!(super::crc(&bytes[start..]), crc32c::crc32c(&bytes[start..]));
        }
    }
}
