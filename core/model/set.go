package model

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
)

// Set is a project's models, with their references resolved.
type Set struct {
	// Models is ordered by depth and then by name, so each follows all that it reads.
	Models []*Model
	byName map[string]*Model
}

// NewSet parses the files. The first fault, in the files' order, refuses them all.
func NewSet(files []File, homes Homes) (*Set, error) {
	s := &Set{Models: make([]*Model, len(files)), byName: make(map[string]*Model, len(files))}
	faults := make([]error, len(files))
	var parsers errgroup.Group
	parsers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		parsers.Go(func() error {
			s.Models[i], faults[i] = parse(file, nil)
			return faults[i]
		})
	}
	if parsers.Wait() != nil {
		return nil, cmp.Or(faults...)
	}
	for _, m := range s.Models {
		if other := s.byName[m.Name]; other != nil {
			return nil, diag.Refuse(BadName, "the model %s is also defined by %s", m.Name, other.File()).
				At(diag.Place{File: m.File()}).WithHint("a model is named by its file, whatever the folder: rename one")
		}
		s.byName[m.Name] = m
	}
	if err := s.readTableNames(homes); err != nil {
		return nil, err
	}
	l := linker{set: s, linked: map[*Model]bool{}}
	for _, m := range s.Models {
		if err := l.link(m); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(s.Models, func(a, b *Model) int { return cmp.Or(cmp.Compare(a.Depth, b.Depth), cmp.Compare(a.Name, b.Name)) })
	return s, nil
}

type linker struct {
	set    *Set
	linked map[*Model]bool // false while the model is on the path
	path   []string
}

func (l *linker) link(m *Model) error {
	if l.linked[m] {
		return nil
	}
	l.linked[m], l.path = false, append(l.path, m.Name)
	var inherited []string
	for _, ref := range m.query.Refs {
		upstream, err := l.need(m, ref.Name, func() diag.Place { return m.QueryPlace(ref.Start) })
		if err != nil {
			return err
		}
		m.Upstream = append(m.Upstream, upstream)
		if !upstream.Kind.HoldsHistory() {
			inherited = append(inherited, upstream.Volatile...)
		}
	}
	m.Audited = map[string]*Model{m.Name: m}
	for i, audit := range m.Audits {
		if audit.Kind == References && m.Audited[audit.Model] == nil {
			var err error
			m.Audited[audit.Model], err = l.need(m, audit.Model, func() diag.Place { return m.AuditPlace(i) })
			if err != nil {
				return err
			}
		}
	}
	m.traced = sync.OnceValue(func() pgsql.ModelTrace {
		return m.query.Trace(func(i int) pgsql.ModelColumns { return m.Upstream[i].relationColumns(m.Upstream[i].Columns()) })
	})
	m.Volatile = m.query.VolatileColumns(inherited)
	l.linked[m], l.path = true, l.path[:len(l.path)-1]
	return nil
}

// need links a model that is built before m.
func (l *linker) need(m *Model, name string, place func() diag.Place) (*Model, error) {
	needed, err := l.set.Find(name)
	if err != nil {
		return nil, diag.From(err).At(place())
	}
	if done, seen := l.linked[needed]; seen && !done {
		loop := slices.Concat(l.path[slices.Index(l.path, name):], []string{name})
		return nil, diag.Refuse(Cycle, "models refer to each other in a circle: %s", strings.Join(loop, " -> ")).
			At(place()).WithHint("remove one of these references")
	}
	if err := l.link(needed); err != nil {
		return nil, err
	}
	m.Needs, m.Depth = append(m.Needs, needed), max(m.Depth, needed.Depth+1)
	return needed, nil
}

// Find returns the model of that name.
func (s *Set) Find(name string) (*Model, error) {
	if m := s.byName[name]; m != nil {
		return m, nil
	}
	hint := text.Suggest(name, s.Names(), "a model is named by its file, as in models/"+name+".sql")
	for _, m := range s.Models {
		if slices.ContainsFunc(m.MigrateFrom, func(origin Name) bool { return origin.Name == name }) {
			hint = "it was renamed to " + m.Name
		}
	}
	return nil, diag.Refuse(UnknownModel, "there is no model %q", name).WithHint("%s", hint)
}

// Names lists the models' names in name order.
func (s *Set) Names() []string { return slices.Sorted(maps.Keys(s.byName)) }

// Relations are the models' relations on a target.
func (s *Set) Relations(target Target) map[Name]bool {
	relations := make(map[Name]bool, len(s.Models))
	for _, m := range s.Models {
		relations[m.In(target)] = true
	}
	return relations
}

// Schemas lists, in order, the schemas that a build of the target reads its state from:
// the target's own, those that headers name, and those of declared origins.
func (s *Set) Schemas(target Target) []string {
	schemas := []string{target.Schema}
	for _, m := range s.Models {
		schemas = append(schemas, m.In(target).Schema)
		for _, origin := range m.DeclaredOrigins(target) {
			schemas = append(schemas, origin.Schema)
		}
	}
	slices.Sort(schemas)
	return slices.Compact(schemas)
}
