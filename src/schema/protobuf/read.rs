//! From a message to the JSON that Go would have sent for it.

use base64::Engine;
use chrono::DateTime;
use ecow::EcoVec;

use super::{
    layout::{self, Content, Count, Element, Layout, Member, Slot},
    wire::{Datum, Fields, Malformed},
};
use crate::{
    schema::{BASE64, time},
    value::{Map, Str, Value, json},
};

/// The message, and the number of its fields that the layout does not have. `room` is how many more
/// levels of maps and lists the result may have.
pub(super) fn message(
    bytes: &[u8],
    layout: &Layout,
    room: usize,
) -> Result<(Value, usize), Malformed> {
    let mut reader = Reader {
        open: Vec::with_capacity(128),
        skipped: 0,
    };
    Ok((reader.message(bytes, layout, room)?, reader.skipped))
}

struct Reader {
    /// A place for each field of each message that is being read, innermost last.
    open: Vec<Partial>,
    skipped: usize,
}

#[derive(Clone)]
enum Partial {
    Missing,
    One(Value),
    List(EcoVec<Value>),
    Map(Vec<(Str, Value)>),
}

impl Reader {
    fn message(&mut self, bytes: &[u8], layout: &Layout, room: usize) -> Result<Value, Malformed> {
        let base = self.open.len();
        let room = deeper(room)?;
        self.open
            .resize(base + layout.names.len(), Partial::Missing);
        self.fill(bytes, &layout.slots, base, room)?;
        let present = self.open[base..]
            .iter()
            .filter(|partial| !matches!(partial, Partial::Missing))
            .count();
        let mut entries = EcoVec::with_capacity(present);
        for (name, partial) in layout.names.iter().zip(self.open.drain(base..)) {
            let value = match partial {
                Partial::Missing => continue,
                Partial::One(value) => value,
                Partial::List(items) => Value::List(items),
                Partial::Map(pairs) => Value::Map(pairs.into_iter().collect()),
            };
            entries.push((name.clone(), value));
        }
        Ok(Map::from_sorted(entries).into())
    }

    /// Skips unknown fields, as the server does.
    fn fill(
        &mut self,
        bytes: &[u8],
        slots: &[Slot],
        base: usize,
        room: usize,
    ) -> Result<(), Malformed> {
        let mut fields = Fields(bytes);
        while let Some((number, datum)) = fields.next()? {
            match slots
                .binary_search_by_key(&number, |slot| slot.number)
                .map(|place| &slots[place].content)
            {
                Ok(Content::Member(member)) => {
                    self.member(datum, member, base + member.name, room)?
                }
                Ok(Content::Embedded(slots)) => self.fill(datum.bytes()?, slots, base, room)?,
                Err(_) => self.skipped += 1,
            }
        }
        Ok(())
    }

    fn member(
        &mut self,
        datum: Datum,
        member: &Member,
        place: usize,
        room: usize,
    ) -> Result<(), Malformed> {
        match (member.count, member.element, datum) {
            (Count::List, Element::Int32 | Element::Int64, Datum::Bytes(packed)) => {
                let mut numbers = Fields(packed);
                while !numbers.0.is_empty() {
                    self.member(Datum::Varint(numbers.varint()?), member, place, room)?;
                }
            }
            (Count::List, element, _) => {
                let item = self.element(datum, element, deeper(room)?)?;
                match &mut self.open[place] {
                    Partial::List(items) => items.push(item),
                    missing => *missing = Partial::List([item].into()),
                }
            }
            (Count::Map, element, _) => {
                let [key, value] = Fields::first(datum.bytes()?)?;
                let pair = (
                    text(key)?.to_str(),
                    self.element(value, element, deeper(room)?)?,
                );
                match &mut self.open[place] {
                    Partial::Map(pairs) => pairs.push(pair),
                    missing => *missing = Partial::Map(vec![pair]),
                }
            }
            (Count::One | Count::Optional, element, _) => {
                let value = self.element(datum, element, room)?;
                let is_zero =
                    value.as_str() == Some("") || value == 0 || value == Value::Bool(false);
                let is_struct = matches!(element, Element::IntOrString | Element::Json);
                let is_omitted = member.omits_zero && (value.is_null() || (is_zero && !is_struct));
                self.open[place] = if is_omitted {
                    Partial::Missing
                } else {
                    Partial::One(value)
                };
            }
        }
        Ok(())
    }

