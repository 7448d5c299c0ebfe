package ovirt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
)

// UserData is what a VM is given at its first boot: at most one of these.
// It holds join tokens, so no error quotes it.
type UserData struct {
	CloudInit     string `yaml:"cloudInit"`
	CloudInitFile string `yaml:"cloudInitFile"`
	Ignition      string `yaml:"ignition"`
	IgnitionFile  string `yaml:"ignitionFile"`
}

func (u *UserData) isCloudInit() bool { return u.CloudInit != "" || u.CloudInitFile != "" }
func (u *UserData) isIgnition() bool  { return u.Ignition != "" || u.IgnitionFile != "" }

func (u *UserData) given() (keys []string) {
	for key, value := range map[string]string{"cloudInit": u.CloudInit, "cloudInitFile": u.CloudInitFile, "ignition": u.Ignition, "ignitionFile": u.IgnitionFile} {
		if value != "" {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (u *UserData) validateUserData() error {
	if keys := u.given(); len(keys) > 1 {
		return fmt.Errorf("give only one of %s", strings.Join(keys, ", "))
	}
	return nil
}

// render gives one VM's user data, checked.
func (g *GroupConfig) render(name, providerID string) (text string, err error) {
	keys := g.given()
	if len(keys) == 0 {
		return "", nil
	}
	text = cmp.Or(g.CloudInit, g.Ignition)
	if text == "" {
		text, err = textfile.Read(cmp.Or(g.CloudInitFile, g.IgnitionFile))
	}
	if err == nil {
		text, err = g.substitute(text, name, providerID)
	}
	switch {
	case err != nil:
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n", r) }):
		err = errors.New("must be UTF-8 text with no control characters")
	case g.isIgnition():
		err = checkIgnition(text)
	default:
		text, err = appendable(text)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", keys[0], err)
	}
	return text, nil
}

// The dot keeps these apart from every shell variable. The values have no character that a shell, YAML or JSON string would act on.
var placeholder = regexp.MustCompile(`(?i)\$\{ *outrigger\.(\w*) *\}`)

func (g *GroupConfig) substitute(text, name, providerID string) (string, error) {
	var taints []string
	for _, taint := range g.Taints {
		taints = append(taints, (*corev1.Taint)(&taint).ToString())
	}
	values := map[string]string{"name": name, "providerid": providerID, "labels": labels.Set(g.Labels).String(), "taints": strings.Join(taints, ",")}
	var err error
	text = placeholder.ReplaceAllStringFunc(text, func(found string) string {
		value, known := values[strings.ToLower(placeholder.FindStringSubmatch(found)[1])]
		if !known {
			err = fmt.Errorf("%.40s is unknown; after outrigger. comes name, providerID, labels or taints", found)
		}
		return value
	})
	return text, err
}

func checkIgnition(text string) error {
	var config struct{ Ignition struct{ Version string } }
	err := json.Unmarshal([]byte(text), &config)
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return fmt.Errorf("is not JSON, at line %d; convert a Butane file first", 1+strings.Count(text[:syntax.Offset], "\n"))
	}
	if err != nil || config.Ignition.Version == "" {
		return errors.New("has no ignition.version")
	}
	return nil
}

var (
	documentMarker = regexp.MustCompile(`(?m)^(---|\.\.\.)[ \t]*(#.*)?$`)
	linePlace      = regexp.MustCompile(`line \d+`)
)

// appendable gives cloud-config that stays valid when the engine appends it to its own.
func appendable(text string) (string, error) {
	if start := strings.TrimLeftFunc(text, unicode.IsSpace); strings.HasPrefix(start, "#!") || strings.HasPrefix(start, "## template") || strings.HasPrefix(start, "Content-Type:") {
		return "", errors.New("the engine takes only cloud-config YAML, not a script, template or MIME; put commands under runcmd")
	}
	var document, next yaml.Node
	documents := yaml.NewDecoder(strings.NewReader(text))
	switch err := documents.Decode(&document); {
	case errors.Is(err, io.EOF):
		return "", errors.New("is empty")
	case err != nil:
		return "", fmt.Errorf("is not valid YAML, at %s; look for a tab, a no-break space or a missing quote", cmp.Or(linePlace.FindString(err.Error()), "line 1 or an alias"))
	case !errors.Is(documents.Decode(&next), io.EOF) && (next.IsZero() || next.Content[0].ShortTag() != "!!null"):
		return "", errors.New("must be one YAML document")
	}
	if root := document.Content[0]; root.Kind != yaml.MappingNode || root.Style&yaml.FlowStyle != 0 || root.Column != 1 {
		return "", errors.New("must be cloud-config keys such as runcmd, each at the start of a line")
	}
	return documentMarker.ReplaceAllString(text, ""), nil
}
