package yamlfile

import (
	"encoding"
	"reflect"
)

// Schema is a JSON Schema. It gives keys in their usual letter case, though any is read.
type Schema struct {
	Dialect    string             `json:"$schema,omitempty"`
	Type       []string           `json:"type,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	// Others is false for a struct, and the schema of a map's values.
	Others any     `json:"additionalProperties,omitempty"`
	Items  *Schema `json:"items,omitempty"`
}

// SchemaOf describes the files that Decode reads into a T. It cannot express what Validate methods check.
func SchemaOf[T any]() *Schema {
	schema := schemaOf(reflect.TypeFor[T]())
	schema.Dialect = "https://json-schema.org/draft/2020-12/schema"
	return schema
}

func schemaOf(t reflect.Type) *Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	kind := t.Kind()
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		kind = reflect.String
	}
	switch kind {
	case reflect.Struct:
		schema := &Schema{Type: []string{"object"}, Properties: map[string]*Schema{}, Others: false}
		names, fields := fieldsOf(reflect.New(t).Elem())
		for i, name := range names {
			schema.Properties[name] = schemaOf(fields[i].Type())
		}
		return schema
	case reflect.Map:
		return &Schema{Type: []string{"object"}, Others: schemaOf(t.Elem())}
	case reflect.Slice:
		return &Schema{Type: []string{"array"}, Items: schemaOf(t.Elem())}
	case reflect.Bool:
		return &Schema{Type: []string{"boolean"}}
	case reflect.Int:
		return &Schema{Type: []string{"integer"}}
	}
	// Text needs no quotes, whatever it looks like.
	return &Schema{Type: []string{"string", "number", "boolean", "null"}}
}
