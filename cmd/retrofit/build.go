package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/model/build"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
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
			if cmd.Flags().Changed("since") && options.Since == "" {
				return usage(cmd, "--since needs a value")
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
	c.buildFlags(cmd, &options)
	flags.IntVar(&options.Jobs, "jobs", build.DefaultJobs, "build this `many` models at once")
	flags.DurationVar(&options.LockTimeout, "lock-timeout", state.DefaultLockTimeout, "how long a swap waits for a relation's readers")
	return cmd
}

// buildFlags say what a build does, so plan takes them too.
func (c *cli) buildFlags(cmd *cobra.Command, options *build.Options) {
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Select, "select", nil, "only this `model`, folder or glob; +model adds those that it reads, model+ those that read it")
	flags.StringVar(&options.Since, "since", "", "load the selected incremental models again from this cursor `value`")
	flags.BoolVar(&options.FullRefresh, "full-refresh", false, "rebuild incremental models from scratch, archiving their old tables")
	flags.StringSliceVar(&options.RebuildSnapshots, "rebuild-snapshot", nil, "start this `snapshot` afresh, archiving its history")
	flags.StringSliceVar(&options.StartFresh, "start-fresh", nil, "build this `model` with no history, archiving any table under its name")
	flags.StringSliceVar(&options.Resume, "resume", nil, "let this `model` go on from a table that may not be its latest")
	flags.StringSliceVar(&options.TakeOver, "take-over", nil, "take this `model`'s relation over from the target that built it")
	for _, flag := range []string{"select", "rebuild-snapshot", "start-fresh", "resume", "take-over"} {
		_ = cmd.RegisterFlagCompletionFunc(flag, c.completion(modelNames)) // the flag exists
	}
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
		for _, change := range p.Step.Columns {
			c.out.line("           column %s: %s", change.Change, change)
		}
	case build.Failed:
		for i, line := range strings.Split(text.Redact(p.Err.Message), "\n") {
			if i == 0 {
				line = "failed   " + p.Step.Relation.String() + ": " + line
			}
			c.out.line("%s", line)
		}
	case build.Skipped:
		c.out.line("skipped  %s", p.Step.Relation)
	}
}
