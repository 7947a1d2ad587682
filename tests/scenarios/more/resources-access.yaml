name: certificate-request-mistakes
about: A request needs PEM, known and distinct usages, and a signer with a domain and a path.
steps:
  - {post: &all /apis/certificates.k8s.io/v1/certificatesigningrequests, body: {metadata: &m {name: $NS}, spec: {}}}
  - {post: *all, body: {metadata: *m, spec: {request: AAAA, usages: [x, any, any], signerName: mine, expirationSeconds: 1}}}
  - {post: *all, body: {metadata: *m, spec: {request: AAAA, usages: [any], signerName: A/b_c}}}
  - {post: *all, body: {metadata: *m, spec: {request: AAAA, usages: [any], signerName: kubernetes.io/legacy-unknown}}}
---
name: certificate-request-approval
about: Only the approval subresource decides a request, once, and only the status subresource issues its certificate.
steps:
  - post: /apis/certificates.k8s.io/v1/certificatesigningrequests
    body: {metadata: {name: $NS}, spec: {usages: [client auth], signerName: example.com/$NS, username: other, request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWMyaHZjREFxTUFVR0F5dGxjQU1oQUN3QjM5WDh3TWVGOEZMRApXSlAyWU5QcE9EcGxhMDNWcS9lTjQrZ2VYWk5Nb0FBd0JRWURLMlZ3QTBFQU1LUHcvNnVPdlczSGxCNFZEdUl4CjV3YWthUVZodUFQN3JmM2Vldlc2QUdrNmZmMGluc1lVQUh2UzVLRHByN1Y0RVY5cWdXOTZxQjJBallaSjltN2MKQ0E9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K}}
    pick: &seen [metadata, spec.usages, spec.username, spec.groups, status]
  - {merge: &r /apis/certificates.k8s.io/v1/certificatesigningrequests/$NS, body: {spec: {usages: [any]}}, pick: *seen}
  - {merge: &status /apis/certificates.k8s.io/v1/certificatesigningrequests/$NS/status, body: {status: {conditions: [&yes {type: Approved, status: "True"}]}}, pick: &all [status, details]}
  - {merge: &approval /apis/certificates.k8s.io/v1/certificatesigningrequests/$NS/approval, body: {status: {conditions: [*yes, {type: Denied, status: "False"}, *yes, {}]}}}
  - {merge: *approval, body: {metadata: {labels: {a: b}}, status: {conditions: [*yes], certificate: AAAA}}, pick: *seen}
  - {merge: *approval, body: {status: {conditions: null}}}
  - {merge: *status, body: {status: {conditions: null}}, pick: *all}
  - {merge: *status, body: {status: {certificate: AAAA}}}
  - {merge: *status, body: {status: {conditions: [{<<: *yes, reason: Other}, {type: Failed, status: "True"}]}}, pick: *seen}
  - {get: "/apis/certificates.k8s.io/v1/certificatesigningrequests?fieldSelector=spec.signerName=example.com/$NS", pick: [items.*.metadata.name]}
  - {delete: *r}
---
name: role-mistakes
about: Rules, aggregation, role references and subjects are each checked.
steps:
  - {post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles, body: {metadata: {name: a%b}, rules: [{verbs: [get], nonResourceURLs: [/a], resources: [b]}, {}]}}
  - {post: &roles /apis/rbac.authorization.k8s.io/v1/clusterroles, body: {metadata: &m {name: $NS}, aggregationRule: {}}}
  - {post: *roles, body: {metadata: *m, aggregationRule: {clusterRoleSelectors: [{matchExpressions: [{key: a, operator: Is}]}]}}}
  - {post: &all /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings, body: {metadata: *m, roleRef: {apiGroup: a, kind: b}, subjects: [{}, {kind: ServiceAccount, name: A, apiGroup: a}, {kind: Group, apiGroup: a}]}}
  - {post: *all, body: {metadata: *m, roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: Group, name: "a:b"}]}}
  - {merge: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings/$NS, body: {roleRef: {name: edit}}}
