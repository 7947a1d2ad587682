//! An event-sourced fake Kubernetes cluster.
