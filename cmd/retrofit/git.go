package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

func gitInstallVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "install", Short: "Give this clone the merge and diff drivers", Args: cobra.NoArgs,
		Long: "Write the drivers into .git/config and .git/info/attributes. Any verb that writes does this by itself,\n" +
			"so it is needed only in a fresh clone that will cherry-pick or revert before that.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.openProject(cmd)
			if err != nil {
				return err
			}
			installed, err := d.InstallDrivers()
			if err != nil {
				return err
			}
			c.out.set("written", installed)
			if installed {
				c.out.line("installed the merge and diff drivers")
			} else {
				c.out.line("the merge and diff drivers are installed already")
			}
			return nil
		},
	}
}

func gitMergeVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "merge BASE OURS THEIRS", Short: "Merge three versions of an oplog by opid, as git's merge driver", Args: cobra.ExactArgs(3),
		Long: "Git runs this. It writes the result to OURS, and exits 2 where it leaves conflict markers there.",
		RunE: func(_ *cobra.Command, args []string) error {
			advisories, conflicts, err := core.MergeFiles(args[0], args[1], args[2])
			c.out.advise(advisories...)
			if conflicts {
				c.out.needsAttention()
			}
			return err
		},
	}
}

func gitShowVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "show FILE", Short: "Print an oplog with elements by name, as git's diff driver", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			listing, err := core.ShowFile(args[0])
			c.out.sql(listing)
			c.out.set("text", listing)
			return err
		},
	}
}
