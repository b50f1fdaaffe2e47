package ops

import (
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// brokenRule finds the rows of a table that an earlier schema has no place for.
type brokenRule struct {
	table schema.ID
	rule  string
	// where may use window functions.
	where ddl.Text
}

// StopAtRowsOutside returns a step that names the rows which the schema at a release's start could not hold, and stops if there is one.
// relaxed are as in Relax. With newTables, any row of a table that the start lacks is such a row.
func (b Between) StopAtRowsOutside(start *schema.Catalog, relaxed []schema.ID, newTables bool) []Step {
	return b.steps(func(w *Script) {
		var rules []brokenRule
		for e := range start.Tree(0) {
			if now := w.Get(e.ID); now != e || slices.Contains(relaxed, e.ID) {
				rules = append(rules, w.loosened(start, e, now, slices.Contains(relaxed, e.ID))...)
			}
		}
		for e := range w.Tree(0) {
			switch {
			case tookFromDefault(start, e):
				rules = append(rules, brokenRule{e.ID, "the old version has it outside " + w.Path(e.Table().PartitionOf), "true"})
			case start.Get(e.ID) != nil:
			case e.Kind == schema.KindTable && newTables && !e.Table().ReferenceData && !e.IsPartitioned():
				rules = append(rules, brokenRule{e.ID, "the old version has no such table", "true"})
			case e.Kind == schema.KindEnumValue:
				for _, column := range storedAs(start, e.Parent) {
					form := ddl.Text("%v::text = %v")
					if column.Column().Type.IsArray() {
						form = "%[2]v = ANY (%[1]v::text[])"
					}
					rules = append(rules, brokenRule{column.Parent, "the old version has no " + w.Describe(e), w.F(string(form), column.ID, e)})
				}
			}
		}
		if len(rules) == 0 {
			return
		}
		step := w.step(nil, ddl.Housekeeping("_broken text;", ddl.Join(rules, "", w.noteBroken)+`
    IF _broken IS NOT NULL THEN
        RAISE EXCEPTION USING MESSAGE = 'the release cannot be given up without losing rows:' || _broken,
            HINT = 'Nothing has changed. Repair, move or delete those rows, and run this again.';
    END IF`))
		step.Purpose, step.OnlyForRows, step.CommitAfter = "stop at rows that the old version's schema could not hold", true, true
	})
}

// tookFromDefault reports whether a table has been attached beside a default partition. It then holds rows that old clients
// wrote to the parent and expect there, and nothing tells those from the ones that it had before.
func tookFromDefault(start *schema.Catalog, e *schema.Element) bool {
	was := start.Get(e.ID)
	return was != nil && e.Kind == schema.KindTable && was.Table().PartitionOf != e.Table().PartitionOf && start.DefaultPartition(e.Table().PartitionOf) != nil
}

const keysShown = 10

func (w *Script) noteBroken(r brokenRule) ddl.Text {
	key := ddl.Text("ctid")
	if columns := rowKey(w.Catalog, r.table); columns != nil {
		key = w.F("%v", columns)
	}
	return w.F(`
    _broken := nullif(concat(_broken, (SELECT format(E'\n%%s: %%s: %%s of its rows, such as (%%s) = %%s', %v, %v, max(_count), %v, string_agg(_key, ', '))
        FROM (SELECT _key, count(*) OVER () AS _count FROM (SELECT ROW(%v)::text AS _key, %v AS _breaks FROM %v) _all WHERE _breaks LIMIT %v) _some
        HAVING count(*) > 0)), '');`,
		ddl.Literal(w.Path(r.table)), ddl.Literal(r.rule), ddl.Literal(string(key)), key, r.where, r.table, keysShown)
}

// storedAs lists the tables' columns that are of a type, or of an array of it.
func storedAs(c *schema.Catalog, t schema.ID) []*schema.Element {
	return slices.DeleteFunc(c.Dependents(t, schema.KindColumn), func(e *schema.Element) bool {
		return c.Get(e.Parent).Kind != schema.KindTable || e.Column().Type.Element != t || e.Inherited
	})
}

// loosened returns the rules that an element had at the start and has no longer. now is nil if it is gone.
func (w *Script) loosened(start *schema.Catalog, e, now *schema.Element, isRelaxed bool) (rules []brokenRule) {
	parent, what := start.Get(e.Parent), start.Describe(e)
	isGone := now == nil || now.Validity() != nil && *now.Validity() != *e.Validity()
	switch {
	case e.Inherited, e.AttachedTo != 0, parent == nil || w.Get(parent.ID) == nil:
	case e.Kind == schema.KindDomain && now != nil && e.Column().NotNull && !now.Column().NotNull:
		for _, column := range storedAs(start, e.ID) {
			rules = append(rules, brokenRule{column.Parent, what + " is NOT NULL", w.F("num_nulls(%v) = 1", column.ID)})
		}
	case e.Kind == schema.KindColumn && now != nil && parent.Kind == schema.KindTable:
		if e.Column().NotNull && (isRelaxed || !now.Column().NotNull) {
			rules = append(rules, brokenRule{e.Parent, what + " is NOT NULL", w.F("num_nulls(%v) = 1", e.ID)})
		}
		if from, to := e.Column().Type, now.Column().Type; !from.Same(to) {
			rules = append(rules, brokenRule{e.Parent, what + " is " + string(w.F("%v", from)), w.outgrows(e, to)})
		}
	case !isGone, e.Validity() != nil && *e.Validity() != schema.Validity{}:
	case e.Kind == schema.KindCheck && parent.Kind == schema.KindDomain:
		for _, column := range storedAs(start, parent.ID) {
			if !column.Column().Type.IsArray() {
				rules = append(rules, brokenRule{column.Parent, what, w.F("(SELECT (%v) IS FALSE FROM (SELECT %v AS value) _domain)", e.Check().Expr, column.ID)})
			}
		}
	case e.Kind == schema.KindCheck:
		rules = append(rules, brokenRule{e.Parent, what, w.F("(%v) IS FALSE", e.Check().Expr)})
	case e.Kind == schema.KindForeignKey:
		fk := e.ForeignKey()
		own := ddl.List(fk.Columns, func(id schema.ID) ddl.Text { return w.F("%v.%v", e.Parent, id) })
		rules = append(rules, brokenRule{e.Parent, what, w.F("num_nulls(%v) = 0 AND NOT EXISTS (SELECT FROM %v _referenced WHERE (%v) = (%[1]v))", own, fk.Table,
			ddl.List(fk.References, func(id schema.ID) ddl.Text { return w.F("_referenced.%v", id) }))})
	case e.Kind.Is(schema.AnyKey), e.Kind == schema.KindIndex && e.Index().Unique, e.Kind == schema.KindExclusion:
		rules = append(rules, brokenRule{e.Parent, what, w.collides(indexBehind(e))})
	}
	return rules
}

// outgrows holds where a widened column's value does not fit its old type.
func (w *Script) outgrows(old *schema.Element, now schema.Type) ddl.Text {
	from := Underlying(w.Catalog, old.Column().Type)
	parts := from.Parts()
	if limit, isInteger := schema.IntegerLimit(parts.Base); isInteger && !parts.Array {
		return w.F("%[1]v::numeric NOT BETWEEN -%[2]v::numeric - 1 AND %[2]v OR %[1]v::numeric %% 1 <> 0", old.ID, limit)
	}
	differs := w.F("%[1]v::%v::%v IS DISTINCT FROM %[1]v", old.ID, from, now)
	modifiers := syntax.Tokenize(parts.Modifiers)
	if precision, err := strconv.Atoi(modifiers.Get(0).Text); err == nil && parts.Base == "numeric" && !parts.Array {
		scale, _ := strconv.Atoi(modifiers.Get(2).Text) // 0 if there is none
		return w.F("CASE WHEN round(abs(%[1]v), %[2]v) >= 1e%[3]v AND %[1]v <> 'NaN' THEN true ELSE %[4]v END", old.ID, scale, precision-scale, differs)
	}
	return differs
}

// collides holds for the rows that a unique index or an exclusion constraint would not take together.
func (w *Script) collides(e *schema.Element) ddl.Text {
	index := e.Index()
	within := ddl.Text("true")
	if !index.Where.IsZero() {
		within = w.F("(%v) IS TRUE", index.Where)
	}
	ts := syntax.Tokenize(string(w.F("%v", index.Keys)))
	var keys, named, meets []ddl.Text
	for i, item := range ts.Items(0, ts.Len()) {
		// A key is a name, a call or an expression in parentheses, before its collation, operator class and order.
		end := item[0]
		if !ts.Get(end).Is("(") {
			end = ts.NameEnd(end)
		}
		if ts.Get(end).Is("(") {
			end = ts.Next(end)
		}
		key := ddl.Text(ts.Cut(item[0], end))
		keys, named = append(keys, key), append(named, w.F("%v AS _key_%v", key, i))
		if e.Kind == schema.KindExclusion {
			meets = append(meets, w.F("%v %v _other._key_%v", key, ddl.Text(ts.Cut(ts.Until(end, "with")+1, item[1])), i))
		}
	}
	if e.Kind == schema.KindExclusion {
		return w.F("%[1]v AND EXISTS (SELECT FROM (SELECT ctid AS _row, %[2]v FROM %[3]v WHERE %[1]v) _other WHERE _other._row <> %[3]v.ctid AND %[4]v)",
			within, commas(named), e.Parent, ddl.Join(meets, " AND ", func(meet ddl.Text) ddl.Text { return meet }))
	}
	within += w.If(!index.NullsNotDistinct, " AND num_nulls(%v) = 0", commas(keys))
	return w.F("%[1]v AND count(*) FILTER (WHERE %[1]v) OVER (PARTITION BY %[2]v) > 1", within, commas(keys))
}
