//! Comparing values.

use std::cmp::Ordering;

use super::{EvalError, Val, eval::Meter, shape::DYN};
use crate::{
    schema::ListType,
    value::{Str, Value},
};

impl<'a> Val<'a> {
    /// The order of two values of one type, or of any two numbers.
    pub(super) fn order(&self, other: &Val) -> Option<Ordering> {
        match (self, other) {
            (Val::Int(a), Val::Int(b)) | (Val::Duration(a), Val::Duration(b)) => Some(a.cmp(b)),
            (Val::Str(a), Val::Str(b)) => Some(a.cmp(b)),
            (Val::Bool(a), Val::Bool(b)) => Some(a.cmp(b)),
            (Val::Bytes(a), Val::Bytes(b)) => Some(a.cmp(b)),
            (Val::Time(a), Val::Time(b)) => Some(a.cmp(b)),
            (Val::Uint(a), Val::Uint(b)) => Some(a.cmp(b)),
            (Val::Int(a), Val::Uint(b)) => Some(i128::from(*a).cmp(&i128::from(*b))),
            (Val::Uint(a), Val::Int(b)) => Some(i128::from(*a).cmp(&i128::from(*b))),
            _ => self.as_double()?.partial_cmp(&other.as_double()?),
        }
    }

    pub(super) fn as_double(&self) -> Option<f64> {
        match self {
            Val::Int(number) => Some(*number as f64),
            Val::Uint(number) => Some(*number as f64),
            Val::Double(number) => Some(*number),
            _ => None,
        }
    }

    /// Sets and keyed lists are equal in any order. The left side decides whether these are such
    /// lists.
    pub(super) fn equals(&self, other: &Val<'a>, meter: &mut Meter) -> Result<bool, EvalError> {
        meter.read(1)?;
        Ok(match (self, other) {
            (Val::Str(a), Val::Str(b)) => meter.read(a.len().min(b.len())).map(|()| a == b)?,
            (Val::Null, Val::Null) | (Val::Optional(None), Val::Optional(None)) => true,
            (Val::Optional(Some(a)), Val::Optional(Some(b))) => a.equals(b, meter)?,
            (Val::Message(a), Val::Message(b)) => a.0 == b.0 && a.1.equals(&b.1, meter)?,
            (Val::Type(a), Val::Type(b)) => a == b,
            (Val::Format(a), Val::Format(b)) => a == b,
            (Val::Url(a), Val::Url(b)) => a == b,
            (Val::Quantity(a), Val::Quantity(b)) => a == b,
            (Val::Ip(a), Val::Ip(b)) => a == b,
            (Val::Cidr(a), Val::Cidr(b)) => a == b,
            (Val::Semver(a), Val::Semver(b)) => a.cmp_precedence(b).is_eq(),
            (Val::Members(a, _), Val::Members(b, _)) if a.shares(b) => true,
            (Val::Items(a, _), Val::Items(b, _)) if std::ptr::eq(*a, *b) => true,
            _ if self.is_list() && other.is_list() => {
                self.size() == other.size() && self.same_items(other, meter)?
            }
            _ if self.is_map() && other.is_map() => {
                self.size() == other.size() && self.same_entries(other, meter)?
            }
            _ => self.order(other) == Some(Ordering::Equal),
        })
    }

    /// A Go struct, map or slice fails to compare with a value of another type, where JSON is unequal.
    pub(super) fn is_incomparable_with(&self, other: &Val<'a>) -> bool {
        match self {
            _ if matches!(other, Val::Null) => false,
            Val::Items(_, shape) => shape.is_typed() && !other.is_list(),
            Val::Members(_, shape) => shape.is_typed() && !other.is_map(),
            _ => false,
        }
    }

    /// Whether this list has an item equal to `wanted`.
    pub(super) fn has_item(&self, wanted: &Val<'a>, meter: &mut Meter) -> Result<bool, EvalError> {
        any(self.items(), |item| item?.equals(wanted, meter))
    }

    /// Whether this list has each item of `other`.
    pub(super) fn has_all(&self, other: &Val<'a>, meter: &mut Meter) -> Result<bool, EvalError> {
        all(other.items(), |item| self.has_item(&item?, meter))
    }

    fn same_items(&self, other: &Val<'a>, meter: &mut Meter) -> Result<bool, EvalError> {
        match (self, other, self.list_type()) {
            (_, _, ListType::Atomic) => all(self.items().zip(other.items()), |(a, b)| {
                a?.equals(&b?, meter)
            }),
            (Val::Items(a, left), Val::Items(b, right), list_type) => {
                let keys = if let ListType::Map(keys) = list_type {
                    &keys[..]
                } else {
                    &[]
                };
                all(
                    sorted(a, keys).into_iter().zip(sorted(b, keys)),
                    |(a, b)| {
                        Val::of(a, left.element())?.equals(&Val::of(b, right.element())?, meter)
                    },
                )
            }
            _ => self.has_all(other, meter),
        }
    }

    fn same_entries(&self, other: &Val<'a>, meter: &mut Meter) -> Result<bool, EvalError> {
        // Both sides are in key order.
        all(
            self.entries().zip(other.entries()),
            |((key, a), (other_key, b))| {
                Ok(key.equals(&other_key, meter)? && a?.equals(&b?, meter)?)
            },
        )
    }

    /// The two lists joined. A set gains only new members, and a keyed list has the items with
    /// known keys replaced.
    pub(super) fn concatenated(
        &self,
        other: &Val<'a>,
        meter: &mut Meter,
    ) -> Result<Val<'a>, EvalError> {
        meter.read(self.size().unwrap_or(0) + other.size().unwrap_or(0))?;
        let mut items: Vec<_> = self.items().collect::<Result<_, _>>()?;
        for added in other.items() {
            let added = added?;
            let mut place = None;
            for (index, item) in items.iter().enumerate() {
                let is_same = match self.list_type() {
                    ListType::Atomic => break,
                    ListType::Set => item.equals(&added, meter)?,
                    ListType::Map(keys) => all(keys.iter(), |key| {
                        let part = |item: &Val<'a>| item.member(key, key).unwrap_or(Ok(Val::Null));
                        part(item)?.equals(&part(&added)?, meter)
                    })?,
                };
                place = place.or(is_same.then_some(index));
            }
            match place {
                Some(index) => items[index] = added,
                None => items.push(added),
            }
        }
        Ok(Val::List(
            items.into(),
            if let Val::Items(_, shape) | Val::List(_, shape) = self {
                shape
            } else {
                &DYN
            },
        ))
    }
}

fn sorted<'a>(items: &'a [Value], keys: &[Str]) -> Vec<&'a Value> {
    let key_of = |item: &'a Value| keys.iter().map(|key| &item[key.as_str()]);
    let mut items: Vec<_> = items.iter().collect();
    items.sort_by(|a, b| key_of(a).cmp(key_of(b)).then_with(|| a.cmp(b)));
    items
}

pub(super) fn any<T>(
    items: impl Iterator<Item = T>,
    test: impl FnMut(T) -> Result<bool, EvalError>,
) -> Result<bool, EvalError> {
    items
        .map(test)
        .find(|outcome| !matches!(outcome, Ok(false)))
        .unwrap_or(Ok(false))
}

fn all<T>(
    items: impl Iterator<Item = T>,
    mut test: impl FnMut(T) -> Result<bool, EvalError>,
) -> Result<bool, EvalError> {
    any(items, |item| Ok(!test(item)?)).map(|found| !found)
}
