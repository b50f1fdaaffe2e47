package ops

import (
	"cmp"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// SequenceSettings are a sequence's settings, of which any may be left out.
type SequenceSettings struct {
	Type                              string
	Start, Increment, Min, Max, Cache Number
	// Cycle is "", "true" or "false".
	Cycle string
}

// SettingsOf returns the settings that recreate a sequence, leaving out what PostgreSQL would choose.
func SettingsOf(s *schema.Sequence) SequenceSettings {
	usual := schema.DefaultSequence(s.Type, s.Increment)
	usual.Type, usual.Increment, usual.Start = "bigint", 1, s.NaturalStart()
	return SettingsBetween(&usual, s)
}

// SettingsBetween returns the settings in which one sequence differs from another.
func SettingsBetween(from, to *schema.Sequence) SequenceSettings {
	differing := func(from, to int64) Number { return Number{to, from != to} }
	settings := SequenceSettings{
		Start: differing(from.Start, to.Start), Increment: differing(from.Increment, to.Increment),
		Min: differing(from.Min, to.Min), Max: differing(from.Max, to.Max), Cache: differing(from.Cache, to.Cache),
	}
	if from.Type != to.Type {
		settings.Type = to.Type
	}
	if from.Cycle != to.Cycle {
		settings.Cycle = (*flagValue)(&to.Cycle).encode().Text
	}
	return settings
}

var integerTypes = []string{"smallint", "integer", "bigint"}

func (o *SequenceSettings) slots(s *Slots, hasType bool) {
	if hasType {
		s.Choice("type", &o.Type, integerTypes, "the type of its values")
	}
	s.Number("start", &o.Start, "the sequence's first value")
	s.Number("increment", &o.Increment, "its step")
	s.Number("min", &o.Min, "its least value")
	s.Number("max", &o.Max, "its greatest value")
	s.Number("cache", &o.Cache, "how many values a session takes at once")
	s.Choice("cycle", &o.Cycle, flagChoices, "whether it wraps around")
}

func (o *SequenceSettings) fresh() schema.Sequence {
	s := o.applied(schema.DefaultSequence(cmp.Or(o.Type, "bigint"), o.Increment.Or(1)))
	s.Start = o.Start.Or(s.NaturalStart())
	return s
}

func (o *SequenceSettings) applied(s schema.Sequence) schema.Sequence {
	if o.Type != "" {
		// Limits that were the old type's become the new type's.
		old, _ := schema.IntegerLimit(s.Type)
		limit, _ := schema.IntegerLimit(o.Type)
		s.Type = o.Type
		if s.Max == old {
			s.Max = limit
		}
		if s.Min == -old-1 {
			s.Min = -limit - 1
		}
	}
	s.Start, s.Increment, s.Cache = o.Start.Or(s.Start), o.Increment.Or(s.Increment), o.Cache.Or(s.Cache)
	s.Min, s.Max = o.Min.Or(s.Min), o.Max.Or(s.Max)
	s.Cycle = o.Cycle == "true" || s.Cycle && o.Cycle == ""
	return s
}

func (tx *Tx) checkSequence(e *schema.Element) error {
	s := e.Sequence()
	limit, _ := schema.IntegerLimit(s.Type)
	switch {
	case s.Increment == 0 || s.Cache < 1:
		return tx.invalid(e, "needs an increment other than 0 and a cache of at least 1")
	case s.Min >= s.Max || s.Start < s.Min || s.Start > s.Max || s.Max > limit || s.Min < -limit-1:
		return tx.invalid(e, "needs min (%d) ≤ start (%d) ≤ max (%d), all within %s", s.Min, s.Start, s.Max, s.Type)
	}
	return tx.needsEngine(s.Unlogged, 15, "an unlogged sequence")
}

// CreateSequence makes a sequence.
type CreateSequence struct {
	Birth
	Settings SequenceSettings
	Unlogged bool
}

func (*CreateSequence) About() About {
	return About{"CreateSequence", CategorySequence, "Makes a sequence. A serial or identity column makes its own."}
}

func (*CreateSequence) Rolling() Rolling { return inExpand("") }

func (o *CreateSequence) Slots(s *Slots) {
	o.inSchema(s)
	o.Settings.slots(s, true)
	s.Flag("unlogged", &o.Unlogged, "its counter is not written to the WAL")
}

func (o *CreateSequence) Run(tx *Tx) error {
	sequence := o.Settings.fresh()
	sequence.Unlogged = o.Unlogged
	e := o.element(schema.KindSequence, &sequence)
	return cmp.Or(tx.checkSequence(e), tx.createAlone(e))
}

// AlterSequence changes some of a sequence's settings.
type AlterSequence struct {
	On       schema.ID
	Settings SequenceSettings
}

func (*AlterSequence) About() About {
	return About{"AlterSequence", CategorySequence, "Changes the settings that are given. The counter stays where it is, unless the new bounds begin past it."}
}

func (*AlterSequence) Rolling() Rolling { return inExpand("") }

func (o *AlterSequence) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindSequence, "the sequence")
	o.Settings.slots(s, true)
}

