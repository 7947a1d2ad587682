//! Telling who a request is from by its credentials.

use std::io;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use http::{HeaderMap, header};
use parking_lot::RwLock;
use subtle::ConstantTimeEq;

use crate::{api::Status, http::Service};

#[derive(Default)]
pub(super) struct Gate {
    /// Each bearer token, with the service that answers its holder.
    tokens: RwLock<Vec<(String, Service)>>,
}

impl Gate {
    /// A new token, whose requests `service` answers.
    pub(super) fn issue(&self, service: Service) -> io::Result<String> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let token = BASE64_URL_SAFE_NO_PAD.encode(secret);
        self.tokens.write().push((token.clone(), service));
        Ok(token)
    }

    pub(super) fn admit(&self, headers: &HeaderMap) -> Result<Service, Status> {
        let holder = |sent: &str| {
            let tokens = self.tokens.read();
            tokens.iter().find(|(token, _)| token.as_bytes().ct_eq(sent.as_bytes()).into()).map(|pair| pair.1.clone())
        };
        bearer_token(headers).and_then(holder).ok_or_else(|| Status::new(401, "Unauthorized", "Unauthorized"))
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}
