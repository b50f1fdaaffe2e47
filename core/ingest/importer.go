package ingest

import (
	"cmp"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// importer is the state of one import.
//
// As in a parser, its methods do not return errors: fail unwinds to the nearest catch.
type importer struct {
	*schema.Catalog
	Options
	author *history.Author
	// opsAtStart is how many ops the author had added before this import.
	opsAtStart int
	session
	*statement
	// focus is the offset in the statement that a refusal points at.
	focus int

	pending  []data.Statement
	restarts []pendingRestart
	// committed is the BEGIN of a finished transaction whose last statements are still pending.
	committed *savepoint
	// flushes counts the runs of data passed to SetAside and the statements observed. Neither can be rolled back.
	flushes         int
	settingsScripts []settingsScript
	// trying is set while ops are run only to see whether they work.
	trying bool
	// declared are the schemas that the sources have created, as opposed to assumed.
	declared map[string]bool
	// outside holds the names that the sources make in schemas that are left out.
	outside map[string]map[string]bool
	remarks remarks
	// backlog is what the observer has yet to run. presumed holds the roles and schemas that the current statement assumes.
	backlog  []Step
	presumed Step
	// isSkipped says that the current statement is not for the observer to run.
	isSkipped bool
	// objectText is the current statement as it would be for the current object alone, where it lists several.
	objectText string
	// onSupabase says that the sources are for Supabase, and platformChecked that a live database has already been checked for that.
	onSupabase, platformChecked bool
	// ambiguousDrop is the last DROP TABLE in a source that may be a down.
	ambiguousDrop diag.Place
	// eventTriggers are those that the catalog has or had.
	eventTriggers []schema.ID
	// constraintTriggers are listed when a guard first needs them, and are nil after a statement that may add one.
	constraintTriggers []schema.ID
	// firedBy keeps the answers of fired until the catalog changes.
	firedBy map[use][]*schema.Element
	// roleMatters caches the answer of catalogReadsRole in the same way.
	roleMatters *bool
	// filled are the tables that the sources may have put rows into.
	filled map[schema.ID]bool
	// formerNames are the names of an index's own columns, once one of the table's has been renamed. A rename that is rolled back leaves them true.
	formerNames map[schema.ID][]string
	bookkeeping
	unlogged
	provided func(names []string) bool
	// spareColumn is reused for every AddColumn where the ops are not wanted: those would be much of the garbage.
	spareColumn ops.AddColumn
}

// unlogged is what statements have done to the server that no op records. Savepoints share its slices.
type unlogged struct {
	acl             []aclItem
	sessionDefaults []sessionDefault
}

func newImporter(author *history.Author, options Options) *importer {
	options.Home = cmp.Or(options.Home, schema.Public)
	im := &importer{
		Catalog: author.Catalog, Options: options, author: author, opsAtStart: len(author.Added()), statement: &statement{Stmt: &syntax.Stmt{}},
		declared: map[string]bool{}, outside: map[string]map[string]bool{}, filled: map[schema.ID]bool{},
		formerNames: map[schema.ID][]string{},
	}
	im.provided = func(names []string) bool { return im.provider(names) != "" || im.runnersTableOf(last(names)) != "" }
	return im
}

type failure struct{ err error }

// diversion is thrown to stop the usual handling of a statement, or of one object in it, and run this function instead.
type diversion func()

func catch(work func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case failure:
			err = thrown.err
		default:
			panic(thrown)
		}
	}()
	work()
	return nil
}

func divertible(work func()) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case diversion:
			thrown()
		default:
			panic(thrown)
		}
	}()
	work()
}

func (im *importer) place() diag.Place {
	place := im.PlaceAt(im.focus)
	place.File = im.file
	return place
}

func (im *importer) fail(err error) {
	refusal := *diag.From(err)
	if refusal.File == "" {
		refusal.Place = im.place()
	}
	panic(failure{&refusal})
}

func (im *importer) check(err error) {
	if err != nil {
		im.fail(err)
	}
}

// checkBody refuses an invisible character in code that a person wrote.
func (im *importer) checkBody(body string) {
	if im.fromDump {
		return
	}
	if err := im.CheckBody(body); err != nil {
		im.checkIn(source.Source{Name: im.file}, err)
	}
}

// invalid refuses what PostgreSQL would refuse.
func (im *importer) invalid(format string, args ...any) {
	im.fail(diag.Refuse(ops.RuleValid, format, args...).WithHint("PostgreSQL would refuse this too: correct the statement"))
}

// unsupported refuses what PostgreSQL takes and no operator records.
func (im *importer) unsupported(what string) {
	im.fail(diag.Refuse(Unsupported, "%s cannot be imported", what).
		WithHint("import a pg_dump of the finished database, or leave the statement out and add it with retrofit op add RunRawScript"))
}

// do appends ops, after the data that came before them.
func (im *importer) do(changes ...ops.Op) {
	for _, op := range changes {
		im.prepareAdoption(op)
		im.flush(true)
		if _, mayBeHome := op.(*ops.CreateSchema); !mayBeHome {
			im.putInForce(im.opSettings(op))
		}
		im.catalogChanged()
		_, err := im.author.Append(op)
		im.check(err)
		if len(im.formerNames) > 0 {
			im.warnOfPartitionIndexNames(last(im.author.Added()).Changes)
		}
		if im.role == "" && !im.onSupabase {
			continue
		}
		changes := last(im.author.Added()).Changes
		if im.role != "" {
			im.grantAsRole(changes)
		}
		im.followPlatformDefaults(changes)
	}
}

func (im *importer) catalogChanged() { im.firedBy, im.roleMatters = nil, nil }

// create appends an op that makes an element of a schema, and returns the element.
func (im *importer) create(op interface {
	ops.Op
	Born() schema.ID
}) *schema.Element {
	im.do(op)
	if im.role != "" {
		im.do(&ops.SetOwner{On: op.Born(), Role: im.role})
	}
	return im.Get(op.Born())
}

// try runs some work, undoes it, and returns its error.
func (im *importer) try(work func()) error {
	saved, mark := *im, len(im.author.Added())
	saved.remarks, im.remarks, im.trying = im.remarks, nil, true
	err := catch(work)
	im.author.Rewind(mark)
	*im = saved
	return err
}

// needsObserve refuses a statement whose effect cannot be read from its text.
func (im *importer) needsObserve(why string) {
	im.fail(diag.Refuse(NeedsObserve, "%s, so the statement's effect cannot be read from its text", why).At(im.placeWithoutArguments()).
		WithHint("add --observe, which runs the source on a throwaway PostgreSQL and records what the statement does"))
}
