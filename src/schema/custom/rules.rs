//! `x-kubernetes-validations`: CEL rules on a schema's nodes.
//!
//! Upstream: `k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel`.

use std::sync::{Arc, OnceLock};

use super::{
    constraints::{STEPS_PER_VISIT, field_or_nil},
    field_path,
    node::Node,
};
use crate::{
    schema::{
        Release,
        cel::{CompileError, Dialect, EvalError, Evaluator, Program, Shape, Type, Val},
        check::{Check, FieldError, Reason},
    },
    value::{Value, go_quote},
};

pub(super) const KEYWORD: &str = "x-kubernetes-validations";
/// The most that all rules on one write may cost.
const COST_BUDGET: usize = 10_000_000;
const MAX_MESSAGE: usize = 5 << 10;
const NO_FURTHER_RULES: &str = "no further validation rules will be run";

/// The rules of one node, compiled when they are first needed.
pub(super) struct Rules {
    schema: Value,
    is_root: bool,
    dialect: Dialect,
    compiled: OnceLock<(Arc<Shape>, Vec<OnceLock<Rule>>)>,
}

pub(super) struct Rule {
    source: Value,
    /// Each program, or why it does not compile.
    pub test: Result<Program, String>,
    pub message: Option<Result<Program, String>>,
    pub uses_old: bool,
}

impl Rules {
    pub(super) fn new(schema: &Value, is_root: bool) -> Option<Rules> {
        schema.get(KEYWORD).map(|_| Rules {
            schema: schema.clone(),
            is_root,
            dialect: Dialect::of(Release::NEWEST),
            compiled: OnceLock::new(),
        })
    }

    /// The rules as a release takes them when they are written. Stored ones may use anything.
    pub(super) fn new_in(self, release: Release) -> Rules {
        let dialect = Dialect::of(release);
        Rules { dialect, ..self }
    }

    pub(super) fn may_use_old(&self) -> bool {
        self.schema[KEYWORD]
            .items()
            .iter()
            .any(|rule| rule["rule"].text().contains("oldSelf"))
    }

    /// Each rule is compiled as it is reached, since its errors can be far longer than its text.
    pub(super) fn compiled(&self) -> (&Arc<Shape>, impl Iterator<Item = &Rule>) {
        let sources = self.schema[KEYWORD].items();
        let (shape, rules) = self.compiled.get_or_init(|| {
            (
                Shape::of(&self.schema, self.is_root, self.dialect.release),
                sources.iter().map(|_| OnceLock::new()).collect(),
            )
        });
        (
            shape,
            sources.iter().zip(rules).map(move |(source, rule)| {
                rule.get_or_init(|| Rule::compile(source, shape, self.dialect))
            }),
        )
    }
}

impl Rule {
    fn compile(source: &Value, shape: &Arc<Shape>, dialect: Dialect) -> Rule {
        let ty = shape.ty().unwrap_or(Type::Dyn);
        let old = if source["optionalOldSelf"].is_true() {
            Type::optional(ty.clone())
        } else {
            ty.clone()
        };
        let variables = [("self", ty), ("oldSelf", old)];
        let compile = |text: &str, result: Type, [lead, subject, program]: [&str; 3]| {
            Program::compile(text, &variables, shape, &result, dialect).map_err(|error| match error
            {
                CompileError::Source(issues) => format!("{lead}compilation failed: {issues}"),
                CompileError::WrongResult => format!("{subject} must evaluate to a {result}"),
                CompileError::Constant(error) => format!("{program} instantiation failed: {error}"),
            })
        };
        let test = compile(
            source["rule"].text(),
            Type::BOOL,
            ["", "cel expression", "program"],
        );
        let message = source["messageExpression"]
            .as_str()
            .filter(|_| test.is_ok());
        Rule {
            source: source.clone(),
            message: message.map(|text| {
                compile(
                    text,
                    Type::STRING,
                    [
                        "messageExpression ",
                        "messageExpression",
                        "messageExpression",
                    ],
                )
            }),
            uses_old: test.as_ref().is_ok_and(|test| test.uses(1)),
            test,
        }
    }

    /// How errors refer to the rule.
    fn title(&self) -> &str {
        self.source["message"]
            .as_str()
            .unwrap_or(self.source["rule"].text())
            .trim()
    }

    fn failure(&self, schema: &Value, place: Check, message: Option<&str>) -> FieldError {
        let below = field_path::resolve(self.source["fieldPath"].text(), schema, true)
            .map_or(String::new(), |(path, _)| path);
        let field = field_or_nil(if below.is_empty() {
            place.path()
        } else {
            place.member(&below).path()
        });
        let lead = if message.is_none() && self.source["message"].is_empty() {
            "failed rule: "
        } else {
            ""
        };
        let shown = match schema["type"].text() {
            kind if !place.since(35) => go_quote(kind),
            "object" | "array" => String::new(),
            _ => super::constraints::printed(place.value),
        };
        let detail = format!("{lead}{}", message.unwrap_or(self.title()));
        match self.source["reason"].text() {
            "FieldValueForbidden" => FieldError::new(Reason::Forbidden, field, "", &detail),
            "FieldValueRequired" => FieldError::new(Reason::Required, field, "", &detail),
            "FieldValueDuplicate" => FieldError::new(Reason::Duplicate, field, &shown, ""),
            _ => FieldError::new(Reason::Invalid, field, &shown, &detail),
        }
    }
}

