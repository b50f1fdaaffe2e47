package main

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model/move"
)

func janitorVerb(c *cli) *cobra.Command {
	var target string
	var yes bool
	cmd := &cobra.Command{
		Use: "janitor", Short: "Archive the relations of removed models, and drop old archives", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.openProject(cmd)
			if err != nil {
				return err
			}
			chores, err := d.JanitorChores(cmd.Context(), target)
			if err != nil {
				return err
			}
			due := slices.ContainsFunc(chores, func(chore move.Chore) bool { return chore.Action != move.KeepIt })
			if !yes || !due {
				c.printChores(chores, false)
			}
			if !due {
				c.out.line("nothing to do")
				return nil
			}
			if !yes && !c.confirm("Go ahead?") {
				c.out.remark("nothing was changed; to do this, run it again with --yes")
				return nil
			}
			done, err := d.RunJanitor(cmd.Context(), target, chores, func() { c.out.remark(waitingRemark) })
			c.printChores(done, true)
			return err
		},
	}
	cmd.Flags().StringVar(&target, "target", "", "tidy this `target` rather than the default")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

func (c *cli) printChores(chores []move.Chore, done bool) {
	words := map[move.ChoreAction]string{move.ArchiveIt: "would archive", move.DropIt: "would drop", move.KeepIt: "keeps"}
	if done {
		words = map[move.ChoreAction]string{move.ArchiveIt: "archived", move.DropIt: "dropped", move.KeepIt: "kept"}
	}
	var rows [][]string
	for _, chore := range chores {
		c.out.record("chore", struct {
			move.Chore
			Done bool `json:"done"`
		}{chore, done})
		if chore.Archive != "" {
			chore.Reason = "as " + chore.Archive
		}
		rows = append(rows, []string{words[chore.Action], string(chore.Kind) + " " + chore.Relation.String(), chore.Reason})
	}
	c.out.table(rows)
	for _, chore := range chores {
		if chore.OnlyCopy && !done {
			c.out.advise(diag.Warn(move.OnlyCopyDropped, "%s has rows that exist nowhere else, and dropping it loses them", chore.Relation).
				WithHint("to keep them, rename the table, or name it in a model's migrate_from"))
		} else if chore.OnlyCopy {
			c.out.advise(diag.Warn(move.OnlyCopyDropped, "%s had rows that exist nowhere else, and they are now lost", chore.Relation))
		}
	}
}

// confirm asks a person. With nobody to ask, the answer is no.
func (c *cli) confirm(question string) bool {
	if c.out.json || !c.out.terminal || !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	c.out.flush()
	fmt.Fprintf(c.out.stderr, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
