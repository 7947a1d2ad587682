name: bootstrap-roles
about: A new cluster has the default roles and bindings, with their owners.
steps:
  - {get: /apis/rbac.authorization.k8s.io/v1/clusterroles/cluster-admin}
  - {get: /apis/rbac.authorization.k8s.io/v1/clusterroles/view}
  - {get: "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/system:public-info-viewer"}
  - {get: /apis/rbac.authorization.k8s.io/v1/namespaces/kube-system/roles/extension-apiserver-authentication-reader}
  - {get: "/apis/rbac.authorization.k8s.io/v1/rolebindings?labelSelector=kubernetes.io/bootstrapping", pick: [items.*.metadata.name]}
---
name: impersonation-sets-the-user
about: Impersonation headers set the name, groups, uid and extra, and the server adds the groups that follow from them.
steps:
  - {post: &who /apis/authentication.k8s.io/v1/selfsubjectreviews, body: {}, headers: {Impersonate-User: ann}}
  - {post: *who, body: {}, headers: {Impersonate-User: ann, Impersonate-Group: dev, Impersonate-Uid: "7", Impersonate-Extra-Example.com%2fTeam: Red}}
  - {post: *who, body: {}, headers: {Impersonate-User: "system:serviceaccount:$NS:a"}}
  - {post: *who, body: {}, headers: {Impersonate-User: "system:serviceaccount:$NS:a", Impersonate-Group: dev}}
  - {post: *who, body: {}, headers: {Impersonate-User: "system:serviceaccount:$NS:Not_A_Name"}}
  - {post: *who, body: {}, headers: {Impersonate-User: "system:anonymous"}}
  - {post: *who, body: {}, headers: {Impersonate-User: ann, Impersonate-Group: "system:unauthenticated"}}
  - {post: *who, body: {}, headers: {Impersonate-Group: dev}, pick: [kind]}
---
name: refusals
about: A user with no roles is refused before the path is looked up, in words that name the verb, resource and scope.
steps:
  - {get: /api/v1/namespaces/$NS/configmaps, headers: &ann {Impersonate-User: ann}}
  - {get: /api/v1/namespaces/$NS/configmaps/a, headers: *ann}
  - {get: "/api/v1/namespaces/$NS/configmaps?watch=1&fieldSelector=metadata.name=a", headers: *ann}
  - {get: /api/v1/watch/namespaces/$NS/configmaps, headers: *ann}
  - {get: /api/v1/configmaps, headers: *ann}
  - {get: /api/v1/namespaces/$NS, headers: *ann}
  - {put: /api/v1/namespaces/$NS/finalize, body: {}, headers: *ann}
  - {post: /apis/apps/v1/namespaces/$NS/deployments, body: {}, headers: *ann}
  - {merge: /apis/apps/v1/namespaces/$NS/deployments/a/scale, body: {}, headers: *ann}
  - {delete: /api/v1/namespaces/$NS/secrets, headers: *ann}
  - {delete: /api/v1/nodes/a, headers: *ann}
  - {get: /apis/$GROUP/v1/things, headers: *ann}
  - {get: /metrics, headers: *ann}
  - {post: /version, body: {}, headers: *ann}
  - {get: /api/v1/nodes, headers: {Impersonate-User: "a<b>&c"}}
  - {get: /apis/apps/v1, headers: *ann, pick: [kind]}
  - {get: /healthz, headers: &nobody {Impersonate-User: "system:anonymous"}}
  - {get: /version, headers: *nobody, pick: [major]}
  - {get: /apis, headers: *nobody}
  - {get: /api/v1/namespaces, headers: {Impersonate-User: ann, Impersonate-Group: "system:masters"}, pick: [kind]}
---
name: rules
about: A rule allows its verbs on its resources, subresources and names, in the namespace of its binding.
steps:
  - post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles
    body:
      metadata: {name: r}
      rules:
        - {apiGroups: [""], resources: [configmaps], verbs: [get, list, patch], resourceNames: [a, b]}
        - {apiGroups: ["*"], resources: ["*/scale"], verbs: ["*"]}
        - {apiGroups: [""], resources: [secrets], verbs: [create]}
    pick: &kind [kind]
  - post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings
    body: {metadata: {name: r}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: a}]}
    pick: *kind
  - {post: &all /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: a}}, pick: *kind}
  - {settle: 0.5}
  - {get: /api/v1/namespaces/$NS/configmaps/a, headers: &as {Impersonate-User: "system:serviceaccount:$NS:a"}, pick: *kind}
  - {get: /api/v1/namespaces/$NS/configmaps/c, headers: *as}
  - {get: *all, headers: *as}
  - {get: "/api/v1/namespaces/$NS/configmaps?fieldSelector=metadata.name==a", headers: *as, pick: *kind}
  - {get: "/api/v1/namespaces/$NS/configmaps?fieldSelector=metadata.name!=a", headers: *as}
  - {get: /api/v1/namespaces/default/configmaps/a, headers: *as}
  - {get: /api/v1/namespaces/$NS/configmaps/a, headers: {Impersonate-User: "system:serviceaccount:default:a"}}
  - {get: /apis/apps/v1/namespaces/$NS/deployments/d/scale, headers: *as}
  - {get: /apis/apps/v1/namespaces/$NS/deployments/d, headers: *as}
  - {post: /api/v1/namespaces/$NS/secrets, body: {metadata: {name: s}}, headers: *as, pick: *kind}
  - {apply: "/api/v1/namespaces/$NS/configmaps/a?fieldManager=m", body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}, headers: *as, pick: *kind}
  - {apply: "/api/v1/namespaces/$NS/configmaps/b?fieldManager=m", body: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}, headers: *as}
  - {delete: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/r, pick: *kind}
  - {settle: 0.5}
  - {get: /api/v1/namespaces/$NS/configmaps/a, headers: *as}
