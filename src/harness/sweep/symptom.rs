//! One thing that went wrong in a run.

use crate::log::{ObjectKey, Revision};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SymptomKind {
    /// The scenario or a settle failed.
    Error,
    Missing,
    Extra,
    Differs,
    CreatedAgain,
    DeletedAgain,
    Skipped,
    GeneratedAgain,
}

#[derive(Clone, Debug)]
pub(super) struct Symptom {
    pub kind: SymptomKind,
    pub text: String,
    /// What it is about, by the name that this has in every run.
    pub subject: String,
    /// The same, if it is an object that this run has had.
    pub object: Option<ObjectKey>,
    /// Such as `.spec.replicas`, or `""`.
    pub field: String,
    /// The change at which it went wrong, if there is one.
    pub revision: Option<Revision>,
}

impl Symptom {
    pub(super) fn new(kind: SymptomKind, subject: &str, text: String) -> Symptom {
        Symptom {
            kind,
            text,
            subject: subject.into(),
            object: None,
            field: String::new(),
            revision: None,
        }
    }

    /// What it shares with the same symptom in another run.
    pub(super) fn cause(&self) -> String {
        format!("{:?} {}{}", self.kind, self.subject, self.field)
    }
}

/// An error that ended a run.
impl From<String> for Symptom {
    fn from(text: String) -> Symptom {
        let mut lines = text.lines().map(str::trim);
        let first_line = without_digits(lines.next().unwrap_or_default());
        let detail = lines.find_map(telling_part).unwrap_or_default();
        Symptom::new(SymptomKind::Error, &(first_line + &detail), text)
    }
}

fn without_digits(text: &str) -> String {
    text.replace(|letter: char| letter.is_ascii_digit(), "")
}

/// All exits of a program begin alike, as do all failed `assert_eq!`s and all livelocks. This is what
/// a later line has to tell them apart: the panic, the expected value, or the busiest kind.
fn telling_part(line: &str) -> Option<String> {
    if line.contains("panic") {
        Some(without_digits(line))
    } else if line.starts_with("right: ") {
        Some(line.to_owned())
    } else {
        let (object, _) = line.split_once(" writes, ")?;
        object.split(' ').next().map(str::to_owned)
    }
}

pub(super) fn times(count: usize) -> String {
    ["never", "once", "twice"]
        .get(count)
        .map_or_else(|| format!("{count} times"), ToString::to_string)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_that_begin_alike_have_causes_of_their_own() {
        let cause = |text: &str| Symptom::from(text.to_owned()).cause();
        let exit = |panic: &str| cause(&format!("ended (exit status: 2)\n  hello\n  {panic}"));
        assert_eq!(exit("panic: index 3"), exit("panic: index 4"));
        assert_ne!(exit("panic: index 3"), exit("panic: nil map"));
        let unequal = |left, right| cause(&format!("failed\n  left: {left}\n right: {right}"));
        assert_eq!(unequal(1, 3), unequal(2, 3));
        assert_ne!(unequal(1, 3), unequal(1, 4));
        let busy = |object: &str| cause(&format!("never stop\n  {object}: 9 writes, 9 of them"));
        assert_eq!(busy("pods default/a-x7k"), busy("pods default/a-b2q"));
        assert_ne!(busy("pods default/a"), busy("secrets default/a"));
    }
}
