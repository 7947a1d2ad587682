//! Label selectors, from a query such as `tier in (web, db), !legacy` or from a selector in an
//! object.
//!
//! Upstream: `k8s.io/apimachinery/pkg/labels`.

use std::{fmt, iter::Peekable};

use crate::{
    schema::check::names,
    value::{Str, Value, go_quote},
};

const SYMBOLS: [&str; 9] = ["==", "!=", "=", "!", "(", ")", ",", "<", ">"];

/// Requirements that must all hold, in key order. The default matches everything.
#[derive(Clone, Debug, Default)]
pub(crate) struct LabelSelector(Vec<(Str, Operator)>);

#[derive(Clone, Debug)]
enum Operator {
    Equals(Str),
    In(Vec<Str>),
    NotIn(Vec<Str>),
    Exists,
    Absent,
    Above(i64),
    Below(i64),
}

impl LabelSelector {
    pub(crate) fn parse(text: &str) -> Result<LabelSelector, String> {
        let mut tokens = tokens(text).peekable();
        let mut requirements = Vec::new();
        while tokens.peek().is_some() || !requirements.is_empty() {
            match tokens.peek() {
                None => return Err("found '', expected: identifier after ','".into()),
                Some(token) if is_symbol(token) && *token != "!" => {
                    return Err(format!(
                        "found '{token}', expected: !, identifier, or 'end of string'"
                    ));
                }
                Some(_) => requirements.push(
                    requirement(&mut tokens)
                        .map_err(|why| format!("unable to parse requirement: {why}"))?,
                ),
            }
            match tokens.next() {
                None => break,
                Some(",") => {}
                Some(token) => {
                    return Err(format!("found '{token}', expected: ',' or 'end of string'"));
                }
            }
        }
        Ok(LabelSelector::sorted(requirements))
    }

    /// From a map of labels that must all be equal.
    pub(crate) fn from_labels(labels: &Value) -> LabelSelector {
        LabelSelector(
            labels
                .entries()
                .iter()
                .map(|(key, value)| (key.clone(), Operator::Equals(value.to_str())))
                .collect(),
        )
    }

    /// From `matchLabels` and `matchExpressions`. An unknown operator matches nothing.
    pub(crate) fn from_object(selector: &Value) -> LabelSelector {
        let mut requirements = LabelSelector::from_labels(&selector["matchLabels"]).0;
        for expression in selector["matchExpressions"].items() {
            let mut values: Vec<_> = expression["values"]
                .items()
                .iter()
                .map(Value::to_str)
                .collect();
            values.sort();
            let bound = values.first().and_then(|it| it.parse().ok());
            let operator = match expression["operator"].text() {
                // Only a node selector has these two.
                "Gt" if let Some(bound) = bound => Operator::Above(bound),
                "Lt" if let Some(bound) = bound => Operator::Below(bound),
                "In" => Operator::In(values),
                "NotIn" => Operator::NotIn(values),
                "Exists" => Operator::Exists,
                "DoesNotExist" => Operator::Absent,
                _ => Operator::In(Vec::new()),
            };
            requirements.push((expression["key"].to_str(), operator));
        }
        LabelSelector::sorted(requirements)
    }

    fn sorted(mut requirements: Vec<(Str, Operator)>) -> LabelSelector {
        requirements.sort_by(|a, b| a.0.cmp(&b.0));
        LabelSelector(requirements)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn matches(&self, labels: &Value) -> bool {
        self.0.iter().all(|(key, operator)| {
            let label = labels[key.as_str()].as_str();
            let is_among = |values: &[Str]| {
                label.is_some_and(|label| values.iter().any(|value| value == label))
            };
            let number = || label?.parse::<i64>().ok();
            match operator {
                Operator::Equals(value) => label == Some(value),
                Operator::In(values) => is_among(values),
                Operator::NotIn(values) => !is_among(values),
                Operator::Exists => label.is_some(),
                Operator::Absent => label.is_none(),
                Operator::Above(bound) => number().is_some_and(|number| number > *bound),
                Operator::Below(bound) => number().is_some_and(|number| number < *bound),
            }
        })
    }
}

fn is_symbol(token: &str) -> bool {
    SYMBOLS.contains(&token)
}

fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let word = text
            .find(|letter: char| letter.is_whitespace() || "=!(),<>".contains(letter))
            .unwrap_or(text.len());
        let length = SYMBOLS
            .iter()
            .find(|symbol| text.starts_with(**symbol))
            .map_or(word, |symbol| symbol.len());
        let token;
        (token, text) = text.split_at(length);
        (!token.is_empty()).then_some(token)
    })
}

