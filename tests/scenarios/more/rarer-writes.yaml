name: terminating-namespace-subresources
about: A terminating namespace refuses evictions, bindings and tokens, and answers access reviews.
steps:
  - {post: /api/v1/namespaces/$NS/pods, body: {metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}, pick: [kind]}
  - {post: /api/v1/namespaces/$NS/serviceaccounts, body: {metadata: {name: s}}, pick: [kind]}
  - {delete: /api/v1/namespaces/$NS, pick: [status.phase]}
  - {settle: 1}
  - {post: /api/v1/namespaces/$NS/pods/p/eviction, body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: p}}}
  - {post: /api/v1/namespaces/$NS/pods/p/binding, body: {metadata: {name: p}, target: {name: node}}}
  - {post: /api/v1/namespaces/$NS/serviceaccounts/s/token, body: {spec: {}}}
  - {post: /apis/authorization.k8s.io/v1/namespaces/$NS/localsubjectaccessreviews, body: {spec: {user: u, resourceAttributes: {namespace: $NS, verb: get, resource: pods}}}, pick: [status]}
---
name: update-in-missing-namespace
about: From 1.37 it is the object that an update does not find, and not its namespace.
steps:
  - {put: /api/v1/namespaces/$NS-none/configmaps/a, body: {metadata: {name: a}}}
  - {merge: /api/v1/namespaces/$NS-none/configmaps/a, body: {data: {k: v}}}
  - {apply: '/api/v1/namespaces/$NS-none/configmaps/a?fieldManager=m', body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  - {put: /api/v1/namespaces/$NS-none/endpoints/a, body: {metadata: {name: a}}}
---
name: resumed-job-start
about: The write that lifts the Suspended condition may give a new start time.
steps:
  - {post: /apis/batch/v1/namespaces/$NS/jobs, body: {metadata: {name: j}, spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}, pick: [kind]}
  - {merge: /apis/batch/v1/namespaces/$NS/jobs/j/status, body: {status: {startTime: '2020-01-01T00:00:00Z', conditions: [{type: Suspended, status: 'True'}]}}, pick: [message]}
  - {merge: /apis/batch/v1/namespaces/$NS/jobs/j, body: {spec: {suspend: false}}, pick: [message]}
  - {merge: /apis/batch/v1/namespaces/$NS/jobs/j/status, body: {status: {startTime: '2020-01-02T00:00:00Z'}}, pick: [message]}
  - {merge: /apis/batch/v1/namespaces/$NS/jobs/j/status, body: {status: {startTime: '2020-01-03T00:00:00Z', conditions: [{type: Suspended, status: 'False'}]}}, pick: [message]}
---
name: schema-property-named-limits
about: A change below a property named limits is a change of the CRD's spec.
steps:
  - crd: {kind: Widget, schema: {type: object, properties: {limits: {type: object, properties: {a: {type: string}}}}}}
  - jsonpatch: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP
    body: [{op: replace, path: /spec/versions/0/schema/openAPIV3Schema/properties/limits/properties/a/type, value: integer}]
    pick: [metadata.generation]
---
name: webhook-url-that-does-not-parse
about: A webhook's URL is parsed as Go parses it.
steps:
  - {post: &configurations '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All', body: {metadata: {name: $NS}, webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1:port/x'}}]}, pick: [details]}
  - {post: *configurations, body: {metadata: {name: $NS}, webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1/%zz'}}]}, pick: [details]}
---
name: webhook-for-reviews
about: From 1.37 no webhook is called for an access review.
steps:
  - post: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
    body: {metadata: {name: $NS}, webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: $NS, name: none}}, rules: [{apiGroups: [authorization.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [subjectaccessreviews]}], matchConditions: [{name: own, expression: "object.spec.?user == optional.of('$NS')"}]}]}
    pick: [kind]
  - {settle: 3}
  - {post: /apis/authorization.k8s.io/v1/subjectaccessreviews, body: {spec: {user: $NS, resourceAttributes: {verb: get, resource: pods}}}, pick: [reason]}
  - {delete: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/$NS, pick: [status]}
---
name: embedded-owner-without-uid
about: An embedded resource's metadata is checked by the rules of the release.
steps:
  - crd: {kind: Widget, schema: {type: object, properties: {spec: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}}}}
  - {post: /apis/$GROUP/v1/namespaces/$NS/widgets, body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {apiVersion: v1, kind: Pod, metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: o}]}}}, pick: [details]}
---
name: patterns-with-surrogates
about: A pattern may name the surrogates, and negate a negated class.
steps:
  - crd: {kind: Widget, schema: {type: object, properties: {a: {type: string, pattern: '^[^\p{Cc}\p{Cs}]*$'}, b: {type: string, pattern: '^[^\x{D800}-\x{DFFF}]+$'}, c: {type: string, pattern: '^\P{^L}$'}, d: {type: string, pattern: '^[b-\x{D900}]\x{DC00}?$'}}}}
  - {post: /apis/$GROUP/v1/namespaces/$NS/widgets, body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: good}, a: é, b: é, c: é, d: é}, pick: [message]}
  - {post: /apis/$GROUP/v1/namespaces/$NS/widgets, body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: bad}, a: "\t", b: '', c: '1', d: a}, pick: [details]}
---
name: sum-with-zero
about: A sum of quantities is spelt like its first term that is not zero.
steps:
  - {post: /api/v1/namespaces/$NS/resourcequotas, body: {metadata: {name: q}, spec: {hard: {requests.memory: 4Gi}}}, pick: [kind]}
  - {merge: /api/v1/namespaces/$NS/resourcequotas/q/status, body: {status: {hard: {requests.memory: 4Gi}, used: {requests.memory: '0'}}}, pick: [kind]}
  - {settle: 1}
  - {post: /api/v1/namespaces/$NS/pods, body: {metadata: {name: p}, spec: {containers: [{name: a, image: i, resources: {requests: {memory: '0'}}}, {name: b, image: i, resources: {requests: {memory: 1Gi}}}]}}, pick: [kind]}
  - {get: /api/v1/namespaces/$NS/resourcequotas/q, pick: [status.used]}
---
name: columns-of-mutating-policies
since: "1.36"
about: Mutating policies and their bindings have columns of their own.
steps:
  - {get: '/apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies?labelSelector=none', headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}, pick: &columns [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.format, columnDefinitions.*.priority]}
  - {get: '/apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicybindings?labelSelector=none', headers: *table, pick: *columns}
---
name: columns-of-newer-kinds
since: "1.37"
about: Taint rules, pods' certificate requests and migrations have columns of their own.
steps:
  - {get: '/apis/resource.k8s.io/v1/devicetaintrules?labelSelector=none', headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}, pick: &columns [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.format, columnDefinitions.*.priority]}
  - {get: /apis/certificates.k8s.io/v1/namespaces/$NS/podcertificaterequests, headers: *table, pick: *columns}
  - {post: /apis/storagemigration.k8s.io/v1/storageversionmigrations, body: {metadata: {name: $NS}, spec: {resource: {resource: secrets}}}, pick: [kind]}
  - {get: /apis/storagemigration.k8s.io/v1/storageversionmigrations/$NS, headers: *table, pick: [columnDefinitions.*.name, columnDefinitions.*.format, rows.*.cells]}
