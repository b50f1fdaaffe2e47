package ingest

import (
	"errors"
	"slices"
	"strings"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// longestExtract is how many statements an extraction may span.
const longestExtract = 40

var errNotExtraction = errors.New("not an extraction")

// extraction is a run of statements that makes tables, fills each with plain columns of every row of one
// other table, its primary key among them, and then drops those columns or that table.
type extraction struct {
	source   *schema.Element
	key      []schema.ID
	children []tableCopy
	// length is the number of statements, and after is the catalog that they end with.
	length int
	after  *schema.Catalog
}

// tableCopy is one INSERT … SELECT: the source's columns, and the new table's that get their values.
type tableCopy struct {
	table    schema.ID
	from, to []schema.ID
}

// extract records the statements at the start of ahead as an ExtractTable, if they are certainly one,
// and returns how many they are. Otherwise they are DDL and a data record, as any others.
func (im *importer) extract(ahead []syntax.Stmt) int {
	ahead = ahead[:min(len(ahead), longestExtract)]
	if im.SetAside == nil || !mayExtract(ahead) {
		return 0
	}
	im.flush(true)
	x := &extraction{}
	if im.try(func() { im.dryRun(x, ahead) }) != nil {
		return 0
	}
	mark := len(im.author.Added())
	if catch(func() { im.record(x, ahead[0].Text) }) != nil {
		im.author.Rewind(mark)
		return 0
	}
	if im.Observer != nil {
		for _, stmt := range ahead[:x.length] {
			im.statement, im.presumed = &statement{Stmt: &stmt, ts: syntax.Tokenize(stmt.Text)}, Step{}
			im.queueStep()
		}
	}
	return x.length
}

// mayExtract rules most statements out by their words: a CREATE TABLE, a SELECT that fills it and a DROP must be there.
func mayExtract(ahead []syntax.Stmt) bool {
	starts := func(stmt *syntax.Stmt, word string) bool {
		return len(stmt.Text) > len(word) && strings.EqualFold(stmt.Text[:len(word)], word)
	}
	if !starts(&ahead[0], "create") || !containsBefore(ahead[0].Text, "table", "(", "on") {
		return false
	}
	fills := containsBefore(ahead[0].Text, "select", "primary", "not", "default")
	for i := 1; i < len(ahead); i++ {
		stmt := &ahead[i]
		if fills && (starts(stmt, "drop") || starts(stmt, "alter") && containsBefore(stmt.Text, "drop")) {
			return true
		}
		fills = fills || starts(stmt, "insert") && containsBefore(stmt.Text, "select", "values")
	}
	return false
}

// containsBefore reports whether a word comes in a text before any of some others.
func containsBefore(text, word string, before ...string) bool {
	for token := range syntax.Scan(text) {
		if token.Is(word) || token.IsAny(before...) {
			return token.Is(word)
		}
	}
	return false
}

// dryRun runs statements until they amount to an extraction, and fails once they cannot.
func (im *importer) dryRun(x *extraction, ahead []syntax.Stmt) {
	mark, settings := len(im.author.Added()), im.settings
	for i := range ahead {
		stmt := ahead[i]
		im.check(stmt.Parse())
		im.statement, im.focus = &statement{Stmt: &stmt, ts: syntax.Tokenize(stmt.Text)}, 0
		if !im.ts.Get(0).IsAny("create", "alter", "drop", "insert", "comment", "grant", "revoke") {
			break
		}
		divertible(im.dispatch)
		added := im.author.Added()[mark:]
		isCreated := func(id schema.ID) bool {
			for _, entry := range added {
				if slices.Contains(ops.Mints(entry.Op()), id) {
					return true
				}
			}
			return false
		}
		for _, data := range im.pending {
			im.readCopy(x, data.Text, isCreated)
		}
		im.pending = nil
		if len(added) == 0 || im.role != settings.role || len(im.remarks) > 0 {
			break
		}
		if x.complete(im.Catalog) {
			for _, entry := range added {
				switch entry.Op().(type) {
				case *ops.CastColumn, *ops.CastColumns, *ops.RunRawScript, *ops.CreateSchema: // what these mean shows in no catalog
					im.fail(errNotExtraction)
				}
			}
			if !slices.Contains(ops.Mints(added[0].Op()), x.children[0].table) {
				break
			}
			x.length, x.after = i+1, im.Clone()
			return
		}
	}
	im.fail(errNotExtraction)
}

func (im *importer) readCopy(x *extraction, text string, isCreated func(schema.ID) bool) {
	stmt := syntax.Stmt{Text: strings.TrimSuffix(text, ";")}
	im.check(stmt.Parse())
	insert := stmt.Tree.GetInsertStmt()
	query := insert.GetSelectStmt().GetSelectStmt()
	if query == nil || insert.OnConflictClause != nil || insert.WithClause != nil || insert.Override == syntax.OVERRIDING_USER_VALUE ||
		len(query.FromClause) != 1 || query.FromClause[0].GetRangeVar() == nil || query.FromClause[0].GetRangeVar().Alias.GetColnames() != nil ||
		query.WhereClause != nil || query.DistinctClause != nil || query.GroupClause != nil || query.HavingClause != nil ||
		query.LimitCount != nil || query.LimitOffset != nil || query.WithClause != nil {
		im.fail(errNotExtraction)
	}
	source, child := im.find(namesOf(query.FromClause[0].GetRangeVar()), schema.KindTable), im.find(namesOf(insert.Relation), schema.KindTable)
	if source == nil || child == nil || isCreated(source.ID) || !isCreated(child.ID) || im.PrimaryKey(source.ID) == nil || x.source != nil && x.source.ID != source.ID ||
		len(im.Children(child.ID, schema.KindTrigger)) > 0 || slices.ContainsFunc(x.children, func(f tableCopy) bool { return f.table == child.ID }) {
		im.fail(errNotExtraction)
	}
	x.source, x.key = source, im.PrimaryKey(source.ID).Key().Columns
	f, targets := tableCopy{table: child.ID}, im.Columns(child.ID)
	for i, item := range query.TargetList {
		names := syntax.Strings(item.GetResTarget().GetVal().GetColumnRef().GetFields())
		if len(names) == 0 || i >= len(targets) {
			im.fail(errNotExtraction)
		}
		from, to := im.column(source.ID, last(names)), targets[i]
		if i < len(insert.Cols) {
			to = im.column(child.ID, insert.Cols[i].GetResTarget().Name)
		}
		if isCreated(from.ID) || slices.Contains(f.from, from.ID) || !from.Column().Type.Same(to.Column().Type) || !from.Column().Generated.IsZero() {
			im.fail(errNotExtraction)
		}
		f.from, f.to = append(f.from, from.ID), append(f.to, to.ID)
	}
	if slices.ContainsFunc(x.key, func(id schema.ID) bool { return !slices.Contains(f.from, id) }) {
		im.fail(errNotExtraction)
	}
	x.children = append(x.children, f)
}

// moved returns the columns of a copy that are not the key's.
func (x *extraction) moved(f tableCopy) []schema.ID {
	return slices.DeleteFunc(slices.Clone(f.from), func(id schema.ID) bool { return slices.Contains(x.key, id) })
}

// complete reports whether all that was copied has left the source.
func (x *extraction) complete(c *schema.Catalog) bool {
	return len(x.children) > 0 && !slices.ContainsFunc(x.children, func(f tableCopy) bool {
		return c.Get(f.table) == nil || slices.ContainsFunc(x.moved(f), func(id schema.ID) bool { return c.Get(id) != nil })
	})
}

// record appends the ExtractTable, and whatever else gives the catalog that the statements did.
func (im *importer) record(x *extraction, ddl string) {
	// The id follows from the text, so that another import of it gives the same.
	op := &ops.ExtractTable{On: x.source.ID, ID: schema.ID(0).Derive(strings.Join(strings.Fields(ddl), " "))}
	for im.Last(op.ID) != nil {
		op.ID = op.ID.Derive("")
	}
	if rest := x.after.Get(x.source.ID); rest != nil && rest.Name != x.source.Name {
		op.Rest = rest.Name
	}
	for _, f := range x.children {
		op.Into = append(op.Into, ops.Extracted{Name: x.after.Get(f.table).Name, Columns: x.moved(f)})
	}
	im.do(op)
	if (im.Get(x.source.ID) == nil) != (x.after.Get(x.source.ID) == nil) {
		im.fail(errNotExtraction)
	}
	for _, f := range x.children {
		im.renameCopiedColumns(x, f)
	}
	_, err := drift.Converge(im.author, x.after, drift.Options{ByID: true}, drift.Answers{})
	im.check(err)
	for _, f := range x.children {
		wanted := x.after.Get(f.table)
		made := im.Find(wanted.Parent, schema.KindTable, wanted.Name)
		if !slices.Equal(im.Names(schema.IDs(im.Columns(made.ID))), x.after.Names(schema.IDs(x.after.Columns(f.table)))) {
			im.fail(errNotExtraction)
		}
	}
}

// renameCopiedColumns gives an extracted table's columns the names that the statements gave them.
func (im *importer) renameCopiedColumns(x *extraction, f tableCopy) {
	wanted := x.after.Get(f.table)
	child := im.Find(wanted.Parent, schema.KindTable, wanted.Name)
	if child == nil {
		im.fail(errNotExtraction)
	}
	for i, id := range f.from {
		if at := slices.Index(x.key, id); at >= 0 {
			id = im.PrimaryKey(child.ID).Key().Columns[at]
		}
		if column, target := im.Get(id), x.after.Get(f.to[i]); target == nil {
			im.fail(errNotExtraction)
		} else if column.Name != target.Name {
			im.do(ops.Renaming(column, target.Name))
		}
	}
}
