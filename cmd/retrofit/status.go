package main

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
)

func statusVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show each schema's head, unsealed ops, forks and next step",
		Args: cobra.NoArgs, RunE: c.status,
	}
}

func (c *cli) status(cmd *cobra.Command, _ []string) error {
	d, err := c.openProject(cmd)
	if err != nil {
		return err
	}
	all, err := d.Status()
	if err != nil {
		return err
	}
	c.out.set("schemas", len(all))
	if len(all) == 0 {
		c.out.line("no schema yet")
		c.out.line("next: `retrofit import --schema public SOURCE` starts a project, and `retrofit demo` makes one to practise on")
	}
	for _, s := range all {
		c.out.record("status", s)
		c.out.line("%s (%s): %s", s.Schema, s.Path, tally(s))
		if s.Head != 0 {
			c.out.line("  head: %s %s", s.Head, s.HeadTitle)
		}
		if s.Problem != nil {
			c.out.line("  problem: %s", s.Problem)
		}
		c.out.line("  next: %s", s.Next)
	}
	return nil
}

func tally(s core.Status) string {
	parts := []string{text.Count(s.Ops, "op"), strconv.Itoa(s.Unsealed) + " unsealed"}
	if s.Forks > 0 {
		parts = append(parts, text.Count(s.Forks, "fork"))
	}
	if s.Faults > 0 {
		parts = append(parts, text.Count(s.Faults, "failing op"))
	}
	return strings.Join(parts, ", ")
}
