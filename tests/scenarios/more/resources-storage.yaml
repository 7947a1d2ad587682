name: claim-mistakes
about: A claim's modes, size, class, selector and sources are each checked.
steps:
  - post: &all /api/v1/namespaces/$NS/persistentvolumeclaims
    body: {metadata: &m {name: c}, spec: {accessModes: [RW, ReadWriteOncePod, ReadWriteOnce], resources: {requests: {storage: "0"}}, storageClassName: A, volumeMode: Raw, selector: {matchLabels: {a: "b c"}}, volumeAttributesClassName: B}}
  - {post: *all, body: {metadata: *m, spec: {<<: &ok {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, dataSourceRef: {kind: Secret, name: ""}}}}
  - {post: *all, body: {metadata: *m, spec: {<<: *ok, dataSource: {kind: PersistentVolumeClaim, name: a}, dataSourceRef: {apiGroup: A, kind: K, name: b}}}}
  - {post: &dry "/api/v1/namespaces/$NS/persistentvolumeclaims?dryRun=All", body: {metadata: *m, spec: {<<: *ok, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}}}}
  - {post: *dry, body: {metadata: *m, spec: {<<: *ok, dataSource: {apiGroup: example.com, kind: K, name: a}}}, pick: &seen [spec, status]}
  - {post: *dry, body: {metadata: *m, spec: {<<: *ok, dataSourceRef: {apiGroup: example.com, kind: K, name: a}}}, pick: *seen}
  - {post: *dry, body: {metadata: *m, spec: {<<: *ok, dataSourceRef: {apiGroup: example.com, kind: K, name: a, namespace: b}}}, pick: *seen}
  - {post: *dry, body: {metadata: {name: c, annotations: {volume.beta.kubernetes.io/storage-class: a}}, spec: {<<: *ok, resources: {requests: {storage: 100m}, limits: {storage: 1.1Ki}}}, status: {phase: Bound}}, pick: *seen}
---
name: claim-resize
about: Only a bound claim of an expandable class grows, and it shrinks no further than its capacity.
steps:
  - {post: /apis/storage.k8s.io/v1/storageclasses, body: {metadata: {name: $NS}, provisioner: a}, pick: [kind]}
  - post: /api/v1/namespaces/$NS/persistentvolumeclaims
    body: {metadata: {name: c}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
    pick: &seen [spec, status]
  - {merge: &c /api/v1/namespaces/$NS/persistentvolumeclaims/c, body: {spec: {storageClassName: $NS}}, pick: *seen}
  - {merge: *c, body: {spec: {storageClassName: other}}, loose: true}
  - {merge: *c, body: {spec: {volumeMode: Block}}, loose: true}
  - {merge: *c, body: {spec: {volumeAttributesClassName: a}}, loose: true}
  - {merge: *c, body: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: a}}}}
  - {merge: &status /api/v1/namespaces/$NS/persistentvolumeclaims/c/status, body: {status: {capacity: {storage: "-1"}, allocatedResourceStatuses: {storage: Odd}, allocatedResources: {cpu: "1"}}}}
  - {merge: *status, body: {status: {phase: Bound, accessModes: [ReadWriteOnce], capacity: {storage: 2Gi}, currentVolumeAttributesClassName: a}}}
  - {merge: *c, body: &grow {spec: {resources: {requests: {storage: 4Gi}}}}}
  - {merge: &class /apis/storage.k8s.io/v1/storageclasses/$NS, body: {allowVolumeExpansion: true}, pick: [kind]}
  - settle: 1
  - {merge: *c, body: *grow, pick: *seen}
  - {merge: *c, body: {spec: {resources: {requests: {storage: 3Gi}}, volumeAttributesClassName: a}}, pick: *seen}
  - {merge: *c, body: {spec: {resources: {requests: {storage: 2Gi}}, volumeAttributesClassName: null}}}
  - {delete: *class, pick: [kind]}
---
name: volume-mistakes
about: A volume's capacity, policy, affinity and source are each checked, and retired features are warned about.
steps:
  - post: &all "/api/v1/persistentvolumes?dryRun=All"
    body: {metadata: &m {name: $NS}, spec: {accessModes: [RW], capacity: {storage: "-1", cpu: "1"}, persistentVolumeReclaimPolicy: Keep, storageClassName: A, volumeMode: Raw, nodeAffinity: {}, hostPath: {path: /a/../b, type: Dir}, nfs: {}}}
  - {post: *all, body: {metadata: *m, spec: {<<: &ok {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}, local: {path: ""}}}}
  - {post: *all, body: {metadata: *m, spec: {<<: *ok, nfs: {path: a}, volumeAttributesClassName: ""}}}
  - {post: *all, body: {metadata: *m, spec: {<<: *ok, nfs: {server: a}, nodeAffinity: {required: {}}}}}
  - {post: *all, body: {metadata: *m, spec: {<<: *ok, csi: {driver: a_b, controllerPublishSecretRef: {name: A}, nodeStageSecretRef: {}, nodeExpandSecretRef: {namespace: a.b}}}}}
  - {post: *all, body: {metadata: *m, spec: {<<: *ok, hostPath: {path: /}, persistentVolumeReclaimPolicy: Recycle}}}
  - {post: *all, body: {metadata: *m, spec: {<<: *ok, gcePersistentDisk: {}}}}
  - post: *all
    body:
      metadata: {name: $NS, annotations: {volume.beta.kubernetes.io/storage-class: a}}
      spec: {<<: *ok, capacity: {storage: 1500m}, persistentVolumeReclaimPolicy: Recycle, rbd: {monitors: [a], image: i}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: beta.kubernetes.io/os, operator: Exists}]}]}}}
