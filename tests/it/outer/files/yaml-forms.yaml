# Forms of YAML that libraries disagree on, in a field that holds anything.
---
# An empty document.
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: forms, namespace: default}
revision: 1
data:
  modes: [0644, 0o644, -0644, 089, 0x1F, 0b101, 00]
  numbers: [1_000, 1_0.5, 1e3, .5, 1., +1, 1.10, 9223372036854775807]
  texts: [1e400, 1.2.3, 0x, 0o8, inf, NaN, yEs, tRue, nUll, "1,000", é 日本 😀]
  times:
    - 2024-01-02
    - 2024-01-02T03:04:05Z
    - 1:30
  flags: [y, N, yes, No, ON, off, True, "yes"]
  nulls: {a: ~, b: Null, c: }
  tags: [!!str 1, !!int "1", !!binary aGk=, !other 12, !!timestamp 2024-01-02]
  keys: {8080: a, 1.50: b, 0644: c, y: d, no: e, "on": f, 2024-01-02: g}
  twice: {a: 1, a: 2}
  base: &base {p: 1, q: 2}
  after: {<<: *base, q: 3}
  before: {q: 3, <<: *base}
  several: {<<: [*base, {p: 9, r: 1}]}
  quoted: {"<<": *base}
  ragged: [1,
  2,
  ]
  kept: |
    one
      two

  folded: >-
    one
    two
