name: odd-list-options
about: Limits, timeouts and versions that are malformed, negative or empty.
steps:
  - {post: /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: a}}, save: a}
  - {post: /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: b}}, save: b}
  - {get: "/api/v1/namespaces/$NS/configmaps?limit=-1", pick: &page [items.*.metadata.name, metadata, message]}
  - {get: "/api/v1/namespaces/$NS/configmaps?limit=2", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?limit=", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?timeoutSeconds=x", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?resourceVersion=-1", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?resourceVersion=x&resourceVersionMatch=Exact", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?resourceVersion=${a.metadata.resourceVersion}&limit=5", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?resourceVersion=${a.metadata.resourceVersion}&limit=1&resourceVersionMatch=NotOlderThan", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?resourceVersion=${b.metadata.resourceVersion}&limit=1&resourceVersionMatch=Exact", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?watch=false&allowWatchBookmarks=true", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?limit=1&fieldSelector=metadata.name=a", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?limit=1&fieldSelector=metadata.name!=b", pick: *page}
  - {get: "/api/v1/configmaps?limit=1&fieldSelector=metadata.namespace=$NS", pick: [items.*.metadata.name]}
  - {get: "/api/v1/namespaces/$NS/configmaps?fieldSelector=metadata.name=a,metadata.name=b", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?fieldSelector=metadata.namespace=other", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?fieldSelector=metadata.name=", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?fieldSelector=,", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps?fieldSelector==", pick: *page}
  - {get: "/api/v1/namespaces/$NS/configmaps/a?resourceVersion=x"}
  - {get: "/api/v1/namespaces/$NS/configmaps/a?resourceVersion=0&labelSelector=a=b&limit=x"}
  - {get: "/api/v1/namespaces/$NS/configmaps/a?export=true"}
  - {get: "/api/v1/namespaces/$NS-none/configmaps", pick: *page}
  - {get: /api/v1/namespaces/$NS-none/configmaps/a}
  - {get: /api/v1/namespaces/$NS/configmaps/a%25b}
  - {get: /api/v1/configmaps/a}
---
name: continuing-a-list
about: A token goes with any limit and selector, and reads deleted objects as they were.
steps:
  - {post: &all /api/v1/namespaces/$NS/secrets, body: {metadata: {name: a, labels: {k: v}}}, pick: [kind]}
  - {post: *all, body: {metadata: {name: a-b}}, pick: [kind]}
  - {post: *all, body: {metadata: {name: a.b, labels: {k: v}}}, pick: [kind]}
  - {post: *all, body: {metadata: {name: b}}, pick: [kind]}
  - {get: "/api/v1/namespaces/$NS/secrets?limit=1", save: p, pick: &page [items.*.metadata.name, metadata, message]}
  - {delete: /api/v1/namespaces/$NS/secrets/a.b}
  - {get: "/api/v1/namespaces/$NS/secrets?continue=${p.metadata.continue}", pick: *page}
  - {get: "/api/v1/namespaces/$NS/secrets?continue=${p.metadata.continue}&limit=1&resourceVersion=0", pick: *page}
  - {get: "/api/v1/namespaces/$NS/secrets?continue=${p.metadata.continue}&limit=1&labelSelector=k", pick: *page}
  - {get: "/api/v1/namespaces/$NS/secrets?continue=${p.metadata.continue}&limit=3", pick: *page}
  - {get: "/api/v1/namespaces/$NS/secrets?continue=!!", loose: true}
  - {get: "/api/v1/namespaces/$NS/secrets?limit=1", headers: {Accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}}
---
name: label-selector-corners
about: Keywords as keys and values, empty sets, spaces and repeated keys.
steps:
  - {post: &all /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: a, labels: {in: notin, e: "", num: "007"}}}, pick: [kind]}
  - {post: *all, body: {metadata: {name: b, labels: {e: x}}}, pick: [kind]}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=in in (notin)", pick: &found [items.*.metadata.name, message]}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e in ()", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e in (,x)", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e notin (x,)", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector= e = , num > 6 ", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e=x,e!=x", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=!e=x", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e=(x)", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e in (x y)", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e in (x", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e in (a,-b)", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e in (=)", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=num>=6", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=num>-6", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=e===x", pick: *found}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=!", pick: *found}
---
name: watch-corners
about: Watches by name, with bad options, on a dry run, and on a collection delete.
steps:
  - {post: &all /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: a}}, save: a}
  - {post: *all, body: {metadata: {name: b, finalizers: [example.com/hold]}}, pick: [kind]}
  - {merge: "/api/v1/namespaces/$NS/configmaps/a?dryRun=All", body: {data: {k: v}}, pick: [kind]}
  - {delete: *all, pick: [items.*.metadata]}
  - {merge: /api/v1/namespaces/$NS/configmaps/b, body: {metadata: {finalizers: null}, data: {last: word}}}
  - {watch: "/api/v1/namespaces/$NS/configmaps?resourceVersion=${a.metadata.resourceVersion}&fieldSelector=metadata.name=b"}
  - {watch: "/api/v1/watch/namespaces/$NS/configmaps/a?resourceVersion=${a.metadata.resourceVersion}"}
  - {watch: "/api/v1/namespaces/$NS/configmaps?resourceVersion=x"}
  - {watch: "/api/v1/namespaces/$NS/configmaps?labelSelector=a b"}
  - {watch: "/api/v1/namespaces/$NS/configmaps?fieldSelector=data.k=v"}
  - {watch: "/api/v1/namespaces/$NS/configmaps/a"}
  - {watch: "/api/v1/namespaces/$NS/configmaps?resourceVersion=${a.metadata.resourceVersion}&limit=1", pick: ["*.type"]}
  - {watch: "/api/v1/namespaces/$NS/configmaps?resourceVersion=${a.metadata.resourceVersion}&fieldSelector=metadata.name=a", headers: {Accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}}
