name: printer-columns
about: A printer column shows the first match of its JSONPath if that has the column's type, and null otherwise.
steps:
  - crd:
      kind: Widget
      schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      version:
        additionalPrinterColumns:
          - {name: Ready, type: string, description: Whether it works., jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
          - {name: Other, type: string, priority: 1, jsonPath: ".status.conditions[?(@.type != 'Ready')].type"}
          - {name: Late, type: string, jsonPath: '.status.conditions[?(@.turn>=2)].type'}
          - {name: Explained, type: string, jsonPath: '.status.conditions[?(@.reason)].type'}
          - {name: Mismatched, type: string, jsonPath: '.status.conditions[?(@.turn=="1")].type'}
          - {name: Team, type: string, jsonPath: '.metadata.labels.example\.com/team'}
          - {name: Bracketed, type: string, jsonPath: ".metadata.labels['example\\.com/team']"}
          - {name: Unescaped, type: string, jsonPath: ".metadata.labels['example.com/team']"}
          - {name: Any, type: string, jsonPath: '.spec.hosts[*]'}
          - {name: Last, type: string, jsonPath: '.spec.hosts[-1:]'}
          - {name: Either, type: string, jsonPath: '.spec.hosts[1,0]'}
          - {name: Beyond, type: string, jsonPath: '.spec.hosts[5]'}
          - {name: List, type: string, jsonPath: .spec.hosts}
          - {name: Map, type: string, jsonPath: .spec.inner}
          - {name: Child, type: integer, jsonPath: .spec.inner.*}
          - {name: Deep, type: integer, format: int32, jsonPath: .spec..depth}
          - {name: Nothing, type: string, jsonPath: .spec.nothing}
          - {name: Missing, type: string, jsonPath: .spec.no.such}
          - {name: Cut, type: integer, jsonPath: .spec.ratio}
          - {name: Ratio, type: number, jsonPath: .spec.ratio}
          - {name: Spelled, type: string, jsonPath: .spec.ratio}
          - {name: Flag, type: boolean, jsonPath: .spec.flag}
          - {name: NoFlag, type: boolean, jsonPath: .spec.ratio}
          - {name: NoDate, type: date, jsonPath: '.spec.hosts[0]'}
          - {name: Broken, type: string, jsonPath: '.spec.hosts[0'}
          - {name: Lost, type: string, jsonPath: .spec.flag}
  - post: &all /apis/$GROUP/v1/namespaces/$NS/widgets
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    body:
      apiVersion: $GROUP/v1
      kind: Widget
      metadata: {name: w, labels: {example.com/team: blue}}
      spec: {hosts: [a, <b>], inner: {depth: 3}, nothing: null, ratio: 2.75, flag: true}
      status: {conditions: [{type: Synced, status: "False", turn: 1}, {type: Ready, status: "True", turn: 2, reason: Up}]}
    pick: [kind, rows]
  - get: *all
    headers: *table
    pick: [columnDefinitions.*.name, columnDefinitions.1, columnDefinitions.2, columnDefinitions.16, metadata.continue]
---
name: table-options
about: A row carries its metadata, its object or nothing, and a watch defines the columns only once.
steps:
  - {post: &all /api/v1/namespaces/$NS/limitranges, body: {metadata: {name: a}}, pick: [kind]}
  - {post: *all, body: {metadata: {name: b}}, pick: [kind]}
  - get: /api/v1/namespaces/$NS/limitranges?includeObject=Object&limit=1
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: &rows [apiVersion, kind, rows, metadata.remainingItemCount]
  - {get: "/api/v1/namespaces/$NS/limitranges/a?includeObject=None", headers: *table, pick: *rows}
  - {get: "/api/v1/namespaces/$NS/limitranges?includeObject=All", headers: *table}
  - {get: "/api/v1/namespaces/$NS/limitranges?labelSelector=none", headers: *table, pick: *rows}
  - {get: *all, headers: {Accept: "application/json;as=Table;v=v1beta1;g=meta.k8s.io"}, pick: *rows}
  - {watch: *all, headers: *table, pick: ["*.type", "*.object.rows", 0.object.columnDefinitions.*.name, 1.object.columnDefinitions]}
  - {post: "/api/v1/namespaces/$NS/limitranges?dryRun=All", body: {metadata: {name: c}}, headers: *table, pick: *rows}
  - {delete: /api/v1/namespaces/$NS/limitranges/a, headers: *table}
  - {get: /api/v1/namespaces/$NS/limitranges/a, headers: *table}
---
name: negotiation
about: The heaviest choice that the endpoint offers wins, and a request with none is told so.
steps:
  - {post: &all /api/v1/namespaces/$NS/configmaps, body: {metadata: {name: c}}, pick: [kind]}
  - {get: &c /api/v1/namespaces/$NS/configmaps/c, headers: {Accept: text/html}}
  - {get: *c, headers: {Accept: "text/html, */*;q=0.1"}, pick: &type [apiVersion, kind]}
  - {get: *c, headers: {Accept: "application/json;q=0.5, application/json;as=Table;v=v1;g=meta.k8s.io"}, pick: *type}
  - {get: *c, headers: {Accept: "*/*, application/json;as=PartialObjectMetadata;v=v1beta1;g=meta.k8s.io"}, pick: *type}
  - {get: *c, headers: {Accept: "application/vnd.kubernetes.protobuf;as=Table;v=v1;g=meta.k8s.io,application/json"}, pick: *type}
  - {get: *c, headers: {Accept: "application/json;as=Table"}}
  - {get: *c, headers: {Accept: "application/json;as=Table;v=v2;g=meta.k8s.io"}}
  - {get: *c, headers: &many {Accept: "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io"}}
  - {get: *all, headers: {Accept: "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io"}}
  - {get: "/api/v1/namespaces/$NS/configmaps?labelSelector=none", headers: *many}
  - {post: /apis/authentication.k8s.io/v1/selfsubjectreviews, body: {}, headers: {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}}
---
name: custom-resources-offer-no-protobuf
about: A client that prefers protobuf gets a custom resource in JSON.
steps:
  - crd: {kind: Widget, schema: {type: object}}
  - get: &all /apis/$GROUP/v1/namespaces/$NS/widgets
    headers: {Accept: "application/vnd.kubernetes.protobuf, application/json"}
    pick: [kind, items]
  - {get: *all, headers: {Accept: text/html}}
  - {get: *all, headers: {Accept: "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io"}}
  - {get: *all, headers: {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}, pick: [columnDefinitions.*.name, columnDefinitions.*.type]}
---
name: protobuf-requests
about: A protobuf body is read as the endpoint's type unless it names one, and a damaged one is refused.
steps:
  - post: &all /api/v1/namespaces/$NS/configmaps
    headers: &protobuf {Content-Type: application/vnd.kubernetes.protobuf}
    raw: "k8s\0\n\x0f\n\x02v1\x12\tConfigMap\x12\x17\n\x03\n\x01a\x12\x06\n\x01k\x12\x01v\x1a\x06\n\x01b\x12\x01\x01 \x01"
  - {post: *all, headers: *protobuf, raw: "k8s\0\x12\x05\n\x03\n\x01b"}
  - {post: *all, headers: *protobuf, raw: "{\"metadata\": {\"name\": \"this-is-json-and-not-protobuf\"}}"}
  - {post: *all, headers: *protobuf, raw: "k8s\0"}
  - {post: *all, headers: *protobuf, raw: "k8s\0\n\x05"}
  - {post: *all, headers: *protobuf, raw: "k8s\0\n\x0f\n\x02v1\x12\tConfigMap\x12\x02\n\t"}
  - {delete: &a /api/v1/namespaces/$NS/configmaps/a, headers: *protobuf, raw: "k8s\0\n\x13\n\x02v1\x12\rDeleteOptions\x12\x05*\x03All"}
  - {get: *a, pick: [data]}
---
name: aggregated-discovery
about: The two roots list every resource at once for a client that asks for that, and no other path does.
steps:
  - {get: /api, headers: &aggregated {Accept: "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}}
  - {get: /apis, headers: *aggregated, pick: [apiVersion, kind, items.0, items.1, items.5]}
  - {get: /apis/apps, headers: *aggregated}
  - get: /apis
    headers: {Accept: "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"}
    pick: [kind, groups.0, groups.5]
---
name: health-and-version
about: The health endpoints name their checks, and the version is that of the schemas.
steps:
  - {get: /version, pick: [major, minor, gitVersion, emulationMinor, minCompatibilityMinor]}
  - {get: /healthz}
  - {get: "/readyz?verbose"}
  - {get: "/livez?verbose&exclude=etcd&exclude=nothing"}
  - {get: /readyz/poststarthook/rbac/bootstrap-roles}
  - {get: /livez/shutdown}
