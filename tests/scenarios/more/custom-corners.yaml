name: changing-what-a-definition-serves
about: Adding the status subresource, unserving a version and renaming take effect on stored objects.
steps:
  - crd: {kind: Widget, schema: &any {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {<<: &type {apiVersion: $GROUP/v1, kind: Widget}, metadata: {name: a}, spec: {a: 1}, status: {b: 1}}}
  - {merge: &a /apis/$GROUP/v1/namespaces/$NS/widgets/a, body: {status: {b: 2}}}
  - {merge: &crd /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP, body: {spec: {names: {shortNames: [w], categories: [all], listKind: Widgets}, versions: [{name: v1, served: true, storage: false, schema: &schema {openAPIV3Schema: *any}, subresources: {status: {}}}, {name: v2beta1, served: true, storage: true, schema: *schema}]}}, pick: [metadata.generation, status.storedVersions]}
  - settle: 3
  - {get: /apis/$GROUP}
  - {get: /apis/$GROUP/v1, pick: [resources.*.name, resources.*.verbs, resources.*.shortNames, resources.*.categories]}
  - {merge: *a, body: {status: {b: 3}}}
  - {merge: /apis/$GROUP/v2beta1/namespaces/$NS/widgets/a, body: {status: {b: 4}}}
  - {get: /apis/$GROUP/v2beta1/namespaces/$NS/widgets/a/status}
  - {get: *all}
  - {jsonpatch: *crd, body: [{op: replace, path: /spec/versions/0/served, value: false}], pick: [metadata.generation]}
  - settle: 3
  - {get: *a}
  - {apply: "/apis/$GROUP/v2beta1/namespaces/$NS/widgets/a?fieldManager=b", body: {apiVersion: $GROUP/v2beta1, kind: Widget, metadata: {name: a}, spec: {a: 2}}}
  - {merge: *crd, body: {spec: {scope: Cluster, names: {kind: Gadget}}}}
  - {jsonpatch: *crd, body: [{op: remove, path: /spec/versions/0}]}
---
name: deleting-a-definition-in-steps
about: What each verb answers while a definition waits for its last object.
steps:
  - crd: {kind: Widget, schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {<<: &type {apiVersion: $GROUP/v1, kind: Widget}, metadata: {name: a, finalizers: [example.com/hold]}}, pick: [kind]}
  - {delete: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP?dryRun=All", pick: &seen [metadata.finalizers, metadata.generation, metadata.deletionGracePeriodSeconds, status.conditions.*.reason]}
  - {delete: &crd /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP, body: {preconditions: {uid: "1"}}}
  - {delete: *crd, pick: *seen}
  - settle: 2
  - {apply: "/apis/$GROUP/v1/namespaces/$NS/widgets/b?fieldManager=a", body: {<<: *type, metadata: {name: b}}}
  - {get: /apis/$GROUP/v1, pick: [resources.*.verbs]}
  - {merge: /apis/$GROUP/v1/namespaces/$NS/widgets/a, body: {metadata: {finalizers: null}}, pick: [kind]}
---
name: constraints-on-metadata-and-nested-lists
about: A schema may bound the name, and causes name items of nested lists and maps.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        required: [spec]
        properties:
          metadata: {type: object, properties: {name: {type: string, maxLength: 7, pattern: "^w"}}}
          spec:
            type: object
            minProperties: 1
            properties:
              grid: {type: array, items: {type: array, maxItems: 2, items: {type: integer, format: int32, minimum: 0, exclusiveMinimum: true}}}
              byName: {type: object, maxProperties: 1, additionalProperties: {type: object, required: [a], properties: {a: {type: string, minLength: 2}, b: {type: boolean, default: true}}}}
              amount: {anyOf: [{type: integer}, {type: string}], x-kubernetes-int-or-string: true, pattern: '^[0-9]+(Mi|m)?$'}
              pairs: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b], items: {type: object, required: [a], properties: {a: {type: integer}, b: {type: string, default: x}}}}
              when: {type: string, format: date-time}
              ratio: {type: number, multipleOf: 0.1, maximum: 1}
              big: {type: integer, format: int64}
              level: {type: string, enum: [a, b, null], nullable: true}
  - {post: &all "/apis/$GROUP/v1/namespaces/$NS/widgets?dryRun=All", body: {<<: &type {apiVersion: $GROUP/v1, kind: Widget}, metadata: {name: a}}, pick: &why [details, spec, code]}
  - {post: *all, body: {<<: *type, metadata: &w {name: w}, spec: {}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {unknown: 1}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {grid: [[0, 1, 2], [null], 3, [4294967296]]}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {byName: {a.b: {a: é}, c: {}, d: null}}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {amount: 1.5}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {amount: 1Gi}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {amount: true}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {pairs: [{a: 1}, {a: 1, b: x}, {b: x}, {a: 1}]}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {pairs: [a]}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {when: "2020-01-01 00:00:00", ratio: 0.3, level: null}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {when: "", ratio: 1.05, level: c}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {big: 9223372036854775807, ratio: 1}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {big: 9223372036854775808}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: []}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: {name: W_}, spec: {ratio: a}}, pick: *why}
  - {apply: "/apis/$GROUP/v1/namespaces/$NS/widgets/w?fieldManager=a", body: {<<: *type, metadata: *w, spec: {pairs: [{a: 1}, {a: 2, b: z}], byName: {k: {a: ab}}, amount: 5, grid: [[1]], level: null}}}
  - {apply: "/apis/$GROUP/v1/namespaces/$NS/widgets/w?fieldManager=b", body: {<<: *type, metadata: *w, spec: {pairs: [{b: z}]}}}
  - {apply: "/apis/$GROUP/v1/namespaces/$NS/widgets/w?fieldManager=b", body: {<<: *type, metadata: *w, spec: {amount: "5", byName: {k: {b: false}}}}}
