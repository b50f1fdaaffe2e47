package release

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// member is an op of the window.
type member struct {
	*history.Entry
	op ops.Op
	ops.Rolling
	// uses are the elements that it names, and named those that a routine's body does.
	uses, named []schema.ID
	// floor is the earliest stage that other ops leave it, and stage the one that it gets.
	floor, stage ops.Stage
}

// splitter gives each op the earliest stage that its operator allows and that keeps its meaning. Ops name elements by
// identity, so most of them can pass a rename.
type splitter struct {
	*Release
	logs    *history.History
	members []*member
	records []DataRecord
}

func split(h *history.History, window emit.Window, name string, records []DataRecord) (*Release, *fault) {
	first, end := window[0], window[0]+len(window)
	cursor := h.CursorAt(first)
	r := &Release{Name: name, first: first, start: cursor.Seek(first).Clone(), end: cursor.Seek(end).Clone(), engine: h.Logs[h.Entries[first].Log].Engine}
	s := &splitter{Release: r, logs: h, records: records}
	if f := s.readMembers(cursor, window); f != nil {
		return nil, f
	}
	for done := false; !done; {
		s.assignStages()
		if s.keepReplaced() || s.keepOverloadsApart() || s.keepAccessRulesTogether() {
			continue
		}
		failing := s.replay()
		switch {
		case failing == nil:
			done = !s.keepTriggersTogether()
		case failing.stage == ops.Finishing:
			return nil, &fault{failing.ID, "it cannot run after the ops that contract must run first"}
		default:
			failing.floor = failing.stage + 1
		}
	}
	for _, check := range []func() *fault{s.checkEnd, s.checkMembers, s.checkRecords, s.checkNewAccess, s.findCasts, s.findRelaxed, s.findStandIns, s.findPinned} {
		if f := check(); f != nil {
			return nil, f
		}
	}
	s.findHomes()
	s.adviseOfUpserts()
	return r, nil
}

func (s *splitter) readMembers(cursor *history.Cursor, window emit.Window) *fault {
	context := &ops.Release{Start: s.start, End: s.end, Filled: map[schema.ID]bool{}}
	s.fills = map[oplog.OpID]*ops.FillColumn{}
	for _, i := range window {
		entry := &s.logs.Entries[i]
		s.Ops, s.members = append(s.Ops, entry.ID), append(s.members, &member{Entry: entry, op: entry.Op()})
		if fill, is := history.As[*ops.FillColumn](entry); is && !context.IsNew(s.end.Last(fill.On).Parent) {
			context.Filled[fill.On], s.fills[entry.ID] = true, fill
		}
	}
	for n, m := range s.members {
		context.Catalog = cursor.Seek(window[n])
		m.Rolling, m.uses = context.RollingOf(m.op), ops.Reads(m.op)
		if s.isOnlyOfNew(m) {
			m.Rolling = ops.Rolling{Slow: m.Slow}
		}
		if m.Stage == ops.NoStage {
			return &fault{m.ID, m.Note}
		}
		for _, change := range m.Changes {
			if e := change.After; e != nil && e.Routine() != nil && (change.Before == nil || change.Before.Routine().Body != e.Routine().Body) {
				m.named = append(m.named, changedNamesIn(cursor.Seek(window[n]+1), s.members[:n], e)...)
			}
		}
	}
	return nil
}

// isOnlyOfNew reports whether an op works on tables, types and routines of which old clients know nothing.
func (s *splitter) isOnlyOfNew(m *member) bool {
	isOld := func(id schema.ID) bool {
		e := s.end.Last(id)
		return s.start.Get(id) != nil || s.start.Get(e.Parent) != nil && s.start.Get(e.Parent).Kind != schema.KindSchema
	}
	if len(m.Changes) == 0 {
		return history.Is[*ops.FillColumn](m.Entry) && s.fills[m.ID] == nil
	}
	return !slices.ContainsFunc(m.Changes, func(change schema.Change) bool { return isOld(change.Element().ID) }) &&
		(m.Stage != ops.NoStage || !slices.ContainsFunc(m.uses, isOld))
}

