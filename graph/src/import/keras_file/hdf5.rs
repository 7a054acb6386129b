//! Lists the arrays in an HDF5 file that lies within a model's file, without reading their values.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use foldhash::HashSet;
use hdf5_reader::messages::HdfMessage;
use hdf5_reader::messages::layout::DataLayout;
use hdf5_reader::storage::{BlockCacheStorage, RangeRequestStorage};
use hdf5_reader::{ByteOrder, Dataset, Datatype, Hdf5File};

use crate::import::ModelFile;
use crate::ops::{DType, Encoding, Location, Shape, Weight};
use crate::{Error, MAX_DEPTH};

const BLOCK_BYTES: usize = 4096;
const CACHED_BLOCKS: usize = 1024;
/// The most that is read of a file's structure, and the most that is asked for at once.
const MAX_READ: u64 = 500_000_000;
const MAX_REQUEST: usize = 10_000_000;
const MAX_OBJECTS: usize = 200_000;

type Request = (Range<u64>, Sender<Vec<u8>>);

/// Each array is named by its path. `None` if the bytes at `range` are not valid HDF5.
pub(super) fn arrays(
    file: &dyn ModelFile,
    range: Range<u64>,
) -> Result<Option<Vec<Weight>>, Error> {
    // The HDF5 reader must own its source, and `file` is only lent. So the reader gets a thread, and
    // this thread makes its reads.
    let (requests, received) = channel::<Request>();
    let reader = std::thread::Builder::new().spawn(move || list(requests, range));
    let reader = reader.map_err(Error::Read)?;
    let mut total = 0;
    for (range, reply) in received {
        total += range.end - range.start;
        if total <= MAX_READ && range.end <= file.size() {
            reply.send(file.read(range).map_err(Error::Read)?.into()).ok();
        }
    }
    Ok(reader.join().ok().flatten())
}

fn list(requests: Sender<Request>, Range { start, end }: Range<u64>) -> Option<Vec<Weight>> {
    let read = move |offset: u64, length: usize| {
        let (reply, answer) = channel();
        let from = start.saturating_add(offset);
        let range = from..from.saturating_add(length as u64);
        let sent =
            (length <= MAX_REQUEST).then_some((range, reply)).map(|it| requests.send(it).ok());
        Ok(sent.and_then(|_| answer.recv().ok()).ok_or(io::Error::other("the read was refused"))?)
    };
    let source = Arc::new(RangeRequestStorage::new(end - start, read));
    let source = Arc::new(BlockCacheStorage::new(source, BLOCK_BYTES, CACHED_BLOCKS));
    let file = Hdf5File::from_storage(source).ok()?;
    let (mut arrays, mut seen) = (Vec::new(), HashSet::default());
    let mut pending = vec![(String::new(), file.root_group().ok()?)];
    while let Some((path, group)) = pending.pop() {
        let is_too_much = seen.len() + arrays.len() > MAX_OBJECTS || path.len() > 40 * MAX_DEPTH;
        if !seen.insert(group.address()) || is_too_much {
            return None;
        }
        let (groups, datasets) = group.members().ok()?;
        pending.extend(groups.into_iter().map(|it| (format!("{path}{}/", it.name()), it)));
        for dataset in datasets {
            let sizes = dataset.shape().iter().map(|&size| size.try_into().ok());
            arrays.push(Weight {
                // Some versions of Keras join names with a backslash on Windows.
                name: format!("{path}{}", dataset.name()).replace('\\', "/"),
                shape: Some(Shape::new(sizes.collect::<Option<_>>()?)),
                dtype: dtype(&dataset),
                location: location(&file, &dataset, start),
                ..Weight::default()
            });
        }
    }
    Some(arrays)
}

fn location(file: &Hdf5File, dataset: &Dataset, base: u64) -> Option<Location> {
    let header = file.get_or_parse_header(dataset.address()).ok()?;
    header.messages.iter().find_map(|message| {
        let HdfMessage::DataLayout(message) = message else { return None };
        let DataLayout::Contiguous { address, size } = message.layout else { return None };
        let start = base.checked_add(address)?;
        let bytes = start..start.checked_add(size)?;
        Some(Location { file: None, bytes, encoding: Encoding::LittleEndian })
    })
}

fn dtype(dataset: &Dataset) -> DType {
    use ByteOrder::LittleEndian;
    let (names, size) = match *dataset.dtype() {
        Datatype::FloatingPoint { size, byte_order: LittleEndian } => {
            (["", "float16", "float32", "float64"], size)
        }
        Datatype::FixedPoint { size, signed: true, byte_order: LittleEndian } => {
            (["int8", "int16", "int32", "int64"], size)
        }
        Datatype::FixedPoint { size, byte_order: LittleEndian, .. } => {
            (["uint8", "uint16", "uint32", "uint64"], size)
        }
        // HDF5 has no such type, so Keras stores its bytes and names it in an attribute.
        _ => {
            let name = dataset.attribute("dtype").and_then(|name| name.read_string());
            return if name.is_ok_and(|name| name == "bfloat16") { "bfloat16" } else { "" };
        }
    };
    [1, 2, 4, 8].iter().position(|&it| it == size).map_or("", |index| names[index])
}
