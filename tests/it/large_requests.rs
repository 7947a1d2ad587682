//! Requests that would hold the cluster up if each of their items were compared with every other, and odd CRDs.

use kube_rewind::Cluster;
use serde_json::{Value, json};

const MANY: usize = 20_000;
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const WIDGETS: &str = "/apis/example.com/v1/widgets";

/// The object that results, or the message of the refusal. A patch is a strategic one where the kind takes that.
async fn write(cluster: &Cluster, method: &str, path: &str, body: Value) -> Result<Value, String> {
    let media = match method {
        "PATCH" if path.starts_with(WIDGETS) => "application/merge-patch+json",
        "PATCH" => "application/strategic-merge-patch+json",
        _ => "application/json",
    };
    let request = http::Request::builder().method(method).uri(path).header("content-type", media);
    match cluster.client("test").request(request.body(body.to_string().into_bytes()).unwrap()).await {
        Err(kube::Error::Api(status)) => Err(status.message.clone()),
        answer => Ok(answer.unwrap()),
    }
}

async fn define(cluster: &Cluster, spec: Value, subresources: Value) -> Result<Value, String> {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": subresources});
    let names = json!({"kind": "Widget", "plural": "widgets"});
    let spec = json!({"group": "example.com", "scope": "Cluster", "names": names, "versions": [version]});
    write(cluster, "POST", DEFINITIONS, json!({"metadata": {"name": "widgets.example.com"}, "spec": spec})).await
}

fn widget(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": spec})
}

#[tokio::test]
async fn the_one_repeat_among_many_ports_is_found() {
    let ports = (1..=MANY).map(|port| json!({"name": format!("p{}", port.min(MANY - 1)), "port": port}));
    let service = json!({"metadata": {"name": "a"}, "spec": {"ports": Value::from_iter(ports)}});
    let refusal = write(&Cluster::new(), "POST", "/api/v1/namespaces/default/services", service).await.unwrap_err();
    assert_eq!(refusal, r#"Service "a" is invalid: spec.ports[19999].name: Duplicate value: "p19999""#);
}

#[tokio::test]
async fn a_strategic_patch_deletes_many_items() {
    let (cluster, accounts) = (Cluster::new(), "/api/v1/namespaces/default/serviceaccounts");
    let secrets = Value::from_iter((0..MANY).map(|it| json!({"name": format!("s{it}")})));
    write(&cluster, "POST", accounts, json!({"metadata": {"name": "a"}, "secrets": secrets})).await.unwrap();
    let gone = Value::from_iter((1..MANY).map(|it| json!({"name": format!("s{it}"), "$patch": "delete"})));
    let patched = write(&cluster, "PATCH", &format!("{accounts}/a"), json!({"secrets": gone})).await.unwrap();
    assert_eq!(patched["secrets"], json!([{"name": "s0"}]));
}

#[tokio::test]
async fn a_strategic_patch_of_many_keys_adds_and_removes_each() {
    let (cluster, maps) = (Cluster::new(), "/api/v1/namespaces/default/configmaps");
    let data = |keys: std::ops::Range<usize>, value: Value| keys.map(move |key| (key.to_string(), value.clone()));
    let map = json!({"metadata": {"name": "a"}, "data": Value::from_iter(data(0..200, json!("old")))});
    write(&cluster, "POST", maps, map).await.unwrap();
    let patch = Value::from_iter(data(0..100, json!(null)).chain(data(150..300, json!("new"))));
    let patched = write(&cluster, "PATCH", &format!("{maps}/a"), json!({"data": patch})).await.unwrap();
    assert_eq!(patched["data"], Value::from_iter(data(100..150, json!("old")).chain(data(150..300, json!("new")))));
}

#[tokio::test]
async fn each_item_of_a_reversed_keyed_list_is_paired_with_its_stored_self() {
    let properties = json!({"id": {"type": "integer"}, "size": {"type": "integer"}});
    let rules = json!([{"rule": "self.size == oldSelf.size", "message": "is fixed"}]);
    let list = json!({
        "type": "array", "maxItems": MANY, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"],
        "items": {"type": "object", "required": ["id"], "properties": properties, "x-kubernetes-validations": rules},
    });
    let (cluster, item) = (Cluster::new(), |id: usize, size: usize| json!({"id": id, "size": size}));
    define(&cluster, list, json!({})).await.unwrap();
    write(&cluster, "POST", WIDGETS, widget((0..MANY).map(|id| item(id, id)).collect())).await.unwrap();
    let reversed = widget((0..MANY).rev().map(|id| item(id, id.max(1))).collect());
    let refusal = write(&cluster, "PATCH", &format!("{WIDGETS}/a"), reversed).await.unwrap_err();
    assert!(refusal.ends_with(r#"is invalid: spec[19999]: Invalid value: "object": is fixed"#), "{refusal}");
}

#[tokio::test]
async fn a_pattern_may_open_many_counts_and_classes_that_it_never_closes() {
    let pattern = "{".repeat(10 * MANY) + &"[: ".repeat(10 * MANY);
    let refusal = define(&Cluster::new(), json!({"type": "string", "pattern": pattern}), json!({})).await.unwrap_err();
    assert!(refusal.contains("missing closing ]"));
}

#[tokio::test]
async fn a_scale_path_that_a_relaxed_cluster_let_through_is_named_in_a_refusal() {
    let cluster = Cluster::builder().relaxed().build().unwrap();
    let scale = json!({"specReplicasPath": "€€€€.spec.count", "statusReplicasPath": ".status.count"});
    define(&cluster, json!({"type": "integer"}), json!({"scale": scale})).await.unwrap();
    let refusal = write(&cluster, "POST", WIDGETS, widget(json!(1))).await.unwrap_err();
    assert!(refusal.contains("€€€€.spec.count accessor error: 1 is of the type int64"), "{refusal}");
}
