package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/outrigger-autoscaler/outrigger/cmd/internal/yamlfile"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the config file's JSON Schema, for editors", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			encoder := json.NewEncoder(command.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(yamlfile.SchemaOf[config]())
		},
	}
}
