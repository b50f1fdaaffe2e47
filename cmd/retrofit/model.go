package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

func modelRenameVerb(c *cli) *cobra.Command {
	cmd := &cobra.Command{Use: "rename MODEL NAME", Short: "Rename a model and keep its rows", Args: cobra.ExactArgs(2), ValidArgsFunction: firstOnly(c.completion(modelNames))}
	return c.editsModels(cmd, func(d *core.Draft, args []string) (*core.Draft, error) { return d.RenameModel(args[0], args[1]) })
}

func modelRenameColumnVerb(c *cli) *cobra.Command {
	cmd := &cobra.Command{
		Use: "rename-column MODEL OLD NEW", Short: "Rename a model's column, keep its history, and repair the models that read it",
		Args: cobra.ExactArgs(3), ValidArgsFunction: firstOnly(c.completion(modelNames)),
	}
	target := cmd.Flags().String("target", "", "the `target` to ask for the columns behind a *, rather than the default")
	return c.editsModels(cmd, func(d *core.Draft, args []string) (*core.Draft, error) {
		return d.RenameModelColumn(cmd.Context(), *target, args[0], args[1], args[2])
	})
}

func modelRewriteVerb(c *cli) *cobra.Command {
	cmd := &cobra.Command{Use: "rewrite", Short: "Rewrite the models that a rename in the oplog has broken", Args: cobra.NoArgs}
	from := cmd.Flags().String("from", "", "the last `opid` that the models were written for")
	return c.editsModels(cmd, func(d *core.Draft, _ []string) (*core.Draft, error) { return d.RewriteModels(*from) })
}

// editsModels completes a verb that makes one decision about the models' files.
func (c *cli) editsModels(cmd *cobra.Command, decide func(d *core.Draft, args []string) (*core.Draft, error)) *cobra.Command {
	return c.editsFiles(cmd, "model", decide)
}

// editsFiles completes a verb that makes one decision about files of some kind.
func (c *cli) editsFiles(cmd *cobra.Command, kind string, decide func(d *core.Draft, args []string) (*core.Draft, error)) *cobra.Command {
	dryRun := cmd.Flags().Bool("dry-run", false, "show the changes, and write nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := c.openProject(cmd)
		if err == nil {
			d, err = decide(d, args)
		}
		if err != nil {
			return err
		}
		if len(d.Files().Edits()) == 0 {
			c.out.line("no %s changes", kind)
		}
		if *dryRun {
			c.out.advise(d.Advisories()...)
			for _, diff := range d.Diffs() {
				c.out.record("diff", diff)
				c.out.sql(diff.Unified)
			}
			return nil
		}
		d, err = c.write(cmd, d)
		if err != nil {
			return err
		}
		for _, edit := range d.Files().Edits() {
			did := "wrote"
			if edit.Removed {
				did = "removed"
			}
			c.out.record("file", map[string]any{"path": edit.Path, "removed": edit.Removed})
			c.out.line("%s %s", did, edit.Path)
		}
		return nil
	}
	return cmd
}
