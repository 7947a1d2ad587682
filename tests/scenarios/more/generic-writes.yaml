name: delete-options
about: Options in the body and the query, of wrong types and versions.
steps:
  - {post: /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: a}}, save: a}
  - {delete: "/api/v1/namespaces/$NS/configmaps/a?dryRun=All&gracePeriodSeconds=x"}
  - {delete: "/api/v1/namespaces/$NS/configmaps/a?dryRun=All&propagationPolicy=Orphan"}
  - {delete: "/api/v1/namespaces/$NS/configmaps/a?dryRun=All&orphanDependents=false"}
  - {delete: "/api/v1/namespaces/$NS/configmaps/a?dryRun=All&propagationPolicy="}
  - {delete: "/api/v1/namespaces/$NS/configmaps/a?dryRun=All&uid=1"}
  - {delete: "/api/v1/namespaces/$NS/configmaps/a?dryRun=All&resourceVersion=1", loose: true}
  - {delete: &a /api/v1/namespaces/$NS/configmaps/a, body: {dryRun: [All], apiVersion: meta.k8s.io/v1, kind: DeleteOptions, extra: 1}}
  - {delete: *a, body: {dryRun: All}}
  - {delete: *a, body: {dryRun: [All], gracePeriodSeconds: -5}}
  - {delete: *a, body: {dryRun: [All], preconditions: {uid: ""}}}
  - {delete: *a, body: {dryRun: [All], preconditions: {}}}
  - {delete: *a, body: {dryRun: [Some]}}
  - {delete: "/api/v1/namespaces/$NS/configmaps?dryRun=All", pick: [items]}
  - {delete: /api/v1/namespaces/$NS/configmaps, body: {preconditions: {uid: "1"}}}
  - {delete: "/api/v1/namespaces/$NS/configmaps?labelSelector=none", body: {propagationPolicy: Sideways}}
  - {delete: "/api/v1/namespaces/$NS/configmaps?propagationPolicy=Foreground&limit=1", pick: [items, metadata]}
  - {get: *a}
  - {delete: *a, body: {propagationPolicy: Orphan}}
  - {delete: *a, body: {propagationPolicy: Background}}
  - {get: *a}
---
name: deleting-a-collection-in-pages
about: A limit bounds a collection delete, and each kind answers in its own way.
steps:
  - {post: &all /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: a}}, pick: &k [kind]}
  - {post: *all, body: {metadata: {name: b}}, pick: *k}
  - {post: *all, body: {metadata: {name: c}}, pick: *k}
  - {delete: "/api/v1/namespaces/$NS/configmaps?limit=2"}
  - {get: *all, pick: [items.*.metadata.name]}
  - {post: &services /api/v1/namespaces/$NS/services, body: {metadata: {name: s}, spec: {ports: [{port: 80}]}}, pick: *k}
  - {delete: *services}
  - {post: &jobs /apis/batch/v1/namespaces/$NS/jobs, body: {metadata: {name: j}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}, pick: *k}
  - {delete: *jobs, pick: [items.*.metadata.finalizers]}
  - {get: *jobs, pick: [items.*.metadata.finalizers, items.*.metadata.generation]}
  - {delete: /api/v1/configmaps}
