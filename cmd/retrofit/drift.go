package main

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/text"
)

func driftVerb(c *cli) *cobra.Command {
	var check, dryRun, observe, interactive bool
	var given []string
	var assume string
	cmd := &cobra.Command{
		Use: "drift SOURCE", Short: "Append the ops that bring the oplog to a file, a folder or a database", Args: cobra.ExactArgs(1),
		Long: "Drift compares the oplog with SOURCE, which is a SQL file, a folder of migrations, a URL or a target's name,\n" +
			"and appends the ops that make them one. Where a change can be read in two ways, it asks and writes nothing.",
		Example: "  retrofit drift schema.sql --dry-run\n  retrofit drift prod --check\n  retrofit drift schema.sql --answer rename-1f0c2a9e=rename:email_address",
		RunE: func(cmd *cobra.Command, args []string) error {
			answers, err := parseAnswers(cmd, given, assume)
			if err != nil {
				return err
			}
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			if interactive {
				return c.askDrift(cmd, args[0])
			}
			read := d.ReadSource
			if observe {
				read = d.ObserveSource
			}
			source, err := read(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			c.out.advise(source.Advisories...)
			if check {
				return c.checkDrift(cmd, d, source, answers)
			}
			next, result, err := d.Resolve(cmd.Context(), source, answers)
			c.printQuestions(result.Questions)
			if err != nil {
				return err
			}
			if c.out.set("drift", !result.InSync()); len(result.Questions)+len(result.Differences) == 0 {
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
	c.allSchemasFlag(cmd)
	interactiveFlag(cmd, &interactive)
	cmd.MarkFlagsMutuallyExclusive("interactive", "observe")
	return cmd
}

var assumptions = []string{string(drift.AssumeDropAdd), string(drift.AssumeLikely)}

func parseAnswers(cmd *cobra.Command, given []string, assume string) (drift.Answers, error) {
	answers := drift.Answers{Given: map[string]string{}, Assume: drift.Assumption(assume), Strict: true}
	if cmd.Flags().Changed("assume") && answers.Assume != drift.AssumeDropAdd && answers.Assume != drift.AssumeLikely {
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

func (c *cli) checkDrift(cmd *cobra.Command, d *core.Draft, source *core.Source, answers drift.Answers) error {
	result, err := d.Drift(cmd.Context(), source, answers)
	if err != nil {
		return err
	}
	c.printQuestions(result.Questions)
	for _, difference := range result.Differences {
		c.out.record("difference", difference)
		if c.allSchemas {
			c.out.line("%s  %s", difference.Schema, difference)
		} else {
			c.out.line("%s", difference)
		}
	}
	if c.out.set("drift", !result.InSync()); result.InSync() {
		c.out.line("no drift")
	} else {
		c.out.needsAttention()
		c.out.remark("the oplog differs from %s; without --check, drift appends the ops that close the gap", source.Name)
	}
	return nil
}

func (c *cli) printQuestions(questions []drift.Question) {
	for _, q := range questions {
		c.out.record("question", q)
		if q.Answer != "" {
			c.out.remark("%s: %s: %s", q.ID, q.Subject, q.Answer)
			continue
		}
		c.out.line("%s  %s", q.ID, q.Prompt)
		if q.Follows != "" {
			c.out.line("  (asked if %s takes its first choice)", q.Follows)
		}
		if q.Kind == "spelling" {
			c.printNotes("  ", []string{"oplog", oneLine(q.Before), "source", oneLine(q.Choices[0].After)})
		}
		for _, choice := range q.Choices {
			c.out.line("  --answer %s  # %s", text.Command(q.ID+"="+choice.Key), choice.Label)
			c.printNotes("      ", []string{
				"for", strings.Join(choice.For, "; "), "against", strings.Join(choice.Against, "; "),
				"ops", strings.Join(choice.Ops, "; "), "keeps", choice.Keeps, "!! loses", choice.Loses,
			})
		}
		c.out.line("")
	}
}

// printNotes prints labels and their texts, which alternate, leaving out the empty ones.
func (c *cli) printNotes(indent string, notes []string) {
	for i := 0; i < len(notes); i += 2 {
		if notes[i+1] != "" {
			c.out.line("%s%-8s %s", indent, notes[i], notes[i+1])
		}
	}
}

func oneLine(sql string) string { return strings.Join(strings.Fields(sql), " ") }
