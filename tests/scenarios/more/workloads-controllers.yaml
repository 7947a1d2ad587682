name: deployment-rules
about: A Deployment's selector, strategy and deadlines are checked, and its status counts must add up.
steps:
  - post: &all /apis/apps/v1/namespaces/$NS/deployments
    body:
      metadata: {name: d.e}
      spec: &spec
        minReadySeconds: 5
        progressDeadlineSeconds: 60
        revisionHistoryLimit: 0
        strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 200%, maxUnavailable: 0}}
        selector: {matchExpressions: [{key: app, operator: In, values: [a]}]}
        template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: i, env: [{name: A}, {name: A}]}]}}
    pick: &seen [metadata.generation, metadata.labels, status]
  - {merge: &d /apis/apps/v1/namespaces/$NS/deployments/d.e, body: {spec: {replicas: 2}}, pick: *seen}
  - {merge: /apis/apps/v1/namespaces/$NS/deployments/d.e/scale, body: {spec: {replicas: 3}}, pick: [spec, status]}
  - {merge: *d, body: {spec: {strategy: {rollingUpdate: {maxSurge: 0%}}}}}
  - {merge: *d, body: {spec: {strategy: {rollingUpdate: {maxSurge: "1", maxUnavailable: 101%}}}}}
  - {merge: *d, body: {spec: {strategy: {type: Canary}}}}
  - {merge: *d, body: {spec: {minReadySeconds: 60, template: {spec: {activeDeadlineSeconds: 5}}}}}
  - {merge: *d, body: {metadata: {labels: {a: b c}}}}
  - {post: *all, body: {metadata: {name: e}, spec: {<<: *spec, selector: {}}}}
  - {post: *all, body: {metadata: {name: e}, spec: {<<: *spec, selector: {matchExpressions: [{key: app, operator: Is}]}}}}
  - {merge: &s /apis/apps/v1/namespaces/$NS/deployments/d.e/status, body: {status: {readyReplicas: 1, availableReplicas: 2, updatedReplicas: 1}}}
  - {merge: *s, body: {metadata: {labels: {a: b}}, status: {replicas: 2, readyReplicas: 1, collisionCount: 1, terminatingReplicas: 1}}, pick: [metadata, status]}
  - {merge: *s, body: {status: {collisionCount: null, observedGeneration: -1}}}
---
name: replicaset-rules
about: A ReplicaSet's template and status are checked, and it can be selected by its replica count.
steps:
  - post: /apis/apps/v1/namespaces/$NS/replicasets
    body: {metadata: {name: r}, spec: {minReadySeconds: 1, selector: {matchLabels: &app {app: a}}, template: {metadata: {labels: *app}, spec: {containers: [{name: c, image: i}]}}}}
    pick: [status]
  - {merge: &r /apis/apps/v1/namespaces/$NS/replicasets/r, body: {spec: {replicas: -1, template: {spec: {restartPolicy: OnFailure, containers: [{name: C}]}}}}}
  - {merge: *r, body: {metadata: {labels: {a: b c}}}}
  - {merge: &s /apis/apps/v1/namespaces/$NS/replicasets/r/status, body: {status: {fullyLabeledReplicas: 1, availableReplicas: 1}}}
  - {merge: *s, body: {status: {replicas: 2, readyReplicas: 1}}, pick: [status]}
  - {get: "/apis/apps/v1/namespaces/$NS/replicasets?fieldSelector=status.replicas=2", pick: [items.*.metadata.name, message]}
