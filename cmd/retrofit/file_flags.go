package main

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/runner"
)

// fileFlags declares the flags that say how a source's files are read.
func fileFlags(cmd *cobra.Command, options *core.FileOptions) {
	choiceFlag(cmd, &options.Runner, "runner", "read a folder in the layout of this `runner`, where its files do not tell; none for plain SQL", runner.Readable()...)
	cmd.Flags().StringArrayVar(&options.Exclude, "exclude", nil, "leave out the files and folders whose paths end in this `glob` (repeatable)")
	cmd.Flags().Func("var", "fill in a placeholder, as `NAME=VALUE` (repeatable)", func(typed string) error {
		name, value, found := strings.Cut(typed, "=")
		if !found || name == "" {
			return usage(cmd, "--var takes NAME=VALUE")
		}
		if options.Vars == nil {
			options.Vars = runner.Vars{}
		}
		options.Vars[name] = value
		return nil
	})
}
