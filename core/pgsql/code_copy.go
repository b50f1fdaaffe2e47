package pgsql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// copyStatement binds a COPY. Its header and some of its options hold the names of its columns.
func (b *binding) copyStatement(n *pg.CopyStmt) (bound result, whole bool) {
	header, lists := "false", []*pg.DefElem(nil)
	for _, node := range n.Options {
		if option := node.GetDefElem(); option.Defname == "header" {
			header = headerValue(option.Arg)
		} else if option.Arg.GetList() != nil {
			lists = append(lists, option)
		}
	}
	writesHeader := !n.IsFrom && header != "false"
	if n.Query != nil {
		if writesHeader || lists != nil {
			b.code.consumer = shown
		}
		return b.codeStatement(n.Query)
	}
	t, table := b.relation(n.Relation, false)
	if table.relation == 0 {
		return result{term: t}, true
	}
	t = newTerm("copy", t, b.ownColumns(table.relation, n.Attlist, b.Until(0, "(")+1))
	for _, option := range lists {
		t.args = append(t.args, b.optionColumns(table.relation, option))
	}
	listed := syntax.Strings(n.Attlist)
	for _, column := range b.Catalog.Columns(table.relation) {
		switch use := (Use{ID: column.ID, At: b.code.at}); {
		case len(listed) > 0 && !slices.Contains(listed, column.Name):
		case writesHeader:
			b.code.shown, b.code.starred = append(b.code.shown, column.Name), append(b.code.starred, use)
		case header == "match":
			b.code.reader.keys = append(b.code.reader.keys, use)
		}
	}
	if writesHeader && len(listed) == 0 {
		b.code.expanded = append(b.code.expanded, table.relation)
	}
	return result{term: t}, n.WhereClause == nil
}

// headerValue reads the argument of HEADER as "true", "false" or "match".
func headerValue(arg *pg.Node) string {
	word := strings.ToLower(arg.GetString_().GetSval())
	switch {
	case word == "match":
		return word
	case word == "false", word == "off", arg.GetInteger() != nil && arg.GetInteger().Ival == 0:
		return "false"
	}
	return "true"
}

// optionColumns binds the columns of FORCE_QUOTE (a, b) and the like, or of the older FORCE QUOTE a, b.
func (b *binding) optionColumns(table schema.ID, option *pg.DefElem) *term {
	// The older spelling has a word for each part of the option's name, and the newer one a parenthesis.
	first := b.token(option.Location) + 2
	if b.Match(first-2, "force", "not") {
		first++
	}
	if slices.ContainsFunc(b.List[first:first+2*len(option.Arg.GetList().Items)-1], func(t syntax.Token) bool { return t.Kind == syntax.StringToken }) {
		return nil // it is noted with the other strings
	}
	return b.ownColumns(table, option.Arg.GetList().Items, first)
}

// vacuum binds a VACUUM or an ANALYZE.
func (b *binding) vacuum(n *pg.VacuumStmt) result {
	t := newTerm("vacuum")
	for _, node := range n.Rels {
		target := node.GetVacuumRelation()
		if b.localTable(namesOf(target.Relation)) != nil {
			for _, name := range syntax.Strings(target.VaCols) {
				b.unbound(0, name)
			}
			continue
		}
		at := b.token(target.Relation.Location)
		if table := b.objectAt(at, schema.AnyRelation); table != nil {
			t.args = append(t.args, table, b.ownColumns(table.id, target.VaCols, b.NameEnd(at)+1))
		}
	}
	return result{term: t}
}
