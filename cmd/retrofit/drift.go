package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/tui"
)

func driftVerb(c *cli) *cobra.Command {
	var check, dryRun, observe, interactive bool
	var given, skipped []string
	var assume string
	var files core.FileOptions
	var rows rowChecking
	cmd := &cobra.Command{
		Use: "drift SOURCE", Short: "Append the ops that bring the oplog to a file, a folder or a database",
		Args: cobra.ExactArgs(1), ValidArgsFunction: c.completeSources,
		Long: "Drift compares the oplog with SOURCE, which is a SQL file, a folder of migrations, a URL or a target's name,\n" +
			"and appends the ops that make the oplog match it. Where a change can be read in two ways, it asks and writes nothing.",
		Example: "  retrofit drift schema.sql --dry-run\n  retrofit drift prod --check\n  retrofit drift schema.sql --answer rename-1f0c2a9e=rename:email_address",
		RunE: func(cmd *cobra.Command, args []string) error {
			answers, err := parseAnswers(cmd, given, assume)
			if err != nil {
				return err
			}
			if err := rows.validate(cmd); err != nil {
				return err
			}
			skip, err := drift.ParseSkip(skipped)
			if err != nil {
				return err
			}
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			if interactive {
				return c.askDrift(cmd, args[0], skip)
			}
			source, err := d.ReadSourceWith(cmd.Context(), args[0], observe, files)
			if err != nil {
				return err
			}
			source = source.Skipping(skip)
			c.out.advise(source.Advisories...)
			if rows.wanted && !source.IsLive() {
				return usage(cmd, "--check-rows needs a target or a URL, and %s is a file or a folder", source.Name)
			}
			if check {
				return c.checkDrift(cmd, d, source.AgainstHead(), answers, rows)
			}
			next, result, err := d.Resolve(cmd.Context(), source, answers)
			if err := cmp.Or(c.printCountedQuestions(cmd, source, result.Questions, rows), err); err != nil {
				return err
			}
			c.out.set("drift", !result.InSync())
			if len(result.Questions)+len(result.Differences) == 0 {
				c.out.line("no drift")
				return nil
			}
			return c.writeOps(cmd, next, dryRun)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&check, "check", false, "write nothing, list the differences, and exit 2 if there are any")
	flags.BoolVar(&dryRun, "dry-run", false, "show the ops and write nothing")
	flags.BoolVar(&observe, "observe", false, "run the source on a throwaway PostgreSQL where a statement's effect cannot be read")
	flags.StringArrayVar(&given, "answer", nil, "answer a question, as `ID=CHOICE` (repeatable)")
	flags.StringVar(&assume, "assume", "", "answer the other questions in one `way`: drop-add or likely")
	_ = cmd.RegisterFlagCompletionFunc("assume", cobra.FixedCompletions(assumptions, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	flags.StringSliceVar(&skipped, "skip", nil, "leave as they are these `kinds`, which the source does not describe: "+strings.Join(drift.Skippable, ", "))
	_ = cmd.RegisterFlagCompletionFunc("skip", cobra.FixedCompletions(drift.Skippable, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	rows.declare(cmd, "count the values of a live source that each choice of a question keeps or loses")
	c.allSchemasFlag(cmd)
	interactiveFlag(cmd, &interactive)
	fileFlags(cmd, &files)
	for _, flag := range []string{"observe", "runner", "var", "exclude"} {
		cmd.MarkFlagsMutuallyExclusive("interactive", flag)
	}
	return cmd
}

var assumptions = []string{string(drift.AssumeDropAdd), string(drift.AssumeLikely)}

func parseAnswers(cmd *cobra.Command, given []string, assume string) (drift.Answers, error) {
	answers := drift.Answers{Given: map[string]string{}, Assume: drift.Assumption(assume), Strict: true}
	if assume != "" && answers.Assume != drift.AssumeDropAdd && answers.Assume != drift.AssumeLikely {
		return answers, usage(cmd, "--assume takes %s, not %q", strings.Join(assumptions, " or "), assume)
	}
	for _, answer := range given {
		id, choice, _ := strings.Cut(answer, "=")
		if id == "" || choice == "" {
			return answers, usage(cmd, "--answer takes ID=CHOICE, not %q", answer)
		}
		if earlier, twice := answers.Given[id]; twice && earlier != choice {
			return answers, usage(cmd, "--answer gives %s both %s and %s", id, earlier, choice)
		}
		answers.Given[id] = choice
	}
	return answers, nil
}

func (c *cli) checkDrift(cmd *cobra.Command, d *core.Draft, source *core.Source, answers drift.Answers, rows rowChecking) error {
	result, err := d.Drift(cmd.Context(), source, answers)
	if err != nil {
		return err
	}
	if err := c.printCountedQuestions(cmd, source, result.Questions, rows); err != nil {
		return err
	}
	for _, difference := range result.Differences {
		c.out.record("difference", difference)
		if c.allSchemas {
			c.out.line("%s  %s", difference.Schema, difference)
		} else {
			c.out.line("%s", difference)
		}
	}
	c.out.set("drift", !result.InSync())
	if result.InSync() {
		c.out.line("no drift")
	} else {
		c.out.needsAttention()
		c.out.remark("the oplog differs from %s; without --check, drift appends the ops that close the gap", source.Name)
	}
	return nil
}

func interactiveFlag(drift *cobra.Command, interactive *bool) {
	drift.Flags().BoolVarP(interactive, "interactive", "i", false, "answer the questions in the terminal UI")
	for _, other := range []string{"check", "dry-run", "answer", "assume"} {
		drift.MarkFlagsMutuallyExclusive("interactive", other)
	}
}

// askDrift opens the Drift pane on a source.
func (c *cli) askDrift(cmd *cobra.Command, source string, skip drift.Skip) error {
	if err := c.requireTerminal("drift -i", "answer with --answer or --assume"); err != nil {
		return err
	}
	return c.interact(cmd, tui.Start{Source: source, Skip: skip})
}
