package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/schema"
)

func dataCaptureVerb(c *cli) *cobra.Command {
	var options core.CaptureOptions
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "capture [SOURCE]",
		Short: "Record rows or a backfill in data files",
		Long: "Record DML in data files, anchored at the head. SOURCE is a file, -, a URL or a target.\n" +
			"From a database it takes the reference tables, or with --label all the others.\n" +
			"A capture of a table's rows supersedes the captures before it.",
		Example: `  retrofit data capture backfill.sql
  retrofit data capture prod --table countries
  retrofit data capture fixtures.sql --label dev
  retrofit data capture --from-label dev --table plans`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: c.completeSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Source = append(args, "")[0]
			if promotes := options.FromLabel != "" || options.FromMigrations; promotes == (options.Source != "") {
				return usage(cmd, "give one of SOURCE, --from-label and --from-migrations")
			}
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			d, err = d.CaptureData(cmd.Context(), options)
			if err != nil {
				return err
			}
			return c.writeOps(cmd, d, dryRun)
		},
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &options.Purpose, "purpose", "ref, seed, transition, cleanse or unclassified (default: by what each statement is)", data.Purposes...)
	flags.StringVar(&options.Label, "label", "", "capture a seed under this `name`")
	flags.StringArrayVar(&options.Tables, "table", nil, "only this `table` (repeatable)")
	flags.StringVar(&options.FromLabel, "from-label", "", "make reference rows of the seeds under this `label`")
	flags.BoolVar(&options.FromMigrations, "from-migrations", false, "make reference rows of those that migrate loads")
	flags.BoolVar(&options.Append, "append", false, "add to the rows captured before")
	flags.BoolVar(&options.Prune, "prune", false, "have migrate delete the rows that this capture no longer has")
	flags.BoolVar(&dryRun, "dry-run", false, "say what would be captured and write nothing")
	c.allSchemasFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("append", "prune", "from-label", "from-migrations")
	cmd.MarkFlagsMutuallyExclusive("label", "from-label", "from-migrations")
	cmd.MarkFlagsMutuallyExclusive("purpose", "from-label", "from-migrations")
	_ = cmd.RegisterFlagCompletionFunc("table", c.completeElements(schema.KindTable)) // the flag is there
	return cmd
}
