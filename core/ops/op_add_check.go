package ops

import (
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// AddCheck adds a check to a table or a domain.
type AddCheck struct {
	Birth
	Def schema.Check
}

func (*AddCheck) About() About {
	return About{"AddCheck", CategoryConstraint, "Adds a check to a table or a domain. It follows renames of the columns that it reads."}
}

func (*AddCheck) Rolling() Rolling {
	return inContract("Until then, a row must pass either this check or the one that it replaces.")
}

func (o *AddCheck) Slots(s *Slots) {
	o.inside(s, schema.KindTable|schema.KindDomain).optional()
	s.SQL("expr", &o.Def.Expr, pgsql.RowExpr, &o.In, "the condition").required()
	s.Flag("no_inherit", &o.Def.NoInherit, "it does not hold for tables that inherit from this one")
	s.Validity(&o.Def.Validity)
}

func (o *AddCheck) Run(tx *Tx) error {
	if table := tx.Get(o.In); o.Def.NoInherit && !takesNoInherit(table) {
		return tx.invalid(table, "is a domain or is partitioned, so its checks are always inherited")
	} else if o.Def.NotEnforced && table.Kind == schema.KindDomain {
		return tx.invalid(table, "always enforces its checks")
	}
	if err := tx.needsEngine(o.Def.NotEnforced, 18, "NOT ENFORCED"); err != nil {
		return err
	}
	return tx.addToTable(o.element(schema.KindCheck, &o.Def), &o.Name, false)
}

func takesNoInherit(parent *schema.Element) bool {
	return parent.Kind == schema.KindTable && !parent.IsPartitioned()
}
