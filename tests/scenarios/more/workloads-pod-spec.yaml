name: pod-volumes
about: Each common volume type gets its defaults and has its required fields, paths and modes checked.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: p}
      spec:
        serviceAccountName: app
        containers: &c [{name: c, image: "nginx:1"}]
        volumes:
          - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1024Mi}}
          - {name: host, hostPath: {path: /var/log, type: Directory}}
          - {name: keys, secret: {secretName: s, defaultMode: 256, items: [{key: a, path: a, mode: 256}]}}
          - {name: conf, configMap: {name: m, optional: true, items: [{key: a, path: dir/a}]}}
          - {name: data, persistentVolumeClaim: {claimName: data, readOnly: true}}
          - {name: share, nfs: {server: nfs.example.com, path: /share}}
          - {name: driver, csi: {driver: csi.example.com, nodePublishSecretRef: {name: s}}}
          - name: info
            downwardAPI:
              items:
                - {path: labels, fieldRef: {fieldPath: metadata.labels}, mode: 256}
                - {path: cpu, resourceFieldRef: {containerName: c, resource: limits.cpu, divisor: 1m}}
          - name: all
            projected:
              sources:
                - {secret: {name: s, items: [{key: a, path: a}]}}
                - {configMap: {name: m, items: [{key: b, path: b}]}}
                - {downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}
                - {serviceAccountToken: {path: token, audience: vault, expirationSeconds: 600}}
          - name: fresh
            ephemeral:
              volumeClaimTemplate:
                metadata: {labels: {a: b}}
                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    pick: [spec.volumes]
  - {post: *pods, body: {metadata: &m {name: q}, spec: {containers: *c, volumes: [{name: v, secret: {}, configMap: {}, emptyDir: {}}, {name: V_1}, {name: w}, {name: w}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: *c, volumes: [{name: v, configMap: {name: m, defaultMode: 644, items: [{key: a, path: ../a}, {path: /b}]}}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: *c, volumes: [{name: v, hostPath: {path: /a/../b, type: Folder}}, {name: w, nfs: {path: share}}]}}}
  - post: *pods
    body:
      metadata: *m
      spec:
        containers: *c
        volumes:
          - {name: v, projected: {sources: [{secret: {name: s, items: &a [{key: a, path: a}]}, configMap: {name: m, items: *a}}, {serviceAccountToken: {expirationSeconds: 60}}]}}
          - {name: w, ephemeral: {volumeClaimTemplate: {metadata: {name: mine}, spec: {}}}}
          - {name: x, persistentVolumeClaim: {claimName: q-w}}
  - {post: *pods, body: {metadata: *m, spec: {containers: *c, volumes: [{name: v, image: {reference: "data:1"}}]}}}
---
name: pod-old-volumes
about: The in-tree storage drivers get defaults, need their identifying fields, and warn where they are turned off.
steps:
  - post: /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: p}
      spec:
        containers: [{name: c, image: "nginx:1"}]
        volumes:
          - {name: a, gitRepo: {repository: "https://example.com/r.git", directory: r}}
          - {name: b, gcePersistentDisk: {pdName: d, partition: 1}}
          - {name: c, awsElasticBlockStore: {volumeID: d}}
          - {name: d, iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 1}}
          - {name: e, glusterfs: {endpoints: e, path: p}}
          - {name: f, rbd: {monitors: ["192.0.2.1:6789"], image: i}}
          - {name: g, cephfs: {monitors: ["192.0.2.1:6789"]}}
          - {name: h, cinder: {volumeID: d}}
          - {name: i, azureFile: {secretName: s, shareName: n}}
          - {name: j, azureDisk: {diskName: d, diskURI: "https://example.com/d.vhd"}}
          - {name: k, vsphereVolume: {volumePath: p}}
          - {name: l, portworxVolume: {volumeID: d}}
          - {name: m, scaleIO: {gateway: g, system: s, volumeName: v, secretRef: {name: s}}}
          - {name: o, flexVolume: {driver: example.com/d}}
          - {name: p, fc: {targetWWNs: [500a0982991b8dc5], lun: 2}}
          - {name: q, storageos: {volumeName: v}}
          - {name: r, flocker: {datasetName: d}}
    pick: [spec.volumes]
