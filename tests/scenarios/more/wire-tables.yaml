# Ages differ from run to run, so their cells are left out.
name: pod-states
about: A pod's row sums up its init containers, sidecars, containers, gates and end.
steps:
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: a-crashing}, spec: &two {containers: [{name: a, image: a}, {name: b, image: b}]}}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/a-crashing/status
    body: {status: {phase: Running, containerStatuses: [&up {name: a, ready: true, state: {running: {}}}, {name: b, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, finishedAt: "2999-01-01T00:00:00Z"}}}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: b-half-done}, spec: *two}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/b-half-done/status
    body: {status: {phase: Running, containerStatuses: [*up, {name: b, state: &done {terminated: {exitCode: 0, reason: Completed}}}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: c-half-done-ready}, spec: *two}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/c-half-done-ready/status
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}], containerStatuses: [*up, {name: b, state: *done}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: d-one-failed}, spec: *two}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/d-one-failed/status
    body: {status: {phase: Failed, containerStatuses: [{name: a, state: *done}, {name: b, state: {terminated: {exitCode: 2}}}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: e-killed}, spec: *two}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/e-killed/status
    body: {status: {phase: Running, containerStatuses: [{name: a, state: {terminated: {exitCode: 137, signal: 9}}}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: f-succeeded}, spec: *two}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/f-succeeded/status
    body: {status: {phase: Succeeded, containerStatuses: [{name: a, state: *done}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: g-evicted}, spec: *two}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/g-evicted/status
    body: {status: {phase: Failed, reason: Evicted}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: h-gated}, spec: {schedulingGates: [{name: wait}], readinessGates: [{conditionType: example.com/x}], containers: [{name: a, image: a}, {name: b, image: b}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: i-initializing}, spec: &init {initContainers: [{name: s, image: s, restartPolicy: Always}, {name: i, image: i}], containers: [{name: a, image: a}]}}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/i-initializing/status
    body: {status: {initContainerStatuses: [&side {name: s, ready: true, started: true, restartCount: 1, state: {running: {}}}, {name: i, restartCount: 4, state: {waiting: {reason: PodInitializing}}}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: j-init-failed}, spec: *init}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/j-init-failed/status
    body: {status: {initContainerStatuses: [*side, {name: i, state: {terminated: {exitCode: 3}}}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/pods
    body: {metadata: {name: k-initialized}, spec: *init}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/pods/k-initialized/status
    body: {status: {phase: Running, podIPs: [{ip: 192.0.2.7}], initContainerStatuses: [*side, {name: i, restartCount: 4, state: *done}], containerStatuses: [*up]}}
    pick: [kind]
  - get: /api/v1/namespaces/$NS/pods
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.5, rows.*.cells.6, rows.*.cells.7, rows.*.cells.8, rows.*.conditions]
  - {get: /api/v1/namespaces/$NS/pods, headers: *table, pick: &columns [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.format, columnDefinitions.*.priority]}
---
name: workloads
about: Replica sets, stateful sets, daemon sets, their revisions and templates show counts, containers and selectors.
steps:
  - post: /apis/apps/v1/namespaces/$NS/replicasets
    body: {metadata: {name: r}, spec: {replicas: 2, selector: {matchLabels: &app {app: a}, matchExpressions: [{key: tier, operator: NotIn, values: [z, x]}, {key: old, operator: DoesNotExist}]}, template: &pod {metadata: {labels: *app}, spec: {nodeSelector: {disk: ssd, arch: arm}, containers: [{name: a, image: "a:1"}, {name: b, image: "b:2"}]}}}}
    pick: [kind]
  - merge: /apis/apps/v1/namespaces/$NS/replicasets/r/status
    body: {status: {replicas: 2, readyReplicas: 1}}
    pick: [kind]
  - get: /apis/apps/v1/namespaces/$NS/replicasets/r
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.5, rows.*.cells.6, rows.*.cells.7]
  - {get: /apis/apps/v1/namespaces/$NS/replicasets/r, headers: *table, pick: &columns [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.format, columnDefinitions.*.priority]}
  - get: /apis/apps/v1/namespaces/$NS/replicasets/r/scale
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2]
  - {get: /apis/apps/v1/namespaces/$NS/replicasets/r/scale, headers: *table, pick: *columns}
  - post: /api/v1/namespaces/$NS/replicationcontrollers
    body: {metadata: {name: r}, spec: {template: *pod}}
    pick: [kind]
  - get: /api/v1/namespaces/$NS/replicationcontrollers/r
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.5, rows.*.cells.6, rows.*.cells.7]
  - {get: /api/v1/namespaces/$NS/replicationcontrollers/r, headers: *table, pick: *columns}
  - post: /apis/apps/v1/namespaces/$NS/statefulsets
    body: {metadata: {name: s}, spec: {replicas: 3, selector: {matchLabels: *app}, template: *pod}}
    pick: [kind]
  - get: /apis/apps/v1/namespaces/$NS/statefulsets/s
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.3, rows.*.cells.4]
  - {get: /apis/apps/v1/namespaces/$NS/statefulsets/s, headers: *table, pick: *columns}
  - post: /apis/apps/v1/namespaces/$NS/daemonsets
    body: {metadata: {name: d}, spec: {selector: {matchLabels: *app}, template: *pod}}
    pick: [kind]
  - merge: /apis/apps/v1/namespaces/$NS/daemonsets/d/status
    body: {status: {desiredNumberScheduled: 5, currentNumberScheduled: 4, numberReady: 3, updatedNumberScheduled: 2, numberAvailable: 1}}
    pick: [kind]
  - get: /apis/apps/v1/namespaces/$NS/daemonsets/d
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5, rows.*.cells.6, rows.*.cells.8, rows.*.cells.9, rows.*.cells.10]
  - {get: /apis/apps/v1/namespaces/$NS/daemonsets/d, headers: *table, pick: *columns}
  - post: /apis/apps/v1/namespaces/$NS/controllerrevisions
    body: {metadata: {name: c, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: d, uid: u, controller: true}]}, revision: 7, data: {a: 1}}
    pick: [kind]
  - get: /apis/apps/v1/namespaces/$NS/controllerrevisions/c
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2]
  - {get: /apis/apps/v1/namespaces/$NS/controllerrevisions/c, headers: *table, pick: *columns}
  - post: /api/v1/namespaces/$NS/podtemplates
    body: {metadata: {name: t}, template: *pod}
    pick: [kind]
  - get: /api/v1/namespaces/$NS/podtemplates/t
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3]
  - {get: /api/v1/namespaces/$NS/podtemplates/t, headers: *table, pick: *columns}
  - post: /apis/policy/v1/namespaces/$NS/poddisruptionbudgets
    body: {metadata: {name: b}, spec: {maxUnavailable: 10%}}
    pick: [kind]
  - get: /apis/policy/v1/namespaces/$NS/poddisruptionbudgets/b
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3]
  - {get: /apis/policy/v1/namespaces/$NS/poddisruptionbudgets/b, headers: *table, pick: *columns}
