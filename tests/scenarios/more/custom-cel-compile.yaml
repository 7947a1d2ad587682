name: type-errors
about: Rules that do not type-check are refused, with the place of each error.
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
                  s: {type: string, maxLength: 64}
                  i: {type: integer}
                  f: {type: number}
                  b: {type: boolean}
                  q: {x-kubernetes-int-or-string: true}
                  absent: {type: string, maxLength: 64}
                  l: {type: array, maxItems: 8, items: {type: integer}}
                  words: {type: array, maxItems: 8, items: {type: string, maxLength: 8}}
                  m: {type: object, maxProperties: 8, additionalProperties: {type: string, maxLength: 8}}
                x-kubernetes-validations:
                  - rule: "self.nope > 0"
                  - rule: "nope(self.i) || other"
                  - rule: "self.i"
                  - rule: "self.q"
                  - rule: "self.i == 'a'"
                  - rule: "self.i == 1.0"
                  - rule: "self.i + 1.0 > 0"
                  - rule: "self.s == null"
                  - rule: "self.i.size() > 0"
                  - rule: "self.s.nope()"
                  - rule: "self.i.x == 1"
                  - rule: "self.i && self.b"
                  - rule: "self.i.all(x, true)"
                  - rule: "self.l.all(x, x)"
                  - rule: "self.l.filter(x, x).size() > 0"
                  - rule: "self.l.exists_one(x, x)"
                  - rule: "(self.b ? 1 : 'a') == 1"
                  - rule: "self.l['a'] == 1"
                  - rule: "1 in self.words"
                  - rule: "[1, 'a'].size() > 0"
                  - rule: "{'a': 1, 'b': 'c'}.size() > 0"
                  - rule: "[self.q, 1].size() > 0"
                  - rule: "self.?s == 'a'"
                  - rule: "self.s.orValue('') == ''"
                  - rule: "self.l.sort() == self.l"
                  - rule: "self.s.reverse() == ''"
                  - rule: "quantity('1') > quantity('2')"
                  - rule: "quantity('1').sign() == 1"
                  - rule: "self.s.matches('(')"
                  - rule: "duration('soon') > duration('1s')"
                  - rule: "timestamp('now') > timestamp(0)"
                  - rule: "self.s.find('a**') == ''"
                  - rule: "int('a') == 1"
                  - rule: "'é' == 'é' && self.nope"
                  - rule: "self.s.startsWith(1)"
                  - rule: "'%d'.format([self.s]) == ''"
                  - rule: "'%s %s'.format([1]) == ''"
                  - rule: "'%s'.format([1, 2]) == ''"
                  - rule: "'%z'.format([1]) == ''"
                  - rule: "'%f'.format([1]) == ''"
                  - rule: "self.l.map(x, x)"
                  - rule: "oldSelf.s.hasValue()"
                  - rule: "has(self.nope)"
                  - rule: "'%s'.format([self.?s]) == ''"
                  - rule: "'%d'.format([self.m]) == ''"
                  - rule: "self.s.optMap(v, v).hasValue()"
---
name: syntax-errors
about: Rules that do not parse are refused.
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
                  s: {type: string, maxLength: 64}
                  i: {type: integer}
                  f: {type: number}
                  b: {type: boolean}
                  q: {x-kubernetes-int-or-string: true}
                  absent: {type: string, maxLength: 64}
                  l: {type: array, maxItems: 8, items: {type: integer}}
                  words: {type: array, maxItems: 8, items: {type: string, maxLength: 8}}
                  m: {type: object, maxProperties: 8, additionalProperties: {type: string, maxLength: 8}}
                x-kubernetes-validations:
                  - rule: "self.i >"
                  - rule: "self.i = 1"
                  - rule: "(self.i > 1"
                  - rule: "self.i > 1)"
                  - rule: "self.i > 1 &&"
                  - rule: "self.s == 'a"
                  - rule: "self.i & 1"
                  - rule: "self.i > 1 and self.b"
                  - rule: "self.s.matches('\\d')"
                  - rule: "has(self)"
                  - rule: "has(self.m['k'])"
                  - rule: "self.l.all(1, true)"
                  - rule: "self.l.all(x, x, true)"
                  - rule: "namespace == 1"
                  - rule: "99999999999999999999 > 1"
                  - rule: "self."
                  - rule: "self.l[0 == 1"
                  - rule: "self.b ? true"
                  - rule: "self.i === 1"
                  - rule: "size(self.l > 1"
