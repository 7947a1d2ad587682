name: configmap-and-secret-keys
about: Keys are checked across both maps, and an immutable Secret keeps its data.
steps:
  - {post: /api/v1/namespaces/$NS/configmaps, body: {metadata: &m {name: a}, data: {a: b}, binaryData: {a: AA==, ..b: AA==}}}
  - {post: &all /api/v1/namespaces/$NS/secrets, body: {metadata: *m, stringData: {"a b": c}}}
  - {apply: &apply "/api/v1/namespaces/$NS/secrets/a?fieldManager=a", body: &s {apiVersion: v1, kind: Secret, metadata: *m, stringData: {a: b, empty: ""}}}
  - {apply: *apply, body: *s}
  - {apply: *apply, body: {<<: *s, stringData: {c: d}, immutable: true}}
  - {merge: &a /api/v1/namespaces/$NS/secrets/a, body: {stringData: {a: c}, immutable: null}}
  - {merge: *a, body: {stringData: {a: b}}, pick: [metadata]}
  - {get: "/api/v1/namespaces/$NS/secrets?fieldSelector=type=Opaque", pick: [items.*.metadata.name]}
  - {get: "/api/v1/namespaces/$NS/secrets?fieldSelector=data=a"}
---
name: secret-types
about: Each well-known type of Secret needs its keys, and a TLS pair that is not PEM is warned about.
steps:
  - {post: &all "/api/v1/namespaces/$NS/secrets?dryRun=All", body: {metadata: &m {name: a}, type: kubernetes.io/service-account-token}}
  - {post: *all, body: {metadata: *m, type: kubernetes.io/basic-auth}}
  - {post: *all, body: {metadata: *m, type: kubernetes.io/basic-auth, stringData: {password: ""}}, pick: [data]}
  - {post: *all, body: {metadata: *m, type: kubernetes.io/ssh-auth, stringData: {ssh-privatekey: ""}}}
  - {post: *all, body: {metadata: *m, type: kubernetes.io/dockercfg, stringData: {.dockercfg: "[]"}}}
  - {post: *all, body: {metadata: *m, type: &docker kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: ""}}}
  - {post: *all, body: {metadata: *m, type: *docker, stringData: {.dockerconfigjson: "secret"}}}
  - {post: *all, body: {metadata: *m, type: *docker, stringData: {.dockerconfigjson: "{a}"}}, loose: true}
  - {post: *all, body: {metadata: *m, type: *docker, stringData: {.dockerconfigjson: "{}"}}, pick: [data]}
  - {post: *all, body: {metadata: *m, type: &tls kubernetes.io/tls, stringData: {tls.crt: "", tls.key: ""}}, pick: [data]}
  - {post: *all, body: {metadata: *m, type: *tls, stringData: {tls.crt: &crt "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n", tls.key: k}}, pick: [type]}
  - {post: *all, body: {metadata: *m, type: *tls, stringData: {tls.crt: *crt, tls.key: *crt}}, pick: [type]}
  - {post: *all, body: {metadata: *m, type: *tls, stringData: {tls.crt: "-----BEGIN A-----\nAAAA\n-----END A-----", tls.key: *crt}}, pick: [type]}
---
name: service-account-secrets
about: A ServiceAccount keeps only the names of its secrets, and is warned once about a deprecated annotation.
steps:
  - {post: /api/v1/namespaces/$NS/serviceaccounts, body: {metadata: {name: a, annotations: {kubernetes.io/enforce-mountable-secrets: "true"}}, secrets: [{name: s, namespace: b, kind: Secret}]}}
  - {merge: /api/v1/namespaces/$NS/serviceaccounts/a, body: {imagePullSecrets: [{name: ""}]}}
---
name: namespace-finalizers-and-phase
about: A Namespace's spec finalizers must be qualified, and its phase must agree with its deletion.
steps:
  - {post: &all /api/v1/namespaces, body: {metadata: {name: $NS-a}, spec: {finalizers: [mine]}}}
  - {post: *all, body: {metadata: {name: $NS-a}, spec: {finalizers: [example.com/a]}, status: {phase: Terminating}}, save: ns}
  - {merge: &status /api/v1/namespaces/$NS-a/status, body: {status: {phase: Terminating}}}
  - {put: &finalize /api/v1/namespaces/$NS-a/finalize, from: ns, body: {spec: {finalizers: [mine]}}}
  - {put: *finalize, from: ns, body: {spec: {finalizers: [example.com/b]}}}
  - {delete: /api/v1/namespaces/$NS-a}
  - {merge: *status, body: {status: {phase: Active}}}
  - {merge: *status, body: {status: {conditions: [{type: A, status: "True"}]}}, pick: [status]}
  - {post: *all, body: {metadata: {generateName: $NS-}}, pick: [metadata]}
  - {post: "/api/v1/namespaces?dryRun=All", body: {metadata: {name: $NS.b}}}
