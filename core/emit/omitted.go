package emit

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// An INSERT that omits a column relies on a default or a trigger for a value, and on the column's rules to accept that.
// If it works at both ends of a window, it must work at each commit too.

// valueChange is a set of ways in which a change alters what such an INSERT does.
type valueChange uint8

const (
	gainsValue valueChange = 1 << iota
	changesValue
	losesValue
	// requiresValue is a new NOT NULL on a column with no default, and allowsNull the end of a NOT NULL.
	requiresValue
	allowsNull
	// limitsValue is a new check or foreign key, and freesValue the end of one.
	limitsValue
	freesValue
)

// awaitedBy returns the earlier changes that are wrong without one of these.
func (later valueChange) awaitedBy() (first valueChange) {
	if later&gainsValue != 0 {
		first |= losesValue | requiresValue
	}
	if later&allowsNull != 0 {
		first |= losesValue
	}
	if later&(gainsValue|changesValue|losesValue) != 0 {
		first |= limitsValue
	}
	if later&freesValue != 0 {
		first |= gainsValue | changesValue | losesValue
	}
	return first
}

// valueEvent is such a change to a column or domain.
type valueEvent struct {
	what   valueChange
	column *schema.Element
	action int
}

// linkValues keeps the changes to a column's default, filling triggers and rules together, where one is wrong without a later one.
func (m *migration) linkValues() {
	if m.fromNothing {
		return
	}
	// earlier has the events of each column and domain, and users those of the columns of each type.
	earlier, users, isNew := map[schema.ID][]valueEvent{}, map[schema.ID][]valueEvent{}, map[schema.ID]bool{}
	columns := sync.OnceValue(m.changedColumns)
	for i := range m.actions {
		var events []valueEvent
		for change := range m.changes(&m.actions[i]) {
			e := change.Element()
			if change.Before == nil && e.Kind.Is(schema.KindTable|schema.KindDomain) {
				isNew[e.ID] = true
			}
			if !isNew[e.ID] && !isNew[e.Parent] {
				events = append(events, m.valueEvents(change, columns)...)
			}
		}
		for _, event := range events {
			id, typ := event.column.ID, event.column.Column().Type.Element
			for _, before := range slices.Concat(earlier[id], users[id], earlier[typ]) {
				if before.action == i || before.what&event.what.awaitedBy() == 0 {
					continue
				}
				m.link(before.action, i)
				if rule := &m.actions[before.action]; before.what&event.what.awaitedBy()&(requiresValue|limitsValue) != 0 {
					rule.valueFrom = append(rule.valueFrom, i)
				}
			}
			event.action = i
			earlier[id], users[typ] = append(earlier[id], event), append(users[typ], event)
		}
	}
}

// changedColumns lists, by table, the columns that the window changes or whose rules it changes.
func (m *migration) changedColumns() map[schema.ID][]*schema.Element {
	columns := map[schema.ID][]*schema.Element{}
	for i := range m.actions {
		for change := range m.changes(&m.actions[i]) {
			switch e := change.Element(); {
			case e.Kind == schema.KindColumn:
				columns[e.Parent] = append(columns[e.Parent], cmp.Or(change.Before, e))
			case e.Kind.Is(schema.KindCheck | schema.KindForeignKey):
				for _, id := range e.Uses() {
					if column := m.history.Catalog.Last(id); column != nil && column.Kind == schema.KindColumn {
						columns[column.Parent] = append(columns[column.Parent], column)
					}
				}
			}
		}
	}
	return columns
}

func (m *migration) valueEvents(change schema.Change, columns func() map[schema.ID][]*schema.Element) (events []valueEvent) {
	c, old, now := m.history.Catalog, change.Before, change.After
	add := func(holds bool, what valueChange, column *schema.Element) {
		if holds && what != 0 && column != nil && column.Column() != nil {
			events = append(events, valueEvent{what: what, column: column})
		}
	}
	compare := func(table schema.ID, was, is string) {
		if was == is {
			return
		}
		for _, column := range columns()[table] {
			filled, fills := mayFill(was, column, c.Last(column.ID)), mayFill(is, column, c.Last(column.ID))
			add(fills && !filled, gainsValue, column)
			add(filled && !fills, losesValue, column)
		}
	}
	switch e := change.Element(); {
	case e.Column() != nil:
		add(true, columnValueChange(old, now), e)
	case e.Kind.Is(schema.KindCheck|schema.KindForeignKey) && (old == nil || now == nil):
		ruled := append(slices.Clip(e.Uses()), e.Parent)
		if fk := e.ForeignKey(); fk != nil {
			ruled = fk.Columns
		}
		for _, id := range ruled {
			add(old == nil, limitsValue, c.Last(id))
			add(now == nil, freesValue, c.Last(id))
		}
	case e.Kind == schema.KindTrigger:
		compare(e.Parent, fillingCode(old, c.Last), fillingCode(now, c.Last))
	case e.Routine() != nil && old != nil && now != nil:
		for _, trigger := range c.Dependents(e.ID, schema.KindTrigger) {
			compare(trigger.Parent, fillingCode(trigger, func(schema.ID) *schema.Element { return old }), fillingCode(trigger, func(schema.ID) *schema.Element { return now }))
		}
	}
	return events
}

