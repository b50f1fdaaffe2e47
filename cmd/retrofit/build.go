package main

import (
	"time"

	"github.com/spf13/cobra"

	"example.com/retrofit/core/build"
	"example.com/retrofit/core/built"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/move"
	"example.com/retrofit/core/text"
)

const waitingRemark = "waiting for another build, or the janitor, to finish"

func buildVerb(c *cli) *cobra.Command {
	var target string
	options := build.Options{Progress: c.printProgress}
	cmd := &cobra.Command{
		Use: "build", Short: "Move renamed models' rows, then build the models on a target", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Jobs < 1 || options.LockTimeout < time.Millisecond {
				return usage(cmd, "--jobs and --lock-timeout must be positive")
			}
			d, err := c.openProject(cmd)
			if err != nil {
				return err
			}
			result, err := d.Build(cmd.Context(), target, options)
			c.out.advise(result.Advisories...)
			if err == nil && result.Plan == nil {
				c.out.advise(diag.Note("no-models", "the project has no models").WithHint("write one in models/NAME.sql: MODEL (); SELECT …"))
			}
			c.out.set("built", result.Count(build.Built))
			c.out.set("moved", result.Count(build.Moved))
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&target, "target", "", "build on this `target` rather than the default")
	c.selectFlag(cmd, &options.Select)
	flags.BoolVar(&options.FullRefresh, "full-refresh", false, "rebuild incremental models from scratch, archiving their old tables")
	flags.StringSliceVar(&options.RebuildSnapshots, "rebuild-snapshot", nil, "start this `snapshot` afresh, archiving its history")
	flags.IntVar(&options.Jobs, "jobs", build.DefaultJobs, "build this `many` models at once")
	flags.DurationVar(&options.LockTimeout, "lock-timeout", built.DefaultLockTimeout, "how long a swap waits for a relation's readers")
	_ = cmd.RegisterFlagCompletionFunc("rebuild-snapshot", c.completion(modelNames)) // the flag exists
	return cmd
}

func (c *cli) printProgress(p build.Progress) {
	defer c.out.flush()
	record := struct {
		Phase move.Phase `json:"phase"`
		*build.Step
		Rows  int64         `json:"rows"`
		Error *diag.Refusal `json:"error,omitempty"`
	}{p.Phase, p.Step, p.Rows, p.Err}
	c.out.record("progress", record)
	switch p.Phase {
	case build.Waiting:
		c.out.remark(waitingRemark)
	case move.Staging:
		c.out.remark("moving %s to %s", p.Step.Move.Origin, p.Step.Relation)
	case build.Moved:
		c.out.line("moved    %s from %s (%s): %s", p.Step.Relation, p.Step.Move.Origin, p.Step.Move.Verdict, p.Summary())
	case build.Built:
		c.out.line("built    %s (%s, %s): %s", p.Step.Relation, p.Step.Kind, p.Step.Action, p.Summary())
	case build.Failed:
		c.out.line("failed   %s: %s", p.Step.Relation, text.Redact(p.Err.Message))
	case build.Skipped:
		c.out.line("skipped  %s", p.Step.Relation)
	}
}
