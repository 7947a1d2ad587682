//! Resource quantities such as `500m` and `1.5Gi`, and their canonical spelling.
//!
//! Upstream: `k8s.io/apimachinery/pkg/api/resource`.

use std::{cmp::Ordering, fmt};

use crate::value::Value;

const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// Digits beyond these only round. The second leaves an `i128` room for the largest binary suffix.
const KEPT_DIGITS: (usize, usize) = (36, 20);

/// `digits × 10^exponent`, never finer than billionths, with the kind of suffix that it was written
/// with.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Quantity {
    digits: i128,
    exponent: i32,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Notation {
    #[default]
    Decimal,
    Binary,
    Exponent,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum QuantityError {
    #[error(
        "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"
    )]
    Format,
    #[error("unable to parse quantity's suffix")]
    Suffix,
}

impl Quantity {
    pub(crate) fn parse(text: &str) -> Result<Quantity, QuantityError> {
        Ok(Quantity::parse_spelling(text)?.0)
    }

    /// The quantity in a decoded object, where a missing one is zero.
    pub(crate) fn of(value: &Value) -> Quantity {
        Quantity::parse(value.text()).unwrap_or_default()
    }

    /// Also tells whether the server keeps this spelling, as it does a few that are not canonical,
    /// such as `1.500`.
    pub(super) fn parse_spelling(text: &str) -> Result<(Quantity, bool), QuantityError> {
        let split_digits = |text| {
            str::split_at(
                text,
                str::find(text, |c: char| !c.is_ascii_digit()).unwrap_or(str::len(text)),
            )
        };
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let power = suffix.trim_start_matches(|c| "eEinumkKMGTP".contains(c));
        if text.is_empty()
            || !split_digits(power.strip_prefix(['+', '-']).unwrap_or(power))
                .1
                .is_empty()
        {
            return Err(QuantityError::Format);
        }
        let (notation, power) = read_suffix(suffix).ok_or(QuantityError::Suffix)?;

        let whole = whole.trim_start_matches('0');
        let mut written = whole
            .bytes()
            .chain(fraction.bytes())
            .skip_while(|digit| *digit == b'0');
        let most = if notation == Notation::Binary {
            KEPT_DIGITS.1
        } else {
            KEPT_DIGITS.0
        };
        let mut digits = written
            .by_ref()
            .take(most)
            .fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
        let (dropped, inexact) = written.fold((0, false), |(count, any), digit| {
            (count + 1, any || digit != b'0')
        });
        digits += i128::from(inexact);
        let mut exponent = dropped - fraction.len() as i32;
        let kept = if notation == Notation::Binary {
            let kept =
                fraction.is_empty() && digits % 8 != 0 && whole.len() as i32 + power * 3 < 15;
            digits <<= 10 * power;
            kept
        } else {
            exponent = exponent.saturating_add(power).clamp(-1 << 30, 1 << 30);
            let short = !whole.is_empty() && whole.len() + fraction.len() <= 18;
            short && exponent >= -9 && exponent % 3 == 0 && digits % 1000 != 0
        };
        let mut quantity = Quantity {
            digits,
            exponent,
            notation,
        }
        .rounded_up(-9);
        if notation == Notation::Binary && quantity > Quantity::from(i64::MAX) {
            quantity = Quantity {
                notation,
                ..i64::MAX.into()
            };
        }
        quantity.digits *= if text.starts_with('-') { -1 } else { 1 };
        Ok((quantity, kept))
    }

    /// Rounded away from zero to a multiple of `10^exponent`.
    pub(crate) fn rounded_up(self, exponent: i32) -> Quantity {
        if self.exponent >= exponent {
            return self;
        }
        let size = self.digits.unsigned_abs();
        let size = 10u128
            .checked_pow(exponent.abs_diff(self.exponent))
            .map_or(size.min(1), |unit| size.div_ceil(unit));
        Quantity {
            digits: size as i128 * self.digits.signum(),
            exponent,
            ..self
        }
    }

    pub(crate) fn is_negative(self) -> bool {
        self.digits < 0
    }

    /// The amount, if it is whole and fits.
    pub(crate) fn as_int(self) -> Option<i64> {
        let whole = self.rounded_up(0);
        whole
            .digits_at(0)
            .filter(|_| whole == self)?
            .try_into()
            .ok()
    }

    /// The amount, if it was written without a fraction or a suffix finer than one, and fits.
    pub(crate) fn as_written_int(self) -> Option<i64> {
        // The server keeps no integer for a binary amount that may have 15 digits, such as `100Ti`.
        let is_short = |amount: &i64| {
            let power = amount.trailing_zeros().min(60) / 10;
            *amount == 0 || (amount.unsigned_abs() >> (10 * power)).ilog10() + 3 * power < 14
        };
        self.as_int().filter(|amount| {
            self.exponent >= 0 && (self.notation != Notation::Binary || is_short(amount))
        })
    }

