//! Each verb on a two-container Deployment.

use bytes::Bytes;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Create,
    Get,
    Replace,
    MergePatch,
    StatusPatch,
    Apply,
    ApplyNothing,
    ListAll,
    ListTen,
}

use Verb::*;

pub const ALL: [Verb; 9] = [Create, Get, Replace, MergePatch, StatusPatch, Apply, ApplyNothing, ListAll, ListTen];

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Create => "create",
            Get => "get",
            Replace => "replace",
            MergePatch => "merge patch",
            StatusPatch => "status patch",
            Apply => "apply, changing",
            ApplyNothing => "apply, no-op",
            ListAll => "list 1,000",
            ListTen => "list 10 of 1,000 by label",
        }
    }

    /// How many objects there are beforehand, and how many calls are timed.
    fn sizes(self) -> (usize, usize) {
        match self {
            ListAll => (1000, 15),
            ListTen => (1000, 60),
            _ => (1, 5000),
        }
    }
}

pub fn deployment(number: usize, replicas: usize) -> Value {
    let container = |name: &str, port: u16| {
        json!({
            "name": name,
            "image": format!("example.com/{name}:1.2.3"),
            "ports": [{"containerPort": port, "name": name}],
            "env": [{"name": "MODE", "value": "fast"}, {"name": "REGION", "value": "east"}],
            "resources": {"limits": {"cpu": "500m", "memory": "256Mi"}},
        })
    };
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": format!("web-{number}"), "labels": {"app": "web", "shard": (number % 100).to_string()}},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": {"app": "web"}},
            "template": {
                "metadata": {"labels": {"app": "web"}},
                "spec": {"containers": [container("web", 8080), container("metrics", 9090)]},
            },
        },
    })
}

/// The two sides are built on different versions of kube, so this is stated once and compiled for each.
macro_rules! side {
    ($side:ident, $kube:ident, $openapi:ident, $client:expr) => {
        pub mod $side {
            use $kube::api::{Api, ListParams, Patch, PatchParams, PostParams};
            use $openapi::api::apps::v1::Deployment;

            use super::*;

            /// The verb's median, and its floor.
            pub async fn time(verb: Verb) -> (f64, f64) {
                let api = Api::default_namespaced($client);
                for number in 0..verb.sizes().0 {
                    let patch = Patch::Apply(deployment(number, 1));
                    api.patch(&format!("web-{number}"), &PatchParams::apply("bench"), &patch).await.unwrap();
                }
                let live = api.get("web-0").await.unwrap();
                let full = calls(&api, verb, &live).await;

                let answer = Bytes::from(match verb {
                    ListAll | ListTen => serde_json::to_vec(&api.list(&selection(verb)).await.unwrap()),
                    Create => serde_json::to_vec(&api.get("web-1").await.unwrap()),
                    _ => serde_json::to_vec(&api.get("web-0").await.unwrap()),
                }.unwrap());
                let floor = tower::service_fn(move |_| {
                    std::future::ready(Ok::<_, std::convert::Infallible>(http::Response::new(http_body_util::Full::new(answer.clone()))))
                });
                (full, calls(&Api::default_namespaced($kube::Client::new(floor, "default")), verb, &live).await)
            }

            fn selection(verb: Verb) -> ListParams {
                ListParams::default().labels(if verb == ListTen { "shard=7" } else { "" })
            }

            async fn calls(api: &Api<Deployment>, verb: Verb, live: &Deployment) -> f64 {
                let runs = verb.sizes().1;
                let body = |run: usize| -> Deployment {
                    match verb {
                        Create => serde_json::from_value(deployment(run + 1, 1)).unwrap(),
                        Replace => {
                            let mut changed = live.clone();
                            changed.metadata.resource_version = None;
                            changed.spec.as_mut().unwrap().replicas = Some(run as i32 + 2);
                            changed
                        }
                        _ => serde_json::from_value(deployment(0, if verb == Apply { run + 2 } else { 1 })).unwrap(),
                    }
                };
                let bodies: Vec<_> = (0..runs).map(body).collect();
                let (post, patch, apply) = (PostParams::default(), PatchParams::default(), PatchParams::apply("bench"));
                crate::median(runs, async |run| {
                    let count = |part: &str| Patch::Merge(json!({part: {"replicas": run + 2}}));
                    match verb {
                        Create => api.create(&post, &bodies[run]).await.map(|object| vec![object]),
                        Get => api.get("web-0").await.map(|object| vec![object]),
                        Replace => api.replace("web-0", &post, &bodies[run]).await.map(|object| vec![object]),
                        MergePatch => api.patch("web-0", &patch, &count("spec")).await.map(|object| vec![object]),
                        StatusPatch => api.patch_status("web-0", &patch, &count("status")).await.map(|object| vec![object]),
                        Apply | ApplyNothing => api.patch("web-0", &apply, &Patch::Apply(&bodies[run])).await.map(|object| vec![object]),
                        ListAll | ListTen => api.list(&selection(verb)).await.map(|list| list.items),
                    }
                    .unwrap()
                })
                .await
            }
        }
    };
}

side!(ours, kube, k8s_openapi, kube_rewind::Cluster::new().client("bench"));
side!(peer, peer_kube, peer_openapi, kube_fake_client::ClientBuilder::new().with_status_subresource::<Deployment>().build().await.unwrap());
