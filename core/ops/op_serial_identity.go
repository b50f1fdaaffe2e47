package ops

import (
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// SerialToIdentity turns a serial column into an identity column.
type SerialToIdentity struct {
	On       schema.ID
	Identity string
}

func (*SerialToIdentity) About() About {
	return About{"SerialToIdentity", CategoryColumn, "Turns a serial column into an identity column. Its sequence keeps its name, settings and counter."}
}

func (*SerialToIdentity) Rolling() Rolling { return atSwitch("") }

func (o *SerialToIdentity) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the serial column")
	s.Choice("identity", &o.Identity, identities, "whether inserts may give their own value").required()
}

func (o *SerialToIdentity) Run(tx *Tx) error {
	e, old := tx.Get(o.On), tx.OwnedSequence(o.On)
	base := e.Column().Type.Parts().Base
	if _, isInteger := schema.IntegerLimit(base); old == nil || !isInteger || !e.Column().NotNull || !e.Column().Default.Same(pgsql.Nextval(old.ID)) {
		return tx.invalid(e, "is not a NOT NULL integer column whose default is the next value of its own sequence")
	}
	if err := tx.do(&DropDefault{On: o.On}); err != nil {
		return err
	}
	// An identity column's sequence has the column's type.
	if old.Sequence().Type != base {
		if err := tx.do(&AlterSequence{old.ID, SequenceSettings{Type: base}}); err != nil {
			return err
		}
	}
	return tx.do(&handOver{o.On, o.Identity})
}

// IdentityToSerial turns an identity column into a serial column.
type IdentityToSerial struct{ On schema.ID }

func (*IdentityToSerial) About() About {
	return About{"IdentityToSerial", CategoryColumn, "Turns an identity column into a serial column. Its sequence keeps its name, settings and counter."}
}

func (*IdentityToSerial) Rolling() Rolling { return inExpand("") }

func (o *IdentityToSerial) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the identity column")
}

func (o *IdentityToSerial) Run(tx *Tx) error {
	if e := tx.Get(o.On); e.Column().Identity == "" {
		return tx.invalid(e, "is not an identity column")
	}
	return tx.do(&handOver{on: o.On}, &SetDefault{On: o.On, Expr: pgsql.Nextval(tx.OwnedSequence(o.On).ID)})
}

// handOver makes a column's sequence part of its identity, or, with no identity, a sequence that the column merely
// owns. PostgreSQL does neither in place, so a new sequence takes the old one's name and counter.
type handOver struct {
	on       schema.ID
	identity string
}

func (*handOver) About() About { return About{"Restore", CategoryRaw, "Hands a counter over."} }
func (*handOver) Slots(*Slots) {}

func (o *handOver) Run(tx *Tx) error {
	old := tx.OwnedSequence(o.on)
	if users := tx.Dependents(old.ID, schema.AnyKind); len(users) > 0 {
		return violation(RuleNoDependents, users[0].ID, "%s depends on %s", tx.Describe(users[0]), tx.Describe(old))
	}
	tx.inverse(&handOver{o.on, tx.Get(o.on).Column().Identity})
	column := tx.edit(o.on, func(e *schema.Element) { e.Column().Identity = o.identity })
	sequence := tx.edit(old.ID, func(e *schema.Element) { e.Sequence().Identity = o.identity != "" })
	tx.write(func(w *Script) {
		aside := old.Clone()
		aside.Name = "retrofit_old_" + old.ID.String()
		w.step(column, w.F("LOCK TABLE %v IN ACCESS EXCLUSIVE MODE", column.Parent)).Moves = true
		remaking := w.beginRemaking(remakes{successions: []succession{{from: old, to: old.ID}}})
		w.step(nil, w.F("ALTER SEQUENCE %v RENAME TO %v", old, aside.Name))
		if o.identity == "" {
			// A sequence can be tied to a column only once it has the table's owner.
			untied := sequence.Clone()
			untied.Sequence().OwnedBy = 0
			w.build([]*schema.Element{untied})
			w.takeOver(sequence, aside)
			w.step(column, w.AlterColumn(column, false)+" DROP IDENTITY").Breaks = "inserts by roles that have no USAGE on the sequence " + sequence.Name
			w.finishRemaking(remaking)
			w.step(nil, w.OwnedBy(sequence, o.on))
			return
		}
		w.addIdentity(column)
		w.takeOver(sequence, aside)
		w.step(nil, ddl.Text("DROP SEQUENCE ")+w.Name(aside))
		w.finishRemaking(remaking)
	})
	return nil
}

// takeOver gives a sequence the settings that another has in the database, and its counter.
func (w *Script) takeOver(sequence, from *schema.Element) {
	w.step(nil, ddl.Housekeeping("", w.F(`
    EXECUTE (SELECT format('ALTER SEQUENCE %%s INCREMENT %%s MINVALUE %%s MAXVALUE %%s START %%s RESTART CACHE %%s %%s', %v,
        seqincrement, seqmin, seqmax, seqstart, seqcache, CASE WHEN seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END) FROM pg_sequence WHERE seqrelid = %v::regclass)`,
		w.regclass(sequence.ID), ddl.Literal(string(w.Name(from))))))
	w.carry(sequence, w.Name(from))
}
