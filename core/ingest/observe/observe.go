// Package observe finds out what a statement does to the schema by running it on a throwaway server.
package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/inspect"
	"example.com/retrofit/core/server/scratch"
)

// Observer is an ingest.Observer. Its cluster starts when it is first needed.
type Observer struct {
	ctx context.Context //nolint:containedctx // an observer lives for one import
	// base is what the logs held before the import, and schemas are the only ones recorded, if any are named.
	base    *schema.Catalog
	schemas []string
	prelude *ingest.Prelude

	cluster  *scratch.Cluster
	database *scratch.Database
	// session runs the source, and reader watches.
	session, reader *pgx.Conn
	provided        map[string]bool
	onPlatform      bool
	// latest is the catalog that was read last, which the next statement often starts from.
	latest catalogState
}

// New returns an observer for an import that starts from a catalog. The caller closes it.
func New(ctx context.Context, base *schema.Catalog, schemas []string, prelude *ingest.Prelude) *Observer {
	return &Observer{ctx: ctx, base: base, schemas: schemas, prelude: prelude, provided: map[string]bool{}}
}

// Observe runs the earlier steps and then a statement, and appends that statement's effect.
func (o *Observer) Observe(earlier []ingest.Step, statement ingest.Step, author *history.Author, script oplog.OpID) error {
	if o.cluster == nil {
		if err := o.start(author); err != nil {
			return err
		}
	}
	for _, step := range earlier {
		if err := o.provideTables(author.Catalog, step.Keys); err != nil {
			return err
		}
		if err := o.run(step); err != nil {
			return err
		}
	}
	wasOpen := o.inTransaction()
	if err := o.commit(); err != nil {
		return err
	}
	before, err := o.read()
	if err != nil {
		return err
	}
	if err := o.run(statement); err != nil {
		return err
	}
	after, err := o.read()
	if err == nil && wasOpen {
		err = o.exec("BEGIN")
	}
	if err != nil || before.DDL == after.DDL {
		return err
	}
	return o.record(before, after, statement, author, script)
}

// catalogState is the database at one moment.
type catalogState struct {
	*inspect.Catalog
	names   []numbered
	catalog *schema.Catalog
}

func (o *Observer) read() (*catalogState, error) {
	live, err := inspect.Read(o.ctx, o.reader, inspect.Options{Owners: true})
	if err != nil {
		return nil, err
	}
	names, err := readNames(o.ctx, o.reader)
	return &catalogState{Catalog: live, names: names}, err
}

func (o *Observer) catalogOf(r *catalogState, log *schema.Catalog) (_ *schema.Catalog, err error) {
	if o.latest.Catalog == nil || o.latest.DDL != r.DDL {
		o.latest = *r
		src := source.Source{Name: "the throwaway server's catalog", Text: r.DDL, Live: true}
		options := ingest.Options{
			Engine: r.Engine, Observed: true, Platform: log.Platform(), Prelude: o.prelude, Logged: log.Names(schema.IDs(log.Children(0, schema.KindSchema))),
		}
		o.latest.catalog, _, err = ingest.Catalog(o.ctx, []source.Source{src}, options)
	}
	return o.latest.catalog, err
}

// record appends the ops for the objects that changed on the server, and for no others.
func (o *Observer) record(before, after *catalogState, statement ingest.Step, author *history.Author, script oplog.OpID) error {
	was, err := o.catalogOf(before, author.Catalog)
	if err != nil {
		return err
	}
	now, err := o.catalogOf(after, author.Catalog)
	if err != nil {
		return err
	}
	followNames(before.names, after.names, author, script, o.schemas)
	old, current := definitions(was), definitions(now)
	runner := o.reader.Config().User
	namesRunner, isUnmanaged := strings.Contains(strings.ToLower(statement.SQL), runner), ingest.Unmanaged(author.Catalog, now, o.prelude)
	if !namesRunner || !namesCreator().MatchString(statement.SQL) {
		now = withoutCreator(now, runner)
	}
	options := drift.Options{
		Runner: runner, NamesRunner: namesRunner,
		Schemas: o.schemas, Dumped: true, Engine: min(after.Engine, author.Engine), EffectOf: script,
		LeavesOut: func(home, name string) bool {
			if name == "" {
				return isUnmanaged(home, name)
			}
			return old[object{home, name}] == current[object{home, name}] || isUnmanaged(home, name) && !holds(author.Catalog, home, name)
		},
		// An expression that the server printed the same way before the statement has not changed.
		AskServer: func(ambiguity drift.Ambiguity) (same, known bool) { return definesAs(old, ambiguity), true },
	}
	_, err = drift.Converge(author, now, options, drift.Answers{Assume: drift.AssumeDropAdd})
	return err
}

func holds(c *schema.Catalog, home, name string) bool {
	e := c.FindSchema(home)
	return e != nil && c.Find(e.ID, schema.AnyKind, name) != nil
}

var namesCreator = text.Pattern(`(?i)privileges\s+(in\s+schema\s+\S+\s+)?for\s+(role|user)`)

// withoutCreator returns a catalog in which the default privileges of a role are those of whoever runs the scripts.
func withoutCreator(c *schema.Catalog, role string) *schema.Catalog {
	c = c.Clone()
	for _, home := range c.Children(0, schema.KindSchema) {
		home = home.Clone()
		defaults := slices.Clone(home.Schema().DefaultGrants)
		for i := range defaults {
			if defaults[i].Creator == role {
				defaults[i].Creator = ""
			}
		}
		home.Schema().DefaultGrants = defaults
		c.Put(home)
	}
	return c
}
