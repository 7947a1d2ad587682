//! The rules for a pod's volumes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    env,
    mounts::{descending_path, no_backsteps},
};
use crate::{
    api::kinds::persistent_volume_claim,
    schema::{
        check::{Check, Reason, metadata, names},
        quantity::Quantity,
    },
    value::{Value, go_quote},
};

/// Each source's field, its name in messages where that differs, and its rules. The first one that is set counts.
type Source = (&'static str, &'static str, fn(Check));

const SOURCES: &[Source] = &[
    ("emptyDir", "", |source| {
        if Quantity::of(&source.value["sizeLimit"]).is_negative() {
            source.at("sizeLimit").forbidden("SizeLimit field must be a valid resource quantity");
        }
    }),
    ("hostPath", "", host_path),
    ("gitRepo", "", |source| {
        source.at("repository").required();
        source.at("directory").is(descending_path);
    }),
    ("gcePersistentDisk", "persistentDisk", |source| disk(source, "pdName")),
    ("awsElasticBlockStore", "", |source| disk(source, "volumeID")),
    ("secret", "", |source| keyed_files(source, "secretName")),
    ("nfs", "", |source| {
        source.all_required(&["server", "path"]);
        source.at("path").must(source.value["path"].text().starts_with('/'), "must be an absolute path");
    }),
    ("iscsi", "", |source| {
        source.all_required(&["targetPortal", "iqn"]);
        source.at("lun").within(0..=255);
    }),
    ("glusterfs", "", |source| source.all_required(&["endpoints", "path"])),
    ("flocker", "", |_| {}),
    ("persistentVolumeClaim", "", |source| source.all_required(&["claimName"])),
    ("rbd", "", |source| source.all_required(&["monitors", "image"])),
    ("cinder", "", |source| source.all_required(&["volumeID"])),
    ("cephfs", "", |source| source.all_required(&["monitors"])),
    ("quobyte", "", |_| {}),
    ("downwardAPI", "", |source| {
        mode(source.at("defaultMode"));
        source.at("items").shown_as("").items().for_each(|file| downward_file(file.shown_as("")));
    }),
    ("fc", "", |_| {}),
    ("flexVolume", "", |source| source.all_required(&["driver"])),
    ("configMap", "", |source| keyed_files(source, "name")),
    ("azureFile", "", |source| source.all_required(&["secretName", "shareName"])),
    ("vsphereVolume", "", |source| source.all_required(&["volumePath"])),
    ("photonPersistentDisk", "", |source| source.all_required(&["pdID"])),
    ("portworxVolume", "", |source| source.all_required(&["volumeID"])),
    ("azureDisk", "", azure_disk),
    ("storageos", "", |source| source.all_required(&["volumeName"])),
    ("projected", "", projected),
    ("scaleIO", "", |source| source.all_required(&["gateway", "system", "volumeName"])),
    ("csi", "", csi),
    ("ephemeral", "", ephemeral),
];

/// Returns the valid ones by name.
pub(super) fn check_all<'a>(spec: &Check<'a>, pod_name: &str) -> FxHashMap<&'a str, &'a Value> {
    let (volumes, mut valid) = (spec.at("volumes"), FxHashMap::default());
    let all = spec.value["volumes"].items();
    let made_for_pod: FxHashSet<_> =
        all.iter().filter(|volume| !volume["ephemeral"].is_null()).map(|volume| volume["name"].text()).collect();
    for (volume, value) in volumes.items().zip(all) {
        let (name, before) = (volume.at("name"), volume.problem_count());
        source(volume);
        if !value["ephemeral"].is_null() && !pod_name.is_empty() && !name.value.is_empty() {
            let claim = format!("{pod_name}-{}", name.text());
            let problems = names::dns_subdomain(&claim);
            problems.iter().for_each(|why| name.invalid(format_args!("PVC name {}: {why}", go_quote(&claim))));
        }
        if name.required() {
            name.is(names::dns_label);
        }
        if valid.contains_key(name.text()) {
            name.duplicate();
        }
        if volume.problem_count() == before {
            valid.insert(value["name"].text(), value);
        }
        let claim = volume.at("persistentVolumeClaim.claimName");
        let suffix = claim.text().strip_prefix(pod_name).and_then(|rest| rest.strip_prefix('-'));
        let collides = !pod_name.is_empty() && suffix.is_some_and(|suffix| made_for_pod.contains(suffix));
        claim.must(!collides, "must not reference a PVC that gets created for an ephemeral volume");
    }
    valid
}

fn source(volume: Check) {
    let set = volume.value.entries().iter().filter(|(key, _)| key != "name").count();
    let mut sources = SOURCES.iter().filter(|(field, ..)| !volume.value[*field].is_null()).take(set);
    match sources.next() {
        None => volume.missing("must specify a volume type"),
        Some((field, "", rules)) => rules(volume.at(field)),
        Some((field, alias, rules)) => rules(volume.at(field).shown_as(alias)),
    }
    for (field, ..) in sources {
        let shown = if *field == "cephfs" { "cephFS" } else { field };
        volume.at(field).shown_as(shown).forbidden("may not specify more than 1 volume type");
    }
}

