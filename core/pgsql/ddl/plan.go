package ddl

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/core/schema"
)

// Unit is the statements that make one element, with what is written inside it, and those that remove it.
type Unit struct {
	Element      *schema.Element
	Create, Drop []Text
}

// Request names what Plan is to build. All that the elements need besides is taken to exist.
type Request struct {
	// Elements must include their children.
	Elements []*schema.Element
	// Defaults are columns and domains of which only the default is wanted.
	Defaults              []*schema.Element
	NoOwner, NoPrivileges bool
	// NoDrops skips computing the units' Drop, which is then incomplete.
	NoDrops bool
}

// Plan returns units in an order that PostgreSQL accepts; their Drops work in the reverse order.
// The result depends on the catalog alone. A cycle is cut by adding a default or a check after its table.
func (w Writer) Plan(request Request) []Unit {
	p := &planner{
		Writer: w, Request: request,
		has: make(map[schema.ID]bool, len(request.Elements)), drafts: make(map[schema.ID]*draft, len(request.Elements)),
		plainFamily: map[schema.ID]bool{}, stubbed: map[schema.ID]bool{},
	}
	var schemas []*schema.Element
	for _, e := range p.Elements {
		p.has[e.ID] = true
		if e.Kind == schema.KindSchema {
			schemas = append(schemas, e)
		}
	}
	p.fresh = len(schemas) > 0

	var leaders []*schema.Element
	late := slices.Clip(p.Defaults)
	for _, e := range p.Elements {
		if p.madeWith(e) == nil {
			leaders = append(leaders, e)
		}
		if e.Column() != nil && p.lateDefault(e) {
			late = append(late, e)
		}
	}
	var drafting sync.WaitGroup
	drafting.Go(func() { p.draftAll(leaders) })
	queue := p.queue(leaders, late)
	drafting.Wait()
	p.units = make([]Unit, 0, len(queue)+len(schemas))
	for _, t := range queue {
		if t.onlyDefault {
			p.visitDefault(t.element)
		} else {
			p.visit(t.element)
		}
	}
	// Default privileges come last, or they would add to the grants of all that is built.
	for _, home := range schemas {
		p.defaultGrants(home)
	}
	return p.units
}

// queue orders, by kind and name, the elements that have a unit of their own and the defaults that are set separately.
func (p *planner) queue(leaders, defaults []*schema.Element) []task {
	queue := make([]task, 0, len(leaders)+len(defaults))
	for _, e := range leaders {
		queue = append(queue, task{e, p.phase(e), p.SchemaOf(e.ID).Name, p.sortName(e), false})
	}
	for _, e := range defaults {
		queue = append(queue, task{e, phaseAdditions, p.SchemaOf(e.ID).Name, p.PathOf(e), true})
	}
	slices.SortFunc(queue, func(a, b task) int {
		return cmp.Or(a.phase-b.phase, strings.Compare(a.schema, b.schema), strings.Compare(a.name, b.name), schema.ByRank(a.element, b.element))
	})
	return queue
}

type planner struct {
	Writer
	Request
	has                  map[schema.ID]bool
	plainFamily, stubbed map[schema.ID]bool
	// fresh says that no default privileges are in force yet.
	fresh  bool
	units  []Unit
	drafts map[schema.ID]*draft
}

type task struct {
	element      *schema.Element
	phase        int
	schema, name string
	onlyDefault  bool
}

// The phases give the order where dependencies leave a choice. Besides reading well, they place what
// is used by unbound names (in function bodies, operators, collations) before what may use it.
const (
	phaseSchemas = iota
	phaseExtensions
	phaseLoneVerbatim
	phaseTypes
	phaseFreeRoutines
	phaseFreeVerbatim
	phaseSequences
	phaseTables
	phaseRoutines
	phaseAdditions
	phaseViews
	phaseMaterializedViews
	phaseForeignKeys
	phaseRest
)

var phases = map[schema.Kind]int{
	schema.KindSchema: phaseSchemas, schema.KindExtension: phaseExtensions, schema.KindSequence: phaseSequences,
	schema.KindTable: phaseTables, schema.KindColumn: phaseTables, schema.KindView: phaseViews,
	schema.KindMaterializedView: phaseMaterializedViews, schema.KindForeignKey: phaseForeignKeys,
	schema.KindTrigger: phaseRest, schema.KindPolicy: phaseRest,
}

