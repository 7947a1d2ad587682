name: operators
about: Arithmetic, comparison and logic, with their errors; a rule that holds leaves no cause.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - rule: "1 + 2 * 3 - 4 / 2 == 5 && 7 % 4 == 3 && -self.i == -7 && !!self.b"
              - rule: "self.f + 0.5 == 1.5 && self.i > 6.5 && self.f < 2 && 1u < 2 && dyn(1) == 1.0 && dyn(2u) == 2"
              - rule: "0x1F == 31 && 1e3 == 1000.0 && .5 == 0.5 && -9223372036854775808 < 0 && 3u - 1u == 2u"
              - rule: "'a' < 'b' && b'a' < b'b' && false < true && 'a' + \"b\" == \"\"\"ab\"\"\" && r'\\n'.size() == 2 && '\\u00e9\\x41\\101' == 'éAA'"
              - rule: "self.i / 0 == 1"
              - rule: "self.i % 0 == 1"
              - rule: "self.i * 9223372036854775807 > 0"
              - rule: "uint(self.i) - 8u > 0u"
              - rule: "self.f / 0.0 > 1e308"
              - rule: "self.absent == 'x' || true"
              - rule: "self.absent == 'x' && false"
              - rule: "self.absent == 'x' || false"
              - rule: "(self.b ? 1 : self.i / 0) == 1"
              - rule: "self.l[3] == 1"
              - rule: "self.l[self.i - 8] == 1"
              - rule: "self.m['nope'] == ''"
              - rule: "self.m.k == 'v' && self.m['x.y'] == 'z' && 'k' in self.m && !('v' in self.m) && 2 in self.l && has(self.m.k) && !has(self.m.z)"
              - rule: "[1, 2] + self.l == [1, 2, 3, 1, 2] && {'a': 1, 'b': 2} == {'b': 2, 'a': 1} && {1: 'a'}[1] == 'a'"
              - rule: "{1: 'a'}[self.i] == 'a'"
              - rule: "self.m == {'k': 'v', 'x.y': 'z'} && self.l != [1, 2, 3] && size(self.m) == 2 && size(self.s) == 12"
              - rule: "(self.f / 0.0 - self.f / 0.0) < 1.0"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: dynamic-values
about: An int-or-string is typed only when the rule runs.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - rule: "type(self.q) == string && type(self.i) == int && type(self.f) == double && type(self.l) == list && type(self.m) == map"
              - rule: "type(type(1)) == type && type(null) == null_type && type(duration('1s')) == google.protobuf.Duration && type(ip('::1')) == net.IP"
              - rule: "self.q == 50"
              - rule: "self.q > 5"
              - rule: "self.q + 1 == 2"
              - rule: "-self.q == 2"
              - rule: "self.q * 2 == 2"
              - rule: "self.s.split('a', self.q).size() == 1"
              - rule: "!(self.absent in [])"
              - rule: "'%s'.format([dyn(self.?s)]) == ''"
              - rule: "!self.q"
              - rule: "self.q && true"
              - rule: "(self.q ? 1 : 2) == 1"
              - rule: "self.q.x == 1"
              - rule: "has(self.q.x)"
              - rule: "self.q[0] == 1"
              - rule: "1 in self.q"
              - rule: "self.q.all(x, true)"
              - rule: "int(self.q) == 50"
              - rule: "dyn(self.i).size() == 1"
              - rule: "dyn(self.i).startsWith('a')"
              - rule: "dyn(self.i).matches('a')"
              - rule: "dyn(self.i).lowerAscii() == ''"
              - rule: "isQuantity(dyn(self.i))"
              - rule: "quantity(dyn(self.i)).isInteger()"
              - rule: "self.s.contains(dyn(self.i))"
              - rule: "dyn(self.b) + 1 == 2"
              - rule: "dyn(self.l) < 1"
              - rule: "dyn(self.s).getHours() == 1"
              - rule: "bool(dyn(self.i))"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: conversions
