package core

import (
	"context"
	"maps"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit/release"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/server/inspect"
)

// DumpEngine is the code of the note that a dump is from an older server than its oplog is for.
const DumpEngine diag.Code = "import-dump-engine"

// imported holds the sources of an import, which are read once even if the import is retried.
type imported struct {
	sources []source.Source
	// engine is the version of the server among them, if there is one.
	engine     int
	advisories []diag.Advisory
}

func (d *Draft) readImported(ctx context.Context, names []string, options FileOptions) (*imported, error) {
	read, files := &imported{}, d.fileReader(options)
	for _, name := range names {
		if inspect.IsURL(name) {
			if err := read.database(ctx, name); err != nil {
				return nil, err
			}
			continue
		}
		taken := len(files.Sources)
		if err := files.Read(name); err != nil {
			return nil, err
		}
		read.sources = append(read.sources, files.Sources[taken:]...)
	}
	if err := files.Check(); err != nil {
		return nil, err
	}
	read.advisories = append(read.advisories, files.Advisories...)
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
	if open, err := release.Read(ctx, conn, nil); err != nil {
		return err
	} else if open != nil {
		return diag.Refuse(ReleaseOpen, "the release %s is open on %s, so its schema is that of neither version", open.Name, inspect.Describe(conn)).
			WithHint("contract the release or give it up, and then import")
	}
	live, err := inspect.Read(ctx, conn, inspect.Options{Owners: true})
	if err != nil {
		return err
	}
	read.sources = append(read.sources, source.Source{Name: inspect.Describe(conn), Text: live.DDL, Live: true})
	read.engine, read.advisories = min(live.Engine, oplog.NewestEngine), append(read.advisories, live.Advisories...)
	return nil
}

func (d *Draft) fileReader(options FileOptions) *source.Reader {
	if !d.all {
		options.Schema = d.name
	}
	return &source.Reader{Dir: d.options.Dir, Options: options}
}

// fileFlags writes some options as on the command line.
func fileFlags(options FileOptions) (words []string) {
	if options.Runner != "" {
		words = append(words, "--runner="+string(options.Runner))
	}
	for _, name := range slices.Sorted(maps.Keys(options.Vars)) {
		words = append(words, "--var="+name+"="+options.Vars[name])
	}
	for _, pattern := range options.Exclude {
		words = append(words, "--exclude="+pattern)
	}
	return words
}