---
name: json-patch-corners
about: Whole-document operations, odd indexes and pointers, and missing members of an operation.
steps:
  - {post: /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: a, finalizers: [a.io/a, a.io/b]}, data: {k: v}}, pick: [kind]}
  - {jsonpatch: &a "/api/v1/namespaces/$NS/configmaps/a?dryRun=All", body: [], pick: &seen [data, metadata.finalizers, metadata.labels, message]}
  - {jsonpatch: *a, body: [{op: add, path: /data/x}], pick: *seen}
  - {jsonpatch: *a, body: [{op: replace, path: /data/k}], pick: *seen}
  - {jsonpatch: *a, body: [{op: test, path: /data/k}], pick: *seen}
  - {jsonpatch: *a, body: [{op: add, path: data/x, value: y1}], pick: *seen}
  - {jsonpatch: *a, body: [{op: add, path: x/data/x, value: y1}], pick: *seen}
  - {jsonpatch: *a, body: [{op: add, path: /data/, value: y1}], pick: [code]}
  - {jsonpatch: *a, body: [{op: add, path: "", value: {}}], pick: *seen}
  - {jsonpatch: *a, body: [{op: replace, path: "", value: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}], pick: *seen}
  - {jsonpatch: *a, body: [{op: remove, path: ""}], pick: *seen}
  - {jsonpatch: *a, body: [{op: remove, path: /metadata/finalizers/-}], pick: *seen}
  - {jsonpatch: *a, body: [{op: remove, path: /metadata/finalizers/01}], pick: *seen}
  - {jsonpatch: *a, body: [{op: add, path: /metadata/finalizers/3, value: a.io/c}], pick: *seen}
  - {jsonpatch: *a, body: [{op: replace, path: /metadata/finalizers/-1, value: a.io/c}], pick: *seen}
  - {jsonpatch: *a, body: [{op: replace, path: /metadata/finalizers/-, value: a.io/c}], pick: *seen}
  - {jsonpatch: *a, body: [{op: test, path: /metadata/finalizers/5, value: null}], pick: *seen}
  - {jsonpatch: *a, body: [{op: move, from: /metadata/finalizers/0, path: /metadata/finalizers/-}], pick: *seen}
  - {jsonpatch: *a, body: [{op: move, from: /data, path: /data/k}], pick: *seen}
  - {jsonpatch: *a, body: [{op: move, from: /data/none, path: /data/k}], pick: *seen}
  - {jsonpatch: *a, body: [{op: copy, from: /data/none, path: /data/x}], pick: *seen}
  - {jsonpatch: *a, body: [{op: copy, from: /data, path: /metadata/labels}], pick: *seen}
  - {jsonpatch: *a, body: [{op: add, path: /metadata/labels/a, value: b}], pick: *seen}
  - {jsonpatch: *a, body: [{op: remove, path: /metadata/name}], pick: *seen}
  - {jsonpatch: *a, body: [{op: remove, path: /metadata/resourceVersion}], pick: *seen}
  - {jsonpatch: *a, body: [{op: replace, path: /metadata/uid, value: x}], pick: *seen}
  - {jsonpatch: *a, body: {op: add}, pick: *seen}
  - {jsonpatch: *a, raw: "null", pick: *seen}
  - {jsonpatch: *a, raw: "", pick: *seen}
---
name: merge-patch-corners
about: Patches that are empty, not objects, or change what names the object.
steps:
  - {post: /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: a}, data: {k: v}}, pick: [kind]}
  - {merge: &a "/api/v1/namespaces/$NS/configmaps/a?dryRun=All", raw: "null", pick: &seen [data, code, message]}
  - {merge: *a, raw: "[]", pick: *seen}
  - {merge: *a, raw: "", pick: *seen}
  - {merge: *a, raw: "{", pick: *seen}
  - {merge: *a, raw: "data: {}", pick: *seen}
  - {strategic: *a, raw: "null", pick: *seen}
  - {strategic: *a, raw: "[]", pick: *seen}
  - {strategic: *a, raw: "", pick: *seen}
  - {strategic: *a, raw: "{", pick: *seen}
  - {merge: *a, body: {metadata: null}, pick: *seen}
  - {merge: *a, body: {metadata: {namespace: other}}, pick: *seen}
  - {merge: *a, body: {metadata: {namespace: null}}, pick: *seen}
  - {merge: *a, body: {kind: Secret}, loose: true}
  - {merge: *a, body: {apiVersion: v2}, loose: true}
  - {strategic: *a, body: {data: {k: 1}}, loose: true}
  - {strategic: *a, body: {data: [k]}, loose: true}
  - {strategic: *a, body: {extra: {a: 1}}, pick: *seen}
  - {merge: *a, body: {Data: {k: w}}, pick: *seen}
  - {merge: *a, body: {metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}}}
  - {merge: *a, body: {metadata: {creationTimestamp: "2020-01-01T00:00:00Z", generation: 9, generateName: x-}}}
  - {merge: *a, body: {metadata: {resourceVersion: "0"}}, pick: *seen}
  - {merge: *a, body: {metadata: {resourceVersion: x}}, pick: *seen}
