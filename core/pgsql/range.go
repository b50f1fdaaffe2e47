package pgsql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// rangeOptions binds the options of a range type, in the order of their names.
func (b *binding) rangeOptions(options []*pg.Node) *term {
	t := newTerm(looseOp)
	for _, n := range options {
		option, at := newTerm("option"), b.token(n.GetDefElem().Location)+2
		switch name := n.GetDefElem().Defname; name {
		case "collation":
			option.id, option.detail = b.collation(at)
		case "subtype_opclass":
			option.id, option.detail = b.verbatimName(at, "OPERATOR CLASS")
			b.unsure = true
		case "multirange_type_name":
			// pg_dump writes the name that PostgreSQL makes up, too.
			b.referToSchema(at)
			if strings.Contains(last(b.Names(at)), "multirange") {
				continue
			}
			option.detail = last(b.Names(at))
		default:
			if routine := b.routineAt(at); routine != nil {
				b.refer(nameRef, at, b.NameEnd(at), routine.ID)
				option.id = routine.ID
			} else {
				option.detail = b.foreignName(b.Names(at))
			}
		}
		t.args = append(t.args, option.with(n.GetDefElem().Defname+" "+option.detail))
	}
	slices.SortFunc(t.args, func(x, y *term) int { return strings.Compare(x.detail, y.detail) })
	return t
}