---
name: rules-that-operators-write
about: Rules as they stand in published definitions, on good and bad objects.
steps:
  - crd:
      kind: Widget
      version: {subresources: {status: {}}}
      schema:
        type: object
        x-kubernetes-validations:
          - {rule: "self.metadata.name.size() <= 10", messageExpression: "'name ' + self.metadata.name + ' is long'", fieldPath: .spec}
          - {rule: "!has(oldSelf.spec.id) || has(self.spec.id)", message: id is required once set}
          - {rule: "!has(self.status) || !has(self.status.ready) || self.status.ready <= self.spec.max"}
        properties:
          status: {type: object, properties: {ready: {type: integer}, phase: {type: string, x-kubernetes-validations: [{rule: "oldSelf != 'Done' || self == 'Done'"}]}}}
          spec:
            type: object
            default: {min: 1, max: 3}
            x-kubernetes-validations:
              - {rule: "[has(self.a), has(self.b)].filter(x, x).size() <= 1", reason: FieldValueForbidden, message: only one}
              - {rule: "self.min <= self.max", messageExpression: "'min %d is above %d'.format([self.min, self.max])"}
              - {rule: "self.?mode.orValue('x') != 'off' || self.min == 0"}
            properties:
              a: {type: string}
              b: {type: string}
              id: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: self == oldSelf}]}
              mode: {type: string}
              min: {type: integer, default: 1}
              max: {type: integer, default: 3, x-kubernetes-validations: [{rule: "!oldSelf.hasValue() || self >= oldSelf.value()", optionalOldSelf: true}]}
              every: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "duration(self) >= duration('1m')"}]}
              size: {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: "type(self) == int ? self > 0 : quantity(self).isGreaterThan(quantity('0'))"}]}
              nets: {type: array, maxItems: 4, items: {type: string, maxLength: 43, x-kubernetes-validations: [{rule: "isCIDR(self) && cidr(self).ip().family() == 4"}]}}
              labels: {type: object, maxProperties: 4, additionalProperties: {type: string, maxLength: 63}, x-kubernetes-validations: [{rule: "self.all(k, !k.find('^([^/]+)').endsWith('k8s.io') && !format.labelValue().validate(self[k]).hasValue())"}]}
              ports: {type: array, maxItems: 8, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.port == b.port))"}], items: {type: object, required: [name], properties: {name: {type: string, maxLength: 9}, port: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {<<: &type {apiVersion: $GROUP/v1, kind: Widget}, metadata: {name: far-too-long}, spec: {a: a, b: b, min: 5, mode: "off"}}, pick: &why [details, spec, status]}
  - {post: *all, body: {<<: *type, metadata: &w {name: w}, spec: {every: soon, size: x, nets: [a, "::/0"], labels: {k8s.io/a: b}, ports: [{name: a}]}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {every: 1s, size: 0, labels: {a: b c}, ports: [{name: a, port: 1}, {name: b, port: 1}]}}, pick: *why}
  - {post: *all, body: {<<: *type, metadata: *w, spec: {id: a, every: 1h, size: 1Gi, ports: [{name: a, port: 1}, {name: b, port: 2}]}}, pick: *why}
  - {merge: &one /apis/$GROUP/v1/namespaces/$NS/widgets/w, body: {spec: {id: null, max: 2, ports: [{name: b, port: 1}, {name: c, port: 2}]}}, pick: *why}
  - {merge: &status /apis/$GROUP/v1/namespaces/$NS/widgets/w/status, body: {status: {ready: 9}}, pick: *why}
  - {merge: *status, body: {status: {phase: Done}}, pick: *why}
  - {merge: *status, body: {status: {phase: Running}}, pick: *why}
  - {merge: *one, body: {spec: null}, pick: *why}