---
name: pod-mounts
about: Mounts and devices need a valid volume, a path of their own, and options that go together.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: p}
      spec:
        volumes: &v [{name: v}, {name: disk, persistentVolumeClaim: {claimName: d}}]
        containers:
          - name: c
            image: "nginx:1"
            securityContext: {privileged: true}
            volumeDevices: [{name: disk, devicePath: /dev/disk}]
            volumeMounts:
              - {name: v, mountPath: /a, subPath: a, mountPropagation: Bidirectional}
              - {name: v, mountPath: /b, subPathExpr: $(POD), readOnly: true, recursiveReadOnly: Enabled, mountPropagation: None}
    pick: [spec.containers]
  - {post: *pods, body: {metadata: &m {name: q}, spec: {volumes: *v, containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /a, subPath: /a}, {name: v, mountPath: /a, subPath: ../a, subPathExpr: b}]}]}}}
  - {post: *pods, body: {metadata: *m, spec: {volumes: *v, containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /a, mountPropagation: Bidirectional, recursiveReadOnly: IfPossible}]}]}}}
  - {post: *pods, body: {metadata: *m, spec: {volumes: *v, containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /a}], volumeDevices: [{name: v, devicePath: /a}, {name: gone, devicePath: /dev/../b}]}]}}}
  - {post: *pods, body: {metadata: *m, spec: {volumes: [{name: v, secret: {}}], containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /a}]}]}}}
---
name: pod-environment
about: Variables take one source, the downward API knows only some fields and divisors, and repeats draw a warning.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: p}
      spec:
        containers:
          - name: c
            image: "nginx:1"
            envFrom: [{prefix: APP_, configMapRef: {name: m}}, {secretRef: {name: s, optional: true}}]
            env:
              - {name: "1st odd.name", value: a}
              - {name: PATH, value: /bin}
              - {name: PATH, value: "$(PATH):/opt"}
              - {name: PATH, value: /usr}
              - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
              - {name: NOTE, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['Example.com/a']"}}}
              - {name: IPS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIPs}}}
              - {name: RAM, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
              - {name: KEY, valueFrom: {configMapKeyRef: {name: m, key: a.b}}}
    pick: [spec.containers]
  - post: *pods
    body:
      metadata: {name: q}
      spec:
        containers:
          - name: c
            image: i
            envFrom: [{}, {configMapRef: {name: My_Map}, secretRef: {}}]
            env:
              - {name: A=B}
              - {name: A, value: a, valueFrom: {secretKeyRef: {name: s, key: a/b}}}
              - {name: B, valueFrom: {}}
              - {name: C, valueFrom: {fieldRef: {fieldPath: metadata.labels}}}
              - {name: D, valueFrom: {fieldRef: {fieldPath: spec.hostname}}}
              - {name: E, valueFrom: {fieldRef: {fieldPath: "spec.nodeName['a']"}}}
              - {name: F, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1Mi}}}
              - {name: G, valueFrom: {resourceFieldRef: {resource: limits.gpu}, configMapKeyRef: {}}}
