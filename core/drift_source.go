package core

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/emit/release"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/inspect"
)

// Source is a file, folder or database as it was read, to compare logs with. It never changes.
type Source struct {
	// Name is as the user gave it, less any password.
	Name       string
	Catalog    *schema.Catalog
	Advisories []diag.Advisory

	// options are those that follow from the source; DriftOptions adds the project's.
	options  drift.Options
	disabled []inspect.DisabledConstraint
	observed bool
	files    FileOptions
	prelude  *ingest.Prelude
	// ledgers are a database's, and isTarget says that it is one of the project's targets.
	ledgers  []*ledger.Ledger
	isTarget bool
	// release is the one that is open there, if any. The Catalog has nothing of it but its ops.
	release *release.Record
	// connection is that of a database.
	connection *pgx.ConnConfig
}

// ReadSource reads a file, a folder, "-", a URL or a target for the selected schemas.
func (d *Draft) ReadSource(ctx context.Context, name string) (*Source, error) {
	return d.readSource(ctx, &Source{Name: name})
}

// ObserveSource is ReadSource, but runs files on a throwaway server where a statement cannot be read.
func (d *Draft) ObserveSource(ctx context.Context, name string) (*Source, error) {
	return d.readSource(ctx, &Source{Name: name, observed: true})
}

// ReadSourceWith is ReadSource, or ObserveSource, with options for files and folders.
func (d *Draft) ReadSourceWith(ctx context.Context, name string, observe bool, files FileOptions) (*Source, error) {
	return d.readSource(ctx, &Source{Name: name, observed: observe, files: files})
}

