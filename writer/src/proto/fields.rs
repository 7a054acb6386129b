//! Reads single fields of an encoded message without decoding the rest.

use std::iter;

use prost::DecodeError;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

/// The content of each length-delimited field `number` of an encoded message, one at a time.
/// It ends after an error.
pub fn fields(mut message: &[u8], number: u32) -> impl Iterator<Item = Result<&[u8], DecodeError>> {
    let mut take_field = move || {
        let mut rest = std::mem::take(&mut message);
        while !rest.is_empty() {
            let (found, wire_type) = decode_key(&mut rest)?;
            let mut field = rest;
            skip_field(wire_type, found, &mut rest, DecodeContext::default())?;
            if found == number && wire_type == WireType::LengthDelimited {
                let length = decode_varint(&mut field)?;
                message = rest;
                return Ok(Some(&field[..length as usize]));
            }
        }
        Ok(None)
    };
    iter::from_fn(move || take_field().transpose())
}
