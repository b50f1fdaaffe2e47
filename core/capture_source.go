package core

import (
	"context"
	"iter"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/inspect"
)

// dmlSource is a file or a database that has been read once, however often the decision is applied.
type dmlSource func(*Edit) (iter.Seq2[data.Statement, error], error)

func (d *Draft) captureSource(ctx context.Context, options CaptureOptions) (dmlSource, error) {
	if options.Source == "" {
		return nil, nil
	}
	connection, live, err := d.connectionOf(options.Source)
	if err != nil {
		return nil, err
	}
	if !live {
		source, err := d.captureFile(options)
		return source, d.orTarget(err, options.Source)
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
			insert.FromDump = options.Label != "" && options.Tables == nil
			if !yield(insert, nil) {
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
	source = syntax.WithLineFeeds(source)
	scope, err := d.captureScope()
	if err != nil {
		return nil, err
	}
	return func(e *Edit) (iter.Seq2[data.Statement, error], error) {
		tables, err := e.namedTables(options.Tables)
		file := data.Source{Name: options.Source, Text: source, SearchPath: scope.Binder().SearchPath, Tables: tables}
		return file.Statements(e.History().Catalog, e.Advise), err
	}, nil
}

// captureScope is Scope, which may have no home schema where all are selected.
func (d *Draft) captureScope() (ops.Scope, error) {
	scope, err := d.Scope()
	if err != nil && d.all {
		return ops.Scope{Catalog: d.History().Catalog}, nil
	}
	return scope, err
}

func (d *Draft) namedTables(names []string) (tables []*schema.Element, err error) {
	scope, err := d.captureScope()
	if err != nil {
		return nil, err
	}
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
