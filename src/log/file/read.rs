//! From a file to its entries.

use std::{fmt, fs::File, io::BufReader, path::Path};

use serde::Deserialize;
use zstd::stream::raw::{DParameter, Decoder, InBuffer, Operation, OutBuffer};

use super::{
    ReadError,
    frame::{Frame, Frames, Kind, MOST_PLAIN_BYTES, too_large},
};
use crate::{log::Entry, value::MAX_DEPTH};

/// Bounds the memory that a file can make the decompressor take: 8 MiB.
const MOST_WINDOW_LOG: u32 = 23;

/// The end of a recording that was never finished, or was cut short. Everything before it is intact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TornTail {
    /// Where the intact part ends, in bytes from the start of the file.
    pub offset: u64,
    /// How many bytes of an incomplete write follow it.
    pub ignored_bytes: u64,
}

impl fmt::Display for TornTail {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the recording is unfinished or cut short at byte {}", self.offset)?;
        if self.ignored_bytes > 0 {
            write!(out, ", and {} bytes of an incomplete write follow", self.ignored_bytes)?;
        }
        out.write_str("; everything before that is intact")
    }
}

/// Hands each entry to `fold`, in order. An entry that `fold` refuses is damage.
pub(crate) fn read<E: ToString>(
    path: &Path,
    mut fold: impl FnMut(Entry) -> Result<(), E>,
) -> Result<Option<TornTail>, ReadError> {
    let file = File::open(path)?;
    let mut frames = Frames::open(BufReader::with_capacity(1 << 16, &file))?;
    let mut run = Run::new()?;
    while let Some(frame) = frames.next()? {
        if frame.kind == Kind::End {
            return Ok(None);
        }
        run.decode(&frame, |entry| fold(entry).map_err(|error| ReadError::at(frame.offset, error)))?;
    }
    let offset = frames.position.offset;
    Ok(Some(TornTail { offset, ignored_bytes: file.metadata()?.len().saturating_sub(offset) }))
}

/// Decodes the frames of a run, one after another.
struct Run {
    decoder: Decoder<'static>,
    plain: Vec<u8>,
}

impl Run {
    fn new() -> Result<Run, ReadError> {
        let mut decoder = Decoder::new()?;
        decoder.set_parameter(DParameter::WindowLogMax(MOST_WINDOW_LOG))?;
        Ok(Run { decoder, plain: Vec::new() })
    }

    fn decode(&mut self, frame: &Frame, mut each: impl FnMut(Entry) -> Result<(), ReadError>) -> Result<(), ReadError> {
        self.decompress(frame)?;
        let mut rest = self.plain.as_slice();
        while !rest.is_empty() {
            let mut input = rmp_serde::Deserializer::new(&mut rest);
            // A delta spends two levels on each of its value's.
            input.set_max_depth(3 * MAX_DEPTH);
            let entry = Entry::deserialize(&mut input);
            each(entry.map_err(|error| ReadError::at(frame.offset, format_args!("an entry is malformed: {error}")))?)?;
        }
        Ok(())
    }

    fn decompress(&mut self, frame: &Frame) -> Result<(), ReadError> {
        if frame.kind == Kind::Start {
            self.decoder.reinit()?;
        }
        self.plain.clear();
        let mut input = InBuffer::around(&frame.payload);
        loop {
            let length = self.plain.len();
            self.plain.reserve_exact(length.clamp(1 << 16, 4 << 20));
            self.decoder
                .run(&mut input, &mut OutBuffer::around_pos(&mut self.plain, length))
                .map_err(|error| ReadError::at(frame.offset, format_args!("a frame does not decompress: {error}")))?;
            if self.plain.len() > MOST_PLAIN_BYTES {
                return Err(too_large(frame.offset));
            }
            if input.pos() == frame.payload.len() && self.plain.len() < self.plain.capacity() {
                return Ok(());
            }
        }
    }
}