// replay runs the ops in the order of their stages, and returns the first that fails there.
func (s *splitter) replay() *member {
	stages := make([]int, len(s.logs.Entries))
	s.Stages = map[oplog.OpID]ops.Stage{}
	for i := s.first; i < len(stages); i++ {
		stages[i] = 1 + int(ops.NoStage)
	}
	inExpand := 0
	for n, m := range s.members {
		stages[s.first+n], s.Stages[m.ID] = 1+int(m.stage), m.stage
		if m.stage.InExpand() {
			inExpand++
		}
	}
	s.History = s.logs.Staged(stages)
	for i := s.first; i < s.first+len(s.members); i++ {
		if entry := &s.History.Entries[i]; entry.Fault != nil {
			return s.members[slices.Index(s.Ops, entry.ID)]
		}
	}
	s.mid = s.History.CursorAt(s.first + inExpand).Seek(s.first + inExpand)
	return nil
}

// checkEnd refuses an order that ends in another schema than the logs'.
func (s *splitter) checkEnd() *fault {
	end := s.first + len(s.members)
	for _, e := range schema.Differing(s.end, s.History.CursorAt(end).Seek(end)) {
		return s.faultAt(e.ID, "in the order of the two phases, "+s.end.Describe(e)+" would not end as the oplog has it")
	}
	return nil
}

// faultAt blames the last op of contract that changes one of some element's parts, or else the last op of all.
func (s *splitter) faultAt(id schema.ID, why string) *fault {
	for _, m := range slices.Backward(s.members) {
		if !m.stage.InExpand() && slices.ContainsFunc(m.Changes, func(c schema.Change) bool { return c.Element().ID == id || c.Element().Parent == id }) {
			return &fault{m.ID, why}
		}
	}
	return &fault{s.Ops[len(s.Ops)-1], why}
}

// checkMembers refuses an op that new clients cannot do without, and that has to wait for contract. It warns of the others.
func (s *splitter) checkMembers() *fault {
	const needed = schema.KindSchema | schema.KindExtension | schema.AnyType | schema.KindEnumValue | schema.KindTable | schema.KindMaterializedView
	isNeeded := func(change schema.Change) bool {
		e := change.After
		if change.Before != nil || s.end.Get(e.ID) == nil {
			return false
		}
		isOfNewTable := s.start.Get(e.Parent) == nil && s.end.Get(e.Parent) != nil && s.end.Get(e.Parent).Kind == schema.KindTable
		return e.Kind.Is(needed) || e.Kind == schema.KindSequence && e.Sequence().OwnedBy == 0 ||
			e.Kind == schema.KindColumn && s.end.Get(e.Parent).Kind != schema.KindView || isOfNewTable && e.Kind.Is(schema.KindTrigger|schema.KindPolicy)
	}
	for _, m := range s.members {
		switch {
		case m.stage.InExpand():
		case history.Is[*ops.MarkData](m.Entry), history.Is[*ops.FillColumn](m.Entry), slices.ContainsFunc(m.Changes, isNeeded):
			return &fault{m.ID, "new clients need it, and it relies on a name, a type or a routine that only contract changes"}
		case m.stage == ops.Finishing && m.Both:
			return &fault{m.ID, "it must run when the names change, and follows an op that cannot"}
		case m.Stage.InExpand() && !slices.ContainsFunc(m.Changes, func(c schema.Change) bool { return c.Element().Kind.Is(schema.AnyRoutine | schema.KindView) }):
			at, _ := s.logs.Find(m.ID)
			s.Advisories = append(s.Advisories, diag.Note(Deferred, "%s takes effect only at contract, with the ops that it goes with", s.logs.Title(at)))
		}
	}
	return nil
}

