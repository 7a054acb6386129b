//! Reads a matrix that is stored as text, or as packed floats.

use rayon::prelude::*;

use super::files::NamedFile;
use crate::contents::{ValueError, Vectors};
use crate::source::read_range;

const MAX_NUMBERS: u64 = 1 << 28;
const MAX_POINTS: u64 = 1_000_000;
const MAX_DIMENSIONS: u64 = 1 << 16;
const MAX_TEXT_BYTES: u64 = 8 << 30;
const OVER_LIMIT: &str =
    "it is over the limit of 1 million points, 65,536 dimensions or 268 million numbers";
/// How much is read at a time, and how much of that one thread parses.
const BLOCK_BYTES: u64 = 16 << 20;
const PIECE_BYTES: usize = 256 << 10;

/// `shape` is what the configuration says. Text has a shape of its own.
pub(super) fn read(file: &NamedFile, shape: Option<[u64; 2]>) -> Result<Vectors, ValueError> {
    let head = read_range(&*file.file, 0..file.len.min(256))?;
    let is_text = !head.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let is_ascii = head.strip_prefix(BOM).unwrap_or(&head).is_ascii();
    match shape {
        Some(shape @ [rows, columns]) if !(is_text && is_ascii) => {
            if rows.checked_mul(columns).and_then(|count| count.checked_mul(4)) != Some(file.len) {
                let bytes = file.len;
                let cause = format!("its {bytes} bytes are not {rows} × {columns} 32-bit floats");
                return Err(file.invalid(cause));
            }
            packed(file, 0, shape, f32::from_le_bytes)
        }
        _ if is_text => text(file),
        _ => Err(file.invalid("it is not UTF-8 text, and a binary file needs a tensor_shape")),
    }
}

const BOM: &[u8] = "\u{feff}".as_bytes();

fn is_within_limits([rows, columns]: [u64; 2]) -> bool {
    rows <= MAX_POINTS && columns <= MAX_DIMENSIONS && rows * columns <= MAX_NUMBERS
}

pub(super) fn packed<const SIZE: usize>(
    file: &NamedFile,
    offset: u64,
    shape: [u64; 2],
    decode: impl Fn([u8; SIZE]) -> f32,
) -> Result<Vectors, ValueError> {
    if !is_within_limits(shape) {
        return Err(file.invalid(OVER_LIMIT));
    }
    let count = shape[0] * shape[1];
    let end = offset.saturating_add(count * SIZE as u64);
    let mut numbers = Vec::with_capacity(if end <= file.len { count as usize } else { 0 });
    for start in (offset..end).step_by(BLOCK_BYTES as usize).take_while(|_| end <= file.len) {
        let block = read_range(&*file.file, start..end.min(start + BLOCK_BYTES))?;
        numbers.extend(block.as_chunks().0.iter().map(|&bytes| decode(bytes)));
    }
    if numbers.len() as u64 != count {
        return Err(file.invalid("it ends before the embedding does"));
    }
    checked(file, numbers, shape[1] as usize)
}

fn checked(file: &NamedFile, numbers: Vec<f32>, dimensions: usize) -> Result<Vectors, ValueError> {
    if numbers.is_empty() {
        return Err(file.invalid("it holds no vector"));
    }
    match numbers.par_iter().position_first(|number| !number.is_finite()) {
        Some(at) => Err(file.invalid(format!("point {} holds {}", at / dimensions, numbers[at]))),
        None => Ok(Vectors { dimensions, numbers }),
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn text(file: &NamedFile) -> Result<Vectors, ValueError> {
    if file.len > MAX_TEXT_BYTES {
        return Err(file.invalid("it is over the limit of 8 GiB"));
    }
    let (mut numbers, mut dimensions, mut lines, mut offset) = (Vec::new(), 0, 0, 0);
    while offset < file.len {
        let block = read_range(&*file.file, offset..file.len.min(offset + BLOCK_BYTES))?;
        let whole_lines = match block.iter().rposition(is_line_end) {
            _ if offset + block.len() as u64 == file.len => block.len(),
            Some(last) => last + 1,
            None if (block.len() as u64) < BLOCK_BYTES => return Err(file.invalid("it has shrunk")),
            None => return Err(file.invalid(OVER_LIMIT)),
        };
        let mut block = &block[..whole_lines];
        if offset == 0 {
            block = block.strip_prefix(BOM).unwrap_or(block);
        }
        offset += whole_lines as u64;
        if dimensions == 0 {
            let mut widths = block.split(is_line_end).map(|line| cells(line).count());
            dimensions = widths.find(|&width| width > 0).unwrap_or(0);
        }
        let parsed: Vec<_> = pieces(block).par_iter().map(|it| parse(it, dimensions)).collect();
        for piece in parsed {
            lines += piece.lines;
            if let Some(cause) = piece.mistake {
                return Err(file.invalid(format!("line {} {cause}", lines + 1)));
            }
            numbers.extend(piece.numbers);
        }
        if !is_within_limits([numbers.len() / dimensions.max(1), dimensions].map(|it| it as u64)) {
            return Err(file.invalid(OVER_LIMIT));
        }
    }
    checked(file, numbers, dimensions)
}

/// Splits `text` between lines.
fn pieces(mut text: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let line_end = text.iter().skip(PIECE_BYTES).position(is_line_end);
        let piece;
        (piece, text) = text.split_at(line_end.map_or(text.len(), |at| PIECE_BYTES + at + 1));
        pieces.push(piece);
    }
    pieces
}

fn cells(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|cell| !cell.is_empty())
}

#[derive(Default)]
struct Piece {
    numbers: Vec<f32>,
    /// How many lines have ended, up to any mistake.
    lines: usize,
    mistake: Option<String>,
}

fn parse(mut text: &[u8], dimensions: usize) -> Piece {
    let (mut piece, mut width) = (Piece::default(), 0);
    loop {
        match text.first() {
            Some(b'\t' | b' ') => text = &text[1..],
            end @ (None | Some(b'\n' | b'\r')) => {
                if width != 0 && width != dimensions {
                    let cause = format!("has {width} numbers, and the first has {dimensions}");
                    return Piece { mistake: Some(cause), ..piece };
                }
                let Some(end) = end else { return piece };
                piece.lines += usize::from(*end == b'\n');
                (text, width) = (&text[1..], 0);
            }
            Some(_) => match fast_float2::parse_partial(text) {
                Ok((number, length)) if text.get(length).is_none_or(u8::is_ascii_whitespace) => {
                    piece.numbers.push(number);
                    (text, width) = (&text[length..], width + 1);
                }
                _ => {
                    let cell = String::from_utf8_lossy(cells(text).next().unwrap_or_default());
                    let cause = format!(
                        "has `{cell:.40}`, which is no number. The file must hold only numbers, \
                         with tabs between them"
                    );
                    return Piece { mistake: Some(cause), ..piece };
                }
            },
        }
    }
}
