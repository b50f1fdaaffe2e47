package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A rollback does not take back setval and nextval, unless the transaction had altered or restarted the sequence before.

// pendingRestart is a sequence's RESTART, and the place of its setval among the statements that were pending after so many flushes.
type pendingRestart struct {
	sequence    schema.ID
	at, flushes int
}

// undone is what a rollback takes back.
type undone struct {
	statements []data.Statement
	// from is the place of the first among the pending statements.
	from int
	// changed are the elements that its DDL made or changed. All of that came before the statements.
	changed []schema.ID
}

func (im *importer) undoneBy(to savepoint) undone {
	u := undone{statements: im.pending[to.pending:], from: to.pending}
	for _, entry := range im.author.Added()[to.ops:] {
		for _, change := range entry.Changes {
			if change.After != nil && (change.Before == nil || change.After.Kind != schema.KindSequence || *change.Before.Sequence() != *change.After.Sequence()) {
				u.changed = append(u.changed, change.After.ID)
			}
		}
	}
	return u
}

// counterMoves returns statements that leave the sequences as the undone ones did, and change nothing else.
// The catalog must be as the rollback leaves it.
func (im *importer) counterMoves(u undone) []data.Statement {
	var direct []data.Statement
	renewed, needed := u.changed, 0
	for i, s := range u.statements {
		if at := slices.IndexFunc(im.restarts, func(r pendingRestart) bool { return r.at == u.from+i && r.flushes == im.flushes }); at >= 0 {
			renewed = append(renewed, im.restarts[at].sequence)
			continue
		}
		ts := syntax.Tokenize(s.Text)
		if name, isDirect := directMove(ts); isDirect {
			// A sequence that the oplog lacks now was made by the undone DDL, or is not managed.
			if e := im.findOn(s.SearchPath, name, schema.KindSequence); e == nil && len(u.changed) == 0 || e != nil && !slices.Contains(renewed, e.ID) {
				direct = append(direct, s)
			}
		} else if im.mayMoveCounter(ts, s.SearchPath) || ts.Get(0).Is("truncate") && ts.Find(0, "restart") >= 0 && i+1 < len(u.statements) {
			needed = i + 1
		}
	}
	im.restarts = slices.DeleteFunc(slices.Clone(im.restarts), func(r pendingRestart) bool { return r.at >= u.from || r.flushes != im.flushes })
	switch {
	case needed == 0:
		return direct
	case len(renewed) > 0:
		im.unsupported("a ROLLBACK of DDL together with statements that may move a sequence")
	case len(direct) > 0:
		needed = len(u.statements)
	}
	return []data.Statement{im.runAndUndo(u.statements[:needed])}
}

// directMove reads a SELECT that is one call of setval or nextval on constants, and returns the sequence's name.
func directMove(ts syntax.Tokens) (name []string, ok bool) {
	open := ts.NameEnd(1)
	if !ts.Get(0).Is("select") || !ts.Get(open-1).IsAny("setval", "nextval") || ts.Get(open+1).Kind != syntax.StringToken || !ts.Get(ts.Next(open)).Is(";") {
		return nil, false
	}
	for i := open + 1; i < ts.Len(); i++ {
		if ts.Get(i).Is("(") {
			return nil, false
		}
	}
	return syntax.Tokenize(syntax.StringValue(ts.Get(open + 1))).Names(0), true
}

// findOn is find under the search path that an earlier statement had.
func (im *importer) findOn(path, names []string, kinds schema.Kind) *schema.Element {
	current := im.path
	defer func() { im.path = current }()
	im.path = path
	return im.find(names, kinds)
}

// mayMoveCounter reports whether a statement may call setval or nextval: itself, or through a routine, a trigger or a default.
func (im *importer) mayMoveCounter(ts syntax.Tokens, path []string) bool {
	if ts.Get(0).Is("do") {
		for _, token := range ts.List {
			if token.Kind == syntax.StringToken && im.mayMoveCounter(syntax.Tokenize(syntax.StringValue(token)), path) {
				return true
			}
		}
		return false
	}
	fillsDefaults := slices.ContainsFunc(ts.List, func(t syntax.Token) bool { return t.IsAny("insert", "copy", "default") })
	for i, token := range ts.List {
		if token.IsAny("setval", "nextval") {
			return true
		}
		if token.Kind == syntax.StringToken || i > 0 && ts.Get(i-1).Is(".") || ts.NameEnd(i) <= i {
			continue
		}
		e := im.findOn(path, ts.Names(i), schema.AnyRelation|schema.AnyRoutine)
		if e == nil {
			continue
		}
		runsCode := e.Kind.Is(schema.AnyRoutine) || len(im.Children(e.ID, schema.KindTrigger)) > 0 || e.Kind == schema.KindView && fillsDefaults
		if runsCode && im.hasSequences() || fillsDefaults && slices.ContainsFunc(im.Columns(e.ID), im.drawsFromCounter) {
			return true
		}
	}
	return false
}

func (im *importer) hasSequences() bool {
	return slices.ContainsFunc(im.Children(0, schema.KindSchema), func(home *schema.Element) bool { return len(im.Children(home.ID, schema.KindSequence)) > 0 })
}

// drawsFromCounter reports whether a column's or a domain's default may call nextval.
func (im *importer) drawsFromCounter(e *schema.Element) bool {
	return e.Column().Identity != "" || slices.ContainsFunc(im.Origins(e), im.drawsFromCounter) || slices.ContainsFunc(e.Uses(), func(id schema.ID) bool {
		used := im.Last(id)
		return used.Kind.Is(schema.KindSequence|schema.AnyRoutine) || used.Kind == schema.KindDomain && im.drawsFromCounter(used)
	})
}

// runAndUndo returns one block that runs some statements in a subtransaction, and rolls that back.
func (im *importer) runAndUndo(statements []data.Statement) data.Statement {
	block := statements[0]
	var body ddl.Text
	for _, s := range statements {
		ts, sql := syntax.Tokenize(s.Text), strings.TrimSuffix(s.Text, ";")
		switch first := ts.Get(0); {
		case first.Is("copy"):
			im.unsupported("a ROLLBACK of COPY together with statements that may move a sequence")
		case !slices.Equal(s.SearchPath, block.SearchPath) || !slices.Equal(s.Settings, block.Settings):
			im.unsupported("a ROLLBACK of statements that may move a sequence, and run under different settings,")
		case first.Is("select") && ts.Find(0, "into") < 0:
			sql = "PERFORM " + ts.Cut(1, ts.Len()-1)
		case !first.IsAny("insert", "update", "delete", "truncate") || ts.Find(0, "returning") >= 0:
			sql = "EXECUTE " + syntax.Dollar(sql)
		}
		body += ddl.Text("\n    " + sql + ";")
	}
	block.Text = string(ddl.Block(body+"\n    RAISE SQLSTATE 'RB000'; -- the source rolls back here\nEXCEPTION WHEN SQLSTATE 'RB000' THEN NULL")) + ";"
	return block
}
