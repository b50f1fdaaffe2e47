package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
)

func rehearseVerb(c *cli) *cobra.Command {
	var options core.MigrateOptions
	var rowsFile string
	cmd := &cobra.Command{
		Use:   "rehearse",
		Short: "Run a migration up and down on a throwaway server",
		Long: "Builds the schema at the window's start on a throwaway server, runs the migration, compares with the snapshot,\n" +
			"runs the reverse and compares again. It exits with 2 if a stage fails.\n" +
			"With --phase it runs expand, both versions' reads, writes and queries, giving up, and contract.",
		Args: func(cmd *cobra.Command, args []string) error {
			// The flag's value is optional, so one that follows a space arrives here.
			if len(args) == 1 && options.Phase != "" && (args[0] == string(core.Expand) || args[0] == string(core.Contract)) {
				options.Phase = core.Phase(args[0])
				return nil
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			var rows string
			if rowsFile != "" {
				rows, err = text.Read(rowsFile)
				if err != nil {
					return err
				}
			}
			report, err := d.RehearseWith(cmd.Context(), options, rows, c.printStage)
			if err != nil {
				return err
			}
			c.out.advise(report.Advisories...)
			c.out.set("server", report.Server)
			c.out.set("passed", report.Passed())
			if !report.Passed() {
				c.out.needsAttention()
			}
			return nil
		},
	}
	c.windowFlags(cmd, &options)
	phaseFlags(cmd, &options, "rehearse a rolling deploy, up to contract or only to expand")
	cmd.Flags().Lookup("phase").NoOptDefVal = string(core.Contract)
	cmd.Flags().StringVar(&rowsFile, "rows", "", "a `file` of SQL that loads rows before the migration")
	return cmd
}

func (c *cli) printStage(stage core.Stage) {
	verdict := "ok"
	if !stage.Passed {
		verdict = "FAILED"
	}
	c.out.record("stage", stage)
	c.out.line("%-6s %-12s %s (%s)", verdict, stage.Name, stage.Summary, stage.Took.Round(time.Millisecond))
	for line := range strings.Lines(stage.Detail) {
		c.out.line("    %s", strings.TrimSuffix(line, "\n"))
	}
	c.out.flush()
}