---
name: jobs
about: Jobs show their stage, completions and duration, and cron jobs their schedule.
steps:
  - post: /apis/batch/v1/namespaces/$NS/jobs
    body: {metadata: {name: a}, spec: {parallelism: 3, template: &pod {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
    pick: [kind]
  - post: /apis/batch/v1/namespaces/$NS/jobs
    body: {metadata: {name: b}, spec: {completions: 2, template: *pod}}
    pick: [kind]
  - merge: /apis/batch/v1/namespaces/$NS/jobs/b/status
    body: {status: {succeeded: 2, startTime: "2025-01-01T00:00:00Z", completionTime: "2025-01-01T03:07:09Z", conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}}
    pick: [kind]
  - post: /apis/batch/v1/namespaces/$NS/jobs
    body: {metadata: {name: c}, spec: {suspend: true, template: *pod}}
    pick: [kind]
  - merge: /apis/batch/v1/namespaces/$NS/jobs/c/status
    body: {status: {conditions: [{type: Suspended, status: "True"}]}}
    pick: [kind]
  - get: /apis/batch/v1/namespaces/$NS/jobs
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.5, rows.*.cells.6]
  - {get: /apis/batch/v1/namespaces/$NS/jobs, headers: *table, pick: &columns [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.format, columnDefinitions.*.priority]}
  - post: /apis/batch/v1/namespaces/$NS/cronjobs
    body: {metadata: {name: c}, spec: {schedule: "*/5 * * * *", timeZone: Etc/UTC, jobTemplate: {spec: {template: *pod}}}}
    pick: [kind]
  - get: /apis/batch/v1/namespaces/$NS/cronjobs/c
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5, rows.*.cells.7, rows.*.cells.8, rows.*.cells.9]
  - {get: /apis/batch/v1/namespaces/$NS/cronjobs/c, headers: *table, pick: *columns}
---
name: autoscalers
about: An autoscaler shows its first two metrics beside their targets, in either version.
steps:
  - post: /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers
    body: {metadata: {name: a}, spec: {scaleTargetRef: &web {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}}
    pick: [kind]
  - merge: /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers/a/status
    body: {status: {currentReplicas: 2, desiredReplicas: 2, currentMetrics: [{type: Resource, resource: {name: cpu, current: {averageUtilization: 41, averageValue: 10m}}}]}}
    pick: [kind]
  - post: /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers
    body: {metadata: {name: b}, spec: {scaleTargetRef: *web, minReplicas: 2, maxReplicas: 9, metrics: [{type: External, external: {metric: &m {name: m}, target: &average {type: AverageValue, averageValue: 5}}}, {type: Pods, pods: {metric: *m, target: *average}}, {type: Pods, pods: {metric: *m, target: *average}}]}}
    pick: [kind]
  - post: /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers
    body: {metadata: {name: c}, spec: {scaleTargetRef: *web, maxReplicas: 9, metrics: [{type: Object, object: {describedObject: *web, metric: *m, target: {type: Value, value: 2k}}}, {type: ContainerResource, containerResource: {name: memory, container: a, target: *average}}]}}
    pick: [kind]
  - get: /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5]
  - {get: /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers, headers: *table, pick: &columns [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.format, columnDefinitions.*.priority]}
  - get: /apis/autoscaling/v1/namespaces/$NS/horizontalpodautoscalers
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5]
  - {get: /apis/autoscaling/v1/namespaces/$NS/horizontalpodautoscalers, headers: *table, pick: *columns}
