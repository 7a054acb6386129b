//! Prints arrays in NumPy's style.

use std::fmt;

use super::{Array, Buffer};

/// Larger arrays show only the first and last elements of each axis.
const MAX_PRINTED_ELEMENTS: usize = 1000;
const END_ITEMS: usize = 3;

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.len() == 0 { f.write_str("[]") } else { self.write_block(f, 0, 0) }
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({self}, shape={}, dtype={})", self.static_shape(), self.dtype())
    }
}

impl Array {
    /// Writes sub-array number `block` of the sub-arrays that span the axes from `axis` on.
    fn write_block(&self, f: &mut fmt::Formatter<'_>, axis: usize, block: usize) -> fmt::Result {
        let Some(&size) = self.sizes.get(axis) else { return self.write_element(f, block) };
        let separator = match self.sizes.len() - axis - 1 {
            0 => " ".to_owned(),
            inner_axes => "\n".repeat(inner_axes) + &" ".repeat(axis + 1),
        };
        let elided = self.len() > MAX_PRINTED_ELEMENTS && size > 2 * END_ITEMS;
        let (head, tail) = if elided { (END_ITEMS, size - END_ITEMS) } else { (size, size) };
        f.write_str("[")?;
        for index in (0..head).chain(tail..size) {
            if index == tail {
                write!(f, "{separator}...")?;
            }
            if index > 0 {
                f.write_str(&separator)?;
            }
            self.write_block(f, axis + 1, block * size + index)?;
        }
        f.write_str("]")
    }

    fn write_element(&self, f: &mut fmt::Formatter<'_>, index: usize) -> fmt::Result {
        match self.buffer() {
            Buffer::F32(values) => write_float(f, values[index]),
            Buffer::F64(values) => write_float(f, values[index]),
            Buffer::I32(values) => fmt::Display::fmt(&values[index], f),
            Buffer::I64(values) => fmt::Display::fmt(&values[index], f),
            Buffer::Bool(values) => write!(f, "{}", values[index]),
            Buffer::String(values) => match str::from_utf8(&values[index]) {
                Ok(text) if self.sizes.is_empty() => f.write_str(text),
                Ok(text) => write!(f, "{text:?}"),
                Err(_) => write!(f, "b\"{}\"", values[index].escape_ascii()),
            },
        }
    }
}

/// The shortest digits that read back exactly, unless the format asks for a precision.
fn write_float(f: &mut fmt::Formatter<'_>, value: impl fmt::Display + fmt::Debug) -> fmt::Result {
    match f.precision() {
        Some(_) => fmt::Display::fmt(&value, f),
        None => f.pad(format!("{value:?}").trim_end_matches(".0")),
    }
}
