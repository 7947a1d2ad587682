//! The ways in which a value gets out of its Secret.

use std::time::Duration;

use tower::ServiceExt;

use super::*;

/// A Secret with these values, and then a ConfigMap with these.
async fn copied(values: Value, copies: Value) -> Run {
    Run::of(async |_, test| {
        test.apply(LOGIN, secret("login", values)).await;
        test.apply(SETTINGS, settings(copies)).await;
    })
    .await
}

#[tokio::test(start_paused = true)]
async fn base64_at_any_offset() {
    let copies = ["app:", "me:", "x:"].map(|user| base64(format!("{user}{PASSWORD}\n")));
    let [a, b, c] = &copies;
    let data = json!({"a": a, "b": format!("Basic {b}"), "c": format!("/v1/{c}")});
    copied(json!({"p": PASSWORD}), data)
        .await
        .assert_hides(&copies);
}

#[tokio::test(start_paused = true)]
async fn binary_data() {
    let key: Vec<u8> = (200..232).collect();
    let copies = [
        base64([b"\xff\x00", PASSWORD.as_bytes()].concat()),
        base64([b"\x01", &key[..]].concat()),
    ];
    let run = Run::of(async |_, test| {
        let mut login = secret("login", json!({"p": PASSWORD}));
        login["data"] = json!({"key": base64(&key)});
        test.apply(LOGIN, login).await;
        let mut map = settings(json!({}));
        map["binaryData"] = json!({"a": copies[0], "b": copies[1]});
        test.apply(SETTINGS, map).await;
    })
    .await;
    run.assert_hides(&copies);
    let map = run.capture.at(run.capture.revision()).unwrap();
    let map = map.object("cm", "default", "settings").unwrap();
    assert!(
        BASE64_STANDARD
            .decode(map.at("binaryData.a").text())
            .is_ok()
    );
}

#[tokio::test(start_paused = true)]
async fn several_lines_that_are_indented_or_in_a_diff() {
    let value = "the owl flies\nat: half past\nnine tonight\n";
    let with = |lead: &str| String::from_iter(value.lines().map(|it| format!("{lead}{it}\n")));
    let data = json!({"yaml": format!("motto: |\n{}size: 3\n", with("    ")), "diff": with("+ ")});
    let run = copied(json!({"motto": value}), data).await;
    run.assert_hides(&["owl flies", "half past", "nine tonight"]);
    assert!(run.page("").contains("size: 3"));
}

#[tokio::test(start_paused = true)]
async fn a_piece_of_a_url_or_of_a_file() {
    let values = json!({
        "url": "postgres://app:one-zebra%21@db:5432/shop",
        "dsn": "app:two-zebra@tcp(db:3306)/shop",
        "config.yaml": "level: debug\npassword: three-zebra\n",
        ".dockerconfigjson": json!({"auths": {"r.io": {"auth": base64("me:four-zebra")}}}).to_string(),
    });
    let pieces = ["one-zebra!", "two-zebra", "three-zebra", "four-zebra"];
    let run = Run::of(async |_, test| {
        test.apply(LOGIN, secret("login", values)).await;
        let env = (0..)
            .zip(pieces)
            .map(|(n, it)| json!({"name": format!("V{n}"), "value": it}));
        test.apply(WEB, web_with(env.collect())).await;
    })
    .await;
    run.assert_hides(&pieces);
}

#[tokio::test(start_paused = true)]
async fn a_refused_secret_whose_values_slipped_under_metadata() {
    let run = Run::of(async |_, test| {
        test.apply(SETTINGS, settings(json!({}))).await;
        for metadata in [
            json!({"name": "a", "stringData": {"p": "zeb1"}}),
            json!({"name": "a", "p": "zeb2"}),
            json!({"name": "a", "annotations": {"stringData": {"p": "zeb3"}}}),
            json!({"name": "a", "labels": {"data": {"p": "zeb4"}}}),
        ] {
            let body = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata});
            let strictly = format!("{SECRETS}?fieldValidation=Strict");
            let sent = test.send("POST", &strictly, "application/json", &body);
            sent.await.unwrap_err();
        }
    })
    .await;
    run.assert_hides(&["zeb1", "zeb2", "zeb3", "zeb4"]);
}

#[tokio::test(start_paused = true)]
async fn a_secrets_own_annotations() {
    let packed = base64(gzip(format!("the old one was {PASSWORD}")));
    let applied = base64(gzip(secret("login", json!({"pin": "zeb1"})).to_string()));
    let run = Run::of(async |_, test| {
        let mut login = secret("login", json!({"p": PASSWORD}));
        login["metadata"]["annotations"] = json!({
            "example.com/note": format!("it is {PASSWORD}"),
            "example.com/packed": packed,
            "example.com/team": "payments",
            "example.com/source": json!({"from": {"kind": "Secret"}, "p": PASSWORD}).to_string(),
            "example.com/sent": json!({"object": secret("login", json!({"pin": "zeb4"}))}).to_string(),
            "openshift.io/token-secret.value": "zeb2",
            "objectset.rio.cattle.io/applied": applied,
            "kapp.k14s.io/original-diff": "- type: replace\n  path: /pin\n  value: zeb3\n",
        });
        test.apply(LOGIN, login).await;
    })
    .await;
    run.assert_hides(&[PASSWORD, &packed, &applied, "zeb2", "zeb3", "zeb4"]);
    assert!(run.page("").contains("team: payments"));
}

