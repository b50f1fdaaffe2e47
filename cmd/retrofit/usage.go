package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// codeUsage is the refusal for a command line that makes no sense.
const codeUsage diag.Code = "usage"

func usage(cmd *cobra.Command, format string, args ...any) *diag.Refusal {
	return diag.Refuse(codeUsage, format, args...).WithHint("see %s --help", cmd.CommandPath())
}

func noSuchVerb(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, verb := range cmd.Commands() {
		names = append(names, verb.Name())
	}
	refusal := usage(cmd, "%s has no verb %q", cmd.CommandPath(), args[0])
	return refusal.WithHint("%s", text.Suggest(args[0], names, refusal.Hint))
}

func noSuchFlag(cmd *cobra.Command, err error) error {
	refusal := usage(cmd, "%v", err)
	unknown, is := errors.AsType[*pflag.NotExistError](err)
	if !is {
		return refusal
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return refusal.WithHint("%s", text.Suggest("--"+unknown.GetSpecifiedName(), names, refusal.Hint))
}

// nameArguments makes a verb, and those under it, say which arguments it takes, where cobra only counts them.
func nameArguments(verb *cobra.Command) {
	check := verb.Args
	verb.Args = func(cmd *cobra.Command, args []string) error {
		err := check(cmd, args)
		if diag.Is(err, diag.Unexpected) {
			_, taken, _ := strings.Cut(cmd.Use, " ")
			return usage(cmd, "%s takes %s, and was given %s", cmd.CommandPath(), cmp.Or(taken, "no argument"), text.Count(len(args), "argument"))
		}
		return err
	}
	for _, under := range verb.Commands() {
		nameArguments(under)
	}
}
