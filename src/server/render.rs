//! Objects, lists and watch events in the form and encoding that a request asked for.

use std::sync::Arc;

use bytes::Bytes;
use http::{header, request::Parts};

use super::{
    accept::{self, Accept, Encoding, Form},
    respond::{JSON, Response},
    verbs::header,
};
use crate::{
    api::{
        Query, Status, Target, present,
        read::{Page, WatchEvent},
        table::Table,
    },
    projection::Version,
    schema::{builtin, decode, protobuf},
    server::Clock,
    value::{Value, go_quote, json, map},
};

const PROTOBUF_STREAM: &str = "application/vnd.kubernetes.protobuf;stream=watch";
const INITIAL_EVENTS_END: &str = "k8s.io/initial-events-end";

pub(super) struct Renderer {
    accept: Accept,
    target: Target,
    table: Option<Box<Tabulation>>,
}

struct Tabulation {
    table: Table,
    clock: Clock,
    /// What each row carries of its object, if anything.
    include: Option<Form>,
    /// A watch defines its columns only in its first event.
    has_sent_columns: bool,
}

impl Renderer {
    pub(super) fn negotiate(
        request: &Parts,
        query: &Query,
        target: &Target,
        clock: Clock,
    ) -> Result<Renderer, Status> {
        let wanted = header(request, header::ACCEPT);
        let resource = &target.resource;
        let offers = |choice: Accept| match (choice.form, choice.encoding == Encoding::Protobuf) {
            (Form::Object, is_protobuf) => !is_protobuf || resource.custom.is_none(),
            (Form::Metadata | Form::MetadataList, is_protobuf) => !(is_protobuf && choice.is_beta),
            (Form::Table, false) => match resource.subresource(&target.subresource) {
                Some(part) => part.kind == resource.kind || part.name == "scale",
                None => resource.allows("list"),
            },
            (Form::Table | Form::AggregatedDiscovery, _) => false,
        };
        let accept = Accept::negotiate(wanted, offers).map_err(|refusal| {
            if resource.custom.is_some() {
                refusal
            } else {
                accept::routed(wanted, refusal)
            }
        })?;
        let mut renderer = Renderer {
            accept: Accept {
                release: Some(resource.release),
                ..accept
            },
            target: target.clone(),
            table: None,
        };
        if accept.form == Form::Table {
            let table = Table::of(resource, &target.subresource);
            let include = included_form(query)?;
            renderer.table = Some(Box::new(Tabulation {
                table,
                clock,
                include,
                has_sent_columns: false,
            }));
        }
        Ok(renderer)
    }

    /// The bytes that all readers of this version share, if those are what was asked for.
    fn shared(&self, version: &Version) -> Option<Bytes> {
        match self.accept.encoding {
            _ if self.accept.form != Form::Object || self.target.subresource == "scale" => None,
            Encoding::Json => Some(present::encoded(&self.target.resource, version)),
            Encoding::Protobuf => Some(present::encoded_protobuf(&self.target.resource, version)),
            Encoding::Yaml => None,
        }
    }

    /// One object, or a `Status` of success.
    pub(super) fn object(&self, code: u16, object: Value) -> Result<Response, Status> {
        match self.accept.form {
            _ if object["kind"] == "Status" && object["apiVersion"] == "v1" => {
                self.accept.document(code, &object)
            }
            Form::MetadataList => Err(self.misfit("PartialObjectMetadataList", "not a list", "")),
            _ => self.accept.document(code, &self.reshape(object)),
        }
    }

    pub(super) fn stored(&self, code: u16, version: &Version) -> Result<Response, Status> {
        match self.shared(version) {
            Some(bytes) => Ok(self.accept.encoded(code, bytes)),
            None => self.object(code, present::at_target(&self.target, version)?),
        }
    }

