name: string-formats
about: Each string format, on texts at its edges.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          date-time: {type: array, items: {type: string, format: date-time}}
          date: {type: array, items: {type: string, format: date}}
          duration: {type: array, items: {type: string, format: duration}}
          hostname: {type: array, items: {type: string, format: hostname}}
          ipv4: {type: array, items: {type: string, format: ipv4}}
          ipv6: {type: array, items: {type: string, format: ipv6}}
          cidr: {type: array, items: {type: string, format: cidr}}
          mac: {type: array, items: {type: string, format: mac}}
          email: {type: array, items: {type: string, format: email}}
          uri: {type: array, items: {type: string, format: uri}}
          byte: {type: array, items: {type: string, format: byte}}
          uuid: {type: array, items: {type: string, format: uuid}}
          uuid4: {type: array, items: {type: string, format: uuid4}}
          isbn: {type: array, items: {type: string, format: isbn}}
          creditcard: {type: array, items: {type: string, format: creditcard}}
          ssn: {type: array, items: {type: string, format: ssn}}
          hexcolor: {type: array, items: {type: string, format: hexcolor}}
          rgbcolor: {type: array, items: {type: string, format: rgbcolor}}
          bsonobjectid: {type: array, items: {type: string, format: bsonobjectid}}
          k8s-long-name: {type: array, items: {type: string, format: k8s-long-name}}
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    pick: [details]
    body:
      apiVersion: $GROUP/v1
      kind: Widget
      metadata: {name: w}
      date-time: ["2020-01-01t00:00:00z", "2020-01-01T24:00:00Z", "2020-01-01T00:00:00", "2020-01-01T00:00:00.123456+01:00", "2020-01-01 00:00:00Z", "2020-01-01T00:00:60Z", ""]
      date: ["2020-1-1", "2020-02-30", "0001-01-01"]
      duration: ["1d", "3 weeks", "1.5h", "-5m", "5", "0", "about 2 hours", "P1D", "1y", ""]
      hostname: ["a", "a-b", "ab-c", "a.b", "a.bc", "my-host.example.com", "1.2.3.4", "é.com", "a..com", "a.com.", "a_b.com", ""]
      ipv4: ["01.2.3.4", "::ffff:1.2.3.4", "1.2.3", "0.0.0.0"]
      ipv6: ["::", "::ffff:1.2.3.4", "1::2::3", "fe80::1%a", "00001::"]
      cidr: ["010.0.0.0/08", "::/129", "1.2.3.4/32", "1.2.3.4/"]
      mac: ["00:11:22:33:44:55", "00-11-22-33-44-55-66-77", "0011.2233.4455", "00:11:22:33:44"]
      email: ["A B <a@b>", "a@b", "a b@c", "a@", "\"a b\"@c", "a..b@c", "a@b, c@d"]
      uri: ["/a", "a:b", "a", "http://a b", "https://a/b c", ""]
      byte: ["", "YQ", "YQ==", "-_-_", "YQ==\n"]
      uuid: ["0123456789ABCDEF0123456789abcdef", "0123"]
      uuid4: ["01234567-0123-4123-8123-0123456789ab", "01234567-0123-4123-7123-0123456789ab"]
      isbn: ["0-321-75104-3", "978-0321751041", "0321751044"]
      creditcard: ["4111 1111 1111 1111", "4111 1111 1111 1112"]
      ssn: ["111-22-3333", "111223333"]
      hexcolor: ["#fff", "ffff"]
      rgbcolor: ["rgb(0, 10,255)", "rgb(0,0,256)"]
      bsonobjectid: ["507f1f77bcf86cd799439011", "507f"]
      k8s-long-name: ["NOT VALID"]
