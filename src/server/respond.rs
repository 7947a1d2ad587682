//! Documents and refusals as HTTP answers.

use bytes::Bytes;
use http::{HeaderValue, StatusCode, header};

use super::{
    Body,
    accept::{self, Accept, Encoding},
};
use crate::{
    api::Status,
    schema::{Release, protobuf},
    value::Value,
};

pub(super) type Response = http::Response<Body>;

pub(super) const JSON: &str = "application/json";
/// As on the server, warnings that are longer than this together are each cut, and end once they
/// reach it again.
const MAX_WARNING_CHARS: usize = 4096;
const CUT_WARNING_CHARS: usize = 256;

pub(super) fn with_body(code: u16, content_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() =
        StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub(super) fn text(code: u16, text: impl Into<Bytes>) -> Response {
    with_body(code, "text/plain; charset=utf-8", Body::whole(text))
}

pub(super) fn refusal(status: &Status) -> Response {
    Accept::default().refusal(status)
}

/// Adds each distinct warning as a header. One with a control character, which could end the
/// header, is left out, as a real server does.
pub(super) fn add_warnings(response: &mut Response, warnings: &[String]) {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut whole = 0;
    let mut cut = 0;
    let has_room = |warning: &&String| {
        let has_room = whole <= MAX_WARNING_CHARS || cut < MAX_WARNING_CHARS;
        let length = warning.chars().count();
        whole += length;
        cut += length.min(CUT_WARNING_CHARS);
        has_room
    };
    let kept: Vec<_> = warnings
        .iter()
        .filter(|warning| !warning.contains(char::is_control) && seen.insert(*warning))
        .take_while(has_room)
        .collect();
    let longest = if whole > MAX_WARNING_CHARS {
        CUT_WARNING_CHARS
    } else {
        MAX_WARNING_CHARS
    };
    for warning in kept {
        let warning = warning
            .char_indices()
            .nth(longest)
            .map_or(warning.as_str(), |(end, _)| &warning[..end]);
        let quoted = warning.replace('\\', "\\\\").replace('"', "\\\"");
        if let Ok(value) = HeaderValue::from_bytes(format!("299 - \"{quoted}\"").as_bytes()) {
            response.headers_mut().append(header::WARNING, value);
        }
    }
}

impl Accept {
    pub(super) fn encode(self, document: &Value) -> Result<Vec<u8>, Status> {
        match self.encoding {
            Encoding::Json => serde_json::to_vec(document).map_err(Status::internal),
            Encoding::Yaml => serde_saphyr::to_string(document)
                .map(String::into_bytes)
                .map_err(Status::internal),
            Encoding::Protobuf => {
                protobuf::encode(self.release.unwrap_or(Release::NEWEST), document)
                    .ok_or_else(|| accept::only("application/json, application/yaml"))
            }
        }
    }

    /// An answer whose body is encoded already.
    pub(super) fn encoded(self, code: u16, bytes: impl Into<Bytes>) -> Response {
        let content_type = match self.encoding {
            Encoding::Json => JSON,
            Encoding::Yaml => "application/yaml",
            Encoding::Protobuf => protobuf::MEDIA_TYPE,
        };
        with_body(code, content_type, Body::whole(bytes))
    }

    pub(super) fn document(self, code: u16, document: &Value) -> Result<Response, Status> {
        Ok(self.encoded(code, self.encode(document)?))
    }

    pub(super) fn refusal(self, status: &Status) -> Response {
        let mut response = self
            .document(status.code(), &status.0)
            .unwrap_or_else(|failure| refusal(&failure));
        if let Some(seconds) = status.0.nested("details.retryAfterSeconds").as_int() {
            response
                .headers_mut()
                .insert(header::RETRY_AFTER, seconds.into());
        }
        response
    }
}