    pub(super) fn list(
        &self,
        Page {
            items,
            mut metadata,
        }: Page,
    ) -> Result<Response, Status> {
        let resource = &self.target.resource;
        let objects = items
            .iter()
            .map(|version| present::whole(resource, version));
        if self.accept.form != Form::Object {
            metadata
                .map_mut()
                .retain(|_, value| value.as_str() != Some(""));
        }
        if let Some(tabulation) = &self.table {
            return self
                .accept
                .document(200, &self.tabulate(tabulation, metadata, objects));
        }
        let mut list = map! {"apiVersion" => &resource.api_version, "kind" => &resource.list_kind, "metadata" => metadata};
        match (self.accept.form, self.accept.encoding) {
            (Form::Object, Encoding::Json) => {
                return Ok(self.accept.encoded(200, self.json_list(&list, &items)));
            }
            (Form::Object, Encoding::Protobuf) => {
                let items: Vec<_> = items
                    .iter()
                    .map(|version| present::encoded_protobuf(resource, version))
                    .collect();
                return Ok(self.accept.encoded(
                    200,
                    protobuf::encode_list(self.target.resource.release, &list, &items),
                ));
            }
            (Form::Object, Encoding::Yaml) => {
                let item = |mut object: Value| {
                    object.map_mut().retain(|key, _| {
                        resource.custom.is_some() || (key != "apiVersion" && key != "kind")
                    });
                    object
                };
                list.set("items", objects.map(item).collect::<Value>());
            }
            (Form::MetadataList, _) => {
                list = self.meta("PartialObjectMetadataList", &list["metadata"]);
                list.set(
                    "items",
                    (!items.is_empty()).then(|| {
                        objects
                            .map(|object| self.reshape(object))
                            .collect::<Value>()
                    }),
                );
            }
            _ => return Err(self.misfit("PartialObjectMetadata", "a list", "List")),
        }
        self.accept.document(200, &list)
    }

    fn json_list(&self, list: &Value, items: &[Arc<Version>]) -> Vec<u8> {
        let mut out = Vec::new();
        json::write(&mut out, list);
        out.pop();
        out.extend_from_slice(br#","items":["#);
        for (place, version) in items.iter().enumerate() {
            out.extend((place > 0).then_some(b','));
            present::write_item(&mut out, &self.target.resource, version);
            if place == 0 {
                out.reserve(out.len().min(8192) * items.len());
            }
        }
        out.extend_from_slice(b"]}");
        out
    }

    /// The media type of a watch.
    pub(super) fn stream_type(&self) -> Result<&'static str, Status> {
        match self.accept.encoding {
            Encoding::Json => Ok(JSON),
            Encoding::Protobuf => Ok(PROTOBUF_STREAM),
            Encoding::Yaml => Err(accept::only(&format!(
                "{JSON};stream=watch, {PROTOBUF_STREAM}"
            ))),
        }
    }

    /// Watch events, one on each line or in each frame.
    pub(super) fn watch_events(&mut self, watch_events: &[WatchEvent]) -> Bytes {
        let mut out = Vec::new();
        for watch_event in watch_events {
            let (event_type, shared) = match watch_event {
                WatchEvent::Added(version) => ("ADDED", self.shared(version)),
                WatchEvent::Modified(version) => ("MODIFIED", self.shared(version)),
                WatchEvent::Deleted(..) => ("DELETED", None),
                WatchEvent::Bookmark { .. } => ("BOOKMARK", None),
                WatchEvent::Error(_) => ("ERROR", None),
            };
            let object = shared.unwrap_or_else(|| {
                self.accept
                    .encode(&self.subject_of(watch_event))
                    .unwrap_or_default()
                    .into()
            });
            if self.accept.encoding == Encoding::Protobuf {
                protobuf::put_watch_event(&mut out, event_type, &object);
            } else {
                let parts: [&[u8]; 5] = [
                    br#"{"type":""#,
                    event_type.as_bytes(),
                    br#"","object":"#,
                    &object,
                    b"}\n",
                ];
                parts.iter().for_each(|part| out.extend_from_slice(part));
            }
            if let Some(tabulation) = &mut self.table {
                tabulation.has_sent_columns = true;
            }
        }
        out.into()
    }