fn requirement<'a>(
    tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
) -> Result<(Str, Operator), String> {
    let expected = |found: Option<&str>, wanted: &str| {
        format!("found '{}', expected: {wanted}", found.unwrap_or(""))
    };
    let is_negated = tokens.next_if_eq(&"!").is_some();
    let key = tokens
        .next_if(|token| !is_symbol(token))
        .ok_or_else(|| expected(tokens.next(), "identifier"))?;
    follows("<nil>", key, names::qualified_name)?;
    let is_set = matches!(tokens.peek(), Some(&("in" | "notin")));
    let value = |tokens: &mut Peekable<_>| {
        let value: &str = tokens
            .next_if(|token: &&str| !is_symbol(token))
            .unwrap_or("");
        if let Some(token) = tokens
            .peek()
            .filter(|token| value.is_empty() && !matches!(**token, "," | ")"))
        {
            return Err(expected(
                Some(token),
                if is_set {
                    "',', ')' or identifier"
                } else {
                    "identifier"
                },
            ));
        }
        follows(&format!("values[0][{key}]"), value, names::label_value).map(|()| Str::from(value))
    };
    let operator = match tokens.next_if(|token| !is_negated && *token != ",") {
        None if is_negated => Operator::Absent,
        None => Operator::Exists,
        Some("=" | "==") => Operator::Equals(value(tokens)?),
        Some("!=") => Operator::NotIn(vec![value(tokens)?]),
        Some(operator @ ("<" | ">")) => {
            let bound = value(tokens)?;
            let why = |_| {
                format!(
                    "values[0]: Invalid value: {bound:?}: for 'Gt', 'Lt' operators, the value must be an integer"
                )
            };
            (if operator == "<" {
                Operator::Below
            } else {
                Operator::Above
            })(bound.parse().map_err(why)?)
        }
        Some(operator @ ("in" | "notin")) => {
            tokens.next_if_eq(&"(").ok_or_else(|| {
                // The server leaves the comma out of this message.
                expected(tokens.next(), "'('").replace("', expected", "' expected")
            })?;
            let mut values = vec![value(tokens)?];
            while tokens.next_if_eq(&",").is_some() {
                values.push(value(tokens)?);
            }
            tokens
                .next_if_eq(&")")
                .ok_or_else(|| expected(tokens.next(), "',' or ')'"))?;
            (if operator == "in" {
                Operator::In
            } else {
                Operator::NotIn
            })(values)
        }
        other => return Err(expected(other, "in, notin, =, ==, !=, gt, lt")),
    };
    Ok((key.into(), operator))
}

fn follows(field: &str, text: &str, rule: names::TextRule) -> Result<(), String> {
    let details = rule(text);
    if details.is_empty() {
        Ok(())
    } else {
        Err(format!(
            "{field}: Invalid value: {}: {}",
            go_quote(text),
            details.join("; ")
        ))
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let requirements = self.0.iter().map(|(key, operator)| match operator {
            Operator::Equals(value) => format!("{key}={value}"),
            Operator::In(values) => format!("{key} in ({})", values.join(",")),
            Operator::NotIn(values) => format!("{key} notin ({})", values.join(",")),
            Operator::Exists => key.to_string(),
            Operator::Absent => format!("!{key}"),
            Operator::Above(bound) => format!("{key}>{bound}"),
            Operator::Below(bound) => format!("{key}<{bound}"),
        });
        out.write_str(&requirements.collect::<Vec<_>>().join(","))
    }
}
