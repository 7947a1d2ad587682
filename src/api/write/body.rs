//! Reading a request's body, and what `fieldValidation` does about unknown and repeated fields.

use crate::{
    api::{Status, Transaction},
    log::{Request, Verb},
    schema::protobuf::{self, Envelope},
    value::{Value, go_quote, json, yaml},
};

pub(super) struct Body {
    pub value: Value,
    syntax: Syntax,
}

enum Syntax {
    Json { has_duplicate_keys: bool },
    Yaml,
    Protobuf,
}

impl Body {
    /// The body of a create, update or delete, by its media type. `expected` is the `apiVersion` and `kind` that it
    /// should have, unless those are a custom resource's.
    pub(super) fn of_object(request: &Request, expected: Option<(&str, &str)>) -> Result<Body, Status> {
        match request.content_type.as_str() {
            protobuf::MEDIA_TYPE => {
                let expected =
                    expected.ok_or_else(|| Status::unsupported_media_type("application/json, application/yaml"))?;
                Body::protobuf(&request.body, expected).map_err(Status::bad_request)
            }
            "" | "application/json" => Body::json(&request.body).map_err(|error| {
                Status::bad_request(format_args!(
                    "the object provided is unrecognized: couldn't get version/kind; json parse error: {error}"
                ))
            }),
            "application/yaml" => Body::yaml(&request.body).map_err(Status::bad_request),
            _ => Err(Status::unsupported_media_type(
                "application/json, application/yaml, application/vnd.kubernetes.protobuf",
            )),
        }
    }

    pub(super) fn of_patch(verb: Verb, request: &Request) -> Result<Body, Status> {
        let (lead, body) = match verb {
            // JSON is YAML, and far quicker to read as JSON.
            Verb::Apply => ("error decoding YAML", Body::json(&request.body).or_else(|_| Body::yaml(&request.body))),
            _ => ("error decoding patch", Body::json(&request.body)),
        };
        let wanted = if verb == Verb::JsonPatch { "array" } else { "object" };
        let body = body.and_then(|body| match body.value.type_name() {
            found if found == wanted || (found == "null" && verb == Verb::Apply) => Ok(body),
            found => Err(format!("json: cannot unmarshal {found} into an {wanted}")),
        });
        body.map_err(|why| Status::bad_request(format_args!("{lead}: {why}")))
    }

    fn json(text: &[u8]) -> Result<Body, String> {
        let json::Parsed { value, has_duplicate_keys } = json::parse(text).map_err(|error| error.to_string())?;
        Ok(Body { value, syntax: Syntax::Json { has_duplicate_keys } })
    }

    fn yaml(text: &[u8]) -> Result<Body, String> {
        let value = yaml::parse(text).map_err(|error| format!("error converting YAML to JSON: yaml: {error}"))?;
        Ok(Body { value, syntax: Syntax::Yaml })
    }

    fn protobuf(bytes: &[u8], (api_version, kind): (&str, &str)) -> Result<Body, String> {
        let sent = Envelope::open(bytes).map_err(|why| {
            format!("the object provided is unrecognized (must be of type {kind}): {why} ({})", glimpse(bytes))
        })?;
        let typed = Envelope {
            api_version: if sent.api_version.is_empty() { api_version } else { sent.api_version },
            kind: if sent.kind.is_empty() { kind } else { sent.kind },
            ..sent
        };
        let value = typed.read().map_err(|why| {
            let version = go_quote(typed.api_version.rsplit('/').next().unwrap_or(""));
            format!("{} in version {version} cannot be handled as a {kind}: {why}", typed.kind)
        })?;
        Ok(Body { value, syntax: Syntax::Protobuf })
    }

    /// What strict decoding objects to, in the order of the body: repeated keys, and the `unknown` fields.
    pub(super) fn complaints(&self, request: &Request, verb: Verb, mut unknown: Vec<String>) -> Vec<String> {
        let mut complaints = Vec::new();
        let unknown_field = |path: &str| format!("unknown field {}", go_quote(path));
        match self.syntax {
            Syntax::Protobuf => {}
            Syntax::Json { has_duplicate_keys: false } if unknown.len() < 2 => {}
            Syntax::Json { .. } if verb != Verb::Apply => {
                for key in json::keys_in_order(&request.body, &unknown) {
                    if key.is_repeat {
                        complaints.push(format!("duplicate field {}", go_quote(&key.path)));
                    } else if let Some(place) = unknown.iter().position(|path| *path == key.path) {
                        complaints.push(unknown_field(&unknown.remove(place)));
                    }
                }
            }
            _ => {
                let repeat = yaml::first_duplicate_key(&request.body);
                complaints.extend(
                    repeat.map(|(line, key)| format!("line {line}: key {} already set in map", go_quote(&key))),
                );
            }
        }
        complaints.extend(unknown.iter().map(|path| unknown_field(path)));
        complaints
    }
}

/// The start of a body that cannot be read, as the server quotes it.
fn glimpse(bytes: &[u8]) -> String {
    let (start, more) = if bytes.len() > 30 { (&bytes[..30], " ...") } else { (bytes, "") };
    match start.first() {
        None => "<empty>".into(),
        Some(b'{') => format!("{}{more}", String::from_utf8_lossy(start)),
        Some(_) => start.iter().map(|byte| format!("{byte:02x}")).chain([more.into()]).collect(),
    }
}

/// Ignores complaints, warns of them, or refuses the request with `refuse`, as it asked.
pub(super) fn complain(
    tx: &mut Transaction,
    complaints: Vec<String>,
    refuse: impl FnOnce(String) -> Status,
) -> Result<(), Status> {
    match tx.write.query.text("fieldValidation") {
        _ if complaints.is_empty() => {}
        "Ignore" => {}
        "Strict" => return Err(refuse(complaints.join(", "))),
        _ => complaints.into_iter().for_each(|complaint| tx.warn(complaint)),
    }
    Ok(())
}