---
name: replication-controller
about: A ReplicationController takes its selector and labels from its template, scales, and orphans its pods by default.
steps:
  - post: &all /api/v1/namespaces/$NS/replicationcontrollers
    body: {metadata: {name: r}, spec: {minReadySeconds: 1, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: i}]}}}}
  - {post: *all, body: {metadata: {name: q}, spec: {replicas: -1}}}
  - {merge: &r /api/v1/namespaces/$NS/replicationcontrollers/r, body: {spec: {selector: {app: b}}}}
  - {merge: *r, body: {spec: {selector: {app: b}, template: {metadata: {labels: {app: b}}}}}, pick: [metadata.generation]}
  - {merge: *r, body: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: C}]}}}}}
  - {merge: *r, body: {metadata: {labels: {a: b c}}}}
  - {merge: /api/v1/namespaces/$NS/replicationcontrollers/r/scale, body: {spec: {replicas: 2}}}
  - {merge: /api/v1/namespaces/$NS/replicationcontrollers/r/status, body: {status: {replicas: 1, readyReplicas: 2}}}
  - {get: "/api/v1/namespaces/$NS/replicationcontrollers?fieldSelector=status.replicas=0", pick: [items.*.metadata.name]}
  - {delete: *r, pick: [kind, metadata]}
---
name: statefulset-rules
about: A StatefulSet's policies, claims and pod spec are checked, with each claim standing for a volume.
steps:
  - post: &all /apis/apps/v1/namespaces/$NS/statefulsets
    body:
      metadata: {name: s}
      spec: &spec
        serviceName: db
        podManagementPolicy: Parallel
        ordinals: {start: 1}
        revisionHistoryLimit: -1
        updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1, maxUnavailable: 2}}
        persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
        selector: {matchLabels: &app {app: a}}
        template: {metadata: {labels: *app}, spec: {volumes: [{name: conf, configMap: {name: m}}], containers: [{name: c, image: i, volumeMounts: [{name: data, mountPath: /data}]}]}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100m}}}}]
  - {merge: &s /apis/apps/v1/namespaces/$NS/statefulsets/s, body: {spec: {updateStrategy: {type: OnDelete}}}}
  - {merge: *s, body: {spec: {updateStrategy: {rollingUpdate: null}, minReadySeconds: 5, ordinals: null}}, pick: [metadata.generation, spec.updateStrategy]}
  - {merge: *s, body: {spec: {podManagementPolicy: Serial, persistentVolumeClaimRetentionPolicy: {whenScaled: Keep}}}}
  - {merge: *s, body: {spec: {template: {spec: {volumes: [{name: conf, configMap: {}}], containers: [{name: c, volumeMounts: [{name: gone, mountPath: /a}]}]}}}}}
  - {merge: *s, body: {metadata: {labels: {a: b c}}}}
  - {post: *all, body: {metadata: {name: a.b}, spec: {<<: *spec, serviceName: DB, volumeClaimTemplates: [{metadata: {name: data}}]}}}
  - {merge: &t /apis/apps/v1/namespaces/$NS/statefulsets/s/status, body: {status: {readyReplicas: 1, currentReplicas: 1, availableReplicas: 2}}}
  - {merge: *t, body: {status: {replicas: 1, readyReplicas: 1, collisionCount: 0}}, pick: [status]}
---
name: daemonset-rules
about: A DaemonSet surges or goes unavailable but not both, and its template counter is the server's.
steps:
  - post: &all /apis/apps/v1/namespaces/$NS/daemonsets
    body:
      metadata: {name: d, annotations: {deprecated.daemonset.template.generation: "7"}}
      spec:
        updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}
        selector: {matchLabels: &app {app: a}}
        template: &t {metadata: {labels: *app}, spec: {containers: [{name: c, image: i}]}}
    pick: &seen [metadata, spec.updateStrategy]
  - {merge: &d /apis/apps/v1/namespaces/$NS/daemonsets/d, body: {metadata: {annotations: null}}, pick: *seen}
  - {merge: *d, body: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 1}}}}}
  - {merge: *d, body: {spec: {updateStrategy: {rollingUpdate: {maxSurge: 0}}, revisionHistoryLimit: -1}}}
  - {merge: *d, body: {spec: {updateStrategy: {type: OnDelete}, template: {spec: {hostname: a}}}}, pick: *seen}
  - {merge: *d, body: {metadata: {labels: {a: b c}}}}
  - {post: *all, body: {metadata: {name: e}, spec: {template: *t, updateStrategy: {type: Recreate}}}}
  - {apply: &a "/apis/apps/v1/namespaces/$NS/daemonsets/f?fieldManager=a", body: &f {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: f}, spec: {selector: {matchLabels: *app}, template: *t}}, pick: *seen}
  - {apply: *a, body: *f, pick: *seen}
  - {merge: &s /apis/apps/v1/namespaces/$NS/daemonsets/d/status, body: {status: {numberReady: -1}}}
  - {put: *s, body: {metadata: {name: d}, status: {numberReady: 3}}, pick: [metadata, status]}
