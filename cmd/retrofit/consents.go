package main

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

// describeConsents adds to the help of each consent flag the codes that it clears, so that an error's code leads to the flag.
func describeConsents(root *cobra.Command) {
	for _, consent := range core.Consents {
		name, isFlag := strings.CutPrefix(consent.Spelling, "--")
		if !isFlag {
			continue
		}
		for _, verb := range consent.Verbs {
			cmd, _, _ := root.Find(strings.Fields(verb))
			for _, code := range consent.Clears {
				cmd.Flags().Lookup(name).Usage += " (clears " + string(code) + ")"
			}
		}
	}
}
