# Each case has a namespace of its name. `outer::deletions` checks every `leaves` against kube-controller-manager.
#
# An object is `[KIND/]NAME [< OWNER...] [+ FINALIZER...]`. The kind is `configmap` unless given; `elsewhere/NAME` is a
# ConfigMap in another namespace, and `clusterrole` has none. A `!` makes an owner reference block its owner's deletion.
# `ghost` does not exist, `stale/NAME` has another uid, and `alien/NAME` is of a kind that the cluster lacks.
# In `leaves`, `(deleted)` marks an object that has a deletionTimestamp.

- name: background
  given: [a, b < a, c < b!, d]
  steps: [{do: delete a Background, leaves: [d]}]

- name: background-held
  given: [a + hold, b < a + hold, c < b]
  steps:
    - {do: delete a Background, leaves: [a (deleted) + hold, b < a + hold, c < b]}
    - {do: release a, leaves: [b (deleted) < a + hold, c < b]}
    - {do: release b, leaves: []}

- name: foreground
  given: [a, b < a!, c < b! + hold, d < a + hold]
  steps:
    - do: delete a Foreground
      leaves: [a (deleted) + foregroundDeletion, b (deleted) < a! + foregroundDeletion, c (deleted) < b! + hold, d (deleted) < a + hold]
    - {do: release c, leaves: [d (deleted) < a + hold]}

- name: foreground-then-background
  given: [a, b < a! + hold]
  steps:
    - {do: delete a Foreground, leaves: [a (deleted) + foregroundDeletion, b (deleted) < a! + hold]}
    - {do: delete a Background, leaves: [b (deleted) < a! + hold]}

- name: orphan
  given: [a, x, b < a!, c < b, d < a x]
  steps: [{do: delete a Orphan, leaves: [b, c < b, d < x, x]}]

- name: own-policy
  given: [a, b < a + orphan, c < b, d < a + foregroundDeletion, e < d! + hold]
  steps: [{do: delete a Background, leaves: [c, d (deleted) < a + foregroundDeletion, e (deleted) < d! + hold]}]

- name: several-owners
  given: [a, b, c, d < a b! c]
  steps:
    - {do: delete a Background, leaves: [b, c, d < b! c]}
    - {do: delete b Foreground, leaves: [c, d < c]}
    - {do: delete c Background, leaves: []}

- name: dangling
  given: [a, b < ghost, c < stale/a, d < a ghost, e < alien/a, f < alien/a ghost]
  steps: [{do: nothing, leaves: [a, d < a, e < a, f < a ghost]}]

- name: scopes
  given: [a, clusterrole/r, elsewhere/b < a, clusterrole/c < a, d < clusterrole/r, elsewhere/e < clusterrole/r!]
  steps:
    - {do: nothing, leaves: [a, c < a, d < r, e < r!, r]}
    - {do: delete clusterrole/r Foreground, leaves: [a, c < a]}

- name: cycle
  given: [a, b < a!]
  steps:
    - {do: own a < b!, leaves: [a < b!, b < a!]}
    - {do: delete a Foreground, leaves: []}

- name: custom
  given: [cog/a, pod/b < cog/a!, claim/c < cog/a!, cog/d < pod/b]
  steps: [{do: delete cog/a Foreground, leaves: []}]

- name: namespace
  given: [a, cog/b < a, pod/c, claim/d, elsewhere/e]
  steps: [{do: delete namespace Background, leaves: [e, no namespace]}]

- name: namespace-held
  given: [a + hold, cog/b + hold, c + orphan, d < a]
  steps:
    - do: delete namespace Background
      leaves:
        - a (deleted) + hold
        - b (deleted) + hold
        - "SomeResourcesRemain: Some resources are remaining: cogs.example.com has 1 resource instances, configmaps. has 1 resource instances"
        - "SomeFinalizersRemain: Some content in the namespace has finalizers remaining: example.com/hold in 2 resource instances"
    - do: release a
      leaves:
        - b (deleted) + hold
        - "SomeResourcesRemain: Some resources are remaining: cogs.example.com has 1 resource instances"
        - "SomeFinalizersRemain: Some content in the namespace has finalizers remaining: example.com/hold in 1 resource instances"
    - {do: release cog/b, leaves: [no namespace]}
