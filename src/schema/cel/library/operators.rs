//! Operators, `size`, and optionals.

use std::cmp::Ordering;

use chrono::TimeDelta;

use super::{EvalError, Meter, Val, printed, read_texts, time::in_range};

pub(super) const SIGNATURES: &str = "
    _?_:_                bool,A,A                  A
    _==_|_!=_            A,A                       bool
    !_                   bool                      bool
    -_                   T                         T      T=int|double
    _<_|_<=_|_>_|_>=_    T,T                       bool   T=bool|string|bytes|timestamp|duration
    _<_|_<=_|_>_|_>=_    int,T                     bool   T=int|uint|double
    _<_|_<=_|_>_|_>=_    uint,T                    bool   T=int|uint|double
    _<_|_<=_|_>_|_>=_    double,T                  bool   T=int|uint|double
    _+_|_-_|_*_|_/_      T,T                       T      T=int|uint|double
    _%_                  T,T                       T      T=int|uint
    _+_                  T,T                       T      T=string|bytes
    _+_                  list(A),list(A)           list(A)
    _+_|_-_              T,duration                T      T=timestamp|duration
    _+_                  duration,timestamp        timestamp
    _-_                  timestamp,timestamp       duration
    @in                  A,list(A)                 bool
    @in                  A,map(A,B)                bool
    _[_]                 list(A),int               A
    _[_]                 map(A,B),A                B
    _[?_]                list(A),int               optional(A)
    _[?_]                map(A,B),A                optional(B)
    _[_]|_[?_]           optional(list(A)),int     optional(A)
    _[_]|_[?_]           optional(map(A,B)),A      optional(B)
    cel.@mapInsert       map(A,B),map(A,B)         map(A,B)
    size                 T                         int    T=string|bytes
    size                 T.                        int    T=string|bytes
    size                 list(A)                   int
    size                 list(A).                  int
    size                 map(A,B)                  int
    size                 map(A,B).                 int
    optional.of|optional.ofNonZeroValue  A         optional(A)
    optional.none        -                         optional(A)
    hasValue             optional(A).              bool
    value                optional(A).              A
    or                   optional(A).optional(A)   optional(A)
    orValue              optional(A).A             A
";

/// Counting characters is far cheaper than anything else that reads a text.
const BYTES_COUNTED_PER_READ: usize = 100;

pub(super) fn run<'a>(
    name: &str,
    args: &[Val<'a>],
    meter: &mut Meter,
) -> Result<Option<Val<'a>>, EvalError> {
    Ok(Some(match (name, args) {
        ("_==_", [a, b]) if a.is_incomparable_with(b) => return Err(EvalError::no_overload()),
        ("_==_", [a, b]) => a.equals(b, meter)?.into(),
        ("_!=_", [a, b]) => (!a.equals(b, meter)?).into(),
        ("!_", [Val::Bool(flag)]) => (!flag).into(),
        ("size", [sized]) => {
            meter.read(if let Val::Str(text) = sized {
                text.len() / BYTES_COUNTED_PER_READ
            } else {
                0
            })?;
            return Ok(sized.size().map(|size| Val::Int(size as i64)));
        }
        ("_<_" | "_<=_" | "_>_" | "_>=_", [a, _]) if !is_defined_on(name, a) => return Ok(None),
        ("_<_", [a, b]) => order(a, b, meter)?.is_lt().into(),
        ("_<=_", [a, b]) => order(a, b, meter)?.is_le().into(),
        ("_>_", [a, b]) => order(a, b, meter)?.is_gt().into(),
        ("_>=_", [a, b]) => order(a, b, meter)?.is_ge().into(),
        ("@in", [item, list]) if list.is_list() => list.has_item(item, meter)?.into(),
        ("@in", [key, map]) if map.is_map() => map.lookup(key).is_some().into(),
        ("_[_]" | "_[?_]", [Val::Optional(None), _]) | ("optional.none", []) => Val::Optional(None),
        ("_[_]" | "_[?_]", [Val::Optional(Some(target)), key]) => {
            Val::optional(index(target, key)?)
        }
        ("_[?_]", [target, key]) => Val::optional(index(target, key)?),
        ("_[_]", [target, key]) => index(target, key)?.ok_or_else(|| {
            format!(
                "{}: {}",
                if target.is_list() {
                    "index out of bounds"
                } else {
                    "no such key"
                },
                printed(key)
            )
        })?,
        ("-_", [Val::Int(number)]) => number.checked_neg().ok_or("integer overflow")?.into(),
        ("-_", [Val::Double(number)]) => (-number).into(),
        ("optional.of", [value]) => Val::optional(Some(value.clone())),
        ("optional.ofNonZeroValue", [value]) => {
            Val::optional((!is_zero(value)).then(|| value.clone()))
        }
        ("hasValue", [Val::Optional(inner)]) => inner.is_some().into(),
        ("value", [Val::Optional(inner)]) => inner
            .as_deref()
            .cloned()
            .ok_or("optional.none() dereference")?,
        ("_+_", [a, b]) if a.is_list() && b.is_list() => a.concatenated(b, meter)?,
        ("_+_" | "_-_" | "_*_" | "_/_" | "_%_", [a, b]) => {
            read_texts(args, meter)?;
            return arithmetic(name.as_bytes()[1], a, b);
        }
        _ => return Ok(None),
    }))
}

