package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit/runner"
)

// fileFlags declares the flags that say how a source's files are read.
func fileFlags(cmd *cobra.Command, options *core.FileOptions) {
	choiceFlag(cmd, &options.Runner, "runner", "read a folder in the layout of this `runner`, where its files do not tell; none for plain SQL", runner.Readable()...)
	cmd.Flags().StringArrayVar(&options.Exclude, "exclude", nil, "leave out the files and folders whose paths end in this `glob` (repeatable)")
	cmd.Flags().Var((*varsFlag)(&options.Vars), "var", "fill in a placeholder, as `NAME=VALUE` (repeatable)")
}

// varsFlag collects the values of placeholders. pflag's own map would cut a value at its commas.
type varsFlag runner.Vars

func (v *varsFlag) Set(typed string) error {
	name, value, found := strings.Cut(typed, "=")
	if !found || name == "" {
		return errors.New("it takes NAME=VALUE")
	}
	earlier, given := (*v)[name]
	if given && earlier != value {
		return fmt.Errorf("%s was given another value already", name)
	}
	if *v == nil {
		*v = varsFlag{}
	}
	(*v)[name] = value
	return nil
}

func (v *varsFlag) String() string { return strings.Join(slices.Sorted(maps.Keys(*v)), ",") }
func (*varsFlag) Type() string     { return "vars" }