#[tokio::test(start_paused = true)]
async fn a_copy_that_is_made_long_before_its_secret() {
    let run = Run::of(async |_, test| {
        test.apply(WEB, web(None)).await;
        test.apply(WEB, web_with(json!([{"name": "A", "value": PASSWORD}])))
            .await;
        tokio::time::sleep(Duration::from_secs(5)).await;
        test.apply(LOGIN, secret("login", json!({"p": PASSWORD})))
            .await;
        tokio::time::sleep(Duration::from_secs(5)).await;
        test.scale(3).await;
    })
    .await;
    run.assert_hides(&[PASSWORD]);
    let has_none = |then: &kube_rewind::Moment| !then.to_string().contains("env:");
    let history = run.cluster.history();
    let broken = history.always("none", has_none).unwrap_err().to_string();
    assert!(
        broken.contains("<secret ") && !broken.contains(PASSWORD),
        "{broken}"
    );
    let web = run
        .capture
        .history()
        .object("deploy", "default", "web")
        .unwrap();
    let scaled = web.diff_of(web.events().last().unwrap()).unwrap();
    assert!(!scaled.to_string().contains("env"), "{scaled}");
}

#[tokio::test(start_paused = true)]
async fn a_refusal_that_quotes_a_copy() {
    let run = Run::of(async |_, test| {
        test.apply(LOGIN, secret("login", json!({"p": PASSWORD})))
            .await;
        let mut map = settings(json!({}));
        map["metadata"]["labels"] = json!({"a": PASSWORD});
        let refusal = test.try_apply(SETTINGS, map).await.unwrap_err();
        assert!(refusal.to_string().contains(PASSWORD));
    })
    .await;
    run.assert_hides(&[PASSWORD]);
    let changes = run.cluster.history().changes();
    let blank = changes.secrets(kube_rewind::Secrets::Hidden).to_string();
    assert!(blank.contains(r#"Invalid value: "<secret>""#), "{blank}");
}

#[tokio::test(start_paused = true)]
async fn a_copy_in_a_key_or_a_set_which_owners_name_too() {
    let run = Run::of(async |_, test| {
        test.apply(LOGIN, secret("login", json!({"p": "zebra-4711"})))
            .await;
        let mut map = settings(json!({"zebra-4711": "a"}));
        map["metadata"]["finalizers"] = json!(["example.com/zebra-4711"]);
        test.apply(SETTINGS, map).await;
    })
    .await;
    run.assert_hides(&["zebra-4711"]);
    let history = redacted(&run.cluster).history();
    let lines = history
        .blame_object("cm", "default", "settings")
        .unwrap()
        .lines();
    let hidden = lines.iter().filter(|line| line.text.contains("<secret "));
    assert_eq!(Vec::from_iter(hidden.map(|line| line.owners.len())), [1, 1]);
}

#[tokio::test(start_paused = true)]
async fn bodies_in_protobuf_and_comments_in_yaml() {
    const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
    let run = Run::of(async |cluster, test| {
        let send = async |request: http::request::Builder, body: Vec<u8>| {
            let request = request.body(kube::client::Body::from(body)).unwrap();
            let Ok(response) = cluster.service("go").oneshot(request).await;
            assert!(response.status().is_success());
            let body = http_body_util::BodyExt::collect(response.into_body()).await;
            body.unwrap().to_bytes().to_vec()
        };
        test.apply(
            LOGIN,
            secret("login", json!({"p": PASSWORD, "pin": "zeb1"})),
        )
        .await;
        test.apply(SETTINGS, settings(json!({"a": PASSWORD}))).await;
        for path in [LOGIN, SETTINGS] {
            let object = send(
                http::Request::get(path).header("accept", PROTOBUF),
                Vec::new(),
            )
            .await;
            send(
                http::Request::put(path).header("content-type", PROTOBUF),
                object,
            )
            .await;
        }
        let apply = http::Request::patch(format!("{SETTINGS}?fieldManager=go"));
        let apply = apply.header("content-type", "application/apply-patch+yaml");
        send(
            apply,
            format!("# {PASSWORD}\napiVersion: v1\nkind: ConfigMap\n").into(),
        )
        .await;
    })
    .await;
    run.assert_hides(&[PASSWORD, "zeb1"]);
}

#[tokio::test(start_paused = true)]
async fn a_helm_release_and_the_values_in_it() {
    let release = json!({
        "name": "shop", "config": {"db": {"password": PASSWORD}, "image": "example.com/shop:1.2.3"},
        "manifest": "---\napiVersion: v1\nkind: Secret\nstringData:\n  k: zebra-4711\n",
    });
    let release = base64(gzip(release.to_string()));
    let copies = json!({"a": PASSWORD, "b": "zebra-4711", "image": "example.com/shop:1.2.3"});
    let run = copied(json!({"release": release}), copies).await;
    run.assert_hides(&[&release, &base64(&release)]);
    assert_lack(&run.shared(), &[PASSWORD, "zebra-4711"]);
    assert!(
        run.shared()
            .iter()
            .all(|(_, text)| text.contains("shop:1.2.3"))
    );
}

#[tokio::test(start_paused = true)]
async fn a_secrets_manifest_in_the_text_of_another_object() {
    let manifest = |pin| format!("apiVersion: v1\nkind: Secret\nstringData:\n  pin: {pin}\n");
    let packed = base64(gzip(manifest("zeb3")));
    let template = manifest("zeb2") + "{{ end }}: [\n";
    let copies = json!({"a": manifest("zeb1"), "b": template, "c": packed});
    copied(json!({}), copies)
        .await
        .assert_hides(&["zeb1", "zeb2", &packed]);
}

#[tokio::test(start_paused = true)]
async fn what_is_shared_also_loses_what_is_named_like_a_credential() {
    let run = Run::of(async |_, test| {
        let mut web = web_with(json!([{"name": "DB_PASSWORD", "value": "zeb1"}]));
        web["spec"]["template"]["spec"]["containers"][0]["args"] =
            json!(["--token=zeb2", "--api-key", "zeb3", "redis://:zeb4@cache"]);
        web["metadata"]["annotations"] = json!({"last-applied": web.to_string()});
        test.apply(WEB, web).await;
        let path = "/spec/template/spec/containers/0/env/0/value";
        let patch = json!([{"op": "replace", "path": path, "value": "zeb5"}]);
        test.send("PATCH", WEB, "application/json-patch+json", &patch)
            .await
            .unwrap();
        let data = json!({"clientSecret": "zeb6", "app.yaml": "db:\n  password: zeb7\n"});
        test.apply(SETTINGS, settings(data)).await;
    })
    .await;
    let values = ["zeb1", "zeb2", "zeb3", "zeb4", "zeb5", "zeb6", "zeb7"];
    assert_lack(&run.shared(), &values);
    let (_, log) = &run.reports("")[0];
    assert!(values.iter().all(|value| log.contains(value)), "{log}");
}

#[tokio::test(start_paused = true)]
async fn the_terminal_shows_secrets_if_it_is_asked_to() {
    let run = copied(json!({"p": PASSWORD}), json!({"a": PASSWORD})).await;
    for (name, text) in run.reports("--show-secrets") {
        if ["log", "diff", "get"].contains(&name) {
            assert!(text.contains(PASSWORD), "{name}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_divergence_hides_a_copy_and_is_still_found() {
    async fn copier(client: kube::Client, lead: &'static str) {
        let maps = kube::Api::<k8s_openapi::api::core::v1::ConfigMap>::default_namespaced(client);
        let map = kube::api::Patch::Apply(settings(json!({"a": format!("{lead} {PASSWORD}")})));
        let params = kube::api::PatchParams::apply("copier");
        maps.patch("settings", &params, &map).await.unwrap();
        std::future::pending().await
    }
    let login = secret("login", json!({"p": PASSWORD})).to_string();
    let cluster = Cluster::builder().yaml(&login).build().unwrap();
    cluster.run("copier", |client| copier(client, "old"));
    cluster.settle().await.unwrap();
    let saved = Saved::new(&cluster);
    let recording = Recording::open(saved.0.path().join("FILE")).unwrap();
    let replay = recording.replay("copier", |client| copier(client, "new"));
    let report = replay.await.unwrap_err().to_string();
    assert!(
        report.contains("new <secret ") && !report.contains(PASSWORD),
        "{report}"
    );
}

#[tokio::test(start_paused = true)]
async fn the_diff_in_the_refusal_of_a_change_to_a_pod() {
    let run = Run::of(async |_, test| {
        for value in ["zeb1", "zeb2"] {
            let env = json!([{"name": "DB_PASSWORD", "value": value}]);
            let spec = json!({"containers": [{"name": "app", "image": "app", "env": env}]});
            let name = json!({"name": "web"});
            let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": name, "spec": spec});
            let applied = test.try_apply("/api/v1/namespaces/default/pods/web", pod);
            assert_eq!(applied.await.is_ok(), value == "zeb1");
        }
    })
    .await;
    assert!(run.page("--show-secrets").contains("@@ -"));
    assert_lack(&run.shared(), &["zeb1", "zeb2"]);
}
