//! Objects, lists, watch events and refusals as HTTP answers.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, StatusCode, header};

use super::{
    Body,
    accept::{Accept, Encoding, Form},
};
use crate::{
    api::{
        Status, Target, present,
        read::{Notice, Page},
    },
    projection::Version,
    schema::{Resource, decode},
    value::{Value, json, map},
};

pub(super) type Response = http::Response<Body>;

pub(super) const JSON: &str = "application/json";

pub(super) fn with_body(code: u16, content_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub(super) fn text(code: u16, text: &'static str) -> Response {
    with_body(code, "text/plain; charset=utf-8", Body::whole(text))
}

pub(super) fn refusal(status: &Status) -> Response {
    let mut response = with_body(status.code(), JSON, Body::whole(status.0.to_string()));
    if let Some(seconds) = status.0.at("details.retryAfterSeconds").as_int() {
        response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
    }
    response
}

/// Adds each distinct warning as a header. Control characters become spaces, so that no text can end the header.
pub(super) fn add_warnings(response: &mut Response, warnings: &[String]) {
    let mut seen = rustc_hash::FxHashSet::default();
    for warning in warnings.iter().filter(|warning| seen.insert(*warning)) {
        let quoted = warning.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
        if let Ok(value) = HeaderValue::from_bytes(format!("299 - \"{quoted}\"").as_bytes()) {
            response.headers_mut().append(header::WARNING, value);
        }
    }
}

impl Accept {
    fn is_plain_json(self) -> bool {
        self == Accept::default()
    }

    pub(super) fn document(self, code: u16, value: &Value) -> Result<Response, Status> {
        Ok(match self.encoding {
            Encoding::Json => with_body(code, JSON, Body::whole(value.to_string())),
            Encoding::Yaml => with_body(
                code,
                "application/yaml",
                Body::whole(serde_saphyr::to_string(value).map_err(Status::internal)?),
            ),
        })
    }

    /// One object, or a `Status` of success.
    pub(super) fn object(self, code: u16, object: Value) -> Result<Response, Status> {
        match self.form {
            _ if object["kind"] == "Status" => self.document(code, &object),
            Form::MetadataList => {
                Err(not_acceptable("PartialObjectMetadataList, but the requested object is not a list"))
            }
            Form::Object | Form::Metadata => self.document(code, &self.reshape(object)),
        }
    }

    pub(super) fn stored(self, code: u16, target: &Target, version: &Version) -> Result<Response, Status> {
        if self.is_plain_json() && target.subresource != "scale" {
            return Ok(with_body(code, JSON, Body::whole(present::encoded(&target.resource, version))));
        }
        self.object(code, present::at_target(target, version)?)
    }

    pub(super) fn list(self, resource: &Arc<Resource>, page: Page) -> Result<Response, Status> {
        let mut list =
            map! {"apiVersion" => &resource.api_version, "kind" => &resource.list_kind, "metadata" => page.metadata};
        if self.is_plain_json() {
            let mut out = Vec::new();
            json::write(&mut out, &list);
            out.pop();
            out.extend_from_slice(br#","items":["#);
            for (place, version) in page.items.iter().enumerate() {
                out.extend((place > 0).then_some(b','));
                present::write_item(&mut out, resource, version);
                if place == 0 {
                    out.reserve(out.len().min(8192) * page.items.len());
                }
            }
            out.extend_from_slice(b"]}");
            return Ok(with_body(200, JSON, Body::whole(out)));
        }
        let item = |version: &Arc<Version>| {
            let mut object = self.reshape(present::whole(resource, version));
            if self.form == Form::Object && resource.custom.is_none() {
                object.map_mut().retain(|key, _| key != "apiVersion" && key != "kind");
            }
            object
        };
        list.set("items", page.items.iter().map(item).collect::<Value>());
        match self.form {
            Form::Object => {}
            Form::Metadata => return Err(not_acceptable("PartialObjectMetadata, but the requested object is a list")),
            Form::MetadataList => {
                list.set("apiVersion", "meta.k8s.io/v1");
                list.set("kind", "PartialObjectMetadataList");
                list.slot("metadata").map_mut().retain(|_, value| value != "");
            }
        }
        self.document(200, &list)
    }

    /// Watch events, one on each line.
    pub(super) fn notices(self, resource: &Arc<Resource>, notices: &[Notice]) -> Bytes {
        let mut out = Vec::new();
        for notice in notices {
            let kind = match notice {
                Notice::Added(_) => "ADDED",
                Notice::Modified(_) => "MODIFIED",
                Notice::Deleted(..) => "DELETED",
                Notice::Bookmark { .. } => "BOOKMARK",
                Notice::Error(_) => "ERROR",
            };
            [r#"{"type":""#, kind, r#"","object":"#].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
            match notice {
                Notice::Added(version) | Notice::Modified(version) if self.form == Form::Object => {
                    out.extend_from_slice(&present::encoded(resource, version));
                }
                _ => json::write(&mut out, &self.subject_of(resource, notice)),
            }
            out.extend_from_slice(b"}\n");
        }
        out.into()
    }

    fn subject_of(self, resource: &Resource, notice: &Notice) -> Value {
        let (mut object, revision) = match notice {
            Notice::Error(status) => return status.0.clone(),
            Notice::Added(version) | Notice::Modified(version) => (present::whole(resource, version), version.revision),
            Notice::Deleted(last, revision) => (present::whole(resource, last), *revision),
            Notice::Bookmark { revision, ends_initial_events } => {
                let mut object = map! {"apiVersion" => &resource.api_version, "kind" => &resource.kind};
                if *ends_initial_events {
                    object.set("metadata.annotations", map! {"k8s.io/initial-events-end" => "true"});
                }
                if resource.custom.is_none() {
                    let _ = decode(&mut object, &resource.schema, &Value::Null);
                }
                (object, *revision)
            }
        };
        object.set("metadata.resourceVersion", revision.to_str());
        self.reshape(object)
    }

    fn reshape(self, object: Value) -> Value {
        match self.form {
            Form::Object => object,
            Form::Metadata | Form::MetadataList => {
                map! {"apiVersion" => "meta.k8s.io/v1", "kind" => "PartialObjectMetadata", "metadata" => &object["metadata"]}
            }
        }
    }
}

fn not_acceptable(what: &str) -> Status {
    Status::new(406, "NotAcceptable", format_args!("you requested {what}"))
}
