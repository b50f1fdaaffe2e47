package ingest

import (
	"cmp"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// bind binds a clause of the statement; no text gives no SQL.
func (im *importer) bind(clause pgsql.Clause, on schema.ID, text string) schema.SQL {
	return im.bindTree(clause, on, text, nil)
}

// bindTree is bind for a clause whose tree is at hand.
func (im *importer) bindTree(clause pgsql.Clause, on schema.ID, text string, tree *syntax.Node) schema.SQL {
	return im.bindAt(pgsql.Site{Clause: clause, On: on}, text, tree)
}

func (im *importer) bindAt(site pgsql.Site, text string, tree *syntax.Node) schema.SQL {
	if text == "" {
		return schema.SQL{}
	}
	sql, err := im.binder().BindIn(im.Stmt, tree, site, text)
	im.check(err)
	return sql
}

func (im *importer) typeOf(n *syntax.TypeNameNode) schema.Type {
	t, err := im.binder().ParsedType(im.ts.TypeAt(n.Location))
	im.check(err)
	// A range's multirange type is no element, so only its text can say where it is.
	if name := constant(n.Names[0]); t.Element == 0 && len(n.Names) == 1 && strings.Contains(name, "multirange") && !typing.IsBuiltin(name) {
		if e, home := im.rangeOfMultirange([]string{name}); e != nil {
			return schema.Type{Text: pgsql.Ident(home) + "." + t.Text}
		}
	}
	return t
}

func (im *importer) collationOf(n *syntax.CollateClause) string {
	if n == nil {
		return ""
	}
	return im.binder().QualifyCollation(pgsql.CollationOf(syntax.Strings(n.Collname)))
}

// after returns the token that follows a relation's name.
func (im *importer) after(r *syntax.RangeVar) int { return im.ts.NameEnd(im.ts.Index(r.Location)) }

// rest returns the text from a token to the statement's end.
func (im *importer) rest(from int) string { return im.ts.Cut(from, im.ts.Len()) }

// insideAfter returns what the parentheses after some words hold, or "" if the words are not there.
func (im *importer) insideAfter(from int, words ...string) string {
	at := im.ts.Find(from, append(words, "(")...)
	if at < 0 {
		return ""
	}
	return im.ts.Inside(at)
}

// constant returns the text of a constant, or of a bare word where a constant may stand.
func constant(n *syntax.Node) string {
	switch {
	case n.GetTypeName() != nil:
		return strings.Join(syntax.Strings(n.GetTypeName().Names), ".")
	case n.GetList() != nil:
		return strings.Join(syntax.Strings(n.GetList().Items), ".")
	}
	return pgsql.ConstantText(n)
}

// option returns the option of a name, or nil.
func option(options []*syntax.Node, name string) *syntax.DefElem {
	for _, node := range options {
		if def := node.GetDefElem(); def.Defname == name {
			return def
		}
	}
	return nil
}

// optionsOf reads WITH (…) as PostgreSQL stores it.
func optionsOf(nodes []*syntax.Node) schema.Options {
	var options schema.Options
	for _, node := range nodes {
		def := node.GetDefElem()
		name, value := def.Defname, "true"
		if def.Defnamespace != "" {
			name = def.Defnamespace + "." + name
		}
		if def.Arg != nil {
			value = constant(def.Arg)
		}
		if name != "oids" {
			options = options.With(schema.Option{Name: name, Value: value})
		}
	}
	return options
}

// heapStorage is the storage of a table or materialized view, with the session's defaults.
func (im *importer) heapStorage(method string, options []*syntax.Node, tablespace string) schema.Storage {
	return im.storage(unless(cmp.Or(method, im.method), "heap"), options, tablespace)
}

func (im *importer) storage(method string, options []*syntax.Node, tablespace string) schema.Storage {
	return schema.Storage{Method: method, Options: optionsOf(options), Tablespace: unless(cmp.Or(tablespace, im.tablespace), "pg_default")}
}

func (im *importer) integer(n *syntax.Node) int64 {
	value, err := strconv.ParseInt(constant(n), 0, 64)
	if err != nil {
		im.invalid("%s is not a whole number of 64 bits", constant(n))
	}
	return value
}

// roleOf returns a role's name, and "" for whoever runs the script.
func (im *importer) roleOf(n *syntax.RoleSpec) string {
	switch n.Roletype {
	case syntax.ROLESPEC_CSTRING:
		im.presumed.Roles = append(im.presumed.Roles, n.Rolename)
		return n.Rolename
	case syntax.ROLESPEC_PUBLIC:
		return schema.Public
	}
	return im.role
}

// rolesOf is roleOf for grantees, among whom whoever runs the script is current_user.
func (im *importer) rolesOf(nodes []*syntax.Node) []string {
	var roles []string
	for _, node := range nodes {
		roles = append(roles, cmp.Or(im.roleOf(node.GetRoleSpec()), "current_user"))
	}
	return roles
}