---
name: pod-probes-and-hooks
about: A probe or hook has one handler with a valid port, and only sidecars among init containers may have them.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: p}
      spec:
        initContainers: [{name: side, image: i, restartPolicy: Always, readinessProbe: {grpc: {port: 9090}}}]
        containers:
          - name: c
            image: i
            livenessProbe: {httpGet: {port: 80, scheme: HTTPS, httpHeaders: [{name: X-A, value: b}]}, terminationGracePeriodSeconds: 5, successThreshold: 1}
            readinessProbe: {exec: {command: [ready]}, successThreshold: 2, initialDelaySeconds: 1}
            startupProbe: {tcpSocket: {port: http}, failureThreshold: 30}
            lifecycle: {postStart: {httpGet: {port: 80}}, preStop: {sleep: {seconds: 5}}}
    pick: [spec.containers, spec.initContainers]
  - post: *pods
    body:
      metadata: {name: q}
      spec:
        initContainers: [{name: c, image: i, livenessProbe: {exec: {}}, lifecycle: {}}, {name: d, image: i, restartPolicy: Never}]
        containers:
          - name: c
            image: i
            restartPolicy: Always
            livenessProbe: {httpGet: {port: "8080", scheme: http, httpHeaders: [{name: a b, value: c}]}, tcpSocket: {port: 80}, successThreshold: 2}
            readinessProbe: {exec: {}, terminationGracePeriodSeconds: 0, periodSeconds: -1}
            startupProbe: {grpc: {port: 0}}
            lifecycle: {postStart: {}, preStop: {sleep: {seconds: 31}}}
