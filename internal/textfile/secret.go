package textfile

import (
	"fmt"
	"os"
	"strings"
	"unicode"
)

// Secret reads one line from the file, or from the environment variable if no file is given.
// In the config those are the keys nameFile and nameEnv. No error quotes the secret.
func Secret(name, file, variable string) (value string, err error) {
	// The variable goes unnamed, in case the secret itself was put there.
	value, source := os.Getenv(variable), name+"Env: the variable that it names"
	if file != "" {
		source = name + "File: " + file
		if value, err = Read(file); err != nil {
			return "", fmt.Errorf("%sFile: %w", name, err)
		}
	}
	switch value = strings.TrimSpace(value); {
	case value == "":
		return "", fmt.Errorf("%s holds no %s", source, name)
	case strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }):
		return "", fmt.Errorf("%s must hold the %s alone, on one line of UTF-8", source, name)
	}
	return value, nil
}
