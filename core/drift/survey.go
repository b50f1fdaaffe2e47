package drift

import (
	"slices"

	"example.com/retrofit/core/base/parallel"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// findings are the differences among the elements that are compared.
type findings struct {
	gone, added []*schema.Element
	changed     []changed
}

type changed struct {
	h, s *schema.Element
	in   aspect
}

func (f findings) empty() bool { return len(f.gone)+len(f.added)+len(f.changed) == 0 }

func (m *comparison) survey() (f findings) {
	for _, home := range m.log.Children(0, schema.KindSchema) {
		if m.leftOut(&m.log, home) {
			continue
		}
		m.look(&f, home)
		for _, h := range m.mayDiffer(home) {
			m.look(&f, h)
		}
	}
	m.lookForAdded(&f, m.source.loose.of(schema.AnyKind))
	return f
}

// mayDiffer returns, in the catalog's order, a schema's elements that a quick comparison does not show to be unchanged.
func (m *comparison) mayDiffer(home *schema.Element) []*schema.Element {
	quick := m.quick()
	var groups [][]*schema.Element
	for _, e := range m.log.Children(home.ID, schema.AnyKind) {
		groups = append(groups, []*schema.Element{e})
	}
	parallel.Split(groups, func(part [][]*schema.Element) {
		var family []*schema.Element
		for i, group := range part {
			family = slices.AppendSeq(append(family[:0], group[0]), m.log.Tree(group[0].ID))
			part[i] = slices.Clone(slices.DeleteFunc(family, func(h *schema.Element) bool {
				s := m.inSource(h.ID)
				return s != nil && quick.differ(h, s) == 0
			}))
		}
	})
	return slices.Concat(groups...)
}

func (m *comparison) look(f *findings, h *schema.Element) {
	s := m.inSource(h.ID)
	if s == nil {
		if !m.leftOut(&m.log, h) && !isPublic(h) {
			f.gone = append(f.gone, h)
		}
	} else if in := m.differ(h, s); in != 0 && !m.leftOut(&m.log, h) && !m.leftOut(&m.source, s) {
		f.changed = append(f.changed, changed{h, s, in})
	}
}

func (m *comparison) lookForAdded(f *findings, among []*schema.Element) {
	for _, s := range among {
		if !m.source.paired(s.ID) && !m.leftOut(&m.source, s) && !m.needsNoLog(s) {
			f.added = append(f.added, s)
		}
	}
	slices.SortFunc(f.added, schema.ByRank)
	f.added, m.log.freed, m.source.freed = slices.Compact(f.added), nil, nil
}

// reach is the part of a log's catalog where a difference can be, so that a survey after the first
// costs no more than the change is big.
type reach map[schema.ID]bool

// widen takes in an element, and all whose comparison looks at it.
func (r reach) widen(c *schema.Catalog, id schema.ID) {
	e := c.Last(id)
	if e == nil {
		return
	}
	r[id], r[e.Parent] = true, true
	near := c.Dependents(id, schema.AnyKind)
	if e.Kind != schema.KindSchema {
		near = append(near, c.Children(id, schema.AnyKind)...)
	}
	for _, other := range near {
		r[other.ID] = true
	}
}

func (r reach) elements(c *schema.Catalog) (found []*schema.Element) {
	for id := range r {
		if e := c.Get(id); e != nil {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, schema.ByRank)
	return found
}

// resurvey is survey, given the last one's findings and the ops since then.
func (m *comparison) resurvey(last findings, since []history.Entry, within reach) (f findings) {
	touched := map[schema.ID]bool{}
	for _, id := range slices.Concat(m.log.freed, schema.IDs(last.gone)) {
		touched[id] = true
	}
	for _, change := range last.changed {
		touched[change.h.ID] = true
	}
	for i := range since {
		for _, change := range since[i].Changes {
			touched[change.Element().ID] = true
		}
	}
	for id := range touched {
		within.widen(m.log.Catalog, id)
	}
	for _, h := range within.elements(m.log.Catalog) {
		m.look(&f, h)
	}
	among := slices.Clone(last.added)
	for _, id := range m.source.freed {
		among = append(among, m.source.Get(id))
	}
	m.lookForAdded(&f, among)
	return f
}

// isPublic reports whether e is the schema public, which every database has even if a source or a log does not mention it.
func isPublic(e *schema.Element) bool { return e.Kind == schema.KindSchema && e.Name == "public" }

// needsNoLog reports whether a source's schema is there only by default, or only for what is left out, such as models.
func (m *comparison) needsNoLog(s *schema.Element) bool {
	return s.Kind == schema.KindSchema && (isPublic(s) || m.source.CountChildren(s.ID) > 0) &&
		!slices.ContainsFunc(m.source.Children(s.ID, schema.AnyKind), func(e *schema.Element) bool {
			return !m.leftOut(&m.source, e) && (!m.source.paired(e.ID) || m.moved(m.inLog(e.ID), e))
		})
}