---
name: networking
about: Services, endpoints and ingresses show their addresses, and cut long lists short.
steps:
  - post: /api/v1/namespaces/$NS/services
    body: {metadata: {name: a}, spec: {type: ExternalName, externalName: db.example.com}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/services
    body: {metadata: {name: b}, spec: &balanced {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/services
    body: {metadata: {name: c}, spec: {<<: *balanced, externalIPs: [192.0.2.1]}}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/services/c/status
    body: {status: &points {loadBalancer: {ingress: [{hostname: lb.example.com}, {ip: 192.0.2.9}]}}}
    pick: [kind]
  - get: /api/v1/namespaces/$NS/services
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.3, rows.*.cells.4, rows.*.cells.6]
  - {get: /api/v1/namespaces/$NS/services, headers: *table, pick: &columns [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.format, columnDefinitions.*.priority]}
  - post: /api/v1/namespaces/$NS/endpoints
    body: {metadata: {name: a}}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/endpoints
    body: {metadata: {name: b}, subsets: [{addresses: [{ip: 192.0.2.1}, {ip: "2001:db8::1"}], ports: [{name: a, port: 80}, {name: b, port: 81}]}]}
    pick: [kind]
  - post: /api/v1/namespaces/$NS/endpoints
    body: {metadata: {name: c}, subsets: [{addresses: [{ip: 192.0.2.1}]}]}
    pick: [kind]
  - get: /api/v1/namespaces/$NS/endpoints
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1]
  - {get: /api/v1/namespaces/$NS/endpoints, headers: *table, pick: *columns}
  - post: /apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices
    body: {metadata: {name: e}, addressType: IPv4, ports: [{name: a, port: 80}, {name: b}], endpoints: [{addresses: [192.0.2.1, 192.0.2.2]}, {addresses: [192.0.2.3, 192.0.2.4, 192.0.2.5]}]}
    pick: [kind]
  - get: /apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices/e
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3]
  - {get: /apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices/e, headers: *table, pick: *columns}
  - post: /apis/networking.k8s.io/v1/namespaces/$NS/ingresses
    body: {metadata: {name: a}, spec: {defaultBackend: {service: {name: s, port: {number: 80}}}}}
    pick: [kind]
  - post: /apis/networking.k8s.io/v1/namespaces/$NS/ingresses
    body: {metadata: {name: b}, spec: {ingressClassName: edge, tls: [{secretName: s}], rules: [{host: a.example}, {}, {host: b.example}, {host: c.example}, {host: d.example}]}}
    pick: [kind]
  - merge: /apis/networking.k8s.io/v1/namespaces/$NS/ingresses/b/status
    body: {status: *points}
    pick: [kind]
  - get: /apis/networking.k8s.io/v1/namespaces/$NS/ingresses
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4]
  - {get: /apis/networking.k8s.io/v1/namespaces/$NS/ingresses, headers: *table, pick: *columns}
  - post: /apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies
    body: {metadata: {name: n}, spec: {podSelector: {matchLabels: {app: a}}}}
    pick: [kind]
  - get: /apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies/n
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1]
  - {get: /apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies/n, headers: *table, pick: *columns}
  - post: /apis/networking.k8s.io/v1/ingressclasses
    body: {metadata: {name: $NS}, spec: {controller: example.com/edge, parameters: {apiGroup: example.com, kind: Settings, name: main}}}
    pick: [kind]
  - get: /apis/networking.k8s.io/v1/ingressclasses/$NS
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2]
  - {get: /apis/networking.k8s.io/v1/ingressclasses/$NS, headers: *table, pick: *columns}