---
name: controller-revision
about: A ControllerRevision needs data, which never changes, while its number may.
steps:
  - {post: &all /apis/apps/v1/namespaces/$NS/controllerrevisions, raw: '{"metadata":{"name":"r"},"revision":1,"data":{"spec":{"a":1}}}'}
  - {merge: &r /apis/apps/v1/namespaces/$NS/controllerrevisions/r, body: {revision: 2}}
  - {merge: *r, body: {data: {spec: {a: 2}}}}
  - {merge: *r, body: {revision: -1, metadata: {labels: {a: b c}}}}
  - {post: *all, body: {metadata: {name: q}, revision: -1}}
  - {delete: *r}
---
name: job-selectors
about: A Job's labels come from its template, its selector is generated unless it says otherwise, and both stay fixed.
steps:
  - post: &all /apis/batch/v1/namespaces/$NS/jobs
    body: {metadata: {name: a}, spec: {parallelism: 2, template: &t {metadata: {labels: &app {app: a}}, spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}
  - {post: *all, body: {metadata: {name: b, labels: *app}, spec: {template: *t}}, pick: &seen [metadata.labels, spec.selector, spec.template.metadata]}
  - {post: *all, body: {metadata: {name: c}, spec: {manualSelector: true, selector: {matchLabels: *app}, template: *t}}, pick: *seen}
  - {post: *all, body: {metadata: &m {name: q}, spec: {selector: {matchLabels: *app}, template: *t}}}
  - {post: *all, body: {metadata: *m, spec: {manualSelector: true, template: *t}}}
  - {post: *all, body: {metadata: {name: r}, spec: {template: {<<: *t, metadata: {labels: {job-name: other}}}}}}
  - {post: *all, body: {metadata: {name: a-name-that-is-one-character-longer-than-a-label-value-is-let-be}, spec: {template: *t}}}
  - {merge: &a /apis/batch/v1/namespaces/$NS/jobs/a, body: {spec: {backoffLimit: -1, managedBy: example.com/queue}}}
  - {merge: *a, body: {metadata: {labels: null}}, pick: [metadata]}
  - {merge: *a, body: {metadata: {labels: {a: b c}}}}
  - {apply: &p "/apis/batch/v1/namespaces/$NS/jobs/d?fieldManager=a", body: &d {apiVersion: batch/v1, kind: Job, metadata: {name: d}, spec: {template: *t}}, pick: [metadata]}
  - {apply: *p, body: *d, pick: [metadata]}
  - {delete: /apis/batch/v1/namespaces/$NS/jobs, pick: [kind]}
---
name: job-policies
about: An indexed Job's failure and success policies are checked, and its completions change only with its parallelism.
steps:
  - post: &all /apis/batch/v1/namespaces/$NS/jobs
    body:
      metadata: {name: j}
      spec:
        completionMode: Indexed
        completions: 5
        parallelism: 5
        backoffLimitPerIndex: 1
        maxFailedIndexes: 2
        ttlSecondsAfterFinished: 0
        activeDeadlineSeconds: 60
        managedBy: example.com/queue
        successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]}
        podFailurePolicy:
          rules:
            - {action: FailIndex, onExitCodes: {containerName: c, operator: In, values: [1, 42]}}
            - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
        template: &t {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}
    pick: [spec]
  - {merge: &j /apis/batch/v1/namespaces/$NS/jobs/j, body: {spec: {completions: 6}}}
  - {merge: *j, body: {spec: {completions: 6, parallelism: 6}}, pick: [metadata.generation]}
  - {merge: *j, body: {spec: {successPolicy: null, backoffLimitPerIndex: 2}}}
  - {post: *all, body: {metadata: &m {name: q}, spec: {completionMode: Indexed, parallelism: 2, maxFailedIndexes: 1, managedBy: queue, template: *t}}}
  - {post: *all, body: {metadata: *m, spec: {backoffLimitPerIndex: 1, successPolicy: {rules: [{succeededCount: 1}]}, template: *t}}}
  - {post: *all, body: {metadata: *m, spec: {completionMode: Indexed, completions: 3, successPolicy: {rules: [{}, {succeededIndexes: "2,1"}, {succeededIndexes: "3"}, {succeededCount: 4}]}, template: *t}}}
  - post: *all
    body:
      metadata: *m
      spec:
        podReplacementPolicy: TerminatingOrFailed
        podFailurePolicy: {rules: [{}, {action: FailIndex, onExitCodes: {containerName: d, operator: In, values: [2, 0, 2]}, onPodConditions: [{type: A}]}]}
        template: {spec: {restartPolicy: OnFailure, containers: [{name: c, image: i}]}}
  - {merge: &s /apis/batch/v1/namespaces/$NS/jobs/j/status, body: {status: {completedIndexes: "0-2", failedIndexes: "2,4"}}}
  - {merge: *s, body: {status: {completedIndexes: "0-9"}}}
  - {merge: *s, body: {status: {completedIndexes: "0-1", failedIndexes: "4", succeeded: 2}}, pick: [status]}