func (p *planner) phase(e *schema.Element) int {
	if phase, ok := phases[e.Kind]; ok {
		return phase
	}
	switch {
	case e.IsMemberSetting():
		// At this point, a grant on all the functions of a schema reaches only the extensions' functions.
		return phaseExtensions
	case e.Kind.Is(schema.AnyType):
		return phaseTypes
	case e.Kind.Is(schema.AnyRoutine) && p.usesAny(e, schema.AnyRelation|schema.KindColumn):
		return phaseRoutines
	case e.Kind.Is(schema.AnyRoutine):
		return phaseFreeRoutines
	case e.Kind != schema.KindVerbatim && p.Last(e.Parent).Kind == schema.KindMaterializedView:
		return phaseForeignKeys
	case e.Kind != schema.KindVerbatim:
		return phaseAdditions
	case p.usesAny(e, schema.AnyRelation|schema.KindColumn) || e.Verbatim().Class == "EVENT TRIGGER":
		return phaseRest
	case p.usesAny(e, schema.AnyKind) && !e.IsCollation():
		return phaseFreeVerbatim
	}
	return phaseLoneVerbatim
}

// sortName is empty for the kinds that keep the order in which they were made.
func (p *planner) sortName(e *schema.Element) string {
	if e.Kind.Is(schema.KindExtension | schema.KindVerbatim | schema.KindColumn) {
		return ""
	}
	return p.PathOf(e)
}

func (p *planner) usesAny(e *schema.Element, kinds schema.Kind) bool {
	return slices.ContainsFunc(e.Uses(), func(id schema.ID) bool { return p.Last(id).Kind.Is(kinds) })
}

// need puts the unit that makes an element, if it is to be built, before the one being visited.
func (p *planner) need(id schema.ID) {
	if p.has[id] {
		p.visit(p.creator(p.Get(id)))
	}
}

func (p *planner) visit(e *schema.Element) {
	d := p.drafts[e.ID]
	if d.seen {
		return
	}
	d.seen = true
	for _, id := range d.needs {
		if !p.breaksCycle(e, id) {
			p.need(id)
		}
	}
	if p.stubbed[e.ID] {
		p.overStub(&d.Unit)
	}
	p.units = append(p.units, d.Unit)
	for _, index := range d.followers {
		p.need(index)
	}
}

func (p *planner) visitDefault(e *schema.Element) {
	p.need(e.ID)
	for _, ref := range e.Column().Default.Refs {
		p.need(ref.Target)
	}
	p.units = append(p.units, Unit{e, []Text{p.SetDefault(e, true)}, []Text{p.AlterColumn(e, true) + " DROP DEFAULT"}})
}

// prerequisites are what must exist before an element is made: its Uses, less those that are set afterwards.
func (p *planner) prerequisites(e *schema.Element) []schema.ID {
	var extra []schema.ID
	switch {
	case e.Kind == schema.KindTable && e.Table().ReplicaIndex|e.Table().ClusterIndex != 0:
		e = e.Clone()
		e.Table().ReplicaIndex, e.Table().ClusterIndex = 0, 0
	case e.Kind == schema.KindSequence && p.has[e.Sequence().OwnedBy]:
		return nil
	case e.Column() != nil:
		extra = schema.IDs(p.Dependents(e.ID, schema.KindSequence))
		if p.lateDefault(e) {
			e = e.Clone()
			e.Column().Default = schema.SQL{}
		}
	case e.Kind.Is(schema.AnyIndexed) && !p.isPlainFamily(e):
		// ON ONLY holds back an index only from the partitions that exist already.
		extra = schema.IDs(p.Partitions(e.Parent))
	case e.Kind == schema.KindForeignKey:
		extra = schema.IDs(p.WithCopies(p.Last(e.ForeignKey().Key)))
	}
	return append(append(e.Uses(), extra...), p.referencedTwins(e)...)
}

// referencedTwins returns the other keys on a key's columns that a foreign key is tied to. They must come first, since
// PostgreSQL ties a new foreign key to the oldest that fits.
func (p *planner) referencedTwins(e *schema.Element) (twins []schema.ID) {
	if !e.Kind.Is(schema.AnyKey|schema.KindIndex) || e.AttachedTo != 0 {
		return nil
	}
	columns := e.UniqueColumns()
	isReferenced := func(key *schema.Element) bool { return len(p.Dependents(key.ID, schema.KindForeignKey)) > 0 }
	if len(columns) == 0 || p.madeWith(e) != nil || isReferenced(e) {
		return nil
	}
	lacks := func(id schema.ID) bool { return !slices.Contains(columns, id) }
	for _, other := range p.Children(e.Parent, schema.AnyKey|schema.KindIndex) {
		if own := other.UniqueColumns(); len(own) == len(columns) && !slices.ContainsFunc(own, lacks) && isReferenced(other) {
			twins = append(twins, other.ID)
		}
	}
	return twins
}

func (p *planner) defaultGrants(home *schema.Element) {
	if p.NoPrivileges || len(home.Schema().DefaultGrants) == 0 {
		return
	}
	unit := Unit{Element: home}
	for _, d := range home.Schema().DefaultGrants {
		unit.Create = append(unit.Create, p.DefaultGrant(home, d, true))
		unit.Drop = append(unit.Drop, p.DefaultGrant(home, d, false))
	}
	p.units = append(p.units, unit)
}
