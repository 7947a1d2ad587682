//! Which form of answer an `Accept` header asks for.

use crate::api::Status;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Accept {
    pub encoding: Encoding,
    pub form: Form,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Encoding {
    #[default]
    Json,
    Yaml,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Form {
    #[default]
    Object,
    Metadata,
    MetadataList,
}

impl Accept {
    /// The first choice that can be served.
    pub(super) fn negotiate(header: &str) -> Result<Accept, Status> {
        if header.is_empty() {
            return Ok(Accept::default());
        }
        header.split(',').find_map(Accept::parse).ok_or_else(|| {
            let offered = "application/json, application/yaml, application/vnd.kubernetes.protobuf";
            Status::generic(
                406,
                "NotAcceptable",
                format_args!("406: Not Acceptable\n\nAvailable representations: {offered}"),
            )
        })
    }

    fn parse(choice: &str) -> Option<Accept> {
        let mut parts = choice.split(';').map(str::trim);
        let encoding = match parts.next()? {
            "application/json" | "application/*" | "*/*" => Encoding::Json,
            "application/yaml" => Encoding::Yaml,
            _ => return None,
        };
        let form = match parts.find_map(|part| part.strip_prefix("as=")) {
            None => Form::Object,
            Some("PartialObjectMetadata") => Form::Metadata,
            Some("PartialObjectMetadataList") => Form::MetadataList,
            Some(_) => return None,
        };
        Some(Accept { encoding, form })
    }
}
