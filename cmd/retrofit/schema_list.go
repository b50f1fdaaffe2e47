package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
)

func schemaListVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the registered schemas", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.openProject(cmd)
			if err == nil {
				c.printSchemas(d.Schemas())
			}
			return err
		},
	}
}

func (c *cli) printSchemas(entries []core.SchemaEntry) {
	var rows [][]string
	for _, s := range entries {
		c.out.record("schema", s)
		row := []string{s.Name, s.Path, fmt.Sprintf("%s for PostgreSQL %d", text.Count(s.Ops, "op"), s.Engine), "", ""}
		if s.Problem != "" {
			row[2] = "! " + s.Problem
		}
		if s.Default {
			row[3] = "default"
		}
		if len(s.Scopes) > 0 {
			row[4] = "scope: " + strings.Join(s.Scopes, ", ")
		}
		rows = append(rows, row)
	}
	c.out.table(rows)
}
