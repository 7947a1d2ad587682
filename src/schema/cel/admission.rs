//! The expressions of admission policies and webhooks: what they may name, and running them.
//!
//! Upstream: `k8s.io/apiserver/pkg/admission/plugin/cel`.

use std::sync::LazyLock;

use super::{
    Dialect, Evaluator, Program, Type, Val,
    dialect::Purpose,
    eval::CompositedVariable,
    patch,
    shape::{DYN, TYPED},
};
use crate::{
    schema::Release,
    value::{Str, Value},
};

const OUT_OF_BUDGET: &str =
    "validation failed due to running out of cost budget, no further validation rules will be run";

pub(crate) struct Expression {
    pub source: Str,
    /// Or why it does not compile.
    pub program: Result<Program, String>,
}

/// All the expressions of a policy's spec, or of a webhook. Each list is in the order of its field.
pub(crate) struct Expressions {
    pub conditions: Vec<Expression>,
    pub variables: Vec<CompositedVariable>,
    pub validations: Vec<Expression>,
    /// One for each validation.
    pub messages: Vec<Option<Expression>>,
    pub annotations: Vec<Expression>,
    /// Of each mutation, the expression that its `patchType` names.
    pub mutations: Vec<Expression>,
}

impl Expressions {
    pub(crate) fn compile(spec: &Value, release: Release) -> Expressions {
        let mut environment = Environment {
            dialect: Dialect::of(release),
            has_params: !spec["paramKind"].is_null(),
            has_authorizer: true,
            variables: None,
        };
        let sources = |list: &'static str, field: &'static str| {
            spec[list]
                .items()
                .iter()
                .map(move |item| item[field].text())
        };
        let conditions = sources("matchConditions", "expression")
            .map(|source| environment.expression(source, source.trim(), &["bool"]))
            .collect();

        let mut variables = Vec::new();
        for variable in spec["variables"].items() {
            environment.variables.get_or_insert_default();
            let name = variable["name"].to_str();
            let program = environment.compile(variable["expression"].text(), &[]);
            let ty = program.as_ref().map_or(Type::Dyn, |it| stored(&it.expr.ty));
            let declared = environment.variables.get_or_insert_default();
            declared.push((name.clone(), ty));
            variables.push((name, program));
        }

        let validations = sources("validations", "expression")
            .map(|source| environment.expression(source, source, &["bool"]))
            .collect();
        let annotations = sources("auditAnnotations", "valueExpression")
            .map(|source| environment.expression(source, source.trim(), &["string", "null_type"]))
            .collect();
        environment.has_authorizer = false;
        let messages = sources("validations", "messageExpression")
            .map(|source| {
                (!source.is_empty()).then(|| environment.expression(source, source, &["string"]))
            })
            .collect();
        environment.has_authorizer = true;
        environment.variables.get_or_insert_default();
        environment.dialect.purpose = Purpose::Mutation;
        let mutations = spec["mutations"].items().iter().map(|mutation| {
            let (field, result) = match mutation["patchType"].text() {
                "JSONPatch" => ("jsonPatch", "list(JSONPatch)"),
                _ => ("applyConfiguration", "Object"),
            };
            let source = mutation[field]["expression"].text();
            environment.expression(source, source.trim(), &[result])
        });
        Expressions {
            mutations: mutations.collect(),
            conditions,
            variables,
            validations,
            messages,
            annotations,
        }
    }
}

struct Environment {
    dialect: Dialect,
    has_params: bool,
    has_authorizer: bool,
    variables: Option<Vec<(Str, Type)>>,
}

impl Environment {
    fn expression(&self, source: &str, compiled: &str, results: &[&str]) -> Expression {
        Expression {
            source: source.into(),
            program: self.compile(compiled, results),
        }
    }

    /// Compiles an expression of one of these types, or of any if none is given.
    fn compile(&self, source: &str, results: &[&str]) -> Result<Program, String> {
        // What is not declared keeps its place under no name, so that all programs run on one list.
        let name = |name: &'static str, is_declared: bool| if is_declared { name } else { "" };
        let variables = self.variables.as_deref().unwrap_or_default();
        let declarations = [
            ("object", Type::Dyn),
            ("oldObject", Type::Dyn),
            ("request", REQUEST.clone()),
            ("namespaceObject", NAMESPACE.clone()),
            (name("params", self.has_params), Type::Dyn),
            (
                name("authorizer", self.has_authorizer),
                Type::plain("kubernetes.authorization.Authorizer"),
            ),
            (
                name("authorizer.requestResource", self.has_authorizer),
                Type::plain("kubernetes.authorization.ResourceCheck"),
            ),
            (
                name("variables", self.variables.is_some()),
                Type::Struct("kubernetes.variables", variables.into()),
            ),
        ];
        let program = Program::of_any_type(source, &declarations, &DYN, self.dialect)?;
        let found = program.expr.ty.full_name();
        match results {
            _ if results.is_empty() || results.contains(&found.as_str()) => Ok(program),
            [wanted] => Err(format!("must evaluate to {wanted} but got {found}")),
            _ => Err(format!(
                "must evaluate to one of [{}] but got {found}",
                results.join(" ")
            )),
        }
    }
}

/// The type that a variable keeps: only scalars, lists and maps stay what they are.
fn stored(ty: &Type) -> Type {
    match ty.parts() {
        (name @ ("list" | "map"), inner) => Type::Named(name, inner.iter().map(stored).collect()),
        (
            "bool" | "bytes" | "double" | "duration" | "int" | "null" | "string" | "timestamp"
            | "uint",
            _,
        ) => ty.clone(),
        _ => Type::Dyn,
    }
}