---
name: numbers-types-and-enums
about: Fractional limits, large numbers, wrong types under a format, and enums of other things than strings.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          half: {type: array, items: {type: number, minimum: 0.5, maximum: 2.5}}
          tenth: {type: array, items: {type: number, multipleOf: 0.1}}
          big: {type: array, items: {type: number, maximum: 10000000}}
          at: {type: array, items: {type: string, format: date-time}}
          small: {type: array, items: {type: integer, format: int32, minimum: 1}}
          choice: {type: array, items: {x-kubernetes-preserve-unknown-fields: true, nullable: true, enum: [1, 2.5, true, a, {k: v}]}}
          share: {type: array, items: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}}
          text: {type: array, items: {type: string, maxLength: 1, pattern: ^a, enum: [a]}}
          closed: {type: object, additionalProperties: false}
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    pick: [details]
    body:
      apiVersion: $GROUP/v1
      kind: Widget
      metadata: {name: w}
      half: [0, 0.25, 2, 3, 2.75]
      tenth: [0.3, 0.35, 1, -0.3, 0.7, 1.1]
      big: [20000000, 20000000.5, 1.0e+30]
      at: [1, 1.5, true, [], {}]
      small: [0.5, "1", 1.0e+30]
      choice: [1, 2.5, 1.5, false, b, {k: v}, {k: "<"}, null]
      share: [1.5, true, {}]
      text: [bb, b, 1]
      closed: {a: 1}
---
name: failing-branches
about: Of the branches that fail, the one that got furthest is reported.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        oneOf: [{required: [p]}, {required: [q]}]
        properties:
          p: {type: string}
          q: {type: string}
          source:
            type: object
            properties: {kind: {type: string}, git: {type: string}, url: {type: string}}
            oneOf: [{required: [git]}, {properties: {kind: {enum: [url]}}, required: [url]}, {properties: {kind: {enum: [x]}}}]
          address: {type: string, anyOf: [{pattern: ^a}, {format: ipv4}, {format: ipv6}]}
          all: {type: integer, allOf: [{minimum: 5}, {minimum: 5}, {not: {enum: [1]}}]}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {<<: &w {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, p: a}, q: b}}
  - {post: *all, body: {<<: *w, source: {kind: git}}}
  - {post: *all, body: {<<: *w, address: b}}
  - {post: *all, body: {<<: *w, address: 1}}
  - {post: *all, body: {<<: *w, all: 1}}
---
name: status-writes
about: A write to the status checks only the status, names fields from there, and runs the rules of the whole object.
steps:
  - crd:
      kind: Widget
      version: {subresources: {status: {}}}
      schema:
        type: object
        x-kubernetes-validations: [{rule: "!has(self.status) || !has(self.status.ready) || self.status.ready <= self.spec.want", fieldPath: .status.ready}]
        properties:
          spec: {type: object, properties: {want: {type: integer}}}
          status:
            type: object
            required: [ready]
            not: {required: [never]}
            properties:
              ready: {type: integer, minimum: 0, x-kubernetes-validations: [{rule: self >= oldSelf}]}
              never: {type: string}
              set: {type: array, x-kubernetes-list-type: set, items: {type: integer}}
  - {post: /apis/$GROUP/v1/namespaces/$NS/widgets, body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {want: 2}, status: {ready: -1}}}
  - {merge: &status /apis/$GROUP/v1/namespaces/$NS/widgets/w/status, body: {status: {}}}
  - {merge: *status, body: {status: text}}
  - {merge: *status, body: {status: {ready: -1, never: x, set: [1, 1, 1, 2, 2]}}}
  - {merge: *status, body: {status: {ready: 3}}}
  - {merge: *status, body: {status: {ready: 2}}, pick: [status]}
  - {merge: *status, body: {status: {ready: 1}}}
  - {merge: /apis/$GROUP/v1/namespaces/$NS/widgets/w, body: {spec: {want: 1}}}
