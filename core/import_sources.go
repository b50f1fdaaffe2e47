package core

import (
	"context"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/inspect"
	"example.com/retrofit/core/oplog"
)

// DumpEngine is the code of the note that a dump is from an older server than its oplog is for.
const DumpEngine diag.Code = "import-dump-engine"

// imported is the sources of an import, read once however often the decision is applied.
type imported struct {
	sources []ingest.Source
	// engine is the version of the server among them, if there is one.
	engine     int
	advisories []diag.Advisory
}

func (d *Draft) readImported(ctx context.Context, names []string) (*imported, error) {
	read := &imported{}
	for _, name := range names {
		if inspect.IsURL(name) {
			if err := read.database(ctx, name); err != nil {
				return nil, err
			}
			continue
		}
		sources, err := ingest.Read(d.options.Dir, name)
		if err != nil {
			return nil, err
		}
		read.sources = append(read.sources, sources...)
	}
	for _, source := range read.sources {
		if version := source.DumpedFrom(); version > history.DefaultEngine {
			read.engine = oplog.NewestEngine
		} else if version >= oplog.OldestEngine && version < history.DefaultEngine && len(d.logs) == 0 {
			note := diag.Note(DumpEngine, "%s is from PostgreSQL %d, and a new oplog is for %d", source.Name, version, history.DefaultEngine)
			read.advisories = append(read.advisories, note.WithHint("if your servers run %d, retrofit schema engine %[1]d refuses the ops that they lack", version))
		}
	}
	return read, nil
}

func (read *imported) database(ctx context.Context, url string) error {
	conn, err := inspect.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	live, err := inspect.Read(ctx, conn, inspect.Options{Owners: true})
	if err != nil {
		return err
	}
	read.sources = append(read.sources, ingest.Source{Name: inspect.Describe(conn), Text: live.DDL, Live: true})
	read.engine, read.advisories = min(live.Engine, oplog.NewestEngine), append(read.advisories, live.Advisories...)
	return nil
}
