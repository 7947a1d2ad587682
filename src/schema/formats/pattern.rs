//! Regular expressions in Go's dialect, rewritten for the `regex` crate.
//!
//! Go's `\d`, `\w`, `\s` and `\b` are ASCII, and it takes as literals several things that are
//! syntax in Rust.

use std::{
    fmt::Write,
    sync::{Arc, LazyLock, OnceLock},
};

use parking_lot::Mutex;
use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use crate::value::Str;

/// Stands for a surrogate, which Go lets a pattern name and which no text has.
const NOTHING: &str = r"[^\s\S]";
const ASCII_CLASSES: &str =
    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
const MAX_REPEATS: u32 = 1000;
const MAX_CACHED: usize = 1024;
const MAX_COMPILED_BYTES: usize = 64 << 20;

/// Compiling costs far more than a write, and the clusters of a test suite keep meeting the same
/// patterns.
static COMPILED: LazyLock<Mutex<FxHashMap<Str, Arc<Regex>>>> = LazyLock::new(Mutex::default);

/// A pattern that is compiled when it is first used.
pub(crate) struct Pattern {
    pub source: Str,
    regex: OnceLock<Result<Arc<Regex>, String>>,
}

impl Pattern {
    pub(crate) fn new(source: Str) -> Pattern {
        Pattern {
            source,
            regex: OnceLock::new(),
        }
    }

    /// What Go has to say against `source`.
    pub(crate) fn syntax_error(source: &str) -> Option<String> {
        rewrite(source).err()
    }

    pub(crate) fn regex(&self) -> Result<&Regex, &str> {
        self.regex
            .get_or_init(|| compile(&self.source))
            .as_deref()
            .map_err(String::as_str)
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        self.regex().is_ok_and(|regex| regex.is_match(text))
    }
}

fn compile(source: &Str) -> Result<Arc<Regex>, String> {
    if let Some(regex) = COMPILED.lock().get(source) {
        return Ok(regex.clone());
    }
    let built = RegexBuilder::new(&rewrite(source)?)
        .size_limit(MAX_COMPILED_BYTES)
        .build();
    let regex = Arc::new(built.map_err(|_| error("expression too large", source))?);
    let mut cache = COMPILED.lock();
    if cache.len() == MAX_CACHED {
        cache.clear();
    }
    cache.insert(source.clone(), regex.clone());
    Ok(regex)
}

fn error(what: &str, part: &str) -> String {
    format!("error parsing regexp: {what}: `{part}`")
}

fn rewrite(source: &str) -> Result<String, String> {
    let mut reader = Reader {
        rest: source,
        out: String::new(),
        may_name_class: true,
    };
    // How many copies the repeats make of the last operand, and at most of anything in each open
    // group.
    let mut operand = None::<u32>;
    let mut groups = Vec::new();
    let mut last_repeat = None;
    while !reader.rest.is_empty() {
        let start = reader.rest;
        if let Some(count) = reader.repeat()? {
            if let Some(last) = last_repeat {
                return Err(error(
                    "invalid nested repetition operator",
                    reader.since(last),
                ));
            }
            let copies = count
                * operand.ok_or_else(|| {
                    error(
                        "missing argument to repetition operator",
                        reader.since(start),
                    )
                })?;
            if copies > MAX_REPEATS {
                return Err(error("invalid repeat count", reader.since(start)));
            }
            operand = Some(copies);
            last_repeat = Some(start);
            continue;
        }
        if let Some(most) = groups.last_mut() {
            *most = operand.unwrap_or(1).max(*most);
        }
        operand = (!start.starts_with(['(', '|'])).then_some(1);
        last_repeat = None;
        match reader.next() {
            Some('(') => groups.extend(reader.group(start)?.then_some(1)),
            Some(')') => {
                operand = Some(groups.pop().ok_or_else(|| error("unexpected )", source))?);
                reader.out.push(')');
            }
            Some(syntax @ ('|' | '^' | '$' | '.')) => reader.out.push(syntax),
            Some('[') => reader.class(start)?,
            _ => {
                reader.rest = start;
                reader.atom()?;
            }
        }
    }
    if groups.is_empty() {
        Ok(reader.out)
    } else {
        Err(error("missing closing )", source))
    }
}

