package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCommittedSchemaIsCurrent(t *testing.T) {
	var printed strings.Builder
	command := rootCommand()
	command.SetOut(&printed)
	command.SetArgs([]string{"schema"})
	require.NoError(t, command.Execute())
	committed, err := os.ReadFile("../../docs/config.schema.json")
	require.NoError(t, err)
	require.JSONEq(t, printed.String(), string(committed), "run make generate")
	require.Contains(t, printed.String(), `"timeZone"`)
}
