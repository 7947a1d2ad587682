// Command schemagen writes the built-in schema data from a real API server and the Kubernetes Go types.
// README.md describes the files; tools/regenerate-schemas is the way to run it.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
)

// serverVersion holds the members of /version that do not depend on who built the server.
type serverVersion struct {
	Major                 string `json:"major"`
	Minor                 string `json:"minor"`
	EmulationMajor        string `json:"emulationMajor"`
	EmulationMinor        string `json:"emulationMinor"`
	MinCompatibilityMajor string `json:"minCompatibilityMajor"`
	MinCompatibilityMinor string `json:"minCompatibilityMinor"`
	GitVersion            string `json:"gitVersion"`
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: schemagen OUTPUT-FOLDER, with KUBECONFIG set and kubectl on PATH")
	}
	scheme, err := newScheme()
	check(err)
	groupVersions := servedGroupVersions()
	types := newCatalog(readOpenAPI(groupVersions))
	for _, value := range protocolTypes {
		types.add(reflect.TypeOf(value))
	}

	var resourceLines, typeLines bytes.Buffer
	for _, groupVersion := range groupVersions {
		for _, resource := range readResources(groupVersion, scheme, types) {
			writeLine(&resourceLines, groupVersion.Group+"/"+groupVersion.Version+"/"+resource.plural, resource)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(types.structs)) {
		writeLine(&typeLines, name, types.structs[name])
	}
	var version serverVersion
	get("/version", &version)
	versionJSON, err := json.MarshalIndent(version, "", "  ")
	check(err)

	folder := os.Args[1]
	check(os.WriteFile(filepath.Join(folder, "resources.txt"), resourceLines.Bytes(), 0o644))
	check(os.WriteFile(filepath.Join(folder, "rbac.txt"), bootstrapRBAC(), 0o644))
	check(os.WriteFile(filepath.Join(folder, "types.txt"), typeLines.Bytes(), 0o644))
	check(os.WriteFile(filepath.Join(folder, "version.json"), append(versionJSON, '\n'), 0o644))
}

func writeLine(out *bytes.Buffer, key string, value any) {
	encoded, err := json.Marshal(value)
	check(err)
	fmt.Fprintf(out, "%s\t%s\n", key, encoded)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
