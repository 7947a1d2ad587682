package main

import (
	"log"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type resource struct {
	plural             string
	Kind               string        `json:"kind"`
	Singular           string        `json:"singular"`
	Namespaced         bool          `json:"namespaced"`
	Verbs              []string      `json:"verbs"`
	ShortNames         []string      `json:"shortNames,omitempty"`
	Categories         []string      `json:"categories,omitempty"`
	StorageVersionHash string        `json:"storageVersionHash,omitempty"`
	Type               string        `json:"type"`
	Subresources       []subresource `json:"subresources,omitempty"`
}

type subresource struct {
	Name    string   `json:"name"`
	Group   string   `json:"group,omitempty"`
	Version string   `json:"version,omitempty"`
	Kind    string   `json:"kind"`
	Verbs   []string `json:"verbs"`
	Type    string   `json:"type"`
}

// readResources lists what a group version serves, and adds the types of its kinds to the catalog.
func readResources(groupVersion schema.GroupVersion, scheme *runtime.Scheme, types *catalog) []resource {
	var list metav1.APIResourceList
	get(pathOf(groupVersion), &list)
	var resources []resource
	for _, served := range list.APIResources {
		kind := groupVersion.WithKind(served.Kind)
		if served.Version != "" {
			kind.Group, kind.Version = served.Group, served.Version
		}
		typeName := addKind(kind, scheme, types)
		plural, name, isSubresource := strings.Cut(served.Name, "/")
		if isSubresource {
			parent := &resources[slices.IndexFunc(resources, func(r resource) bool { return r.plural == plural })]
			parent.Subresources = append(parent.Subresources, subresource{
				Name: name, Group: served.Group, Version: served.Version,
				Kind: served.Kind, Verbs: served.Verbs, Type: typeName,
			})
			continue
		}
		if slices.Contains(served.Verbs, "list") {
			addKind(groupVersion.WithKind(served.Kind+"List"), scheme, types)
		}
		resources = append(resources, resource{
			plural: plural, Kind: served.Kind, Singular: served.SingularName, Namespaced: served.Namespaced,
			Verbs: served.Verbs, ShortNames: served.ShortNames, Categories: served.Categories,
			StorageVersionHash: served.StorageVersionHash, Type: typeName,
		})
	}
	return resources
}

func addKind(kind schema.GroupVersionKind, scheme *runtime.Scheme, types *catalog) string {
	goType, known := scheme.AllKnownTypes()[kind]
	if !known {
		log.Fatalf("the server serves %v, whose Go package is not in scheme.go", kind)
	}
	return types.add(goType)
}
