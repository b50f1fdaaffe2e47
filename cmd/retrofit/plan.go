package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/model/build"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/inspect"
)

func planVerb(c *cli) *cobra.Command {
	var options core.PlanOptions
	var building build.Options
	var rows rowChecking
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show a target's position, its pending steps and its models' decisions",
		Long: "Reads a target's catalog and ledger, finds its place in each oplog, and shows what a migration and a build would do. It writes nothing.\n" +
			"Exits 2 when the target has drifted, a model cannot be built, or --check-rows finds that a step would fail.",
		Example:     "  retrofit plan\n  retrofit plan --as prod --as json",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{takesTarget: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := rows.validate(cmd); err != nil {
				return err
			}
			d, err := c.openProject(cmd)
			if err != nil {
				return err
			}
			options.As = c.asTarget
			plan, err := d.SelectForReport().PlanTarget(cmd.Context(), options)
			if err != nil {
				return err
			}
			models, err := d.PlanModels(cmd.Context(), options.Target, options.As, building)
			if err != nil {
				return err
			}
			c.printPositions(plan)
			if err := plan.Refusal(); err != nil {
				return err
			}
			if rows.wanted {
				plan.Script, err = d.CheckRows(cmd.Context(), plan, plan.Script, rows.timeout)
				if err != nil {
					return err
				}
			}
			c.printPending(plan)
			if rows.wanted {
				c.printRowFindings(plan.Script)
			}
			c.printModelPlan(models)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Target, "target", "", "connect to this `target` rather than the default")
	flags.StringArrayVar(&options.From, "from", nil, "the last `opid` that the target has applied, where its catalog cannot tell; one for each schema")
	flags.BoolVar(&options.Online, "online", false, "show the forms that let reads and writes go on")
	rows.declare(cmd, "count the rows that would break each pending rule, and the values that would be lost")
	c.buildFlags(cmd, &building)
	return cmd
}

func (c *cli) printPositions(plan *core.TargetPlan) {
	c.out.set("target", plan.Target)
	c.out.set("connection", plan.Through)
	if plan.Database == "" {
		c.out.line("plan for %s, read-only through the connection of %s", plan.Target, plan.Through)
	} else {
		c.out.line("plan for %s, read-only through the connection of %s (%s)", plan.Target, plan.Through, plan.Database)
	}
	for _, s := range plan.Positions {
		c.out.record("position", s)
		switch {
		case s.Ambiguous():
			c.out.line("%s: fits %d points", s.Schema, len(s.Fits))
		case len(s.Differences) > 0:
			c.out.line("%s: drifted; nearest to %s, with %s after it. The target has:", s.Schema, s.At, text.Count(s.Pending, "op"))
		case s.Pending == 0 && len(s.HalfDone) > 0:
			c.out.line("%s: at %s, with steps left to finish", s.Schema, s.At)
		case s.Pending == 0:
			c.out.line("%s: up to date, at %s", s.Schema, s.At)
		default:
			c.out.line("%s: at %s, with %s pending", s.Schema, s.At, text.Count(s.Pending, "op"))
		}
		for _, ahead := range s.Ahead {
			c.out.line("  also has %s", ahead)
		}
		if when := s.LastDeploy(); when != "" {
			c.out.line("  last deployed to at %s", when)
		}
		for _, fit := range s.Fits {
			c.out.line("  %s", fit)
		}
		for _, difference := range s.Differences {
			c.out.line("  %s", difference)
		}
	}
	if open := plan.Release; open != nil {
		c.out.record("release", open)
		c.out.line("release %s is open and %s; new clients set search_path = %s", open.Name, open.State, open.SearchPath)
		c.out.line("  %s", plan.NextSteps())
	}
	c.out.advise(plan.Advisories...)
	if plan.Drifted() {
		c.out.needsAttention()
	}
}

func (c *cli) printPending(plan *core.TargetPlan) {
	steps := plan.Script.Steps
	c.out.set("steps", len(steps))
	c.out.advise(plan.Script.Advisories...)
	var tables [][]string
	seen := map[schema.ID]bool{}
	for _, step := range steps {
		record := struct {
			emit.Step
			Size *inspect.Size `json:"size,omitempty"`
		}{Step: step}
		if size, known := plan.Sizes[step.TableID]; known {
			record.Size = &size
			if !seen[step.TableID] {
				seen[step.TableID], tables = true, append(tables, []string{"", step.Table, size.String()})
			}
		}
		c.out.record("step", record)
	}
	if len(steps) > 0 && plan.Release != nil {
		c.out.line("the steps that are left of %s:", plan.Script.Title)
	}
	if len(steps) > 0 {
		c.out.sql("\n" + emit.StepsText(steps) + "\n")
	}
	if len(tables) > 0 {
		c.out.line("tables that the steps touch:")
		c.out.table(tables)
	}
	var copies [][]string
	for _, rewrite := range plan.Rewrites(plan.Script) {
		c.out.record("rewrite", rewrite)
		copies = append(copies, []string{"", rewrite.Title, rewrite.String()})
	}
	if len(copies) > 0 {
		c.out.line("online rewrites:")
		c.out.table(copies)
	}
}
