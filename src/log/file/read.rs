//! From a file to its entries.

use std::{
    collections::VecDeque,
    fmt,
    fs::File,
    io::BufReader,
    path::Path,
    thread::{self, ScopedJoinHandle},
};

use serde::{Deserialize, de::IgnoredAny};
use zstd::stream::raw::{DParameter, Decoder, InBuffer, Operation, OutBuffer};

use super::{
    ReadError,
    frame::{Frame, Frames, Kind, MOST_PLAIN_BYTES, too_large},
};
use crate::{log::Entry, value::MAX_DEPTH};

/// Bounds the memory that a file can make the decompressor take: 8 MiB.
const MOST_WINDOW_LOG: u32 = 23;
const RUNS_AHEAD: usize = 4;
const NIL: u8 = 0xc0;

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
    let mut fold_run = |run: Decoded| {
        run?.into_iter().try_for_each(|(offset, entry)| fold(entry).map_err(|error| ReadError::at(offset, error)))
    };
    // Other threads decode the runs ahead while this one folds. The last, which is all of a small file, needs none.
    let is_finished = thread::scope(|scope| {
        let (mut run, mut ahead) = (Vec::new(), VecDeque::<ScopedJoinHandle<Decoded>>::new());
        let wait = |run: ScopedJoinHandle<_>| run.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let ending = loop {
            match frames.next() {
                Ok(Some(frame)) if frame.kind != Kind::End => {
                    if frame.kind == Kind::Start && !run.is_empty() {
                        let whole = std::mem::take(&mut run);
                        ahead.push_back(thread::Builder::new().spawn_scoped(scope, move || decode(&whole))?);
                    }
                    run.push(frame);
                }
                ending => break ending,
            }
            ahead.drain(..ahead.len().saturating_sub(RUNS_AHEAD)).map(wait).try_for_each(&mut fold_run)?;
        };
        ahead.into_iter().map(wait).chain([decode(&run)]).try_for_each(&mut fold_run)?;
        ending.map(|end| end.is_some())
    })?;
    let (offset, length) = (frames.position.offset, file.metadata()?.len());
    Ok((!is_finished).then_some(TornTail { offset, ignored_bytes: length.saturating_sub(offset) }))
}

/// A run's entries, each with the offset of its frame.
type Decoded = Result<Vec<(u64, Entry)>, ReadError>;

fn decode(frames: &[Frame]) -> Decoded {
    let (mut stream, mut entries) = (Stream { decoder: Decoder::new()?, plain: Vec::new() }, Vec::new());
    stream.decoder.set_parameter(DParameter::WindowLogMax(MOST_WINDOW_LOG))?;
    for frame in frames {
        let malformed = |why: &dyn fmt::Display| ReadError::at(frame.offset, format!("an entry is malformed: {why}"));
        stream.decompress(frame)?;
        // The reader that copies nothing cannot say where it is, so a nil marks the end.
        stream.plain.push(NIL);
        let mut input = rmp_serde::Deserializer::from_read_ref(&stream.plain);
        // A delta spends two levels on each of its value's.
        input.set_max_depth(3 * MAX_DEPTH);
        while let Some(entry) = Option::deserialize(&mut input).map_err(|error| malformed(&error))? {
            entries.push((frame.offset, entry));
        }
        if IgnoredAny::deserialize(&mut input).is_ok() {
            return Err(malformed(&"it is nil"));
        }
    }
    Ok(entries)
}

/// The zstd stream of one run, and what its latest frame held.
struct Stream {
    decoder: Decoder<'static>,
    plain: Vec<u8>,
}

impl Stream {
    fn decompress(&mut self, frame: &Frame) -> Result<(), ReadError> {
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
