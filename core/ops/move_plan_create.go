package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// writeAfterEdits writes the steps that use the new names, around the moves and drops that writeBeforeEdits rendered.
func (t *movePlan) writeAfterEdits(w *Script) {
	first := len(w.steps)
	secure := t.createTables(w)
	added := slices.DeleteFunc(t.created.of(schema.KindColumn), func(e *schema.Element) bool { return t.created.has[e.Parent] || e.Inherited })
	slices.SortFunc(added, schema.ByRank)
	for _, column := range added {
		if column.Column().Generated.IsZero() {
			t.addNullable(w, column)
		}
	}
	t.keptColumns(w, false)
	clearHazards(w.steps[first:], t.created.has)

	if len(t.moves.steps) > 0 {
		t.moves.steps[0].Imposes = t.imposes
	}
	w.steps = append(w.steps, t.moves.steps...)
	t.restoreDomains(w, added)
	for _, column := range added {
		t.finishColumn(w, column)
	}
	t.keptColumns(w, true)
	t.carryCounters(w)
	if len(t.drops.steps) > 0 {
		t.drops.steps[0].Breaks = t.broken()
	} else if len(t.moves.steps) > 0 {
		t.moves.steps[0].Breaks = t.broken()
	}
	w.steps = append(w.steps, t.drops.steps...)

	first = len(w.steps)
	for _, table := range t.created.of(schema.KindTable) {
		if _, loaded := t.targets[table.ID]; loaded && len(t.transfers) > 0 {
			// Checking the foreign keys is planned from these statistics, and so are the clients' first queries.
			w.step(nil, w.F("ANALYZE %v", table))
		}
	}
	w.create(w.Plan(t.remainder()))
	for _, g := range t.rivals {
		g.restore(w, []schema.ID{g.keys[0].Parent})
	}
	w.step(nil, secure...)
	clearHazards(w.steps[first:], t.created.has)
	w.finishRemaking(t.remaking)
}

// createTables creates the new tables with no constraint, index or trigger. It returns the statements that turn their
// row security on, which must wait for the rows.
func (t *movePlan) createTables(w *Script) (secure []ddl.Text) {
	var elements []*schema.Element
	var hidden []schema.Change
	for _, e := range t.created.list {
		if e.Kind == schema.KindTable {
			secure = append(secure, w.RowSecurity(e, &schema.Table{})...)
			for _, part := range t.Children(e.ID, schema.AnyIndexed|schema.KindCheck) {
				hidden = append(hidden, t.Delete(part.ID))
			}
		}
		// PostgreSQL 18 would number the name, since the old table's constraint still has it.
		if def := e.Column(); t.Engine >= 18 && t.replaces[e.Parent] && def.NotNull && def.NotNullName == "" {
			e = e.Clone()
			e.Column().NotNullName = schema.ObjectName(t.Get(e.Parent).Name, e.Name, "not_null")
			hidden = append(hidden, t.Put(e))
		}
		if e.Kind == schema.KindTable || t.created.has[e.Parent] || e.Kind == schema.KindSequence && t.created.has[t.Get(e.Sequence().OwnedBy).Parent] {
			elements = append(elements, e)
		}
	}
	for _, unit := range w.Plan(ddl.Request{Elements: elements}) {
		w.step(nil, slices.DeleteFunc(unit.Create, func(sql ddl.Text) bool { return slices.Contains(secure, sql) })...)
	}
	t.Undo(hidden)
	return secure
}

// addNullable adds a column as nullable and with no default, which rewrites no row.
func (t *movePlan) addNullable(w *Script, column *schema.Element) {
	nullable := column.Clone()
	def := nullable.Column()
	def.NotNull, def.Default, def.Identity = false, schema.SQL{}, ""
	if t.waitsForDomain(column) {
		def.Type, def.Settings = typeWithoutDomain(t.Catalog, def.Type), nil
	}
	change := t.Put(nullable)
	w.build([]*schema.Element{nullable})
	t.Undo([]schema.Change{change})
}

func (t *movePlan) finishColumn(w *Script, column *schema.Element) {
	def := column.Column()
	if !def.Generated.IsZero() {
		w.build([]*schema.Element{column})
		return
	}
	if def.NotNull {
		w.setNotNull(column)
	}
	for _, sequence := range t.Dependents(column.ID, schema.KindSequence) {
		switch {
		case sequence.Sequence().Identity:
			w.addIdentity(column)
		case t.created.has[sequence.ID]:
			w.build([]*schema.Element{sequence})
		}
	}
	if !def.Default.IsZero() {
		w.step(column, w.SetDefault(column, false))
	}
}

