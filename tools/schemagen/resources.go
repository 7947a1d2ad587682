package main

import (
	"log"
	"slices"
	"strings"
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
	Deprecation        string        `json:"deprecation,omitempty"`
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

// protocolTypes cross the wire although no resource has them as its kind.
var protocolTypes = []string{
	"k8s.io/api/apidiscovery/v2.APIGroupDiscoveryList",
	"k8s.io/apimachinery/pkg/apis/meta/v1.APIGroupList",
	"k8s.io/apimachinery/pkg/apis/meta/v1.APIResourceList",
	"k8s.io/apimachinery/pkg/apis/meta/v1.APIVersions",
	"k8s.io/apimachinery/pkg/apis/meta/v1.DeleteOptions",
	"k8s.io/apimachinery/pkg/apis/meta/v1.PartialObjectMetadataList",
	"k8s.io/apimachinery/pkg/apis/meta/v1.Status",
	"k8s.io/apimachinery/pkg/apis/meta/v1.WatchEvent",
}

// readResources lists what a group version serves, and adds the types of its kinds to the catalog.
func readResources(home groupVersion, types *catalog) []resource {
	var list struct {
		Resources []struct {
			resource
			groupVersion
			Name, SingularName string
		}
	}
	get(home.path(), &list)
	var resources []resource
	for _, served := range list.Resources {
		kindHome := home
		if served.Version != "" {
			kindHome = served.groupVersion
		}
		kind := types.kind(kindHome, served.Kind)
		typeName := types.add(kind)
		plural, name, isSubresource := strings.Cut(served.Name, "/")
		if isSubresource {
			isParent := func(r resource) bool { return r.plural == plural }
			parent := &resources[slices.IndexFunc(resources, isParent)]
			parent.Subresources = append(parent.Subresources, subresource{
				Name: name, Group: served.Group, Version: served.Version,
				Kind: served.Kind, Verbs: served.Verbs, Type: typeName,
			})
			continue
		}
		if slices.Contains(served.Verbs, "list") {
			types.add(types.kind(home, served.Kind+"List"))
		}
		served.plural = plural
		served.Singular = served.SingularName
		served.Type = typeName
		served.Deprecation = types.source.deprecation(home, kind)
		resources = append(resources, served.resource)
	}
	return resources
}

// kind looks in the package of any kind of the group version, as OpenAPI leaves out some kinds.
func (c *catalog) kind(home groupVersion, kind string) *goType {
	for name, schema := range c.openAPI {
		if len(schema.Kinds) == 1 && (groupVersion{schema.Kinds[0].Group, schema.Kinds[0].Version}) == home &&
			!strings.HasPrefix(name, "io.k8s.apimachinery.") {
			segments := strings.Split(strings.TrimPrefix(name, "io.k8s."), ".")
			importPath := "k8s.io/" + strings.Join(segments[:len(segments)-1], "/")
			return c.source.named(importPath + "." + kind)
		}
	}
	log.Fatalf("OpenAPI has no kind of %v", home)
	return nil
}