---
name: strategic-corners
about: Directives in odd places, items without keys, and lists whose keys repeat.
steps:
  - post: /apis/apps/v1/namespaces/$NS/deployments
    body:
      metadata: {name: d, finalizers: [a.io/a, a.io/b]}
      spec:
        selector: {matchLabels: {a: b}}
        template:
          metadata: {labels: {a: b}}
          spec:
            containers:
              - {name: a, image: i, env: [{name: A, value: "1"}, {name: B}, {name: A, value: "2"}], ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}
              - {name: b, image: i, args: [x]}
            volumes: [{name: v, emptyDir: {}}]
    pick: [kind]
  - {strategic: &d "/apis/apps/v1/namespaces/$NS/deployments/d?dryRun=All", body: {spec: {template: {spec: {containers: [{name: a, env: [{name: A, value: "3"}]}]}}}}, pick: &env [spec.template.spec.containers.*.env, spec.template.spec.containers.*.name, code, message]}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: a, env: [{name: A, $patch: delete}]}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: a, env: [{name: C}, {name: C, value: "4"}]}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: a, env: [{name: B, $patch: delete}, {name: B, value: "5"}]}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: a, env: []}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: a, env: [{$patch: replace}]}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: b, env: [{name: Z, $patch: delete}, {name: Y1}]}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: c, image: i, env: [{name: Z, value: null}]}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: a, $setElementOrder/env: [{name: B}, {name: A}]}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {$setElementOrder/containers: [{name: b}, {name: z}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {$setElementOrder/containers: []}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {$setElementOrder/containers: [b, a]}}}}, pick: [code]}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [a]}}}}, pick: [code]}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [null]}}}}, pick: [code]}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{$patch: delete}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: b, image: j, $patch: replace}]}}}}, pick: *env}
  - {strategic: *d, body: {spec: {template: {spec: {containers: {name: b}}}}}, pick: [code]}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: a, ports: [{containerPort: 53, name: dns}]}]}}}}, pick: [spec.template.spec.containers.0.ports]}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: b, $deleteFromPrimitiveList/args: [x]}]}}}}, pick: [spec.template.spec.containers.1.args]}
  - {strategic: *d, body: {spec: {template: {spec: {volumes: [{name: v, $retainKeys: [name, secret], secret: {secretName: s}}, {name: w, $retainKeys: [name, emptyDir], emptyDir: {}}]}}}}, pick: [spec.template.spec.volumes]}
  - {strategic: *d, body: {spec: {template: {spec: {tolerations: [{key: a, operator: Exists}, {$patch: replace}]}}}}, pick: [spec.template.spec.tolerations, code]}
  - {strategic: *d, body: {spec: {strategy: {$patch: delete}}}, pick: [spec.strategy]}
  - {strategic: *d, body: {spec: {template: {spec: {nodeSelector: {$patch: replace, a: b}}}}}, pick: [spec.template.spec.nodeSelector]}
  - {strategic: *d, body: {metadata: {finalizers: [a.io/c, a.io/a, a.io/c]}}, pick: &held [metadata.finalizers, code]}
  - {strategic: *d, body: {metadata: {finalizers: [a.io/c], $deleteFromPrimitiveList/finalizers: [a.io/a], $setElementOrder/finalizers: [a.io/c, a.io/b]}}, pick: *held}
  - {strategic: *d, body: {metadata: {$deleteFromPrimitiveList/finalizers: a.io/a}}, pick: *held}
  - {strategic: *d, body: {$patch: delete}, pick: [code, message]}
