package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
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
		// A shell takes a line for a word and prints it as it is, so a name with a control character is not offered.
		return slices.DeleteFunc(offer(d, args, typed), func(word string) bool {
			return text.Escape(word) != word || strings.Contains(word, "\n")
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func (c *cli) completeSchemas(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return c.completion(func(d *core.Draft, _ []string, _ string) []string { return d.Config().SchemaNames() })(cmd, args, typed)
}

func (c *cli) completeTargets(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return c.completion(func(d *core.Draft, _ []string, _ string) []string { return d.Config().TargetNames() })(cmd, args, typed)
}

// completeSources offers the targets, and the shell's own files once no target's name fits.
func (c *cli) completeSources(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	targets, _ := c.completeTargets(cmd, args, typed)
	return slices.DeleteFunc(targets, func(name string) bool { return typed == "" || !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveDefault
}

func modelNames(d *core.Draft, _ []string, _ string) []string {
	set, err := d.Models()
	if err != nil {
		return nil
	}
	return set.Names()
}

func anyOp(core.Op) bool       { return true }
func unsealed(op core.Op) bool { return !op.Sealed }
func isSeal(op core.Op) bool   { return op.Kind == oplog.SealKind }

// completeOps offers the newest of some opids, each with its title.
func (c *cli) completeOps(offered func(core.Op) bool) cobra.CompletionFunc {
	const most = 200
	complete := c.completion(func(d *core.Draft, _ []string, typed string) (offers []string) {
		for op := range d.NewestOps(typed) {
			if offered(op) {
				offers = append(offers, cobra.CompletionWithDesc(op.ID.String(), text.EscapeLine(op.Title)))
			}
			if len(offers) == most {
				break
			}
		}
		return offers
	})
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		offers, directive := complete(cmd, args, typed)
		return offers, directive | cobra.ShellCompDirectiveKeepOrder
	}
}

// firstOnly keeps a completion to a verb's first argument.
func firstOnly(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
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
	refs := c.completion(func(d *core.Draft, _ []string, _ string) []string { return d.ReleaseRefs() })
	opids := c.completeOps(anyOp)
	for name, complete := range map[string]cobra.CompletionFunc{
		"schema": c.completeSchemas, "as": c.completeFormats, "target": c.completeTargets,
		"at": opids, "from": opids, "to": opids, "since": refs, "label": labels, "from-label": labels,
	} {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // most verbs lack the flag
	}
	for _, verb := range cmd.Commands() {
		c.completeFlags(verb)
	}
}
