package ops

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

func routineSlots(s *Slots, def *schema.Routine, returns bool) {
	s.add("params", (*paramsValue)(&def.Params), "its parameters, such as id bigint, OUT total numeric; TABLE marks a result column")
	if returns {
		s.Type("returns", &def.Returns, "the type of its result").optional()
		s.Flag("returns_set", &def.ReturnsSet, "it returns any number of rows")
	}
	s.Name("language", &def.Language, "its language, such as plpgsql")
	s.add("traits", (*traitsValue)(&def.Traits), "its other clauses, such as STABLE STRICT")
	s.Text("body", &def.Body, "its body, as the string after AS")
	s.Text("symbol", &def.Symbol, "the link symbol of a C function")
	s.SQL("sql_body", &def.SQLBody, pgsql.RoutineBody, nil, "RETURN … or BEGIN ATOMIC … END, in place of body=").params = &def.Params
}

func (tx *Tx) checkRoutine(e *schema.Element) error {
	r := e.Routine()
	switch {
	case r.Body != "" && !r.SQLBody.IsZero():
		return tx.invalid(e, "takes body= or sql_body=, not both")
	case e.Kind == schema.KindFunction && r.Returns.IsZero() && !slices.ContainsFunc(r.Params, func(p schema.Param) bool { return p.Mode != "" && p.Mode != "variadic" }):
		return tx.invalid(e, "needs returns=, or out parameters")
	}
	return nil
}

// CreateFunction is CreateFunction or CreateProcedure.
type CreateFunction struct {
	Procedure bool
	Birth
	Def schema.Routine
}

func (o *CreateFunction) About() About {
	if o.Procedure {
		return About{"CreateProcedure", CategoryFunction, "Makes a procedure. The other function operators work on it too."}
	}
	return About{"CreateFunction", CategoryFunction, "Makes a function. Functions with different parameter types may share a name."}
}

func (*CreateFunction) Rolling() Rolling {
	return inExpand("If its body needs the new names, new clients call a copy until contract.")
}

func (o *CreateFunction) Slots(s *Slots) {
	o.inSchema(s)
	routineSlots(s, &o.Def, !o.Procedure)
}

func (o *CreateFunction) Run(tx *Tx) error {
	e := o.element(schema.KindFunction, &o.Def)
	if o.Procedure {
		e.Kind = schema.KindProcedure
	}
	return cmp.Or(tx.checkRoutine(e), tx.createAlone(e))
}

// ReplaceFunction gives a function or procedure a whole new definition.
type ReplaceFunction struct {
	On  schema.ID
	Def schema.Routine
}

func (*ReplaceFunction) About() About {
	return About{"ReplaceFunction", CategoryFunction, "Gives a function or procedure a whole new definition. Where its parameters or result change, it and its dependents are made again."}
}

func (*ReplaceFunction) Rolling() Rolling {
	return inBoth("It runs in expand if it keeps its parameters and needs no new name. Otherwise new clients call a copy until contract.")
}

func (o *ReplaceFunction) rollingIn(r *Release) Rolling {
	if o.fitsInPlace(r.Get(o.On).Routine()) {
		return inExpand("")
	}
	return o.Rolling()
}

func (o *ReplaceFunction) Slots(s *Slots) {
	s.Element("on", &o.On, schema.AnyRoutine, "the function or procedure")
	routineSlots(s, &o.Def, true)
}

func (o *ReplaceFunction) Run(tx *Tx) error {
	old := tx.Get(o.On)
	e := old.Clone()
	*e.Routine() = o.Def
	if err := cmp.Or(tx.checkRoutine(e), tx.checkName(e)); err != nil {
		return err
	}
	tx.inverse(&ReplaceFunction{o.On, *old.Routine()})
	redefined := edited(old, func(e *schema.Element) { e.Routine().Traits = o.Def.Traits })
	if o.fitsInPlace(old.Routine()) {
		tx.write(func(w *Script) {
			w.stopAtUnrecordedSettings([]*schema.Element{old})
			w.stopAtEditedDefinitions([]exposure{{element: old}}, redefined)
		})
		tx.put(e)
		tx.write(func(w *Script) { w.replaceRoutine(e) })
		return tx.recompute(old, e, nil)
	}
	rebuilt := schema.IDs(tx.Dependents(o.On, schema.AnyKind))
	err := tx.rebuildingIn(rebuildSet{redefined: redefined}, []*schema.Element{old}, func() error {
		tx.put(e)
		return nil
	})
	if err != nil {
		return err
	}
	return tx.recompute(old, e, rebuilt)
}

// fitsInPlace reports whether CREATE OR REPLACE takes the change: it may only name parameters and add defaults.
func (o *ReplaceFunction) fitsInPlace(old *schema.Routine) bool {
	return old.Returns.SameBase(o.Def.Returns) && old.ReturnsSet == o.Def.ReturnsSet &&
		slices.EqualFunc(old.Params, o.Def.Params, func(was, now schema.Param) bool {
			return was.Mode == now.Mode && was.Type.SameBase(now.Type) && (was.Name == now.Name || was.Name == "" && was.Mode == "") &&
				(was.Default.IsZero() || !now.Default.IsZero())
		})
}

type traitsValue []string

func (*traitsValue) form() string                      { return "SQL" }
func (v *traitsValue) isZero() bool                    { return len(*v) == 0 }
func (v *traitsValue) clear()                          { *v = nil }
func (v *traitsValue) encode() oplog.Value             { return (*namesValue)(v).encode() }
func (v *traitsValue) decode(stored oplog.Value) error { return (*namesValue)(v).decode(stored) }
func (v *traitsValue) show(*Slot, Scope) []string      { return []string{strings.Join(*v, " ")} }
func (*traitsValue) walk(*schema.Walker)               {}

func (v *traitsValue) parse(text string, _ *Slot, _ Scope) (err error) {
	*v, err = pgsql.Traits(text)
	return err
}
