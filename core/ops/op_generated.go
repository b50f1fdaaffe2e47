package ops

import (
	"cmp"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// DropGeneratedExpression makes a stored generated column a plain one.
type DropGeneratedExpression struct{ On schema.ID }

func (*DropGeneratedExpression) About() About {
	return About{"DropGeneratedExpression", CategoryColumn, "Makes a stored generated column a plain one. Its values stay."}
}

func (*DropGeneratedExpression) Rolling() Rolling {
	return noRollingForm("old clients expect the column to be computed, and new ones write it")
}

func (o *DropGeneratedExpression) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the column")
}

func (o *DropGeneratedExpression) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if e.Column().Generated.IsZero() || e.Column().Virtual {
		return tx.invalid(e, "is not a stored generated column")
	}
	if err := tx.notInherited(e); err != nil {
		return err
	}
	tx.restoresOwnExpressions(e)
	for _, member := range tx.WithCopies(e) {
		tx.edit(member.ID, func(e *schema.Element) { e.Column().Generated = schema.SQL{} })
	}
	tx.write(func(w *Script) { w.step(e, w.AlterColumn(e, false)+" DROP EXPRESSION") })
	tx.inverse(&SetGeneratedExpression{o.On, e.Column().Generated})
	return nil
}

// SetGeneratedExpression gives a column the expression that computes it.
type SetGeneratedExpression struct {
	On   schema.ID
	Expr schema.SQL
}

func (*SetGeneratedExpression) About() About {
	return About{"SetGeneratedExpression", CategoryColumn, "Recomputes a column from an expression. For a plain column, and before PostgreSQL 17, it is dropped and added again, and so comes last."}
}

func (*SetGeneratedExpression) Rolling() Rolling {
	return Rolling{Stage: Finishing, Slow: true, Note: "Both versions read the old values until then."}
}

func (o *SetGeneratedExpression) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the column")
	s.SQL("expr", &o.Expr, pgsql.RowExpr, &o.On, "the expression").required()
}

func (o *SetGeneratedExpression) Run(tx *Tx) error {
	e := tx.Get(o.On)
	old := e.Column()
	inherited := tx.notInherited(e)
	if inherited != nil && !old.Generated.IsZero() {
		inherited = tx.needsEngine(true, 17, "another expression for an inherited column")
	}
	if err := cmp.Or(tx.notOfView(e), inherited); err != nil {
		return err
	}
	if old.Identity != "" || !old.Default.IsZero() || o.Expr.Mentions(o.On) {
		return tx.invalid(e, "cannot be generated while it has a default or an identity, or from itself")
	}
	if err := tx.checkGenerated(e, o.Expr); err != nil {
		return err
	}
	tx.restoresOwnExpressions(e)
	defer tx.rewrites(e.Parent)()
	computed := e.Clone()
	computed.Column().Generated = o.Expr
	for _, member := range tx.WithCopies(e) {
		expr := tx.CopiedTo(computed, member.Parent).Column().Generated
		tx.edit(member.ID, func(e *schema.Element) { e.Column().Generated = expr })
	}
	if old.Generated.IsZero() {
		tx.inverse(&DropGeneratedExpression{o.On})
	} else {
		tx.inverse(&SetGeneratedExpression{o.On, old.Generated})
		if tx.Engine >= 17 {
			tx.write(func(w *Script) {
				w.step(e, w.F("%v SET EXPRESSION AS (%v)", w.AlterColumn(e, false), o.Expr)).Rewrites = !old.Virtual
			})
			return nil
		}
	}
	var overwritten schema.ID
	if old.Generated.IsZero() {
		overwritten = o.On
	}
	return tx.rebuildingIn(rebuildSet{subject: overwritten, redefined: tx.Get(o.On)}, []*schema.Element{tx.Get(o.On)}, func() error {
		tx.write(func(w *Script) {
			if old.Generated.IsZero() {
				w.steps[len(w.steps)-1].Loses = "every stored value of " + w.PathOf(e)
			}
		})
		return nil
	})
}

// restoresOwnExpressions ends the inverse with the ops that give child tables their own generation expressions back.
func (tx *Tx) restoresOwnExpressions(e *schema.Element) {
	tx.write(func(w *Script) {
		var back []Op
		for _, copied := range tx.WithCopies(e)[1:] {
			if w.HasOwnExpression(copied) {
				back = append(back, &SetGeneratedExpression{copied.ID, copied.Column().Generated})
			}
		}
		tx.inverse(back...)
	})
}

// checkGenerated refuses an expression that would have one generated column read another, or be a partition key.
func (tx *Tx) checkGenerated(e *schema.Element, expr schema.SQL) error {
	if expr.IsZero() {
		return nil
	}
	others := tx.Dependents(e.ID, schema.KindColumn)
	for _, ref := range expr.Refs {
		others = append(others, tx.Get(ref.Target))
	}
	for _, other := range others {
		if other != nil && other.Kind == schema.KindColumn && !other.Column().Generated.IsZero() {
			return tx.invalid(e, "and %s cannot both be generated while one reads the other", tx.Describe(other))
		}
	}
	if table := tx.Get(e.Parent).Table(); table == nil || table.PartitionBy.Mentions(e.ID) {
		return tx.invalid(e, "cannot be generated: it is part of a partition key, or of no table")
	}
	return nil
}