about: Conversions between types, shown through messages.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - {rule: "false", messageExpression: "'%s %s %s %s %s %s'.format([string(self.f), string(1.5e10), string(0.00001), string(123456.5), string(3u), string(self.b)])"}
              - {rule: "false", messageExpression: "'%s %s'.format([string(duration('1h0.5s')), string(timestamp('2020-01-02T03:04:05.120+01:00'))])"}
              - rule: "string(timestamp(86400)) == '1970-01-02T00:00:00Z'"
              - {rule: "false", messageExpression: "string(bytes(self.s) + b'\\x41')"}
              - rule: "int('12') == 12 && int(-1.9) == -1 && uint(1.9) == 1u && double('1e2') == 100.0 && bool('T') && int(timestamp('1970-01-01T00:01:00Z')) == 60"
              - rule: "double(self.s) > 0.0"
              - rule: "uint(self.s) > 0u"
              - rule: "bool(self.s)"
              - rule: "uint(-self.i) > 0u"
              - rule: "int(self.f * 1e19) > 0"
              - rule: "duration(self.s) > duration('1s')"
              - rule: "timestamp(self.s) > timestamp(0)"
              - rule: "string(bytes(self.s) + b'\\xff') == ''"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: strings
about: String functions count in characters.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - rule: "self.s.charAt(1) == 'é' && self.s.charAt(12) == '' && self.s.substring(7) == 'World' && self.s.substring(1, 3) == 'él'"
              - rule: "self.s.indexOf('l') == 2 && self.s.indexOf('l', 4) == 10 && self.s.lastIndexOf('l') == 10 && self.s.lastIndexOf('l', 9) == 3 && self.s.indexOf('z') == -1"
              - rule: "self.s.indexOf('') == 0 && self.s.lastIndexOf('') == 12 && self.s.indexOf('', 3) == 3"
              - rule: "self.s.indexOf('l', 30) == -1"
              - rule: "self.s.indexOf('l', -1) == -1"
              - rule: "self.s.lastIndexOf('l', 30) == -1"
              - rule: "self.s.charAt(13) == ''"
              - rule: "self.s.substring(13) == ''"
              - rule: "self.s.substring(3, 2) == ''"
              - rule: "self.s.substring(1, 20) == ''"
              - {rule: "false", messageExpression: "self.s.lowerAscii() + self.s.upperAscii() + ' a '.trim() + self.s.replace('l', 'L', 2) + self.s.replace('', '-', 3) + self.s.replace('o', '')"}
              - {rule: "false", messageExpression: "'%s'.format([[self.s.split('l'), self.s.split('l', 2), self.s.split('', 3), self.s.split('l', 0), ''.split(','), ''.split('')]])"}
              - {rule: "false", messageExpression: "self.words.join() + self.words.join(', ') + strings.quote('a\"b\\tc')"}
              - {rule: "false", messageExpression: "'%d %.2f %f %x %X %o %b %s %% %s'.format([self.i, 1234.567, self.f, 255, 'hi', 8, 5, self.l, self.m])"}
              - {rule: "false", messageExpression: "'%s %s %s %s %s %e'.format([1.5, null, duration('90s'), [1.5, 2.0], int, 1052.033])"}
              - rule: "'%d'.format([self.q]) == ''"
              - rule: "self.s.format([]) == self.s"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: regular-expressions
about: Patterns follow the rules of Go, where classes are ASCII and stray braces are literals.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - rule: "self.s.matches('^H.llo') && matches(self.s, 'World$') && !self.s.matches('^\\\\w+,') && self.s.matches('^\\\\pL+,') && self.s.matches('(?i)WORLD')"
              - rule: "'a{b}'.matches('a{b}') && 'a[&'.matches('^[a[&&]+$') && 'a-.'.matches('^[\\\\w-.]+$') && 'a.b'.matches('^\\\\Qa.b\\\\E$') && '<'.matches('\\\\<') && !'٣'.matches('\\\\d')"
              - {rule: "false", messageExpression: "'%s%s%s%s'.format([self.s.find('[A-Z][a-z]+'), self.s.find('z'), self.s.findAll('l+'), self.s.findAll('[a-z]', 2)])"}
              - rule: "'a'.matches(self.s + '(')"
              - rule: "'a'.find(self.s + '[') == ''"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: lists-and-macros