    pub(crate) fn as_float(self) -> f64 {
        self.digits as f64 * format!("1e{}", self.exponent).parse().unwrap_or(1.0)
    }

    pub(crate) fn negated(self) -> Quantity {
        Quantity {
            digits: self.digits.saturating_neg(),
            ..self
        }
    }

    /// The sum. Where that needs more digits than are kept, it is the term that is further from
    /// zero. It is spelt like its first term that is not zero.
    pub(crate) fn plus(self, other: Quantity) -> Quantity {
        if self.digits == 0 {
            return other;
        }
        let exponent = self.exponent.min(other.exponent);
        let digits = self
            .digits_at(exponent)
            .zip(other.digits_at(exponent))
            .and_then(|(a, b)| a.checked_add(b));
        let larger = if self.exponent >= other.exponent {
            self
        } else {
            other
        };
        digits.map_or(larger, |digits| Quantity {
            digits,
            exponent,
            ..self
        })
    }

    /// The digits at a finer exponent, unless they overflow.
    fn digits_at(self, exponent: i32) -> Option<i128> {
        if self.digits == 0 {
            return Some(0);
        }
        self.digits
            .checked_mul(10i128.checked_pow(self.exponent.abs_diff(exponent))?)
    }
}

fn read_suffix(suffix: &str) -> Option<(Notation, i32)> {
    let place = |suffixes: &[&str]| {
        suffixes
            .iter()
            .position(|known| *known == suffix)
            .map(|place| place as i32)
    };
    place(&DECIMAL_SUFFIXES)
        .map(|place| (Notation::Decimal, place * 3 - 9))
        .or_else(|| place(&BINARY_SUFFIXES).map(|place| (Notation::Binary, place)))
        .or_else(|| {
            Some((
                Notation::Exponent,
                suffix.strip_prefix(['e', 'E'])?.parse().ok()?,
            ))
        })
}

impl From<i64> for Quantity {
    fn from(amount: i64) -> Quantity {
        Quantity {
            digits: amount.into(),
            ..Quantity::default()
        }
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Quantity) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        match (self.digits_at(exponent), other.digits_at(exponent)) {
            (Some(a), Some(b)) => a.cmp(&b),
            (None, _) => self.digits.cmp(&0),
            (_, None) => 0.cmp(&other.digits),
        }
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Quantity) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Quantity) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Quantity {}

/// The canonical spelling: no fraction, and the largest suffix that allows that.
impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.digits == 0 {
            return out.write_str("0");
        }
        if let Some(amount) = self
            .as_int()
            .filter(|amount| self.notation == Notation::Binary && amount.unsigned_abs() >= 1024)
        {
            let power = amount.trailing_zeros() / 10;
            return write!(
                out,
                "{}{}",
                amount >> (10 * power),
                BINARY_SUFFIXES[power as usize]
            );
        }
        let mut digits = self.digits;
        let mut exponent = self.exponent;
        while digits % 10 == 0 {
            digits /= 10;
            exponent += 1;
        }
        let spare = exponent.rem_euclid(3);
        write!(out, "{digits}{}", &"00"[..spare as usize])?;
        match (self.notation, exponent - spare) {
            (_, 0) => Ok(()),
            (Notation::Exponent, exponent) => write!(out, "e{exponent}"),
            (_, exponent) => out.write_str(
                DECIMAL_SUFFIXES
                    .get((exponent / 3 + 3) as usize)
                    .unwrap_or(&""),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_print_in_canonical_form() {
        let cases = [
            ("0.5", "500m"),
            ("1000m", "1"),
            ("2000M", "2G"),
            ("1.5Gi", "1536Mi"),
            ("1024Mi", "1Gi"),
            ("0.5Ki", "512"),
            ("0.1Ki", "102400m"),
            ("12e4", "120e3"),
            ("-0.0000000001", "-1n"),
            ("0Gi", "0"),
            (".1536Ei", "177088743107611695513600u"),
            ("177088743107611695513600u", "177088743107611695513600u"),
            ("100Ei", "9223372036854775807"),
        ];
        for (written, canonical) in cases {
            assert_eq!(
                Quantity::parse(written).unwrap().to_string(),
                canonical,
                "{written}"
            );
        }
    }

    #[test]
    fn quantities_compare_by_amount() {
        let amount = |text| Quantity::parse(text).unwrap();
        assert_eq!(amount("1Ki"), amount("1024000m"));
        assert!(
            amount("1G") < amount("1Gi")
                && amount("1e90") > amount("1n")
                && amount("-1e90") < amount("0")
        );
    }

    #[test]
    fn malformed_quantities_are_refused() {
        assert_eq!(Quantity::parse("1GB"), Err(QuantityError::Format));
        assert_eq!(Quantity::parse(""), Err(QuantityError::Format));
        assert_eq!(Quantity::parse("1K"), Err(QuantityError::Suffix));
    }
}
