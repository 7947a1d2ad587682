//! Kubernetes' protobuf encoding of the built-in kinds, to and from their JSON form.

mod layout;
mod read;
#[cfg(test)]
mod tests;
pub(crate) mod wire;
mod write;

use wire::{Fields, Malformed, put_bytes, put_message};

use super::Release;
use crate::value::{MAX_DEPTH, Value};

pub(crate) const MEDIA_TYPE: &str = "application/vnd.kubernetes.protobuf";

const MAGIC: &[u8] = b"k8s\0";

/// What every encoded object comes in: its type, and the message of that type.
#[derive(Default)]
pub(crate) struct Envelope<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub message: &'a [u8],
}

impl<'a> Envelope<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Envelope<'a>, Malformed> {
        let content = match bytes.strip_prefix(MAGIC) {
            None if bytes.is_empty() => return Err(Malformed::Empty),
            None => return Err(Malformed::NoPrefix),
            Some([]) => return Err(Malformed::EmptyBody),
            Some(content) => content,
        };
        let [type_meta, message] = Fields::first(content)?;
        let [api_version, kind] = Fields::first(type_meta.bytes()?)?;
        let text = |bytes| str::from_utf8(bytes).map_err(|_| Malformed::UnknownKind);
        Ok(Envelope {
            api_version: text(api_version.bytes()?)?,
            kind: text(kind.bytes()?)?,
            message: message.bytes()?,
        })
    }

    /// The object, as Go would have sent it in JSON.
    pub(crate) fn read(&self, release: Release) -> Result<Value, Malformed> {
        Ok(self.read_counting_skipped(release)?.0)
    }

    /// As the newest release that knows the most of it. Fields keep their numbers, but they and
    /// whole kinds come and go.
    pub(crate) fn read_in_any_release(&self) -> Option<Value> {
        let mut fullest: Option<(Value, usize)> = None;
        for release in Release::all().rev() {
            match self.read_counting_skipped(release) {
                Ok((object, 0)) => return Some(object),
                Ok(read) if fullest.as_ref().is_none_or(|it| read.1 < it.1) => fullest = Some(read),
                _ => {}
            }
        }
        fullest.map(|(object, _)| object)
    }

    fn read_counting_skipped(&self, release: Release) -> Result<(Value, usize), Malformed> {
        let id = release
            .type_of_kind(self.api_version, self.kind)
            .ok_or(Malformed::UnknownKind)?;
        let (mut object, skipped) = read::message(self.message, layout::of(id), MAX_DEPTH)?;
        object.set("apiVersion", self.api_version);
        object.set("kind", self.kind);
        Ok((object, skipped))
    }
}

/// The text of the JSON document in an encoded object's field of that number.
pub(crate) fn embedded_text<const NUMBER: usize>(object: &[u8]) -> Option<&[u8]> {
    let fields = Fields::first::<NUMBER>(Envelope::open(object).ok()?.message).ok()?;
    let [text] = Fields::first(fields.last()?.bytes().ok()?).ok()?;
    text.bytes().ok()
}

/// Encodes an object that names its type, unless that type is not built in.
pub(crate) fn encode(release: Release, object: &Value) -> Option<Vec<u8>> {
    let api_version = object["apiVersion"].text();
    let kind = object["kind"].text();
    let layout = layout::of(release.type_of_kind(api_version, kind)?);
    Some(seal(api_version, kind, 2048, |out| {
        write::message(out, object, layout)
    }))
}

/// Encodes a list out of items that are encoded already.
pub(crate) fn encode_list(release: Release, list: &Value, items: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let size = items.iter().map(|item| item.as_ref().len()).sum::<usize>() + 256;
    seal(
        list["apiVersion"].text(),
        list["kind"].text(),
        size,
        |out| {
            let metadata = layout::of(release.type_id("meta.v1.ListMeta"));
            put_message(out, 1, |out| {
                write::message(out, &list["metadata"], metadata)
            });
            for item in items.iter().flat_map(|item| Envelope::open(item.as_ref())) {
                put_bytes(out, 2, item.message);
            }
        },
    )
}

/// Appends one frame of a watch: its length, then a bare `WatchEvent` around an encoded object.
pub(crate) fn put_watch_event(out: &mut Vec<u8>, event_type: &str, object: &[u8]) {
    let start = out.len();
    out.extend([0; 4]);
    put_bytes(out, 1, event_type.as_bytes());
    put_message(out, 2, |out| put_bytes(out, 1, object));
    let length = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&length.to_be_bytes());
}

fn seal(
    api_version: &str,
    kind: &str,
    capacity: usize,
    message: impl FnOnce(&mut Vec<u8>),
) -> Vec<u8> {
    let mut out = Vec::with_capacity(capacity);
    out.extend_from_slice(MAGIC);
    put_message(&mut out, 1, |out| {
        put_bytes(out, 1, api_version.as_bytes());
        put_bytes(out, 2, kind.as_bytes());
    });
    put_message(&mut out, 2, message);
    // The content's encoding and media type, which the server leaves empty.
    put_bytes(&mut out, 3, b"");
    put_bytes(&mut out, 4, b"");
    out
}
