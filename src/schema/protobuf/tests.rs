use crate::schema::builtin;
use std::{fs, path::PathBuf};

use crate::schema::Release;
use fastrand::Rng;

use super::{
    layout::{Content, Count, Element, Slot},
    *,
};
use crate::{
    schema::decode,
    value::{Str, json, map},
};

fn random_object(rng: &mut Rng, id: u16, room: usize) -> Value {
    let mut object = map! {};
    add_random_members(
        rng,
        &mut object,
        &layout::of(id).slots,
        &layout::of(id).names,
        room,
    );
    object
}

fn add_random_members(
    rng: &mut Rng,
    object: &mut Value,
    slots: &[Slot],
    names: &[Str],
    room: usize,
) {
    for slot in slots.iter().filter(|_| room > 0) {
        match &slot.content {
            Content::Embedded(slots) => add_random_members(rng, object, slots, names, room),
            Content::Member(_) if rng.usize(..6) > room => {}
            Content::Member(member) => {
                let mut one = || random_element(rng, member.element, room - 1);
                let value = match member.count {
                    Count::One | Count::Optional => one(),
                    Count::List => [one(), one()].into(),
                    Count::Map => map! {"" => one(), "é" => one()},
                };
                object.map_mut().insert(names[member.name].clone(), value);
            }
        }
    }
}

fn random_element(rng: &mut Rng, element: Element, room: usize) -> Value {
    let text = Value::from("<ü>".repeat([0, 1, 31, 32, 40][rng.usize(..5)]));
    let choices = match element {
        Element::String => vec![text],
        Element::Bool => vec![true.into(), false.into()],
        Element::Int32 => vec![0.into(), rng.i32(..).into()],
        Element::Int64 => vec![0.into(), rng.i64(..).into()],
        Element::Float => vec![0.into(), (rng.f64() - 0.5).into()],
        Element::Bytes => vec!["".into(), "AP8=".into()],
        Element::Quantity => vec!["0".into(), "1500m".into(), "2Gi".into()],
        Element::Time => vec!["1970-01-01T00:00:00Z".into(), "1969-07-20T20:17:40Z".into()],
        Element::MicroTime => vec!["2031-02-03T04:05:06.000007Z".into()],
        Element::IntOrString => vec![text, rng.i32(-1..2).into()],
        Element::Json => vec![map! {"a" => [text]}, false.into()],
        Element::Strings => vec![[text].into()],
        Element::Struct(id) => vec![random_object(rng, id, room)],
        Element::Union(id) => {
            let other = if builtin::type_name(id).ends_with("OrBool") {
                rng.bool().into()
            } else if builtin::type_name(id).ends_with("OrStringArray") {
                [text].into()
            } else {
                [map! {"type" => "string"}].into()
            };
            vec![map! {"type" => "object"}, other]
        }
    };
    choices[rng.usize(..choices.len())].clone()
}

fn decoded(mut object: Value, id: u16) -> Value {
    assert_eq!(
        decode(
            &mut object,
            Release::NEWEST.named(builtin::type_name(id)),
            &Value::Null
        )
        .unwrap(),
        [""; 0]
    );
    object
}

fn written(object: &Value, id: u16) -> Vec<u8> {
    let mut bytes = Vec::new();
    write::message(&mut bytes, object, layout::of(id));
    bytes
}

fn read_as(bytes: &[u8], name: &str) -> Result<Value, Malformed> {
    read::message(bytes, layout::of(Release::NEWEST.type_id(name)), MAX_DEPTH).map(|it| it.0)
}

#[test]
fn random_objects_of_every_type_come_back_as_they_went() {
    let mut rng = Rng::with_seed(1);
    for id in Release::NEWEST.type_ids().flat_map(|id| [id; 4]) {
        let object = decoded(random_object(&mut rng, id, 3), id);
        let back = read_as(&written(&object, id), builtin::type_name(id)).unwrap();
        assert_eq!(decoded(back, id), object, "{}", builtin::type_name(id));
    }
}

#[test]
fn damaged_messages_are_refused_or_read_as_json() {
    let mut rng = Rng::with_seed(2);
    let mut refused = 0;
    for name in [
        "core.v1.Pod",
        "apiextensions.v1.JSONSchemaProps",
        "authorization.v1.SubjectAccessReview",
    ] {
        let whole = written(
            &random_object(&mut rng, Release::NEWEST.type_id(name), 3),
            Release::NEWEST.type_id(name),
        );
        for _ in 0..300 {
            let mut bytes = whole.clone();
            bytes[rng.usize(..whole.len())] = rng.u8(..);
            bytes.truncate(rng.usize(..whole.len() * 4));
            match read_as(&bytes, name) {
                Ok(object) => assert_eq!(
                    json::parse(object.to_string().as_bytes()).unwrap().value,
                    object
                ),
                Err(_) => refused += 1,
            }
        }
    }
    assert!((100..800).contains(&refused), "{refused}");
}

