package ops

import (
	"cmp"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// OwnedSequence is the slots for the sequence of an identity or serial column.
type OwnedSequence struct {
	Name     string
	Settings SequenceSettings
}

func (o *OwnedSequence) slots(s *Slots) {
	s.Name("sequence", &o.Name, "the name of its sequence").optional()
	o.Settings.slots(s, false)
}

func (o *OwnedSequence) create(tx *Tx, id schema.ID, column *schema.Element) error {
	settings, table := o.Settings, tx.Get(column.Parent)
	settings.Type = column.Column().Type.Parts().Base
	if _, isInteger := schema.IntegerLimit(settings.Type); !isInteger || column.Column().Type.IsArray() {
		return tx.invalid(column, "is an identity column, so its type must be smallint, integer or bigint")
	}
	sequence := settings.fresh()
	sequence.OwnedBy, sequence.Identity = column.ID, column.Column().Identity != ""
	sequence.Unlogged = tx.Engine >= 15 && table.Kind == schema.KindTable && table.Table().Unlogged
	e := &schema.Element{ID: id, Kind: schema.KindSequence, Parent: table.Parent, Owner: table.Owner, Def: &sequence}
	if o.Name == "" {
		o.Name = tx.GeneratedName(e)
	}
	e.Name = o.Name
	return cmp.Or(tx.checkSequence(e), tx.create(e))
}

// AddIdentity makes a column an identity column.
type AddIdentity struct {
	On          schema.ID
	Identity    string
	Sequence    OwnedSequence
	KeepCounter bool
}

func (*AddIdentity) About() About {
	return About{"AddIdentity", CategoryColumn, "Makes a NOT NULL column an identity column, whose counter starts past the values that it holds."}
}

func (*AddIdentity) Rolling() Rolling { return inExpand("GENERATED ALWAYS has no rolling form.") }

func (o *AddIdentity) rollingIn(r *Release) Rolling {
	if o.Identity == "always" && !r.IsNew(o.On) {
		return noRollingForm("old clients give the column its values; add it by_default, and then use SetIdentityGeneration")
	}
	return o.Rolling()
}

func (o *AddIdentity) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the column")
	s.Choice("identity", &o.Identity, identities, "whether inserts may give their own value").required()
	o.Sequence.slots(s)
	keepCounterSlot(s, &o.KeepCounter)
}

func keepCounterSlot(s *Slots, keep *bool) {
	s.Flag("keep_counter", keep, "does not move the counter past the column's values, as PostgreSQL's own statement does not")
}

func (o *AddIdentity) Run(tx *Tx) error {
	e := tx.Get(o.On)
	switch column := e.Column(); {
	case tx.Get(e.Parent).Kind != schema.KindTable || tx.Get(e.Parent).Table().PartitionOf != 0:
		return tx.invalid(e, "is in a partition or in no table, and takes no identity")
	case !column.NotNull:
		return tx.invalid(e, "must be NOT NULL first")
	case column.Identity != "" || !column.Default.IsZero() || !column.Generated.IsZero():
		return tx.invalid(e, "has a default, an identity or a generated expression already")
	}
	e = tx.edit(o.On, func(e *schema.Element) { e.Column().Identity = o.Identity })
	sequence := tx.derive(o.On, "identity")
	if err := o.Sequence.create(tx, sequence, e); err != nil {
		return err
	}
	tx.write(func(w *Script) {
		w.step(e, w.F("%v ADD %v", w.AlterColumn(e, false), w.Identity(e)))
		if !o.KeepCounter {
			w.advance(tx.Get(sequence), e)
		}
	})
	tx.inverse(&DropIdentity{o.On})
	return nil
}

func (w *Script) advance(sequence, column *schema.Element) {
	w.scanToAdvance(column, w.Advance(sequence, column))
}

func (w *Script) scanToAdvance(column *schema.Element, statement ddl.Text) {
	step := w.step(column, statement).locking(AccessShare)
	step.Scans, step.OnlyForRows = true, true
}

// DropIdentity makes an identity column a plain one.
type DropIdentity struct{ On schema.ID }

func (*DropIdentity) About() About {
	return About{"DropIdentity", CategoryColumn, "Makes an identity column a plain one, and drops its sequence. Its values stay."}
}

func (*DropIdentity) Rolling() Rolling {
	return atSwitch("One that is GENERATED ALWAYS has no rolling form.")
}

func (o *DropIdentity) rollingIn(r *Release) Rolling {
	if r.Get(o.On).Column().Identity == "always" {
		return noRollingForm("new clients could not give the column a value; first make it by_default with SetIdentityGeneration")
	}
	return o.Rolling()
}

func (o *DropIdentity) Slots(s *Slots) { s.Element("on", &o.On, schema.KindColumn, "the column") }

func (o *DropIdentity) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if e.Column().Identity == "" {
		return tx.invalid(e, "is not an identity column")
	}
	sequence := tx.OwnedSequence(o.On)
	if users := tx.Dependents(sequence.ID, schema.AnyKind); len(users) > 0 {
		return violation(RuleNoDependents, users[0].ID, "%s depends on %s", tx.Describe(users[0]), tx.Describe(sequence))
	}
	tx.write(func(w *Script) {
		w.step(e, w.AlterColumn(e, false)+" DROP IDENTITY")
		tx.inverse(&AddIdentity{On: o.On, Identity: e.Column().Identity, Sequence: OwnedSequence{sequence.Name, SettingsOf(sequence.Sequence())}}, &copySequenceAccess{sequence})
	})
	tx.remove(sequence.ID)
	tx.edit(o.On, func(e *schema.Element) { e.Column().Identity = "" })
	return nil
}

// SetIdentityGeneration says whether inserts may give an identity column their own value.
type SetIdentityGeneration struct {
	On       schema.ID
	Identity string
}

func (*SetIdentityGeneration) About() About {
	return About{"SetIdentityGeneration", CategoryColumn, "Says whether inserts may give an identity column their own value."}
}

func (*SetIdentityGeneration) Rolling() Rolling {
	return inContract("A change to by_default comes in expand.")
}

func (o *SetIdentityGeneration) rollingIn(_ *Release) Rolling {
	if o.Identity == "by_default" {
		return inExpand("")
	}
	return o.Rolling()
}

func (o *SetIdentityGeneration) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the identity column")
	s.Choice("identity", &o.Identity, identities, "always refuses them; by_default takes them").required()
}

func (o *SetIdentityGeneration) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if e.Column().Identity == "" {
		return tx.invalid(e, "is not an identity column")
	}
	tx.edit(o.On, func(e *schema.Element) { e.Column().Identity = o.Identity })
	tx.write(func(w *Script) { w.step(e, w.F("%v SET GENERATED %v", w.AlterColumn(e, false), ddl.Words(o.Identity))) })
	tx.inverse(&SetIdentityGeneration{o.On, e.Column().Identity})
	return nil
}

// copySequenceAccess gives an identity column's new sequence the grants and the comment of its old one.
type copySequenceAccess struct{ old *schema.Element }

func (*copySequenceAccess) About() About {
	return About{"Restore", CategoryRaw, "Gives a sequence its grants and comment again."}
}
func (*copySequenceAccess) Slots(*Slots) {}

func (o *copySequenceAccess) Run(tx *Tx) error {
	e := tx.OwnedSequence(o.old.Sequence().OwnedBy)
	changes := Granting(e.ID, e.Grants, o.old.Grants)
	if o.old.Comment != "" {
		changes = append(changes, Commenting(e, o.old.Comment))
	}
	return tx.do(changes...)
}