---
name: pod-ports
about: Host ports must be free and match on the host's network, and ports that shadow each other draw warnings.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body: {metadata: {name: a}, spec: {hostNetwork: true, containers: [{name: c, image: i, ports: [{name: dns, containerPort: 53, protocol: UDP}, {containerPort: 53, hostPort: 53}]}]}}
    pick: &ports [spec.containers.*.ports]
  - post: *pods
    body:
      metadata: {name: b}
      spec:
        initContainers: [{name: i, image: i, ports: [{name: http, containerPort: 80}]}]
        containers:
          - {name: c, image: i, ports: [{name: http, containerPort: 80}, {containerPort: 81, hostIP: 192.0.2.1}, {containerPort: 82, hostPort: 82}]}
          - {name: d, image: i, ports: [{containerPort: 80, hostPort: 8080}, {containerPort: 82, hostPort: 82, hostIP: 192.0.2.1}]}
    pick: *ports
  - {post: *pods, body: {metadata: &m {name: q}, spec: {hostNetwork: true, containers: [{name: c, image: i, ports: [{containerPort: 80, hostPort: 81}]}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: [{name: c, image: i, ports: &p [{containerPort: 80, hostPort: 80}]}, {name: d, image: i, ports: *p}]}}}
  - {post: *pods, body: {metadata: *m, spec: {initContainers: [{name: a, image: i}, {name: b, image: i, ports: [&o {containerPort: 1, hostPort: 1}, *o]}], containers: [{name: c, image: i}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: [{name: c, image: i, ports: [{name: a, containerPort: 1}, {name: a}, {name: -A--, containerPort: 2, protocol: tcp}]}]}}}
---
name: pod-resources
about: Extended resources and huge pages need equal whole limits, names are checked, and fractions of a byte draw a warning.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: a}
      spec:
        resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
        containers:
          - name: c
            image: i
            resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
            resources:
              claims: [{name: gpu, request: first}]
              limits: {example.com/gpu: 1, hugepages-2Mi: 4Mi, memory: 100m, cpu: 1}
              requests: {cpu: 0.0001, ephemeral-storage: 1G}
    pick: [spec.containers, status]
  - {post: *pods, body: {metadata: &m {name: q}, spec: {containers: [{name: c, image: i, resources: {requests: {example.com/gpu: 500m}}}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: [{name: c, image: i, resources: {requests: {example.com/gpu: 1}, limits: {example.com/gpu: 2}}}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: [{name: c, image: i, resources: {limits: {gpu: 1}}}, {name: d, image: i, resources: {requests: {storage: -1}}}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: [{name: c, image: i, resources: {limits: {hugepages-2Mi: 3Mi}, claims: [{name: gone}]}}]}}}
  - {post: *pods, body: {metadata: *m, spec: {restartPolicy: Never, containers: [{name: c, image: i, resizePolicy: [{resourceName: disk, restartPolicy: RestartContainer}]}]}}}
  - {post: *pods, body: {metadata: *m, spec: {resourceClaims: [{name: a}, {name: a, resourceClaimName: B}], containers: [{name: c, image: i}]}}}
---
name: pod-level-resources
about: A pod's own resources default from its containers' totals, must cover them, and decide its QoS class.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: a}
      spec:
        resources: {limits: {cpu: 2, memory: 1Gi}}
        initContainers: [{name: s, image: i, restartPolicy: Always, resources: {requests: {cpu: 100m}}}, {name: i, image: i, resources: {requests: {cpu: 900m}}}]
        containers: &c [{name: c, image: i, resources: {limits: {cpu: 500m}}}]
    pick: &seen [spec.resources, status]
  - {post: *pods, body: {metadata: {name: b}, spec: {resources: {limits: {cpu: 1, memory: 1Gi}}, containers: [{name: c, image: i}]}}, pick: *seen}
  - {post: *pods, body: {metadata: &m {name: q}, spec: {resources: {requests: {cpu: 100m}}, containers: *c}}}
  - {post: *pods, body: {metadata: *m, spec: {resources: {limits: {cpu: 100m}}, containers: *c}}}
  - {post: *pods, body: {metadata: *m, spec: {resources: {requests: {ephemeral-storage: 1Gi}}, containers: *c}}}
---
name: pod-security-contexts
about: Ids, profiles, sysctls and privileges are checked in both the pod's context and the containers'.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: a}
      spec:
        shareProcessNamespace: true
        hostUsers: false
        securityContext:
          runAsUser: 1000
          runAsGroup: 1000
          fsGroup: 2000
          fsGroupChangePolicy: OnRootMismatch
          supplementalGroups: [3000]
          supplementalGroupsPolicy: Strict
          seLinuxChangePolicy: Recursive
          sysctls: [{name: net.core.somaxconn, value: "1024"}]
          seccompProfile: {type: Localhost, localhostProfile: audit.json}
          appArmorProfile: {type: Localhost, localhostProfile: strict}
        containers:
          - {name: c, image: i, securityContext: {runAsUser: 1, procMount: Unmasked, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}
    pick: [spec.securityContext]
  - post: *pods
    body:
      metadata: &m {name: q}
      spec:
        hostPID: true
        hostNetwork: true
        shareProcessNamespace: true
        securityContext: {runAsUser: -1, sysctls: [{name: net.a, value: "1"}, {name: Net, value: "1"}], seccompProfile: {type: Localhost}, appArmorProfile: {}}
        containers: &c [{name: c, image: i}]
  - {post: *pods, body: {metadata: *m, spec: {containers: [{name: c, image: i, securityContext: {privileged: true, allowPrivilegeEscalation: false, capabilities: {add: [CAP_SYS_ADMIN]}}}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: [{name: c, image: i, securityContext: {procMount: Unmasked, seccompProfile: {type: Unconfined, localhostProfile: a}}}]}}}
  - {post: *pods, body: {metadata: *m, spec: {hostUsers: false, hostNetwork: true, hostPID: true, hostIPC: true, containers: *c}}}
---
name: pod-operating-system
about: A Windows pod has no Linux settings and the other way round, and host processes need the host's network.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: a}
      spec:
        os: {name: windows}
        hostNetwork: true
        securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM', gmsaCredentialSpecName: web}}
        containers: &c [{name: c, image: i}]
    pick: [spec.os]
  - post: *pods
    body: {metadata: &m {name: q}, spec: {os: {name: windows}, hostPID: true, securityContext: {runAsUser: 1, fsGroup: 1}, containers: [{name: c, image: i, securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}}]}}
  - {post: *pods, body: {metadata: *m, spec: {os: {name: linux}, securityContext: {windowsOptions: {}}, containers: *c}}}
  - {post: *pods, body: {metadata: *m, spec: {os: {name: plan9}, containers: *c}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: [{name: c, image: i, securityContext: {windowsOptions: {hostProcess: true}}}, {name: d, image: i}]}}}
---
name: pod-affinity
about: Affinity terms are checked, old node labels and missing selectors draw warnings, and label keys join the selector.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: a, labels: {app: a, hash: "1", tenant: t}}
      spec:
        containers: &c [{name: c, image: i}]
        nodeSelector: {beta.kubernetes.io/os: linux}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions: [{key: beta.kubernetes.io/arch, operator: In, values: [arm64]}, {key: cores, operator: Gt, values: ["4"]}]
                  matchFields: [{key: metadata.name, operator: NotIn, values: [east]}]
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 1, preference: {matchExpressions: [{key: node-role.kubernetes.io/master, operator: DoesNotExist}, {key: a, operator: In, values: [b]}]}}
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {topologyKey: zone, labelSelector: {matchLabels: {app: a}}, matchLabelKeys: [hash], mismatchLabelKeys: [tenant], namespaces: [default], namespaceSelector: {}}
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: failure-domain.beta.kubernetes.io/zone}}]
    pick: [spec.affinity]
  - post: *pods
    body:
      metadata: &m {name: q, labels: {app: a}}
      spec:
        containers: *c
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}
            preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: a, operator: Equals}, {key: b, operator: In}], matchFields: [{key: spec.id, operator: In}]}}]
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {labelSelector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}, namespaces: [A]}
              - {topologyKey: zone, matchLabelKeys: [a]}
              - {topologyKey: zone, labelSelector: {matchLabels: {app: a}}, matchLabelKeys: [app]}
