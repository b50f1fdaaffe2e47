package ingest

import (
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (im *importer) createEnum(n *syntax.CreateEnumStmt) {
	im.create(&ops.CreateType{Birth: im.newName(syntax.Strings(n.TypeName)), Values: syntax.Strings(n.Vals)})
}

// typeNamed returns the type that a statement changes; nil only if it may be missing.
func (im *importer) typeNamed(names []string, kinds schema.Kind, missingOK bool) *schema.Element {
	e := im.search(names, kinds, func(e *schema.Element) bool { return e.Kind != schema.KindVerbatim || e.Verbatim().Class == "TYPE" })
	if e == nil && !missingOK {
		im.missing(kinds, names)
	}
	return e
}

func (im *importer) alterEnum(n *syntax.AlterEnumStmt) {
	enum := im.typeNamed(syntax.Strings(n.TypeName), schema.KindEnum, false).ID
	value := func(name string) *schema.Element { return im.child(enum, schema.KindEnumValue, name, false) }
	if im.ts.Find(0, "rename", "value") >= 0 {
		im.do(ops.Renaming(value(n.OldVal), n.NewVal))
		return
	}
	if n.SkipIfNewValExists && im.Child(enum, schema.KindEnumValue, n.NewVal) != nil {
		return
	}
	op := &ops.AddEnumValue{Birth: ops.Birth{In: enum, Name: n.NewVal}}
	switch place := im.ts.Get(im.ts.Len() - 2); {
	case place.Is("after"):
		op.After = value(n.NewValNeighbor).ID
	case place.Is("before"):
		op.Before = value(n.NewValNeighbor).ID
	}
	im.do(op)
}

func (im *importer) createDomain(n *syntax.CreateDomainStmt) {
	op := &ops.CreateDomain{Birth: im.newName(syntax.Strings(n.Domainname))}
	op.Def = schema.Column{Type: im.typeOf(n.TypeName), Collation: im.collationOf(n.CollClause)}
	// A domain copies its base type's default, and does not follow later changes to it. A dump writes it out.
	if !im.fromDump {
		op.Def.Default = im.BaseDefault(op.Def.Type)
	}
	var checks []constraint
	for i, node := range n.Constraints {
		switch c := node.GetConstraint(); c.Contype {
		case syntax.CONSTR_NOTNULL:
			op.Def.NotNull = true
			if im.author.Engine >= 17 {
				op.Def.NotNullName = unless(c.Conname, schema.ObjectName(op.Name, "", "not_null"))
			}
		case syntax.CONSTR_DEFAULT:
			op.Def.Default = im.defaultOf(op.Def.Type, c.RawExpr, im.defaultText(n.Constraints, i, n.CollClause))
		case syntax.CONSTR_CHECK:
			checks = append(checks, constraint{Constraint: c})
		}
	}
	im.addConstraints(im.create(op).ID, checks, syntax.CONSTR_CHECK)
}

func (im *importer) alterDomain(n *syntax.AlterDomainStmt) {
	domain := im.typeNamed(syntax.Strings(n.TypeName), schema.KindDomain, false)
	switch c := n.Def.GetConstraint(); {
	case n.Subtype == "T":
		im.setDefault(domain, n.Def, im.rest(im.ts.Find(0, "set", "default")+2), false)
	case im.Uses(syntax.DomainNotNull):
		im.do(&ops.AddNotNull{On: domain.ID, Name: unless(c.Conname, schema.ObjectName(domain.Name, "", "not_null"))})
	case n.Subtype == "N", n.Subtype == "O":
		im.setNotNull(domain, n.Subtype == "O")
	case n.Subtype == "X" && im.notNullNamed(domain, n.Name) != nil:
		im.setNotNull(domain, false)
	case n.Subtype == "C":
		im.addConstraint(domain.ID, constraint{Constraint: c, altering: true})
	case n.Subtype == "V":
		im.do(&ops.ValidateConstraint{On: im.child(domain.ID, schema.KindCheck, n.Name, false).ID})
	default:
		if e := im.child(domain.ID, schema.KindCheck, n.Name, n.MissingOk); e != nil {
			im.drop([]*schema.Element{e}, n.Behavior)
		}
	}
}

func (im *importer) createComposite(n *syntax.CompositeTypeStmt) {
	e := im.create(&ops.CreateCompositeType{Birth: im.newName(namesOf(n.Typevar))})
	for _, def := range n.Coldeflist {
		im.defineColumn(e.ID, def.GetColumnDef(), 0)
	}
}

func (im *importer) createRange(n *syntax.CreateRangeStmt) {
	op := &ops.CreateRangeType{Birth: im.newName(syntax.Strings(n.TypeName))}
	var others []string
	for _, node := range n.Params {
		def := node.GetDefElem()
		start := im.ts.Index(def.Location)
		if def.Defname == "subtype" && def.Arg.GetTypeName() != nil {
			op.Def.Subtype = im.typeOf(def.Arg.GetTypeName())
		} else {
			others = append(others, im.ts.Cut(start, im.ts.Until(start, ",")))
		}
	}
	op.Def.Options = im.bind(pgsql.RangeOptions, 0, strings.Join(others, ", "))
	im.create(op)
}
