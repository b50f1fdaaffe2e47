package pgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// triggerCall binds a trigger's function, which declares no parameters and gets every argument as a string.
func (b *binding) triggerCall(n *pg.CreateTrigStmt) *term { return b.triggerCallAt(n, 0) }

func (b *binding) triggerCallAt(n *pg.CreateTrigStmt, token int) *term {
	names, t := syntax.Strings(n.Funcname), newTerm("trigger")
	for _, arg := range syntax.Strings(n.Args) {
		t.args = append(t.args, newTerm("argument").with(arg))
	}
	own := b.findAll(names, schema.KindFunction)
	if at := slices.IndexFunc(own, func(e *schema.Element) bool { return e.Routine().HasSignature(nil) }); at >= 0 {
		t.id = own[at].ID
		b.refer(nameRef, token, b.NameEnd(token), t.id)
		return t
	}
	if len(b.overloads(names)) == len(own) && !b.mayExist(names) {
		b.fail(b.missing("function", names))
	}
	b.referToSchema(token)
	return t.with(b.foreignName(names))
}
