name: empty-texts-get-no-default
about: An optional field that is set to an empty text keeps it, and is then refused.
steps:
  - {post: /api/v1/namespaces/$NS/persistentvolumeclaims, body: {metadata: {name: a}, spec: {volumeMode: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
  - {post: /api/v1/namespaces/$NS/services, body: {metadata: {name: a}, spec: {internalTrafficPolicy: "", ports: [{port: 80, protocol: ""}]}}}
  - {post: /apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies, body: {metadata: {name: a}, spec: {ingress: [{ports: [{protocol: ""}]}]}}}
  - {post: "/apis/storage.k8s.io/v1/storageclasses?dryRun=All", body: {metadata: {name: $NS}, provisioner: a, reclaimPolicy: ""}}
  - {post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/rolebindings, body: {metadata: {name: a}, roleRef: {apiGroup: "", kind: Role, name: a}}}
---
name: shared-volume-sources
about: Pods and PersistentVolumes check the older volume sources alike.
steps:
  - post: /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: a}
      spec:
        containers: [{name: c, image: i}]
        volumes:
          - {name: a, fc: {}}
          - {name: b, fc: {targetWWNs: [a], wwids: [b]}}
          - {name: c, flocker: {}}
          - {name: d, iscsi: {targetPortal: a, iqn: a, chapAuthSession: true, initiatorName: a}}
          - {name: e, cinder: {volumeID: a, secretRef: {}}}
          - {name: f, storageos: {volumeName: A, secretRef: {}}}
          - {name: g, quobyte: {}}
          - {name: h, csi: {nodePublishSecretRef: {name: A}}}
          - {name: i, emptyDir: {}, downwardAPI: {}}
  - {post: /api/v1/persistentvolumes, body: {metadata: {name: $NS}, spec: {<<: &spec {accessModes: [ReadWriteOnce], capacity: {storage: 1}}, fc: {targetWWNs: [a], lun: 256}}}}
  - {post: /api/v1/persistentvolumes, body: {metadata: {name: $NS}, spec: {<<: *spec, flocker: {datasetName: a, datasetUUID: b}}}}
---
name: pod-status-corners
about: Users in container statuses, observed generations, and a single port with a host address.
steps:
  - {post: /api/v1/namespaces/$NS/pods, body: {metadata: {name: p}, spec: {containers: [{name: c, image: i, ports: [{containerPort: 80, hostIP: 192.0.2.1}]}]}}, pick: [kind]}
  - {merge: &status /api/v1/namespaces/$NS/pods/p/status, body: {status: {observedGeneration: -1, containerStatuses: [{name: c, user: {linux: {uid: -1, gid: 0, supplementalGroups: [-1]}}}]}}}
  - {merge: *status, body: {status: {containerStatuses: [{name: c, stopSignal: SIGTERM, state: {waiting: {reason: Pulling}}}]}}, pick: [status]}
  - {strategic: /api/v1/namespaces/$NS/pods/p/ephemeralcontainers, body: {spec: {ephemeralContainers: [{name: d, image: i, lifecycle: {}}]}}}
---
name: order-of-causes
about: Which kinds report an immutable field first, and which repeat their causes.
steps:
  - {post: /apis/apps/v1/namespaces/$NS/daemonsets, body: {metadata: {name: d}, spec: &spec {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: &pod {containers: [{name: c, image: i}]}}}}, pick: [kind]}
  - {merge: /apis/apps/v1/namespaces/$NS/daemonsets/d, body: {spec: {selector: {matchLabels: {a: c}}}}}
  - {post: /apis/apps/v1/namespaces/$NS/statefulsets, body: {metadata: {name: s}, spec: {<<: *spec, template: {metadata: {labels: {a: b, c: d e}}, spec: {<<: *pod, hostname: A}}}}}
  - {post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles, body: {metadata: {name: r}}, pick: [kind]}
  - {merge: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/r, body: {rules: [{verbs: [get]}]}}
  - {post: /apis/batch/v1/namespaces/$NS/jobs, body: {metadata: {name: j}, spec: {template: {spec: {<<: *pod, restartPolicy: Never}}}}, pick: [kind]}
  - {merge: /apis/batch/v1/namespaces/$NS/jobs/j/status, body: {status: {completedIndexes: x, failedIndexes: x}}}
  - {post: /apis/node.k8s.io/v1/runtimeclasses, body: {metadata: {name: $NS}, handler: a, scheduling: {tolerations: [{}]}}}
---
name: node-status-drops-config
about: The status of dynamic kubelet configuration is never stored.
steps:
  - {post: /api/v1/nodes, body: {metadata: {name: $NS}}, pick: [kind]}
  - {merge: /api/v1/nodes/$NS/status, body: {status: {config: {error: a}}}, pick: [status]}
  - {delete: /api/v1/nodes/$NS}
---
name: empty-lists-that-are-always-printed
about: An empty list is stored as null, but its sender owns it.
steps:
  - {post: /apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles, body: &role {metadata: {name: a}, rules: []}}
  - {put: "/apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/a?fieldManager=b", body: *role}
  - {put: "/apis/rbac.authorization.k8s.io/v1/namespaces/$NS/roles/a?fieldManager=c", body: {metadata: {name: a}}}
  - {post: /apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices, body: {metadata: {name: a}, addressType: IPv4, endpoints: [], ports: []}}
  - {merge: "/apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices/a?fieldManager=b", body: {ports: []}}
  - {apply: "/apis/discovery.k8s.io/v1/namespaces/$NS/endpointslices/b?fieldManager=b", body: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: b}, addressType: IPv4, endpoints: []}}
  - {post: /api/v1/namespaces/$NS/limitranges, body: {metadata: {name: a}, spec: {limits: []}}}