---
name: job-suspension-and-failure
about: A Job that has not started may be placed elsewhere, and a failed one needs FailureTarget and stays failed.
steps:
  - post: /apis/batch/v1/namespaces/$NS/jobs
    body: {metadata: {name: j}, spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}
    pick: &seen [metadata.generation, status]
  - {merge: &j /apis/batch/v1/namespaces/$NS/jobs/j, body: {spec: {suspend: false, template: {metadata: {annotations: {a: b}}, spec: {nodeSelector: {a: b}}}}}, pick: *seen}
  - {merge: *j, body: {spec: {template: {spec: {nodeSelector: {a: c}}}}}, loose: true}
  - {merge: &s /apis/batch/v1/namespaces/$NS/jobs/j/status, body: {status: {ready: 1, completedIndexes: "0", completionTime: 2024-05-01T10:00:00Z}}}
  - {merge: *s, body: {status: {active: 1, ready: 1, failed: 1, startTime: 2024-05-01T10:00:00Z, uncountedTerminatedPods: {failed: [a]}}}, pick: *seen}
  - {merge: *s, body: {status: {startTime: 2024-05-01T11:00:00Z, failed: 0}}}
  - {merge: *s, body: {status: {conditions: [&failed {type: Failed, status: "True"}]}}}
  - {merge: *s, body: {status: {active: 0, ready: 0, uncountedTerminatedPods: null, conditions: [&target {type: FailureTarget, status: "True"}, *failed]}}, pick: *seen}
  - {merge: *s, body: {status: {conditions: [*target, *failed, {type: Complete, status: "True"}]}}}
  - {merge: *s, body: {status: {conditions: null}}}
  - {get: "/apis/batch/v1/namespaces/$NS/jobs?fieldSelector=status.successful=0", pick: [items.*.metadata.name]}
