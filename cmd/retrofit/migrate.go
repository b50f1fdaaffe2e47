package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/ops"
)

func migrateVerb(c *cli) *cobra.Command {
	var options core.MigrateOptions
	var out core.RunnerOptions
	var target targetFlags
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Write the SQL that takes a database from one op to another",
		Long: "Writes the SQL for the ops after --from, up to and including --to. It applies nothing.\n" +
			"With --target it reads that database, and writes a script that goes on from where it stands, runs once and keeps a ledger.",
		Example: "  retrofit migrate --target prod | psql -v ON_ERROR_STOP=1 \"$PROD_URL\"\n" +
			"  retrofit migrate --target prod --phase expand --release v42\n" +
			"  retrofit migrate --from 45bcdb3fca16 --down\n" +
			"  retrofit migrate --since origin/main --online --runner goose --out migrations",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("target") {
				return c.migrateTarget(cmd, target, options)
			}
			for _, flag := range []string{"repair", "if-unsure", "answer", "assume", "skip"} {
				if cmd.Flags().Changed(flag) {
					return usage(cmd, "--%s needs --target", flag)
				}
			}
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			if out.Runner != "" {
				return c.writeRunnerFiles(cmd.Context(), d, options, out)
			}
			script, err := d.Migrate(options)
			if err == nil {
				c.printScript(script)
			}
			return err
		},
	}
	c.windowFlags(cmd, &options)
	flags := cmd.Flags()
	flags.BoolVar(&options.Down, "down", false, "go through the same window in reverse")
	flags.StringVar(&options.LockTimeout, "lock-timeout", "", "how `long` a step may wait for a lock; 0 is for ever (default "+emit.DefaultLockTimeout+", and with --online "+ops.DefaultLockWait+" of short tries)")
	choiceFlag(cmd, &out.Runner, "runner", "write up and down files for golang-migrate, goose, dbmate or flyway", runner.Names()...)
	flags.StringVar(&out.Dir, "out", "", "the runner's `folder` of migrations")
	flags.StringVar(&out.Name, "name", "", "the `words` in the files' names (default: from the first op)")
	phaseFlags(cmd, &options, "write one phase of a rolling deploy, between which old and new clients both work: expand or contract")
	target.addTo(cmd)
	cmd.MarkFlagsRequiredTogether("runner", "out")
	cmd.MarkFlagsMutuallyExclusive("runner", "down")
	cmd.MarkFlagsMutuallyExclusive("runner", "envelope")
	return cmd
}

func phaseFlags(cmd *cobra.Command, options *core.MigrateOptions, help string) {
	choiceFlag(cmd, &options.Phase, "phase", help, core.Expand, core.Contract)
	cmd.Flags().StringVar(&options.Release, "release", "", "with --phase: the release's `name`, as in v42, which makes public_v42 the new clients' schema")
}

func (c *cli) writeRunnerFiles(ctx context.Context, d *core.Draft, options core.MigrateOptions, out core.RunnerOptions) error {
	written, err := d.WriteRunnerFiles(ctx, options, out)
	if err != nil {
		return err
	}
	c.out.advise(written.Advisories...)
	for _, path := range written.Paths {
		c.out.line("%s", path)
		c.out.record("file", map[string]string{"path": path})
	}
	c.out.set("files", len(written.Paths))
	return nil
}
