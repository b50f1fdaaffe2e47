package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
)

// targetFlags are those of migrate --target.
type targetFlags struct {
	name, assume   string
	repair         bool
	unsure         emit.Unsure
	given, skipped []string
}

func (t *targetFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.name, "target", "", "read this `target`, and go on from where it stands, in every schema unless --schema names one")
	flags.BoolVar(&t.repair, "repair", false, "with --target: first take away whatever has drifted")
	choiceFlag(cmd, &t.unsure, "if-unsure", "with --target: run or skip a data record or raw script that may have run already", emit.RunUnsure, emit.SkipUnsure)
	flags.StringArrayVar(&t.given, "answer", nil, "with --repair: answer one of drift's questions, as `ID=CHOICE` (repeatable)")
	flags.StringVar(&t.assume, "assume", "", "with --repair: answer the other questions in one `way`: drop-add or likely")
	flags.StringSliceVar(&t.skipped, "skip", nil, "with --target: do not compare these `kinds`, as for drift")
	cmd.MarkFlagsMutuallyExclusive("target", "runner")
	cmd.MarkFlagsMutuallyExclusive("target", "since")
}

func (c *cli) migrateTarget(cmd *cobra.Command, flags targetFlags, window core.MigrateOptions) (err error) {
	options := core.DeployOptions{MigrateOptions: window, Repair: flags.repair, Unsure: flags.unsure}
	switch {
	case flags.name == "":
		// An unset variable must not turn into the default target.
		return usage(cmd, "--target needs a target's name")
	case !flags.repair && len(flags.given)+len(flags.assume) > 0:
		return usage(cmd, "--answer and --assume need --repair")
	}
	options.Answers, err = parseAnswers(cmd, flags.given, flags.assume)
	if err != nil {
		return err
	}
	options.Skip, err = drift.ParseSkip(flags.skipped)
	if err != nil {
		return err
	}
	d, err := c.openProject(cmd)
	if err != nil {
		return err
	}
	d = d.SelectForReport()
	if _, err := d.Selected(); err != nil {
		return err
	}
	c.nameSchema(d)
	c.out.set("target", flags.name)
	deployment, err := d.MigrateTarget(cmd.Context(), flags.name, options)
	// Standard output goes to psql, so the questions are remarks.
	c.printQuestionsWith(c.out.remark, deployment.Questions)
	if err == nil {
		c.printScript(deployment.Script)
	}
	return err
}
