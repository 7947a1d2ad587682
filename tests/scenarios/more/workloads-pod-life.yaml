name: pod-changes
about: Tolerations may be added, a deadline may only shrink, and an image may not be emptied.
steps:
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: p}, spec: {activeDeadlineSeconds: 60, initContainers: [{name: i, image: i}], containers: [{name: c, image: i, resources: {limits: {memory: 1Ki}}}]}}
    pick: &seen [metadata.generation, spec.tolerations]
  - {jsonpatch: &p /api/v1/namespaces/$NS/pods/p, body: [{op: add, path: /spec/tolerations/-, value: {key: a, operator: Exists}}], pick: *seen}
  - {jsonpatch: *p, body: [{op: replace, path: /spec/tolerations/0/tolerationSeconds, value: 5}], pick: *seen}
  - {merge: *p, body: {spec: {tolerations: null}}}
  - {merge: *p, body: {spec: {activeDeadlineSeconds: 90}}}
  - {merge: *p, body: {spec: {activeDeadlineSeconds: null}}}
  - {strategic: *p, body: {spec: {initContainers: [{name: i, image: j}]}}, pick: *seen}
  - {strategic: *p, body: {spec: {containers: [{name: c, image: ""}]}}}
  - {strategic: *p, body: {spec: {containers: [{name: c, resources: {limits: {memory: "1024"}}}]}}, pick: *seen}
  - {merge: *p, body: {spec: {priority: null, preemptionPolicy: null}}, pick: *seen}
  - {merge: *p, body: {metadata: {labels: {a: b c}}}}
---
name: pod-scheduling-gates
about: A gated pod says so, cannot be bound, may narrow its nodes, and may only lose gates.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body: {metadata: {name: p}, spec: {schedulingGates: [{name: example.com/a}, {name: b}], nodeSelector: {a: b}, containers: &c [{name: c, image: i}]}}
    pick: &seen [metadata.generation, status]
  - {post: /api/v1/namespaces/$NS/pods/p/binding, body: {metadata: {name: p}, target: {name: east}}}
  - {merge: &p /api/v1/namespaces/$NS/pods/p, body: {spec: {nodeSelector: {c: d}}}, pick: *seen}
  - {merge: *p, body: {spec: {nodeSelector: {a: c}}}}
  - {merge: *p, body: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}}}, pick: *seen}
  - {merge: *p, body: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: b, operator: Exists}]}]}}}}}}
  - {merge: *p, body: {spec: {schedulingGates: [{name: c}]}}}
  - {merge: *p, body: {spec: {schedulingGates: null}}, pick: *seen}
  - {merge: *p, body: {spec: {nodeSelector: {e: f}}}, loose: true}
  - {post: *pods, body: {metadata: {name: q}, spec: {nodeName: east, schedulingGates: [{name: a}, {name: a}], containers: *c}}}
---
name: pod-status
about: A status keeps its QoS class and the pod's owners, pairs up its addresses, and cannot revive an ended container.
steps:
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: p}, spec: {restartPolicy: Never, nodeName: east, containers: [{name: c, image: i}]}, status: {phase: Running}}
    pick: &seen [status]
  - merge: &s /api/v1/namespaces/$NS/pods/p/status
    body:
      metadata: {labels: {a: b}, ownerReferences: [{apiVersion: v1, kind: Node, name: east, uid: "1"}]}
      status:
        phase: Running
        observedGeneration: 1
        podIP: 192.0.2.1
        hostIP: 192.0.2.9
        hostIPs: [{ip: 192.0.2.9}]
        conditions: [{type: example.com/ready, status: "True", observedGeneration: 1}]
        containerStatuses: [{name: c, ready: true, state: {running: {}}}]
    pick: [metadata, status]
  - {put: *s, body: {metadata: {name: p}, status: {podIPs: [{ip: 192.0.2.2}, {ip: "2001:db8::1"}], conditions: [{type: example.com/ready, status: "False"}]}}, pick: *seen}
  - {merge: *s, body: {status: {podIP: null, podIPs: [{ip: 192.0.2.2}, {ip: 192.0.2.3}]}}}
  - {merge: *s, body: {status: {podIP: pending, qosClass: Guaranteed, hostIPs: [{ip: 192.0.2.8}], conditions: [{type: not ready, status: "True"}]}}}
  - {merge: *s, body: {status: {nominatedNodeName: west}}, pick: [status.nominatedNodeName, message]}
  - {merge: *s, body: {status: {containerStatuses: [{name: c, state: {terminated: {exitCode: 1}}}]}}, pick: *seen}
  - {merge: *s, body: {status: {containerStatuses: [{name: c, state: {running: {}}}]}}}
  - {merge: *s, body: {status: {phase: Failed}}, pick: [status.phase]}
  - {delete: /api/v1/namespaces/$NS/pods/p, pick: [metadata.deletionGracePeriodSeconds]}
  - {get: /api/v1/namespaces/$NS/pods/p}
