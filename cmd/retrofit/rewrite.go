package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

func routineRewriteVerb(c *cli) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use: "rewrite", Short: "Append the ops that give routines and triggers the names that renames have brought", Args: cobra.NoArgs,
		Long: "op add does this for each rename. Run it where a merge, an import or drift has left a body with an old name.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.openProject(cmd)
			if err == nil {
				d, err = d.SelectAll().RewriteRoutines()
			}
			if err != nil {
				return err
			}
			if len(d.Added()) == 0 {
				c.out.line("no routine changes")
			}
			if len(d.BrokenRoutines()) > 0 {
				c.out.needsAttention()
			}
			return c.writeOps(cmd, d, dryRun)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the ops and write nothing")
	return cmd
}

func queryRewriteVerb(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use: "rewrite", Short: "Rewrite the application's SQL files that renames have broken", Args: cobra.NoArgs,
		Long:    "Rewrites the files that [project] queries names, and keeps the names of their outputs. It exits 2 if a query stays broken.",
		Example: "  retrofit query rewrite --dry-run\n  retrofit query rewrite --since origin/main",
	}
	since := cmd.Flags().String("since", "", "a git `ref` at which the queries were right (default: HEAD)")
	return c.editsFiles(cmd, "query", func(d *core.Draft, _ []string) (*core.Draft, error) {
		d, err := d.RewriteQueries(*since)
		if err == nil && d.LeftQueriesBroken() {
			c.out.needsAttention()
		}
		return d, err
	})
}