---
name: bodies-of-wrong-types
about: How the decoder words a value of the wrong type, and what it takes all the same.
steps:
  - {post: &maps "/api/v1/namespaces/$NS/configmaps?dryRun=All", body: {metadata: {name: a, labels: {a: 1}}}}
  - {post: *maps, body: {metadata: {name: a, labels: {a: null}}, data: {k: null}}}
  - {post: *maps, body: {metadata: {name: a, creationTimestamp: yesterday}}}
  - {post: *maps, body: {metadata: {name: a, finalizers: x}}}
  - {post: *maps, body: {metadata: {name: a, ownerReferences: [null]}}}
  - {post: *maps, body: {metadata: [], data: {}}}
  - {post: *maps, body: {metadata: {name: a}, binaryData: {k: "%"}}}
  - {post: *maps, body: {metadata: {name: a}, immutable: "true"}}
  - {post: *maps, body: {metadata: {name: a, generation: 5, resourceVersion: "7"}}}
  - {post: *maps, body: {metadata: {generateName: A-}}, pick: [details.causes.*.field]}
  - {post: *maps, body: {apiVersion: v2, kind: ConfigMap, metadata: {name: a}}, loose: true}
  - {post: *maps, raw: ""}
  - {post: *maps, raw: "null"}
  - {post: *maps, raw: "[]"}
  - {post: *maps, raw: '{"metadata":{"name":"a"}} x'}
  - {post: &services "/api/v1/namespaces/$NS/services?dryRun=All", body: {metadata: {name: a}, spec: {ports: [{port: 1.5}]}}}
  - {post: *services, body: {metadata: {name: a}, spec: {ports: [{port: 4294967296}]}}}
  - {post: *services, body: {metadata: {name: a}, spec: {ports: [{port: 80, targetPort: true}]}}}
  - {post: &quotas "/api/v1/namespaces/$NS/resourcequotas?dryRun=All", body: {metadata: {name: a}, spec: {hard: {cpu: 1 core}}}}
  - {post: *quotas, body: {metadata: {name: a}, spec: {hard: {cpu: 0.5, memory: 1.5Gi, pods: 1e3, requests.cpu: "+.5", limits.cpu: "1e-9", requests.memory: 1000Ki, limits.memory: 12E, requests.storage: null}}}, pick: [spec]}
  - {post: *quotas, body: {metadata: {name: a}, spec: {hard: {cpu: 1KB}}}}
  - {post: *quotas, body: {metadata: {name: a}, spec: {hard: {cpu: ""}}}}
  - {post: "/apis/coordination.k8s.io/v1/namespaces/$NS/leases?dryRun=All", body: {metadata: {name: a}, spec: {renewTime: "2020-01-01T00:00:00Z"}}}
  - {post: "/apis/coordination.k8s.io/v1/namespaces/$NS/leases?dryRun=All", body: {metadata: {name: a}, spec: {renewTime: "2020-01-01T02:00:00.123456+02:00"}}, pick: [spec]}
