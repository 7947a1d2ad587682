//! The worst-case cost of an expression, which must come out as the API server's does, down to its
//! oddities.

use super::{
    Dialect, Shape, Type, Val,
    dialect::Purpose,
    expr::{Access, Expr, Loop, Op},
    shape::Form,
};

const NEW_LIST: u64 = 10;
const NEW_MAP: u64 = 30;

/// The cost of `expr`, where the first `variables` variables all have the shape `root`.
pub(super) fn estimate(expr: &Expr, root: &Shape, variables: usize, dialect: Dialect) -> u64 {
    let variable = Estimate {
        place: Place::At(root),
        ..Estimate::default()
    };
    Estimator {
        root,
        dialect,
        scope: vec![variable; variables],
    }
    .estimate(expr)
    .cost
}

/// The least and the most items, entries or characters.
#[derive(Clone, Copy)]
struct Size(u64, u64);

const UNKNOWN: Size = Size(0, u64::MAX);

impl Size {
    fn union(self, other: Size) -> Size {
        Size(self.0.min(other.0), self.1.max(other.1))
    }
}

/// Where in the schema a value comes from.
#[derive(Clone, Copy, Default)]
enum Place<'a> {
    #[default]
    Computed,
    At(&'a Shape),
    /// The key of a map, which the server takes to be empty.
    Key,
    Lost,
}

#[derive(Clone, Copy, Default)]
struct Estimate<'a> {
    cost: u64,
    place: Place<'a>,
    size: Option<Size>,
    /// The sizes of the keys and values of a list or map that the expression builds.
    members: Option<(Size, Size)>,
}

impl Estimate<'_> {
    fn size(&self) -> Size {
        self.size.unwrap_or(UNKNOWN)
    }

    fn most(&self) -> u64 {
        self.size().1
    }
}

impl Place<'_> {
    fn size(self) -> Option<Size> {
        match self {
            Place::At(shape) => Some(Size(0, shape.max_size)),
            Place::Key => Some(Size(0, 0)),
            Place::Computed | Place::Lost => None,
        }
    }
}

fn sum(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

fn scaled(size: u64, factor: f64) -> u64 {
    (size as f64 * factor).ceil() as u64
}

/// The cost of reading a text once.
fn scan(size: u64) -> u64 {
    scaled(size, 0.1)
}

/// The cost and the size of a list that a function builds.
fn new_list(factor: f64, size: u64) -> (u64, Option<Size>) {
    (
        sum([scaled(size, factor), NEW_LIST + 1]),
        Some(Size(0, size)),
    )
}

fn sort(size: u64, key: Option<&Type>) -> (u64, Option<Size>) {
    let is_text = key.is_none_or(|key| key.is("string") || key.is("bytes") || key.is_unknown());
    new_list(if is_text { 2.1 } else { 2.0 }, size.saturating_mul(size))
}

fn joined(left: &Estimate, right: &Estimate) -> Option<(Size, Size)> {
    left.members
        .zip(right.members)
        .map(|(a, b)| (a.0.union(b.0), a.1.union(b.1)))
}

fn is_scalar(ty: &Type) -> bool {
    let name = ty.inside_optional().unwrap_or(ty).parts().0;
    matches!(
        name,
        "bool" | "double" | "duration" | "int" | "timestamp" | "uint"
    )
}

struct Estimator<'a> {
    root: &'a Shape,
    dialect: Dialect,
    scope: Vec<Estimate<'a>>,
}

impl<'a> Estimator<'a> {
    /// One step down from `place`. The server takes the first step from any computed value to lead
    /// to the root.
    fn step(
        &self,
        place: Place<'a>,
        down: impl FnOnce(&'a Shape) -> Option<Place<'a>>,
    ) -> Place<'a> {
        match place {
            Place::Computed => Place::At(self.root),
            Place::At(shape) => down(shape).unwrap_or(Place::Lost),
            Place::Key | Place::Lost => Place::Lost,
        }
    }

    fn element(&self, place: Place<'a>) -> Place<'a> {
        self.step(place, |shape| {
            matches!(shape.form, Form::List(..) | Form::Map(_)).then(|| Place::At(shape.element()))
        })
    }

    fn estimate(&mut self, expr: &Expr) -> Estimate<'a> {
        let mut estimate = match &expr.op {
            Op::Loop(kind, variables) => self.comprehension(*kind, variables.len(), &expr.args),
            _ => {
                let mut args = Vec::new();
                for arg in &expr.args {
                    args.push(self.estimate(arg));
                }
                self.combine(expr, &args)
            }
        };
        estimate.size = estimate
            .size
            .or(estimate.place.size())
            .or(is_scalar(&expr.ty).then_some(Size(1, 1)));
        estimate
    }