/// How rules that fail on values that an update leaves alone are treated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unchanged {
    Refused,
    Warned,
    /// They are known to hold, and need not run.
    Skipped,
}

pub(super) fn check<'a>(
    node: &'a Node,
    place: Check<'a>,
    old: Option<&'a Value>,
    unchanged: Unchanged,
) {
    let mut walk = Walk {
        evaluator: Evaluator::new(place.gates().release),
        budget: Some(COST_BUDGET),
        unchanged,
    };
    walk.value(node, place, place.value, old, None);
}

/// The nearest enclosing value that has a stored counterpart.
#[derive(Clone, Copy)]
struct Pair<'a> {
    node: &'a Node,
    new: &'a Value,
    old: &'a Value,
}

struct Walk<'a> {
    evaluator: Evaluator<'a>,
    /// None once a limit has been hit.
    budget: Option<usize>,
    unchanged: Unchanged,
}

impl<'a> Walk<'a> {
    fn value(
        &mut self,
        node: &'a Node,
        place: Check,
        new: &'a Value,
        old: Option<&'a Value>,
        outer: Option<Pair<'a>>,
    ) {
        let pair = old.map(|old| Pair { node, new, old }).or(outer);
        let is_ratcheted = self.unchanged == Unchanged::Skipped
            && pair.is_some_and(|pair| pair.new.shares(pair.old));
        if new.is_null() || (is_ratcheted && !node.holds.transitions) {
            return;
        }
        if let Some(rules) = &node.rules {
            let (shape, compiled) = rules.compiled();
            let old = old.filter(|old| !old.is_null());
            let paid = compiled.take_while(|_| place.spend(STEPS_PER_VISIT));
            for rule in paid.filter(|rule| rule.uses_old || !is_ratcheted) {
                let Some(message) = self.rule(rule, &rules.schema, shape, place, [Some(new), old])
                else {
                    continue;
                };
                let field_error = || rule.failure(&rules.schema, place, message.as_deref());
                let is_unchanged =
                    || pair.is_some_and(|pair| pair.node.is_unchanged(pair.new, pair.old));
                if rule.uses_old || self.unchanged == Unchanged::Refused || !is_unchanged() {
                    place.add(field_error());
                } else if place.takes_warnings() {
                    place.warn(field_error());
                }
            }
        }
        node.visit(
            place,
            new,
            old,
            |holds| holds.rules,
            |node, place, new, old| self.value(node, place, new, old, pair),
        );
    }

    /// Reports a rule that cannot be evaluated, and of one that is false returns its computed
    /// message, if any.
    fn rule(
        &mut self,
        rule: &'a Rule,
        schema: &Value,
        shape: &'a Shape,
        place: Check,
        values: [Option<&'a Value>; 2],
    ) -> Option<Option<String>> {
        let budget = self.budget?;
        let complain = |detail: String| {
            place.add(FieldError::new(
                Reason::Invalid,
                field_or_nil(place.path()),
                &go_quote(schema["type"].text()),
                &detail,
            ));
        };
        let test = rule
            .test
            .as_ref()
            .map_err(|error| complain(format!("rule compile error: {error}")))
            .ok()?;
        let is_optional = rule.uses_old && rule.source["optionalOldSelf"].is_true();
        if rule.uses_old && !is_optional && values[1].is_none() {
            return None;
        }
        let new = values[0].map(|value| Val::of(value, shape)).transpose();
        let old = values[1].map(|value| Val::of(value, shape)).transpose();
        let variables = new.and_then(|new| Ok([new.unwrap_or_default(), old?.unwrap_or_default()]));
        let outcome = variables.and_then(|[new, old]| {
            let given = if is_optional {
                Val::optional(values[1].map(|_| old.clone()))
            } else {
                old.clone()
            };
            Ok((
                test.run(&mut self.evaluator, &[new.clone(), given])?,
                [new, old],
            ))
        });
        self.budget = budget.checked_sub(self.evaluator.cost());
        match outcome {
            _ if self.budget.is_none() => complain(format!(
                "validation failed due to running out of cost budget, {NO_FURTHER_RULES}"
            )),
            Ok((Val::Bool(true), _)) => {}
            Ok((_, variables)) => return Some(self.message(rule, &variables)),
            Err(fault @ EvalError::TooCostly) => {
                self.budget = None;
                complain(format!(
                    "'{fault}': {NO_FURTHER_RULES} due to call cost exceeds limit for rule: {}",
                    rule.title()
                ));
            }
            Err(EvalError::Error(error)) if error.starts_with("no such overload") => {
                let words = "call arguments did not match a supported operator, function or macro signature";
                complain(format!("'{error}': {words} for rule: {}", rule.title()));
            }
            Err(error) => complain(format!("{error} evaluating rule: {}", rule.title())),
        }
        None
    }

    /// The result of the rule's `messageExpression`, if that is one short line.
    fn message(&mut self, rule: &'a Rule, variables: &[Val<'a>]) -> Option<String> {
        let outcome = rule
            .message
            .as_ref()?
            .as_ref()
            .ok()?
            .run(&mut self.evaluator, variables);
        self.budget = self
            .budget
            .map(|budget| budget.saturating_sub(self.evaluator.cost()));
        let Ok(Val::Str(text)) = outcome else {
            return None;
        };
        let text = text.trim();
        (!text.is_empty() && text.len() <= MAX_MESSAGE && !text.contains('\n'))
            .then(|| text.to_owned())
    }
}
