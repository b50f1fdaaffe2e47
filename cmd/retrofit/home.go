package main

import "github.com/spf13/cobra"

// home is what retrofit does when it is given no verb.
func (c *cli) home(cmd *cobra.Command, _ []string) error { return cmd.Help() }