    fn element(&mut self, datum: Datum, element: Element, room: usize) -> Result<Value, Malformed> {
        Ok(match element {
            Element::String => text(datum)?,
            Element::Bool => (datum.int()? != 0).into(),
            Element::Int32 => (datum.int()? as i32).into(),
            Element::Int64 => datum.int()?.into(),
            Element::Float => match datum {
                Datum::Fixed64(bits) if f64::from_bits(bits).is_finite() => {
                    f64::from_bits(bits).into()
                }
                Datum::Fixed64(_) => return Err(Malformed::NotJson("a number")),
                _ => return Err(Malformed::WrongType),
            },
            Element::Bytes => BASE64.encode(datum.bytes()?).into(),
            Element::Quantity => match Fields::first(datum.bytes()?)? {
                [Datum::Missing] => "0".into(),
                [spelling] => text(spelling)?,
            },
            Element::Time | Element::MicroTime => {
                timestamp(datum.bytes()?, element == Element::MicroTime)?
            }
            Element::IntOrString => match Fields::first(datum.bytes()?)? {
                [form, number, _] if form.int()? == 0 => (number.int()? as i32).into(),
                [.., string] => text(string)?,
            },
            Element::Json => embedded_json(datum.bytes()?, room)?,
            Element::Strings => deeper(room).and_then(|_| strings(datum.bytes()?))?,
            Element::Struct(id) => self.message(datum.bytes()?, layout::of(id), room)?,
            Element::Union(id) => {
                // The struct is not a level of the JSON. What it holds is, so nesting still uses up
                // the room.
                let choices = self.message(datum.bytes()?, layout::of(id), room + 1)?;
                choices
                    .get("Schema")
                    .or(choices.entries().first().map(|(_, choice)| choice))
                    .into()
            }
        })
    }
}

fn deeper(room: usize) -> Result<usize, Malformed> {
    room.checked_sub(1).ok_or(Malformed::TooDeep)
}

fn text(datum: Datum) -> Result<Value, Malformed> {
    let bytes = datum.bytes()?;
    Ok(
        str::from_utf8(bytes)
            .map_or_else(|_| (*String::from_utf8_lossy(bytes)).into(), Value::from),
    )
}

fn strings(message: &[u8]) -> Result<Value, Malformed> {
    let mut fields = Fields(message);
    let mut items = EcoVec::new();
    while let Some((number, datum)) = fields.next()? {
        if number == 1 {
            items.push(text(datum)?);
        }
    }
    Ok(items.into())
}

fn timestamp(message: &[u8], has_micros: bool) -> Result<Value, Malformed> {
    if message.is_empty() {
        return Ok(Value::Null);
    }
    let [seconds, nanos] = Fields::first(message)?;
    let seconds = seconds.int()?;
    let nanos = nanos.int()?.clamp(0, 999_999_999) as u32;
    let time = DateTime::from_timestamp(seconds, nanos).ok_or(Malformed::NotJson("a time"))?;
    Ok(if has_micros {
        time::format_micros(time)
    } else {
        time::format(time)
    }
    .into())
}

fn embedded_json(message: &[u8], room: usize) -> Result<Value, Malformed> {
    let [raw] = Fields::first(message)?;
    let value = match raw.bytes()? {
        [] => Value::Null,
        text => {
            json::parse(text)
                .map_err(|_| Malformed::NotJson("an embedded document"))?
                .value
        }
    };
    if value.is_deeper_than(room) {
        Err(Malformed::TooDeep)
    } else {
        Ok(value)
    }
}