---
name: pod-tolerations-and-spread
about: Tolerations and spread constraints are checked, and a constraint's label keys join its selector.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: a, labels: {app: a, hash: "1"}}
      spec:
        containers: &c [{name: c, image: i}]
        tolerations: [{key: a, value: b, operator: Equal, effect: NoSchedule}, {operator: Exists, effect: NoExecute, tolerationSeconds: 5}]
        topologySpreadConstraints:
          - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {app: a}}, matchLabelKeys: [hash]}
          - {maxSkew: 2, topologyKey: failure-domain.beta.kubernetes.io/region, whenUnsatisfiable: ScheduleAnyway}
    pick: [spec.tolerations, spec.topologySpreadConstraints]
  - {post: *pods, body: {metadata: &m {name: q}, spec: {containers: *c, tolerations: [{value: a}, {key: a, operator: Exists, value: b}, {key: a, operator: In, effect: Evict, tolerationSeconds: 1}, {key: a, value: b c}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: *c, topologySpreadConstraints: [{}, &s {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, minDomains: 0}, *s]}}}
---
name: pod-dns-and-names
about: DNS settings, host aliases and the names of other objects are checked, and repeats and odd spellings draw warnings.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: a.b}
      spec:
        containers: &c [{name: c, image: i}]
        hostname: a
        subdomain: b
        serviceAccount: old
        activeDeadlineSeconds: 10
        terminationGracePeriodSeconds: -5
        dnsPolicy: None
        dnsConfig: {nameservers: [192.0.2.01], searches: [_tcp.example.com., .], options: [{name: ndots, value: "2"}]}
        hostAliases: [{ip: 192.0.2.1, hostnames: [a.example.com]}, {ip: 192.0.2.1}]
        imagePullSecrets: [{name: s}, {name: s}, {}]
        readinessGates: [{conditionType: example.com/ready}]
    pick: [spec]
  - {post: *pods, body: {metadata: &m {name: q}, spec: {containers: *c, dnsPolicy: None}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: *c, dnsPolicy: Cluster, dnsConfig: {nameservers: [a, 192.0.2.1, 192.0.2.2, 192.0.2.3], searches: [A], options: [{}]}}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: *c, hostname: a.b, serviceAccountName: A, nodeName: B, activeDeadlineSeconds: 0, hostAliases: [{ip: db, hostnames: [C]}]}}}
  - {post: *pods, body: {metadata: *m, spec: {containers: [{name: c, image: " i", imagePullPolicy: always, terminationMessagePolicy: Log}], ephemeralContainers: [{name: d, image: i}]}}}
