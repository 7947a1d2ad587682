package main

import (
	"log"
	"reflect"
	"strings"

	"github.com/gogo/protobuf/gogoproto"
	"github.com/gogo/protobuf/protoc-gen-gogo/descriptor"
)

// protoNumber reads a field's number from the compiled generated.proto, since some Go struct tags are wrong.
func protoNumber(owner reflect.Type, goField string) int32 {
	_, message := descriptor.ForMessage(reflect.New(owner).Interface().(descriptor.Message))
	for _, field := range message.Field {
		if gogoproto.GetCustomName(field) == goField {
			return field.GetNumber()
		}
	}
	for _, field := range message.Field {
		if strings.EqualFold(field.GetName(), goField) {
			return field.GetNumber()
		}
	}
	log.Fatalf("%v.%s is not in its protobuf message", owner, goField)
	return 0
}

// isMessage tells whether protobuf gives the type a message of its own.
func isMessage(goType reflect.Type) bool {
	return reflect.PointerTo(goType).Implements(reflect.TypeFor[descriptor.Message]())
}
