package core

import (
	"cmp"
	"context"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/history"
)

// Capture collects DML during a decision. Call SetAside while ops are appended, and Finish afterwards.
type Capture struct {
	*data.Capture
	edit *Edit
}

// NewCapture starts a capture.
func (e *Edit) NewCapture(options data.Options) *Capture {
	return &Capture{data.NewCapture(options, e.isRef()), e}
}

// Finish adds the data files to the draft, and says what went where.
func (c *Capture) Finish() error {
	if c.IsEmpty() {
		return nil
	}
	e := c.edit
	existing, err := e.SelectAll().dataFiles()
	if err != nil {
		return err
	}
	files, notes, err := c.Files(e.History(), e.config, existing)
	e.SetFiles(files...)
	e.Advise(notes...)
	return err
}

// CaptureOptions are the choices of data capture.
type CaptureOptions struct {
	data.Options
	// Source is a file, -, a URL or a target. With none, the rows come from FromLabel's seeds or FromMigrations.
	Source, FromLabel string
	FromMigrations    bool
	Tables            []string
	// Append adds to a table's rows instead of superseding them; Prune deletes the rows that a capture no longer has.
	Append, Prune bool
}

// CaptureData records rows in data files, anchored at the head.
func (d *Draft) CaptureData(ctx context.Context, options CaptureOptions) (*Draft, error) {
	if _, err := d.ValidHistory(); err != nil {
		return nil, err
	}
	if options.Source == "" {
		options.Purpose = data.Ref
	}
	if err := options.Check(); err != nil {
		return nil, err
	}
	source, err := d.captureSource(ctx, options)
	if err != nil {
		return nil, err
	}
	return d.Decide(Decision{Command: options.command(), Apply: func(e *Edit) error {
		capture, h := e.NewCapture(options.Options), e.History()
		existing, err := e.SelectAll().dataFiles()
		if err != nil {
			return err
		}
		if err := e.Append(func(author *history.Author) error {
			author.KeepOrder = true
			if source == nil {
				tables, err := e.capturedTables(options)
				if err != nil {
					return err
				}
				return cmp.Or(capture.Promote(author, h, existing, options.FromLabel, tables, options.Tables != nil), capture.Anchor(author))
			}
			statements, err := source(e)
			if err != nil {
				return err
			}
			for statement, err := range statements {
				if err == nil {
					err = capture.Add(author, statement)
				}
				if err != nil {
					return err
				}
			}
			advisories, err := capture.Supersede(author, h, existing, options.Append, options.Prune)
			e.Advise(advisories...)
			return cmp.Or(err, capture.Anchor(author))
		}); err != nil {
			return err
		}
		if capture.IsEmpty() {
			return diag.Refuse(data.NothingToCapture, "the source has no rows to capture").WithHint("check the source, and the tables in retrofit schema ref-tables list")
		}
		return capture.Finish()
	}})
}

func (o CaptureOptions) command() []string {
	command := []string{"data", "capture"}
	add := func(present bool, words ...string) {
		if present {
			command = append(command, words...)
		}
	}
	add(o.Source != "", o.Source)
	add(o.Source != "" && o.Purpose != "", "--purpose", string(o.Purpose))
	add(o.Label != "", "--label", o.Label)
	add(o.FromLabel != "", "--from-label", o.FromLabel)
	add(o.FromMigrations, "--from-migrations")
	add(o.Append, "--append")
	add(o.Prune, "--prune")
	for _, table := range o.Tables {
		add(true, "--table", table)
	}
	return command
}