---
name: nodes-and-storage
about: Nodes, volumes, claims and the storage kinds show their state.
steps:
  - post: /api/v1/nodes
    body: {metadata: {name: $NS, labels: {node-role.kubernetes.io/worker: "", kubernetes.io/role: edge}}, spec: {unschedulable: true}}
    pick: [kind]
  - merge: /api/v1/nodes/$NS/status
    body: {status: {conditions: [{type: Ready, status: Unknown}], addresses: [{type: InternalIP, address: 192.0.2.1}], nodeInfo: {kubeletVersion: v1.34.3, osImage: Linux}}}
    pick: [kind]
  - get: /api/v1/nodes/$NS
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.4, rows.*.cells.5, rows.*.cells.6, rows.*.cells.7, rows.*.cells.8, rows.*.cells.9]
  - {get: /api/v1/nodes/$NS, headers: *table, pick: &columns [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.format, columnDefinitions.*.priority]}
  - post: /api/v1/persistentvolumes
    body: {metadata: {name: $NS}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany, ReadWriteOnce], hostPath: {path: /d}, storageClassName: slow, claimRef: {namespace: $NS, name: c}}}
    pick: [kind]
  - get: /api/v1/persistentvolumes/$NS
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5, rows.*.cells.6, rows.*.cells.7, rows.*.cells.8, rows.*.cells.10]
  - {get: /api/v1/persistentvolumes/$NS, headers: *table, pick: *columns}
  - post: /api/v1/namespaces/$NS/persistentvolumeclaims
    body: {metadata: {name: c}, spec: {volumeName: $NS, storageClassName: slow, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/persistentvolumeclaims/c/status
    body: {status: {phase: Bound, accessModes: [ReadOnlyMany], capacity: {storage: 2Gi}}}
    pick: [kind]
  - get: /api/v1/namespaces/$NS/persistentvolumeclaims/c
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5, rows.*.cells.6, rows.*.cells.8]
  - {get: /api/v1/namespaces/$NS/persistentvolumeclaims/c, headers: *table, pick: *columns}
  - post: /apis/storage.k8s.io/v1/storageclasses
    body: {metadata: {name: $NS}, provisioner: example.com/disk, allowVolumeExpansion: true}
    pick: [kind]
  - get: /apis/storage.k8s.io/v1/storageclasses/$NS
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4]
  - {get: /apis/storage.k8s.io/v1/storageclasses/$NS, headers: *table, pick: *columns}
  - post: /apis/storage.k8s.io/v1/csidrivers
    body: {metadata: {name: $NS}, spec: {tokenRequests: [{audience: a}, {audience: b}]}}
    pick: [kind]
  - get: /apis/storage.k8s.io/v1/csidrivers/$NS
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5, rows.*.cells.6]
  - {get: /apis/storage.k8s.io/v1/csidrivers/$NS, headers: *table, pick: *columns}
  - post: /apis/storage.k8s.io/v1/volumeattachments
    body: {metadata: {name: $NS}, spec: {attacher: disk, nodeName: east, source: {persistentVolumeName: v}}}
    pick: [kind]
  - get: /apis/storage.k8s.io/v1/volumeattachments/$NS
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4]
  - {get: /apis/storage.k8s.io/v1/volumeattachments/$NS, headers: *table, pick: *columns}