---
name: pod-ephemeral-containers
about: Ephemeral containers are added through their subresource, with few fields, and never change.
steps:
  - {post: /api/v1/namespaces/$NS/pods, body: {metadata: {name: p}, spec: {volumes: [{name: v}], containers: [{name: c, image: i}]}}, pick: [metadata.generation]}
  - strategic: &e /api/v1/namespaces/$NS/pods/p/ephemeralcontainers?fieldManager=debug
    body: {metadata: {labels: {a: b}}, spec: {hostname: a, ephemeralContainers: [{name: d, image: busybox, targetContainerName: c, volumeMounts: [{name: v, mountPath: /v}]}]}}
  - {strategic: *e, body: {spec: {ephemeralContainers: [{name: d, image: other}]}}, loose: true}
  - {merge: *e, body: {spec: {ephemeralContainers: null}}}
  - strategic: *e
    body: {spec: {ephemeralContainers: [{name: c, image: i, targetContainerName: gone, ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}, volumeMounts: [{name: v, mountPath: /v, subPath: a}]}]}}
  - {strategic: /api/v1/namespaces/$NS/pods/p, body: {spec: {ephemeralContainers: [{name: e, image: i}]}}, loose: true}
  - {get: /api/v1/namespaces/$NS/pods/p/ephemeralcontainers, pick: [kind, metadata.generation]}
---
name: pod-resize
about: A resize changes only CPU and memory, removes nothing, and keeps the QoS class.
steps:
  - post: /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: p}
      spec:
        initContainers: [{name: i, image: i, resources: &r {requests: {cpu: 1}}}, {name: s, image: i, restartPolicy: Always, resources: *r}]
        containers: [{name: c, image: i, resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 2}}}]
    pick: [metadata.generation]
  - {strategic: &z "/api/v1/namespaces/$NS/pods/p/resize?fieldManager=sizer", body: {spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}, pick: [metadata, spec.containers]}
  - {strategic: *z, body: {metadata: {labels: {a: b}}, spec: {hostname: a, containers: [{name: c, image: j}]}}, pick: [metadata, spec.containers]}
  - {strategic: *z, body: {spec: {initContainers: [{name: s, resources: {requests: {cpu: 2}}}]}}, pick: [metadata.generation]}
  - {strategic: *z, body: {spec: {initContainers: [{name: i, resources: {requests: {cpu: 2}}}]}}}
  - {strategic: *z, body: {spec: {containers: [{name: c, resources: {requests: {cpu: 3}}}]}}}
  - {strategic: *z, body: {spec: {containers: [{name: c, resources: {limits: null}}]}}}
  - {strategic: *z, body: {spec: {containers: [{name: c, resources: {requests: {ephemeral-storage: 1Gi}}}]}}}
  - {strategic: *z, body: {spec: {containers: [{name: d, image: i}]}}}
  - {post: /api/v1/namespaces/$NS/pods, body: {metadata: {name: q}, spec: {containers: [{name: c, image: i}]}}, pick: [status]}
  - {strategic: /api/v1/namespaces/$NS/pods/q/resize, body: {spec: {containers: [{name: c, resources: *r}]}}}
---
name: bindings
about: The bindings resource binds the pod that it names, copies annotations, and refuses other targets and pods that are going.
steps:
  - {post: &pods /api/v1/namespaces/$NS/pods, body: {metadata: {name: p}, spec: &spec {containers: [{name: c, image: i}]}}, pick: [status]}
  - {post: &all /api/v1/namespaces/$NS/bindings, body: {metadata: {name: p}, target: {kind: Rack}}}
  - {post: *all, body: {metadata: {name: p, uid: "1"}, target: &east {name: east}}}
  - {post: /api/v1/namespaces/$NS/pods/p/binding, body: {metadata: {name: q}, target: *east}}
  - {post: "/api/v1/namespaces/$NS/bindings?dryRun=All", body: {metadata: {name: p}, target: {name: west}}}
  - {merge: /api/v1/namespaces/$NS/pods/p/status, body: {status: {nominatedNodeName: west, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}}, pick: [status]}
  - {post: *all, body: {metadata: {name: p, annotations: {a: b}, labels: {c: d}}, target: *east}}
  - {get: /api/v1/namespaces/$NS/pods/p, pick: [metadata, spec.nodeName, status]}
  - {post: *all, body: {metadata: {name: gone}, target: *east}}
  - {post: *pods, body: {metadata: {name: q, finalizers: [example.com/hold]}, spec: *spec}, pick: [status]}
  - {delete: /api/v1/namespaces/$NS/pods/q, pick: [metadata]}
  - {post: *all, body: {metadata: {name: q}, target: *east}}
  - {get: "/api/v1/namespaces/$NS/pods?fieldSelector=spec.nodeName=east,status.phase!=Running,spec.hostNetwork=false", pick: [items.*.metadata.name]}
  - {get: "/api/v1/namespaces/$NS/pods?fieldSelector=spec.priority=0"}
