package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/text"
)

// completion makes a shell completion of what a draft can offer. With no project, it offers nothing.
func (c *cli) completion(offer func(d *core.Draft, args []string, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		// The flags are only read after start has run.
		if c.dir != "" && os.Chdir(c.dir) != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		d, err := c.openProject(cmd)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return offer(d, args, typed), cobra.ShellCompDirectiveNoFileComp
	}
}

func (c *cli) completeSchemas(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return c.completion(func(d *core.Draft, _ []string, _ string) []string { return d.Config().SchemaNames() })(cmd, args, typed)
}

func (c *cli) completeTargets(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return c.completion(func(d *core.Draft, _ []string, _ string) []string { return d.Config().TargetNames() })(cmd, args, typed)
}

// completeOps offers the newest opids, each with its title.
func (c *cli) completeOps(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	const most = 200
	offers, directive := c.completion(func(d *core.Draft, _ []string, _ string) (offers []string) {
		log, _ := d.LogIndex() // with no schema selected, no entry matches
		entries := d.History().Entries
		for i := len(entries) - 1; i >= 0 && len(offers) < most; i-- {
			if id := entries[i].ID.String(); (c.allSchemas || entries[i].Log == log) && strings.HasPrefix(id, typed) {
				offers = append(offers, id+"\t"+text.EscapeLine(d.Op(i).Title))
			}
		}
		return offers
	})(cmd, args, typed)
	return offers, directive | cobra.ShellCompDirectiveKeepOrder
}

// completeElements offers the names of elements of some kinds.
func (c *cli) completeElements(kinds schema.Kind) cobra.CompletionFunc {
	return c.completion(func(d *core.Draft, _ []string, _ string) []string {
		scope, err := d.Scope()
		if err != nil {
			return nil
		}
		return scope.Candidates(0, kinds)
	})
}

func (c *cli) completeFormats(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	offers := []string{"text", "json"}
	if cmd.Annotations[takesTarget] != "" {
		targets, _ := c.completeTargets(cmd, args, typed)
		offers = append(offers, targets...)
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

// completeFlags gives flags of well-known names their completions, in every verb that has not set its own.
func (c *cli) completeFlags(cmd *cobra.Command) {
	labels := c.completion(func(d *core.Draft, _ []string, _ string) []string { return d.Labels() })
	for name, complete := range map[string]cobra.CompletionFunc{
		"schema": c.completeSchemas, "as": c.completeFormats, "target": c.completeTargets,
		"at": c.completeOps, "from": c.completeOps, "to": c.completeOps, "label": labels, "from-label": labels,
	} {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // most verbs lack the flag
	}
	for _, verb := range cmd.Commands() {
		c.completeFlags(verb)
	}
}