#[test]
fn nesting_is_limited_as_it_is_in_json() {
    let name = "apiextensions.v1.JSONSchemaProps";
    for key in ["not", "items", "additionalProperties"] {
        let nested = |levels| (1..levels).fold(map! {}, |inner, _| map! {key => inner});
        let trip = |levels| {
            read_as(
                &written(&nested(levels), Release::NEWEST.type_id(name)),
                name,
            )
        };
        assert_eq!(trip(MAX_DEPTH), Ok(nested(MAX_DEPTH)));
        assert_eq!(trip(MAX_DEPTH + 1), Err(Malformed::TooDeep));
    }
}

#[test]
fn packed_numbers_are_read_and_unknown_fields_are_skipped() {
    let bytes = [0x22, 2, 7, 8, 0xf8, 0x07, 1, 0x20, 9];
    assert_eq!(
        read_as(&bytes, "core.v1.PodSecurityContext"),
        Ok(map! {"supplementalGroups" => [7, 8, 9]})
    );
}

#[test]
fn a_list_of_encoded_items_is_the_encoded_list() {
    for resource in Release::NEWEST
        .resources()
        .filter(|resource| resource.allows("list"))
    {
        let metadata = map! {"name" => "a"};
        let item = map! {"apiVersion" => &resource.api_version, "kind" => &resource.kind, "metadata" => metadata};
        let list = map! {
            "apiVersion" => &resource.api_version,
            "kind" => &resource.list_kind,
            "metadata" => map! {"resourceVersion" => "7"},
            "items" => [&item, &item],
        };
        assert_eq!(
            Some(encode_list(
                Release::NEWEST,
                &list,
                &[
                    encode(Release::NEWEST, &item).unwrap(),
                    encode(Release::NEWEST, &item).unwrap()
                ]
            )),
            encode(Release::NEWEST, &list)
        );
    }
}

#[test]
fn a_field_that_a_later_release_dropped_is_still_read() {
    let spec = map! {"workloadRef" => map! {"name" => "w", "podGroup" => "g"}};
    let pod = map! {"apiVersion" => "v1", "kind" => "Pod", "spec" => &spec};
    let bytes = encode(Release::nearest(35), &pod).unwrap();
    let envelope = Envelope::open(&bytes).unwrap();
    let reference = |pod: Value| pod.at("spec.workloadRef").clone();
    assert_eq!(
        reference(envelope.read(Release::NEWEST).unwrap()),
        Value::Null
    );
    assert_eq!(
        reference(envelope.read_in_any_release().unwrap()),
        spec["workloadRef"]
    );
}

#[test]
#[ignore = "needs KUBE_REWIND_WIRE_SAMPLES, the folder testdata/HEAD of kubernetes/api v0.34.3"]
fn upstream_samples_convert_to_their_json_and_back() {
    let folder = PathBuf::from(std::env::var_os("KUBE_REWIND_WIRE_SAMPLES").unwrap());
    let release = Release::nearest(34);
    let mut checked = Vec::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let (Ok(text), true) = (
            fs::read(path.with_extension("json")),
            path.extension() == Some("pb".as_ref()),
        ) else {
            continue;
        };
        // These show what a later release makes of a sample.
        if path.to_string_lossy().contains("after_roundtrip") {
            continue;
        }
        let bytes = fs::read(&path).unwrap();
        let envelope = Envelope::open(&bytes).unwrap();
        // A version that is not served is read as `v1`, whose fields may have other names.
        let version = envelope.api_version.rsplit('/').next();
        let known = release.type_of_kind(envelope.api_version, envelope.kind);
        if known.is_none_or(|id| builtin::type_name(id).split('.').nth(1) != version) {
            continue;
        }
        let mut expected = json::parse(&text).unwrap().value;
        expected.fill("apiVersion", envelope.api_version);
        expected.fill("kind", envelope.kind);
        assert_eq!(envelope.read(release).unwrap(), expected, "{path:?}");
        assert!(
            encode(release, &expected) == Some(bytes.clone()),
            "{path:?} is written differently"
        );
        checked.push((Str::from(envelope.api_version), Str::from(envelope.kind)));
    }
    let unchecked = release
        .resources()
        .filter(|have| !checked.contains(&(have.api_version.clone(), have.kind.clone())));
    // These two are defined outside kubernetes/api.
    assert_eq!(
        unchecked.map(|have| &*have.kind).collect::<Vec<_>>(),
        ["APIService", "CustomResourceDefinition"]
    );
    println!("{} samples", checked.len());
}