---
name: definitions-with-common-mistakes
about: What a hand-written definition gets wrong most often.
steps:
  - {post: &all "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All", body: {metadata: &name {name: widgets.$GROUP}}, loose: true}
  - {post: *all, body: {metadata: *name, spec: {<<: &spec {group: $GROUP, scope: Namespaced, names: {kind: Widget, plural: widgets}}, versions: [&v1 {name: v1, served: true, storage: true}]}}, pick: &why [details, message]}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {}}]}}, pick: *why}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {}}}]}}, pick: *why}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, preserveUnknownFields: true, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object}}}]}}, pick: *why}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array}, b: {type: [string, "null"]}}}}}]}}, pick: *why}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: object, properties: {b: {type: string}}, additionalProperties: false}}}}}]}}, pick: *why}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, uniqueItems: true, items: {type: string}}}}}}]}}, pick: *why}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: object, oneOf: [{required: [b], properties: {b: {type: string}}}]}}}}}]}}, pick: *why}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {anyOf: [{type: string, enum: [a]}, {enum: [null], nullable: true}]}}}}}]}}, pick: *why}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, format: uint32, minimum: 0.0}, b: {type: number, format: double}, c: true}}}}]}}, pick: *why}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, format: uint32, minimum: 0.0}, b: {type: number, format: double}}}}}]}}, pick: [spec]}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(a, self.all(b, a.contains(b)))"}]}}}}}]}}, pick: [details]}
  - {post: *all, body: {metadata: *name, spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, maxItems: 2, items: {type: string, maxLength: 2, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}}]}}, pick: *why}
---
name: blank-metadata-is-stored
about: Empty labels that an apply leaves behind never show, yet make the next write a change.
steps:
  - crd: {kind: Widget, schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - {apply: "/apis/$GROUP/v1/namespaces/$NS/widgets/a?fieldManager=a", body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: a, labels: {}, finalizers: []}}}
  - {get: &a /apis/$GROUP/v1/namespaces/$NS/widgets/a}
  - {merge: *a, body: {}}
  - {merge: *a, body: {}}
  - {apply: &again "/apis/$GROUP/v1/namespaces/$NS/widgets/a?fieldManager=b", body: &blank {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: a, finalizers: []}}}
  - settle: 0.5
  - {apply: *again, body: *blank}
