//! A webhook's `matchConditions`.

use std::sync::Arc;

use super::{Consultation, review::Attributes};
use crate::{
    api::Transaction,
    schema::cel::{CompileError, Program},
    value::Value,
};

const VARIABLES: [&str; 3] = ["object", "oldObject", "request"];

/// Whether all are true. One that is false outweighs those that fail.
pub(super) fn hold(
    tx: &Transaction,
    consultation: &Consultation,
    conditions: &Value,
    attributes: &Attributes,
) -> Result<bool, String> {
    if conditions.is_empty() {
        return Ok(true);
    }
    let (request, mut failures) = (attributes.request(tx), Vec::new());
    for source in conditions.items().iter().map(|condition| condition["expression"].to_str()) {
        let program =
            consultation.shared.conditions.lock().entry(source.clone()).or_insert_with(|| compile(&source)).clone();
        let failure =
            match program.as_ref().as_ref().map(|it| it.holds(&[&attributes.object, &attributes.old, &request])) {
                Ok(Ok(true)) => continue,
                Ok(Ok(false)) => return Ok(false),
                Ok(Err(fault)) => format!("expression '{source}' resulted in error: {fault}"),
                Err(why) => format!("compilation error: compilation failed: {why}"),
            };
        if !failures.contains(&failure) {
            failures.push(failure);
        }
    }
    match failures.len() {
        0 => Ok(true),
        1 => Err(failures.remove(0)),
        _ => Err(format!("[{}]", failures.join(", "))),
    }
}

fn compile(source: &str) -> Arc<Result<Program, String>> {
    Arc::new(Program::untyped(source, &VARIABLES).map_err(|error| match error {
        CompileError::Source(why) | CompileError::Constant(why) => why,
        CompileError::WrongResult => "must evaluate to bool".into(),
    }))
}
