// Package ingest reads DDL as PostgreSQL would, and records it as ops.
//
// Every statement ends in one of four ways: as ops, as data handed to the caller, named in the
// report, or as a refusal.
package ingest

import (
	"cmp"
	"context"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// The codes of this package's refusals.
const (
	NeedsObserve = pgsql.NeedsObserve
	Unsupported  = source.Unsupported
)

// Options say how sources are read.
type Options struct {
	// Home is first on the search path when a source starts, and is taken to exist. The default is public.
	Home string
	// Existing are further schemas that are taken to exist.
	Existing []string
	// Only leaves out, and counts, the statements on schemas other than Home.
	Only bool
	// Expected names the objects of other schemas that are not worth a remark when Only leaves them out.
	Expected func(schema, name string) bool
	// Trusting says that a server has accepted the sources, so a name that is in no oplog stays as written.
	Trusting bool
	// Platform is that of the project, if its logs name one, and Logged are the schemas that they hold.
	Platform string
	Logged   []string
	// Prelude is what the project's prelude makes, if it has one.
	Prelude *Prelude
	// Compared says that the catalog is built for a comparison, which leaves out by itself what is not managed.
	Compared bool
	// Observed says that the source is a throwaway server's catalog, in which stand-ins are no sign of a platform.
	Observed bool
	// Engine is the version of PostgreSQL that Catalog reads for; 0 is the default.
	Engine int
	// SetAside gets each run of data statements, before the op that follows it. Without it they are ignored.
	SetAside func(run []data.Statement) error
	// Observer, if any, finds out what unreadable statements do.
	Observer Observer
	// Progress is told, now and then, which source is being read and how many of all the bytes are done.
	Progress func(source string, done, total int)

	// discardsOps says that only the resulting catalog is wanted, so the ops are not kept.
	discardsOps bool
}

// Import appends to an author the ops that the sources amount to. After an error the author is of no use.
func Import(ctx context.Context, author *history.Author, sources []source.Source, options Options) (*Report, error) {
	im := newImporter(author, options)
	err := catch(func() {
		im.prepare()
		im.findEventTriggers()
		im.readAll(ctx, sources)
		im.refuseEmptied()
		im.withholdDefaults()
		im.endSession()
		im.flush(false)
	})
	if err != nil {
		return nil, err
	}
	return im.report(), nil
}

// Catalog returns the schemas that the sources build in an empty database.
func Catalog(ctx context.Context, sources []source.Source, options Options) (*schema.Catalog, *Report, error) {
	author := history.NewAuthor()
	author.Engine = cmp.Or(options.Engine, author.Engine)
	options.discardsOps, options.Compared = options.Observer == nil, true
	options.Existing = append([]string{schema.Public}, options.Existing...)
	report, err := Import(ctx, author, sources, options)
	if diag.Is(err, ops.RuleEngine) && author.Engine < oplog.NewestEngine {
		options.Engine = oplog.NewestEngine
		return Catalog(ctx, sources, options)
	}
	return author.Catalog, report, err
}
