name: structural-rules
about: Each way in which a schema fails to be structural.
steps:
  - post: /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    pick: [details]
    body:
      metadata: {name: widgets.$GROUP}
      spec:
        group: $GROUP
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                anyOf: [{properties: {undeclared: {minimum: 1}, list: {items: {properties: {x: {}}}}}}]
                properties:
                  kind: {type: integer}
                  metadata: {type: object, description: mine}
                  list: {type: array, items: {}}
                  map: {type: object, additionalProperties: {}}
                  both: {x-kubernetes-int-or-string: true, x-kubernetes-preserve-unknown-fields: true}
                  fine: {x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}, {maxLength: 2}]}
                  inner: {x-kubernetes-embedded-resource: true, additionalProperties: true}
                  nested: {type: object, oneOf: [{description: a, default: {}, nullable: true, additionalProperties: true, properties: {metadata: {}}}], not: {x-kubernetes-validations: [{rule: "true"}]}}
---
name: malformed-patterns
about: A pattern must be one that Go can compile.
steps:
  - post: /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    pick: [details]
    body:
      metadata: {name: widgets.$GROUP}
      spec:
        group: $GROUP
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  p0: {type: string, pattern: "^(?!a)"}
                  p1: {type: string, pattern: "(?<=a)b"}
                  p2: {type: string, pattern: "(a"}
                  p3: {type: string, pattern: "a)"}
                  p4: {type: string, pattern: "[a"}
                  p5: {type: string, pattern: "*a"}
                  p6: {type: string, pattern: "a++"}
                  p7: {type: string, pattern: "a{1001}"}
                  p8: {type: string, pattern: "a{2,1}"}
                  p9: {type: string, pattern: "(a)\\1"}
                  p10: {type: string, pattern: "[z-a]"}
                  p11: {type: string, pattern: "\\u0041"}
                  p12: {type: string, pattern: "\\p{Nope}"}
                  p13: {type: string, pattern: "a\\"}
                  p14: {type: string, pattern: "[a-\\d]"}
                  p15: {type: string, pattern: "\\Z"}
                  p16: {type: string, pattern: "(a{100}){100}"}
                  p17: {type: string, pattern: "[[:nope:]]"}
                  p18: {type: string, pattern: "^[\\w-.]{1,5}\\/{x}$"}
---
name: unsupported-keywords
about: Keywords that JSON Schema has and CRDs do not.
steps:
  - post: /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    pick: [details]
    body:
      metadata: {name: widgets.$GROUP}
      spec:
        group: $GROUP
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                nullable: true
                properties:
                  a: {$ref: "#/x"}
                  b: {type: "null", id: x, definitions: {c: {type: string}}, patternProperties: {d: {type: string}}}
                  c: {type: array, items: [{type: string}], additionalItems: false}
                  d: {type: text, x-kubernetes-preserve-unknown-fields: false}
                  e: {type: object, properties: {a: {type: string}}, additionalProperties: false}
---
name: list-and-map-types
about: List types, their keys and map types must fit the node that they stand on.
steps:
  - post: /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    pick: [details]
    body:
      metadata: {name: widgets.$GROUP}
      spec:
        group: $GROUP
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  a: {type: string, x-kubernetes-list-type: set, x-kubernetes-map-type: other}
                  b: {type: array, items: {type: object, nullable: true}, x-kubernetes-list-type: set}
                  c: {type: array, items: {type: array, items: {type: string}, x-kubernetes-list-type: set}, x-kubernetes-list-type: set}
                  d: {type: array, items: {type: string}, x-kubernetes-list-type: map}
                  e: {type: array, items: {type: string}, x-kubernetes-list-map-keys: [a]}
                  f: {type: array, items: {type: string}, x-kubernetes-list-type: bag, x-kubernetes-list-map-keys: [a]}
                  g: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b, c, b], items: {type: object, required: [a], properties: {a: {type: object}, b: {type: string, nullable: true}}}}
---
name: invalid-defaults
about: A default must be pruned, valid and true to the rules.
steps:
  - post: /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    pick: [details]
    body:
      metadata: {name: widgets.$GROUP}
      spec:
        group: $GROUP
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  a: {type: object, properties: {x: {type: integer}}, default: {x: one, other: 1}}
                  b: {type: object, required: [x], properties: {x: {type: integer, default: 1}}, default: {}}
                  c: {type: string, enum: [a], default: b}
                  d: {type: integer, default: 1, x-kubernetes-validations: [{rule: self > 1}]}
                  e: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true, default: {kind: A}}
                  f: {type: array, items: {type: integer, maximum: 1}, default: [2]}
                  g: {type: string, default: a, x-kubernetes-validations: [{rule: self > 1}]}
                  h: {type: object, additionalProperties: {type: integer}, default: {k: v}}
                  i: {type: string, format: date-time, default: never}
                  j: {type: integer, format: int32, default: "1"}
                  k: {type: object, default: {k: 1}}
                  kind: {type: string, default: Widget}