---
name: volume-updates
about: A volume keeps its mode and affinity, may gain an expansion secret, and dates each change of phase.
steps:
  - post: /api/v1/persistentvolumes
    body: {metadata: {name: $NS}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: A.example.com, volumeHandle: h}}, status: {phase: Bound}}
  - {merge: &v /api/v1/persistentvolumes/$NS, body: {spec: {capacity: {storage: 2Gi}, claimRef: {name: c}, csi: {controllerExpandSecretRef: {name: a, namespace: b}}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}}, pick: [spec]}
  - {merge: *v, body: {spec: {volumeMode: Block, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: b, operator: Exists}]}]}}}}}
  - {merge: *v, body: {spec: {persistentVolumeReclaimPolicy: Keep}}}
  - {merge: &status /api/v1/persistentvolumes/$NS/status, body: {status: {phase: Bound, lastPhaseTransitionTime: "2024-05-01T10:00:00Z"}}, pick: [status]}
  - {merge: *status, body: {status: {message: m, lastPhaseTransitionTime: null}}, pick: [status]}
  - {merge: *status, body: {status: {phase: Released}}}
---
name: storage-classes
about: A StorageClass's and a VolumeAttributesClass's fields are checked and fixed.
steps:
  - post: &all /apis/storage.k8s.io/v1/storageclasses
    body: {metadata: &m {name: $NS}, provisioner: "A b", parameters: {"": a}, reclaimPolicy: Recycle, volumeBindingMode: Later, allowedTopologies: [&t {matchLabelExpressions: [{key: a, values: [b, b]}, {key: a}]}, *t]}
  - {post: *all, body: {metadata: *m, provisioner: Example.com/A, allowedTopologies: [{matchLabelExpressions: [{key: failure-domain.beta.kubernetes.io/zone, values: [a]}]}]}}
  - {merge: &c /apis/storage.k8s.io/v1/storageclasses/$NS, body: {reclaimPolicy: Retain, volumeBindingMode: WaitForFirstConsumer}}
  - {delete: *c, pick: [kind]}
  - {post: &attributes /apis/storage.k8s.io/v1/volumeattributesclasses, body: {metadata: *m}}
  - {post: *attributes, body: {metadata: *m, driverName: a, parameters: {a: b}}}
  - {merge: /apis/storage.k8s.io/v1/volumeattributesclasses/$NS, body: {driverName: b, parameters: {a: c}}}
---
name: csi-driver
about: A CSIDriver gets defaults and no generation until its spec changes, and keeps its modes.
steps:
  - post: &all /apis/storage.k8s.io/v1/csidrivers
    body: {metadata: {name: $NS}, spec: {fsGroupPolicy: Any, volumeLifecycleModes: [Short], nodeAllocatableUpdatePeriodSeconds: 1, tokenRequests: [{audience: a, expirationSeconds: 1}, {audience: a}]}}
  - {post: *all, body: {metadata: {name: A_b}}}
  - {post: *all, body: {metadata: {name: $NS}}}
  - {merge: &d /apis/storage.k8s.io/v1/csidrivers/$NS, body: {spec: {podInfoOnMount: true, fsGroupPolicy: File}}, pick: [metadata.generation]}
  - {merge: *d, body: {spec: {attachRequired: false, volumeLifecycleModes: [Ephemeral]}}}
  - {delete: *d}
---
name: csi-node-capacity-and-attachment
about: CSINodes, storage capacities and attachments are checked, and what identifies them is fixed.
steps:
  - {post: &nodes /apis/storage.k8s.io/v1/csinodes, body: {metadata: &m {name: $NS}, spec: {drivers: [{name: a_b, allocatable: {count: -1}, topologyKeys: [a, a, "b c"]}, {name: a_b, nodeID: x}]}}}
  - {post: *nodes, body: {metadata: *m, spec: {drivers: [{name: a, nodeID: x}]}}}
  - {merge: &n /apis/storage.k8s.io/v1/csinodes/$NS, body: {spec: {drivers: [{name: a, nodeID: z}]}}}
  - {merge: *n, body: {spec: {drivers: [{name: a, nodeID: x, allocatable: {count: 1}}]}}, pick: [spec, details]}
  - {merge: *n, body: {spec: {drivers: [{name: b}]}}}
  - {post: &capacities /apis/storage.k8s.io/v1/namespaces/$NS/csistoragecapacities, body: {metadata: *m, capacity: "-1"}}
  - {post: *capacities, body: {metadata: *m, storageClassName: a, capacity: 1024Mi}}
  - {merge: /apis/storage.k8s.io/v1/namespaces/$NS/csistoragecapacities/$NS, body: {storageClassName: b, nodeTopology: {matchLabels: {a: b}}}}
  - {post: &attachments /apis/storage.k8s.io/v1/volumeattachments, body: {metadata: *m}}
  - {post: *attachments, body: {metadata: *m, spec: {attacher: a_b, nodeName: a, source: {persistentVolumeName: A}}}}
  - {post: *attachments, body: {metadata: *m, spec: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}, status: {attached: true}}}
  - {merge: /apis/storage.k8s.io/v1/volumeattachments/$NS, body: {spec: {nodeName: b}}}
  - {merge: /apis/storage.k8s.io/v1/volumeattachments/$NS/status, body: {status: {attached: true, attachError: {message: m, errorCode: 3}}}, pick: [status]}