---
name: transition-rules
about: oldSelf follows map keys and list keys, runs on unchanged values too, and can be optional.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          other: {type: integer}
          byName: {type: object, maxProperties: 4, additionalProperties: &grows {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, messageExpression: "'was %d'.format([oldSelf])"}]}}
          ports:
            type: array
            maxItems: 4
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [name]
            items: {type: object, required: [name], properties: {name: {type: string}, port: *grows}}
          fixed: {type: array, maxItems: 4, x-kubernetes-list-type: set, items: {type: integer}, x-kubernetes-validations: [{rule: self == oldSelf}]}
          first: {type: integer, x-kubernetes-validations: [{rule: oldSelf.hasValue() || self == 0, optionalOldSelf: true}, {rule: oldSelf.orValue(0) != 5, optionalOldSelf: true, messageExpression: "'had %d'.format([oldSelf.value()])"}]}
          moving: {type: object, properties: {a: {type: integer}}, x-kubernetes-validations: [{rule: self != oldSelf}]}
          labels: {type: object, additionalProperties: {type: string}, x-kubernetes-validations: [{rule: "!('a.b' in self)", fieldPath: "['a.b']"}]}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {<<: &w {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}}, first: 1}}
  - {post: *all, body: {<<: *w, first: 0, byName: {a: 2}, ports: [{name: a, port: 1}, {name: b, port: 9}], fixed: [1, 2]}, pick: &kind [kind]}
  - {merge: &one /apis/$GROUP/v1/namespaces/$NS/widgets/w, body: {byName: {a: 1, b: 0}}}
  - {merge: *one, body: {ports: [{name: b, port: 8}, {name: c, port: 0}, {name: a, port: 1}]}}
  - {merge: *one, body: {fixed: [2, 1]}, pick: *kind}
  - {merge: *one, body: {fixed: [2, 3]}}
  - {merge: *one, body: {labels: {a.b: c}}}
  - {merge: *one, body: {moving: {a: 1}, first: 5}, pick: *kind}
  - {merge: *one, body: {other: 1}, pick: [details]}
---
name: ratcheting-in-depth
about: Unchanged items of a keyed list are excused, those of a changed atomic list and anything at the root are not.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          other: &int {type: integer}
          atomic: {type: array, maxItems: 4, items: *int}
          set: {type: array, items: *int}
          keyed: {type: array, maxItems: 4, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id], items: {type: object, required: [id], properties: {id: *int, size: *int}}}
          spec: {type: object, properties: {a: *int, b: *int}}
          open: {type: object, x-kubernetes-preserve-unknown-fields: true}
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, atomic: [9], set: [1, 1], keyed: [{id: 1, size: 9}, {id: 2}], spec: {a: 1}, open: {a: 1}}
    pick: &kind [kind]
  - jsonpatch: &crd /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP
    pick: *kind
    body:
      - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/atomic/items, value: &small {type: integer, maximum: 5, x-kubernetes-validations: [{rule: self < 7}]}}
      - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/keyed/items/properties/size, value: *small}
      - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/set/x-kubernetes-list-type, value: set}
      - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/required, value: [b]}
  - {settle: 2}
  - {merge: &one /apis/$GROUP/v1/namespaces/$NS/widgets/w, body: {keyed: [{id: 3}, {id: 1, size: 9}], set: [2, 2]}, pick: *kind}
  - {settle: 1}
  - {merge: *one, body: {atomic: [9, 1]}}
  - {merge: *one, body: {spec: {a: 2}}}
  - jsonpatch: *crd
    pick: *kind
    body:
      - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/open/minProperties, value: 2}
      - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations, value: [{rule: has(self.other)}]}
  - {settle: 2}
  - {merge: *one, body: {}, pick: [details]}
---
name: scale-paths
about: The values at the scale paths must be counts and a text, and a scale write passes the schema.
steps:
  - crd:
      kind: Widget
      schema: {type: object, properties: {spec: {x-kubernetes-preserve-unknown-fields: true, maxProperties: 2}, status: {type: object, x-kubernetes-preserve-unknown-fields: true}}, x-kubernetes-validations: [{rule: "true"}]}
      version: {subresources: {scale: {specReplicasPath: .spec.want, statusReplicasPath: .status.have, labelSelectorPath: .status.selector}}}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {<<: &w {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}}, spec: {want: two}, status: {have: 3000000000, selector: {a: [b]}}}}
  - {post: *all, body: {<<: *w, spec: text, status: {have: 1.5}}}
  - {post: *all, body: {<<: *w, spec: {a: 1, b: 2}}, pick: [spec]}
  - {get: &scale /apis/$GROUP/v1/namespaces/$NS/widgets/w/scale}
  - {merge: *scale, body: {spec: {replicas: 1}}}
  - {merge: *scale, body: {metadata: {labels: {a: b}}}}
  - {put: *scale, body: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: w}, spec: {replicas: 1}}}
