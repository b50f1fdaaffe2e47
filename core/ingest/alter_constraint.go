package ingest

import (
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// schedule queues a constraint for the pass that adds its kind.
func (a *alteration) schedule(c constraint) {
	c.only, c.altering = a.only, true
	pass := passIndex
	switch {
	case c.Indexname != "":
		pass = passUsingIndex
	case c.Contype == syntax.CONSTR_NOTNULL:
		pass = passNotNull
	case c.Contype == syntax.CONSTR_CHECK || c.Contype == syntax.CONSTR_FOREIGN:
		pass = passOtherConstraint
	}
	a.queue[pass] = append(a.queue[pass], func() { a.addConstraint(a.table, c) })
}

func (a *alteration) constraintCommand(c command) bool {
	switch c.Subtype {
	case syntax.AT_AddConstraint:
		a.schedule(constraint{Constraint: c.Def.GetConstraint()})
	case syntax.AT_DropConstraint:
		if a.takeUnvalidated(a.table, c.Name) != nil {
			break
		}
		if column := a.notNullNamed(a.Get(a.table), c.Name); column != nil {
			a.do(&ops.DropNotNull{On: column.ID})
			break
		}
		if e := a.constraintNamed(a.table, c.Name, c.MissingOk); e != nil {
			if a.only && e.Kind == schema.KindCheck && len(a.Copies(e)) > 0 {
				a.needsObserve("ALTER TABLE ONLY leaves a dropped check in the tables that inherit it")
			}
			a.drop([]*schema.Element{e}, c.Behavior)
		}
	case syntax.AT_ValidateConstraint:
		if op := a.takeUnvalidated(a.table, c.Name); op != nil {
			a.do(op)
			break
		}
		if a.notNullNamed(a.Get(a.table), c.Name) != nil {
			break
		}
		e := a.constraintNamed(a.table, c.Name, false)
		if e.Kind == schema.KindVerbatim {
			a.amendWith(e, a.alone(c))
		} else if e.Validity() == nil || e.Validity().NotValid {
			a.do(&ops.ValidateConstraint{On: e.ID})
		}
	case syntax.AT_AlterConstraint:
		a.alterConstraint(c)
	default:
		return false
	}
	return true
}

func (a *alteration) alterConstraint(c command) {
	n := constraint{Constraint: c.Def.GetConstraint()}
	if inherits := a.Has(n.Constraint, syntax.Inherit); inherits || a.Has(n.Constraint, syntax.NoInherit) {
		column := a.notNullNamed(a.Get(a.table), n.Conname)
		if column == nil {
			a.invalid("%s is not a NOT NULL constraint of %s", n.Conname, a.Path(a.table))
		}
		if inherits == column.HasAnnotation(schema.NotNullNoInherit) {
			a.do(&ops.SetNotNullInherit{On: column.ID, Inherit: inherits})
		}
		return
	}
	have := a.constraintNamed(a.table, n.Conname, false)
	if have.Kind == schema.KindVerbatim {
		a.amendWith(have, a.alone(c))
		return
	} else if have.Kind != schema.KindForeignKey {
		a.invalid("%s is not a foreign key", a.Describe(have))
	}
	want := have.Clone()
	off, on := a.Has(n.Constraint, syntax.NotEnforced), a.Has(n.Constraint, syntax.Enforced)
	if off || on {
		*want.Validity() = schema.Validity{NotEnforced: off}
	}
	if !off && !on || a.ts.Until(c.from, "deferrable", "initially") < c.to {
		*want.Deferral() = n.deferral()
	}
	a.do(ops.ChangingFlags(have, want)...)
}
