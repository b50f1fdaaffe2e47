package ops

import (
	"errors"
	"slices"
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// CastColumns changes the types of several columns of a table in one statement.
type CastColumns struct {
	On    schema.ID
	Casts []CastColumn
	// WidensSequence, RemakesExpressions and ResetsKeys are as in CastColumn.
	WidensSequence, RemakesExpressions, ResetsKeys bool
}

func (*CastColumns) About() About {
	return About{"CastColumns", CategoryColumn, "Changes the types of several columns at once. Every USING reads the old row, and checks and keys see only the new one."}
}

func (*CastColumns) Rolling() Rolling { return inBoth("As for CastColumn.") }

func (o *CastColumns) rollingIn(r *Release) Rolling {
	return r.rollingOfCasts(o.Casts)
}

func (o *CastColumns) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table")
	slot := s.add("cast", (*castsValue)(&o.Casts), "a column, its new type, and any COLLATE, USING and DOWN, as in price='integer USING price * 100 DOWN price / 100.0'").required()
	slot.within, slot.clause = &o.On, pgsql.RowExpr
	s.Flag("widens_sequence", &o.WidensSequence, "the sequences of serial columns take the new types too").internal()
	s.Flag("remakes_expressions", &o.RemakesExpressions, remakesExpressionsHelp).internal()
	s.Flag("resets_keys", &o.ResetsKeys, resetsKeysHelp).internal()
}

func (o *CastColumns) complete(c *schema.Catalog) {
	for _, cast := range o.Casts {
		cast.complete(c)
		o.WidensSequence = o.WidensSequence || cast.WidensSequence
		o.RemakesExpressions = o.RemakesExpressions || cast.RemakesExpressions
		o.ResetsKeys = o.ResetsKeys || cast.ResetsKeys
	}
}

// admit does not check keys and defaults, since they need to fit only after all the casts.
func (o *CastColumns) admit(scope Scope) error {
	c := scope.Catalog
	for _, cast := range o.Casts {
		if err := cast.admitConversion(c); err != nil {
			return err
		}
	}
	return nil
}

func (o *CastColumns) Run(tx *Tx) error {
	for i, cast := range o.Casts {
		e := tx.Get(cast.On)
		if e.Kind != schema.KindColumn || e.Parent != o.On || slices.ContainsFunc(o.Casts[:i], func(earlier CastColumn) bool { return earlier.On == cast.On }) {
			return tx.invalid(e, "must be a column of %s, and be cast once", tx.Path(o.On))
		}
	}
	casts := slices.Clone(o.Casts)
	for i := range casts {
		casts[i].WidensSequence, casts[i].RemakesExpressions, casts[i].ResetsKeys = o.WidensSequence, o.RemakesExpressions, o.ResetsKeys
	}
	err := tx.castTogether(casts, func(back []CastColumn) Op {
		return &CastColumns{On: o.On, Casts: back, RemakesExpressions: o.RemakesExpressions}
	})
	for i := 0; err == nil && o.WidensSequence && i < len(casts); i++ {
		err = casts[i].widenSequences(tx)
	}
	return err
}

// joinAlters makes one statement of the steps from an index on, which all alter one table.
func (w *Script) joinAlters(first int) {
	if len(w.steps) < first+2 {
		return
	}
	joined := w.steps[first]
	joined.Online = nil
	both := func(a, b string) string {
		if a == "" || b == "" {
			return a + b
		}
		return a + "; " + b
	}
	for _, step := range w.steps[first+1:] {
		joined.SQL += ",\n   " + ddl.Text(strings.TrimPrefix(string(step.SQL), string(w.Alter(step.Table))))
		joined.Scans, joined.Rewrites = joined.Scans || step.Scans, joined.Rewrites || step.Rewrites
		joined.Loses, joined.Imposes, joined.Breaks = both(joined.Loses, step.Loses), both(joined.Imposes, step.Imposes), both(joined.Breaks, step.Breaks)
		joined.Frees = append(joined.Frees, step.Frees...)
		for _, held := range step.Also {
			joined.hold(held)
		}
	}
	w.steps = w.steps[:first+1]
}

// castsValue is stored as a list of [column, type, collation, using, down].
type castsValue []CastColumn

func castFields(c *CastColumn) []value {
	return []value{(*idValue)(&c.On), (*typeValue)(&c.Type), (*collationValue)(&c.Collation), (*sqlValue)(&c.Using), (*sqlValue)(&c.Down)}
}

func (*castsValue) form() string   { return "column=type" }
func (v *castsValue) isZero() bool { return len(*v) == 0 }
func (v *castsValue) clear()       { *v = nil }

func (v *castsValue) encode() oplog.Value             { return encodeRecords(*v, castFields) }
func (v *castsValue) decode(stored oplog.Value) error { return decodeRecords(v, stored, castFields) }

func (v *castsValue) walk(w *schema.Walker) {
	if w.Writes {
		*v = slices.Clone(*v)
	}
	walkRecords(*v, w, castFields)
}

var castClauses = []string{"collate", "using", "down"}

func (v *castsValue) parse(text string, slot *Slot, scope Scope) error {
	typed := splitOutside(text, '=')[0]
	if typed == text {
		return errors.New("write a column and its new type, as in price='integer USING price * 100'")
	}
	var cast CastColumn
	fields, ts := castFields(&cast), syntax.Tokenize(text[len(typed)+1:])
	at := ts.TypeEnd(0)
	texts := []string{strings.TrimSpace(typed), ts.Cut(0, at), "", "", ""}
	for i, word := range castClauses {
		if ts.Get(at).Is(word) {
			end := ts.Until(at+2, castClauses[i+1:]...)
			for ts.Get(end - 1).Is(".") {
				end = ts.Until(end+1, castClauses[i+1:]...)
			}
			texts[2+i], at = ts.Cut(at+1, end), end
		}
	}
	if at < ts.Len() {
		return errors.New("only COLLATE, USING and DOWN may follow the type, in that order")
	}
	site := *slot
	site.Kinds = schema.KindColumn
	for i, field := range fields {
		if i > 1 && texts[i] == "" {
			continue
		}
		if err := field.parse(texts[i], &site, scope); err != nil {
			return err
		}
	}
	*v = append(*v, cast)
	return nil
}

func (v *castsValue) show(slot *Slot, scope Scope) (texts []string) {
	for _, cast := range *v {
		fields := castFields(&cast)
		text := fields[0].show(slot, scope)[0] + "=" + fields[1].show(slot, scope)[0]
		for i, word := range castClauses {
			if fields[2+i].isZero() {
				continue
			}
			clause := fields[2+i].show(slot, scope)[0]
			if ts := syntax.Tokenize(clause); ts.Until(1, "down") < ts.Len() { // a column of that name
				clause = "(" + clause + ")"
			}
			text += " " + strings.ToUpper(word) + " " + clause
		}
		texts = append(texts, text)
	}
	return texts
}
