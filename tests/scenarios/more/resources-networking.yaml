name: ingress-mistakes
about: An Ingress's hosts, paths, backends and TLS entries are each checked.
steps:
  - post: &all /apis/networking.k8s.io/v1/namespaces/$NS/ingresses
    body: {metadata: &m {name: i}, spec: {ingressClassName: A, rules: [{host: 192.0.2.1}, {host: "a.*.b"}, {host: "A:80", http: {paths: []}}], tls: [{hosts: ["*", B, ""], secretName: S}]}}
  - post: *all
    body:
      metadata: *m
      spec:
        rules:
          - http:
              paths:
                - {path: "/a//b/./%2f/..", pathType: Exact, backend: {}}
                - {path: x, pathType: ImplementationSpecific, backend: {service: {name: 1a, port: {name: A, number: 1}}}}
                - {pathType: Regex, backend: {service: {port: {number: 70000}}}}
                - {pathType: Prefix, backend: {service: {name: a, port: {name: "80"}}}}
                - {pathType: ImplementationSpecific, backend: {resource: {apiGroup: A, name: a/b}}}
  - {post: *all, body: {metadata: *m, spec: {defaultBackend: {resource: {kind: K, name: a}, service: {name: a}}}}}
---
name: ingress-class-and-status
about: The class annotation is warned about or must match, and a status must hold addresses and host names.
steps:
  - post: &all /apis/networking.k8s.io/v1/namespaces/$NS/ingresses
    body: {metadata: &m {name: i, annotations: {kubernetes.io/ingress.class: a}}, spec: {ingressClassName: b, defaultBackend: &to {service: {name: s, port: {name: http}}}}}
  - {post: *all, body: {metadata: *m, spec: {defaultBackend: *to, rules: [{host: "*.example.com"}], tls: [{}]}}}
  - {merge: /apis/networking.k8s.io/v1/namespaces/$NS/ingresses/i, body: {spec: {ingressClassName: b}}, pick: [metadata.generation]}
  - {merge: &status /apis/networking.k8s.io/v1/namespaces/$NS/ingresses/i/status, body: {status: {loadBalancer: {ingress: [{ip: x}, {hostname: 192.0.2.1}, {hostname: A}]}}}}
  - {merge: *status, body: {status: {loadBalancer: {ingress: [{ip: 192.0.02.1}]}}}}
---
name: ingress-class
about: An IngressClass has a fixed, domain-prefixed controller and scoped parameters.
steps:
  - {post: &all /apis/networking.k8s.io/v1/ingressclasses, body: {metadata: &m {name: $NS}}}
  - {post: *all, body: {metadata: *m, spec: {controller: nginx, parameters: {scope: Namespace}}}}
  - {post: *all, body: {metadata: *m, spec: {controller: "A/b c", parameters: {kind: K, name: a, namespace: b}}}}
  - {post: *all, body: {metadata: *m, spec: {controller: a/b, parameters: {kind: K, name: a, scope: All}}}}
  - {post: *all, body: {metadata: {name: $NS}, spec: {controller: a/b, parameters: {kind: K, name: a}}}}
  - {merge: &c /apis/networking.k8s.io/v1/ingressclasses/$NS, body: {spec: {controller: a/c}}}
  - {delete: *c}
---
name: network-policy-mistakes
about: A policy's ports, ranges, peers and types are each checked.
steps:
  - post: &all /apis/networking.k8s.io/v1/namespaces/$NS/networkpolicies
    body: {metadata: &m {name: p}, spec: {ingress: [{ports: [{port: 0, protocol: X}, {port: 80, endPort: 70}, {port: http, endPort: 90}, {endPort: 90}, {port: "80"}, {port: 1, endPort: 70000}]}]}}
  - post: *all
    body:
      metadata: *m
      spec:
        podSelector: {matchExpressions: [{key: a, operator: In}]}
        egress: [{to: [{ipBlock: {}}, {ipBlock: {cidr: 192.0.2.1}}, {ipBlock: {cidr: 192.0.2.0/24, except: [x, 192.0.2.0/24, 198.51.100.0/25]}, podSelector: {}}]}]
        policyTypes: [Both]
  - {post: *all, body: {metadata: *m, spec: {policyTypes: [Ingress, Egress, Egress]}}}
  - {post: *all, body: {metadata: *m, spec: {ingress: [{}, {from: [{podSelector: {}, namespaceSelector: {}}, {ipBlock: {cidr: 192.0.2.1/24, except: [192.0.02.0/25]}}], ports: [{}]}]}}}
---
name: ip-address
about: An IPAddress is named by a canonical address and has a fixed parent.
steps:
  - {post: &all /apis/networking.k8s.io/v1/ipaddresses, body: {metadata: {name: x}}}
  - {post: *all, body: {metadata: {name: "2001:DB8::1"}, spec: {parentRef: {group: A, namespace: a/b}}}}
  - {post: *all, body: {metadata: {name: 192.0.02.1}, spec: &spec {parentRef: {group: example.com, resource: gateways, name: g}}}}
  - {post: *all, body: {metadata: {name: 192.0.2.41}, spec: *spec}}
  - {merge: &ip /apis/networking.k8s.io/v1/ipaddresses/192.0.2.41, body: {spec: {parentRef: {name: h}}}}
  - {delete: *ip}
---
name: service-cidr
about: A ServiceCIDR holds one canonical CIDR of each family, and may only gain a second family.
steps:
  - {post: &all /apis/networking.k8s.io/v1/servicecidrs, body: {metadata: &m {name: $NS}}}
  - {post: *all, body: {metadata: *m, spec: {cidrs: [192.0.2.1/24]}}}
  - {post: *all, body: {metadata: *m, spec: {cidrs: [192.0.2.0/24, 198.51.100.0/24]}}}
  - {post: *all, body: {metadata: *m, spec: {cidrs: [x, "2001:DB8::/64"]}}}
  - {post: *all, body: {metadata: *m, spec: {cidrs: [a, b, c]}}}
  - {post: *all, body: {metadata: *m, spec: {cidrs: ["2001:db8::/112"]}, status: {conditions: [{type: Ready, status: "False", reason: R, message: m, lastTransitionTime: "2024-05-01T10:00:00Z"}]}}}
  - {merge: &c /apis/networking.k8s.io/v1/servicecidrs/$NS, body: {spec: {cidrs: ["2001:db8:1::/112"]}}}
  - {merge: "/apis/networking.k8s.io/v1/servicecidrs/$NS?dryRun=All", body: {spec: {cidrs: ["2001:db8::/112", 203.0.113.0/24]}}, pick: [metadata.generation, spec]}
  - {merge: *c, body: {spec: {cidrs: null}}}
  - {delete: *c}
