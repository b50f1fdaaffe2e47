package main

import (
	"strings"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
	"github.com/spf13/cobra"
)

func (c *cli) printCountedQuestions(cmd *cobra.Command, source *core.Source, questions []drift.Question, rows rowChecking) (err error) {
	if rows.wanted {
		questions, err = source.CountValues(cmd.Context(), questions, rows.timeout)
	}
	c.printQuestions(questions)
	return err
}

func (c *cli) printQuestions(questions []drift.Question) { c.printQuestionsWith(c.out.line, questions) }

func (c *cli) printQuestionsWith(line func(format string, args ...any), questions []drift.Question) {
	for _, q := range questions {
		c.out.record("question", q)
		if q.Answer != "" {
			c.out.remark("%s: %s: %s", q.ID, q.Subject, q.Answer)
			continue
		}
		line("%s  %s", q.ID, q.Prompt)
		if q.Follows != "" {
			line("  (asked if %s takes its first choice)", q.Follows)
		}
		if q.Kind == "spelling" {
			printNotes(line, "  ", []string{"oplog", oneLine(q.Before), "source", oneLine(q.Choices[0].After)})
		}
		for _, choice := range q.Choices {
			line("  --answer %s  # %s", text.Command(q.ID+"="+choice.Key), choice.Label)
			printNotes(line, "      ", []string{
				"for", strings.Join(choice.For, "; "), "against", strings.Join(choice.Against, "; "),
				"ops", strings.Join(choice.Ops, "; "), "keeps", choice.Keeps, "!! loses", choice.Loses,
				"count", choice.Counted(),
			})
		}
		line("")
	}
}

// printNotes prints labels and their texts, which alternate, leaving out the empty ones.
func printNotes(line func(format string, args ...any), indent string, notes []string) {
	for i := 0; i < len(notes); i += 2 {
		if notes[i+1] != "" {
			line("%s%-8s %s", indent, notes[i], notes[i+1])
		}
	}
}

func oneLine(sql string) string { return strings.Join(strings.Fields(sql), " ") }
