package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

func validateVerb(c *cli) *cobra.Command {
	var allowForks bool
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Check format, chain, seals, forks, replay, data references, routines, models and queries",
		Long:  "Check every schema of the project, or the one that --schema or -f names. It lists each problem, and writes nothing.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.openProject(cmd)
			if err != nil {
				return err
			}
			models, modelProblems := d.ValidateModels()
			var validations []core.Validation
			if len(d.Config().Schemas) > 0 || models == 0 && modelProblems == nil || cmd.Flags().Changed("schema") {
				validations, err = d.Validate(allowForks)
				if err != nil {
					return err
				}
			}
			var problems []*diag.Refusal
			for _, v := range validations {
				c.out.advise(v.Advisories...)
				problems = append(problems, v.Problems...)
				if len(v.Problems) == 0 {
					c.out.record("valid", v.Status)
					c.out.line("%s: valid (%s)", v.Schema, tally(v.Status))
				} else {
					c.out.line("%s: invalid (%s)", v.Schema, tally(v.Status))
				}
			}
			problems = append(problems, modelProblems...)
			if modelProblems != nil {
				c.out.line("models: invalid")
			} else if models > 0 {
				c.out.line("models: valid (%s)", text.Count(models, "model"))
				c.out.set("models", models)
			}
			queries, queryProblems, queryWarnings := d.ValidateQueries()
			c.out.advise(queryWarnings...)
			problems = append(problems, queryProblems...)
			if queryProblems != nil {
				c.out.line("queries: invalid")
			} else if queries > 0 {
				c.out.line("queries: valid (%s)", text.Count(queries, "file"))
				c.out.set("queries", queries)
			}
			if len(problems) == 0 {
				c.out.set("schemas", len(validations))
				return nil
			}
			for _, problem := range problems {
				c.out.record("problem", problem)
			}
			// The first is the one to fix first. It is the run's refusal, so it is printed last, next to the prompt.
			for _, p := range problems[1:] {
				c.out.diagnostic("error", p.Code, p.Message, p.Place, p.Hint)
			}
			return problems[0]
		},
	}
	c.allSchemasFlag(cmd)
	cmd.Flags().BoolVar(&allowForks, "allow-forks", false, "warn of a fork instead of failing, and check each of its blocks on its own")
	return cmd
}