---
name: eviction-budgets
about: An eviction waits for a stale budget, spares unready and pending pods the budget, and refuses two budgets.
steps:
  - {post: &pods /api/v1/namespaces/$NS/pods, body: {metadata: {name: p, labels: {app: a}}, spec: &spec {nodeName: east, containers: [{name: c, image: i}]}}, pick: &name [metadata.name]}
  - {post: *pods, body: {metadata: {name: q, labels: {app: a}}, spec: *spec}, pick: *name}
  - {post: &budgets /apis/policy/v1/namespaces/$NS/poddisruptionbudgets, body: {metadata: {name: b}, spec: {maxUnavailable: 0, selector: {}}}, pick: *name}
  - {post: /api/v1/namespaces/$NS/pods/q/eviction, body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: q}, deleteOptions: {gracePeriodSeconds: 0}}}
  - {get: /api/v1/namespaces/$NS/pods/q}
  - {merge: /api/v1/namespaces/$NS/pods/p/status, body: {status: {phase: Running}}, pick: *name}
  - &evict {post: &e /api/v1/namespaces/$NS/pods/p/eviction, body: &body {apiVersion: policy/v1, kind: Eviction, metadata: {name: p}}}
  - {post: *e, body: {<<: *body, metadata: {name: q}}}
  - {post: *budgets, body: {metadata: {name: c}, spec: {selector: {matchLabels: {app: a}}, unhealthyPodEvictionPolicy: AlwaysAllow}}, pick: *name}
  - *evict
  - {delete: /apis/policy/v1/namespaces/$NS/poddisruptionbudgets/b, pick: [status]}
  - {post: *e, body: {<<: *body, deleteOptions: {preconditions: {uid: "1"}}}, loose: true}
  - {post: *e, body: {<<: *body, deleteOptions: {dryRun: [All]}}}
  - {get: &p /api/v1/namespaces/$NS/pods/p, pick: [metadata.deletionTimestamp, status]}
  - {post: *e, body: {<<: *body, deleteOptions: {gracePeriodSeconds: 7}}}
  - {get: *p, pick: [metadata, status]}
  - *evict
  - {post: *e, body: {<<: *body, apiVersion: policy/v1beta1}}
---
name: runtime-class
about: A runtime class is checked, keeps its handler, and gives its pods an overhead, a node selector and tolerations.
steps:
  - post: &all /apis/node.k8s.io/v1/runtimeclasses
    body: {metadata: {name: $NS}, handler: kata, overhead: {podFixed: {cpu: 0.25}}, scheduling: {nodeSelector: {sandbox: kata}, tolerations: [{key: sandbox, operator: Exists}]}}
  - settle: 1
  - post: &pods /api/v1/namespaces/$NS/pods
    body: {metadata: {name: a}, spec: {runtimeClassName: $NS, tolerations: [{key: sandbox, operator: Equal, value: kata}], containers: &c [{name: c, image: i}]}}
    pick: [spec.overhead, spec.nodeSelector, spec.tolerations]
  - {post: *pods, body: {metadata: &m {name: q}, spec: {runtimeClassName: $NS-missing, containers: *c}}}
  - {post: *pods, body: {metadata: *m, spec: {runtimeClassName: $NS, overhead: {cpu: 1}, containers: *c}}}
  - {post: *pods, body: {metadata: *m, spec: {runtimeClassName: $NS, nodeSelector: {sandbox: none}, containers: *c}}}
  - {post: *pods, body: {metadata: *m, spec: {overhead: {cpu: 1}, containers: *c}}}
  - {post: *pods, body: {metadata: {generateName: q-}, spec: {preemptionPolicy: Never, containers: *c}}}
  - {merge: &r /apis/node.k8s.io/v1/runtimeclasses/$NS, body: {handler: runc}}
  - {post: *all, body: {metadata: {name: $NS-b}, handler: A.b, overhead: {podFixed: {gpu: -1}}, scheduling: {tolerations: [&t {key: a}, *t]}}}
  - {put: *r, body: {metadata: {name: $NS}, handler: kata}}
  - {delete: *r}
---
name: priority-class
about: A priority class has a fixed value below the system's range, and may not take a system name.
steps:
  - {post: &all /apis/scheduling.k8s.io/v1/priorityclasses, body: {metadata: {name: $NS}, value: -5, preemptionPolicy: Never}}
  - settle: 1
  - {post: /api/v1/namespaces/$NS/pods, body: {metadata: {name: p}, spec: {priorityClassName: $NS, containers: &c [{name: c, image: i}]}}, pick: &seen [spec.priority, spec.preemptionPolicy]}
  - {post: /api/v1/namespaces/$NS/pods, body: {metadata: {name: q}, spec: {priorityClassName: system-node-critical, containers: *c}}, pick: *seen}
  - {merge: &p /apis/scheduling.k8s.io/v1/priorityclasses/$NS, body: {description: low}, pick: [metadata.generation]}
  - {merge: *p, body: {value: 1, preemptionPolicy: PreemptLowerPriority}}
  - {post: *all, body: {metadata: {name: $NS-b}, value: 1000000001, preemptionPolicy: Always}}
  - {post: *all, body: {metadata: {name: system-$NS}, value: 1}}
  - {delete: "/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical?dryRun=All"}
  - {delete: *p}