---
name: cost-of-operators
about: The factor by which a rule exceeds its budget shows the estimated cost of each operator.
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
                  outer: {type: array, maxItems: 3000000, items: {type: integer}}
                  s: {type: string, maxLength: 10}
                  q: {x-kubernetes-int-or-string: true, maxLength: 10}
                  e: {type: string, enum: [abc, defghijklmnopq]}
                  l: {type: array, maxItems: 3, items: {type: string, maxLength: 6}}
                  m: {type: object, maxProperties: 2, additionalProperties: {type: string, maxLength: 9}}
                  o: {type: object, properties: {namespace: {type: string, maxLength: 20}, i: {type: integer}}}
                x-kubernetes-validations:
                  - rule: "self.outer.all(n, n > 0 && (self.s == 'abcdefghijklmnopqrstuvwxyz' && self.o.i == 1 && self.e != self.s && has(self.o.i) && self.s < self.e))"
                  - rule: "self.outer.all(n, n > 0 && (self.s in self.l || self.s in self.m || self.s in ['a', 'b', 'c'] || {'a': 1}[self.s] == 1))"
                  - rule: "self.outer.all(n, n > 0 && ((self.s + self.e).size() > (n > 1 ? self.s : self.l[0]).size() && self.m['a'] == self.s && self.l + self.l == self.l))"
                  - rule: "self.outer.all(n, n > 0 && (type(self.q) == string && self.q < self.q && self.q + self.q == self.q && dyn(self.s) == self.s))"
                  - rule: "self.outer.all(n, n > 0 && (self.?o.i.orValue(1) == 1 && self.?s.orValue('') == 'abc' && self.m[?'a'].hasValue() && self.?s.optMap(x, x.size()).hasValue()))"
                  - rule: "self.outer.all(n, n > 0 && (self.o.__namespace__ == self.s && self.o.namespace == self.s && self.m.k == self.s && self == oldSelf))"
---
name: cost-of-functions
about: The estimated cost of each library function.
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
                  outer: {type: array, maxItems: 3000000, items: {type: integer}}
                  s: {type: string, maxLength: 10}
                  q: {x-kubernetes-int-or-string: true, maxLength: 10}
                  e: {type: string, enum: [abc, defghijklmnopq]}
                  l: {type: array, maxItems: 3, items: {type: string, maxLength: 6}}
                  m: {type: object, maxProperties: 2, additionalProperties: {type: string, maxLength: 9}}
                  o: {type: object, properties: {namespace: {type: string, maxLength: 20}, i: {type: integer}}}
                x-kubernetes-validations:
                  - rule: "self.outer.all(n, n > 0 && (self.s.matches('^[a-z]+$') && matches(self.s, '^[a-z]+$') && self.s.contains(self.e) && self.s.startsWith(self.e) && self.s.find('a+') == self.s))"
                  - rule: "self.outer.all(n, n > 0 && (self.s.lowerAscii().trim().substring(1) == self.s && self.s.replace('a', 'bcd').contains('x') && self.s.split(',', 2).size() == 1 && self.l.join('--') == self.s))"
                  - rule: "self.outer.all(n, n > 0 && (self.l.isSorted() && self.l.indexOf('a') == self.s.indexOf('a') && sets.equivalent(self.l, self.l) && sets.contains(self.l, ['a'])))"
                  - rule: "self.outer.all(n, n > 0 && (isURL(self.s) && url(self.s).getHost() == 'a' && isIP(self.s) && ip.isCanonical(self.s) && cidr(self.s).containsIP(self.s) && cidr(self.s).containsCIDR(cidr(self.s)) && ip(self.s) == cidr(self.s).ip()))"
                  - rule: "self.outer.all(n, n > 0 && (quantity(self.s) == quantity(self.q) && isSemver(self.s) && semver(self.s) == semver('1.0.0') && url(self.s) == url(self.s)))"
                  - rule: "self.outer.all(n, n > 0 && (format.dns1123Label().validate(self.s).hasValue() && string(bytes(self.s)) == self.s && strings.quote(self.s) == self.s && '%s and more'.format([self.s]) == 'a' && duration(self.s) > duration('1s')))"
