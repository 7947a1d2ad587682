//! serde for values.

use std::fmt;

use ecow::EcoVec;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor},
};

use super::{Map, Str, Value, map::sort_entries};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => out.serialize_unit(),
            Value::Bool(flag) => out.serialize_bool(*flag),
            Value::Int(number) => out.serialize_i64(*number),
            Value::Float(number) => out.serialize_f64(*number),
            Value::Str(text) => out.serialize_str(text),
            Value::List(items) => out.collect_seq(items),
            Value::Map(map) => map.serialize(out),
        }
    }
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.entries().iter().map(|(key, value)| (key.as_str(), value)))
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
        (&mut Builder::default()).deserialize(input)
    }
}

impl<'de> Deserialize<'de> for Map {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Map, D::Error> {
        match Value::deserialize(input)? {
            Value::Map(map) => Ok(map),
            other => Err(D::Error::custom(format_args!("expected an object, found {}", other.type_name()))),
        }
    }
}

/// Gathers children on shared stacks, so that each list and map is allocated once, at its final size.
#[derive(Default)]
pub(super) struct Builder {
    entries: Vec<(Str, Value)>,
    items: Vec<Value>,
    pub(super) saw_duplicate_key: bool,
}

impl Builder {
    /// A builder with room for an ordinary API object.
    pub(super) fn roomy() -> Builder {
        Builder { entries: Vec::with_capacity(20), items: Vec::with_capacity(8), saw_duplicate_key: false }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(i64::try_from(number).map_or(Value::Float(number as f64), Value::Int))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        if number.is_finite() { Ok(number.into()) } else { Err(E::custom("JSON has no infinity or NaN")) }
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let start = self.items.len();
        while let Some(item) = input.next_element_seed(&mut *self)? {
            self.items.push(item);
        }
        Ok(Value::List(self.items.drain(start..).collect()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let start = self.entries.len();
        while let Some(key) = input.next_key::<Str>()? {
            let value = input.next_value_seed(&mut *self)?;
            self.entries.push((key, value));
        }
        let end = start + sort_entries(&mut self.entries[start..]);
        self.saw_duplicate_key |= end < self.entries.len();
        self.entries.truncate(end);
        Ok(Value::Map(Map::from_sorted(self.entries.drain(start..).collect::<EcoVec<_>>())))
    }
}
