package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/tui"
)

// codeNoTerminal refuses to open the terminal UI where nobody could use it.
const codeNoTerminal diag.Code = "terminal-required"

// home is what retrofit does when it is given no verb.
func (c *cli) home(cmd *cobra.Command, args []string) error {
	if !c.interactive() {
		return c.status(cmd, args)
	}
	return c.interact(cmd, tui.Start{})
}

func (c *cli) interactive() bool {
	return c.out.terminal && !c.out.json && term.IsTerminal(int(os.Stdin.Fd())) && os.Getenv("TERM") != "dumb"
}

func (c *cli) requireTerminal(what, otherwise string) error {
	if c.interactive() {
		return nil
	}
	return diag.Refuse(codeNoTerminal, "%s opens the terminal UI, and there is no terminal", what).WithHint("%s", otherwise)
}

// interact opens the terminal UI: on the project that the flags name, unless start names another.
func (c *cli) interact(cmd *cobra.Command, start tui.Start) error {
	start.Project = cmp.Or(start.Project, core.Options{Schema: c.schema, File: c.file, All: c.allSchemas})
	err := tui.Run(cmd.Context(), start)
	if errors.Is(err, context.Canceled) {
		return errInterrupted
	}
	return err
}
