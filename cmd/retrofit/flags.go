package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/retrofit/core"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
)

// allSchemasFlag gives a verb --all-schemas.
func (c *cli) allSchemasFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.allSchemas, "all-schemas", false, "take every schema of the project together")
}

// windowFlags gives a verb the flags that choose a migration.
func (c *cli) windowFlags(cmd *cobra.Command, options *core.MigrateOptions) {
	flags := cmd.Flags()
	flags.StringArrayVar(&options.From, "from", nil, "the last `opid` that the database has applied (default: an empty database); one for each schema")
	flags.StringArrayVar(&options.To, "to", nil, "the `opid` to end at (default: the head)")
	flags.StringVar(&options.Since, "since", "", "the database has the ops that the log had at this git `ref`")
	flags.BoolVar(&options.Online, "online", false, "use the forms that let reads and writes go on")
	envelopeFlag(cmd, &options.Envelope)
	c.dataFlags(cmd, &options.Data)
	c.allSchemasFlag(cmd)
}

// dataFlags gives a verb that emits a script the flags that choose its data records.
func (c *cli) dataFlags(cmd *cobra.Command, options *data.EmitOptions) {
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Labels, "label", nil, "also load the seed rows under this `label` (repeatable)")
	flags.StringSliceVar(&options.AllowUnnamed, "allow-unnamed-label", nil, "leave out other labels' rows with no warning: all, or those given as =`LABEL`")
	flags.Lookup("allow-unnamed-label").NoOptDefVal = "*"
	flags.BoolVar(&options.AllowStale, "allow-stale-dml", false, "emit data records that are stale, with a warning")
	flags.BoolVar(&options.Verbose, "verbose", false, "list the names that each data record keeps as written")
}

// envelopeFlag gives a verb --envelope.
func envelopeFlag(cmd *cobra.Command, envelope *emit.Envelope) {
	choiceFlag(cmd, envelope, "envelope", "who opens the transaction: own, caller or independent (default: the project's, or own)", emit.Own, emit.Caller, emit.Independent)
}

// choiceFlag declares a flag that completes to some words. The engine checks its value.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, help string, choices ...T) {
	cmd.Flags().Func(name, help, func(typed string) error {
		*value = T(typed)
		if typed == "" { // refuseEmpty cannot see such a flag's value
			return usage(cmd, "--%s is empty", name)
		}
		return nil
	})
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag was just declared
}

// refuseEmpty keeps an unset shell variable from reading as a default: another schema, another target, every model.
func refuseEmpty(cmd *cobra.Command, args []string) (err error) {
	if cmd.Name() == cobra.ShellCompRequestCmd {
		return nil
	}
	if at := slices.Index(args, ""); at >= 0 {
		return usage(cmd, "argument %d is empty", at+1)
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, repeats := flag.Value.(pflag.SliceValue); repeats {
			values = list.GetSlice()
		}
		if flag.Value.Type() != "func" && (len(values) == 0 || slices.Contains(values, "")) {
			err = usage(cmd, "--%s is empty", flag.Name)
		}
	})
	return err
}

// onlyOnce is the value of a flag that takes one: a second, different value would replace the first silently.
type onlyOnce struct {
	pflag.Value
	given *string
}

func (o *onlyOnce) Set(value string) error {
	if o.given != nil && *o.given != value {
		return errors.New("it takes one value, and was given two")
	}
	o.given = &value
	return o.Value.Set(value)
}

// refuseRepeats limits the flags of a verb, and of those under it, to one value each, unless they take a list.
func refuseRepeats(verb *cobra.Command) {
	hold := func(flag *pflag.Flag) {
		_, isList := flag.Value.(pflag.SliceValue)
		_, isHeld := flag.Value.(*onlyOnce)
		if !isList && !isHeld && slices.Contains([]string{"string", "int", "duration", "func"}, flag.Value.Type()) {
			flag.Value = &onlyOnce{Value: flag.Value}
		}
	}
	verb.Flags().VisitAll(hold)
	verb.PersistentFlags().VisitAll(hold)
	for _, under := range verb.Commands() {
		refuseRepeats(under)
	}
}
