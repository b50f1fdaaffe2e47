package drift

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// create adds a source's element to the log, if all that it depends on can be created. alter does the rest.
func (c *converger) create(s *schema.Element) {
	if s.Parent != 0 && !c.source.paired(s.Parent) {
		return
	}
	switch parent := c.source.Get(s.Parent); {
	case s.Kind == schema.KindColumn && parent.Kind.Is(schema.AnyView):
		c.ensure(parent)
	case s.Kind == schema.KindColumn:
		c.createColumn(s)
	case s.Kind == schema.KindSequence:
		c.createSequence(s)
	case s.Kind == schema.KindTable:
		c.createTable(s)
	case s.Kind == schema.KindEnumValue:
		c.createValue(s, parent)
	case s.Kind == schema.KindEnum:
		c.make(s, &ops.CreateType{Birth: c.birth(s), Values: c.source.Names(s.Enum().Values)})
	case inCycle(c.source.Catalog, s):
		for _, column := range c.source.Columns(s.ID) {
			c.provide(s, c.source.TypeOf(column).Element)
		}
		c.make(s, &ops.CreateView{Birth: c.birth(s), ViewDef: c.stub(c.source.Catalog, s)})
	case c.provide(s, s.Uses()...) && !c.source.paired(s.ID) && (s.Parent == 0 || c.source.paired(s.Parent)):
		c.make(s, c.creation(s))
	}
}

func (c *converger) make(s *schema.Element, op ops.Op) {
	if !c.applyAs(op, s) {
		return
	}
	if c.setsOwners && s.Owner != "" && s.Owner != c.Runner && !c.ignoresRole(s.Owner) {
		c.owners[s.ID] = s.Owner
	}
	c.keepUncompared(s)
}

func (c *converger) birth(s *schema.Element) ops.Birth {
	return ops.Birth{In: c.source.partner[s.Parent], Name: s.Name}
}

func (c *converger) creation(s *schema.Element) ops.Op {
	w, birth := c.wanted(s), c.birth(s)
	only := s.Kind.Is(schema.AnyIndexed) && len(c.source.Copies(s)) < len(c.source.Partitions(s.Parent))
	adopts := s.Kind.Is(schema.AnyIndexed) && ops.ReachesPartitions(c.log.Get(birth.In), only)
	switch s.Kind {
	case schema.KindSchema:
		return &ops.CreateSchema{Name: s.Name}
	case schema.KindExtension:
		return &ops.CreateExtension{Birth: birth, Def: *w.Extension()}
	case schema.KindDomain:
		return &ops.CreateDomain{Birth: birth, Def: *w.Column()}
	case schema.KindComposite:
		return &ops.CreateCompositeType{Birth: birth}
	case schema.KindRange:
		return &ops.CreateRangeType{Birth: birth, Def: *w.Range()}
	case schema.KindFunction, schema.KindProcedure:
		return &ops.CreateFunction{Procedure: s.Kind == schema.KindProcedure, Birth: birth, Def: *w.Routine()}
	case schema.KindPrimaryKey, schema.KindUnique:
		w.Key().IndexComment = ""
		return &ops.AddKey{Primary: s.Kind == schema.KindPrimaryKey, Birth: birth, Def: *w.Key(), Only: only, Adopts: adopts}
	case schema.KindCheck:
		return &ops.AddCheck{Birth: birth, Def: *w.Check()}
	case schema.KindExclusion:
		return &ops.AddExclusion{Birth: birth, Def: *w.Index(), Only: only, Adopts: adopts}
	case schema.KindIndex:
		return &ops.CreateIndex{Birth: birth, Def: *w.Index(), Only: only, Adopts: adopts}
	case schema.KindForeignKey:
		return &ops.AddForeignKey{Birth: birth, Def: *w.ForeignKey()}
	case schema.KindView, schema.KindMaterializedView:
		return &ops.CreateView{Birth: birth, ViewDef: c.viewDef(s)}
	case schema.KindTrigger:
		w.Trigger().Firing = ""
		return &ops.CreateTrigger{Birth: birth, Def: *w.Trigger()}
	case schema.KindPolicy:
		return &ops.CreatePolicy{Birth: birth, Def: c.wantedPolicy(s)}
	case schema.KindVerbatim:
		return &ops.CreateVerbatim{Birth: birth, Def: *w.Verbatim()}
	case schema.KindColumn, schema.KindSequence, schema.KindTable, schema.KindEnum, schema.KindEnumValue: // each takes several ops, in a function of its own
	}
	panic("no op creates a " + s.Kind.String())
}

func (c *converger) viewDef(s *schema.Element) ops.ViewDef {
	def := ops.ReplacingView(c.source.Catalog, s).ViewDef
	def.Def = *c.wanted(s).View()
	// A dump leaves every materialized view unfilled, whatever the database had.
	def.Def.NoData = def.Def.NoData && !c.Dumped
	return def
}

func (c *converger) createTable(s *schema.Element) {
	table := s.Table()
	// What the columns need comes first, so that the table's ops stand together and make one statement.
	for _, column := range c.source.Columns(s.ID) {
		for _, id := range column.Uses() {
			if used := c.source.Get(id); used != nil && used.Parent != s.ID && (used.Kind != schema.KindSequence || !isSerial(column, used)) {
				c.ensure(used)
			}
		}
	}
	if !c.provide(s, append(usesOf(table.Bound), table.Parents()...)...) {
		return
	}
	for _, parent := range table.Parents() {
		c.dropGoneParts(c.source.partner[parent])
	}
	if table.PartitionOf == 0 {
		c.make(s, &ops.CreateTable{Birth: c.birth(s), Unlogged: table.Unlogged, Storage: table.Storage, ReferenceData: table.ReferenceData})
	} else if c.inLog(table.PartitionOf).IsPartitioned() {
		w := c.wanted(s).Table()
		c.make(s, &ops.CreatePartition{Birth: c.birth(s), Of: w.PartitionOf, Bound: w.Bound, Unlogged: table.Unlogged, Storage: table.Storage})
	}
}