---
name: node-mistakes
about: A Node's taints, amounts, CIDRs and addresses are checked, and its provider is set once.
steps:
  - {post: &all /api/v1/nodes, body: {metadata: &m {name: $NS}, spec: {podCIDRs: [192.0.2.0/24, 198.51.100.0/24], taints: [{key: "a b", value: "c d"}, &t {key: a, effect: NoSchedule}, *t]}, status: {capacity: {pods: 1500m}, allocatable: {cpu: "-1"}}}}
  - {post: *all, body: {metadata: *m, spec: {podCIDR: x}}}
  - {post: *all, body: {metadata: *m, spec: {podCIDRs: [192.0.2.0/24, 192.0.2.0/24]}}}
  - {post: *all, body: {metadata: *m, spec: {podCIDRs: [192.0.2.1/24, "2001:db8::/64"], providerID: a, externalID: e}}}
  - {merge: &n /api/v1/nodes/$NS, body: {spec: {providerID: b, externalID: f}}}
  - {merge: &status /api/v1/nodes/$NS/status, body: {status: {addresses: [&a {type: InternalIP, address: 192.0.2.1}, *a], capacity: {cpu: "-1"}}}}
  - {strategic: *status, body: {metadata: {labels: {a: b}}, spec: {unschedulable: true}, status: {capacity: {cpu: "2"}, conditions: [{type: Ready, status: "True"}]}}}
  - {get: "/api/v1/nodes?fieldSelector=spec.unschedulable=false,metadata.name=$NS", pick: [items.*.metadata.name]}
  - {delete: *n}
---
name: quota-mistakes
about: A quota's resources, amounts and scopes are checked, and its scopes are fixed.
steps:
  - {post: &all /api/v1/namespaces/$NS/resourcequotas, body: {metadata: &m {name: q}, spec: {hard: {gpus: "1"}}}}
  - {post: *all, body: {metadata: *m, spec: {hard: {storage: "-1"}}}}
  - {post: *all, body: {metadata: *m, spec: {hard: {count/pods: 1500m}}}}
  - {post: *all, body: {metadata: *m, spec: {hard: {cpu: "1", secrets: "1"}, scopes: [BestEffort, NotBestEffort, Some]}}}
  - post: *all
    body: {metadata: *m, spec: {hard: {secrets: "1"}, scopeSelector: {matchExpressions: [{scopeName: Terminating, operator: In}, {scopeName: NotTerminating, operator: Exists, values: [a]}, {scopeName: Some, operator: Is}]}}}
  - {post: *all, body: {metadata: *m, spec: {hard: {requests.cpu: "2", limits.cpu: "1", memory: 2Gi, limits.memory: 1Gi, requests.example.com/gpu: 0.5}, scopes: [PriorityClass]}, status: {hard: {pods: "1"}}}}
  - {merge: &q /api/v1/namespaces/$NS/resourcequotas/q, body: {spec: {scopes: [Terminating]}}}
  - {merge: *q, body: {spec: {hard: {pods: "1"}}}, pick: [spec]}
  - {merge: /api/v1/namespaces/$NS/resourcequotas/q/status, body: {status: {used: {gpus: "-1"}}}}
  - {delete: *q}
---
name: limit-range
about: A container's limits fill in each other, and every bound must be in order.
steps:
  - {post: &all "/api/v1/namespaces/$NS/limitranges?dryRun=All", body: {metadata: &m {name: l}, spec: {limits: [{type: Container, max: {cpu: "2"}, min: {memory: 1Mi}, default: {ephemeral-storage: 1Gi}}, {type: Pod, max: {cpu: 0.0001}}]}}}
  - {post: *all, body: {metadata: *m, spec: {limits: [{type: Container, max: {cpu: "1"}, min: {cpu: "2"}, default: {cpu: 1500m}, defaultRequest: {cpu: 1800m}, maxLimitRequestRatio: {cpu: 500m}}]}}}
  - {post: *all, body: {metadata: *m, spec: {limits: [{type: Pod, default: {cpu: "1"}, defaultRequest: {cpu: "1"}, max: {gpus: "1"}}, {type: Pod}, {type: Node}, {type: PersistentVolumeClaim}, {}]}}}
  - {post: *all, body: {metadata: *m, spec: {limits: [{type: Container, default: {example.com/gpu: "2"}, defaultRequest: {example.com/gpu: "1"}}]}}}
  - {post: *all, body: {metadata: *m, spec: {limits: [{type: Pod, max: {cpu: "2"}, min: {cpu: "1"}, maxLimitRequestRatio: {cpu: "3"}}]}}}
