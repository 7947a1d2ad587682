//! Validation of a custom resource against its CRD's schema.

use crate::{schema::check::Check, value::Value};

/// One version's `openAPIV3Schema`, ready to check objects.
pub(crate) struct Validator {
    schema: Value,
}

impl Validator {
    pub(super) fn compile(schema: &Value) -> Validator {
        Validator { schema: schema.clone() }
    }

    /// Checks a whole object, or only its status.
    pub(crate) fn validate(&self, object: Check, status_only: bool) {
        if status_only {
            check_types(object.at("status"), self.schema.at("properties.status"));
        } else {
            check_types(object, &self.schema);
        }
    }
}

fn check_types(node: Check, schema: &Value) {
    let (wanted, found) = (schema["type"].text(), node.value.type_name());
    let fits = wanted.is_empty() || wanted == found || (wanted, found) == ("number", "integer");
    if !fits && !(node.value.is_null() && schema["nullable"].is_true()) {
        let detail = format!("Invalid value: {found:?}: {} in body must be of type {wanted}: {found:?}", node.path());
        return node.report(crate::schema::check::Reason::TypeInvalid, detail);
    }
    for (name, _) in node.value.entries() {
        check_types(node.member(name), schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]));
    }
    node.items().for_each(|item| check_types(item, &schema["items"]));
}
