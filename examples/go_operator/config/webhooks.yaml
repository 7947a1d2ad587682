apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: site-operator
webhooks:
- name: default.sites.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {namespace: site-operator, name: webhooks, path: /mutate-example-com-v1-site}
  rules:
  - {apiGroups: [example.com], apiVersions: [v1], resources: [sites], operations: [CREATE, UPDATE]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: site-operator
webhooks:
- name: validate.sites.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {namespace: site-operator, name: webhooks, path: /validate-example-com-v1-site}
  rules:
  - {apiGroups: [example.com], apiVersions: [v1], resources: [sites], operations: [CREATE, UPDATE]}
