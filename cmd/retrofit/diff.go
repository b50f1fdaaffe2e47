package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
)

var hazardKinds = []string{
	string(emit.Loses), string(emit.Weakens), string(emit.Breaks), string(emit.Imposes), string(emit.Updates),
	string(emit.Rewrites), string(emit.Scans), string(emit.Locks), string(emit.Offline), string(emit.Unknown),
}

func diffVerb(c *cli) *cobra.Command {
	var options core.MigrateOptions
	var markdown bool
	var failOn []string
	cmd := &cobra.Command{
		Use: "diff", Short: "Show a window's ops by name, their hazards, and the change to the schema's DDL", Args: cobra.NoArgs,
		Long:    "Describes the window that migrate would write a script for, to review it. It writes nothing.",
		Example: "  retrofit diff --since origin/main\n  retrofit diff --since origin/main --markdown --fail-on loses,weakens > review.md",
		RunE: func(cmd *cobra.Command, _ []string) error {
			var kinds []emit.HazardKind
			for _, kind := range failOn {
				if !slices.Contains(hazardKinds, kind) {
					return usage(cmd, "--fail-on takes %s, not %q", strings.Join(hazardKinds, ", "), kind)
				}
				kinds = append(kinds, emit.HazardKind(kind))
			}
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			review, err := d.Review(options)
			if err != nil {
				return err
			}
			if markdown && !c.out.json {
				c.out.sql(markdownOf(review))
			} else {
				c.printReview(review)
			}
			c.out.advise(review.Advisories...)
			failing := review.Hazards(kinds)
			for _, hazard := range failing {
				c.out.remark("--fail-on: %s", hazard)
				c.out.needsAttention()
			}
			c.out.set("ops", len(review.Ops))
			c.out.set("failing", len(failing))
			return nil
		},
	}
	c.windowFlags(cmd, &options)
	cmd.Flags().BoolVar(&markdown, "markdown", false, "write a comment for a pull request")
	cmd.Flags().StringSliceVar(&failOn, "fail-on", nil, "exit 2 if a step has a hazard of these `kinds`: "+strings.Join(hazardKinds, ", "))
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(hazardKinds, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func (c *cli) printReview(review *core.Review) {
	if len(review.Ops) == 0 {
		c.out.line("no ops in this window")
	}
	for _, op := range review.Ops {
		c.out.record("op", op)
		if c.allSchemas {
			op.Title = op.Schema + "  " + op.Title
		}
		c.out.line("%s  %s", op.ID, op.Title)
		for _, hazard := range op.Hazards {
			c.out.line("    %s", hazard)
		}
	}
	for _, shape := range review.Shapes {
		diff := shape.Unified()
		c.out.record("diff", map[string]string{"element": shape.Name, "diff": diff})
		c.out.sql("\n" + diff)
	}
}

// commentBytes keeps a comment under GitHub's limit of 65,536 characters.
const commentBytes = 60_000

// markdownOf puts the grave hazards first, so that they are there when a long review is cut.
func markdownOf(review *core.Review) string {
	if len(review.Ops) == 0 {
		return "### No schema changes\n"
	}
	var losses, cautions, titles []string
	for _, op := range review.Ops {
		titles = append(titles, "1. "+codeSpan(op.Title)+"\n")
		for _, hazard := range op.Hazards {
			item := "- **" + string(hazard.Kind) + "** " + codeSpan(op.Title) + ": " + codeSpan(hazard.Message) + "\n"
			switch hazard.Severity {
			case emit.Loss:
				losses = append(losses, item)
			case emit.Caution:
				cautions = append(cautions, item)
			case emit.Note:
			}
		}
	}
	for _, advisory := range review.Advisories {
		cautions = append(cautions, "- **"+string(advisory.Code)+"** "+codeSpan(advisory.Message)+"\n")
	}
	pieces := []string{"### Schema changes: " + text.Count(len(review.Ops), "op") + "\n"}
	if len(losses)+len(cautions) > 0 {
		pieces = slices.Concat(pieces, []string{"\n#### Hazards\n\n"}, losses, cautions)
	}
	pieces = slices.Concat(pieces, []string{"\n#### Ops\n\n"}, titles)
	for _, shape := range review.Shapes {
		diff := shape.Unified()
		fence := backticks(diff, 3)
		pieces = append(pieces, "\n#### "+codeSpan(shape.Name)+"\n\n"+fence+"diff\n"+diff[strings.Index(diff, "\n@@")+1:]+fence+"\n")
	}
	var out strings.Builder
	for _, piece := range pieces {
		if out.Len()+len(piece) > commentBytes {
			return out.String() + "\nThe rest is too long for a comment. `retrofit diff` without `--markdown` shows it all.\n"
		}
		out.WriteString(piece)
	}
	return out.String()
}

// codeSpan keeps a user's text from being read as Markdown.
func codeSpan(s string) string {
	s = text.EscapeLine(s)
	if strings.Contains(s, "`") {
		s = " " + s + " "
	}
	return backticks(s, 1) + s + backticks(s, 1)
}

// backticks returns a run that is longer than any in a text.
func backticks(s string, least int) string {
	run := strings.Repeat("`", least)
	for strings.Contains(s, run) {
		run += "`"
	}
	return run
}
