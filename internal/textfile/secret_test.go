package textfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
)

func TestASecretIsOneLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "password")
	read := func(text string) (string, error) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return textfile.Secret("password", path, "")
	}
	for text, want := range map[string]string{"\ufeff calvin \r\n": "calvin", "cal\tvin": "cal\tvin"} {
		got, err := read(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{" \n", "root\rcalvin", "calvin\x00"} {
		_, err := read(text)
		require.ErrorContains(t, err, "passwordFile: "+path)
		assert.NotContains(t, err.Error(), "calvin")
	}
}