---
name: lease-fields
about: A Lease drops the fields of coordinated election, and its transitions may not be negative.
steps:
  - {post: &all /apis/coordination.k8s.io/v1/namespaces/$NS/leases, body: {metadata: {name: a}, spec: {leaseTransitions: -1, leaseDurationSeconds: -1}}}
  - {post: *all, body: {metadata: {name: a}, spec: {strategy: Newest, preferredHolder: b}}}
---
name: core-event-rules
about: A core Event may have any name and change freely, and needs a reporter once it has an eventTime.
steps:
  - {post: &all /api/v1/namespaces/$NS/events, body: {metadata: {name: a}, involvedObject: {kind: Node, name: a}}}
  - {post: *all, body: {metadata: {name: a}, involvedObject: &pod {namespace: $NS}, eventTime: &time "2024-05-01T10:00:00.000000Z"}}
  - {post: *all, body: {metadata: {name: "A:b", finalizers: [mine]}, involvedObject: *pod, reportingComponent: c, series: {}}}
  - {merge: "/api/v1/namespaces/$NS/events/A:b", body: {message: m, type: Odd, metadata: {finalizers: null}}, pick: [message, type]}
  - {get: "/apis/events.k8s.io/v1/namespaces/$NS/events/A:b"}
  - {get: "/api/v1/namespaces/$NS/events?fieldSelector=source=c", pick: &names [items.*.metadata.name]}
  - {get: "/apis/events.k8s.io/v1/namespaces/$NS/events?fieldSelector=reportingController=c,regarding.namespace=$NS", pick: *names}
  - {get: "/apis/events.k8s.io/v1/namespaces/$NS/events?fieldSelector=involvedObject.name=c"}
  - {delete: "/api/v1/namespaces/$NS/events/A:b?propagationPolicy=Foreground"}
---
name: newer-event-rules
about: An events.k8s.io Event refuses the deprecated fields, and only its series may change.
steps:
  - post: &all /apis/events.k8s.io/v1/namespaces/$NS/events
    body: &e {metadata: {name: e}, regarding: {kind: Pod, name: p, namespace: other}, eventTime: &time "2024-05-01T10:00:00.000000Z", reportingController: c, reportingInstance: i, action: A, reason: R, type: Warning}
  - {post: *all, body: {<<: *e, series: {count: 1}, type: Odd, deprecatedCount: 1, deprecatedSource: {host: h}, deprecatedFirstTimestamp: "2024-05-01T10:00:00Z"}}
  - {post: *all, body: {<<: *e, regarding: {kind: Node, name: a}}}
  - {post: *all, body: {<<: *e, metadata: {name: "A:b"}}}
  - {merge: &one /apis/events.k8s.io/v1/namespaces/$NS/events/e, body: {series: {count: 2, lastObservedTime: *time}}}
  - {merge: *one, body: {series: {count: 1}, reason: S, regarding: {name: q}, related: {name: r}, deprecatedCount: 2, reportingController: d, eventTime: "2024-05-01T11:00:00.000000Z"}}
  - {apply: "/api/v1/namespaces/$NS/events/e?fieldManager=a", body: {apiVersion: v1, kind: Event, metadata: {name: e}, reportingComponent: d}}
  - {apply: "/apis/events.k8s.io/v1/namespaces/$NS/events/f?fieldManager=a", body: {<<: *e, apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: f}}}
  - {watch: "/apis/events.k8s.io/v1/namespaces/$NS/events?fieldSelector=metadata.name=f"}
---
name: event-owners-across-apis
about: A write through one Event API forgets the managers that wrote through the other.
steps:
  - {post: /api/v1/namespaces/$NS/events, body: {metadata: {name: e}, involvedObject: {namespace: $NS}, reason: R}, pick: &seen [metadata]}
  - {merge: "/apis/events.k8s.io/v1/namespaces/$NS/events/e?fieldManager=a", body: {metadata: {labels: {a: b}}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/events/e?fieldManager=b", body: {metadata: {labels: {c: d}}}, pick: *seen}
