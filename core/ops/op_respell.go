package ops

import (
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Respell records the form that PostgreSQL has given a check or an index by itself.
type Respell struct {
	On         schema.ID
	Keys, Expr schema.SQL
}

func (*Respell) About() About {
	return About{"Respell", CategoryConstraint, "Records that a check or an index keeps the types that its operands had before a CastColumn or a new overload, or has other words for the same keys. Made by import; it has no SQL, because PostgreSQL does this by itself."}
}

func (*Respell) Rolling() Rolling { return inExpand("") }

func (o *Respell) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindCheck|schema.KindIndex|schema.KindExclusion, "the check or index")
	s.SQL("columns", &o.Keys, pgsql.IndexKeys, &o.On, "an index's keys").internal()
	s.SQL("expr", &o.Expr, pgsql.RowExpr, &o.On, "the condition").internal()
}

func (o *Respell) Run(tx *Tx) error {
	old := tx.Get(o.On)
	respelled := old.Clone()
	switch check, index := respelled.Check(), respelled.Index(); {
	case check != nil && !o.Expr.IsZero():
		tx.inverse(&Respell{On: o.On, Expr: check.Expr})
		check.Expr = o.Expr
	case index != nil && !o.Keys.IsZero() && o.Expr.IsZero() == index.Where.IsZero():
		tx.inverse(&Respell{o.On, index.Keys, index.Where})
		index.Keys, index.Where = o.Keys, o.Expr
	default:
		return tx.invalid(old, "needs each of its expressions again")
	}
	for _, member := range tx.WithCopies(old) {
		now := tx.CopiedTo(respelled, member.Parent)
		tx.edit(member.ID, func(e *schema.Element) {
			if check := e.Check(); check != nil {
				check.Expr = now.Check().Expr
			} else if index := e.Index(); index != nil {
				index.Keys, index.Where = now.Index().Keys, now.Index().Where
			}
		})
	}
	return nil
}