func (o *AlterSequence) Run(tx *Tx) error {
	old := tx.Get(o.On).Sequence()
	e := tx.edit(o.On, func(e *schema.Element) { *e.Sequence() = o.Settings.applied(*old) })
	tx.write(func(w *Script) {
		w.alterSequence(e, old)
		tx.inverse(AlteringSequence(o.On, e.Sequence(), old))
	})
	return tx.checkSequence(e)
}

// alterSequence takes a sequence from some settings to those that it has in the catalog.
func (w *Script) alterSequence(e *schema.Element, old *schema.Sequence) {
	now := e.Sequence()
	retyped := (&SequenceSettings{Type: now.Type}).applied(*old)
	if changes := w.If(old.Type != now.Type, " AS %v", ddl.Text(now.Type)) + ddl.SequenceChanges(&retyped, now); changes != "" {
		w.restartIfOutOfBounds(e, old, w.Alter(e.ID)+changes)
		w.step(e, w.Alter(e.ID)+changes)
	}
}

// restartIfOutOfBounds goes before an ALTER that narrows a sequence, which PostgreSQL refuses unless the counter is within the new
// bounds. It restarts the counter only if that has given no value yet, or if the restart moves it forward.
func (w *Script) restartIfOutOfBounds(e *schema.Element, old *schema.Sequence, alter ddl.Text) {
	now := e.Sequence()
	var conditions []ddl.Text
	if old.Start < now.Min || old.Start > now.Max {
		conditions = append(conditions, w.F("NOT is_called AND last_value = %v", old.Start))
	}
	if now.Min > old.Min && old.Increment > 0 && now.Increment > 0 {
		conditions = append(conditions, w.F("last_value < %v", now.Min))
	}
	if now.Max < old.Max && old.Increment < 0 && now.Increment < 0 {
		conditions = append(conditions, w.F("last_value > %v", now.Max))
	}
	if len(conditions) > 0 {
		condition := ddl.Join(conditions, " OR ", func(c ddl.Text) ddl.Text { return c })
		w.step(nil, ddl.Housekeeping("", w.F("IF (SELECT %v FROM %v) THEN %v RESTART; END IF", condition, e, alter)))
	}
}

// AlteringSequence returns the op that takes a sequence from some settings to others.
func AlteringSequence(id schema.ID, from, to *schema.Sequence) *AlterSequence {
	retyped := (&SequenceSettings{Type: to.Type}).applied(*from)
	retyped.Type = from.Type
	return &AlterSequence{id, SettingsBetween(&retyped, to)}
}

// SetSequenceColumn ties a sequence to a column, or to none.
type SetSequenceColumn struct {
	On, Column  schema.ID
	KeepCounter bool
}

func (*SetSequenceColumn) About() About {
	return About{"SetSequenceColumn", CategorySequence, "Ties a sequence to the column that it is dropped with (OWNED BY), and moves its counter past that column's values."}
}

func (*SetSequenceColumn) Rolling() Rolling { return inExpand("") }

func (o *SetSequenceColumn) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindSequence, "the sequence")
	s.Element("column", &o.Column, schema.KindColumn, "the column; left out, there is none").optional()
	keepCounterSlot(s, &o.KeepCounter)
}

func (o *SetSequenceColumn) admit(scope Scope) error {
	c := scope.Catalog
	e, column := c.Get(o.On), c.Get(o.Column)
	owner := e.Owner
	if former := c.Get(e.Sequence().OwnedBy); former != nil {
		owner = c.Get(former.Parent).Owner
	}
	if column == nil || c.Get(column.Parent).Owner == owner {
		return nil
	}
	return diag.Refuse(NeverRuns, "%s and %s have different owners", c.Describe(e), c.Describe(c.Get(column.Parent))).
		WithHint("first tie the sequence to no column, and give it the table's owner with SetOwner")
}

func (o *SetSequenceColumn) Run(tx *Tx) error {
	e, column := tx.Get(o.On), tx.Get(o.Column)
	switch {
	case e.Sequence().Identity:
		return tx.invalid(e, "is part of an identity column")
	case column != nil && tx.Get(column.Parent).Parent != e.Parent:
		return tx.invalid(e, "must be in the same schema as %s", tx.Describe(column))
	}
	tx.edit(o.On, func(e *schema.Element) { e.Sequence().OwnedBy = o.Column })
	tx.write(func(w *Script) {
		w.step(nil, w.OwnedBy(e, o.Column))
		if column == nil || o.KeepCounter || column.Column().Type.IsArray() {
			return
		}
		if _, isInteger := schema.IntegerLimit(column.Column().Type.Parts().Base); isInteger {
			w.advance(e, column)
		}
	})
	tx.inverse(&SetSequenceColumn{On: o.On, Column: e.Sequence().OwnedBy, KeepCounter: o.KeepCounter})
	return nil
}