    fn subject_of(&self, watch_event: &WatchEvent) -> Value {
        let resource = &self.target.resource;
        let (mut object, revision) = match watch_event {
            WatchEvent::Error(status) => return status.0.clone(),
            WatchEvent::Added(version) | WatchEvent::Modified(version) => {
                (present::whole(resource, version), version.revision)
            }
            WatchEvent::Deleted(last, revision) => (present::whole(resource, last), *revision),
            WatchEvent::Bookmark {
                revision,
                ends_initial_events,
            } => {
                let mut object =
                    map! {"apiVersion" => &resource.api_version, "kind" => &resource.kind};
                if *ends_initial_events {
                    object.set("metadata.annotations", map! {INITIAL_EVENTS_END => "true"});
                }
                if resource.custom.is_none() {
                    let _ = decode(&mut object, &resource.schema, &Value::Null);
                }
                // The server converts an empty internal object, which has these as plain numbers.
                match (resource.group.as_str(), resource.kind.as_str()) {
                    ("apps", "Deployment" | "ReplicaSet" | "StatefulSet") => {
                        object.set("spec.replicas", 0);
                    }
                    ("apps", "DaemonSet") => {
                        let annotations = object.slot("metadata.annotations").map_mut();
                        annotations.insert("deprecated.daemonset.template.generation", "0");
                    }
                    _ => {}
                }
                (object, *revision)
            }
        };
        object.set("metadata.resourceVersion", revision.to_str());
        self.reshape(object)
    }

    fn reshape(&self, object: Value) -> Value {
        match &self.table {
            Some(tabulation) => {
                let mut metadata = map! {};
                metadata.copy_from(&object["metadata"], "resourceVersion");
                self.tabulate(tabulation, metadata, [object].into_iter())
            }
            None => self.in_form(self.accept.form, object),
        }
    }

    fn in_form(&self, form: Form, object: Value) -> Value {
        if form == Form::Object {
            object
        } else {
            self.meta("PartialObjectMetadata", &object["metadata"])
        }
    }

    fn meta(&self, kind: &str, metadata: &Value) -> Value {
        let api_version = if self.accept.is_beta {
            "meta.k8s.io/v1beta1"
        } else {
            "meta.k8s.io/v1"
        };
        map! {"apiVersion" => api_version, "kind" => kind, "metadata" => metadata}
    }

    fn tabulate(
        &self,
        tabulation: &Tabulation,
        metadata: Value,
        objects: impl Iterator<Item = Value>,
    ) -> Value {
        let now = tabulation.clock.now();
        let row = |object: Value| {
            let mut row = tabulation.table.row(&object, now);
            // A client can tell that a streamed list is complete only from its bookmark's metadata.
            let is_end = || {
                object
                    .nested("metadata.annotations")
                    .get(INITIAL_EVENTS_END)
                    .map(|_| Form::Metadata)
            };
            row.set(
                "object",
                tabulation
                    .include
                    .or_else(is_end)
                    .map(|form| self.in_form(form, object)),
            );
            row
        };
        let mut table = self.meta("Table", &metadata);
        table.set(
            "columnDefinitions",
            (!tabulation.has_sent_columns).then(|| tabulation.table.definitions()),
        );
        let rows: Value = objects.map(row).collect();
        table.set(
            "rows",
            if rows.is_empty() {
                tabulation.table.no_rows()
            } else {
                rows
            },
        );
        table
    }

    /// The refusal of a list's form for one object or the reverse, which names the server's Go
    /// type.
    fn misfit(&self, form: &str, found: &str, suffix: &str) -> Status {
        let resource = &self.target.resource;
        let name = resource
            .schema
            .object
            .as_ref()
            .and_then(|object| object.go_type)
            .map(builtin::type_name);
        let (package, kind) = name
            .and_then(|name| name.split('.').next())
            .map_or(("unstructured", "Unstructured"), |at| (at, &resource.kind));
        let why = format_args!(
            "you requested {form}, but the requested object is {found} (*{package}.{kind}{suffix})"
        );
        Status::new(406, "NotAcceptable", why)
    }
}

fn included_form(query: &Query) -> Result<Option<Form>, Status> {
    match query.text("includeObject") {
        "" | "Metadata" => Ok(Some(Form::Metadata)),
        "Object" => Ok(Some(Form::Object)),
        "None" => Ok(None),
        other => Err(Status::bad_request(format_args!(
            "Unable to convert to Table as requested: includeObject: Invalid value: {}: must be 'Metadata', 'Object', \
             'None', or empty",
            go_quote(other)
        ))),
    }
}
