apiVersion: example.com/v1
kind: Greeting
metadata:
  name: first
spec:
  name: world
