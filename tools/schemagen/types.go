package main

import (
	"encoding/json"
	"log"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type structType struct {
	goType reflect.Type
	Atomic bool    `json:"atomic,omitempty"`
	Fields []field `json:"fields"`
}

type field struct {
	Name          string          `json:"name"`
	Type          any             `json:"type"`
	Proto         []int32         `json:"proto,omitempty"`
	Pointer       bool            `json:"pointer,omitempty"`
	OmitEmpty     bool            `json:"omitempty,omitempty"`
	OmitZero      bool            `json:"omitzero,omitempty"`
	Required      bool            `json:"required,omitempty"`
	Default       json.RawMessage `json:"default,omitempty"`
	Enum          []string        `json:"enum,omitempty"`
	ListType      string          `json:"listType,omitempty"`
	Keys          []string        `json:"keys,omitempty"`
	MapType       string          `json:"mapType,omitempty"`
	PatchStrategy string          `json:"patchStrategy,omitempty"`
	MergeKey      string          `json:"mergeKey,omitempty"`
}

// leafStructs are the structs whose JSON is not an object of their fields.
var leafStructs = map[string]string{
	"api.resource.Quantity":    "quantity",
	"apiextensions.v1.JSON":    "json",
	"meta.v1.Duration":         "duration",
	"meta.v1.FieldsV1":         "fieldsv1",
	"meta.v1.MicroTime":        "microtime",
	"meta.v1.Time":             "time",
	"pkg.runtime.RawExtension": "raw",
	"util.intstr.IntOrString":  "intorstring",
}

// unions are the structs whose JSON is that of one of their fields.
var unions = []string{
	"apiextensions.v1.JSONSchemaPropsOrArray",
	"apiextensions.v1.JSONSchemaPropsOrBool",
	"apiextensions.v1.JSONSchemaPropsOrStringArray",
}

var scalars = map[reflect.Kind]string{
	reflect.Bool:    "bool",
	reflect.Float64: "float",
	reflect.Int32:   "int32",
	reflect.Int64:   "int64",
	reflect.String:  "string",
}

// catalog collects the struct types that are reachable from those added to it.
type catalog struct {
	openAPI map[string]openAPISchema
	structs map[string]*structType
}

func newCatalog(openAPI map[string]openAPISchema) *catalog {
	return &catalog{openAPI: openAPI, structs: map[string]*structType{}}
}

func openAPIName(goType reflect.Type) string {
	return "io.k8s." + strings.ReplaceAll(strings.TrimPrefix(goType.PkgPath(), "k8s.io/"), "/", ".") + "." + goType.Name()
}

func shortName(goType reflect.Type) string {
	segments := strings.Split(openAPIName(goType), ".")
	return strings.Join(segments[len(segments)-3:], ".")
}

// add returns the name of the type's line.
func (c *catalog) add(goType reflect.Type) string {
	name := shortName(goType)
	if known, found := c.structs[name]; found {
		if known.goType != goType {
			log.Fatalf("%s names both %s and %s", name, openAPIName(known.goType), openAPIName(goType))
		}
		return name
	}
	facts := c.openAPI[openAPIName(goType)]
	described := &structType{goType: goType, Atomic: facts.MapType == "atomic"}
	c.structs[name] = described // Before its fields, which may refer back to it.
	described.Fields = c.fieldsOf(goType, facts, nil)
	for property := range facts.Properties {
		if !slices.ContainsFunc(described.Fields, func(f field) bool { return f.Name == property }) {
			log.Fatalf("the server has %s.%s and the Go type does not: match go.mod to the server", name, property)
		}
	}
	return name
}

// fieldsOf flattens embedded structs as encoding/json does; protoPath leads to the message of owner.
func (c *catalog) fieldsOf(owner reflect.Type, facts openAPISchema, protoPath []int32) []field {
	fields := []field{}
	for index := range owner.NumField() {
		goField := owner.Field(index)
		if goField.Type == reflect.TypeFor[metav1.TypeMeta]() {
			// Protobuf carries these two in its envelope.
			fields = append(fields,
				field{Name: "kind", Type: "string", OmitEmpty: true},
				field{Name: "apiVersion", Type: "string", OmitEmpty: true})
			continue
		}
		proto := append(slices.Clone(protoPath), protoNumber(owner, goField.Name))
		tag := strings.Split(goField.Tag.Get("json"), ",")
		name, options := tag[0], tag[1:]
		if name == "" && goField.Anonymous {
			fields = append(fields, c.fieldsOf(goField.Type, facts, proto)...)
			continue
		}
		if name == "" {
			name = goField.Name
		}
		property := facts.Properties[name]
		described := field{
			Name:          name,
			Type:          c.typeOf(goField.Type),
			Proto:         proto,
			Pointer:       goField.Type.Kind() == reflect.Pointer,
			OmitEmpty:     slices.Contains(options, "omitempty"),
			OmitZero:      slices.Contains(options, "omitzero"),
			Required:      slices.Contains(facts.Required, name),
			Default:       property.Default,
			Enum:          property.Enum,
			ListType:      property.ListType,
			Keys:          property.Keys,
			MapType:       property.MapType,
			PatchStrategy: goField.Tag.Get("patchStrategy"),
			MergeKey:      goField.Tag.Get("patchMergeKey"),
		}
		if property.Items != nil {
			described.Enum = property.Items.Enum
		}
		if goField.Type.Kind() == reflect.Slice && described.Type != "bytes" && described.ListType == "" {
			described.inferListType()
		}
		fields = append(fields, described)
	}
	return fields
}

// inferListType follows server-side apply, which falls back on the patch strategy.
func (f *field) inferListType() {
	switch {
	case !strings.HasPrefix(f.PatchStrategy, "merge"):
		f.ListType = "atomic"
	case f.MergeKey == "":
		f.ListType = "set"
	default:
		f.ListType, f.Keys = "map", []string{f.MergeKey}
	}
}

func (c *catalog) typeOf(goType reflect.Type) any {
	switch goType.Kind() {
	case reflect.Pointer:
		return c.typeOf(goType.Elem())
	case reflect.Map:
		return map[string]any{"map": c.typeOf(goType.Elem())}
	case reflect.Slice:
		if goType.Elem().Kind() == reflect.Uint8 {
			return "bytes"
		}
		if isMessage(goType) {
			return map[string]any{"wrapped": c.typeOf(goType.Elem())}
		}
		return map[string]any{"list": c.typeOf(goType.Elem())}
	case reflect.Struct:
		return c.structTypeOf(goType)
	}
	scalar, known := scalars[goType.Kind()]
	if !known {
		log.Fatalf("the data has no name for the type %v", goType)
	}
	return scalar
}

func (c *catalog) structTypeOf(goType reflect.Type) any {
	name := shortName(goType)
	if leaf, found := leafStructs[name]; found {
		return leaf
	}
	if slices.Contains(unions, name) {
		return map[string]any{"union": c.add(goType)}
	}
	if reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Marshaler]()) {
		log.Fatalf("%s writes its own JSON: add it to leafStructs or unions", name)
	}
	return map[string]any{"ref": c.add(goType)}
}
