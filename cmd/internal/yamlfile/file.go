// Package yamlfile reads config files strictly, and as people really type them.
//
// The YAML library's own decoder is case-sensitive, reads 010 as eight, drops
// list items that are empty, and names neither the field nor the line of a bad value.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
)

// Read returns a file's text, as Decode and Documents take it.
func Read(path string) ([]byte, error) {
	text, err := textfile.Read(path)
	return []byte(text), err
}

// Load reads a file into the struct that target points to.
func Load[T any](path string, target *T) error {
	text, err := Read(path)
	if err != nil {
		return err
	}
	if err := Decode(text, target); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Decode reads one YAML document by the yaml tags of target's fields. Each
// struct that is given and has a Validate method is checked with it.
func Decode[T any](text []byte, target *T) error {
	documents, err := Documents(text)
	if err != nil {
		return err
	}
	if len(documents) > 1 {
		return fmt.Errorf("line %d: a second document begins; the file must hold only one", documents[1].node.Line)
	}
	return DecodeRaw(documents[0], target)
}

// Documents splits a text into those of its documents that hold something. It is an error if none does.
func Documents(text []byte) (all []Raw, err error) {
	for documents, values := yaml.NewDecoder(bytes.NewReader(text)), new(decoder); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF) && all == nil:
			return nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return all, nil
		case err != nil:
			return nil, withHint(err, text)
		case !isNull(document.Content[0]):
			all = append(all, Raw{node: document.Content[0], decoder: values})
		}
	}
}

var falseSpace = regexp.MustCompile(`(?m)^ *[\t\x{a0}]|[:-]\x{a0}`)

// withHint names the causes of a syntax error that come of pasting, or that an editor does not show.
func withHint(err error, text []byte) error {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		return fmt.Errorf("%w; remove the lines of backticks that Markdown puts around the text", err)
	}
	at := falseSpace.FindIndex(text)
	if at == nil {
		return err
	}
	return fmt.Errorf("%w; line %d has a tab or a no-break space where YAML takes only plain spaces", err, 1+bytes.Count(text[:at[0]], []byte("\n")))
}