---
name: webhook-configurations
about: A webhook gets defaults, and its name, rules, policies and address are checked.
steps:
  - post: &all "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations?dryRun=All"
    body: {metadata: &m {name: $NS}, webhooks: [&w {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: b}}, rules: [{operations: [CREATE], apiGroups: [$GROUP], apiVersions: [v1], resources: ["*", a/b]}]}]}
  - {post: *all, body: {metadata: *m, webhooks: [{}]}}
  - {post: *all, body: {metadata: *m, webhooks: [{<<: *w, name: a.b, sideEffects: Some, failurePolicy: a, matchPolicy: b, reinvocationPolicy: c, timeoutSeconds: 31, admissionReviewVersions: [v2, v2, "1"], objectSelector: {matchLabels: {a: "b c"}}}]}}
  - {post: &validating "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All", body: {metadata: *m, webhooks: [*w, *w]}}
  - {post: *validating, body: {metadata: *m, webhooks: [{<<: *w, rules: [{}, {operations: ["*", GET], apiGroups: ["*", a], apiVersions: ["*", ""], resources: ["*", a/*, a/b, "*/*", c, ""], scope: All}]}]}}
  - {post: *validating, body: {metadata: *m, webhooks: [{<<: *w, clientConfig: {url: "http://me@localhost/a?b=c#d"}}, {<<: *w, name: b.example.com, clientConfig: {url: localhost}}]}}
  - {post: *validating, body: {metadata: *m, webhooks: [{<<: *w, clientConfig: {service: {port: 0, path: a//B}}, matchConditions: [{}, &c {name: a, expression: "true"}, *c]}]}}
  - {post: *validating, body: {metadata: *m, webhooks: [{<<: *w, clientConfig: {url: "https://127.0.0.1:9443/a"}}]}}
---
name: admission-policies
about: A policy and its binding get defaults, and their matching, validations and actions are checked.
steps:
  - post: &all "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All"
    body: {metadata: &m {name: $NS}, spec: {matchConstraints: &match {resourceRules: [{operations: [CREATE], apiGroups: [$GROUP], apiVersions: [v1], resources: [a]}]}, validations: [{expression: "true"}]}}
  - {post: *all, body: {metadata: *m, spec: {}}}
  - {post: *all, body: {metadata: *m, spec: {failurePolicy: a, paramKind: {kind: a_b}, matchConstraints: {matchPolicy: b, excludeResourceRules: [{resourceNames: [a/b, a/b]}]}, variables: [{}], validations: [{message: "a\nb", reason: Odd}], auditAnnotations: [{key: a}, {key: a, valueExpression: "'a'"}]}}}
  - {post: &bindings "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All", body: {metadata: *m, spec: {policyName: $NS, validationActions: [Deny], matchResources: *match}}}
  - {post: *bindings, body: {metadata: *m, spec: {paramRef: {}}}}
  - {post: *bindings, body: {metadata: *m, spec: {policyName: A, validationActions: [Deny, Warn, Warn, Log], paramRef: {name: a, selector: {}, parameterNotFoundAction: Skip}}}}
---
name: api-service
about: An APIService is named after its version and group, has bounded priorities, and a local one is available at once.
steps:
  - {post: &all "/apis/apiregistration.k8s.io/v1/apiservices?dryRun=All", body: {metadata: {name: a}, spec: {caBundle: AAAA, insecureSkipTLSVerify: true}}}
  - {post: *all, body: {metadata: &m {name: v1.$GROUP}, spec: &spec {group: $GROUP, version: v1, groupPriorityMinimum: 100, versionPriority: 100}}}
  - {post: *all, body: {metadata: *m, spec: {<<: *spec, service: {name: a, namespace: b}}}}
  - {post: *all, body: {metadata: *m, spec: {<<: *spec, service: {port: 0}, caBundle: AAAA, insecureSkipTLSVerify: true}}}
---
name: flow-control-and-devices
about: Flow control and device kinds get their defaults, and a claim's spec is fixed.
steps:
  - {post: "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All", body: {metadata: &m {name: $NS}, spec: {priorityLevelConfiguration: {name: a}}}}
  - {post: &levels "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All", body: {metadata: *m, spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {queues: 16}}}}}}
  - post: /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaims
    body: {metadata: *m, spec: &spec {devices: {requests: [{name: a, exactly: {deviceClassName: c, tolerations: [{key: a}]}}, {name: b, firstAvailable: [{name: a, deviceClassName: c, allocationMode: All}]}]}}}
  - {merge: /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaims/$NS, body: {spec: {devices: {requests: null}}}, loose: true}
  - {post: /apis/resource.k8s.io/v1/namespaces/$NS/resourceclaimtemplates, body: {metadata: *m, spec: {spec: *spec}}}