fn host_path(source: Check) {
    if source.at("path").required() {
        source.at("path").is(no_backsteps);
        let types =
            ["", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket"];
        source.at("type").one_of(&types);
    }
}

fn disk(source: Check, name: &str) {
    source.at(name).required();
    let partition = source.at("partition");
    partition.must((0..=255).contains(&partition.int()), "must be between 1 and 255, inclusive");
}

fn azure_disk(source: Check) {
    source.all_required(&["diskName", "diskURI"]);
    source.at("cachingMode").one_of(&["None", "ReadOnly", "ReadWrite"]);
    source.at("kind").one_of(&["Dedicated", "Managed", "Shared"]);
    let (start, form) = match source.value["kind"].text() {
        "Managed" => (
            "/subscriptions/",
            "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}",
        ),
        _ => ("https://", "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd"),
    };
    if !source.value["diskURI"].text().starts_with(start) {
        source.at("diskURI").unsupported(&[form]);
    }
}

fn mode(mode: Check) {
    mode.must((0..=0o777).contains(&mode.int()), "must be a number between 0 and 0777 (octal), both inclusive");
}

/// Where a file goes inside a volume. Names that start with two dots are the kubelet's.
fn file_path(text: &str) -> Vec<String> {
    let is_reserved = text.starts_with("..") && !text.starts_with("../");
    descending_path(text).into_iter().chain(is_reserved.then(|| "must not start with '..'".to_owned())).collect()
}

fn keyed_files(source: Check, name: &str) {
    source.at(name).required();
    mode(source.at("defaultMode"));
    source.each("items", keyed_file);
}

fn keyed_file(file: Check) {
    file.all_required(&["key", "path"]);
    file.at("path").is(file_path);
    mode(file.at("mode"));
}

fn downward_file(file: Check) {
    file.at("path").required();
    file.at("path").is(file_path);
    match (file.at("fieldRef").present(), file.at("resourceFieldRef").present()) {
        (Some(field), resource) => {
            env::field_reference(field, env::FIELDS_FOR_FILES);
            if resource.is_some() {
                file.invalid_text("resource", "fieldRef and resourceFieldRef can not be specified simultaneously");
            }
        }
        (None, Some(resource)) => env::resource_reference(resource, true),
        (None, None) => file.missing("one of fieldRef and resourceFieldRef is required"),
    }
    mode(file.at("mode"));
}

fn projected(volume: Check) {
    mode(volume.at("defaultMode"));
    let mut taken = FxHashSet::default();
    let mut claim = |file: &Value, culprit: &str| {
        if !file["path"].is_empty() && !taken.insert(file["path"].to_str()) {
            volume.invalid_text(culprit, "conflicting duplicate paths");
        }
    };
    volume.each("sources", |source| {
        for kind in ["secret", "configMap"] {
            source.if_set(kind, |object| {
                object.at("name").required();
                object.each("items", |file| {
                    keyed_file(file);
                    claim(file.value, object.value["name"].text());
                });
            });
        }
        source.each("downwardAPI.items", |file| claim(file.value, file.value["path"].text()));
        source.if_set("downwardAPI", |api| {
            api.at("items").shown_as("").items().for_each(|file| downward_file(file.shown_as("")))
        });
        source.if_set("serviceAccountToken", |token| {
            let seconds = token.at("expirationSeconds");
            seconds.must(seconds.int() >= 600, "may not specify a duration less than 10 minutes");
            seconds.must(seconds.int() <= 1 << 32, "may not specify a duration larger than 2^32 seconds");
            if token.value["path"].is_empty() {
                volume.at("path").missing("");
            }
            volume.at("path").text_is(token.value["path"].text(), file_path);
        });
        if source.value.entries().len() > 1 {
            source.forbidden("may not specify more than 1 volume type per source");
        }
    });
}

fn csi(source: Check) {
    let driver = source.at("driver");
    if driver.required() {
        if driver.text().len() > 63 {
            driver.fail(Reason::TooLong, "", "may not be more than 63 bytes");
        }
        names::dns_subdomain(&driver.text().to_lowercase()).iter().for_each(|why| driver.invalid(why));
    }
    source.if_set("nodePublishSecretRef", |secret| {
        if secret.at("name").required() {
            secret.at("name").is(names::dns_subdomain);
        }
    });
}

fn ephemeral(source: Check) {
    let template = source.at("volumeClaimTemplate");
    if template.value.is_null() {
        return template.missing("");
    }
    let metadata = template.at("metadata");
    metadata::annotations(metadata.at("annotations"));
    metadata::labels(metadata.at("labels"));
    for (field, value) in metadata.value.entries() {
        if !matches!(field.as_str(), "labels" | "annotations") && !value.is_empty() {
            metadata.member(field).forbidden("cannot be set");
        }
    }
    persistent_volume_claim::validate_spec(template.at("spec"));
}