---
name: cronjob-schedules
about: A schedule is read as cron reads it, a time zone must be a real one, and the job template is checked as a Job's.
steps:
  - post: /apis/batch/v1/namespaces/$NS/cronjobs
    body:
      metadata: {name: c.d}
      spec:
        schedule: "0,30 9-17/2 ? JAN-jun mon-fri"
        timeZone: Europe/Paris
        startingDeadlineSeconds: 10
        concurrencyPolicy: Forbid
        failedJobsHistoryLimit: 0
        jobTemplate: {metadata: {labels: {a: b}}, spec: {backoffLimit: 1, template: {spec: {restartPolicy: Never, containers: [{name: c, image: i, env: [{name: A}, {name: A}]}]}}}}
    pick: &seen [metadata.generation, spec.schedule]
  - {merge: &c /apis/batch/v1/namespaces/$NS/cronjobs/c.d, body: {spec: {schedule: "@every 90s", timeZone: UTC}}, pick: *seen}
  - {merge: *c, body: {spec: {schedule: "60 * * * *", timeZone: Paris}}}
  - {merge: *c, body: {spec: {schedule: "0 0 * * 7", timeZone: Local}}}
  - {merge: *c, body: {spec: {schedule: "0 0 0 * *", timeZone: ""}}}
  - {merge: *c, body: {spec: {schedule: "*/0 * * * *", timeZone: "+01:00"}}}
  - {merge: *c, body: {spec: {schedule: "0 5-1 * * *", timeZone: europe/paris}}}
  - {merge: *c, body: {spec: {schedule: "0 0 L * *"}}}
  - {merge: *c, body: {spec: {schedule: "@often"}}}
  - {merge: *c, body: {spec: {schedule: "@every 1d"}}}
  - {merge: *c, body: {spec: {schedule: "@every 5"}}}
  - {merge: *c, body: {spec: {schedule: "CRON_TZ=UTC 0 * * * *"}}}
  - {merge: *c, body: {spec: {schedule: "CRON_TZ=UTC 0 * * * *", timeZone: null}}}
  - {merge: *c, body: {spec: {jobTemplate: {spec: {manualSelector: true, selector: {}, template: {spec: {restartPolicy: Always}}}}}}}
  - {merge: *c, body: {metadata: {labels: {a: b c}}}}
  - {merge: /apis/batch/v1/namespaces/$NS/cronjobs/c.d/status, body: {status: {active: [{name: j}], lastScheduleTime: 2024-05-01T10:00:00Z}}, pick: [metadata, status]}
---
name: disruption-budget-rules
about: A budget's limits, selector and conditions are checked, and an update must name its version.
steps:
  - {post: &all /apis/policy/v1/namespaces/$NS/poddisruptionbudgets, body: &b {metadata: {name: b}, spec: {maxUnavailable: 10%, selector: {matchLabels: {a: b}}, unhealthyPodEvictionPolicy: AlwaysAllow}}}
  - {put: &one /apis/policy/v1/namespaces/$NS/poddisruptionbudgets/b, body: *b}
  - {post: *all, body: {metadata: {name: c}, spec: {minAvailable: "1", maxUnavailable: -1, selector: {matchExpressions: [{key: a, operator: In}]}, unhealthyPodEvictionPolicy: Never}}}
  - {post: *all, body: {metadata: {name: B_c}}, pick: [metadata.name, message]}
  - {strategic: *one, body: {spec: {selector: {matchLabels: {c: d}}}}, pick: [metadata.generation, spec]}
  - {merge: *one, body: {metadata: {labels: {a: b c}}}}
  - {merge: &s /apis/policy/v1/namespaces/$NS/poddisruptionbudgets/b/status, body: {status: {currentHealthy: -1, conditions: [{type: DisruptionAllowed, status: Maybe}]}}}
  - {merge: *s, body: {status: {conditions: [{type: A, status: "True", reason: Fine, message: m, observedGeneration: 1, lastTransitionTime: 2024-05-01T10:00:00Z}]}}, pick: [status]}