---
name: subresource-corners
about: Status and scale with missing objects, stale versions, wrong names and unknown fields.
steps:
  - {post: /apis/apps/v1/namespaces/$NS/statefulsets, body: {metadata: {name: s}, spec: {selector: {matchExpressions: [{key: a, operator: In, values: [c, b]}]}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}, pick: [kind], save: s}
  - {get: &scale /apis/apps/v1/namespaces/$NS/statefulsets/s/scale, save: scale}
  - {put: *scale, body: {metadata: {name: s, labels: {a: b}}, spec: {replicas: 0}, status: {replicas: 9}}}
  - {put: *scale, from: scale, body: {spec: {replicas: 4}}}
  - {put: *scale, body: {metadata: {name: s, uid: "1"}, spec: {replicas: 2}}, loose: true}
  - {put: *scale, body: {metadata: {name: s, labels: {a: b c}}, spec: {replicas: 2}}}
  - {put: *scale, body: {metadata: {name: t}}}
  - {put: *scale, from: s, loose: true}
  - {jsonpatch: *scale, body: [{op: replace, path: /spec/replicas, value: 3}]}
  - {strategic: *scale, body: {spec: {replicas: 5, extra: 1}}}
  - {merge: "/apis/apps/v1/namespaces/$NS/statefulsets/s/scale?dryRun=All", body: {spec: {replicas: null}}}
  - {delete: *scale}
  - {post: *scale, body: {}}
  - {put: /apis/apps/v1/namespaces/$NS/statefulsets/t/scale, body: {metadata: {name: t}}}
  - {apply: "/apis/apps/v1/namespaces/$NS/statefulsets/t/scale?fieldManager=a", body: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: t}}}
  - {apply: "/apis/apps/v1/namespaces/$NS/statefulsets/t/status?fieldManager=a", body: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: t}}}
  - {put: /apis/apps/v1/namespaces/$NS/statefulsets/s/status, body: {metadata: {name: s}, status: {replicas: 1}}, pick: [metadata, status]}
  - {put: /apis/apps/v1/namespaces/$NS/statefulsets/s, body: {metadata: {name: s, uid: "1"}}, loose: true}
  - {put: /api/v1/namespaces/$NS/configmaps/none, body: {metadata: {name: none, uid: "1", resourceVersion: "1"}}, loose: true}
  - {put: /apis/coordination.k8s.io/v1/namespaces/$NS/leases/l, body: {metadata: {name: l, resourceVersion: "5"}}}