func (w *Script) setNotNull(column *schema.Element) *Step {
	sql := w.AlterColumn(column, false) + " SET NOT NULL"
	if name := column.Column().NotNullName; name != "" && column.Kind == schema.KindColumn {
		sql = w.F("%v ADD CONSTRAINT %v NOT NULL %v", w.Alter(column.Parent), name, column)
	} else if name != "" {
		sql = w.F("%v ADD CONSTRAINT %v NOT NULL", w.Alter(column.ID), name)
	}
	return w.step(column, sql).imposing(w.PathOf(column) + " is NOT NULL")
}

// addIdentity makes a column an identity column, with all that the catalog says of its sequence.
func (w *Script) addIdentity(column *schema.Element) {
	sequence := w.OwnedSequence(column.ID)
	w.step(column, w.F("%v ADD %v", w.AlterColumn(column, false), w.Identity(column)))
	w.finishSequence(sequence)
}

// finishSequence sets the comment and grants of a sequence that a column definition created.
func (w *Script) finishSequence(sequence *schema.Element) {
	if sequence.Comment != "" {
		w.step(nil, w.Comment(sequence))
	}
	w.step(nil, w.Grants(sequence, w.GrantsOnCreate(sequence), sequence.Grants)...)
}

// keptColumns writes the changes to NOT NULL of the columns that stay in place: those that set it, or those that drop it.
func (t *movePlan) keptColumns(w *Script, setting bool) {
	for _, change := range t.net {
		old, now := change.Before, change.After
		if old == nil || now == nil || now.Kind != schema.KindColumn || t.created.has[now.ID] || now.Inherited ||
			old.Column().NotNull == now.Column().NotNull || now.Column().NotNull != setting {
			continue
		}
		if setting {
			w.setNotNull(now)
		} else {
			w.dropNotNull(now)
		}
	}
}

// carryCounters attaches sequences to their new columns, and advances each to the furthest of the sequences that it
// replaces.
func (t *movePlan) carryCounters(w *Script) {
	for _, column := range t.created.of(schema.KindColumn) {
		for _, sequence := range t.Dependents(column.ID, schema.KindSequence) {
			own := w.Name(sequence)
			sources := slices.DeleteFunc(slices.Clone(t.counters[column.ID]), func(name ddl.Text) bool { return name == own })
			if !t.created.has[sequence.ID] {
				w.step(nil, w.OwnedBy(sequence, column.ID))
			}
			isNew := t.created.has[sequence.ID]
			switch {
			case len(sources) > 0 && isNew:
				w.carry(sequence, sources...)
			case len(sources) > 0:
				w.carry(sequence, append(sources, own)...)
			}
			_, isInteger := schema.IntegerLimit(column.Column().Type.Parts().Base)
			if isInteger && (t.uncounted[column.ID] || isNew && len(sources) == 0 && len(t.transfers) > 0 && !t.numbered[column.ID]) {
				w.step(nil, w.Advance(sequence, column))
			}
		}
	}
}

// carry advances a sequence to the furthest value of some others.
func (w *Script) carry(sequence *schema.Element, sources ...ddl.Text) {
	from := sources[0]
	if len(sources) > 1 {
		states := ddl.Join(sources, " UNION ALL ", func(name ddl.Text) ddl.Text { return "SELECT last_value, is_called FROM " + name })
		from = w.F("(%v) AS counters ORDER BY last_value%v, is_called DESC LIMIT 1", states, w.If(sequence.Sequence().Increment > 0, " DESC"))
	}
	w.step(nil, ddl.Block(w.F("PERFORM setval(%v, last_value, is_called) FROM %v", ddl.Literal(string(w.Name(sequence))), from)))
}

// remainder is what is built once the rows are in: the obstacles that survive the op, and all that is new.
func (t *movePlan) remainder() ddl.Request {
	request := t.obstacles.request()
	listed := map[schema.ID]bool{}
	for _, e := range request.Elements {
		listed[e.ID] = true
	}
	for _, change := range t.net {
		if e := change.After; e != nil && !e.Kind.Is(stored) && !listed[e.ID] && !pgsql.IsPublication(e) {
			request.Elements = append(request.Elements, e)
		}
	}
	return request
}
