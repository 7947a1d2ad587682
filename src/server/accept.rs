//! Which form of answer an `Accept` header asks for.

use crate::{
    api::Status,
    schema::{Release, protobuf},
};

const OFFERED: &str = "application/json, application/yaml, application/vnd.kubernetes.protobuf";

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Accept {
    pub encoding: Encoding,
    pub form: Form,
    /// Whether it asks for the form in `meta.k8s.io/v1beta1`.
    pub is_beta: bool,
    /// Whose types an object is encoded by. A `Status` or discovery is the same in each.
    pub release: Option<Release>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Encoding {
    #[default]
    Json,
    Yaml,
    Protobuf,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Form {
    #[default]
    Object,
    Metadata,
    MetadataList,
    Table,
    AggregatedDiscovery,
}

impl Accept {
    /// The most wanted choice that the endpoint `offers`.
    pub(super) fn negotiate(
        header: &str,
        offers: impl Fn(Accept) -> bool,
    ) -> Result<Accept, Status> {
        if header.is_empty() || header == "application/json" {
            return Ok(Accept::default());
        }
        let best = header
            .split(',')
            .filter_map(Accept::parse)
            .filter(|(choice, _)| offers(*choice));
        let best = best.reduce(|best, next| if next.1 > best.1 { next } else { best });
        best.map(|(choice, _)| choice).ok_or_else(|| only(OFFERED))
    }

    /// The encoding for a `Status`, which has no other form.
    pub(super) fn for_refusal(header: &str) -> Accept {
        Accept::negotiate(header, |choice| choice.form == Form::Object).unwrap_or_default()
    }

    /// A choice and its rank: its weight, and then whether it has no wildcard.
    fn parse(choice: &str) -> Option<(Accept, (f32, bool))> {
        let parameter = |name: &str| {
            let mut pairs = choice.split(';').filter_map(|part| part.split_once('='));
            pairs
                .find(|(key, _)| key.trim() == name)
                .map_or("", |(_, value)| value.trim())
        };
        let (encoding, is_named) = media_type(choice)?;
        let form = match (parameter("g"), parameter("v"), parameter("as")) {
            ("", "", "") => Form::Object,
            ("meta.k8s.io", "v1" | "v1beta1", "PartialObjectMetadata") => Form::Metadata,
            ("meta.k8s.io", "v1" | "v1beta1", "PartialObjectMetadataList") => Form::MetadataList,
            ("meta.k8s.io", "v1" | "v1beta1", "Table") => Form::Table,
            ("apidiscovery.k8s.io", "v2", "APIGroupDiscoveryList") => Form::AggregatedDiscovery,
            _ => return None,
        };
        let accept = Accept {
            release: None,
            encoding,
            form,
            is_beta: parameter("v") == "v1beta1",
        };
        Some((accept, (parameter("q").parse().unwrap_or(1.0), is_named)))
    }
}

/// The encoding of a choice, and whether the choice names it.
fn media_type(choice: &str) -> Option<(Encoding, bool)> {
    match choice.split(';').next()?.trim() {
        "application/json" => Some((Encoding::Json, true)),
        "application/yaml" => Some((Encoding::Yaml, true)),
        protobuf::MEDIA_TYPE => Some((Encoding::Protobuf, true)),
        "application/*" | "*/*" => Some((Encoding::Json, false)),
        _ => None,
    }
}

/// For built-in paths, the server's router turns away a header with no known media type, in words
/// of its own.
pub(super) fn routed(header: &str, refusal: Status) -> Status {
    if header.split(',').any(|choice| media_type(choice).is_some()) {
        return refusal;
    }
    Status::generic(
        406,
        "NotAcceptable",
        format_args!("406: Not Acceptable\n\nAvailable representations: {OFFERED}"),
    )
}

pub(super) fn only(media_types: &str) -> Status {
    Status::new(
        406,
        "NotAcceptable",
        format_args!("only the following media types are accepted: {media_types}"),
    )
}