---
name: events-and-policy
about: Events in both groups, bindings, quotas and other small kinds have columns of their own, and the rest a creation time.
steps:
  - post: /api/v1/namespaces/$NS/events
    body: {metadata: {name: a}, involvedObject: {kind: Pod, namespace: $NS, name: p, fieldPath: "spec.containers{c}"}, type: Warning, reason: BackOff, message: " again\n", count: 4, source: {component: kubelet, host: east}}
    pick: [kind]
  - post: /apis/events.k8s.io/v1/namespaces/$NS/events
    body: {metadata: {name: b}, regarding: {kind: Service, namespace: $NS}, type: Normal, reason: Synced, action: Sync, note: fine, eventTime: &later "2999-01-01T00:00:00.000000Z", series: {count: 6, lastObservedTime: *later}, reportingController: example.com/c, reportingInstance: c-1}
    pick: [kind]
  - get: /api/v1/namespaces/$NS/events
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5, rows.*.cells.6, rows.*.cells.7, rows.*.cells.8, rows.*.cells.9]
  - {get: /api/v1/namespaces/$NS/events, headers: *table, pick: &columns [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.format, columnDefinitions.*.priority]}
  - get: /apis/events.k8s.io/v1/namespaces/$NS/events
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5, rows.*.cells.6, rows.*.cells.7, rows.*.cells.8, rows.*.cells.9]
  - {get: /apis/events.k8s.io/v1/namespaces/$NS/events, headers: *table, pick: *columns}
  - post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings
    body: {metadata: {name: b}, roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: u}, {kind: User, name: v}, {kind: Group, name: g}, {kind: ServiceAccount, namespace: $NS, name: s}]}
    pick: [kind]
  - get: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings/b
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.3, rows.*.cells.4, rows.*.cells.5]
  - {get: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings/b, headers: *table, pick: *columns}
  - post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles
    body: {metadata: {name: r}}
    pick: [kind]
  - get: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/r
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1]
  - {get: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/r, headers: *table, pick: *columns}
  - post: /api/v1/namespaces/$NS/resourcequotas
    body: {metadata: {name: q}, spec: &quota {hard: {pods: 5, limits.cpu: 2, requests.memory: 1Gi}}}
    pick: [kind]
  - merge: /api/v1/namespaces/$NS/resourcequotas/q/status
    body: {status: {<<: *quota, used: {pods: 1}}}
    pick: [kind]
  - get: /api/v1/namespaces/$NS/resourcequotas/q
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2]
  - {get: /api/v1/namespaces/$NS/resourcequotas/q, headers: *table, pick: *columns}
  - post: /api/v1/namespaces/$NS/serviceaccounts
    body: {metadata: {name: s}, secrets: [{name: a}]}
    pick: [kind]
  - get: /api/v1/namespaces/$NS/serviceaccounts/s
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1]
  - {get: /api/v1/namespaces/$NS/serviceaccounts/s, headers: *table, pick: *columns}
  - post: /apis/coordination.k8s.io/v1/namespaces/$NS/leases
    body: {metadata: {name: l}, spec: {holderIdentity: me}}
    pick: [kind]
  - get: /apis/coordination.k8s.io/v1/namespaces/$NS/leases/l
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1]
  - {get: /apis/coordination.k8s.io/v1/namespaces/$NS/leases/l, headers: *table, pick: *columns}
  - post: /apis/scheduling.k8s.io/v1/priorityclasses
    body: {metadata: {name: $NS}, value: 12}
    pick: [kind]
  - get: /apis/scheduling.k8s.io/v1/priorityclasses/$NS
    headers: *table
    pick: [rows.*.cells.0, rows.*.cells.1, rows.*.cells.2, rows.*.cells.4]
  - {get: /apis/scheduling.k8s.io/v1/priorityclasses/$NS, headers: *table, pick: *columns}