---
name: metadata-and-type
about: A custom resource's kind, name, finalizers and embedded metadata.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          metadata: {type: object, properties: {name: {type: string, maxLength: 6}}}
          size: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}
          list: {type: array, items: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {<<: &w {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}}, kind: Other, metadata: {name: Bad}}}
  - {post: *all, body: {<<: *w, metadata: {name: toolong}, size: 0}}
  - {post: *all, body: {<<: *w, metadata: {}, size: 0}}
  - {post: *all, body: {<<: *w, metadata: {name: Bad}, size: 0}}
  - {post: *all, body: {<<: *w, list: [{apiVersion: "", kind: a_b, metadata: {namespace: A, generateName: "%"}}]}, pick: [details]}
  - {post: *all, body: {<<: *w, list: [{apiVersion: 1, kind: A}]}}
  - {post: *all, body: {<<: *w, list: [{apiVersion: v1, kind: A, metadata: {labels: 1}}]}}
  - {post: *all, body: {<<: *w, metadata: {name: w, finalizers: [b, a.example.com, kubernetes, example.com/c]}, list: [{apiVersion: v1, kind: A, metadata: {creationTimestamp: null}}]}}
  - {merge: &one /apis/$GROUP/v1/namespaces/$NS/widgets/w, body: {metadata: {finalizers: [b, "not valid"]}}, pick: [details]}
  - {merge: *one, body: {metadata: {labels: {a: "not valid"}}}, pick: [details]}
  - {merge: *one, body: {kind: Other}}
---
name: selecting-by-field
about: Selectable fields match strings, numbers and flags, with defaults applied and a missing field as empty.
steps:
  - crd:
      kind: Widget
      schema: {type: object, properties: {spec: {type: object, properties: {colour: {type: string}, size: {type: integer}, lit: {type: boolean}}}}}
      version: {selectableFields: [{jsonPath: .spec.colour}, {jsonPath: .spec.size}, {jsonPath: .spec.lit}]}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: a}, spec: {colour: red, size: 1, lit: true}}, pick: &kind [kind]}
  - {post: *all, body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: b}, spec: {}}, pick: *kind}
  - {get: "/apis/$GROUP/v1/namespaces/$NS/widgets?fieldSelector=spec.size=1,spec.lit=true", pick: &names [items.*.metadata.name]}
  - {get: "/apis/$GROUP/v1/namespaces/$NS/widgets?fieldSelector=spec.colour=", pick: *names}
  - {get: "/apis/$GROUP/v1/namespaces/$NS/widgets?fieldSelector=spec.other=1"}
  - {jsonpatch: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.$GROUP, body: [{op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/colour/default, value: blue}], pick: *kind}
  - {settle: 2}
  - {get: "/apis/$GROUP/v1/namespaces/$NS/widgets?fieldSelector=spec.colour=blue", pick: *names}
---
name: runtime-cost-limit
about: A rule that passes the estimate is still cancelled when a large object makes it too costly.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          l: {type: array, maxItems: 60, items: {type: integer}, x-kubernetes-validations: [{rule: "self.all(a, self.all(b, self.all(c, a + b + c >= 0)))"}, {rule: "false"}]}
  - {post: &all /apis/$GROUP/v1/namespaces/$NS/widgets, body: {<<: &w {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}}, l: [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]}}
  - {post: *all, body: {<<: *w, l: [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]}}
---
name: additional-properties-as-a-flag
about: With additionalProperties true any member stays, but nothing inside it does.
steps:
  - crd: {kind: Widget, schema: {type: object, properties: {any: {type: object, additionalProperties: true}, open: {type: object, additionalProperties: true, x-kubernetes-preserve-unknown-fields: true}}}}
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {<<: &w {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}}, any: &mixed {a: 1, b: {c: 2}, d: [{e: 3}], f: null}, open: *mixed}
  - {apply: "/apis/$GROUP/v1/namespaces/$NS/widgets/x?fieldManager=a", body: {<<: *w, metadata: {name: x}, any: *mixed}}