// createColumn makes the column whole where it can, so that the rows that exist get its default.
func (c *converger) createColumn(s *schema.Element) {
	column, sequence := s.Column(), c.source.OwnedSequence(s.ID)
	serial := sequence != nil && !c.source.paired(sequence.ID) && isSerial(s, sequence)
	if !c.provide(s, append(usesOf(column.Generated), column.Type.Element)...) {
		return
	}
	hasDefault := !serial && c.provide(s, usesOf(column.Default)...)
	if c.source.paired(s.ID) {
		return
	}
	op := &ops.AddColumn{Birth: c.birth(s), Def: *c.wanted(s).Column()}
	op.Def.Settings = nil
	if !hasDefault {
		op.Def.Default = schema.SQL{}
	}
	if serial {
		op.Def.Type = schema.Type{Text: serialNames[sequence.Sequence().Type]}
	}
	if serial || column.Identity != "" {
		op.Sequence = ownedSequence(sequence)
	}
	c.make(s, op)
}

var serialNames = map[string]string{"smallint": "smallserial", "integer": "serial", "bigint": "bigserial"}

func isSerial(column, sequence *schema.Element) bool {
	def := column.Column()
	return def.NotNull && def.Type.Same(schema.Type{Text: sequence.Sequence().Type}) && def.Default.Same(pgsql.Nextval(sequence.ID))
}

func ownedSequence(s *schema.Element) ops.OwnedSequence {
	settings := ops.SettingsOf(s.Sequence())
	settings.Type = ""
	return ops.OwnedSequence{Name: s.Name, Settings: settings}
}

func (c *converger) createSequence(s *schema.Element) {
	sequence := s.Sequence()
	if column := c.source.Get(sequence.OwnedBy); column != nil && (sequence.Identity || !c.source.paired(column.ID) && isSerial(column, s)) {
		c.ensure(column)
		if sequence.Identity || c.source.paired(s.ID) {
			return
		}
	}
	c.make(s, &ops.CreateSequence{Birth: c.birth(s), Settings: ops.SettingsOf(sequence), Unlogged: sequence.Unlogged})
}

func (c *converger) createValue(s, enum *schema.Element) {
	op, values := &ops.AddEnumValue{Birth: c.birth(s)}, enum.Enum().Values
	at, ours := slices.Index(values, s.ID), c.inLog(enum.ID).Enum().Values
	for before := at - 1; before >= 0 && op.After == 0; before-- {
		op.After = c.source.partner[values[before]]
	}
	switch {
	case len(ours) == 0 || op.After == ours[len(ours)-1]:
		op.After = 0
	case op.After == 0:
		op.Before = ours[0]
	}
	c.make(s, op)
}

func usesOf(sql schema.SQL) (ids []schema.ID) {
	(&schema.Walker{ID: func(id *schema.ID) { ids = append(ids, *id) }}).VisitSQL(&sql)
	return ids
}

// wanted returns a source's element with the log's ids. References to elements that the log will not have stay as names.
func (c *converger) wanted(s *schema.Element) *schema.Element {
	foreign := func(id schema.ID) bool { return c.foreign(&c.source, id) }
	w := s.Clone()
	w.Walk(&schema.Walker{
		Writes: true,
		Type: func(t *schema.Type) {
			if foreign(t.Element) {
				*t = schema.Type{Text: pgsql.TypeName(c.source.Catalog, *t)}
			}
		},
		SQL: func(sql *schema.SQL) {
			if slices.ContainsFunc(usesOf(*sql), foreign) {
				*sql = c.rebound(s, *sql)
			}
		},
	})
	return w.Remap(func(id schema.ID) schema.ID {
		if c.log.Get(id) != nil && c.source.Get(id) == nil {
			return id
		}
		return c.source.partner[id]
	})
}

var clauses = map[schema.Kind]pgsql.Clause{
	schema.KindView: pgsql.Query, schema.KindMaterializedView: pgsql.Query, schema.KindPolicy: pgsql.PolicyExpr,
	schema.KindFunction: pgsql.RoutineBody, schema.KindProcedure: pgsql.RoutineBody, schema.KindVerbatim: pgsql.Statement,
	schema.KindTrigger: pgsql.TriggerCall, schema.KindIndex: pgsql.IndexKeys,
}

// rebound binds a source's SQL in the log, where some of its names stand for nothing.
func (c *converger) rebound(s *schema.Element, sql schema.SQL) schema.SQL {
	text, site := pgsql.Render(c.source.Catalog, sql), pgsql.Site{Clause: cmp.Or(clauses[s.Kind], pgsql.RowExpr)}
	if c.source.Get(s.Parent).Kind != schema.KindSchema {
		site.On = c.source.partner[s.Parent]
	}
	for _, site.Clause = range []pgsql.Clause{site.Clause, pgsql.RowExpr, pgsql.TriggerWhen} {
		if bound, err := (pgsql.Binder{Catalog: c.log.Catalog, SearchPath: []string{"public"}, Trusting: true}).Bind(site, text); err == nil {
			return bound
		}
	}
	return schema.SQL{Text: text}
}
