package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// openAPISchema is the part of an OpenAPI v3 schema that the Go types cannot tell.
type openAPISchema struct {
	Properties map[string]openAPISchema `json:"properties"`
	Items      *openAPISchema           `json:"items"`
	Required   []string                 `json:"required"`
	Default    json.RawMessage          `json:"default"`
	Enum       []string                 `json:"enum"`
	ListType   string                   `json:"x-kubernetes-list-type"`
	Keys       []string                 `json:"x-kubernetes-list-map-keys"`
	MapType    string                   `json:"x-kubernetes-map-type"`
}

// get leaves the kubeconfig, TLS and credentials to kubectl.
func get(path string, into any) {
	command := exec.Command("kubectl", "get", "--raw", path)
	command.Stderr = os.Stderr
	body, err := command.Output()
	check(err)
	check(json.Unmarshal(body, into))
}

func pathOf(groupVersion schema.GroupVersion) string {
	if groupVersion.Group == "" {
		return "/api/" + groupVersion.Version
	}
	return "/apis/" + groupVersion.String()
}

// servedGroupVersions keeps discovery's order, which clients take as the order of preference.
func servedGroupVersions() []schema.GroupVersion {
	var core metav1.APIVersions
	var named metav1.APIGroupList
	get("/api", &core)
	get("/apis", &named)
	var served []schema.GroupVersion
	for _, version := range core.Versions {
		served = append(served, schema.GroupVersion{Version: version})
	}
	for _, group := range named.Groups {
		for _, version := range group.Versions {
			served = append(served, schema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	return served
}

// readOpenAPI returns the schemas of all group versions by their full names.
func readOpenAPI(groupVersions []schema.GroupVersion) map[string]openAPISchema {
	paths := []string{"/api", "/apis"}
	for _, groupVersion := range groupVersions {
		paths = append(paths, pathOf(groupVersion))
	}
	schemas := map[string]openAPISchema{}
	for _, path := range paths {
		var document struct {
			Components struct{ Schemas map[string]openAPISchema }
		}
		get("/openapi/v3"+path, &document)
		maps.Copy(schemas, document.Components.Schemas)
	}
	return schemas
}
