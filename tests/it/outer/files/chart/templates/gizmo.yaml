apiVersion: example.com/v1
kind: Gizmo
metadata: {name: first}
spec: {size: 2, port: http}
