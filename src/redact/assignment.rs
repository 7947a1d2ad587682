//! Finding the value that a text gives to a name: in a file of settings, a command or a URL.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::pattern;

const IN_QUOTES: &str = r#""((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'"#;

// Each of these matches from the end of a name.
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"^["']? *[:=] *(?:{IN_QUOTES})"#)));
static REST_OF_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:: +| += +)([^\s"'|>{\[#].*)"#));
static BLOCK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^: +[|>][+-]?\r?\n( +)"));
static EQUALS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^ *= *[^\s"'=&;]"#));
static ARGUMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"^ +(?:{IN_QUOTES}|([^\s"'$<\\-][^\s"']*))"#)));

/// A password may hold `&` or `;`, so they end it only before a space or the next `name=`.
static END_OF_WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"[\s"']|[&;]+(?:[\w.-]+=|[\s"']|$)"#));

pub(super) fn value_of(text: &[u8], name: Range<usize>) -> Option<Range<usize>> {
    let rest = &text[name.end..];
    let captured = |form: &Regex| {
        let value = form.captures(rest)?.iter().skip(1).flatten().next()?;
        Some(value.range())
    };
    // Elsewhere, `a: b` may be part of a sentence.
    let margin = margin_before(text, name.start);
    let is_flag = text[name.start..].starts_with(b"--");
    let value = captured(&QUOTED)
        .or_else(|| margin.and_then(|_| captured(&REST_OF_LINE)))
        .or_else(|| block(rest, captured(&BLOCK)?, margin?))
        .or_else(|| word(rest))
        .or_else(|| is_flag.then(|| captured(&ARGUMENT))?)?;
    let length = rest[value.clone()].trim_ascii_end().len();
    let start = name.end + value.start;
    Some(start..start + length)
}

/// The width of the indentation, if nothing else comes before `place` in its line.
fn margin_before(text: &[u8], place: usize) -> Option<usize> {
    let before = text[..place].iter().rev();
    let width = before.take_while(|byte| b" \t+-".contains(byte)).count();
    matches!(text[..place - width], [] | [.., b'\n']).then_some(width)
}

/// The lines of a YAML block scalar, whose first has this `indent`.
fn block(rest: &[u8], indent: Range<usize>, margin: usize) -> Option<Range<usize>> {
    let lines = rest[indent.start..].split_inclusive(|byte| *byte == b'\n');
    let is_inside =
        |line: &&[u8]| line.starts_with(&rest[indent.clone()]) || line.trim_ascii().is_empty();
    let length: usize = lines.take_while(is_inside).map(<[u8]>::len).sum();
    (indent.len() > margin).then_some(indent.end..indent.start + length)
}

fn word(rest: &[u8]) -> Option<Range<usize>> {
    let start = EQUALS.find(rest)?.end() - 1;
    let end = END_OF_WORD.find_at(rest, start);
    Some(start..end.map_or(rest.len(), |it| it.start()))
}
