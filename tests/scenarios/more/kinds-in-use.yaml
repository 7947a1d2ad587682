name: service-changes
about: The updates that controllers make to a Service, most of which leave out what the server allocated.
steps:
  - {post: &all /api/v1/namespaces/$NS/services, body: {metadata: &s {name: s}, spec: {type: LoadBalancer, externalTrafficPolicy: Local, selector: {a: b}, ports: [{name: a, port: 80}, {name: b, port: 53, protocol: UDP}]}}}
  - {put: &one /api/v1/namespaces/$NS/services/s, body: {metadata: *s, spec: {type: LoadBalancer, externalTrafficPolicy: Local, selector: {a: b}, ports: [{name: a, port: 80}, {name: b, port: 53, protocol: UDP}]}}}
  - {merge: /api/v1/namespaces/$NS/services/s/status, body: {status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}}
  - {strategic: *one, body: {spec: {ports: [{port: 80, targetPort: http}, {name: c, port: 443}]}}}
  - {merge: *one, body: {spec: {type: ClusterIP}}}
  - {merge: *one, body: {spec: {clusterIP: None}}}
  - {merge: *one, body: {spec: {clusterIP: ""}}, pick: [spec]}
  - {merge: *one, body: {spec: {sessionAffinity: ClientIP, ipFamilyPolicy: PreferDualStack}}, pick: [spec]}
  - {merge: *one, body: {spec: {type: ExternalName, externalName: example.com}}}
  - {merge: *one, body: {spec: {type: ClusterIP, clusterIP: None}}}
  - {merge: *one, body: {spec: {type: NodePort}}}
  - {post: *all, body: {metadata: *s, spec: {ports: [{port: 80}]}}}
  - {post: *all, body: {metadata: {generateName: s-}, spec: {ports: [{port: 80}]}}}
---
name: secrets-and-maps-in-use
about: Keys that clash, types that change, and data that is frozen.
steps:
  - {post: &all /api/v1/namespaces/$NS/secrets, body: {metadata: {name: s}, data: {a: YQ==, b: ""}, stringData: {a: z}}}
  - {strategic: &s /api/v1/namespaces/$NS/secrets/s, body: {stringData: {c: é}, data: {a: null}}}
  - {jsonpatch: *s, body: [{op: add, path: /stringData, value: {d: d}}]}
  - {merge: *s, body: {type: kubernetes.io/tls, immutable: true}}
  - {merge: *s, body: {immutable: true}, pick: [immutable]}
  - {merge: *s, body: {immutable: null, stringData: {e: e}}}
  - {post: *all, body: {metadata: {name: t}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '{"a" 1}'}}}
  - {post: *all, body: {metadata: {name: t}, data: {a: "not base64"}}}
  - {post: /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: c}, data: {a: ""}, binaryData: {a: YQ==}}}
---
name: rollouts-in-use
about: Which writes to a Deployment move its generation, and what a change of strategy needs.
steps:
  - {post: /apis/apps/v1/namespaces/$NS/deployments, body: {metadata: {name: d}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}, creationTimestamp: null}, spec: {serviceAccountName: a, containers: [{name: c, image: "i:1", resources: {limits: {memory: 1Gi, cpu: 0.5}}}]}}}}}
  - {strategic: &d /apis/apps/v1/namespaces/$NS/deployments/d, body: {spec: {template: {spec: {containers: [{name: c, resources: {limits: {memory: "1073741824"}}}]}}}}, pick: &seen [metadata, spec.template.spec, spec.strategy, message]}
  - {strategic: *d, body: {spec: {template: {spec: {containers: [{name: c, image: i}]}}}}, pick: *seen}
  - {merge: *d, body: {spec: {template: {spec: {serviceAccountName: null}}}}, pick: *seen}
  - {merge: *d, body: {spec: {strategy: {type: Recreate}}}, pick: *seen}
  - {strategic: *d, body: {spec: {strategy: {$retainKeys: [type], type: Recreate}}}, pick: *seen}
  - {merge: /apis/apps/v1/namespaces/$NS/deployments/d/status, body: {metadata: {annotations: {deployment.kubernetes.io/revision: "1"}}, status: {conditions: [{type: Available, status: "True"}]}}, pick: [metadata, status]}
  - {merge: *d, body: {spec: {paused: true, replicas: null}}, pick: *seen}
  - {delete: *d, body: {propagationPolicy: Foreground}, pick: *seen}
  - {merge: *d, body: {spec: {replicas: 2}}, pick: *seen}