---
name: watching-pods-go
about: What a watcher sees of a pod that is deleted at once or with a grace period.
steps:
  - {post: &all /api/v1/namespaces/$NS/pods, body: {metadata: {name: a}, spec: &spec {containers: [{name: c, image: i}]}}, pick: &k [kind]}
  - {post: *all, body: {metadata: {name: b}, spec: {<<: *spec, nodeName: east}}, pick: *k}
  - {post: *all, body: {metadata: {name: c}, spec: {<<: *spec, nodeName: east}}, pick: *k, save: c}
  - {delete: /api/v1/namespaces/$NS/pods/a, pick: [metadata]}
  - {delete: "/api/v1/namespaces/$NS/pods/b?gracePeriodSeconds=10", pick: [metadata]}
  - {delete: "/api/v1/namespaces/$NS/pods/b?gracePeriodSeconds=0", pick: [metadata]}
  - {watch: "/api/v1/namespaces/$NS/pods?resourceVersion=${c.metadata.resourceVersion}", pick: ["*.type", "*.object.metadata.name", "*.object.metadata.deletionGracePeriodSeconds", "*.object.status.conditions"]}
---
name: watching-a-namespace-end
about: A namespace goes once both sorts of finalizer are gone, whichever goes last.
steps:
  - {post: /api/v1/namespaces, body: {metadata: {name: $NS-a, finalizers: [example.com/hold]}, spec: {finalizers: [example.com/mine]}}, save: made}
  - {delete: &a /api/v1/namespaces/$NS-a, body: {preconditions: {uid: "1"}}}
  - {delete: "/api/v1/namespaces/$NS-a?dryRun=All"}
  - {delete: *a, body: {propagationPolicy: Foreground}}
  - {delete: *a}
  - {apply: "/api/v1/namespaces/$NS-a/configmaps/c?fieldManager=a", body: {apiVersion: v1, kind: ConfigMap}}
  - {put: /api/v1/namespaces/$NS-a/endpoints/c, body: {metadata: {name: c}}}
  - {delete: /api/v1/namespaces/$NS-a/configmaps, pick: [items]}
  - {get: *a, save: now}
  - {put: /api/v1/namespaces/$NS-a/finalize, from: now, body: {spec: {finalizers: []}}}
  - {delete: *a}
  - {merge: *a, body: {metadata: {finalizers: null}}}
  - {get: *a}
  - {watch: "/api/v1/namespaces?fieldSelector=metadata.name=$NS-a&resourceVersion=${made.metadata.resourceVersion}", pick: ["*.type"]}
---
name: missing-namespace
about: Each verb in a namespace that does not exist.
steps:
  - {put: &c /api/v1/namespaces/$NS-x/configmaps/c, body: {metadata: {name: c}}}
  - {merge: *c, body: {}}
  - {delete: *c}
  - {delete: /api/v1/namespaces/$NS-x/configmaps, pick: [items, message]}
  - {apply: "/api/v1/namespaces/$NS-x/configmaps/c?fieldManager=a", body: {apiVersion: v1, kind: ConfigMap}}
  - {post: /api/v1/namespaces/Bad_Name/configmaps, body: {metadata: {name: c}}}
  - {delete: /api/v1/namespaces}
---
name: field-selectors-of-each-kind
about: Which labels beyond name and namespace each kind takes.
steps:
  - {get: "/api/v1/nodes?fieldSelector=metadata.namespace=$NS", pick: &said [message]}
  - {get: "/api/v1/namespaces?fieldSelector=metadata.namespace=$NS", pick: *said}
  - {get: "/api/v1/persistentvolumes?fieldSelector=metadata.namespace=$NS", pick: *said}
  - {get: "/apis/certificates.k8s.io/v1/certificatesigningrequests?fieldSelector=metadata.namespace=$NS", pick: *said}
  - {get: "/apis/certificates.k8s.io/v1/certificatesigningrequests?fieldSelector=x=y", pick: *said}
  - {get: "/apis/resource.k8s.io/v1/resourceslices?fieldSelector=x=y", pick: *said}
  - {get: "/api/v1/nodes?fieldSelector=x=y", pick: *said}
  - {get: "/api/v1/namespaces?fieldSelector=x=y", pick: *said}
  - {get: "/api/v1/events?fieldSelector=x=y", pick: *said}
  - {get: "/api/v1/secrets?fieldSelector=x=y", pick: *said}
  - {get: "/api/v1/services?fieldSelector=x=y", pick: *said}
  - {get: "/api/v1/replicationcontrollers?fieldSelector=x=y", pick: *said}
  - {get: "/api/v1/persistentvolumeclaims?fieldSelector=status.phase=Bound", pick: *said}
  - {get: "/apis/events.k8s.io/v1/events?fieldSelector=x=y", pick: *said}
  - {get: "/apis/batch/v1/jobs?fieldSelector=x=y", pick: *said}
  - {get: "/apis/batch/v1/cronjobs?fieldSelector=x=y", pick: *said}
  - {get: "/apis/apps/v1/statefulsets?fieldSelector=status.successful=1", pick: *said}