struct Reader<'a> {
    rest: &'a str,
    out: String,
    /// False once the rest is known to hold no `:]`, so that each `[:` need not search it again.
    may_name_class: bool,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// Takes everything up to `end`, and that too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn literal(&mut self, letter: char) {
        if letter.is_ascii_alphanumeric() {
            self.out.push(letter);
        } else {
            let _ = write!(self.out, "\\x{{{:x}}}", letter as u32);
        }
    }

    /// Copies a repetition operator, if one is next, and gives its count. A brace that opens no
    /// count is a literal.
    fn repeat(&mut self) -> Result<Option<u32>, String> {
        let start = self.rest;
        let mut count = 1;
        if !["*", "+", "?"]
            .into_iter()
            .any(|operator| self.take(operator))
        {
            let Some((least, most)) = self.take("{").then(|| self.counts()).flatten() else {
                self.rest = start;
                return Ok(None);
            };
            if least > most || most > MAX_REPEATS {
                return Err(error("invalid repeat count", self.since(start)));
            }
            count = most;
        }
        self.take("?");
        self.out.push_str(self.since(start));
        Ok(Some(count))
    }

    fn counts(&mut self) -> Option<(u32, u32)> {
        let number = |text: &str| {
            let is_plain = text == "0" || text.starts_with(|first| ('1'..='9').contains(&first));
            (is_plain && text.bytes().all(|byte| byte.is_ascii_digit()))
                .then(|| text.parse().unwrap_or(u32::MAX))
        };
        let after = self
            .rest
            .trim_start_matches(|sign: char| sign.is_ascii_digit() || sign == ',');
        let inside = &self.rest[..self.rest.len() - after.len()];
        self.rest = after.strip_prefix('}')?;
        let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
        Some((
            number(least)?,
            number(if most.is_empty() { least } else { most })?,
        ))
    }

    /// Reads what follows `(`. Returns whether it opens a group, which bare flags do not.
    fn group(&mut self, start: &'a str) -> Result<bool, String> {
        if self.take("?P<") || self.take("?<") {
            let is_name = |name: &str| {
                !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
            };
            match self.until(">") {
                None => return Err(error("invalid named capture", start)),
                Some(name) if !is_name(name) => {
                    return Err(error("invalid named capture", self.since(start)));
                }
                Some(_) => {}
            }
        } else if self.take("?") {
            self.rest = self.rest.trim_start_matches(['i', 'm', 's', 'U', '-']);
            let Some(end @ (':' | ')')) = self.next() else {
                return Err(error(
                    "invalid or unsupported Perl syntax",
                    self.since(start),
                ));
            };
            self.out.push_str(self.since(start));
            return Ok(end == ':');
        }
        self.out.push_str("(?:");
        Ok(true)
    }

    fn atom(&mut self) -> Result<(), String> {
        let assertions = [
            (r"\A", r"\A"),
            (r"\z", r"\z"),
            (r"\b", r"(?-u:\b)"),
            (r"\B", r"(?-u:\B)"),
        ];
        if let Some((_, assertion)) = assertions
            .into_iter()
            .find(|(written, _)| self.take(written))
        {
            self.out.push_str(assertion);
        } else if self.take(r"\Q") {
            let quoted = self
                .until(r"\E")
                .unwrap_or_else(|| std::mem::take(&mut self.rest));
            for letter in quoted.chars() {
                self.literal(letter);
            }
        } else if !self.named_class()? {
            match char::from_u32(self.letter()?) {
                Some(letter) => self.literal(letter),
                None => self.out.push_str(NOTHING),
            }
        }
        Ok(())
    }

    /// Copies a class such as `\d` or `\p{L}`, if one is next.
    fn named_class(&mut self) -> Result<bool, String> {
        let start = self.rest;
        let space = r"\t\n\f\r ";
        if self.take(r"\p") || self.take(r"\P") {
            if self.take("{") {
                self.until("}");
            } else {
                self.next();
            }
            let written = self.since(start);
            let class = match written.replace("p{^", "P{").replace("P{^", "p{").as_str() {
                r"\p{Cs}" => NOTHING.to_owned(),
                r"\P{Cs}" => r"[\s\S]".to_owned(),
                class => class.to_owned(),
            };
            Regex::new(&class).map_err(|_| error("invalid character class range", written))?;
            self.out.push_str(&class);
            return Ok(true);
        }
        let Some(letter) = start
            .strip_prefix('\\')
            .and_then(|rest| rest.chars().next())
        else {
            return Ok(false);
        };
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            'w' => "0-9A-Za-z_",
            's' => space,
            _ => return Ok(false),
        };
        self.rest = &start[2..];
        let _ = write!(
            self.out,
            "[{}{members}]",
            if letter.is_uppercase() { "^" } else { "" }
        );
        Ok(true)
    }

    /// One code point, plain or escaped.
    fn letter(&mut self) -> Result<u32, String> {
        let start = self.rest;
        if !self.take("\\") {
            return Ok(self.next().unwrap_or_default().into());
        }
        let octal = self
            .rest
            .bytes()
            .take(3)
            .take_while(|digit| (b'0'..=b'7').contains(digit))
            .count();
        let code = |digits: &str, radix| {
            u32::from_str_radix(digits, radix)
                .ok()
                .filter(|code| *code <= char::MAX.into())
        };
        let letter = match self
            .next()
            .ok_or_else(|| error("trailing backslash at end of expression", ""))?
        {
            first if octal > 1 || first == '0' => {
                self.rest = &start[1 + octal..];
                code(&start[1..=octal], 8)
            }
            'x' if self.take("{") => self.until("}").and_then(|digits| code(digits, 16)),
            'x' => self
                .next()
                .and(self.next())
                .and_then(|_| code(&self.since(start)[2..], 16)),
            sign if sign.is_ascii() && !sign.is_ascii_alphanumeric() => Some(sign.into()),
            name => "afnrtv"
                .find(name)
                .map(|index| b"\x07\x0c\n\r\t\x0b"[index].into()),
        };
        letter.ok_or_else(|| error("invalid escape sequence", self.since(start)))
    }

    /// Takes a class such as `[:alpha:]`, if one is next, and gives it without its end.
    fn class_name(&mut self) -> Option<&'a str> {
        if !self.may_name_class || !self.rest.starts_with("[:") {
            return None;
        }
        let name = self.until(":]");
        self.may_name_class = name.is_some();
        name
    }

    fn class(&mut self, start: &'a str) -> Result<(), String> {
        let opening = if self.take("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        let mut is_first = true;
        while std::mem::take(&mut is_first) || !self.take("]") {
            let member = self.rest;
            if member.is_empty() {
                return Err(error("missing closing ]", start));
            } else if let Some(name) = self.class_name() {
                if !ASCII_CLASSES
                    .split(' ')
                    .any(|known| name.trim_start_matches(['[', ':', '^']) == known)
                {
                    return Err(error("invalid character class range", self.since(member)));
                }
                self.out.push_str(self.since(member));
            } else if !self.named_class()? {
                let low = self.letter()?;
                let is_range =
                    self.rest.len() > 1 && !self.rest.starts_with("-]") && self.take("-");
                let high = if is_range { self.letter()? } else { low };
                if high < low {
                    return Err(error("invalid character class range", self.since(member)));
                }
                self.range(low, high);
            }
        }
        self.out.push(']');
        Ok(())
    }

    /// Writes a class's members, less the surrogates.
    fn range(&mut self, low: u32, high: u32) {
        let low = char::from_u32(low).unwrap_or('\u{e000}');
        let high = char::from_u32(high).unwrap_or('\u{d7ff}');
        if high < low {
            return self.out.push_str(NOTHING);
        }
        self.literal(low);
        if low < high {
            self.out.push('-');
            self.literal(high);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_passes_the_syntax_check_compiles() {
        let parts = r"a é \ \d \W \b \x41 \0 [ ] [^ - ( ) (?: (?i) { } {2} {1, , * + ? | ^ $ . && ~~ \Q \< [:alpha:]";
        let parts = parts.split(' ').collect::<Vec<_>>();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let source: String = (0..random.usize(1..7))
                .map(|_| parts[random.usize(..parts.len())])
                .collect();
            let compiles = Pattern::new(source.as_str().into()).regex().is_ok();
            assert_eq!(
                compiles,
                Pattern::syntax_error(&source).is_none(),
                "{source}"
            );
        }
    }
}
