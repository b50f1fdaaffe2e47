package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
)

// writeOps writes a draft, unless this is a dry run, and lists the ops that it adds.
func (c *cli) writeOps(cmd *cobra.Command, d *core.Draft, dryRun bool) (err error) {
	if dryRun {
		c.out.advise(d.Advisories()...)
		c.out.advise(d.RecordWarnings()...)
		c.out.remark("dry run: nothing is written")
	} else {
		d, err = c.write(cmd, d)
		if err != nil {
			return err
		}
	}
	added := d.Added()
	if selected, err := d.Schema(); err == nil && !d.All() && len(added) > 0 && added[0].Schema != selected.Name {
		c.out.remark("this goes to the oplog of %s, whose schema it changes", added[0].Schema)
	}
	c.printOps(added)
	if len(added) > 0 && !dryRun {
		c.out.set("opid", d.Authored().ID)
	}
	return nil
}

// editOps makes one decision on the tail, writes it, and lists the ops that it changed.
func (c *cli) editOps(cmd *cobra.Command, decide func(*core.Draft) (*core.Draft, error)) error {
	d, err := c.open(cmd)
	if err != nil {
		return err
	}
	d, err = decide(d)
	if err != nil {
		return err
	}
	return c.writeTail(cmd, d)
}

// writeTail writes a draft, and lists the ops that it changed.
func (c *cli) writeTail(cmd *cobra.Command, d *core.Draft) error {
	d, err := c.write(cmd, d)
	if err != nil {
		return err
	}
	changes, written := d.OpChanges(), len(d.Files().Edits()) > 0
	for _, change := range changes {
		c.out.record("op-change", change)
		c.out.line("%s %s %s", change.Change, change.ID, change.Title)
		if change.Change == "added" {
			c.out.set("opid", change.ID)
		}
	}
	c.out.set("written", written)
	if !written {
		c.out.line("nothing changed")
	} else if len(changes) == 0 {
		c.out.line("reordered the tail")
	}
	if d.LeftDirty() {
		c.out.needsAttention()
	}
	return nil
}

func (c *cli) printOps(list []core.Op) {
	for _, op := range list {
		c.printOp(op)
	}
}

func (c *cli) printOp(op core.Op) {
	title := op.Title
	if c.allSchemas {
		title = op.Schema + "  " + title
	}
	if op.Sealed {
		title += "  (sealed)"
	}
	if op.Fault != nil {
		title += "  ! " + op.Fault.Error()
		c.out.needsAttention()
	}
	c.out.record("op", op)
	c.out.line("%s  %s", op.ID, title)
}