about: List functions, sets, and comprehensions with one and two variables.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - rule: "self.l.min() == 1 && self.l.max() == 3 && self.l.sum() == 6 && !self.l.isSorted() && self.words.isSorted() && self.l.indexOf(2) == 2 && [1, 1].lastIndexOf(1) == 1"
              - rule: "self.l.filter(x, x > 5).min() == 0"
              - rule: "self.l.filter(x, x > 5).sum() == 0"
              - rule: "self.l.filter(x, x > 5).map(x, double(x)).sum() + 0.5 == 0.5"
              - rule: "self.l.filter(x, x > 5).map(x, duration('1s')).sum() < duration('1s')"
              - rule: "sets.contains(self.l, [1, 1]) && sets.equivalent(self.l, [1, 2, 3, 3]) && sets.intersects(self.l, [9, 3]) && !sets.intersects(self.l, [])"
              - rule: "self.l.all(x, x > 0) && self.l.exists(x, x == 1) && self.l.exists_one(x, x > 2) && self.m.all(k, k in ['k', 'x.y'])"
              - rule: "self.l.all(x, 1 / (x - 3) > 0)"
              - rule: "self.l.exists(x, 1 / (x - 3) > 0)"
              - rule: "self.l.exists_one(x, 1 / (x - 3) < 0)"
              - rule: "self.l.all(i, v, i < 3 && v > 0) && self.m.exists(k, v, k == 'k' && v == 'v') && self.l.existsOne(i, v, i == 0 && v == 3)"
              - {rule: "false", messageExpression: "'%s %s %s'.format([self.l.map(x, x * 2), self.l.map(x, x > 1, x + 1), self.l.transformList(i, v, i > 0, i * v)])"}
              - {rule: "false", messageExpression: "'%s %s %s'.format([self.m.transformMap(k, v, k + v), self.l.transformMap(i, v, v > 1, v), self.m.transformMapEntry(k, v, {v: k})])"}
              - rule: "self.l.transformMapEntry(i, v, {'same': v}).size() == 1"
              - rule: "self.l.all(x, self.l.exists(x, x == 1) && x > 0)"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: optionals
about: Optional selection, indexing and their functions.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - rule: "self.?absent.orValue('d') == 'd' && self.?s.hasValue() && self.?i.value() == 7 && self.?absent.or(self.?i.optMap(n, 'x')).value() == 'x'"
              - rule: "self.m[?'nope'].orValue('d') == 'd' && self.l[?0] == optional.of(3) && !self.l[?9].hasValue() && self.?m.k.value() == 'v' && !self.?m['z'].hasValue()"
              - rule: "self.?absent.value() == ''"
              - rule: "self.?i.optMap(n, n + 1).value() == 8 && !self.?absent.optMap(t, t.size()).hasValue() && self.?m.optFlatMap(m, m.?k).hasValue()"
              - rule: "[?self.?absent, ?self.?s] == [self.s] && {?'a': self.?absent, 'b': 'c'} == {'b': 'c'} && self.?i != optional.none()"
              - rule: "!optional.ofNonZeroValue('').hasValue() && !optional.ofNonZeroValue([]).hasValue() && optional.ofNonZeroValue(1).hasValue()"
              - rule: "self.l.first().value() == 3 && self.l.last().value() == 2 && optional.unwrap([self.?absent, self.?s]).size() == 1 && has(self.?m.k)"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: times
about: Timestamps and durations, with time zones.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - {rule: "false", messageExpression: "'%s'.format([[timestamp('2024-03-10T23:30:15.250-02:00')].map(t, [t.getFullYear(), t.getMonth(), t.getDate(), t.getDayOfMonth(), t.getDayOfWeek(), t.getDayOfYear(), t.getHours(), t.getMinutes(), t.getSeconds(), t.getMilliseconds()])])"}
              - {rule: "false", messageExpression: "'%s'.format([[timestamp('2024-07-01T12:00:00Z')].map(t, [t.getHours('America/New_York'), t.getMinutes('+05:30'), t.getHours('-08:00'), t.getHours('UTC')])])"}
              - {rule: "false", messageExpression: "'%s'.format([[duration('1h30m1.5s')].map(d, [d.getHours(), d.getMinutes(), d.getSeconds(), d.getMilliseconds(), int(d)])])"}
              - rule: "timestamp(0).getHours(self.s) == 0"
              - rule: "timestamp(0) + duration('1m') == timestamp(60) && timestamp(60) - timestamp(0) == duration('60s') && duration('-1.5h') < duration('0')"
              - rule: "timestamp('9999-12-31T23:59:59Z') + duration('1s') > timestamp(0)"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: urls-and-addresses
