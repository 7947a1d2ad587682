package main

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// source is the Go source of one release. It is read, not compiled, so one program serves them all.
type source struct {
	// patch is such as "34.3".
	patch    string
	modules  map[string]string
	packages map[string]*goPackage
}

type goPackage struct {
	path  string
	types map[string]*goType
	// marshalers are the names of the types that write their own JSON.
	marshalers map[string]bool
	messages   map[string]message
	// lifecycles are what methods such as "Endpoints.APILifecycleDeprecated" return.
	lifecycles map[string][]ast.Expr
}

// goType is a declared type.
type goType struct {
	*ast.TypeSpec
	home *goPackage
	// imports are the package paths by the names that its file gives them.
	imports map[string]string
}

func newSource(patch string) *source {
	return &source{patch, map[string]string{}, map[string]*goPackage{}}
}

// folder downloads the module of a path such as k8s.io/api/core/v1.
func (s *source) folder(importPath string) string {
	segments := strings.SplitN(importPath+"/", "/", 3)
	module := segments[0] + "/" + segments[1]
	if s.modules[module] == "" {
		major := "@v0."
		if module == "k8s.io/kubernetes" {
			major = "@v1."
		}
		download := exec.Command("go", "mod", "download", "-json", module+major+s.patch)
		download.Dir = os.TempDir()
		var downloaded struct{ Dir string }
		check(json.Unmarshal(output(download), &downloaded))
		s.modules[module] = downloaded.Dir
	}
	return filepath.Join(s.modules[module], segments[2])
}

// named takes a name such as k8s.io/api/core/v1.Pod.
func (s *source) named(name string) *goType {
	dot := strings.LastIndex(name, ".")
	found := s.load(name[:dot]).types[name[dot+1:]]
	if found == nil {
		log.Fatalf("the source has no type %s", name)
	}
	return found
}

// resolve returns the declared type that an expression inside owner names, or nil.
func (s *source) resolve(owner *goType, expression ast.Expr) *goType {
	var found *goType
	switch expression := expression.(type) {
	case *ast.Ident:
		found = owner.home.types[expression.Name]
	case *ast.SelectorExpr:
		found = s.named(owner.imports[expression.X.(*ast.Ident).Name] + "." + expression.Sel.Name)
	}
	if found != nil && found.Assign.IsValid() {
		return s.resolve(found, found.Type)
	}
	return found
}

func (s *source) load(importPath string) *goPackage {
	if loaded := s.packages[importPath]; loaded != nil {
		return loaded
	}
	folder := s.folder(importPath)
	loaded := &goPackage{importPath, map[string]*goType{}, map[string]bool{}, readMessages(folder), map[string][]ast.Expr{}}
	s.packages[importPath] = loaded
	files, err := filepath.Glob(filepath.Join(folder, "*.go"))
	check(err)
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, ".pb.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		check(err)
		loaded.add(file)
	}
	return loaded
}

func (p *goPackage) add(file *ast.File) {
	imports := map[string]string{}
	for _, imported := range file.Imports {
		importPath := strings.Trim(imported.Path.Value, `"`)
		name := path.Base(importPath)
		if imported.Name != nil {
			name = imported.Name.Name
		}
		imports[name] = importPath
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.TypeSpec:
			p.types[node.Name.Name] = &goType{node, p, imports}
		case *ast.FuncDecl:
			if node.Name.Name == "MarshalJSON" {
				p.marshalers[lastName(node.Recv.List[0].Type)] = true
			}
			if node.Recv != nil && strings.HasPrefix(node.Name.Name, "APILifecycle") {
				method := lastName(node.Recv.List[0].Type) + "." + node.Name.Name
				p.lifecycles[method] = node.Body.List[0].(*ast.ReturnStmt).Results
			}
			return false
		}
		return true
	})
}

// lastName is T for each of T, *T and pkg.T.
func lastName(expression ast.Expr) string {
	switch expression := expression.(type) {
	case *ast.StarExpr:
		return lastName(expression.X)
	case *ast.SelectorExpr:
		return expression.Sel.Name
	}
	return expression.(*ast.Ident).Name
}

func (t *goType) openAPIName() string {
	folders := strings.ReplaceAll(strings.TrimPrefix(t.home.path, "k8s.io/"), "/", ".")
	return "io.k8s." + folders + "." + t.Name.Name
}

// shortName is such as core.v1.Pod.
func (t *goType) shortName() string {
	segments := strings.Split(t.openAPIName(), ".")
	return strings.Join(segments[len(segments)-3:], ".")
}
