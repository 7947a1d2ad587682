//! The expressions that select devices. A server only checks them, and the scheduler runs them.
//!
//! Upstream: `k8s.io/dynamic-resource-allocation/cel`.

use std::sync::{Arc, LazyLock};

use super::{Dialect, Program, Shape, Type, dialect::Purpose};
use crate::{
    schema::FeatureGates,
    value::{Value, map},
};

/// Only its sizes count. A schema's lengths are in letters of up to four bytes.
static DEVICE: LazyLock<Arc<Shape>> = LazyLock::new(|| {
    let map_of = |values: Value| {
        map! {"type" => "object", "maxProperties" => 32, "additionalProperties" => values}
    };
    let scalar = map! {"x-kubernetes-int-or-string" => true, "maxLength" => 16};
    let by_domain = map_of(map_of(scalar.clone()));
    let fields = map! {"driver" => scalar, "attributes" => &by_domain, "capacity" => by_domain};
    Shape::of(
        &map! {"type" => "object", "properties" => fields},
        false,
        crate::schema::Release::NEWEST,
    )
});

/// Compiles an expression about one `device`. A selector has to give a flag.
pub(crate) fn compile(
    source: &str,
    is_selector: bool,
    gates: &FeatureGates,
) -> Result<Program, String> {
    let by_domain = |ty: Type| Type::map(Type::STRING, Type::map(Type::STRING, ty));
    let mut fields = vec![
        ("driver".into(), Type::STRING),
        ("attributes".into(), by_domain(Type::Dyn)),
        (
            "capacity".into(),
            by_domain(Type::plain("kubernetes.Quantity")),
        ),
    ];
    if gates.is_enabled("DRAConsumableCapacity") {
        fields.push(("allowMultipleAllocations".into(), Type::BOOL));
    }
    let device = Type::Struct("kubernetes.DRADevice", fields.into());
    let dialect = Dialect {
        release: gates.release,
        purpose: Purpose::Devices(gates.is_enabled("DRAListTypeAttributes")),
    };
    let program = Program::of_any_type(source, &[("device", device)], &DEVICE, dialect)?;
    match &program.expr.ty {
        ty if !is_selector || *ty == Type::BOOL || *ty == Type::Dyn => Ok(program),
        ty => Err(format!(
            "must evaluate to bool or the unknown type, not {}",
            ty.full_name()
        )),
    }
}
