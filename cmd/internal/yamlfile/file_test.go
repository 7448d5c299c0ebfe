package yamlfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/yamlfile"
)

type settings struct {
	Name  string     `yaml:"name"`
	Count int        `yaml:"count"`
	On    bool       `yaml:"on"`
	Items []settings `yaml:"items"`
}

func (s *settings) Validate() error {
	if s.Count < 0 {
		return errors.New("count is negative")
	}
	return nil
}

func TestDecodeReadsFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "name: a\ncount: 10\non: true\n"
	for _, text := range []string{
		plain,
		"\ufeff" + plain,
		strings.ReplaceAll(plain, "\n", "\r\n"),
		"---\n" + plain + "---\n",
		"Name: ' a '\nCOUNT: 010\non: Yes",
		"<<: {name: a, count: 1}\ncount: '10'\non: true",
	} {
		var got settings
		require.NoError(t, yamlfile.Decode([]byte(text), &got), text)
		assert.Equal(t, settings{Name: "a", Count: 10, On: true}, got, text)
	}
}

func TestDecodeNamesTheLineAndField(t *testing.T) {
	for text, want := range map[string]string{
		"items:\r\n- name: a\r\n  cuont: 1": `line 3: items[0]: unknown key "cuont"; expected one of name, count, on, items`,
		"name: a\nName: b":                  `line 2: key "Name" was already given on line 1`,
		"count: 1.5":                        `line 1: count: "1.5" is not a whole number`,
		"count: 2147483648":                 "at most 2147483647",
		"items:\n- count: -1":               "line 2: items[0]: count is negative",
		"items:\n-\n- name: a":              "line 2: items[0]: the item is empty",
		"items: a":                          "items: must be a list",
		"name: [a]":                         "name: must be a single value",
		"name: a\n---\nname: b":             "line 3: a second document",
		"items:\n\t- name: a":               "line 2 has a tab",
		"name:\u00a0a\ncount: 1":            "line 1 has a tab or a no-break space",
		"```yaml\nname: a\n```":             "remove the lines of backticks",
		"# nothing":                         "the file is empty",
		"&self {<<: *self}":                 "nested more than 16 deep",
	} {
		assert.ErrorContains(t, yamlfile.Decode([]byte(text), new(settings)), want, text)
	}
}

func TestDecodeBoundsWhatAliasesExpandTo(t *testing.T) {
	text := "items:\n- &a {items: [" + strings.Repeat("{},", 1000) + "]}\n" + strings.Repeat("- *a\n", 1000)
	assert.ErrorContains(t, yamlfile.Decode([]byte(text), new(settings)), "expands to more than")
}

func TestLoadTakesAFileUpToTheLimit(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "settings.yaml"), "name: a\n#"
	text += strings.Repeat("x", 1<<20-len(text))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	require.NoError(t, yamlfile.Load(path, new(settings)))
	require.NoError(t, os.WriteFile(path, []byte(text+"x"), 0o600))
	assert.ErrorContains(t, yamlfile.Load(path, new(settings)), path+" is larger than the limit of 1 MiB")
}