about: URLs, IP addresses and networks, and what is said of malformed ones.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - {rule: "false", messageExpression: "'%s'.format([[url('HTTPS://u:p@[::1]:80/a b/%41?k=1&k=2&j=a+b#f')].map(u, [u.getScheme(), u.getHost(), u.getHostname(), u.getPort(), u.getEscapedPath()])])"}
              - rule: "url('/p?k=1&k=2&j=a+b').getQuery() == {'k': ['1', '2'], 'j': ['a b']} && url('/a%2Fb').getEscapedPath() == '/a%2Fb' && url('/a') == url('/a')"
              - {rule: "false", messageExpression: "'%s'.format([['/path', 'a:b', 'example.com', '', 'http://a b', 'http://a:x', 'http://a/%zz', '//a', 'http://', '*', 'http://a#b'].map(u, isURL(u))])"}
              - rule: "url(self.s).getHost() == ''"
              - rule: "url('http://a:b/').getHost() == ''"
              - {rule: "false", messageExpression: "'%s'.format([['1.2.3.4', '01.2.3.4', '::ffff:1.2.3.4', 'fe80::1%eth0', '::', '1.2.3', '2001:DB8::1'].map(a, isIP(a))])"}
              - {rule: "false", messageExpression: "'%s'.format([['0.0.0.0', '127.0.0.1', '224.0.0.1', '169.254.0.1', '192.0.2.1', 'ff02::1', 'fe80::1'].map(a, [ip(a)].map(a, [a.isUnspecified(), a.isLoopback(), a.isLinkLocalMulticast(), a.isLinkLocalUnicast(), a.isGlobalUnicast()]))])"}
              - rule: "ip.isCanonical('2001:db8::1') && !ip.isCanonical('2001:DB8::1') && string(ip('2001:0db8::0001')) == '2001:db8::1' && ip('::1').family() == 6"
              - rule: "ip(self.s).family() == 4"
              - rule: "ip('1.2.3.256').family() == 4"
              - rule: "ip('1.2.3').family() == 4"
              - rule: "ip('1.2.3.4/8').family() == 4"
              - rule: "ip('::ffff:1.2.3.4').family() == 4"
              - rule: "ip('2001:db8:::1').family() == 4"
              - rule: "cidr('192.0.2.9/24').masked() == cidr('192.0.2.0/24') && cidr('192.0.2.9/24').ip() == ip('192.0.2.9') && cidr('::/0').prefixLength() == 0"
              - rule: "cidr('192.0.2.0/24').containsCIDR('192.0.2.128/25') && !cidr('192.0.2.0/25').containsCIDR(cidr('192.0.2.0/24')) && !cidr('::/0').containsIP(ip('1.2.3.4'))"
              - rule: "cidr('192.0.2.0').prefixLength() == 0"
              - rule: "cidr('192.0.2.0/33').prefixLength() == 0"
              - rule: "cidr('192.0.2.0/24').containsIP('x')"
              - rule: "cidr('192.0.2.0/24').containsCIDR('x')"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: quantities-versions-and-formats
