apiVersion: example.com/v1
kind: Gizmo
metadata: {name: misspelt}
spec: {sise: 2}
