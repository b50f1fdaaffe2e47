package ops

import (
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// CreateVerbatim makes an object of a rare kind from the statement that creates it.
type CreateVerbatim struct {
	Birth
	Def schema.Verbatim
}

var verbatimClass = text.Pattern(`^[A-Z]+( [A-Z]+)*$`)

func (*CreateVerbatim) About() About {
	return About{"CreateVerbatim", CategoryRaw, "Makes an object of a kind that has no operator, such as an aggregate, rule or statistics, from its statement."}
}

func (*CreateVerbatim) Rolling() Rolling { return inExpand("") }

func (o *CreateVerbatim) Slots(s *Slots) {
	o.inSchema(s)
	s.Text("class", &o.Def.Class, "its word in DROP, such as AGGREGATE").required()
	s.SQL("identity", &o.Def.Identity, pgsql.Identity, nil, "what follows that word in DROP, such as public.median(numeric)").required()
	s.SQL("sql", &o.Def.Statement, pgsql.Statement, nil, "the statement that makes it").required()
	s.Elements("depends_on", &o.Def.Needs, schema.AnyKind, "what it needs beyond what the statement names").optional()
}

func (o *CreateVerbatim) Run(tx *Tx) error {
	e := o.element(schema.KindVerbatim, &o.Def)
	e.Verbatim().Class = strings.ToUpper(o.Def.Class)
	if !verbatimClass().MatchString(e.Verbatim().Class) {
		return tx.invalid(e, "needs SQL keywords for class=")
	}
	return tx.createAlone(e)
}