---
name: volumes-in-use
about: A claim and a volume go through binding, growth and release.
steps:
  - {post: /apis/storage.k8s.io/v1/storageclasses, body: {metadata: {name: $NS}, provisioner: example.com/a, allowVolumeExpansion: true}}
  - {post: /api/v1/namespaces/$NS/persistentvolumeclaims, body: {metadata: {name: c}, spec: {storageClassName: $NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
  - {post: /api/v1/persistentvolumes, body: {metadata: {name: $NS}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, claimRef: {name: c, namespace: $NS}, csi: {driver: example.com, volumeHandle: a}}}}
  - {merge: &c /api/v1/namespaces/$NS/persistentvolumeclaims/c, body: {spec: {resources: {requests: {storage: 2Gi}}}}, loose: true}
  - {merge: *c, body: {spec: {volumeName: $NS}}, pick: [spec]}
  - {merge: /api/v1/namespaces/$NS/persistentvolumeclaims/c/status, body: {status: {phase: Bound, capacity: {storage: 1Gi}, conditions: [{type: Resizing, status: "True"}]}}}
  - {merge: *c, body: {spec: {resources: {requests: {storage: 3Gi}}}}, pick: [spec]}
  - {merge: *c, body: {spec: {resources: {requests: {storage: 2Gi}}}}, pick: [spec]}
  - {merge: *c, body: {spec: {resources: {requests: {storage: 1Gi}}}}}
  - {merge: /api/v1/persistentvolumes/$NS/status, body: {status: {phase: Released}}}
  - {merge: /api/v1/persistentvolumes/$NS, body: {spec: {claimRef: null, capacity: {storage: 2Gi}}}, pick: [spec]}
  - {delete: *c}
  - {merge: *c, body: {metadata: {finalizers: []}}}
---
name: events-in-use
about: A recorder's first event, its series, and reading it through the other API.
steps:
  - {post: /apis/events.k8s.io/v1/namespaces/$NS/events, body: {metadata: {name: a}, eventTime: "2020-01-01T00:00:00.000000Z", action: A, reason: R, type: Normal, reportingController: example.com/c, reportingInstance: i, regarding: {kind: Node, name: a}}, pick: [details.causes.*.field]}
  - {post: /apis/events.k8s.io/v1/namespaces/$NS/events, body: {metadata: {name: a.1}, eventTime: "2020-01-01T00:00:00.000000Z", action: A, reason: R, note: x, type: Normal, reportingController: example.com/c, reportingInstance: i, regarding: {kind: Pod, name: a, namespace: $NS}}}
  - {merge: &e /apis/events.k8s.io/v1/namespaces/$NS/events/a.1, body: {series: {count: 2, lastObservedTime: "2020-01-01T00:00:01.000000Z"}}}
  - {strategic: /api/v1/namespaces/$NS/events/a.1, body: {count: 3, message: z}}
  - {get: *e}
  - {merge: *e, body: {note: w}}
  - {get: "/api/v1/namespaces/$NS/events?fieldSelector=involvedObject.name=a,type!=Warning", pick: [items.*.metadata.name]}
  - {delete: *e}
---
name: jobs-in-use
about: Suspending, resuming and finishing a Job, and scheduling one.
steps:
  - {post: /apis/batch/v1/namespaces/$NS/jobs, body: {metadata: {generateName: j-}, spec: {suspend: true, template: &t {spec: {restartPolicy: OnFailure, containers: [{name: c, image: i}]}}}}}
  - {post: /apis/batch/v1/namespaces/$NS/jobs, body: {metadata: {name: j, labels: {a: b}}, spec: {suspend: true, template: *t}}, pick: [kind]}
  - {merge: &j /apis/batch/v1/namespaces/$NS/jobs/j, body: {spec: {suspend: false, template: {spec: {nodeSelector: {a: b}}}}}}
  - {put: *j, body: {metadata: {name: j}, spec: {template: *t}}, loose: true}
  - {merge: &status /apis/batch/v1/namespaces/$NS/jobs/j/status, body: {status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}}}
  - {merge: *status, body: {status: {succeeded: 1, startTime: &at "2020-01-01T00:00:00Z", completionTime: *at, conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}}}
  - {merge: *j, body: {spec: {ttlSecondsAfterFinished: 0, completions: 2}}}
  - {delete: *j}
  - {post: /apis/batch/v1/namespaces/$NS/cronjobs, body: {metadata: {name: c}, spec: {schedule: "0 0 * * 7", timeZone: Europe/Berlin, jobTemplate: {spec: {template: *t}}}}}
  - {post: /apis/batch/v1/namespaces/$NS/cronjobs, body: {metadata: {name: c}, spec: {schedule: "*/5 1-3,7 ? JAN mon", timeZone: Etc/GMT+2, jobTemplate: {spec: {template: *t}}}}}
  - {merge: /apis/batch/v1/namespaces/$NS/cronjobs/c/status, body: {status: {lastScheduleTime: *at, active: [{name: j}]}}, pick: [metadata, status]}
---
name: endpoints-and-accounts-in-use
about: Subsets keep their order, and accounts and leases take partial updates.
steps:
  - {post: /api/v1/namespaces/$NS/endpoints, body: {metadata: {name: e}, subsets: [{addresses: [{ip: 192.0.2.2}, {ip: 192.0.2.1}], ports: [{port: 80}]}, {addresses: [{ip: 192.0.2.3}, {ip: 192.0.2.3}], ports: [{port: 80}]}]}}
  - {post: /api/v1/namespaces/$NS/serviceaccounts, body: {metadata: {name: a}, secrets: [{name: s, kind: Secret}], imagePullSecrets: [{name: p}]}}
  - {strategic: /api/v1/namespaces/$NS/serviceaccounts/a, body: {secrets: [{name: t}], imagePullSecrets: [{name: q}]}}
  - {apply: "/apis/coordination.k8s.io/v1/namespaces/$NS/leases/l?fieldManager=a", body: {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: "", leaseTransitions: 0}}}
  - {post: /apis/policy/v1/namespaces/$NS/poddisruptionbudgets, body: {metadata: {name: b}, spec: {minAvailable: 1, selector: {matchLabels: {a: b}}}}}
  - {strategic: /apis/policy/v1/namespaces/$NS/poddisruptionbudgets/b, body: {spec: {selector: {matchLabels: {c: d}}}}}
  - {merge: /api/v1/namespaces/$NS, body: {metadata: {labels: {kubernetes.io/metadata.name: other, a: b}}}}
  - {merge: /api/v1/namespaces/$NS, body: {metadata: {labels: {pod-security.kubernetes.io/warn: strict, pod-security.kubernetes.io/audit-version: "1.30"}}}}
  - {merge: /api/v1/namespaces/$NS, body: {metadata: {labels: {pod-security.kubernetes.io/level: a}}}}