about: Quantities, semantic versions and named formats.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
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
              - rule: "quantity('1Gi').add(quantity('512Mi')) == quantity('1.5Gi') && quantity('1').sub(2).isLessThan(quantity('0')) && sign(quantity('-1m')) == -1 && quantity('1k').compareTo(quantity('1000')) == 0"
              - {rule: "false", messageExpression: "'%s'.format([['1', '1k', '1000m', '1.5Gi', '1.0', '1.5k', '1Ki', '1e3', '9999999999999999999', '8Ei', '1Ti', '100Ti'].map(q, quantity(q).isInteger())])"}
              - rule: "quantity('50k').asInteger() == 50000 && quantity('500m').asApproximateFloat() == 0.5 && !isQuantity('1GB')"
              - rule: "quantity('500m').asInteger() == 0"
              - rule: "quantity(self.s).isInteger()"
              - rule: "quantity('1K').isInteger()"
              - rule: "semver('1.2.3-rc.1').isLessThan(semver('1.2.3')) && semver('1.2.3+a') == semver('1.2.3+b') && semver('v01.2', true).minor() == 2 && semver('1.2.3').patch() == 3 && semver('2.0.0').major() == 2"
              - {rule: "false", messageExpression: "'%s'.format([['1.2', 'v1.2.3', '1.2.3-01', '1.2.3-a+b', '', '1.02.3'].map(v, [isSemver(v), isSemver(v, true)])])"}
              - rule: "semver('1.2').major() == 1"
              - rule: "semver('v1.2.3').major() == 1"
              - rule: "semver('1.2-a', true).major() == 1"
              - {rule: "false", messageExpression: "format.dns1035Label().validate('1a').value()[0]"}
              - {rule: "false", messageExpression: "format.uri().validate('nope').value()[0]"}
              - {rule: "false", messageExpression: "'%s'.format([[format.uuid(), format.byte(), format.date(), format.datetime()].map(f, f.validate('?').value())])"}
              - rule: "!format.dns1123LabelPrefix().validate('a-').hasValue() && format.dns1123Subdomain().validate('a-').hasValue() && !format.named('labelValue').value().validate('').hasValue() && !format.named('x').hasValue()"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {s: "Héllo, World", i: 7, f: 1, b: true, q: 50%, l: [3, 1, 2], words: [a, b], m: {k: v, x.y: z}}}
    pick: [details]
---
name: schema-typed-values
about: Formats, list types and escaped names decide how a rule sees a value.
steps:
  - crd:
      kind: Widget
      schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              at: {type: string, format: date-time}
              day: {type: string, format: date}
              wait: {type: string, format: duration}
              blob: {type: string, format: byte}
              odd: {type: string, format: byte}
              a: &set {type: array, maxItems: 8, x-kubernetes-list-type: set, items: {type: string, maxLength: 8}}
              b: *set
              ports: {type: array, maxItems: 8, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [port], items: {type: object, required: [port], properties: {port: {type: integer}}}}
              namespace: {type: string}
              x-y.z/w: {type: integer}
              a__b: {type: integer}
              my_field: {type: integer}
              nothing: {type: string, nullable: true}
              holes: {type: array, items: {type: string, nullable: true}}
              inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
            x-kubernetes-validations:
              - rule: "self.at > timestamp('2020-01-01T00:00:00Z') && self.day.getDayOfWeek() == 0 && self.wait == duration('26h') && self.blob == b'hi'"
              - rule: "self.odd.size() == 3"
              - rule: "self.a == self.b && self.a == ['y', 'x'] && !(['y', 'x'] == self.a) && (self.a + ['x', 'z']).size() == 3"
              - rule: "(self.ports + self.ports).size() == 2 && self.ports[0] != self.ports[1]"
              - rule: "self.namespace == 'n' && self.__namespace__ == 'n' && self.x__dash__y__dot__z__slash__w == 1 && self.a__underscores__b == 2 && self.my_field == 3"
              - rule: "!has(self.nothing) && self.holes[0] == dyn(null)"
              - rule: "self.nothing == ''"
              - rule: "self.inner.kind == 'K' && self.inner.metadata.name == 'n' && !has(self.inner.metadata.generateName)"
              - rule: "self.inner == null"
  - post: /apis/$GROUP/v1/namespaces/$NS/widgets
    body: {apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}, spec: {at: "2021-01-01T00:00:00.5+02:00", day: "2024-03-10", wait: 1 day 2 hours, blob: aGk=, odd: "+/+/", a: [x, "y"], b: ["y", x], ports: [{port: 1}, {port: 2}], namespace: "n", x-y.z/w: 1, a__b: 2, my_field: 3, nothing: null, holes: [null], inner: {apiVersion: v1, kind: K, metadata: {name: "n"}}}}
    pick: [details]