---
name: pod-image-references
about: Only a well-formed image reference that means the latest tag is always pulled.
steps:
  - post: /api/v1/namespaces/$NS/pods
    body:
      metadata: {name: p}
      spec:
        containers:
          - {name: a, image: "example.com:5000/app"}
          - {name: b, image: MyApp}
          - {name: c, image: "<image>"}
          - {name: d, image: "Example.com/my_app:latest"}
          - {name: e, image: "app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
          - {name: f, image: "app:latest@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
          - {name: g, image: "app:latest@sha256:01"}
          - {name: h, image: "REGISTRY/app"}
          - {name: i, image: "team/App"}
          - {name: j, image: "app:"}
          - {name: k, image: "my--app__x"}
    pick: [spec.containers.*.imagePullPolicy]
---
name: pod-annotations
about: Old seccomp and AppArmor annotations are checked, warned about, copied to fields and kept from changing.
steps:
  - post: &pods /api/v1/namespaces/$NS/pods
    body:
      metadata:
        name: p
        annotations:
          container.apparmor.security.beta.kubernetes.io/c: localhost/strict
          container.seccomp.security.alpha.kubernetes.io/c: runtime/default
          seccomp.security.alpha.kubernetes.io/pod: docker/default
          scheduler.alpha.kubernetes.io/critical-pod: ""
          controller.kubernetes.io/pod-deletion-cost: "-5"
      spec: {containers: &c [{name: c, image: i}]}
    pick: [spec.containers]
  - {merge: &p /api/v1/namespaces/$NS/pods/p, body: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/c: unconfined}}}}
  - {merge: *p, body: {metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "+5"}}}}
  - {post: *pods, body: {metadata: {name: q, annotations: {container.apparmor.security.beta.kubernetes.io/gone: strict}}, spec: {containers: *c}}}
  - {post: *pods, body: {metadata: {name: q, annotations: {seccomp.security.alpha.kubernetes.io/pod: unconfined}}, spec: {securityContext: {seccompProfile: {type: RuntimeDefault}}, containers: *c}}}
  - {post: *pods, body: {metadata: {name: q, annotations: {kubernetes.io/config.mirror: a}}, spec: {containers: *c}}}
---
name: template-warnings-and-gated-fields
about: A template warns about overlapping files only when its generation moves, and loses the fields of features that are off.
steps:
  - post: /api/v1/namespaces/$NS/podtemplates
    body:
      metadata: {name: t}
      template:
        metadata: {labels: {a: b}, annotations: {container.apparmor.security.beta.kubernetes.io/c: runtime/default}}
        spec:
          hostnameOverride: a
          hostNetwork: true
          terminationGracePeriodSeconds: -1
          containers: [{name: c, image: " i", ports: [{containerPort: 80}], lifecycle: {stopSignal: SIGUSR1}, restartPolicyRules: [{action: Restart}]}]
          volumes:
            - {name: a, configMap: {name: m, items: [{key: a, path: dir}, {key: b, path: dir/b}]}}
            - {name: b, secret: {secretName: s, items: [{key: a, path: a}, {key: b, path: a}]}}
            - {name: c, projected: {sources: [{secret: {name: s, items: [{key: a, path: dir/}]}}, {}, {serviceAccountToken: {path: dir/token}}, {clusterTrustBundle: {path: ca}}]}}
            - {name: d, projected: {sources: [{secret: {name: s, items: [{key: a, path: a}]}}, {configMap: {name: m}}]}}
  - {merge: &t /api/v1/namespaces/$NS/podtemplates/t, body: {metadata: {labels: {a: b}}}, pick: &seen [metadata.generation]}
  - {merge: *t, body: {template: {spec: {volumes: null}}}, pick: *seen}
  - {merge: *t, body: {template: {metadata: {labels: {a: b c}}, spec: {ephemeralContainers: [{name: d, image: i}]}}}}
  - {delete: *t, pick: [kind]}
