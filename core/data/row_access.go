package data

import (
	"maps"
	"slices"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// RowAccess says what the backfills at an anchor do with values. It goes by names, so it may list more than they use.
// It leaves out a statement that a backfill at one of the concurrent anchors has too, since that is refused as repeated.
func (s *Set) RowAccess(anchor oplog.OpID, concurrent []oplog.OpID) history.RowAccess {
	repeated := map[statementKey]bool{}
	for _, r := range s.backfillsAt(concurrent...) {
		for _, key := range statementKeys(r.TableID, r.shapes, r.Body) {
			repeated[key] = true
		}
	}
	var scan accessScan
	for _, r := range s.backfillsAt(anchor) {
		scan.record(r, repeated)
	}
	// Of the other rows that every database gets, only the tables count: repair keeps their values right.
	for _, r := range s.recordsAt(func(f *File) bool { return f.Label == "" && !f.Purpose.runsAtAnchor() }, anchor) {
		if r.Removal {
			scan.access.Deletes = append(scan.access.Deletes, r.TableID)
		} else {
			scan.access.Adds = append(scan.access.Adds, r.TableID)
		}
	}
	scan.access.Counters = func(c *schema.Catalog) []schema.ID { return s.countersAt(c, anchor) }
	return scan.access
}

// countersAt returns the sequences to which the records at an anchor give a value. Reference rows and seeds have their chains instead.
func (s *Set) countersAt(c *schema.Catalog, anchor oplog.OpID) []schema.ID {
	counters := captureCounters{setBySource: map[schema.ID]bool{}}
	for _, r := range s.recordsAt(func(f *File) bool { return !f.Purpose.isState() }, anchor) {
		counters.findSetIn(c, r.SearchPath, r.Body)
	}
	return slices.Sorted(maps.Keys(counters.setBySource))
}

func (s *Set) backfillsAt(anchors ...oplog.OpID) []*Record {
	return s.recordsAt(func(f *File) bool { return f.Purpose.runsAtAnchor() }, anchors...)
}

func (s *Set) recordsAt(takes func(*File) bool, anchors ...oplog.OpID) (found []*Record) {
	for _, f := range s.Files {
		if !takes(f) {
			continue
		}
		records, _ := f.Records() // a broken file is refused where it is read for itself
		for _, r := range records {
			if slices.Contains(anchors, r.Anchor) {
				found = append(found, r)
			}
		}
	}
	return found
}

// accessScan reads a record's statements as tokens, so that a WITH query or a DO block needs no case of its own.
type accessScan struct {
	*Record
	access history.RowAccess
}

func (a *accessScan) record(r *Record, repeated map[statementKey]bool) {
	a.Record = r
	var previous *head
	var previousClause string
	for stmt := range syntax.Statements(r.Body) {
		next := read(stmt, previous)
		clause := next.conflictClause()
		switch {
		case next.isLiteral() && next.head == previous && clause == previousClause:
		case slices.ContainsFunc(statementKeys(r.TableID, r.shapes, r.Body[stmt.At:stmt.End]), func(key statementKey) bool { return repeated[key] }):
		case next.isLiteral() && clause != "":
			a.statement(syntax.Tokenize(next.Text + " " + clause))
		case next.isLiteral():
			a.statement(next.Tokens)
		default:
			a.statement(syntax.Tokenize(next.text))
		}
		previous, previousClause = next.head, clause
	}
	for _, name := range r.names {
		a.access.Reads = append(a.access.Reads, name.id)
	}
}

func (a *accessScan) statement(ts syntax.Tokens) {
	a.access.SQL = append(a.access.SQL, schema.SQL{Text: ts.Cut(0, ts.Len())})
	var target shape
	// written marks the tokens that name what is written, and so are not read.
	written, inserts := map[int]bool{}, false
	// changed marks those that name a table to update or delete from.
	changed := map[int]bool{}
	change := func(at int) shape {
		table, end := a.tableAt(ts, at)
		changed[end-1] = true
		return table
	}
	for i, t := range ts.List {
		switch {
		case t.Kind == syntax.StringToken && ts.Get(0).Is("do"):
			for stmt := range syntax.Statements(blockBody(t)) {
				a.statement(syntax.Tokenize(stmt.Text))
			}
		case t.Is("update") && !ts.Get(i+1).Is("set"), ts.Match(i-1, "merge", "into"):
			target = change(i + 1)
		case ts.Match(i, "delete", "from"):
			a.access.Deletes = append(a.access.Deletes, change(i+2).id)
		case ts.Match(i-1, "then", "delete"):
			a.access.Deletes = append(a.access.Deletes, target.id)
		case t.Is("truncate"):
			for _, item := range ts.Items(i+1, ts.Len()) {
				if ts.Get(item[0]).Is("table") {
					item[0]++
				}
				a.access.Deletes = append(a.access.Deletes, change(item[0]).id)
			}
			a.access.Cascades = a.access.Cascades || ts.Find(i, "cascade") >= 0
		case ts.Match(i-1, "insert", "into"), i == 0 && t.Is("copy"):
			var end int
			target, end = a.tableAt(ts, i+1)
			written[end-1], inserts = true, true
			a.insert(ts, end, target, written)
		case t.Is("insert") && ts.Get(i-1).Is("then"):
			a.insert(ts, i+1, target, written)
		case t.Is("set"):
			for _, at := range assignedNames(ts, i+1) {
				written[at], a.access.Updates = true, append(a.access.Updates, target.columnsNamed(ts.Get(at).Name())...)
			}
		}
	}
	names, scanned, starred := map[string]bool{}, map[string]bool{}, false
	returns := slices.ContainsFunc(ts.List, func(t syntax.Token) bool { return t.Is("returning") })
	for i, t := range ts.List {
		if t.IsName() && !written[i] {
			names[t.Name()] = true
			scanned[t.Name()] = scanned[t.Name()] || (returns || !changed[i]) && !ts.Get(i+1).Is(".")
		}
		isStar := t.Is("*") && ts.Get(i-1).IsAny("select", "distinct", "returning", ",", ".") && !ts.Match(i-3, "exists", "(", "select")
		starred = starred || isStar || inserts && t.Is("table")
	}
	for _, table := range a.shapes {
		if !names[table.name] {
			continue
		}
		a.access.Reads = append(a.access.Reads, table.id)
		if scanned[table.name] {
			a.access.Scans = append(a.access.Scans, table.id)
		}
		if starred && inserts {
			a.access.CopiesWhole = append(a.access.CopiesWhole, table.id)
		}
		readsAll := starred || !ts.Get(0).Is("truncate") && ts.UsesWholeRow(table.name)
		for _, column := range table.columns {
			if readsAll || names[column.name] {
				a.access.Reads = append(a.access.Reads, column.id)
			}
		}
	}
}

// tableAt returns the record's table whose name starts at a token, and the token after that name.
func (a *accessScan) tableAt(ts syntax.Tokens, i int) (table shape, end int) {
	if ts.Get(i).Is("only") {
		i++
	}
	if !ts.Get(i).IsName() {
		return shape{}, i
	}
	names := ts.Names(i)
	for _, s := range a.shapes {
		inSchema := len(names) == 1 && slices.Contains(a.SearchPath, s.schema) || len(names) > 1 && names[len(names)-2] == s.schema
		if inSchema && s.name == names[len(names)-1] {
			return s, ts.NameEnd(i)
		}
	}
	return shape{}, ts.NameEnd(i)
}

// insert notes the columns that an INSERT fills. Its alias or column list, if it has one, starts at a token.
func (a *accessScan) insert(ts syntax.Tokens, at int, table shape, written map[int]bool) {
	if ts.Get(at).Is("as") {
		at += 2
	}
	if !ts.Get(at).Is("(") || ts.Get(at+1).IsAny("select", "with", "table", "values", "(") {
		for _, column := range table.columns {
			a.access.Inserts = append(a.access.Inserts, column.id)
		}
		return
	}
	for _, item := range ts.Items(at+1, ts.Next(at)-1) {
		written[item[0]], a.access.Inserts = true, append(a.access.Inserts, table.columnsNamed(ts.Get(item[0]).Name())...)
	}
}

// assignedNames returns the tokens that name the columns of a SET list, which starts at a token.
func assignedNames(ts syntax.Tokens, start int) (found []int) {
	depth, cases, inTarget := 0, 0, true
	for i := start; i < ts.Len(); i++ {
		t := ts.Get(i)
		depth += nesting(t)
		switch {
		case depth < 0:
			return found
		case inTarget && t.IsName() && (i == start || ts.Get(i-1).IsAny(",", "(")):
			found = append(found, i)
		case depth > 0:
		case t.IsAny("=", ","):
			inTarget = t.Is(",")
		case t.Is("case"):
			cases++
		case t.Is("end"):
			cases--
		case t.IsAny("where", "returning"), t.Is("from") && !ts.Get(i-1).Is("distinct"), t.Is("when") && cases == 0:
			return found
		}
	}
	return found
}

func (s shape) columnsNamed(name string) (ids []schema.ID) {
	for _, column := range s.columns {
		if column.name == name {
			ids = append(ids, column.id)
		}
	}
	return ids
}
