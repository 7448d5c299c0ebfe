package yamlfile

import (
	"reflect"

	"go.yaml.in/yaml/v3"
)

// Raw is a value that has not been read yet, because its form depends on another or does not matter.
type Raw struct {
	node    *yaml.Node
	path    string
	decoder *decoder
}

// Given reports whether the file has the value.
func (r Raw) Given() bool { return r.node != nil }

// DecodeRaw is Decode for a Raw. One that was not given leaves target alone.
func DecodeRaw[T any](raw Raw, target *T) error {
	if !raw.Given() {
		return nil
	}
	return raw.decoder.value(raw.node, reflect.ValueOf(target).Elem(), raw.path)
}

// FromObject makes a Raw of parsed JSON. It comes from no file, so its errors name no line.
func FromObject(object map[string]any) (Raw, error) {
	node := &yaml.Node{}
	err := node.Encode(object)
	forgetLines(node)
	return Raw{node: node, decoder: new(decoder)}, err
}

func forgetLines(node *yaml.Node) {
	node.Line = 0
	for _, child := range node.Content {
		forgetLines(child)
	}
}
