package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
)

const codeEditorFailed diag.Code = "editor-failed"

const acceptDirtyHelp = "write even if an op then fails in replay, and exit 2"

func opReviseVerb(c *cli) *cobra.Command {
	var interactive, acceptDirty bool
	cmd := &cobra.Command{
		Use:   "revise OPID SLOT=VALUE... | revise -i",
		Short: "Change an unsealed op",
		Long: "Change some slots of an unsealed op; an empty value clears one. The op keeps its opid, and later ops follow it.\n" +
			"With -i the whole unsealed tail opens in $VISUAL or $EDITOR, to revise, remove, reorder and add ops.",
		Example:           "  retrofit op revise 5b1f0c22d9e4 name=email_address\n  retrofit op revise -i",
		ValidArgsFunction: firstOnly(c.completeOps(unsealed)),
		Args: func(cmd *cobra.Command, words []string) error {
			if interactive && len(words) > 0 || !interactive && len(words) < 2 {
				return usage(cmd, "give either an opid with the slots to change, or -i")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, words []string) error {
			if interactive {
				return c.reviseInEditor(cmd, acceptDirty)
			}
			args, err := ops.ParseArgs(words[1:])
			if err != nil {
				return err
			}
			return c.editOps(cmd, func(d *core.Draft) (*core.Draft, error) { return d.ReviseOp(words[0], args, acceptDirty) })
		},
	}
	cmd.Flags().BoolVarP(&interactive, "interactive", "i", false, "edit the whole unsealed tail")
	cmd.Flags().BoolVar(&acceptDirty, "accept-dirty", false, acceptDirtyHelp)
	return cmd
}

func (c *cli) reviseInEditor(cmd *cobra.Command, acceptDirty bool) error {
	d, err := c.open(cmd)
	if err != nil {
		return err
	}
	original, err := d.TailBuffer()
	if err != nil {
		return err
	}
	kept, err := c.inEditor(cmd, "retrofit-*.tail", original, func(file, edited string) error {
		next, err := d.RewriteTail(file, original, edited, acceptDirty)
		if err != nil {
			return err
		}
		return c.writeTail(cmd, next)
	})
	if kept != "" {
		return diag.From(err).WithHint("%s (your edits are kept in %s)", diag.From(err).Hint, kept)
	}
	return err
}

// inEditor opens a text in a temporary file, and hands use what comes back. If that is refused, the file is kept and its path returned.
func (c *cli) inEditor(cmd *cobra.Command, pattern, original string, use func(file, edited string) error) (kept string, err error) {
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(original)
	err = cmp.Or(err, file.Close(), c.runEditor(cmd, file.Name()))
	if err == nil {
		var edited string
		edited, err = text.Read(file.Name())
		if err == nil {
			err = use(file.Name(), edited)
		}
		if err != nil {
			return file.Name(), err
		}
	}
	_ = os.Remove(file.Name()) // it is only a temporary file
	return "", err
}

func (c *cli) runEditor(cmd *cobra.Command, file string) error {
	run := text.Editor(cmd.Context(), file)
	run.Stdin, run.Stdout, run.Stderr = os.Stdin, os.Stderr, os.Stderr // stdout is for the verb's result
	if err := run.Run(); err != nil {
		return diag.Refuse(codeEditorFailed, "the editor ended with %v", err).WithHint("nothing is changed; set $EDITOR to the one you want")
	}
	return nil
}
