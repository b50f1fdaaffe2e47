package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// SetOptions sets and resets the parameters of a relation, index, key or column.
type SetOptions struct {
	On    schema.ID
	Set   schema.Options
	Reset []string
}

func (*SetOptions) About() About {
	return About{"SetOptions", CategoryTable, "Sets and resets storage parameters, view options, or a column's statistics, storage and compression."}
}

func (*SetOptions) Rolling() Rolling { return inExpand("Those of a view wait for contract.") }

func (o *SetOptions) rollingIn(r *Release) Rolling {
	if r.Get(o.On).Kind == schema.KindView {
		return atSwitch("")
	}
	return o.Rolling()
}

func (o *SetOptions) Slots(s *Slots) {
	s.Element("on", &o.On, schema.AnyRelation|schema.AnyIndexed|schema.KindColumn, "what has the options")
	s.Options("set", &o.Set, "the options to set, such as fillfactor=70")
	s.Names("reset", &o.Reset, "the options to put back to their defaults")
}

func optionsOf(e *schema.Element) *schema.Options {
	if e.Kind == schema.KindColumn {
		return &e.Column().Settings
	}
	return &e.Storage().Options
}

func (o *SetOptions) Run(tx *Tx) error {
	if err := tx.checkOptions(o.Set); err != nil {
		return err
	}
	if e := tx.Get(o.On); e.IsPartitioned() && len(o.Set) > 0 || e.Kind.Is(schema.AnyIndexed) && tx.Get(e.Parent).IsPartitioned() {
		return tx.invalid(e, "is partitioned and stores nothing: change its partitions")
	}
	old := *optionsOf(tx.Get(o.On))
	e := tx.edit(o.On, func(e *schema.Element) { *optionsOf(e) = old.Without(o.Reset...).With(o.Set...) })
	tx.write(func(w *Script) {
		for _, sql := range w.SetOptions(e, o.Set, o.Reset) {
			w.stepsUnder(optionLock(e, string(sql)), e, sql)
		}
		// All the old ones are set again, so that they come back in their old order.
		back := &SetOptions{On: o.On, Set: old}
		for _, option := range o.Set {
			if _, had := old.Get(option.Name); !had {
				back.Reset = append(back.Reset, option.Name)
			}
		}
		tx.inverse(back)
	})
	return nil
}

func (tx *Tx) checkOptions(options schema.Options) error {
	return tx.needsEngine(slices.ContainsFunc(options, func(o schema.Option) bool { return o.Name == "security_invoker" }), 15, "security_invoker")
}

// SetStorage moves a relation or index to another tablespace, or a table to another access method.
type SetStorage struct {
	On                 schema.ID
	Tablespace, Method string
}

func (*SetStorage) About() About {
	return About{"SetStorage", CategoryTable, "Moves a table, materialized view or index to another tablespace, or a table to another access method."}
}

func (*SetStorage) Rolling() Rolling { return inExpand("").slow() }

func (o *SetStorage) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable|schema.KindMaterializedView|schema.AnyIndexed, "what to move")
	s.Name("tablespace", &o.Tablespace, "its new tablespace; pg_default for the usual one").optional()
	s.Name("method", &o.Method, "its new access method; heap for the usual one").optional()
}

func (o *SetStorage) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if o.Method != "" && e.Kind.Is(schema.AnyIndexed) {
		return tx.invalid(e, "cannot change its method: drop it and make it again")
	}
	if err := tx.needsEngine(o.Method != "", 15, "SET ACCESS METHOD"); err != nil {
		return err
	}
	defer tx.rewrites(o.On)()
	back := &SetStorage{On: o.On}
	tx.edit(o.On, func(e *schema.Element) {
		back.Tablespace = o.move(tx, e, "TABLESPACE", &e.Storage().Tablespace, o.Tablespace, "pg_default")
		back.Method = o.move(tx, e, "ACCESS METHOD", &e.Storage().Method, o.Method, "heap")
	})
	tx.inverse(back)
	return nil
}

// move sets one setting, if it is given, and returns what would set it back.
func (*SetStorage) move(tx *Tx, e *schema.Element, words ddl.Text, setting *string, to, usual string) string {
	if to == "" {
		return ""
	}
	tx.write(func(w *Script) {
		alter := w.Alter(e.ID)
		if e.Kind.Is(schema.AnyIndexed) {
			alter = "ALTER INDEX " + w.Qualified(e)
		}
		w.step(e, w.F("%v SET %v %v", alter, words, to)).Rewrites = !e.Kind.Is(schema.AnyIndexed) && to != cmp.Or(*setting, usual)
	})
	old := cmp.Or(*setting, usual)
	*setting = to
	if to == usual {
		*setting = ""
	}
	return old
}