/// A struct with the fields in `texts`, which are strings, and the `others`.
fn structure(name: &'static str, texts: &[&str], others: &[(&str, Type)]) -> Type {
    let texts = texts.iter().map(|field| (*field, Type::STRING));
    let fields = texts.chain(others.iter().cloned());
    Type::Struct(name, fields.map(|(field, ty)| (field.into(), ty)).collect())
}

static REQUEST: LazyLock<Type> = LazyLock::new(|| {
    let kind = ["group", "version", "kind"];
    let kind = structure("kubernetes.GroupVersionKind", &kind, &[]);
    let resource = ["group", "version", "resource"];
    let resource = structure("kubernetes.GroupVersionResource", &resource, &[]);
    let texts = Type::list(Type::STRING);
    let user = structure(
        "kubernetes.UserInfo",
        &["username", "uid"],
        &[
            ("groups", texts.clone()),
            ("extra", Type::map(Type::STRING, texts)),
        ],
    );
    structure(
        "kubernetes.AdmissionRequest",
        &[
            "subResource",
            "requestSubResource",
            "name",
            "namespace",
            "operation",
        ],
        &[
            ("kind", kind.clone()),
            ("requestKind", kind),
            ("resource", resource.clone()),
            ("requestResource", resource),
            ("userInfo", user),
            ("dryRun", Type::BOOL),
            ("options", Type::Dyn),
        ],
    )
});

static NAMESPACE: LazyLock<Type> = LazyLock::new(|| {
    let finalizers = ("finalizers", Type::list(Type::STRING));
    let metadata = structure(
        "kubernetes.NamespaceMetadata",
        // The server declares `UID`, which no namespace has, and not `uid`.
        &[
            "name",
            "generateName",
            "namespace",
            "UID",
            "resourceVersion",
        ],
        &[
            ("labels", Type::map(Type::STRING, Type::STRING)),
            ("annotations", Type::map(Type::STRING, Type::STRING)),
            ("creationTimestamp", Type::plain("timestamp")),
            ("deletionTimestamp", Type::plain("timestamp")),
            ("deletionGracePeriodSeconds", Type::plain("int")),
            ("generation", Type::plain("int")),
            finalizers.clone(),
        ],
    );
    let spec = structure("kubernetes.NamespaceSpec", &[], &[finalizers]);
    let condition = structure(
        "kubernetes.NamespaceCondition",
        &["status", "type", "message", "reason"],
        &[("lastTransitionTime", Type::plain("timestamp"))],
    );
    let status = structure(
        "kubernetes.NamespaceStatus",
        &["phase"],
        &[("conditions", Type::list(condition))],
    );
    structure(
        "kubernetes.Namespace",
        &[],
        &[("metadata", metadata), ("spec", spec), ("status", status)],
    )
});

/// The values of the names that expressions use.
#[derive(Clone, Copy)]
pub(crate) struct Activation<'a> {
    pub release: Release,
    pub object: &'a Value,
    pub old: &'a Value,
    /// Whether the server gives those two as Go structs.
    pub is_typed: bool,
    pub request: &'a Value,
    pub namespace: &'a Value,
    pub params: &'a Value,
    pub authorizer: Option<Authorizer<'a>>,
    /// The question that `authorizer.requestResource` starts from.
    pub request_resource: &'a Value,
    pub variables: &'a [CompositedVariable],
}

impl<'a> Activation<'a> {
    /// The flag, text, patch or null that each expression gives, or its error. The whole fails once it
    /// has cost more than `budget`.
    pub(crate) fn evaluate(
        self,
        expressions: &'a [Expression],
        mut budget: usize,
    ) -> Result<Vec<Result<Value, String>>, String> {
        let read = |value: &'a Value, is_typed: bool| {
            let is_typed = is_typed && self.release.since(37);
            Val::of(value, if is_typed { &TYPED } else { &DYN }).unwrap_or_default()
        };
        let ask = |question: Value| match self.authorizer {
            Some(authorizer) => Val::Question(authorizer, question),
            None => Val::Null,
        };
        let values = [
            read(self.object, self.is_typed),
            read(self.old, self.is_typed),
            read(self.request, true),
            read(self.namespace, true),
            read(self.params, false),
            ask(Value::Null),
            ask(self.request_resource.clone()),
            Val::Variables,
        ];
        let mut evaluator = Evaluator::composing(self.release, self.variables);
        let mut outcomes = Vec::new();
        for Expression { source, program } in expressions {
            let outcome = match program {
                Ok(program) => program.run(&mut evaluator, &values),
                Err(why) => {
                    outcomes.push(Err(format!("compilation error: {why}")));
                    continue;
                }
            };
            budget = budget.checked_sub(evaluator.cost()).ok_or(OUT_OF_BUDGET)?;
            outcomes.push(match outcome {
                Ok(Val::Bool(flag)) => Ok(flag.into()),
                Ok(Val::Str(text)) => Ok(text.into()),
                Ok(built @ (Val::Message(_) | Val::List(..))) => patch::to_json(&built),
                Ok(_) => Ok(Value::Null),
                Err(why) => Err(format!("expression '{source}' resulted in error: {why}")),
            });
        }
        Ok(outcomes)
    }
}

/// Says whether the access in a question is allowed, and why.
type Authorizer<'a> = &'a (dyn Fn(&Value) -> (bool, String) + Sync);