---
name: nulls-and-defaults-in-depth
about: Nulls in maps and lists, defaults inside defaults, and a status default under the status subresource.
steps:
  - crd:
      kind: Widget
      version: {subresources: {status: {}}}
      schema:
        type: object
        properties:
          map: {type: object, additionalProperties: {type: string}}
          filled: {type: object, additionalProperties: &filled {type: string, default: d}}
          list: {type: array, items: *filled}
          free: {x-kubernetes-preserve-unknown-fields: true}
          port: {x-kubernetes-int-or-string: true}
          status: {type: object, default: {}, properties: {phase: {type: string, default: New}}}
  - post: &all /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {<<: &w {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}}, map: {a: null}, filled: {a: null}, list: [null], free: {a: null, b: [null]}, port: null}
  - {post: *all, body: {<<: *w, metadata: {name: x}, port: {a: 1}, map: [{a: 1}]}, pick: [details]}
  - {merge: /apis/$GROUP/v1/namespaces/$NS/widgets/w/status, body: {status: {phase: Done}}, pick: [status, metadata.generation]}
  - {merge: /apis/$GROUP/v1/namespaces/$NS/widgets/w/status, body: {status: null}, pick: [status, metadata.generation]}
  - {apply: "/apis/$GROUP/v1/namespaces/$NS/widgets/y?fieldManager=a", body: {<<: *w, metadata: {name: "y"}, map: null, filled: {a: null}}}
  - {apply: "/apis/$GROUP/v1/namespaces/$NS/widgets/z?fieldManager=a", body: {<<: *w, metadata: {name: z}, free: null, status: null}}
---
name: rules-across-versions
about: An object that one version accepted is excused, with a warning, from the rules of another until it changes.
steps:
  - crd:
      kind: Widget
      schema: &plain {type: object, properties: {other: &int {type: integer}, spec: {type: object, properties: {size: *int}}}}
      spec:
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: *plain}}
          - name: v2
            served: true
            storage: false
            subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
            schema: {openAPIV3Schema: {type: object, properties: {other: *int, spec: {type: object, properties: {size: *int, mode: {type: string, default: a}}, x-kubernetes-validations: [{rule: self.size < 5}]}}}}
  - {post: /apis/$GROUP/v1/namespaces/$NS/widgets, body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {size: 9}}}
  - {settle: 1}
  - {merge: &v2 /apis/$GROUP/v2/namespaces/$NS/widgets/w, body: {other: 1}}
  - {merge: /apis/$GROUP/v2/namespaces/$NS/widgets/w/scale, body: {spec: {replicas: 8}}}
  - {merge: /apis/$GROUP/v2/namespaces/$NS/widgets/w/scale, body: {spec: {replicas: 4}}}
  - {get: /apis/$GROUP/v1/namespaces/$NS/widgets/w/scale}
  - {put: *v2, body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}}}
  - {post: /apis/$GROUP/v2/namespaces/$NS/widgets, body: {apiVersion: $GROUP/v2, kind: Widget, metadata: {name: x}, spec: {size: 1, mode: b}}}
  - {get: /apis/$GROUP/v1/namespaces/$NS/widgets}
  - {delete: *v2}
---
name: where-rules-run
about: Rules run on map values, on the name, on odd keys and on int-or-string, but not on nulls or below a node without a type.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          metadata: {type: object, properties: {name: &never {type: string, x-kubernetes-validations: [{rule: "false"}]}}}
          map: {type: object, additionalProperties: {<<: *never, nullable: true, pattern: ^b}}
          "a b": *never
          port: {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: "type(self) == int ? self > 0 : self != ''"}]}
          loose: {x-kubernetes-preserve-unknown-fields: true, properties: {a: *never}}
          wordy:
            type: string
            x-kubernetes-validations:
              - {rule: "false", message: " padded ", messageExpression: "' '"}
              - {rule: " false ", messageExpression: "'a\\nb'"}
              - {rule: "false", messageExpression: "' trimmed '", reason: FieldValueForbidden}
              - {rule: "int(self) > 0", message: a number}
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, map: {"": a, x.y: b, z: null}, "a b": c, port: 0, loose: {a: b}, wordy: a}
    pick: [details]