---
name: cost-of-macros
about: The estimated cost of each macro.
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
                  outer: {type: array, maxItems: 3000000, items: {type: integer}}
                  s: {type: string, maxLength: 10}
                  q: {x-kubernetes-int-or-string: true, maxLength: 10}
                  e: {type: string, enum: [abc, defghijklmnopq]}
                  l: {type: array, maxItems: 3, items: {type: string, maxLength: 6}}
                  m: {type: object, maxProperties: 2, additionalProperties: {type: string, maxLength: 9}}
                  o: {type: object, properties: {namespace: {type: string, maxLength: 20}, i: {type: integer}}}
                x-kubernetes-validations:
                  - rule: "self.outer.all(n, n > 0 && (self.l.all(x, x == self.s) && self.l.exists(x, x == self.s) && self.l.exists_one(x, x == self.s)))"
                  - rule: "self.outer.all(n, n > 0 && (self.l.filter(x, x == self.s).all(y, y.contains(self.s))))"
                  - rule: "self.outer.all(n, n > 0 && (self.l.map(x, x + x).exists(y, y == self.s) && self.l.map(x, x != '', x)[0] == self.s))"
                  - rule: "self.outer.all(n, n > 0 && (self.m.all(k, k.matches('^[a-z]+$') && self.m[k].matches('^[a-z]+$')) && self.m.all(k, v, v == k) && self.l.all(i, v, i == 1 && v == self.s)))"
                  - rule: "self.outer.all(n, n > 0 && (self.m.transformMap(k, v, v).size() + self.l.transformList(i, v, i).size() + self.m.transformMapEntry(k, v, {v: k}).size() > 0))"
                  - rule: "self.outer.all(n, n > 0 && (['abc', 'defghijklmnopqrstuv'].all(x, self.s.contains(x)) && self.s.split('/', 3).all(x, x.matches('a'))))"
---
name: cost-of-unbounded-values
about: Without bounds, a rule is priced for the largest request, and for every item that it applies to.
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
                  words: {type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(x, x.matches('^a+$'))"}, {rule: "self.all(x, x != '')"}]}
                  each: {type: array, items: {type: object, required: [name], properties: {name: {type: string, maxLength: 100}}, x-kubernetes-validations: [{rule: "self.name.contains('a')"}]}}
                  bounded: {type: array, maxItems: 50, items: {type: string, x-kubernetes-validations: [{rule: self == self.lowerAscii()}]}}
                  labels: {type: object, additionalProperties: {type: string, maxLength: 63, x-kubernetes-validations: [{rule: "self.matches('^[a-z]*$')"}]}}
                  count: {type: integer, x-kubernetes-validations: [{rule: self > 0, messageExpression: "'got ' + string(self)"}]}
---
name: fields-of-a-rule
about: The message, reason, path and oldSelf settings of a rule are checked too.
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
                  a: {type: string, x-kubernetes-validations: [{rule: " "}, {rule: "true", message: " "}, {rule: "true", message: "a\nb"}, {rule: "true &&\ntrue"}]}
                  b: {type: object, properties: {c: {type: string}}, x-kubernetes-validations: [{rule: "true", reason: Other, fieldPath: .d, messageExpression: " "}, {rule: "true", fieldPath: c}]}
                  c: {type: string, x-kubernetes-validations: [{rule: "true", messageExpression: "1"}, {rule: "true", messageExpression: nope}, {rule: "true", optionalOldSelf: false}]}
                  d: {type: array, maxItems: 2, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}
                  e: {x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: "true"}]}
                  f: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {g: {x-kubernetes-preserve-unknown-fields: true}}, x-kubernetes-validations: [{rule: has(self.g)}, {rule: "true &&\n  self.h", message: m}]}
                x-kubernetes-validations: [{rule: has(self.metadata.labels)}]
