package main

import (
	"cmp"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/demo"
	"example.com/retrofit/tui"
)

func demoVerb(c *cli) *cobra.Command {
	return &cobra.Command{
		Use: "demo [DIR]", Short: "Make a practice project and open it", Args: cobra.MaximumNArgs(1),
		Long: "Makes a small shop in the middle of a git merge, with a fork to close, a schema file that has drifted, renamed models,\n" +
			"and dev and prod databases on a throwaway server. The server stops when you quit. The project stays only if you name DIR.",
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := strings.Join(args, "")
			if dir == "" {
				if err := c.requireTerminal("demo", "run it in a terminal, or name a folder to make the project in"); err != nil {
					return err
				}
			}
			c.out.remark("starting a throwaway PostgreSQL server, and making the practice project")
			c.out.flush()
			// A terminal that is closed must not leave the project behind.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
			defer stop()
			practice, err := demo.Start(ctx, dir)
			if err != nil {
				return err
			}
			if c.interactive() {
				err = c.interact(cmd, tui.Start{Project: core.Options{Dir: practice.Dir}, Suggested: demo.Source,
					Greeting: "Try it: close this fork, answer the question in [3], preview prod in [4]."})
			}
			c.out.set("dir", practice.Dir)
			if dir != "" {
				c.out.line("the project stays in %s; its databases are gone", dir)
			}
			return cmp.Or(err, practice.Close())
		},
	}
}
