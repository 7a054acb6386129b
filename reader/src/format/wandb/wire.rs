//! Reads protobuf's fields in place. A log is mostly rows, and prost would copy every key and value.

/// Why a record with a valid checksum cannot be used.
pub(super) type Malformed = &'static str;

pub(super) const NOT_A_RECORD: Malformed = "a record is not one of W&B's";

#[derive(Clone, Copy)]
pub(super) enum Field<'a> {
    Varint(u64),
    Double(f64),
    Bytes(&'a [u8]),
    Other,
}

/// The fields of a message, each with its number. It ends after an error.
#[derive(Clone)]
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u64, Field<'a>), Malformed>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0.is_empty() {
            return None;
        }
        let field = take_field(&mut self.0);
        if field.is_none() {
            self.0 = &[];
        }
        Some(field.ok_or(NOT_A_RECORD))
    }
}

impl<'a> Fields<'a> {
    /// The strings or messages in the repeated field `wanted`.
    #[inline]
    pub fn repeated(self, wanted: u64) -> impl Iterator<Item = Result<&'a [u8], Malformed>> {
        self.filter_map(move |field| match field {
            Ok((number, Field::Bytes(bytes))) if number == wanted => Some(Ok(bytes)),
            Ok(_) => None,
            Err(cause) => Some(Err(cause)),
        })
    }
}

#[inline]
pub(super) fn text(bytes: &[u8]) -> Result<&str, Malformed> {
    str::from_utf8(bytes).map_err(|_| NOT_A_RECORD)
}

#[inline(always)]
fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<(u64, Field<'a>)> {
    let key = take_varint(bytes)?;
    let field = match key & 7 {
        0 => Field::Varint(take_varint(bytes)?),
        1 => Field::Double(f64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?)),
        2 => {
            let length = usize::try_from(take_varint(bytes)?).ok()?;
            Field::Bytes(bytes.split_off(..length)?)
        }
        5 => bytes.split_off(..4).map(|_| Field::Other)?,
        _ => return None,
    };
    Some((key >> 3, field))
}

#[inline(always)]
fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let (number, rest) = match **bytes {
        [low @ ..0x80, ref rest @ ..] => (low.into(), rest),
        [low, high @ ..0x80, ref rest @ ..] => (u64::from(low & 0x7f) | u64::from(high) << 7, rest),
        _ => long_varint(bytes)?,
    };
    *bytes = rest;
    Some(number)
}

#[inline(never)]
fn long_varint(mut bytes: &[u8]) -> Option<(u64, &[u8])> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some((number, bytes));
        }
    }
    None
}