---
name: autoscaler-v2
about: An autoscaler gets default behaviour, has each kind of metric checked, and shows in v1 through annotations.
steps:
  - post: &all /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers
    body:
      metadata: {name: h}
      spec:
        scaleTargetRef: &ref {apiVersion: apps/v1, kind: Deployment, name: d}
        minReplicas: 2
        maxReplicas: 5
        behavior: {scaleDown: {stabilizationWindowSeconds: 60, selectPolicy: Min, tolerance: "0.1", policies: [{type: Pods, value: 1, periodSeconds: 60}]}}
        metrics:
          - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}
          - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1024Mi}}}
          - {type: ContainerResource, containerResource: {name: cpu, container: c, target: {type: Utilization, averageUtilization: 50}}}
          - {type: Pods, pods: {metric: {name: packets, selector: {matchLabels: {a: b}}}, target: {type: AverageValue, averageValue: 1k}}}
          - {type: Object, object: {metric: {name: hits}, describedObject: {apiVersion: v1, kind: Service, name: s}, target: {type: Value, value: 10}}}
          - {type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 30}}}
  - merge: &s /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers/h/status
    body:
      status:
        currentReplicas: 2
        desiredReplicas: 3
        conditions: [{type: AbleToScale, status: "True", reason: Ready}]
        currentMetrics:
          - {type: Resource, resource: {name: cpu, current: {averageUtilization: 70, averageValue: 70m}}}
          - {type: External, external: {metric: {name: queue}, current: {averageValue: 3}}}
    pick: [status]
  - {get: &old /apis/autoscaling/v1/namespaces/$NS/horizontalpodautoscalers/h}
  - {merge: "/apis/autoscaling/v1/namespaces/$NS/horizontalpodautoscalers/h?fieldManager=old", body: {spec: {targetCPUUtilizationPercentage: 40}}, pick: [spec]}
  - {get: &h /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers/h}
  - {merge: *h, body: {spec: {minReplicas: 0, maxReplicas: 0, metrics: [{type: Pods}, {type: Cpu, resource: {name: cpu, target: {type: Utilization}}}]}}}
  - {merge: *h, body: {spec: {behavior: {scaleUp: {stabilizationWindowSeconds: 4000, policies: [{type: Nodes}]}}}}}
  - {merge: *h, body: {metadata: {labels: {a: b c}}}}
  - {post: *all, body: {metadata: {name: i}, spec: {scaleTargetRef: {kind: Deployment}, maxReplicas: 1}}}
  - {post: *all, body: {metadata: {name: i}, spec: {scaleTargetRef: *ref, maxReplicas: 1}}}
  - {delete: *old}
---
name: autoscaler-v1
about: A v1 autoscaler is stored as v2, with a default CPU target, and its mistakes are reported at v2's paths.
steps:
  - {post: &all /apis/autoscaling/v1/namespaces/$NS/horizontalpodautoscalers, body: {metadata: {name: h}, spec: &spec {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, maxReplicas: 3}}}
  - {get: /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers/h}
  - {post: *all, body: {metadata: {name: i}, spec: {<<: *spec, minReplicas: 4, targetCPUUtilizationPercentage: 0}}}
  - apply: &a "/apis/autoscaling/v1/namespaces/$NS/horizontalpodautoscalers/j?fieldManager=a"
    body: &j {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: j}, spec: {<<: *spec, minReplicas: 2, targetCPUUtilizationPercentage: 50}}
  - {apply: *a, body: *j}
  - {merge: /apis/autoscaling/v1/namespaces/$NS/horizontalpodautoscalers/j/status, body: {status: {currentReplicas: 2, desiredReplicas: 2, currentCPUUtilizationPercentage: 10}}}
  - {get: /apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers/j}
  - apply: "/apis/autoscaling/v2/namespaces/$NS/horizontalpodautoscalers/j?fieldManager=b"
    body: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: j}, spec: {<<: *spec, maxReplicas: 9}}
  - {get: *all, pick: [kind, items.*.spec]}
