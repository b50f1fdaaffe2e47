package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// CopyColumn adds a column with the values of another.
type CopyColumn struct {
	On, ID schema.ID
	Name   string
}

func (*CopyColumn) About() About {
	return About{"CopyColumn", CategoryColumn, "Adds a plain column with another's values, type, default, NOT NULL, comment and grants. No trigger fires."}
}

func (*CopyColumn) Rolling() Rolling {
	return noRollingForm("the copy would miss what old clients write later; AddColumn and FillColumn do not")
}

func (o *CopyColumn) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the source")
	s.Mint("id", &o.ID)
	s.Name("name", &o.Name, "the copy's name")
}

func (o *CopyColumn) Run(tx *Tx) error {
	source := tx.Get(o.On)
	def := source.Column()
	if tx.Get(source.Parent).Kind != schema.KindTable {
		return tx.invalid(source, "is not a table's, so it has no values to copy")
	}
	for _, member := range tx.WithCopies(source)[1:] {
		// PostgreSQL would merge the two, and the copy would overwrite the child table's values.
		if own := tx.Child(member.Parent, schema.KindColumn, o.Name); own != nil {
			return violation(RuleUniqueName, own.ID, "%s already exists", tx.Describe(own))
		}
	}
	// Inserts would fail on a copy of a computed column that must have a value and has no default.
	computed := !def.Generated.IsZero() || tx.OwnedSequence(o.On) != nil
	if computed && slices.ContainsFunc(domainsOf(tx.Catalog, def.Type), tx.mayRefuseNull) {
		def = source.Clone().Column()
		def.Type = Underlying(tx.Catalog, def.Type)
	}
	defer tx.rewrites(source.Parent, new(pgsql.Composer).Column(o.On).SQL())()
	tx.write(func(w *Script) {
		w.stopAtMissingGrants([]*schema.Element{source})
		w.stopAtChangedColumns(asRecorded(source))
	})
	if err := tx.do(&AddColumn{Birth: Birth{source.Parent, o.ID, o.Name}, Def: schema.Column{Type: typeWithoutDomain(tx.Catalog, def.Type), Collation: def.Collation}}); err != nil {
		return err
	}
	for _, member := range tx.WithCopies(tx.Get(o.ID)) {
		tx.edit(member.ID, func(e *schema.Element) { e.Column().Type = def.Type })
	}
	copied := tx.Get(o.ID)
	tx.write(func(w *Script) {
		// Unlike an UPDATE, this fires no trigger and leaves no dead rows.
		step := w.step(copied, w.F("%v TYPE %v USING %v", w.AlterColumn(copied, false), w.ColumnType(def), source))
		step.Moves, step.Rewrites = true, true
		w.rows.Sets = append(w.rows.Sets, Assignment{Column: o.ID, Value: w.F("%v", source), Exact: true})
	})
	rest := Granting(o.ID, nil, source.Grants)
	if !def.Default.IsZero() && !computed {
		rest = append(rest, &SetDefault{On: o.ID, Expr: def.Default})
	}
	if def.NotNull && !computed {
		rest = append(rest, &AddNotNull{On: o.ID})
	}
	if source.Comment != "" {
		rest = append(rest, Commenting(copied, source.Comment))
	}
	return tx.withoutInverse(rest...)
}

func (tx *Tx) mayRefuseNull(domain *schema.Element) bool {
	return domain.Column().NotNull ||
		slices.ContainsFunc(tx.Children(domain.ID, schema.KindCheck), func(e *schema.Element) bool { return pgsql.HasWord(e.Check().Expr.Text, "null") })
}

// withoutInverse runs ops on something that the inverse drops anyway.
func (tx *Tx) withoutInverse(ops ...Op) error {
	if script := tx.script; script != nil {
		defer func(kept []Op) { script.inverse = kept }(script.inverse)
	}
	return tx.do(ops...)
}