func (d *Draft) readSource(ctx context.Context, src *Source) (*Source, error) {
	name := src.Name
	connection, live, err := d.connectionOf(name)
	if err != nil {
		return nil, err
	}
	if !live {
		src, err = d.readFiles(ctx, src)
		return src, d.orTarget(err, name)
	}
	conn, err := inspect.Connect(ctx, connection)
	if err != nil {
		return nil, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	return d.ReadDatabase(ctx, name, conn)
}

// orTarget suggests a target in place of a file that is not there.
func (d *Draft) orTarget(err error, name string) error {
	if !diag.Is(err, text.NotFound) {
		return err
	}
	return diag.From(err).WithHint("%s", text.Suggest(name, d.config.TargetNames(), diag.From(err).Hint))
}

// connectionOf tells a database from a path. A target's name wins over a folder's, which can be given as ./name.
func (d *Draft) connectionOf(name string) (connection string, live bool, err error) {
	if inspect.IsURL(name) {
		return name, true, nil
	}
	if target, found := d.config.Targets[name]; found {
		connection, err = target.Connection()
		return connection, true, err
	}
	if _, missing := os.Stat(d.absolute(name)); missing != nil && name != "-" {
		if hint := text.Suggest(name, d.config.TargetNames(), ""); hint != "" {
			return "", false, diag.Refuse(text.NotFound, "there is no file, folder or target %s", name).WithHint("%s", hint)
		}
	}
	return "", false, nil
}

func (d *Draft) readFiles(ctx context.Context, src *Source) (*Source, error) {
	go d.History() // replayed while the src is read
	reader := d.fileReader(src.files)
	err := reader.Read(src.Name)
	if err != nil {
		return nil, err
	}
	files := reader.Sources
	if len(files) == 0 {
		return nil, diag.Refuse(text.NotFound, "--exclude leaves out %s itself", src.Name).WithHint("narrow the pattern")
	}
	src.Advisories = reader.Advisories
	src.options.Dumped = slices.ContainsFunc(files, source.Source.IsDump)
	if err := checkWhole(src.Name, files); err != nil {
		return nil, err
	}
	if version := files[0].DumpedFrom(); version > 0 {
		src.options.Engine = min(version, d.engine())
	}
	src.options.LeavesOut, err = d.BelongsToModels(ctx, nil)
	if err != nil {
		return nil, err
	}
	return src, d.ingestSource(ctx, src, files, d.engine())
}

// ReadDatabase is ReadSource on a connection that is open already. The source does not keep it.
func (d *Draft) ReadDatabase(ctx context.Context, name string, conn *pgx.Conn) (*Source, error) {
	go d.History()
	src, database, engine := &Source{Name: text.Redact(name), connection: conn.Config()}, inspect.Describe(conn), inspect.Engine(conn)
	src.options = drift.Options{Dumped: true, Engine: min(engine, d.engine()), AskServer: askServerOn(conn.Config())}
	var err error
	src.options.LeavesOut, err = d.BelongsToModels(ctx, conn)
	if err != nil {
		return nil, err
	}
	d.leaveOutForTarget(name, &src.options)
	_, src.isTarget = d.config.Targets[name]
	// If a deploy gets in between the two reads, the ledger is the older, and a script that expects it stops.
	src.ledgers, err = ledger.Read(ctx, conn)
	if err != nil {
		return nil, err
	}
	src.release, err = release.Read(ctx, conn, src.ledgers)
	if err != nil {
		return nil, err
	}
	if open, others := src.release, src.options.LeavesOut; open != nil {
		src.options.LeavesOut = func(home, name string) bool {
			return slices.Contains(open.Schemas, home) || others != nil && others(home, name)
		}
	}
	reading := inspect.Start(ctx, conn, inspect.Options{Owners: d.namesOwners()})
	var parts []source.Source
	for i, await := range reading.Parts() {
		parts = append(parts, source.Source{Name: database, Await: await, Live: true, Continues: i > 0})
	}
	ingestErr := d.ingestSource(ctx, src, parts, engine)
	unread, err := reading.Wait()
	if err := cmp.Or(err, ingestErr); err != nil {
		return nil, err
	}
	src.disabled = reading.Disabled()
	src.Advisories = append(unread, src.Advisories...)
	return src, nil
}

// namesOwners reports whether owners matter: to compare, or since a server lists no grant to an object's owner.
// It looks at the logs' text, so that the server need not wait for their replay.
func (d *Draft) namesOwners() bool {
	return slices.ContainsFunc(d.logs, func(file *logFile) bool {
		return strings.Contains(file.text(), "\nSetOwner(") || strings.Contains(file.text(), "\nGrant")
	})
}

func (d *Draft) ingestSource(ctx context.Context, src *Source, files []source.Source, engine int) (err error) {
	options := ingest.Options{Engine: engine, Only: !d.all, Expected: src.options.LeavesOut, Compared: true}
	if err := d.addPlatformAndPrelude(&options); err != nil {
		return err
	}
	src.prelude = options.Prelude
	if !d.all {
		options.Home, err = d.selectedSchemaName()
		if err != nil {
			return err
		}
	}
	author := history.NewAuthor()
	alone := d.all || len(d.logs) == 1
	if !alone {
		author = d.besideOtherSchemas(options.Home)
	}
	if src.observed {
		observer := observerFor(ctx, author.Catalog.Clone(), options)
		defer observer.Close()
		options.Observer = observer
	}
	var report *ingest.Report
	if alone {
		src.Catalog, report, err = ingest.Catalog(ctx, files, options)
	} else {
		src.Catalog, author.Engine = author.Catalog, engine
		report, err = ingest.Import(ctx, author, files, options)
	}
	if err == nil && !d.all && !files[0].Live {
		err = d.checkDescribes(src, options.Home, report)
	}
	if err == nil {
		src.release = release.Hide(src.Catalog, src.release)
		src.Advisories = append(src.Advisories, report.Advisories...)
	}
	return err
}

// selectedSchemaName is the schema's name in the database, which a RenameSchema separates from its name in the registry.
func (d *Draft) selectedSchemaName() (string, error) {
	selected, err := d.Schema()
	if err != nil {
		return "", err
	}
	if file, err := d.logFile(selected.Name); err == nil && selected.Name == schema.Public && !d.Direct() && !strings.Contains(file.text(), "\nRenameSchema(") {
		return selected.Name, nil // known without waiting for the replay
	}
	h := d.History()
	if root := h.Catalog.Last(h.Root(d.indexOf(selected.Name))); root != nil {
		return root.Name, nil
	}
	return selected.Name, nil
}

// besideOtherSchemas returns an author whose catalog has all but one schema, for references into the others to bind.
func (d *Draft) besideOtherSchemas(name string) *history.Author {
	author := d.History().Author()
	if home := author.Catalog.FindSchema(name); home != nil {
		for _, e := range slices.Backward(slices.AppendSeq([]*schema.Element{home}, author.Catalog.Tree(home.ID))) {
			author.Catalog.Delete(e.ID)
		}
	}
	return author
}
