name: configmaps
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS/configmaps/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/api/v1/namespaces/$NS/configmaps?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces/$NS/configmaps, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS/configmaps/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/configmaps/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {data: {a: b}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: secrets
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS/secrets/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/api/v1/namespaces/$NS/secrets?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces/$NS/secrets, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS/secrets/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/secrets/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {data: {a: AAAA}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: serviceaccounts
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS/serviceaccounts/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/api/v1/namespaces/$NS/serviceaccounts?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces/$NS/serviceaccounts, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS/serviceaccounts/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/serviceaccounts/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {automountServiceAccountToken: true}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: namespaces
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/api/v1/namespaces?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: &status /api/v1/namespaces/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {conditions: [{type: A, status: B}]}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: nodes
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/nodes/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/api/v1/nodes?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/nodes, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/nodes/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/nodes/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {unschedulable: true}}, pick: *seen}
  - {merge: &status /api/v1/nodes/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {phase: Running}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: services
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS/services/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {clusterIP: None}}, pick: [kind]}
  - {post: "/api/v1/namespaces/$NS/services?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces/$NS/services, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS/services/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/services/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {publishNotReadyAddresses: true}}, pick: *seen}
  - {merge: &status /api/v1/namespaces/$NS/services/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: endpoints
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS/endpoints/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/api/v1/namespaces/$NS/endpoints?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces/$NS/endpoints, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS/endpoints/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/endpoints/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: events
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS/events/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, involvedObject: {namespace: $NS}}, pick: [kind]}
  - {post: "/api/v1/namespaces/$NS/events?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces/$NS/events, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS/events/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/events/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {reason: R}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: limitranges
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS/limitranges/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/api/v1/namespaces/$NS/limitranges?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces/$NS/limitranges, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS/limitranges/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/limitranges/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: resourcequotas
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS/resourcequotas/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/api/v1/namespaces/$NS/resourcequotas?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces/$NS/resourcequotas, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS/resourcequotas/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/resourcequotas/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {hard: {pods: 1}}}, pick: *seen}
  - {merge: &status /api/v1/namespaces/$NS/resourcequotas/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {used: {pods: 1}}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: persistentvolumes
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/persistentvolumes/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1}, hostPath: {path: /a}}}, pick: [kind]}
  - {post: "/api/v1/persistentvolumes?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/persistentvolumes, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/persistentvolumes/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/persistentvolumes/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {storageClassName: a}}, pick: *seen}
  - {merge: &status /api/v1/persistentvolumes/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {message: m}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: persistentvolumeclaims
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/api/v1/namespaces/$NS/persistentvolumeclaims/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}, pick: [kind]}
  - {post: "/api/v1/namespaces/$NS/persistentvolumeclaims?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /api/v1/namespaces/$NS/persistentvolumeclaims, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /api/v1/namespaces/$NS/persistentvolumeclaims/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/api/v1/namespaces/$NS/persistentvolumeclaims/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {volumeName: a}}, pick: *seen}
  - {merge: &status /api/v1/namespaces/$NS/persistentvolumeclaims/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {phase: Lost}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: events-of-the-events-api
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/events.k8s.io/v1/namespaces/$NS/events/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, regarding: {namespace: $NS}, eventTime: "2024-05-01T10:00:00.000000Z", reportingController: c, reportingInstance: i, action: A, reason: R, type: Normal}, pick: [kind]}
  - {post: "/apis/events.k8s.io/v1/namespaces/$NS/events?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/events.k8s.io/v1/namespaces/$NS/events, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/events.k8s.io/v1/namespaces/$NS/events/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/events.k8s.io/v1/namespaces/$NS/events/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: endpointslices
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, addressType: IPv4}, pick: [kind]}
  - {post: "/apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {ports: [{port: 1}]}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: ingresses
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/networking.k8s.io/v1/namespaces/$NS/ingresses/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {rules: [{host: a}]}}, pick: [kind]}
  - {post: "/apis/networking.k8s.io/v1/namespaces/$NS/ingresses?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/networking.k8s.io/v1/namespaces/$NS/ingresses, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/networking.k8s.io/v1/namespaces/$NS/ingresses/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/networking.k8s.io/v1/namespaces/$NS/ingresses/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {ingressClassName: a}}, pick: *seen}
  - {merge: &status /apis/networking.k8s.io/v1/namespaces/$NS/ingresses/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {loadBalancer: {ingress: [{hostname: a}]}}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: ingressclasses
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/networking.k8s.io/v1/ingressclasses/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {controller: a/b}}, pick: [kind]}
  - {post: "/apis/networking.k8s.io/v1/ingressclasses?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/networking.k8s.io/v1/ingressclasses, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/networking.k8s.io/v1/ingressclasses/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/networking.k8s.io/v1/ingressclasses/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {parameters: {kind: K, name: a}}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: networkpolicies
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {ingress: [{}]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: servicecidrs
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/networking.k8s.io/v1/servicecidrs/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {cidrs: ["2001:db8:2::/112"]}}, pick: [kind]}
  - {post: "/apis/networking.k8s.io/v1/servicecidrs?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/networking.k8s.io/v1/servicecidrs, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/networking.k8s.io/v1/servicecidrs/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/networking.k8s.io/v1/servicecidrs/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: &status /apis/networking.k8s.io/v1/servicecidrs/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: storageclasses
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/storage.k8s.io/v1/storageclasses/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, provisioner: a}, pick: [kind]}
  - {post: "/apis/storage.k8s.io/v1/storageclasses?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/storage.k8s.io/v1/storageclasses, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/storage.k8s.io/v1/storageclasses/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/storage.k8s.io/v1/storageclasses/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {mountOptions: [a]}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: volumeattributesclasses
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/storage.k8s.io/v1/volumeattributesclasses/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, driverName: a, parameters: {a: b}}, pick: [kind]}
  - {post: "/apis/storage.k8s.io/v1/volumeattributesclasses?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/storage.k8s.io/v1/volumeattributesclasses, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/storage.k8s.io/v1/volumeattributesclasses/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/storage.k8s.io/v1/volumeattributesclasses/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: csidrivers
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/storage.k8s.io/v1/csidrivers/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/storage.k8s.io/v1/csidrivers?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/storage.k8s.io/v1/csidrivers, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/storage.k8s.io/v1/csidrivers/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/storage.k8s.io/v1/csidrivers/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {requiresRepublish: true}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: csinodes
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/storage.k8s.io/v1/csinodes/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/storage.k8s.io/v1/csinodes?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/storage.k8s.io/v1/csinodes, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/storage.k8s.io/v1/csinodes/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/storage.k8s.io/v1/csinodes/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {drivers: [{name: a, nodeID: a}]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: csistoragecapacities
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/storage.k8s.io/v1/namespaces/$NS/csistoragecapacities/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, storageClassName: a}, pick: [kind]}
  - {post: "/apis/storage.k8s.io/v1/namespaces/$NS/csistoragecapacities?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/storage.k8s.io/v1/namespaces/$NS/csistoragecapacities, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/storage.k8s.io/v1/namespaces/$NS/csistoragecapacities/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/storage.k8s.io/v1/namespaces/$NS/csistoragecapacities/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {capacity: 1}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: volumeattachments
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/storage.k8s.io/v1/volumeattachments/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}}, pick: [kind]}
  - {post: "/apis/storage.k8s.io/v1/volumeattachments?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/storage.k8s.io/v1/volumeattachments, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/storage.k8s.io/v1/volumeattachments/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/storage.k8s.io/v1/volumeattachments/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: &status /apis/storage.k8s.io/v1/volumeattachments/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {attached: true}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: roles
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: clusterroles
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/rbac.authorization.k8s.io/v1/clusterroles/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/rbac.authorization.k8s.io/v1/clusterroles?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/rbac.authorization.k8s.io/v1/clusterroles, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/rbac.authorization.k8s.io/v1/clusterroles/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/rbac.authorization.k8s.io/v1/clusterroles/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: rolebindings
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, roleRef: {kind: Role, name: a}}, pick: [kind]}
  - {post: "/apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: clusterrolebindings
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, roleRef: {kind: ClusterRole, name: a}}, pick: [kind]}
  - {post: "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/rbac.authorization.k8s.io/v1/clusterrolebindings, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/rbac.authorization.k8s.io/v1/clusterrolebindings/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: leases
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/coordination.k8s.io/v1/namespaces/$NS/leases/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/coordination.k8s.io/v1/namespaces/$NS/leases?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/coordination.k8s.io/v1/namespaces/$NS/leases, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/coordination.k8s.io/v1/namespaces/$NS/leases/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/coordination.k8s.io/v1/namespaces/$NS/leases/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {holderIdentity: a}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: certificatesigningrequests
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/certificates.k8s.io/v1/certificatesigningrequests/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {usages: [any], signerName: example.com/a, request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWMyaHZjREFxTUFVR0F5dGxjQU1oQUN3QjM5WDh3TWVGOEZMRApXSlAyWU5QcE9EcGxhMDNWcS9lTjQrZ2VYWk5Nb0FBd0JRWURLMlZ3QTBFQU1LUHcvNnVPdlczSGxCNFZEdUl4CjV3YWthUVZodUFQN3JmM2Vldlc2QUdrNmZmMGluc1lVQUh2UzVLRHByN1Y0RVY5cWdXOTZxQjJBallaSjltN2MKQ0E9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K}}, pick: [kind]}
  - {post: "/apis/certificates.k8s.io/v1/certificatesigningrequests?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/certificates.k8s.io/v1/certificatesigningrequests, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/certificates.k8s.io/v1/certificatesigningrequests/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/certificates.k8s.io/v1/certificatesigningrequests/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: &status /apis/certificates.k8s.io/v1/certificatesigningrequests/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {conditions: [{type: A, status: Unknown}]}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: mutatingwebhookconfigurations
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: $NS}}}]}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: validatingwebhookconfigurations
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: validatingadmissionpolicies
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [$GROUP], apiVersions: [v1], resources: [a]}]}, validations: [{expression: "true"}]}}, pick: [kind]}
  - {post: "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {failurePolicy: Ignore}}, pick: *seen}
  - {merge: &status /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {observedGeneration: 1}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: validatingadmissionpolicybindings
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {policyName: $NS-none, validationActions: [Deny]}}, pick: [kind]}
  - {post: "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {validationActions: [Warn]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: prioritylevelconfigurations
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}, pick: [kind]}
  - {post: "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {limited: {lendablePercent: 1}}}, pick: *seen}
  - {merge: &status /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {conditions: [{type: A, status: B}]}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: deviceclasses
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/resource.k8s.io/v1/deviceclasses/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/resource.k8s.io/v1/deviceclasses?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/resource.k8s.io/v1/deviceclasses, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/resource.k8s.io/v1/deviceclasses/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/resource.k8s.io/v1/deviceclasses/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {selectors: [{cel: {expression: "true"}}]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: resourceclaims
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/resource.k8s.io/v1/namespaces/$NS/resourceclaims/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/resource.k8s.io/v1/namespaces/$NS/resourceclaims?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaims, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaims/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/resource.k8s.io/v1/namespaces/$NS/resourceclaims/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: &status /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaims/$NS-a/status, body: *bad, pick: *seen}
  - {merge: *status, body: {metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [mine]}, status: {}}, pick: [metadata, status, details]}
  - {delete: *one, pick: [kind]}
---
name: resourceclaimtemplates
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/resource.k8s.io/v1/namespaces/$NS/resourceclaimtemplates/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}}, pick: [kind]}
  - {post: "/apis/resource.k8s.io/v1/namespaces/$NS/resourceclaimtemplates?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaimtemplates, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaimtemplates/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/resource.k8s.io/v1/namespaces/$NS/resourceclaimtemplates/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {delete: *one, pick: [kind]}
---
name: resourceslices
about: Which writes create or need a version, what moves the generation, how bad metadata is reported, and what a delete answers.
steps:
  - {put: "/apis/resource.k8s.io/v1/resourceslices/$NS-a?dryRun=All", body: &body {metadata: {name: $NS-a}, spec: {driver: a.example.com, nodeName: a, pool: {name: a, resourceSliceCount: 1}}}, pick: [kind]}
  - {post: "/apis/resource.k8s.io/v1/resourceslices?dryRun=All", body: {<<: *body, metadata: {name: A_b, finalizers: [mine]}}, pick: [details.causes.*.field]}
  - {post: /apis/resource.k8s.io/v1/resourceslices, body: *body, pick: &seen [metadata.generation, metadata.labels, metadata.finalizers, status, details.causes.*.field]}
  - {put: &one /apis/resource.k8s.io/v1/resourceslices/$NS-a, body: *body, pick: *seen}
  - {merge: *one, body: &bad {metadata: {labels: {a: "b c"}, deletionGracePeriodSeconds: 1}}, pick: *seen}
  - {merge: "/apis/resource.k8s.io/v1/resourceslices/$NS-a?dryRun=All", body: {metadata: {finalizers: [mine]}}, pick: *seen}
  - {merge: *one, body: {spec: {pool: {generation: 1}}}, pick: *seen}
  - {delete: *one, pick: [kind]}
