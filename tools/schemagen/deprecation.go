package main

import (
	"fmt"
	"go/ast"
	"path"
	"strconv"
	"strings"
)

// deprecation is the warning that this release gives for a kind, if any.
func (s *source) deprecation(home groupVersion, kind *goType) string {
	returned := func(stage string) []ast.Expr {
		return kind.home.lifecycles[kind.Name.Name+".APILifecycle"+stage]
	}
	current, _, _ := strings.Cut(s.patch, ".")
	since := minorOf(returned("Deprecated"))
	if since == 0 || since > number(current) {
		return ""
	}
	text := fmt.Sprintf("%s %s is deprecated in v1.%d+", path.Join(home.Group, home.Version), kind.Name.Name, since)
	if removed := minorOf(returned("Removed")); removed != 0 {
		text += fmt.Sprintf(", unavailable in v1.%d+", removed)
	}
	if replacement := returned("Replacement"); replacement != nil {
		names := map[string]string{}
		for _, element := range replacement[0].(*ast.CompositeLit).Elts {
			pair := element.(*ast.KeyValueExpr)
			names[lastName(pair.Key)] = strings.Trim(pair.Value.(*ast.BasicLit).Value, `"`)
		}
		text += fmt.Sprintf("; use %s %s", path.Join(names["Group"], names["Version"]), names["Kind"])
	}
	return text
}

// minorOf takes the results of a method that returns a major and a minor version.
func minorOf(results []ast.Expr) int {
	if results == nil {
		return 0
	}
	return number(results[1].(*ast.BasicLit).Value)
}

func number(digits string) int {
	parsed, err := strconv.Atoi(digits)
	check(err)
	return parsed
}