---
name: names-and-versions
about: Names, version names, deprecation warnings and the choice of a storage version.
steps:
  - post: &crds /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    body:
      metadata: &name {name: widgets.$GROUP}
      spec: &spec
        group: $GROUP
        scope: Namespaced
        names: {kind: Wid_get, listKind: Wid_get, plural: widgets, singular: Widget, shortNames: [W], categories: [a.b]}
        versions: [&v1 {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - {post: *crds, body: {metadata: *name, spec: {}}}
  - {post: *crds, body: {metadata: *name, spec: &good {<<: *spec, names: {kind: Widget, plural: widgets}, preserveUnknownFields: false}}, pick: [spec]}
  - {post: *crds, body: {metadata: *name, spec: {<<: *good, preserveUnknownFields: true}}}
  - {post: *crds, body: {metadata: *name, spec: {<<: *good, versions: [{<<: *v1, name: V1, deprecationWarning: x}, {<<: *v1, name: v2, storage: false, deprecated: true, deprecationWarning: "a\tb"}]}}}
  - {post: *crds, body: {metadata: *name, spec: {<<: *good, versions: [*v1, {<<: *v1, subresources: {status: {}}, additionalPrinterColumns: [{name: A, type: string, jsonPath: .a}]}]}}}
  - {post: *crds, body: {metadata: *name, spec: {<<: *good, versions: [{<<: *v1, storage: false}]}}}
  - {post: *crds, body: {metadata: *name, spec: {<<: *good, versions: [*v1, {<<: *v1, name: v2, storage: false, schema: {openAPIV3Schema: {type: string}}}]}}}
  - {post: *crds, body: {metadata: *name, spec: {<<: *good, versions: [{<<: *v1, schema: {openAPIV3Schema: {}}}]}}}
  - {post: *crds, body: {metadata: *name, spec: {<<: *good, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, $schema: x}}}]}}}
---
name: subresources-columns-and-selectable-fields
about: The paths of scale, columns and selectable fields, and what may stand at the root beside a status subresource.
steps:
  - post: &crds /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    body:
      metadata: &name {name: widgets.$GROUP}
      spec:
        <<: &spec {group: $GROUP, scope: Namespaced, names: {kind: Widget, plural: widgets}}
        versions:
          - <<: &v1 {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {type: string}, f: {type: number}, metadata: {type: object, properties: {name: {type: string}}}}}}}
            subresources: {scale: {specReplicasPath: spec.a, statusReplicasPath: .spec.b, labelSelectorPath: .metadata.c}}
            additionalPrinterColumns: [{}, {name: A, type: text, format: short, jsonPath: a}]
            selectableFields: [{jsonPath: .a}, {jsonPath: .a}, {jsonPath: .f}, {jsonPath: .b}, {jsonPath: a}, {jsonPath: "['a']"}, {jsonPath: .metadata.name}, {jsonPath: ""}]
  - {post: *crds, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, selectableFields: [{jsonPath: .a}]}, {<<: *v1, name: v2, storage: false, subresources: {scale: {}}}]}}}
  - post: *crds
    body:
      metadata: *name
      spec: {<<: *spec, versions: [{<<: *v1, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, oneOf: [{required: [a]}], properties: {a: {type: array, items: {type: string}}}}}}]}
---
name: conversion-settings
about: A conversion webhook needs one address of the right form and a review version that the server knows.
steps:
  - post: &crds /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    body:
      metadata: &name {name: widgets.$GROUP}
      spec:
        <<: &spec {group: $GROUP, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}
        conversion: {strategy: Webhook}
  - {post: *crds, body: {metadata: *name, spec: {<<: *spec, conversion: {strategy: Other, webhook: {conversionReviewVersions: [v1], clientConfig: {}}}}}}
  - {post: *crds, body: {metadata: *name, spec: {<<: *spec, conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v9, v9, V], clientConfig: {}}}}}}
  - {post: *crds, body: {metadata: *name, spec: {<<: *spec, conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "http://me@example.invalid/a?b#c"}}}}}}
  - {post: *crds, body: {metadata: *name, spec: {<<: *spec, conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: a, path: "a//B", port: 0}}}}}}}
---
name: unknown-formats-warn
about: A string format that checks nothing draws a warning when it first appears.
steps:
  - post: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    pick: &kind [kind]
    body:
      metadata: {name: widgets.$GROUP}
      spec:
        group: $GROUP
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: &url {type: string, format: url}, b: *url, c: {type: integer, format: uint32}, d: {type: string, format: k8s-short-name}}}}}
  - {settle: 2}
  - jsonpatch: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP
    body: [{op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/e, value: {type: string, format: other}}]
    pick: *kind
