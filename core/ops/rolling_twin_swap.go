package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// swapTwins writes the steps of some casts in contract. Import skips them, and reads the plain casts in their place.
func (w *Script) swapTwins(casts []CastColumn, columns []*schema.Element, writePlain func(w *Script)) {
	first := len(w.steps)
	for i, o := range casts {
		o.swapTwin(w, columns[i])
	}
	for _, step := range w.steps[first:] {
		if !strings.HasPrefix(string(step.SQL), "DO "+ddl.HousekeepingMark) {
			step.SQL = ddl.Housekeeping("", step.SQL)
		}
	}
	var remade ddl.Request
	for i, o := range casts {
		for _, e := range expressionsTypedBy(w.Catalog, columns[i], o.Type) {
			if !slices.Contains(remade.Elements, e) {
				remade.Elements = append(remade.Elements, e)
			}
		}
	}
	units := w.Plan(remade)
	var plain []ddl.Text
	for _, unit := range slices.Backward(units) {
		plain = append(plain, unit.Drop...)
	}
	for _, step := range w.collect(writePlain) {
		if !strings.HasPrefix(string(step.SQL), "DO ") {
			plain = append(plain, step.SQL)
		}
	}
	for _, unit := range units {
		plain = append(plain, unit.Create...)
	}
	w.step(nil, ddl.StandsFor(plain))
}

// swapTwin has the twin take the place of the column.
func (o *CastColumn) swapTwin(w *Script, column *schema.Element) {
	t, def := twinned{*o, column, Twin(column, *o)}, column.Column()
	w.stopAtUnrecorded([]exposure{{element: column}})
	saved := w.savePrivileges([]succession{{from: column, to: column.ID}})
	step := w.step(column, w.F("%v DROP COLUMN %v", w.Alter(column.Parent), column), w.F("%v RENAME COLUMN %v TO %v", w.Alter(column.Parent), t.twin, column))
	step.Frees, step.Purpose = []schema.ID{column.ID}, "exchange the column for the one that holds its new values"
	if o.computes(w, column) {
		step.Loses = "whatever of " + w.PathOf(column) + " the expression does not keep"
	}
	w.step(column, w.AlterColumn(column, false)+" DROP DEFAULT")
	if !def.Default.IsZero() && def.Type.SameBase(o.Type) {
		w.step(column, w.SetDefault(column, false))
	}
	if def.NotNull {
		set := w.setNotNull(column)
		set.Scans, set.Imposes = !w.provesNotNull(t.twin), ""
	}
	w.step(column, w.F("%v DROP CONSTRAINT IF EXISTS %v", w.Alter(column.Parent), t.notNullProof(w)))
	for _, e := range twinDependents(w.Catalog, column.ID) {
		w.adoptTwinOf(e)
	}
	// An index keeps the names that its columns had when it was built.
	w.step(column, ddl.Housekeeping("built regclass;", w.F(`
    FOR built IN SELECT indexrelid FROM pg_index JOIN pg_attribute ON attrelid = indexrelid WHERE indrelid = %[1]v AND attname = %[2]v
        AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = indexrelid AND attname = %[3]v)
    LOOP EXECUTE format('ALTER TABLE %%s RENAME COLUMN %%I TO %%I', built, %[2]v, %[3]v); END LOOP`,
		w.regclass(column.Parent), ddl.Literal(t.twin.Name), ddl.Literal(column.Name))))
	if column.Comment != "" {
		w.step(column, w.Comment(column))
	}
	w.step(column, w.SetOptions(column, def.Settings.Without("storage", "compression"), nil)...)
	w.restorePrivileges(saved)
}

// adoptTwinOf gives the index or check that expand has built the name of the one that went with the old column.
// One that covers two twins is adopted with the first.
func (w *Script) adoptTwinOf(e *schema.Element) {
	steps := w.collect(func(w *Script) {
		if e.Kind == schema.KindCheck {
			w.step(e, w.F("%v RENAME CONSTRAINT %v TO %v", w.Alter(e.Parent), TwinName(e), e))
		} else {
			w.step(e, w.F("ALTER INDEX %v RENAME TO %v", w.Qualified(renamed(e, TwinName(e))), e.Name))
		}
		if e.Key() != nil {
			w.step(e, w.keyOnIndex(e, e.Name))
		}
		w.step(e, w.If(e.Comment != "", "%v", w.Comment(e)))
		if e.Key() != nil && e.Key().IndexComment != "" {
			w.step(e, w.IndexComment(e))
		}
	})
	exists := w.F("to_regclass(%v) IS NOT NULL", ddl.Literal(string(w.Qualified(renamed(e, TwinName(e))))))
	if e.Kind == schema.KindCheck {
		exists = w.F("EXISTS (SELECT FROM pg_constraint WHERE conrelid = %v AND conname = %v)", w.regclass(e.Parent), ddl.Literal(TwinName(e)))
	}
	w.step(e, ddl.Housekeeping("", w.F("\n    IF %v THEN%v\n    END IF", exists, inBlock(2, steps))))
}

// TwinPrefix begins the name of each twin.
const TwinPrefix = schema.WorkingPrefix + "twin_"

// TwinName is that of the twin of a column, an index or a check. It does not depend on the element's own name, which contract may change before the cast.
func TwinName(e *schema.Element) string { return TwinPrefix + e.ID.String() }
