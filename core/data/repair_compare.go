package data

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// compare notes what has become of an element that the record uses, and reports whether it is written differently now.
func (m *repairer) compare(was *schema.Element) bool {
	is, what := m.now.Get(was.ID), m.then.Describe(was)
	switch {
	case is == nil:
		m.faults.add("%s %s", what, m.whyGone(was))
		return false
	case was.Kind == schema.KindColumn && is.Parent != was.Parent:
		m.faults.add("%s has moved to table %s", what, m.now.Path(is.Parent))
		return false
	case was.Kind == schema.KindColumn:
		m.checkValues(was, is)
	case was.Kind.Is(schema.AnyRelation | namedKinds):
		if partition, lost := m.between.lostPartition(was.ID); lost {
			m.faults.add("partition %s was detached or dropped from %s, and may have taken some of the rows along", partition, what)
		}
		from, to := qualifiedName(m.then, was), qualifiedName(m.now, is)
		if shadow := find(m.now, m.path, []string{is.Name}, is.Kind); from == to && shadow != nil && shadow != is &&
			find(m.then, m.path, []string{was.Name}, was.Kind) == was {
			m.repairs.add("%s is named in full, since %s now hides it", what, qualifiedName(m.now, shadow))
			return true
		}
		if from != to {
			m.repairs.add("%s %s is now %s", was.Kind, from, to)
		}
		return from != to
	}
	if is.Name != was.Name {
		m.repairs.add("%s is now %s", what, is.Name)
	}
	return is.Name != was.Name
}

// dropped is the reason given for an element whose rows went nowhere else.
const dropped = "was dropped"

// whyGone says why an element no longer exists.
func (m *repairer) whyGone(was *schema.Element) string {
	if m.between.Catalog.Last(was.ID) == nil {
		return "is no longer in the oplog"
	}
	if kind, consumed := m.between.dataChange(was.ID); consumed {
		return "was consumed by " + kind
	}
	if m.isReplaced(was) {
		return "was dropped, and the " + was.Name + " that was added later is another column"
	}
	return dropped
}

func (m *repairer) isReplaced(was *schema.Element) bool {
	namesake := m.now.Child(was.Parent, schema.KindColumn, was.Name)
	return was.Kind == schema.KindColumn && namesake != nil && m.then.Get(namesake.ID) == nil
}

// isOmittable reports whether a column was plainly dropped or has become generated, so that a value for it can just be left out.
func (m *repairer) isOmittable(column *schema.Element) bool {
	if column == nil {
		return false
	}
	switch is := m.now.Get(column.ID); {
	case is == nil && m.whyGone(column) == dropped:
		m.repairs.add("%s was dropped, so its values are left out", m.then.Describe(column))
	case is != nil && is.Parent == column.Parent && !is.Column().Generated.IsZero() && column.Column().Generated.IsZero():
		m.repairs.add("%s is generated now, so its values are left out", m.then.Describe(column))
	default:
		return false
	}
	return true
}

// checkValues marks as stale a column whose values no longer mean what they did.
func (m *repairer) checkValues(was, is *schema.Element) {
	from, to := was.Column().Type, is.Column().Type
	if !from.IsZero() && ops.Convert(m.now, from, to) >= ops.MayFail {
		m.faults.add("%s was cast from %s to %s, which is lossy", m.then.Describe(was), pgsql.TypeName(m.then, from), pgsql.TypeName(m.now, to))
	} else if kind, rewritten := m.between.dataChange(was.ID); rewritten {
		m.faults.add("the values of %s went through %s", m.then.Describe(was), kind)
	} else if !m.byCell {
		for _, d := range m.ambiguities(was, is) {
			m.faults.add("%s", d.reason)
		}
	}
}

// checkOpaque marks as stale SQL that cannot be rewritten, if it seems to name something that has changed.
func (m *repairer) checkOpaque(text, why string) {
	words := map[string]bool{}
	for t := range syntax.Scan(text) {
		if t.Kind == syntax.StringToken && isBlock(text) {
			for inner := range syntax.Scan(blockBody(t)) {
				words[wordOf(inner)] = true
			}
		}
		words[wordOf(t)] = true
	}
	probe := repairer{then: m.then, now: m.now, path: m.path, between: m.between}
	for _, e := range mentioned(m.then, m.path, text, schema.AnyRelation|schema.AnyType, nil) {
		probe.compare(e)
		for _, column := range m.then.Columns(e.ID) {
			// Without a list of columns, an INSERT uses them all.
			if words[column.Name] || words["insert"] && m.now.Get(column.ID) == nil {
				probe.compare(column)
				for _, label := range m.then.Children(column.Column().Type.Element, schema.KindEnumValue) {
					if column.Column().Type.Element != 0 && words[label.Name] {
						probe.compare(label)
					}
				}
			}
		}
	}
	for _, e := range namedIn(m.then, m.path, text) {
		if m.follows(e, false) {
			probe.compare(e)
		}
		for _, label := range m.then.Children(e.ID, schema.KindEnumValue) {
			if words[label.Name] {
				probe.compare(label)
			}
		}
	}
	for _, change := range slices.Concat(probe.faults, probe.repairs) {
		m.faults.add("%s, in a statement that %s", change, why)
	}
}

func wordOf(t syntax.Token) string {
	if t.IsName() {
		return t.Name()
	}
	value, _ := cell{text: t.Text, plain: true}.value()
	return value
}
