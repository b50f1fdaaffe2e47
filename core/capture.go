package core

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/inspect"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/text"
)

// Capture sets DML aside during a decision: SetAside while ops are appended, and Finish after that.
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
	if _, err := d.Clean(); err != nil {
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
			advisories, err := capture.Supersede(h, existing, options.Append, options.Prune)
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

// dmlSource is a file or a database that has been read once, however often the decision is applied.
type dmlSource func(*Edit) (iter.Seq2[data.Statement, error], error)

func (d *Draft) captureSource(ctx context.Context, options CaptureOptions) (dmlSource, error) {
	connection := options.Source
	if target, isTarget := d.config.Targets[options.Source]; isTarget {
		var err error
		if connection, err = target.Connection(); err != nil {
			return nil, err
		}
	} else if options.Source == "" {
		return nil, nil
	} else if !inspect.IsURL(options.Source) {
		return d.captureFile(options)
	}
	tables, err := d.capturedTables(options)
	if err != nil {
		return nil, err
	}
	conn, err := inspect.Connect(ctx, connection)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	inserts, err := data.ReadLive(ctx, conn, d.History().Catalog, tables)
	statements := func(yield func(data.Statement, error) bool) {
		for _, insert := range inserts {
			if !yield(data.Statement{Text: insert, FromDump: options.Label != "" && options.Tables == nil}, nil) {
				return
			}
		}
	}
	return func(*Edit) (iter.Seq2[data.Statement, error], error) { return statements, nil }, err
}

func (d *Draft) captureFile(options CaptureOptions) (dmlSource, error) {
	source, err := d.readTyped(options.Source)
	if err != nil {
		return nil, err
	}
	source = pgsql.WithLineFeeds(source)
	scope, err := d.Scope()
	if err != nil && !d.all {
		return nil, err
	}
	scope.Catalog = d.History().Catalog
	return func(e *Edit) (iter.Seq2[data.Statement, error], error) {
		tables, err := e.namedTables(options.Tables)
		file := data.Source{Name: options.Source, Text: source, SearchPath: scope.Binder().SearchPath, Tables: tables}
		return file.Statements(e.History().Catalog, e.Advise), err
	}, nil
}

func (d *Draft) namedTables(names []string) (tables []*schema.Element, err error) {
	scope, err := d.Scope()
	if err != nil && !d.all {
		return nil, err
	}
	scope.Catalog = d.History().Catalog
	for _, name := range names {
		table, err := scope.Resolve(name, schema.KindTable)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables, nil
}

// capturedTables are those that are named; or else the reference tables, and for a seed all the others.
func (d *Draft) capturedTables(options CaptureOptions) ([]*schema.Element, error) {
	h, isRef := d.History(), d.isRef()
	tables, err := d.namedTables(options.Tables)
	for _, table := range tables {
		if !isRef(h.Catalog, table) && (options.Source == "" || options.Options == data.Options{}) {
			return nil, diag.Refuse(data.NotDeclared, "%s is not declared reference data", table.Name).
				WithHint("declare it with retrofit schema ref-tables add %s, or capture it as a seed with --label", text.Command(table.Name))
		}
	}
	if options.Tables != nil || err != nil {
		return tables, err
	}
	selected, err := d.Selected()
	for _, s := range selected {
		for _, table := range h.Catalog.Children(h.Root(d.indexOf(s.Name)), schema.KindTable) {
			if table.Table().PartitionOf == 0 && isRef(h.Catalog, table) == (options.Label == "") {
				tables = append(tables, table)
			}
		}
	}
	return tables, err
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