func columnValueChange(old, now *schema.Element) (what valueChange) {
	var was, is schema.Column
	if old != nil {
		was = *old.Column()
	}
	if now != nil {
		is = *now.Column()
	}
	switch had, has := hasValue(&was), hasValue(&is); {
	case now == nil:
	case has && !had:
		what = gainsValue
	case had && !has:
		what = losesValue
	case !was.Default.Same(is.Default):
		what = changesValue
	}
	if is.NotNull && !was.NotNull && !hasValue(&is) {
		what |= requiresValue
	}
	if was.NotNull && !is.NotNull {
		what |= allowsNull
	}
	// No INSERT has relied on a new column yet, and no rule has been on it.
	if old == nil {
		what &= requiresValue
	}
	return what
}

func hasValue(c *schema.Column) bool {
	return !c.Default.IsZero() || c.Identity != "" || !c.Generated.IsZero()
}

// fillingCode returns the call and the body of a trigger that can change an inserted row, in lower case. Otherwise it is empty.
func fillingCode(trigger *schema.Element, find func(schema.ID) *schema.Element) string {
	if trigger == nil {
		return ""
	}
	def := trigger.Trigger()
	if def.Timing != "before" || !def.PerRow || !slices.Contains(def.Events, "insert") || def.Firing == "disabled" || def.Firing == "replica" {
		return ""
	}
	code := def.Call.Text
	for _, id := range routinesOf(trigger) {
		if e := find(id); e != nil && e.Routine() != nil {
			code += " " + e.Routine().Body
		}
	}
	return strings.ToLower(code)
}

var setsWholeRow = text.Pattern(`\bnew\s*:?=|\binto\s+(strict\s+)?new\s*[^.\s]|\breturn\s+[\w."]+\s*\(`)

// mayFill reports whether a trigger's code names a column, or makes the whole row anew.
func mayFill(code string, versions ...*schema.Element) bool {
	return code != "" && (setsWholeRow().MatchString(code) || slices.ContainsFunc(versions, func(column *schema.Element) bool {
		return pgsql.HasWord(code, column.Name)
	}))
}

// postponeRules takes out of a group the rules that wait for a value and can as well follow its commit, in their online form.
// The others lose their staged form, since that would impose them ahead of the value.
func (s *scheduler) postponeRules(g *commitGroup) (postponed []int) {
	for n := len(g.members) - 1; n >= 0; n-- {
		i := g.members[n]
		switch a := &s.actions[i]; {
		case a.valueFrom == nil || a.online == nil || a.online.isMove:
		case s.canFollow(g.members[n:]):
			postponed, g.members = slices.Insert(postponed, 0, i), slices.Delete(g.members, n, n+1)
		default:
			a.staged = nil
		}
	}
	return postponed
}

// canFollow reports whether the first of some actions, a new rule, can run after the others.
func (s *scheduler) canFollow(members []int) bool {
	rule := &s.actions[members[0]]
	if len(rule.links) > 0 || rule.transaction != 0 || rule.until > slices.Max(rule.valueFrom) || s.isChangedLater(members) {
		return false
	}
	conflicts := map[claim]bool{}
	for _, c := range s.claimsOf(rule) {
		for _, mode := range conflictingModes[c.mode] {
			conflicts[claim{mode, c.id, c.name}] = true
		}
	}
	return !slices.ContainsFunc(members[1:], func(i int) bool {
		a := &s.actions[i]
		return slices.Contains(a.links, members[0]) && !slices.Contains(rule.valueFrom, i) ||
			!s.needsNoRule(a) && slices.ContainsFunc(s.claimsOf(a), func(c claim) bool { return conflicts[c] })
	})
}

// needsNoRule reports whether an action only changes defaults and triggers, or adds indexes. An identity, say, needs its NOT NULL.
func (m *migration) needsNoRule(a *action) bool {
	for change := range m.changes(a) {
		switch old, now := change.Before, change.After; {
		case change.Element().Kind == schema.KindTrigger, old == nil && now.Kind == schema.KindIndex:
		case old == nil || now == nil || now.Column() == nil || old.Column().Default.Same(now.Column().Default) || old.Column().Identity != now.Column().Identity:
			return false
		}
	}
	return a.records == nil && !a.opaque
}