    fn combine(&self, expr: &Expr, args: &[Estimate<'a>]) -> Estimate<'a> {
        let exactly = |size: usize| Some(Size(size as u64, size as u64));
        let spread = |first: usize, step: usize| {
            args.iter()
                .skip(first)
                .step_by(step)
                .map(Estimate::size)
                .reduce(Size::union)
                .unwrap_or(Size(0, 0))
        };
        let mut own = Estimate::default();
        match &expr.op {
            Op::Literal(Val::Type(_)) => {
                own.cost = 1;
                own.place = Place::At(self.root);
            }
            Op::Literal(value) => own.size = exactly(value.size().unwrap_or(1)),
            Op::Variable(slot) => {
                let variable = self.scope[*slot];
                own = Estimate {
                    cost: 1,
                    size: variable.place.size().or(variable.size),
                    ..variable
                };
            }
            Op::Select(_, Access::Optional) => own.cost = 1,
            Op::Select(field, Access::Value) => {
                own.cost = u64::from(matches!(
                    expr.args[0].ty,
                    Type::Object(_) | Type::Named("map", _)
                ));
                // The server finds no size for a keyword that is not escaped.
                let is_escaped = !super::shape::RESERVED.contains(&field.written.as_str());
                // Only of a device's attribute does it find the size by a name in a map.
                let is_device = matches!(self.dialect.purpose, Purpose::Devices(_));
                own.place = self.step(args[0].place, |shape| match &shape.form {
                    Form::Map(values) if is_device => Some(Place::At(values)),
                    _ => Some(Place::At(
                        shape.property(&field.unescaped).filter(|_| is_escaped)?,
                    )),
                });
            }
            Op::List(_) => {
                own.cost = NEW_LIST;
                own.size = exactly(args.len());
                own.members = Some((Size(1, 1), spread(0, 1)));
            }
            Op::Map(_) => {
                own.cost = NEW_MAP;
                own.size = exactly(args.len() / 2);
                own.members = Some((spread(0, 2), spread(1, 2)));
            }
            Op::Call(function) => match (function.name, args) {
                ("_?_:_", [condition, left, right]) => {
                    let cost = condition.cost.saturating_add(left.cost.max(right.cost));
                    return Estimate {
                        cost,
                        size: Some(left.size().union(right.size())),
                        members: joined(left, right),
                        ..own
                    };
                }
                // Until 1.36 only the method, whose text stands before its bracket, is priced by size.
                ("matches", _) if expr.args[0].at > expr.at && !self.dialect.release.since(37) => {
                    own.cost = 1
                }
                ("dyn", [inner]) => {
                    own.cost = 1;
                    own.size = inner.size;
                    own.members = inner.members;
                }
                ("_[_]", [target, _]) if target_is_plain(&expr.args[0].ty) => {
                    own.cost = 1;
                    own.place = self.element(target.place);
                    own.size = target.members.map(|sizes| sizes.1);
                }
                (name, _) => {
                    (own.cost, own.size) = self.call(name, &expr.args, args);
                    own.members = if name == "_+_" {
                        joined(&args[0], &args[1])
                    } else {
                        None
                    };
                }
            },
            _ => {}
        }
        Estimate {
            cost: sum(args.iter().map(|arg| arg.cost).chain([own.cost])),
            ..own
        }
    }

    /// The cost of a call without its arguments, and the size of its result. Of several overloads
    /// the dearest counts.
    fn call(&self, name: &str, exprs: &[Expr], args: &[Estimate<'a>]) -> (u64, Option<Size>) {
        let may_be =
            |index: usize, name: &str| exprs[index].ty.is(name) || exprs[index].ty.is_unknown();
        let both_may_be = |name: &str| may_be(0, name) && may_be(1, name);
        let are_texts = || both_may_be("string") || both_may_be("bytes");
        let is_dynamic = exprs.iter().all(|expr| expr.ty.is_unknown());
        let item_size = |list: &Estimate<'a>| match list.place {
            Place::Computed => UNKNOWN,
            place => self.element(place).size().unwrap_or(UNKNOWN),
        };
        let search = |text: &Estimate, pattern: &Estimate| {
            scan(text.most().saturating_add(1)).saturating_mul(scaled(pattern.most(), 0.25))
        };
        let count = |index: usize, unknown: u64| match exprs[index].literal() {
            Some(Val::Int(number)) => u64::try_from(*number).unwrap_or(0),
            _ => unknown,
        };
        match (name, args) {
            ("_==_", [_, right])
                if exprs[0].ty == exprs[1].ty && exprs[0].ty.parts().0.contains('.') =>
            {
                match exprs[0].ty.parts().0 {
                    "kubernetes.URL" => (scan(right.size.map_or(1, |size| size.1)), None),
                    "kubernetes.NamedFormat" => (7, None),
                    _ => (1, None),
                }
            }
            ("_==_" | "_!=_", [a, b]) => (scan(a.most().min(b.most())), None),
            ("_<_" | "_<=_" | "_>_" | "_>=_", [a, b]) if are_texts() => {
                (scan(a.most().min(b.most())).max(is_dynamic.into()), None)
            }
            ("_+_", [a, b]) if are_texts() || both_may_be("list") => {
                let size = Size(
                    a.size().0.saturating_add(b.size().0),
                    a.most().saturating_add(b.most()),
                );
                (if are_texts() { scan(size.1) } else { 1 }, Some(size))
            }
            ("@in", [_, list]) if may_be(1, "list") => (list.most(), None),
            ("bytes", [text]) if may_be(0, "string") => (
                scan(text.most()),
                Some(Size(text.size().0, text.most().wrapping_mul(4))),
            ),
            ("string", [bytes]) if may_be(0, "bytes") => (
                scan(bytes.most()),
                Some(Size(bytes.size().0 / 4, bytes.most())),
            ),
            ("strings.quote", [text]) => (
                scan(text.most()),
                Some(Size(2, text.most().wrapping_mul(2).wrapping_add(2))),
            ),
            ("startsWith" | "endsWith", [_, part]) => (scan(part.most()), None),
            ("contains", [text, part]) => {
                (scan(text.most()).saturating_mul(scan(part.most())), None)
            }
            ("matches", [text, pattern]) => (search(text, pattern), None),
            ("find" | "findAll", [text, pattern, ..]) => {
                (search(text, pattern), Some(Size(0, text.most())))
            }
            ("sets.contains" | "sets.intersects", [a, b]) => {
                (sum([a.most().saturating_mul(b.most()), 1]), None)
            }
            ("sets.equivalent", [a, b]) => (
                sum([a.most().saturating_mul(b.most()).saturating_mul(2), 1]),
                None,
            ),
            ("slice", [list, ..]) => new_list(1.0, count(2, list.most()).wrapping_sub(count(1, 0))),
            ("lists.range", _) => new_list(1.0, count(0, u64::MAX)),
            ("reverse", [list]) | ("flatten", [list]) => new_list(1.0, list.most()),
            ("flatten", [list, _]) => new_list(count(1, u64::MAX) as f64, list.most()),
            ("distinct", [list]) => new_list(2.0, list.most().saturating_mul(list.most())),
            ("sort", [list]) => sort(list.most(), exprs[0].ty.parts().1.first()),
            (
                "isSorted" | "sum" | "max" | "min" | "indexOf" | "lastIndexOf" | "includes",
                [target, ..],
            ) => match exprs[0].ty.parts().1 {
                [item] if item.is("string") || item.is("bytes") => (
                    target.most().saturating_mul(1 + scan(item_size(target).1)),
                    None,
                ),
                [_] => (target.most(), None),
                _ => (scan(target.most()), None),
            },
            ("url" | "lowerAscii" | "upperAscii" | "substring" | "trim", [text, ..]) => {
                (scan(text.most()), Some(text.size()))
            }
            ("replace", [text, old, new, ..]) => (
                scaled(text.most(), 0.2),
                Some(Size(0, replaced(text.most(), old.size().0, new.most()))),
            ),
            ("split", [text, ..]) => {
                let limit = if let Some(Val::Int(limit)) = exprs.get(2).and_then(Expr::literal) {
                    *limit as u64
                } else {
                    text.most()
                };
                (scaled(text.most(), 0.2), Some(Size(0, limit)))
            }
            ("join", [list, separator @ ..]) => {
                let texts = if exprs[0].ty.is("list") {
                    list.most().saturating_mul(item_size(list).1)
                } else {
                    0
                };
                let separators = separator.iter().map(|separator| {
                    separator
                        .most()
                        .saturating_mul(list.most().saturating_sub(1))
                });
                let size = sum(separators.chain([texts]));
                (scan(size), Some(Size(0, size)))
            }
            ("ip", _) if exprs[0].ty.is("net.CIDR") => (1, None),
            (
                "format" | "ip" | "cidr" | "isIP" | "isCIDR" | "quantity" | "isQuantity" | "semver"
                | "isSemver",
                [text, ..],
            ) => (scan(text.most()), None),
            ("ip.isCanonical", [text]) => (scaled(text.most(), 0.2), None),
            ("containsIP" | "containsCIDR", [_, other]) => (
                if name == "containsIP" { 4 } else { 7 }
                    + if may_be(1, "string") {
                        scan(other.most())
                    } else {
                        0
                    },
                None,
            ),
            ("validate", [_, text]) => (scan(text.most()).saturating_mul(32), None),
            _ => (1, None),
        }
    }

    fn variables(&self, range: &Estimate<'a>, is_list: bool, count: usize) -> Vec<Estimate<'a>> {
        let variable = |place, size| Estimate {
            place,
            size,
            ..Estimate::default()
        };
        let key = self.step(range.place, |shape| {
            matches!(shape.form, Form::Map(_)).then_some(Place::Key)
        });
        let key = variable(key, range.members.map(|sizes| sizes.0));
        let value = variable(
            self.element(range.place),
            range.members.map(|sizes| sizes.1),
        );
        if count == 2 {
            vec![key, value]
        } else {
            vec![if is_list { value } else { key }]
        }
    }

    /// The constants are what the accumulator costs in the code that each macro stands for.
    fn comprehension(&mut self, kind: Loop, count: usize, args: &[Expr]) -> Estimate<'a> {
        let range = self.estimate(&args[0]);
        let outer = self.scope.len();
        let is_optional = matches!(kind, Loop::OptionalMap | Loop::OptionalFlatMap);
        let variables = if kind == Loop::Bind {
            vec![range]
        } else if is_optional {
            vec![Estimate::default()]
        } else {
            self.variables(&range, args[0].ty.is("list"), count)
        };
        let first = variables[0];
        self.scope.extend(variables);
        let inner: Vec<_> = args[1..].iter().map(|arg| self.estimate(arg)).collect();
        self.scope.truncate(outer);
        let body = sum(inner.iter().map(|part| part.cost));
        let (once, each, item) = match kind {
            Loop::All => (1, 3, None),
            Loop::Exists => (1, 4, None),
            Loop::ExistsOne => (2, 2, None),
            Loop::Filter => (
                NEW_LIST + 1,
                NEW_LIST + 3,
                Some(first.place.size().or(first.size).unwrap_or(UNKNOWN)),
            ),
            Loop::ToList => (NEW_LIST + 1, NEW_LIST + 2, inner.last().map(Estimate::size)),
            Loop::ToMap => (NEW_MAP + 1, 3, None),
            Loop::ToEntries => (NEW_MAP + 1, 2, None),
            Loop::Bind => {
                let cost = sum([range.cost, body, NEW_LIST]);
                return Estimate { cost, ..inner[0] };
            }
            Loop::SortBy => {
                let keys = range.most().saturating_mul(sum([body, NEW_LIST + 2]));
                let (sorting, size) = sort(range.most(), Some(&args[1].ty));
                return Estimate {
                    cost: sum([range.cost, keys, sorting, 2 * NEW_LIST + 3]),
                    size,
                    ..Estimate::default()
                };
            }
            Loop::OptionalMap | Loop::OptionalFlatMap => {
                let cost = sum([
                    range.cost,
                    range.cost,
                    body,
                    NEW_LIST + 2,
                    u64::from(kind == Loop::OptionalMap),
                ]);
                return Estimate {
                    cost,
                    size: Some(UNKNOWN),
                    ..Estimate::default()
                };
            }
        };
        Estimate {
            cost: sum([
                range.cost,
                once,
                range.most().saturating_mul(body.saturating_add(each)),
            ]),
            place: Place::Computed,
            size: (once > NEW_LIST).then_some(range.size()),
            members: item.map(|size| (Size(1, 1), Size(0, size.1))),
        }
    }
}

/// Indexing an optional loses track of the schema.
fn target_is_plain(ty: &Type) -> bool {
    ty.inside_optional().is_none()
}

/// The longest result of replacing parts of at least `old` characters by at most `new`.
fn replaced(text: u64, old: u64, new: u64) -> u64 {
    match old {
        0 => text
            .saturating_add(1)
            .saturating_mul(new)
            .saturating_add(text),
        _ if new <= old => text,
        _ => text.div_ceil(old).saturating_mul(new),
    }
}
