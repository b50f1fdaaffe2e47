package emit

import (
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// claim is what an action does with one element or name. Two actions may change places unless their claims conflict.
type claim struct {
	mode claimMode
	id   schema.ID
	name string
}

type claimMode uint8

const (
	// needs is an element that the action's SQL names or relies on.
	needs claimMode = iota
	// neededToDrop is an element that a dropped one relied on, and namedByDrop one that the DROP statement names.
	neededToDrop
	namedByDrop
	// queries is a relation that a query reads, where a new column could change what a name refers to. gainsColumn is
	// a table that gets a column.
	queries
	gainsColumn
	// reshapes is an element that is made, dropped, retyped or moved; renames and adjusts are the lesser changes.
	reshapes
	renames
	adjusts
	// extends is an enum that gains a value.
	extends
	// losesKey is a table that loses a unique index, and seeksKey one that a new foreign key references.
	losesKey
	seeksKey
	// fills is a column that a backfill writes, or its domain, and losesRule one that loses a rule on its values.
	fills
	losesRule
	takesName
	// callsRoutine and changesRoutine have no id: a body may call any routine.
	callsRoutine
	changesRoutine
	// builds is any action but a drop, and isBarrier one that changes how all else is named or granted.
	builds
	isBarrier
	// isAnything is any action but a new enum value, and isOpaque one whose effects are unknown.
	isAnything
	isOpaque
)

var conflictingModes = func() map[claimMode][]claimMode {
	modes := map[claimMode][]claimMode{}
	for mode, others := range map[claimMode][]claimMode{
		reshapes:       {needs, neededToDrop, namedByDrop, reshapes, renames, adjusts, extends},
		renames:        {needs, namedByDrop, renames, adjusts, extends},
		adjusts:        {needs, neededToDrop, adjusts},
		extends:        {extends},
		gainsColumn:    {queries, gainsColumn},
		seeksKey:       {losesKey},
		fills:          {needs, losesRule},
		takesName:      {takesName},
		changesRoutine: {callsRoutine},
		isBarrier:      {builds},
		isOpaque:       {isAnything},
	} {
		for _, other := range others {
			modes[mode] = append(modes[mode], other)
			if other != mode {
				modes[other] = append(modes[other], mode)
			}
		}
	}
	return modes
}()

type claimList struct {
	catalog *schema.Catalog
	claims  []claim
}

func (l *claimList) add(mode claimMode, ids ...schema.ID) {
	for _, id := range ids {
		l.claims = append(l.claims, claim{mode: mode, id: id})
	}
}

// uses claims an element together with the relation and the schema that qualify its name.
func (l *claimList) uses(mode claimMode, ids ...schema.ID) {
	for _, id := range ids {
		for e := l.catalog.Last(id); e != nil; e = l.catalog.Last(e.Parent) {
			l.add(mode, e.ID)
			if mode == needs && e.Kind.Is(schema.AnyRoutine) {
				l.add(callsRoutine, 0)
			}
		}
	}
}

func (l *claimList) name(e *schema.Element) {
	l.claims = append(l.claims, claim{mode: takesName, name: e.Name, id: l.catalog.SchemaOf(e.Parent).ID})
}

// claimsOf lists what an action relies on and what it changes.
func (m *migration) claimsOf(a *action) []claim {
	l := &claimList{catalog: m.history.Catalog}
	if a.newValue != nil {
		l.add(extends, a.newValue.Parent)
		l.add(reshapes, a.newValue.ID)
		for change := range m.changes(a) {
			l.uses(namedByDrop, change.Element().Uses()...)
		}
		l.uses(namedByDrop, l.catalog.Last(a.newValue.Parent).Parent)
		return l.claims
	}
	if len(a.steps) > 0 {
		l.add(isAnything, 0)
	}
	if a.opaque {
		l.add(isOpaque, 0)
	}
	onlyDrops := m.onlyDrops(a)
	if !onlyDrops && len(a.steps) > 0 {
		l.add(builds, 0)
		l.add(reshapes, a.rebuilt...)
		l.uses(needs, a.touched...)
		for _, id := range a.rebuilt {
			l.uses(needs, l.catalog.Last(id).Uses()...)
			l.queried(l.catalog.Last(id))
		}
		for _, entry := range m.entries(a) {
			if a.records == nil && entry.Readable() {
				l.uses(needs, ops.Reads(entry.Op())...)
			}
		}
		if column := m.filledBy(a); column != 0 {
			l.fill(m.before(a), column)
		}
	}
	for change := range m.changes(a) {
		if !onlyDrops {
			l.change(change)
		} else if change.After == nil {
			l.drop(change.Before)
		}
	}
	return l.claims
}

// onlyDrops reports whether an action does nothing but drop what holds no rows.
func (m *migration) onlyDrops(a *action) (drops bool) {
	for change := range m.changes(a) {
		switch e := change.Element(); {
		case change.After != nil && (change.Before == nil || e.Kind != schema.KindTable || isReshaped(change) || e.Name != change.Before.Name):
			return false
		case change.After == nil && e.Kind.Is(schema.KindTable|schema.KindSchema|schema.KindExtension|schema.KindEnumValue):
			return false
		case change.After == nil:
			drops = true
		}
	}
	return drops && !a.opaque
}

func (l *claimList) drop(e *schema.Element) {
	l.add(reshapes, e.ID)
	l.name(e)
	l.uses(neededToDrop, append(e.Uses(), e.Parent)...)
	l.add(namedByDrop, l.catalog.SchemaOf(e.Parent).ID)
	switch {
	case e.Kind.Is(schema.AnyRoutine | schema.KindVerbatim | schema.AnyView | schema.AnyType):
		// The steps around the drop look these up by name too.
		l.uses(namedByDrop, e.Uses()...)
	case e.Kind == schema.KindPolicy:
		l.uses(namedByDrop, append(e.Uses(), e.Parent)...)
	case e.Kind != schema.KindIndex:
		l.add(namedByDrop, e.Parent)
	}
	if e.Kind == schema.KindColumn {
		l.add(gainsColumn, e.Parent)
	}
	if isUnique(e) {
		l.add(losesKey, e.Parent)
	}
	if isUnique(e) || e.Kind.Is(schema.AnyConstraint) {
		l.add(losesRule, append(e.Uses(), e.Parent)...)
	}
}

// filledBy returns the column that an action backfills, or 0.
func (m *migration) filledBy(a *action) schema.ID {
	if a.records != nil || len(a.steps) == 0 || !history.Is[*ops.FillColumn](&m.history.Entries[a.first]) {
		return 0
	}
	if fill, ok := m.history.Entries[a.first].Op().(*ops.FillColumn); ok {
		return fill.On
	}
	return 0
}

// fill keeps a backfill after the drop of a rule that its values may break, and ahead of a new rule that needs them.
func (l *claimList) fill(c *schema.Catalog, column schema.ID) {
	l.add(fills, schema.IDs(c.WithCopies(c.Get(column)))...)
	l.add(fills, schema.IDs(ops.DomainsOf(c, c.Get(column)))...)
}

func (l *claimList) change(change schema.Change) {
	e := change.Element()
	switch {
	case change.Before == nil || change.After == nil || isReshaped(change):
		l.add(reshapes, e.ID)
	case onlyRenames(change):
		l.add(renames, e.ID)
	default:
		l.add(adjusts, e.ID)
	}
	if e.Kind.Is(schema.KindSchema|schema.KindExtension) || e.Kind == schema.KindVerbatim && len(e.Uses()) == 0 {
		l.add(isBarrier, 0)
	}
	if e.Kind.Is(schema.AnyRoutine) {
		l.add(changesRoutine, 0)
	}
	moved := change.Before == nil || change.After == nil || change.Before.Name != change.After.Name || change.Before.Parent != change.After.Parent
	for _, version := range []*schema.Element{change.Before, change.After} {
		if version == nil || version.Kind == schema.KindSchema {
			continue
		}
		l.uses(needs, append(version.Uses(), version.Parent)...)
		l.queried(version)
		switch {
		case moved && e.Kind == schema.KindColumn:
			l.add(gainsColumn, version.Parent)
			l.claims = append(l.claims, claim{takesName, version.Parent, version.Name})
		case moved:
			l.name(version)
		}
		if fk := version.ForeignKey(); fk != nil {
			l.add(seeksKey, fk.Table)
		}
		if table := version.Table(); table != nil && (moved || isReshaped(change)) {
			l.add(reshapes, table.Parents()...)
		}
		if change.After == nil && isUnique(version) {
			l.add(losesKey, version.Parent)
		}
	}
}

func (l *claimList) queried(e *schema.Element) {
	if e.Kind.Is(schema.AnyView | schema.AnyRoutine | schema.KindPolicy | schema.KindVerbatim) {
		l.add(queries, append(e.Uses(), e.Parent)...)
	}
}

func onlyRenames(change schema.Change) bool {
	return change.Before != nil && change.After != nil && change.Before.Name != change.After.Name && !isReshaped(change)
}

// isReshaped reports whether a change to an existing element can invalidate what was built on it.
func isReshaped(change schema.Change) bool {
	old, now := change.Before, change.After
	switch {
	case old == nil || now == nil:
		return false
	case old.Parent != now.Parent || old.AttachedTo != now.AttachedTo:
		return true
	case old.Kind == schema.KindTable:
		a, b := old.Table(), now.Table()
		return a.PartitionOf != b.PartitionOf || len(a.Inherits) != len(b.Inherits) || !a.PartitionBy.Same(b.PartitionBy) || a.Unlogged != b.Unlogged
	case old.Column() != nil:
		a, b := old.Column(), now.Column()
		return a.Type != b.Type || a.Collation != b.Collation || !a.Generated.Same(b.Generated)
	}
	return old.Name == now.Name && !ops.Alike(old, now)
}
