package yamlfile

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

// maxValues bounds what aliases may expand to.
const maxValues = 500_000

type decoder struct{ values int }

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func errorAt(node *yaml.Node, path string, cause error) error {
	if path != "" {
		cause = fmt.Errorf("%s: %w", strings.TrimPrefix(path, "."), cause)
	}
	if node.Line == 0 {
		return cause
	}
	return fmt.Errorf("line %d: %w", node.Line, cause)
}

// follow resolves an alias, and counts the value.
func (d *decoder) follow(node *yaml.Node) (*yaml.Node, error) {
	if d.values++; d.values > maxValues {
		return nil, errorAt(node, "", fmt.Errorf("the file expands to more than %d values", maxValues))
	}
	if node.Kind == yaml.AliasNode {
		return node.Alias, nil
	}
	return node, nil
}

func (d *decoder) value(node *yaml.Node, target reflect.Value, path string) error {
	node, err := d.follow(node)
	if err != nil || isNull(node) {
		return err
	}
	if raw, deferred := target.Addr().Interface().(*Raw); deferred {
		*raw = Raw{node, path, d}
		return nil
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	_, isText := target.Addr().Interface().(encoding.TextUnmarshaler)
	switch kind := target.Kind(); {
	case !isText && (kind == reflect.Struct || kind == reflect.Map):
		return d.mapping(node, target, path)
	case !isText && kind == reflect.Slice:
		return d.list(node, target, path)
	case node.Kind != yaml.ScalarNode:
		err = errors.New("must be a single value, not a list or keys with values")
	default:
		err = setScalar(target, node.Value)
	}
	if err != nil {
		return errorAt(node, path, err)
	}
	return nil
}

func setScalar(target reflect.Value, text string) error {
	trimmed := strings.TrimSpace(text)
	switch field := target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return field.UnmarshalText([]byte(trimmed))
	case *time.Duration:
		return (*providers.Duration)(field).UnmarshalText([]byte(trimmed))
	}
	switch target.Kind() {
	case reflect.Bool:
		var on providers.Switch
		err := on.UnmarshalText([]byte(trimmed))
		target.SetBool(bool(on))
		return err
	case reflect.Float64: // every number with a point that a file holds is a share of something
		var share providers.Fraction
		err := share.UnmarshalText([]byte(trimmed))
		target.SetFloat(float64(share))
		return err
	case reflect.Int, reflect.Int32:
		number, err := strconv.ParseInt(strings.TrimSuffix(trimmed, ".0"), 10, 32)
		if err != nil {
			return fmt.Errorf("%.40q is not a whole number of at most 2147483647", trimmed)
		}
		target.SetInt(number)
	default:
		if strings.Contains(trimmed, "\n") {
			trimmed = text // the indentation of a block of text means something
		}
		target.SetString(trimmed)
	}
	return nil
}

func (d *decoder) list(node *yaml.Node, target reflect.Value, path string) error {
	if node.Kind != yaml.SequenceNode {
		return errorAt(node, path, errors.New(`must be a list, with "- " before each item`))
	}
	target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		if isNull(item) {
			return errorAt(item, itemPath, errors.New("the item is empty"))
		}
		if err := d.value(item, target.Index(i), itemPath); err != nil {
			return err
		}
	}
	return nil
}