// adviseOfUpserts warns of each key that one version has and the database lacks between the phases.
func (s *splitter) adviseOfUpserts() {
	for _, m := range s.members {
		for _, change := range m.Changes {
			e := change.Element()
			isKey := e.Key() != nil || e.Index() != nil && e.Index().Unique
			if !isKey || s.mid.Get(e.ID) != nil || s.start.Get(e.Parent) == nil || s.end.Get(e.Parent) == nil || s.end.Get(e.Parent).Kind != schema.KindTable {
				continue
			}
			if change.After == nil && s.start.Get(e.ID) != nil {
				s.Advisories = append(s.Advisories, diag.Warn(Upserts, "expand drops %s, so an old client's ON CONFLICT that needs it fails", s.start.Describe(s.start.Get(e.ID))).
					WithHint("if old clients have such an upsert, drop it in a later release"))
			} else if change.Before == nil && s.end.Get(e.ID) != nil {
				s.Advisories = append(s.Advisories, diag.Warn(Upserts, "%s comes only at contract, so a new client's ON CONFLICT that needs it fails until then", s.end.Describe(s.end.Get(e.ID))).
					WithHint("if new clients have such an upsert, add it in an earlier release"))
			}
		}
	}
}

func (s *splitter) between() ops.Between { return s.Release.between("") }

func (s *splitter) findCasts() *fault {
	s.twinned = map[schema.ID]bool{}
	cursor := s.History.CursorAt(s.first)
	for i := s.first; i < s.first+len(s.members); i++ {
		entry := &s.History.Entries[i]
		if s.Stages[entry.ID].InExpand() {
			continue
		}
		for _, cast := range entry.Casts() {
			at := cursor.Seek(i)
			why := s.between().WhyNoTwin(at, cast)
			switch {
			case why != "":
			case s.end.Get(cast.On) == nil:
				why = "a later op drops " + at.Path(cast.On) + ", so remove the cast"
			case s.isCast(cast.On):
				why = at.Path(cast.On) + " is cast twice"
			case s.Stages[entry.ID] != ops.Switching, slices.ContainsFunc(ops.Reads(&cast), func(id schema.ID) bool { return s.mid.Get(id) == nil }):
				why = "it relies on something that only contract changes"
			}
			if why != "" {
				return &fault{entry.ID, why}
			}
			s.casts = append(s.casts, cast)
			for _, e := range at.Dependents(cast.On, schema.AnyKind) {
				s.twinned[e.ID] = true
			}
		}
	}
	return nil
}

func (r *Release) isCast(column schema.ID) bool {
	return slices.ContainsFunc(r.casts, func(cast ops.CastColumn) bool { return cast.On == column })
}

func (s *splitter) findRelaxed() *fault {
	for _, m := range s.members {
		for _, change := range slices.Backward(m.Changes) {
			column := s.mid.Get(change.Element().ID)
			if change.After != nil || column == nil || column.Kind != schema.KindColumn || s.end.Get(column.Parent) == nil || s.mid.Get(column.Parent).Kind != schema.KindTable {
				continue
			}
			relax, why := s.between().MustRelax(column)
			if why != "" {
				return &fault{m.ID, why}
			} else if relax {
				s.relaxed = append(s.relaxed, column.ID)
			}
		}
	}
	return nil
}

func (s *splitter) findHomes() {
	touched := map[schema.ID]bool{}
	for _, m := range s.members {
		for _, id := range m.uses[:min(len(m.uses), 1)] {
			touched[s.end.SchemaOf(id).ID] = true
		}
		for _, change := range m.Changes {
			touched[s.end.SchemaOf(change.Element().ID).ID] = true
		}
	}
	for _, in := range s.standIns {
		touched[in.Parent] = true
	}
	s.homes = slices.DeleteFunc(slices.Clone(s.mid.Children(0, schema.KindSchema)), func(home *schema.Element) bool { return !touched[home.ID] })
}
