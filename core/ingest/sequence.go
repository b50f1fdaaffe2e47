package ingest

import (
	"cmp"
	"strconv"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (im *importer) sequenceSettings(options []*syntax.Node) ops.SequenceSettings {
	var s ops.SequenceSettings
	numbers := map[string]*ops.Number{"start": &s.Start, "increment": &s.Increment, "minvalue": &s.Min, "maxvalue": &s.Max, "cache": &s.Cache}
	for _, node := range options {
		switch def := node.GetDefElem(); {
		case numbers[def.Defname] != nil && def.Arg != nil:
			*numbers[def.Defname] = ops.Given(im.integer(def.Arg))
		case def.Defname == "as":
			s.Type = im.typeOf(def.Arg.GetTypeName()).Parts().Base
		case def.Defname == "cycle":
			s.Cycle = constant(def.Arg)
		}
	}
	return s
}

// freshSettings leaves out what a new sequence has anyway, which dumps write out.
func (im *importer) freshSettings(options []*syntax.Node) ops.SequenceSettings {
	s := im.sequenceSettings(options)
	if s.Start.Value == 1 && !s.Min.Given && s.Increment.Or(1) > 0 {
		s.Start = ops.Number{}
	}
	for _, number := range []*ops.Number{&s.Increment, &s.Cache} {
		if number.Value == 1 {
			*number = ops.Number{}
		}
	}
	s.Cycle = unless(s.Cycle, "false")
	return s
}

func (im *importer) ownedSequence(options []*syntax.Node) ops.OwnedSequence {
	owned := ops.OwnedSequence{Settings: im.freshSettings(options)}
	if name := option(options, "sequence_name"); name != nil {
		owned.Name = last(syntax.Strings(name.Arg.GetList().Items))
	}
	owned.Settings.Type = ""
	return owned
}

// setIdentityLogging records the LOGGED or UNLOGGED among an identity's options, which the parser does not read.
func (im *importer) setIdentityLogging(column schema.ID, identity *syntax.Constraint) {
	if !im.Uses(syntax.SequenceLogging) || len(identity.Options) == 0 {
		return
	}
	sequence, open := im.OwnedSequence(column), im.ts.Find(im.ts.Index(identity.Location), "(")
	for i := open + 1; i < im.ts.Next(open); i++ {
		if word := im.ts.Get(i); word.IsAny("logged", "unlogged") && !im.ts.Get(i-1).IsAny("name", ".") && sequence.Sequence().Unlogged != word.Is("unlogged") {
			im.do(&ops.SetUnlogged{On: sequence.ID, Unlogged: word.Is("unlogged")})
		}
	}
}

func (im *importer) createSequence(n *syntax.CreateSeqStmt) {
	newName := im.newRelation(namesOf(n.Sequence))
	if !n.IfNotExists || !im.taken(newName) {
		e := im.create(&ops.CreateSequence{Birth: newName, Settings: im.freshSettings(n.Options), Unlogged: n.Sequence.Relpersistence == "u"})
		im.setOwnedBy(e, n.Options)
	}
}

func (im *importer) alterSequence(n *syntax.AlterSeqStmt) {
	if e := im.relation(namesOf(n.Sequence), schema.KindSequence, n.MissingOk); e != nil {
		im.changeSequence(e, n.Options)
		im.setOwnedBy(e, n.Options)
	}
}

func (im *importer) changeSequence(e *schema.Element, options []*syntax.Node) {
	s, old := im.sequenceSettings(options), e.Sequence()
	usual := schema.DefaultSequence(cmp.Or(s.Type, old.Type), s.Increment.Or(old.Increment))
	if option(options, "minvalue") != nil {
		s.Min = ops.Given(s.Min.Or(usual.Min))
	}
	if option(options, "maxvalue") != nil {
		s.Max = ops.Given(s.Max.Or(usual.Max))
	}
	if s != (ops.SequenceSettings{}) {
		im.do(&ops.AlterSequence{On: e.ID, Settings: s})
	}
	// A counter is data.
	if restart := option(options, "restart"); restart != nil {
		value := cmp.Or(constant(restart.Arg), strconv.FormatInt(im.Get(e.ID).Sequence().Start, 10))
		im.setAside("SELECT pg_catalog.setval(" + pgsql.Literal(pgsql.Name(im.Catalog, e.ID)) + ", " + value + ", false)")
		if len(im.savepoints) > 0 {
			im.restarts = append(im.restarts, pendingRestart{e.ID, len(im.pending) - 1, im.flushes})
		}
	}
}

// keepsCounters reports whether an op that gives a column a sequence must be told to leave the counter alone, as PostgreSQL does.
// In a dump the table is still empty, so there is nothing to move it past.
func (im *importer) keepsCounters() bool { return !im.fromDump }

func (im *importer) setOwnedBy(e *schema.Element, options []*syntax.Node) {
	owner := option(options, "owned_by")
	if owner == nil {
		return
	}
	op := &ops.SetSequenceColumn{On: e.ID}
	if names := syntax.Strings(owner.Arg.GetList().Items); len(names) > 1 {
		op.Column = im.column(im.relation(names[:len(names)-1], schema.AnyRelation, false).ID, last(names)).ID
		op.KeepCounter = im.keepsCounters()
	}
	if op.Column != e.Sequence().OwnedBy {
		im.do(op)
	}
}
