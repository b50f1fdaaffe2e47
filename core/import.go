package core

import (
	"cmp"
	"context"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/observe"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// FileOptions say how files and folders of migrations are read.
type FileOptions = runner.ReadOptions

// ImportRequest says what to import, and how.
type ImportRequest struct {
	// Sources are files, folders, "-" and URLs.
	Sources []string
	// Observe runs the sources on a throwaway server, where a statement cannot be read.
	Observe bool
	// Files says how files and folders are read.
	Files FileOptions
	// Force replaces the selected oplogs, in place of appending to them.
	Force              bool
	AllowSealedRewrite []string
	Data               data.Options
	// Progress is told, now and then, which source is being read and how many of all the bytes are done.
	Progress func(source string, done, total int)
}

// Import records the DDL of some sources as ops, and sets their DML aside. It takes all of them or nothing.
func (d *Draft) Import(ctx context.Context, request ImportRequest) (*Draft, error) {
	if err := request.Data.Check(); err != nil {
		return nil, err
	}
	read, err := d.readImported(ctx, request.Sources, request.Files)
	if err != nil {
		return nil, err
	}
	attempt := func(engine int) (*Draft, error) {
		return d.Decide(Decision{Command: request.command(), Apply: func(e *Edit) error { return e.importAll(ctx, request, read, engine) }})
	}
	next, err := attempt(read.engine)
	if diag.Is(err, ops.RuleEngine) && len(d.logs) == 0 && read.engine == 0 {
		return attempt(oplog.NewestEngine)
	}
	return next, err
}

// Adopt is Import with no schema selected. A project with no schema yet takes all of the
// sources', and the draft has the default one selected.
func (d *Draft) Adopt(ctx context.Context, request ImportRequest) (*Draft, error) {
	if len(d.logs) > 0 || d.name != "" {
		return d.Import(ctx, request)
	}
	next, err := d.SelectAll().Import(ctx, request)
	if err != nil {
		return nil, err
	}
	return next.Select("").SelectMostUrgent(), nil
}

func (r ImportRequest) command() []string {
	words := append([]string{"import"}, r.Sources...)
	for _, flag := range []struct {
		given bool
		word  string
	}{{r.Observe, "--observe"}, {r.Force, "--force"}, {r.Data.Purpose != "", "--purpose=" + string(r.Data.Purpose)}, {r.Data.Label != "", "--label=" + r.Data.Label}} {
		if flag.given {
			words = append(words, flag.word)
		}
	}
	words = append(words, fileFlags(r.Files)...)
	for _, seal := range r.AllowSealedRewrite {
		words = append(words, reconcile.AllowSealedRewrite+"="+seal)
	}
	return words
}

func (e *Edit) importAll(ctx context.Context, request ImportRequest, read *imported, engine int) error {
	if request.Force {
		if err := e.emptyLogs(request.AllowSealedRewrite); err != nil {
			return err
		}
	}
	options, err := e.importOptions()
	if err != nil {
		return err
	}
	if err := e.addPlatformAndPrelude(&options); err != nil {
		return err
	}
	options.Progress = request.Progress
	if request.Observe {
		observer := observerFor(ctx, e.History().Catalog, options)
		defer observer.Close()
		options.Observer = observer
	}
	var report *ingest.Report
	isNew := len(e.logs) == 0
	capture := e.NewCapture(request.Data)
	err = e.Append(func(author *history.Author) (err error) {
		if log, unregistered := e.Log(cmp.Or(e.name, schema.Public)); unregistered == nil {
			author.Engine = log.Engine()
		} else if isNew {
			author.Engine = cmp.Or(engine, author.Engine)
		}
		author.KeepOrder = e.all
		options.SetAside = func(run []data.Statement) error { return capture.SetAside(author, run) }
		report, err = ingest.Import(ctx, author, read.sources, options)
		if err != nil || len(author.Catalog.Children(0, schema.KindSchema)) > 0 {
			return err
		}
		_, err = author.Append(&ops.CreateSchema{Name: schema.Public})
		return err
	})
	if err == nil && isNew && e.all {
		err = e.chooseDefaultSchema()
	}
	if err != nil {
		return err
	}
	e.Advise(slices.Concat(read.advisories, report.Advisories)...)
	return capture.Finish()
}

// observerFor returns an observer that starts from a catalog, and watches the schemas that an import takes.
func observerFor(ctx context.Context, c *schema.Catalog, options ingest.Options) *observe.Observer {
	var only []string
	if options.Only {
		only = []string{options.Home}
	}
	return observe.New(ctx, c, only, options.Prelude)
}

// chooseDefaultSchema makes public the default schema of a new project if it has tables, or else the one with the most ops.
func (e *Edit) chooseDefaultSchema() error {
	h := e.History()
	name := slices.MaxFunc(h.Logs, func(a, b history.Log) int { return len(a.Lines) - len(b.Lines) }).Name
	if home := h.Catalog.FindSchema(schema.Public); home != nil && len(h.Catalog.Children(home.ID, schema.KindTable)) > 0 {
		name = schema.Public
	}
	config, err := e.config.WithDefault(name)
	if err == nil {
		e.SetConfig(config)
	}
	return err
}

// importOptions limits an import to the selected schemas, under the names that they have now.
func (e *Edit) importOptions() (ingest.Options, error) {
	h := e.History()
	if e.all {
		var options ingest.Options
		for _, log := range h.Logs {
			if len(log.Lines) == 0 {
				options.Existing = append(options.Existing, log.Name)
			}
		}
		return options, nil
	}
	options := ingest.Options{Home: e.name, Only: true}
	log, err := e.LogIndex()
	if err != nil && e.name != "" {
		return options, nil //nolint:nilerr // a schema that was asked for by name is created
	} else if err != nil {
		return options, err
	}
	if root := h.Catalog.Get(h.Root(log)); root != nil {
		options.Home = root.Name
	} else {
		options.Home = h.Logs[log].Name
	}
	return options, nil
}

// AddedOps is what a draft adds to one oplog.
type AddedOps struct {
	Schema string     `json:"schema"`
	Path   string     `json:"path"`
	Ops    int        `json:"ops"`
	Head   oplog.OpID `json:"head"`
}

// AddedOps counts the ops that each oplog has beyond those that it shares with its stored version. Logs that gain none are left out.
func (d *Draft) AddedOps() []AddedOps {
	var grown []AddedOps
	for _, log := range d.History().Logs {
		added := log.Lines
		if at := d.stored.indexOf(log.Name); at >= 0 {
			if stored, err := d.stored.logs[at].parse(); err == nil {
				for kept := stored.Lines(); len(kept) > 0 && len(added) > 0 && kept[0].ID == added[0].ID; {
					kept, added = kept[1:], added[1:]
				}
			}
		}
		if len(added) > 0 {
			grown = append(grown, AddedOps{log.Name, log.File, len(added), added[len(added)-1].ID})
		}
	}
	return grown
}