/// Whether an operator takes such a left operand at all. If not, the error names the operator.
pub(super) fn is_defined_on(name: &str, left: &Val) -> bool {
    let is_number = left.as_double().is_some();
    let is_temporal = matches!(left, Val::Duration(_) | Val::Time(_));
    let is_text = matches!(left, Val::Str(_) | Val::Bytes(_));
    match name {
        "_+_" => is_number || is_temporal || is_text || left.is_list(),
        "_-_" => is_number || is_temporal,
        "_*_" | "_/_" => is_number,
        "_%_" => matches!(left, Val::Int(_) | Val::Uint(_)),
        "_<_" | "_<=_" | "_>_" | "_>=_" => {
            is_number || is_temporal || is_text || matches!(left, Val::Bool(_))
        }
        _ => true,
    }
}

pub(super) fn order(a: &Val, b: &Val, meter: &mut Meter) -> Result<Ordering, EvalError> {
    if let (Val::Str(a), Val::Str(b)) = (a, b) {
        meter.read(a.len().min(b.len()))?;
    }
    let are_numbers = || a.as_double().and(b.as_double()).is_some();
    a.order(b).ok_or_else(|| {
        if are_numbers() {
            "NaN values cannot be ordered".into()
        } else {
            EvalError::no_overload()
        }
    })
}

fn index<'a>(target: &Val<'a>, key: &Val) -> Result<Option<Val<'a>>, EvalError> {
    if !target.is_list() {
        return target.lookup(key).transpose();
    }
    let index = key.as_double().filter(|index| index.fract() == 0.0);
    let index = index.ok_or_else(|| match key {
        Val::Double(number) => format!("unsupported index value {number} in list"),
        _ => format!("unsupported index type '{}' in list", key.type_name()),
    })?;
    target
        .item(index as usize)
        .filter(|_| index >= 0.0)
        .transpose()
}

fn is_zero(value: &Val) -> bool {
    matches!(value, Val::Null | Val::Bool(false) | Val::Duration(0))
        || value.as_double() == Some(0.0)
        || value.size() == Some(0)
}

/// Exact, so that the caller's narrowing finds any overflow.
fn whole(sign: u8, a: i128, b: i128) -> Result<i128, EvalError> {
    Ok(match sign {
        b'+' => a + b,
        b'-' => a - b,
        b'*' => a.saturating_mul(b),
        b'/' => a.checked_div(b).ok_or("division by zero")?,
        _ => a.checked_rem(b).ok_or("modulus by zero")?,
    })
}

pub(super) fn arithmetic<'a>(sign: u8, a: &Val, b: &Val) -> Result<Option<Val<'a>>, EvalError> {
    let signed = |a: i64, b: i64| {
        Ok::<_, EvalError>(
            i64::try_from(whole(sign, a.into(), b.into())?).or(Err("integer overflow"))?,
        )
    };
    Ok(Some(match (sign, a, b) {
        (_, Val::Int(a), Val::Int(b)) => Val::Int(signed(*a, *b)?),
        (_, Val::Uint(a), Val::Uint(b)) => Val::Uint(
            whole(sign, (*a).into(), (*b).into())?
                .try_into()
                .or(Err("unsigned integer overflow"))?,
        ),
        (b'+', Val::Double(a), Val::Double(b)) => (a + b).into(),
        (b'-', Val::Double(a), Val::Double(b)) => (a - b).into(),
        (b'*', Val::Double(a), Val::Double(b)) => (a * b).into(),
        (b'/', Val::Double(a), Val::Double(b)) => (a / b).into(),
        (b'+', Val::Str(a), Val::Str(b)) => smol_str::format_smolstr!("{a}{b}").into(),
        (b'+', Val::Bytes(a), Val::Bytes(b)) => Val::Bytes([&a[..], b].concat().into()),
        (b'+' | b'-', Val::Duration(a), Val::Duration(b)) => Val::Duration(signed(*a, *b)?),
        (b'+', Val::Time(time), Val::Duration(span))
        | (b'+', Val::Duration(span), Val::Time(time)) => {
            in_range(time.checked_add_signed(TimeDelta::nanoseconds(*span)))?
        }
        (b'-', Val::Time(time), Val::Duration(span)) => {
            in_range(time.checked_sub_signed(TimeDelta::nanoseconds(*span)))?
        }
        (b'-', Val::Time(a), Val::Time(b)) => {
            Val::Duration((*a - *b).num_nanoseconds().ok_or("integer overflow")?)
        }
        _ => return Ok(None),
    }))
}
