package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
)

func editVerb(c *cli) *cobra.Command {
	var dryRun bool
	var given []string
	var sql, assume string
	cmd := &cobra.Command{
		Use: "edit ELEMENT", Short: "Edit a routine, view, table, policy or trigger as DDL", Args: cobra.ExactArgs(1),
		Long: "Opens the element's DDL in $VISUAL or $EDITOR, and appends the ops that make the change.\n" +
			"Where a change can be read in two ways, it asks as drift does, and keeps your text.",
		Example:           "  retrofit edit order_total\n  retrofit edit orders.audit",
		ValidArgsFunction: firstOnly(c.completion(func(d *core.Draft, _ []string, _ string) []string { return d.EditableNames() })),
		RunE: func(cmd *cobra.Command, args []string) error {
			answers, err := parseAnswers(cmd, given, assume)
			if err != nil {
				return err
			}
			d, err := c.open(cmd)
			if err != nil {
				return err
			}
			definition, err := d.Definition(args[0])
			if err != nil {
				return err
			}
			record := func(file, edited string) error {
				next, result, err := d.Redefine(cmd.Context(), definition, file, edited, answers)
				c.printQuestions(result.Questions)
				if err != nil {
					return err
				}
				if len(next.Added()) == 0 {
					c.out.line("nothing changed")
					return nil
				}
				return c.writeOps(cmd, next, dryRun)
			}
			if sql != "" {
				return record("--sql", sql)
			}
			kept, err := c.inEditor(cmd, "retrofit-*.sql", definition.DDL, record)
			if kept == "" {
				return err
			}
			again := "retrofit edit " + text.Command(args[0]) + ` --sql "$(cat ` + text.Command(kept) + `)"`
			if diag.Is(err, drift.QuestionsOpen) {
				return diag.From(err).WithHint("%s --answer ID=CHOICE", again)
			}
			return diag.From(err).WithHint("%s; your text is kept, and this takes it up again: %s", diag.From(err).Hint, again)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&sql, "sql", "", "take this `DDL` as the edited text, and open no editor")
	flags.BoolVar(&dryRun, "dry-run", false, "show the ops and write nothing")
	flags.StringArrayVar(&given, "answer", nil, "answer a question, as `ID=CHOICE` (repeatable)")
	flags.StringVar(&assume, "assume", "", "answer the other questions in one `way`: drop-add or likely")
	return cmd
}