---
name: apply-corners
about: Applies that carry server-owned metadata, arrive during a deletion, or release the last finalizer.
steps:
  - {apply: &a "/api/v1/namespaces/$NS/configmaps/a?fieldManager=a", body: {<<: &type {apiVersion: v1, kind: ConfigMap}, metadata: {name: a, generation: 4, creationTimestamp: "2020-01-01T00:00:00Z", deletionTimestamp: "2020-01-01T00:00:00Z", deletionGracePeriodSeconds: 3, selfLink: /x}}}
  - {apply: &b "/api/v1/namespaces/$NS/configmaps/b?fieldManager=a", body: {<<: *type, metadata: {generateName: x-, finalizers: [a.io/a]}, data: {k: v}}}
  - {apply: *b, body: {<<: *type, metadata: {name: b, finalizers: [a.io/a]}, data: {k: v}}}
  - {delete: /api/v1/namespaces/$NS/configmaps/b}
  - {apply: "/api/v1/namespaces/$NS/configmaps/b?fieldManager=b", body: {<<: *type, metadata: {name: b, finalizers: [a.io/b]}}}
  - {apply: *b, body: {<<: *type, metadata: {name: b}}}
  - {get: /api/v1/namespaces/$NS/configmaps/b}
  - {apply: &c "/api/v1/namespaces/$NS/configmaps/c?fieldManager=a", raw: ""}
  - {apply: *c, raw: "[]", loose: true}
  - {apply: *c, body: {<<: *type, metadata: {name: c, managedFields: []}}}
  - {apply: *c, body: {<<: *type, metadata: {name: c}, immutable: true, data: {k: v}}}
  - {apply: *c, body: {<<: *type, metadata: {name: c}}}
  - {apply: "/api/v1/namespaces/$NS/configmaps/c?fieldManager=a&force=maybe", body: {<<: *type, metadata: {name: c}, immutable: true, data: {k: v}}, pick: [code]}
  - {apply: "/api/v1/namespaces/$NS/configmaps/Bad?fieldManager=a", body: {<<: *type, metadata: {name: Bad}}}
  - {apply: "/api/v1/namespaces/$NS-a?fieldManager=a", body: {apiVersion: v1, kind: Namespace, metadata: {name: $NS-a, namespace: x}, spec: {finalizers: [a.io/a]}}}
  - {apply: "/api/v1/namespaces/$NS/services/s?fieldManager=a", body: &service {apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: NodePort, ports: [{port: 80}]}}}
  - {apply: "/api/v1/namespaces/$NS/services/s?fieldManager=a", body: *service}
  - {apply: "/api/v1/namespaces/$NS/services/s?fieldManager=a", body: {<<: *service, spec: {type: ExternalName, externalName: example.com}}}
  - {apply: "/apis/batch/v1/namespaces/$NS/jobs/j?fieldManager=a", body: &job {apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}
  - {apply: "/api/v1/namespaces/$NS/pods/p?fieldManager=a", body: &pod {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {tolerations: [{key: a, operator: Exists}], containers: [{name: c, image: i}]}}, pick: [metadata]}
  - {apply: "/api/v1/namespaces/$NS/pods/p?fieldManager=a", body: *pod, pick: [metadata]}
  - {apply: "/apis/apps/v1/namespaces/$NS/daemonsets/d?fieldManager=a", body: &set {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}, pick: [metadata]}
  - {apply: "/apis/apps/v1/namespaces/$NS/daemonsets/d?fieldManager=a", body: *set, pick: [metadata]}
  - {apply: "/apis/apps/v1/namespaces/$NS/statefulsets/s?fieldManager=a", body: &stateful {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: s}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}, volumeClaimTemplates: [{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}}
  - {apply: "/apis/apps/v1/namespaces/$NS/statefulsets/s?fieldManager=a", body: *stateful, pick: [metadata]}
  - {apply: "/apis/apps/v1/namespaces/$NS/statefulsets/s?fieldManager=b", body: *stateful, pick: [message]}
---
name: custom-resource-verbs
about: Generic behaviour that custom resources word in their own way.
steps:
  - crd: {kind: Widget, schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}, ratio: {type: number}}}, status: {type: object, x-kubernetes-preserve-unknown-fields: true}}}, version: {subresources: {status: {}}}}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {<<: &type {apiVersion: $GROUP/v1, kind: Widget}, metadata: {name: a}, spec: {size: 1}}, save: a}
  - {post: *all, body: {<<: *type}}
  - {post: *all, body: {<<: *type, metadata: {name: b, labels: {a: 1}}}}
  - {post: *all, body: {<<: *type, metadata: {name: b, extra: 1, annotations: {}, finalizers: []}, spec: null, status: null}}
  - {post: *all, raw: '{"apiVersion":"$GROUP/v1","kind":"Widget","metadata":{"name":"c"},"spec":{"size":2.0,"ratio":1e2}}'}
  - {post: *all, raw: "[]"}
  - {post: *all, raw: "{"}
  - {post: *all, raw: ""}
  - {get: /apis/$GROUP/v1/widgets/a}
  - {put: &a /apis/$GROUP/v1/namespaces/$NS/widgets/a, from: a, body: {metadata: {uid: "1"}}, loose: true}
  - {put: /apis/$GROUP/v1/namespaces/$NS/widgets/a/status, from: a, body: {metadata: {resourceVersion: null}}}
  - {merge: *a, body: {metadata: {resourceVersion: null}, spec: {size: 2}}}
  - {merge: *a, body: {kind: null}, loose: true}
  - {merge: *a, body: {kind: Other}, loose: true}
  - {merge: *a, body: {spec: null}}
  - {jsonpatch: /apis/$GROUP/v1/namespaces/$NS/widgets/a/status, body: [{op: add, path: /status/a, value: 1}]}
  - {merge: /apis/$GROUP/v1/namespaces/$NS/widgets/a/status, body: {status: {a: [{b: null}], c: {d: null}}}}
  - {merge: /apis/$GROUP/v1/namespaces/$NS/widgets/a/status, body: {status: null}}
  - {get: "/apis/$GROUP/v1/namespaces/$NS/widgets?limit=1"}
  - {delete: *a, body: {propagationPolicy: Foreground}}
  - {delete: /apis/$GROUP/v1/namespaces/$NS/widgets/b, body: {preconditions: {resourceVersion: "1"}}, loose: true}
  - {delete: /apis/$GROUP/v1/namespaces/$NS/widgets/b}
  - {delete: *all, pick: [kind, apiVersion, metadata, items.*.metadata.name]}
  - {get: /apis/$GROUP/v2/namespaces/$NS/widgets}
  - {get: /apis/$GROUP/v1/namespaces/$NS/gadgets}
