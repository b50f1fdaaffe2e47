package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core/emit"
)

// printScript prints a script as SQL, or as its step records with the whole text on the last.
func (c *cli) printScript(script *emit.Script) {
	c.out.advise(script.Advisories...)
	if !c.out.json {
		c.out.sql(script.Text())
		return
	}
	for _, record := range script.Records {
		c.out.record("dml", record)
	}
	for _, step := range script.Steps {
		c.out.record("step", step)
	}
	c.out.set("envelope", script.Envelope)
	c.out.set("settings", append([]emit.Setting{}, script.Settings...))
	c.out.set("steps", len(script.Steps))
	c.out.set("sql", script.Text())
}

func envelopeFlag(cmd *cobra.Command, envelope *emit.Envelope) {
	choiceFlag(cmd, envelope, "envelope", "who opens the transaction: own, caller or independent (default: the project's, or own)", emit.Own, emit.Caller, emit.Independent)
}

// choiceFlag declares a flag that completes to some words. The engine checks its value.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, help string, choices ...T) {
	cmd.Flags().Func(name, help, func(typed string) error {
		*value = T(typed)
		if typed == "" {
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

// refuseEmpty keeps an unset shell variable from reading as a flag's default.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return usage(cmd, "--%s is empty", name)
		}
	}
	return nil
}