---
name: create-by-update
about: An update that would create its object needs the create verb too.
steps:
  - post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles
    body: {metadata: {name: r}, rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [update]}]}
    pick: &kind [kind]
  - post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings
    body: {metadata: {name: r}, roleRef: {apiGroup: &rbac rbac.authorization.k8s.io, kind: Role, name: r}, subjects: [{apiGroup: *rbac, kind: User, name: ann}]}
    pick: *kind
  - {settle: 0.5}
  - {put: /apis/coordination.k8s.io/v1/namespaces/$NS/leases/a, body: {metadata: {name: a}}, headers: {Impersonate-User: ann}}
---
name: escalation
about: A user can grant only what it holds, unless it has the escalate or bind verb.
steps:
  - post: &roles /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles
    body:
      metadata: {name: own}
      rules:
        - {apiGroups: [&rbac rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [create, patch]}
        - {apiGroups: [""], resources: [configmaps], verbs: [get, list]}
        - {apiGroups: [""], resources: [secrets], verbs: [get], resourceNames: [a]}
        - {apiGroups: [*rbac], resources: [roles], verbs: [escalate], resourceNames: [free]}
        - {apiGroups: [*rbac], resources: [clusterroles], verbs: [bind], resourceNames: [cluster-admin]}
    pick: &kind [kind]
  - post: &bindings /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings
    body: {metadata: {name: own}, roleRef: {apiGroup: *rbac, kind: Role, name: own}, subjects: [{apiGroup: *rbac, kind: User, name: ann}]}
    pick: *kind
  - {post: *roles, body: {metadata: {name: free}}, pick: *kind}
  - {post: *roles, body: {metadata: {name: big}, rules: &big [{apiGroups: ["", apps], resources: [pods], verbs: [get, delete]}]}, pick: *kind}
  - {settle: 0.5}
  - {post: *roles, body: {metadata: {name: a}, rules: [{apiGroups: [""], resources: [configmaps, secrets], verbs: [get], resourceNames: [a]}]}, headers: &ann {Impersonate-User: ann}, pick: *kind}
  - {post: *roles, body: {metadata: {name: b}, rules: [{apiGroups: [""], resources: [secrets, configmaps], verbs: [watch, get]}]}, headers: *ann}
  - {post: *roles, body: {metadata: {name: b}, rules: [{apiGroups: [""], resources: [secrets], verbs: [get, list], resourceNames: [a, b]}]}, headers: *ann}
  - {post: *roles, body: {metadata: {name: b}, rules: [{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]}, headers: *ann}
  - {merge: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/a, body: {rules: *big}, headers: *ann}
  - {merge: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/free, body: {rules: *big}, headers: *ann, pick: *kind}
  - {merge: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/big, body: {metadata: {finalizers: [example.com/a]}}, headers: *ann, pick: *kind}
  - {merge: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/big, body: {metadata: {labels: {a: b}}}, headers: *ann}
  - {post: *bindings, body: {metadata: {name: a}, roleRef: {apiGroup: *rbac, kind: Role, name: a}}, headers: *ann, pick: *kind}
  - {post: *bindings, body: {metadata: {name: b}, roleRef: {apiGroup: *rbac, kind: Role, name: big}}, headers: *ann}
  - {post: *bindings, body: {metadata: {name: b}, roleRef: {apiGroup: *rbac, kind: Role, name: missing}}, headers: *ann}
  - {post: *bindings, body: {metadata: {name: b}, roleRef: {apiGroup: *rbac, kind: ClusterRole, name: missing}}, headers: *ann}
  - {post: *bindings, body: {metadata: {name: b}, roleRef: {apiGroup: *rbac, kind: ClusterRole, name: cluster-admin}}, headers: *ann, pick: *kind}
  - {post: *bindings, body: {metadata: {name: gone}, roleRef: {apiGroup: *rbac, kind: Role, name: gone}, subjects: [{apiGroup: *rbac, kind: User, name: ann}]}, pick: *kind}
  - {settle: 0.5}
  - {post: *roles, body: {metadata: {name: b}, rules: *big}, headers: *ann}
---
name: cluster-escalation
about: A ClusterRole's URLs must be held too, and only a user who holds everything may set an aggregation rule.
steps:
  - post: &roles /apis/rbac.authorization.k8s.io/v1/clusterroles
    body:
      metadata: {name: $NS}
      rules:
        - {apiGroups: [&rbac rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [create]}
        - {nonResourceURLs: ["/logs/*"], verbs: [get]}
    pick: &kind [kind]
  - post: &bindings /apis/rbac.authorization.k8s.io/v1/clusterrolebindings
    body: {metadata: {name: $NS}, roleRef: {apiGroup: *rbac, kind: ClusterRole, name: $NS}, subjects: [{apiGroup: *rbac, kind: Group, name: $NS}]}
    pick: *kind
  - {settle: 0.5}
  - {post: *roles, body: {metadata: {name: $NS-a}, rules: [{nonResourceURLs: [/logs/a, /healthz], verbs: [get]}]}, headers: &ann {Impersonate-User: ann, Impersonate-Group: $NS}, pick: *kind}
  - {post: *roles, body: {metadata: {name: $NS-b}, rules: [{nonResourceURLs: [/metrics, /logs/a], verbs: [get, post]}]}, headers: *ann}
  - {post: *roles, body: {metadata: {name: $NS-b}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}}, headers: *ann}
  - {post: *bindings, body: {metadata: {name: $NS-b}, roleRef: {apiGroup: *rbac, kind: ClusterRole, name: cluster-admin}}, headers: *ann}
---
name: access-reviews
about: An access review says whether a request would be allowed and by which binding.
steps:
  - post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles
    body: {metadata: {name: r}, rules: [{apiGroups: [""], resources: [pods, pods/log], verbs: [get], resourceNames: [p]}]}
    pick: &kind [kind]
  - post: &bindings /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings
    body: {metadata: {name: b}, roleRef: {apiGroup: &rbac rbac.authorization.k8s.io, kind: Role, name: r}, subjects: [{apiGroup: *rbac, kind: User, name: ann}, {kind: ServiceAccount, name: a}]}
    pick: *kind
  - {post: *bindings, body: {metadata: {name: c}, roleRef: {apiGroup: *rbac, kind: ClusterRole, name: gone}, subjects: [{apiGroup: *rbac, kind: User, name: bob}]}, pick: *kind}
  - {settle: 0.5}
  - {post: &any /apis/authorization.k8s.io/v1/subjectaccessreviews, body: {spec: {user: ann, resourceAttributes: &log {namespace: $NS, verb: get, resource: pods, subresource: log, name: p}}}}
  - {post: *any, body: {spec: {user: "system:serviceaccount:$NS:a", resourceAttributes: *log}}, pick: &status [status]}
  - {post: *any, body: {spec: {user: bob, resourceAttributes: *log}}, pick: *status}
  - {post: *any, body: {spec: {user: eve, resourceAttributes: *log}}, pick: *status}
  - {post: *any, body: {spec: {groups: ["system:masters"], resourceAttributes: *log}}, pick: *status}
  - {post: *any, body: {spec: {groups: ["system:authenticated"], nonResourceAttributes: &apis {path: /apis/apps, verb: get}}}, pick: *status}
  - {post: *any, body: {spec: {}}}
  - {post: *any, body: {spec: {user: ann, resourceAttributes: *log, nonResourceAttributes: *apis}}, loose: true}
  - {post: *any, body: {metadata: {name: a}, spec: {user: ann, resourceAttributes: *log}}, loose: true}
  - {post: &self /apis/authorization.k8s.io/v1/selfsubjectaccessreviews, body: {spec: {resourceAttributes: *log}}, headers: &ann {Impersonate-User: ann}}
  - {post: *self, body: {spec: {resourceAttributes: {verb: list, resource: pods}}}, headers: *ann, pick: *status}
  - {post: *self, body: {spec: {resourceAttributes: *log}}, pick: *status}
  - {post: *self, body: {spec: {}}}
  - {post: *any, body: {spec: {user: ann, resourceAttributes: *log}}, headers: *ann}
  - {post: &local /apis/authorization.k8s.io/v1/namespaces/$NS/localsubjectaccessreviews, body: {spec: {user: ann, resourceAttributes: *log}}}
  - {post: *local, body: {spec: {user: ann, resourceAttributes: {namespace: default, verb: get, resource: pods}}}}
  - {post: *local, body: {spec: {user: ann, nonResourceAttributes: *apis}}}
  - {post: &rules /apis/authorization.k8s.io/v1/selfsubjectrulesreviews, body: {spec: {namespace: $NS}}, headers: {Impersonate-User: ann, Impersonate-Group: "system:unauthenticated"}}
  - {post: *rules, body: {spec: {}}, headers: *ann}
---
name: rules-review
about: A rules review lists the rules of every binding that names the user, and the roles that are missing.
steps:
  - post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles
    body: {metadata: {name: r}, rules: [{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: [p]}]}
    pick: &kind [kind]
  - post: &bindings /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings
    body: {metadata: {name: b}, roleRef: {apiGroup: &rbac rbac.authorization.k8s.io, kind: Role, name: r}, subjects: &ann [{apiGroup: *rbac, kind: User, name: $NS}]}
    pick: *kind
  - {post: *bindings, body: {metadata: {name: c}, roleRef: {apiGroup: *rbac, kind: Role, name: gone}, subjects: *ann}, pick: *kind}
  - post: /apis/rbac.authorization.k8s.io/v1/clusterrolebindings
    body: {metadata: {name: $NS}, roleRef: {apiGroup: *rbac, kind: ClusterRole, name: "system:basic-user"}, subjects: *ann}
    pick: *kind
  - {settle: 0.5}
  - post: /apis/authorization.k8s.io/v1/selfsubjectrulesreviews
    body: {spec: {namespace: $NS}}
    headers: {Impersonate-User: $NS, Impersonate-Group: "system:unauthenticated"}
    pick: [kind, metadata, spec, status.incomplete, status.evaluationError, status.nonResourceRules, status.resourceRules.*.resourceNames]
---
name: tokens
about: A ServiceAccount's token passes a review for its audience, for as long as the account and the bound object live.
steps:
  - {post: /api/v1/namespaces/$NS/serviceaccounts, body: {metadata: {name: a}}, pick: [metadata]}
  - {post: /api/v1/namespaces/$NS/secrets, body: {metadata: {name: s}}, pick: [metadata]}
  - {post: &token /api/v1/namespaces/$NS/serviceaccounts/a/token, body: {spec: {audiences: [shop, bank], expirationSeconds: 600}}, save: t, pick: &asked [apiVersion, kind, metadata, spec]}
  - post: &review /apis/authentication.k8s.io/v1/tokenreviews
    body: {spec: {token: "${t.status.token}", audiences: [bank, other]}}
    pick: &seen [kind, metadata, status.authenticated, status.audiences, status.error, status.user.username, status.user.uid, status.user.groups]
  - {post: *review, body: {spec: {token: "${t.status.token}", audiences: [other]}}, pick: *seen}
  - {post: *review, body: {spec: {token: nonsense}}}
  - {post: *review, body: {spec: {}}}
  - {post: *token, body: {spec: {audiences: [shop], boundObjectRef: {apiVersion: v1, kind: Secret, name: s}}}, save: bound, pick: *asked}
  - {post: *token, body: {spec: {audiences: [shop], boundObjectRef: {apiVersion: v1, kind: Secret, name: s}}}, save: unused, pick: *asked}
  - {post: *review, body: {spec: {token: "${bound.status.token}", audiences: [shop]}}, pick: *seen}
  - {post: *token, body: {spec: {audiences: [shop], boundObjectRef: {apiVersion: v1, kind: Secret, name: s, uid: other}}}}
  - {post: *token, body: {spec: {audiences: [shop], boundObjectRef: {apiVersion: v1, kind: Pod, name: p}}}}
  - {post: *token, body: {spec: {audiences: [shop], boundObjectRef: {apiVersion: v1, kind: ConfigMap, name: c}}}}
  - {post: /api/v1/namespaces/$NS/pods, body: {metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}, pick: [kind]}
  - {post: *token, body: {spec: {audiences: [shop], boundObjectRef: {apiVersion: v1, kind: Pod, name: p}}}}
  - {post: *token, body: {spec: {expirationSeconds: 599}}}
  - {post: *token, body: {spec: {expirationSeconds: 4294967297}}}
  - {post: *token, body: {metadata: {name: b}, spec: {}}}
  - {post: *token, body: {metadata: {uid: other}, spec: {audiences: [shop]}}, pick: [kind, code, message]}
  - {post: *token, body: {spec: {audiences: [shop]}}, save: late, pick: [kind]}
  - {delete: /api/v1/namespaces/$NS/secrets/s, pick: [kind]}
  - {settle: 0.5}
  - {post: *review, body: {spec: {token: "${unused.status.token}", audiences: [shop]}}, pick: *seen}
  - {delete: /api/v1/namespaces/$NS/serviceaccounts/a, pick: [kind]}
  - {settle: 0.5}
  - {post: *review, body: {spec: {token: "${late.status.token}", audiences: [shop]}}, pick: *seen}
