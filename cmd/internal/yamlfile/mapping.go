package yamlfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxMergeDepth = 16

type entry struct {
	name       string
	key, value *yaml.Node
}

func (d *decoder) mapping(node *yaml.Node, target reflect.Value, path string) error {
	if target.Kind() == reflect.Map {
		return d.fillMap(node, target, path)
	}
	entries, err := d.entries(node, path, strings.ToLower, 0)
	if err != nil {
		return err
	}
	names, fields := fieldsOf(target)
	for _, e := range entries {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, e.name) })
		if i < 0 {
			return errorAt(e.key, path, fmt.Errorf("unknown key %.40q; expected one of %s", e.key.Value, strings.Join(names, ", ")))
		}
		if err := d.value(e.value, fields[i], path+"."+names[i]); err != nil {
			return err
		}
	}
	if checked, has := target.Addr().Interface().(interface{ Validate() error }); has {
		if err := checked.Validate(); err != nil {
			return errorAt(node, path, err)
		}
	}
	return nil
}

func (d *decoder) fillMap(node *yaml.Node, target reflect.Value, path string) error {
	entries, err := d.entries(node, path, func(key string) string { return key }, 0)
	if err != nil {
		return err
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, e := range entries {
		value := reflect.New(target.Type().Elem()).Elem()
		if isNull(e.value) && value.Kind() != reflect.String {
			return errorAt(e.key, path+"."+e.name, errors.New("the value is missing"))
		}
		if err := d.value(e.value, value, path+"."+e.name); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(e.name).Convert(target.Type().Key()), value)
	}
	return nil
}

// entries lists a mapping's keys, and then those that it merges in with << and does not set itself.
func (d *decoder) entries(node *yaml.Node, path string, fold func(string) string, depth int) ([]entry, error) {
	node, err := d.follow(node)
	switch {
	case err != nil:
		return nil, err
	case node.Kind != yaml.MappingNode:
		return nil, errorAt(node, path, errors.New(`must be keys with values, as in "key: value"`))
	case depth > maxMergeDepth:
		return nil, errorAt(node, path, fmt.Errorf("merges are nested more than %d deep", maxMergeDepth))
	}
	d.values += len(node.Content)
	var all []entry
	var merges []*yaml.Node
	seen := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		name := fold(strings.TrimSpace(key.Value))
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, errorAt(key, path, errors.New("a key must be plain text"))
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merges = append(merges, value.Content...)
		case key.ShortTag() == "!!merge":
			merges = append(merges, value)
		case seen[name] != nil:
			return nil, errorAt(key, path, fmt.Errorf("key %.40q was already given on line %d", key.Value, seen[name].Line))
		default:
			seen[name], all = key, append(all, entry{name, key, value})
		}
	}
	for _, source := range merges {
		merged, err := d.entries(source, path, fold, depth+1)
		if err != nil {
			return nil, err
		}
		for _, e := range merged {
			if seen[e.name] == nil {
				seen[e.name], all = e.key, append(all, e)
			}
		}
	}
	return all, nil
}

func fieldsOf(target reflect.Value) (names []string, fields []reflect.Value) {
	for field, value := range target.Fields() {
		switch tag := field.Tag.Get("yaml"); tag {
		case "", "-":
		case ",inline":
			innerNames, innerFields := fieldsOf(value)
			names, fields = append(names, innerNames...), append(fields, innerFields...)
		default:
			names, fields = append(names, tag), append(fields, value)
		}
	}
	return names, fields
}