---
name: protected-groups
about: A group under k8s.io needs an approval annotation, which shows as a condition.
steps:
  - post: &crds /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    body:
      metadata: {name: &name widgets.$NS.k8s.io}
      spec: &spec {group: $NS.k8s.io, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}
  - {post: *crds, body: {metadata: {name: *name, annotations: {api-approved.kubernetes.io: surely}}, spec: *spec}}
  - {post: *crds, body: {metadata: {name: *name, annotations: {api-approved.kubernetes.io: "unapproved, a test"}}, spec: *spec}, pick: [kind]}
  - {settle: 2}
  - jsonpatch: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$NS.k8s.io
    body: [{op: add, path: /metadata/annotations/api-approved.kubernetes.io, value: "https://example.com/1"}]
    pick: [metadata.annotations]
---
name: name-conflicts
about: A CRD whose names are taken waits, and is established once they are free.
steps:
  - crd: {kind: Widget, schema: &schema {type: object}, spec: {names: {shortNames: [w, x]}}}
  - post: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    pick: [kind]
    body:
      metadata: {name: gadgets.$GROUP}
      spec: {group: $GROUP, scope: Cluster, names: {kind: Gadget, plural: gadgets, singular: widget, shortNames: [w, x, g], categories: [all]}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: *schema}}]}
  - {settle: 2}
  - {get: &gadgets /apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.$GROUP, pick: [status]}
  - {get: /apis/$GROUP/v1/gadgets}
  - {delete: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP, pick: [kind]}
  - {settle: 3}
  - {get: *gadgets, pick: [status]}
  - {get: /apis/$GROUP/v1/gadgets, pick: [kind]}
---
name: updates-and-status
about: What an update may not change, and what a write to the status may.
steps:
  - crd: {kind: Widget, schema: {type: object}}
  - {settle: 1}
  - {merge: &crd /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP, body: {spec: {group: other.example.com, names: {kind: Other, plural: others}}}}
  - {merge: *crd, body: {spec: {names: {shortNames: [w]}}}, pick: [metadata.generation, status.acceptedNames]}
  - {settle: 2}
  - {get: *crd, pick: [status]}
  - {merge: &status /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP/status, body: {status: {acceptedNames: {plural: Bad}}}}
  - {merge: *status, body: {metadata: {labels: {a: b}}, spec: {scope: Cluster}, status: {storedVersions: [v0]}}, pick: [metadata.labels, spec.scope, status.storedVersions]}
  - {merge: *crd, body: {metadata: {labels: {c: d}}}}
  - {merge: *status, body: {status: {storedVersions: [v1]}}, pick: [status.storedVersions]}
  - {merge: *crd, body: {metadata: {labels: {c: "not valid"}}}, pick: [details]}
---
name: invalid-ca-bundle
about: A CRD whose conversion webhook has an unreadable CA bundle is not established, and an established one cannot get such a bundle.
steps:
  - post: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    pick: [kind]
    body:
      metadata: {name: widgets.$GROUP}
      spec:
        group: $GROUP
        scope: Cluster
        names: {kind: Widget, plural: widgets}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
        conversion: &conversion {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {caBundle: Cg==, service: {namespace: $NS, name: absent}}}}
  - {settle: 2}
  - {get: &crd /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP, pick: &status [status]}
  - {merge: *crd, body: {spec: {conversion: null}}, pick: [kind]}
  - {settle: 2}
  - {get: *crd, pick: *status}
  - {merge: *crd, body: {spec: {conversion: *conversion}}}
---
name: unknown-keywords
about: An unknown keyword is dropped with a warning, but silently below items and additionalProperties.
steps:
  - post: /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    pick: [spec.versions]
    body:
      metadata: {name: widgets.$GROUP}
      spec:
        group: $GROUP
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                properties: {a: &odd {type: string, const: a, nullable: false, enum: [], default: null}, b: {type: array, items: *odd}, c: {type: object, additionalProperties: *odd}}
---
name: applying-a-definition
about: An applied CRD shares its ownership with the server, and applying it again changes nothing.
steps:
  - apply: &crd /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP?fieldManager=a
    body: &body
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: widgets.$GROUP, creationTimestamp: null}
      spec:
        group: $GROUP
        scope: Namespaced
        names: {kind: Widget, plural: widgets, shortNames: [], categories: []}
        versions: [{name: v1, served: true, storage: true, additionalPrinterColumns: [], subresources: {}, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, minimum: 0.0, nullable: true}}}}}]
      status: {acceptedNames: {kind: "", plural: ""}, conditions: [], storedVersions: []}
  - {settle: 2}
  - {get: *crd}
  - {apply: *crd, body: *body, pick: [metadata.generation, status]}
