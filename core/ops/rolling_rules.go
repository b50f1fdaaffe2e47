package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

func refusesNull(c *schema.Catalog, t schema.Type) bool {
	domains := domainsOf(c, t)
	return slices.ContainsFunc(domains, NewTx(c, 0).mayRefuseNull) &&
		!slices.ContainsFunc(domains, func(domain *schema.Element) bool { return !domain.Column().Default.IsZero() })
}

// MustRelax reports whether a column that contract drops would stop the inserts of new clients, who leave it out.
// why is set where dropping its NOT NULL would not be enough.
func (b Between) MustRelax(column *schema.Element) (relax bool, why string) {
	def := column.Column()
	if def.Identity != "" || !def.Generated.IsZero() {
		return false, ""
	}
	isNull := def.Default.IsZero()
	if isNull && refusesNull(b.Catalog, def.Type) {
		return false, "its domain refuses the NULL that new clients leave in it"
	}
	for _, e := range b.Dependents(column.ID, schema.AnyIndexed|schema.KindCheck) {
		nullsEqual := e.NullsNotDistinct()
		isUnique := e.Key() != nil || e.Kind == schema.KindExclusion || e.Index() != nil && e.Index().Unique
		switch {
		case e.Kind == schema.KindCheck && (!isNull && len(ColumnsRead(b.Catalog, e.Parent, e.Check().Expr)) > 1 || isNull && mayRefuseNullRow(e.Check().Expr)),
			isNull && (nullsEqual || e.Kind == schema.KindPrimaryKey || b.Get(e.Parent).Table() != nil && b.Get(e.Parent).Table().ReplicaIndex == e.ID),
			!isNull && isUnique && !makesUniqueValues(def.Default):
			return false, b.Describe(e) + " could refuse the rows of new clients, who leave the column out; drop it ahead of this op"
		}
	}
	if reader := b.readerThatNeedsValue(column); isNull && reader != nil {
		return false, "until contract, " + b.Describe(reader) + " would read NULL in the rows of new clients, who leave the column out; change or drop it in an earlier release"
	}
	return isNull && def.NotNull, ""
}

// readerThatNeedsValue returns a policy or a computed NOT NULL column that reads a column or, if that has never been NULL, a trigger.
// There is none where a trigger gives the column its value.
func (b Between) readerThatNeedsValue(column *schema.Element) *schema.Element {
	var reader *schema.Element
	for _, e := range b.Children(column.Parent, schema.KindTrigger) {
		def := e.Trigger()
		switch {
		case def.Firing == "disabled":
		case def.Timing == "before" && slices.Contains(def.Events, "insert") && b.triggerUses(e, column.ID, isAssigned):
			return nil
		case column.Column().NotNull && (def.When.Mentions(column.ID) || b.triggerUses(e, column.ID, isNamed)):
			reader = e
		}
	}
	for _, e := range b.Dependents(column.ID, schema.KindPolicy|schema.KindColumn) {
		if e.Kind == schema.KindPolicy && b.Get(e.Parent).Table().RowSecurity || e.Kind == schema.KindColumn && e.Column().NotNull && e.Column().Generated.Mentions(column.ID) {
			return e
		}
	}
	return reader
}

func (b Between) triggerUses(trigger *schema.Element, column schema.ID, is useTest) bool {
	return slices.ContainsFunc(trigger.Uses(), func(id schema.ID) bool {
		return b.Get(id).Routine() != nil && usesInBody(b.Catalog, b.Get(id), column, is)
	})
}

// mayRefuseNullRow reports whether a check may be false where one of its columns is NULL.
func mayRefuseNullRow(expr schema.SQL) bool {
	return slices.ContainsFunc([]string{"null", "coalesce", "num_nulls", "num_nonnulls", "distinct", "case", "true", "false"},
		func(word string) bool { return pgsql.HasWord(expr.Text, word) })
}

// Relax lets some columns take NULLs until contract drops them.
func (b Between) Relax(columns []schema.ID) []Step {
	return b.steps(func(w *Script) {
		for _, id := range columns {
			step := w.step(w.Get(id), ddl.Housekeeping("", w.AlterColumn(w.Get(id), false)+" DROP NOT NULL"))
			step.Purpose = "let new clients leave out " + w.Path(id) + ", in which old clients then read NULL"
			step.Undo = w.collect(func(w *Script) { w.setNotNull(w.Get(id)) })[0].SQL
			w.dropNotNullOfPartitions(w.Get(id))
		}
	})
}

// Unrelax takes Relax back.
func (b Between) Unrelax(columns []schema.ID) (steps []Step) {
	for _, id := range columns {
		steps = append(steps, b.steps(func(w *Script) {
			if !w.provesNotNull(w.Get(id)) {
				w.setNotNull(w.Get(id))
				return
			}
			form := w.notNullOnline([]*schema.Element{w.Get(id)}, OnlineForm{})
			for _, step := range slices.Concat(form.Before, form.Swap) {
				w.steps = append(w.steps, &step)
			}
		})...)
		steps[len(steps)-1].CommitAfter = true
	}
	return steps
}

// EitherCheck adds a check that a row passes under an old rule or its replacement, so that the table is never without one.
func (b Between) EitherCheck(old, now *schema.Element) []Step {
	return b.steps(func(w *Script) {
		add := w.F("%v DROP CONSTRAINT IF EXISTS %v, ADD CONSTRAINT %[2]v CHECK ((%v) OR (%v)) NOT VALID", w.Alter(old.Parent), eitherName(old), old.Check().Expr, now.Check().Expr)
		step := w.step(old, ddl.Housekeeping("", add))
		step.Purpose, step.Undo = "hold rows to "+w.Describe(old)+" or to the one that replaces it", w.dropEither(old)
	})
}

// DropEitherCheck takes EitherCheck back.
func (b Between) DropEitherCheck(old *schema.Element) []Step {
	return b.steps(func(w *Script) { w.step(old, ddl.Housekeeping("", w.dropEither(old))) })
}

func (w *Script) dropEither(old *schema.Element) ddl.Text {
	return w.F("%v DROP CONSTRAINT IF EXISTS %v", w.Alter(old.Parent), eitherName(old))
}

func eitherName(old *schema.Element) string { return ReleasePrefix + "check_" + old.ID.String() }
