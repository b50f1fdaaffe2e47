package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/schema"
)

func schemaRefTablesVerb(c *cli) *cobra.Command {
	run := func(change func(*core.Draft, []string) (*core.Draft, error)) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, tables []string) error {
			d, err := c.open(cmd)
			if err == nil && change != nil {
				d, err = change(d, tables)
				if err == nil {
					d, err = c.write(cmd, d)
				}
			}
			if err != nil {
				return err
			}
			return c.printRefTables(d)
		}
	}
	verb := group("ref-tables", "Declare the tables whose rows are part of the schema")(c)
	verb.AddCommand(&cobra.Command{
		Use: "add TABLE...", Short: "Declare tables reference data", Args: cobra.MinimumNArgs(1),
		ValidArgsFunction: c.completeElements(schema.KindTable), RunE: run((*core.Draft).AddRefTables),
	}, &cobra.Command{
		Use: "remove TABLE...", Short: "Take declarations back; captured rows stay", Args: cobra.MinimumNArgs(1),
		ValidArgsFunction: c.completeElements(schema.KindTable), RunE: run((*core.Draft).RemoveRefTables),
	}, &cobra.Command{Use: "list", Short: "List the reference tables", Args: cobra.NoArgs, RunE: run(nil)})
	return verb
}

func (c *cli) printRefTables(d *core.Draft) error {
	tables, err := d.RefTables()
	var rows [][]string
	for _, t := range tables {
		c.out.record("ref-table", t)
		row := []string{cmp.Or(t.Table, t.Declared), ""}
		if t.Table == "" {
			row[1] = "no such table"
		} else if t.Declared != "" && t.Declared != t.Table {
			row[1] = "declared as " + t.Declared
		}
		rows = append(rows, row)
	}
	c.out.table(rows)
	return err
}
