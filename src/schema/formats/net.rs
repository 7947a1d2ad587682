//! IP addresses and networks.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
};

use crate::value::go_quote;

/// An address with a prefix length, whose host bits need not be zero.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cidr {
    pub address: IpAddr,
    pub prefix: u32,
}

fn width(address: IpAddr) -> u32 {
    if address.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS }
}

/// Reads an address without a zone, and words errors as Go's `netip` does.
pub(crate) fn parse_ip(text: &str) -> Result<IpAddr, String> {
    text.parse().map_err(|_| {
        let reason = match text.chars().find(|sign| ".:".contains(*sign)) {
            Some('.') => ipv4_error(text),
            Some(_) => ipv6_error(text),
            None => "unable to parse IP".into(),
        };
        format!("ParseAddr({}): {reason}", go_quote(text))
    })
}

fn ipv4_error(text: &str) -> String {
    let mut start = 0;
    for (index, field) in text.split('.').enumerate() {
        let digits = field.bytes().take_while(u8::is_ascii_digit).count();
        if digits > 1 && field.starts_with('0') {
            return "IPv4 field has octet with leading zero".into();
        } else if digits > 0 && field[..digits].parse::<u8>().is_err() {
            return "IPv4 field has value >255".into();
        } else if digits < field.len() {
            return format!("unexpected character (at {})", go_quote(&text[start + digits..]));
        } else if digits == 0 {
            let rest = &text[start.min(text.len() - 1)..];
            return format!("IPv4 field must have at least one digit (at {})", go_quote(rest));
        }
        start += field.len() + 1;
        if index == 3 && start < text.len() {
            return "IPv4 address too long".into();
        }
    }
    "IPv4 address too short".into()
}

fn ipv6_error(text: &str) -> String {
    match text.find(|letter: char| !letter.is_ascii_hexdigit() && letter != ':') {
        Some(place) if place == 0 || text[..place].ends_with(':') => {
            format!("each colon-separated field must have at least one digit (at {})", go_quote(&text[place..]))
        }
        Some(place) => format!("unexpected character, want colon (at {})", go_quote(&text[place..])),
        None => "address string too short".into(),
    }
}

/// Reads an address as older API fields do, which allow leading zeros.
pub(super) fn parse_sloppy_ip(text: &str) -> Option<IpAddr> {
    let trimmed = |part: &str| {
        let zeros = part.bytes().take_while(|digit| *digit == b'0').count();
        part[zeros.min(part.trim_end_matches(['.', ':']).len().saturating_sub(1))..].to_owned()
    };
    text.split_inclusive(['.', ':']).map(trimmed).collect::<String>().parse().ok()
}

pub(super) fn is_sloppy_cidr(text: &str) -> bool {
    let parts = text.split_once('/').filter(|(_, prefix)| !prefix.starts_with('+'));
    let fits = |(address, prefix): (&str, &str)| Some(prefix.parse::<u32>().ok()? <= width(parse_sloppy_ip(address)?));
    parts.and_then(fits) == Some(true)
}

impl Cidr {
    pub(crate) fn parse(text: &str) -> Result<Cidr, String> {
        let error = |reason: &str| format!("netip.ParsePrefix({}): {reason}", go_quote(text));
        let (address, digits) = text.rsplit_once('/').ok_or_else(|| error("no '/'"))?;
        let address = parse_ip(address).map_err(|reason| error(&reason))?;
        let prefix = digits.parse().ok().filter(|_| digits.len() == 1 || !digits.starts_with(['0', '+']));
        let prefix = prefix.ok_or_else(|| error(&format!("bad bits after slash: {}", go_quote(digits))))?;
        if prefix > width(address) { Err(error("prefix length out of range")) } else { Ok(Cidr { address, prefix }) }
    }

    pub(crate) fn masked(self) -> Cidr {
        let mask = u128::MAX.checked_shl(width(self.address).saturating_sub(self.prefix)).unwrap_or(0);
        let address = match self.address {
            IpAddr::V4(address) => (address & Ipv4Addr::from_bits(mask as u32)).into(),
            IpAddr::V6(address) => (address & Ipv6Addr::from_bits(mask)).into(),
        };
        Cidr { address, ..self }
    }

    pub(crate) fn contains(self, address: IpAddr) -> bool {
        Cidr { address, ..self }.masked() == self.masked()
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.address, self.prefix)
    }
}
