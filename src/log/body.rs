//! Reading back what a request sent.

use super::Request;
use crate::{
    schema::protobuf::{self, Envelope},
    value::{Value, json, yaml},
};

impl Request {
    /// The body, whether it was JSON, YAML or protobuf, unless it is empty or does not parse.
    pub(crate) fn document(&self) -> Option<Value> {
        self.document_like(&Value::Null)
    }

    /// What JSON has in common with `like` comes out shared with it.
    pub(crate) fn document_like(&self, like: &Value) -> Option<Value> {
        self.body.peek(|body| self.parse(body, like))
    }

    fn parse(&self, body: &[u8], like: &Value) -> Option<Value> {
        if self.content_type == protobuf::MEDIA_TYPE {
            return Envelope::open(body).ok()?.read_in_any_release();
        }
        let as_yaml = || {
            self.content_type
                .ends_with("yaml")
                .then(|| yaml::parse(body).ok())
                .flatten()
        };
        json::parse_like(body, like)
            .ok()
            .map(|parsed| parsed.value)
            .or_else(as_yaml)
            .filter(|body| !body.is_null())
    }
}
