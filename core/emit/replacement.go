package emit

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// replacement is something that one action takes away and a later one gives back. No commit may come between them.
type replacement struct {
	what     feature
	old, now *schema.Element
	// from and to are the two actions. to is -1 while nothing has replaced it.
	from, to int
	// dropped says that old is gone, and not only renamed or changed; and isNew that now is a new element.
	dropped, isNew bool
}

// feature is something that clients rely on an element for. The element that provides it may change.
type feature struct {
	aspect aspect
	kinds  schema.Kind
	// on is the element's schema or table, or for a setting the element itself.
	on   schema.ID
	name string
}

type aspect uint8

const (
	byName aspect = iota
	primaryKey
	hasDefault
	notNull
	rowSecurity
	forcedRowSecurity
	replicaIdentity
	inForce
	privilege
	// option is one of a view, or a trait of a routine.
	option
	// attached is a table's place among the partitions of another.
	attached
	// published is a table or schema in a publication.
	published
	// withheld is the lack of a privilege.
	withheld
	// domainRules are those that a column has from its type.
	domainRules
)

// namespaces groups the kinds of which one can take another's name.
var namespaces = []schema.Kind{
	schema.AnyRelation | schema.KindSequence | schema.AnyType, schema.AnyRoutine, schema.AnyConstraint | schema.KindIndex,
}

// replacements finds them among a window's actions.
type replacements struct {
	*migration
	// missing holds what has been taken away and not yet replaced, oldest first. all includes what has been replaced.
	missing map[feature][]*replacement
	all     []*replacement
	// original maps an element to the one that it replaces, and created holds the other elements that the window
	// creates.
	original map[schema.ID]schema.ID
	created  map[schema.ID]bool
	// madeBy gives the action that made each replacing element.
	madeBy map[schema.ID]int
	// regranted gives the action that first gave back each lost privilege.
	regranted map[feature]int
	// newRelations gives the action that made each relation which takes another's name.
	newRelations map[schema.ID]int
	// firstAdjusted gives the first action that changed an element's owner, grants or options.
	firstAdjusted map[schema.ID]int
	// roles are the new elements, in order, that take no dropped element's name but may take over its job.
	roles []*replacement
	// sharers are the changes that cannot replace an element alone, but may take over part of its job: an element that
	// is redefined under its name, and a column's new NOT NULL.
	sharers []*replacement
}

func (m *migration) findReplacements() {
	r := &replacements{
		migration: m, missing: map[feature][]*replacement{}, original: m.succeeds, created: make(map[schema.ID]bool, m.countOps()),
		madeBy: map[schema.ID]int{}, firstAdjusted: map[schema.ID]int{}, newRelations: map[schema.ID]int{}, regranted: map[feature]int{},
	}
	for i := range m.actions {
		for change := range m.changes(&m.actions[i]) {
			r.note(i, change)
		}
	}
	r.matchByRole()
	r.linkSharedJobs()
	for _, loss := range r.all {
		r.warn(loss)
	}
	r.noteLoosened()
}

func (r *replacements) identity(id schema.ID) schema.ID {
	if original, replaces := r.original[id]; replaces {
		return original
	}
	return id
}

func (r *replacements) nameOf(e *schema.Element) feature {
	f := feature{byName, e.Kind, r.identity(e.Parent), e.Name}
	if at := slices.IndexFunc(namespaces, e.Kind.Is); at >= 0 {
		f.kinds = namespaces[at]
	}
	if e.Kind == schema.KindVerbatim {
		f.name = e.Verbatim().Class + " " + e.Name
	}
	if e.IsGlobal() {
		f.on = 0
	}
	// A partitioned table's trigger is on each of its partitions too.
	for parent := r.history.Catalog.Last(e.Parent); e.Kind == schema.KindTrigger && parent.Kind == schema.KindTable && parent.Table().PartitionOf != 0; {
		parent = r.history.Catalog.Last(parent.Table().PartitionOf)
		f.on = r.identity(parent.ID)
	}
	return f
}

// features lists what an element provides to clients, apart from the job that matchByRole compares.
func (r *replacements) features(e *schema.Element) []feature {
	if e == nil {
		return nil
	}
	found := []feature{r.nameOf(e)}
	add := func(holds bool, a aspect, name string) {
		if holds {
			found = append(found, feature{aspect: a, on: r.identity(e.ID), name: name})
		}
	}
	switch column, table := e.Column(), e.Table(); {
	case e.Kind == schema.KindPrimaryKey:
		found = append(found, feature{aspect: primaryKey, on: r.identity(e.Parent)})
	case column != nil:
		add(hasValue(column), hasDefault, "")
		add(column.NotNull, notNull, "")
		if r.hasDomain(e) {
			add(true, domainRules, column.Type.Element.String())
		}
	case table != nil:
		add(table.PartitionOf != 0, attached, table.PartitionOf.String())
		add(table.RowSecurity, rowSecurity, "")
		add(table.ForceRowSecurity, forcedRowSecurity, "")
		add(table.ReplicaIdentity != "" && table.ReplicaIdentity != "nothing", replicaIdentity, "")
	case e.Kind == schema.KindTrigger:
		add(e.Trigger().Firing == "" || e.Trigger().Firing == "always", inForce, "")
	case e.Kind == schema.KindView:
		for _, o := range e.View().Options {
			add(!pgsql.IsOff(o.Value), option, o.Name)
		}
	case e.Routine() != nil:
		for _, trait := range e.Routine().Traits {
			add(true, option, trait)
		}
	case pgsql.IsPublication(e):
		for _, m := range pgsql.ReadPublication(e).Members {
			add(m.ID != 0, published, m.ID.String())
		}
	case e.Validity() != nil:
		add(!e.Validity().NotEnforced, inForce, "")
	}
	for _, g := range e.Grants {
		add(true, privilege, g.Privilege+" "+g.Role)
		// A grant on some columns may take the place of one on their table.
		if e.Kind == schema.KindColumn {
			found = append(found, feature{aspect: privilege, on: r.identity(e.Parent), name: g.Privilege + " " + g.Role})
		}
	}
	return found
}

func (r *replacements) note(i int, change schema.Change) {
	old, now := change.Before, change.After
	r.noteEquipping(i, change)
	switch {
	case old == nil:
		r.noteNew(i, now)
		return
	case r.created[old.ID]:
		// It may have been doing the job of something older, under another name.
		if now == nil && len(r.all) > 0 && old.Kind.Is(roleKinds) && !r.created[old.Parent] {
			r.lose(r.nameOf(old), i, change)
		}
		if now != nil {
			r.noteRenameIntoPlace(i, old, now)
			r.noteAdjustment(i, old, now)
		}
		return
	}
	// Going down, a routine must not lose its restrictions at a commit that comes before its drop.
	if first, adjusted := r.firstAdjusted[old.ID]; adjusted && r.Down && now == nil && old.Routine() != nil {
		r.link(first, i)
	}
	r.noteLooserPolicy(i, change)
	r.noteSharer(i, old, now)
	had, has := r.features(old), r.features(now)
	for _, f := range had {
		if !slices.Contains(has, f) {
			r.lose(f, i, change)
			if f.aspect == privilege && now != nil {
				r.restore(feature{withheld, f.kinds, f.on, f.name}, i, now, false)
			}
		}
	}
	for _, f := range has {
		switch {
		case slices.Contains(had, f):
		case f.aspect == privilege:
			r.noteGrant(f, i, change)
		case f.aspect == replicaIdentity:
			r.restore(f, i, now, false)
			r.noteRowIdentity(i, f.on)
		default:
			r.restore(f, i, now, false)
		}
	}
	r.noteAdjustment(i, old, now)
}

func (r *replacements) lose(f feature, i int, change schema.Change) {
	loss := &replacement{what: f, old: change.Before, from: i, to: -1, dropped: change.After == nil}
	r.missing[f], r.all = append(r.missing[f], loss), append(r.all, loss)
}

func (r *replacements) noteNew(i int, e *schema.Element) {
	if len(r.all) == 0 {
		r.noteCreated(i, e)
		return
	}
	if e.Kind == schema.KindPrimaryKey {
		r.restore(feature{aspect: primaryKey, on: r.identity(e.Parent)}, i, e, true)
		r.noteRowIdentity(i, r.identity(e.Parent))
	}
	loss := r.restore(r.nameOf(e), i, e, true)
	if loss == nil {
		r.noteCreated(i, e)
		return
	}
	r.noteSharer(i, loss.old, e)
	if e.Kind.Is(schema.AnyRelation) {
		r.newRelations[e.ID] = i
	}
	// One that was only renamed lives on, with its own settings.
	if loss.dropped || ops.IsRemade(loss.old, e) {
		r.original[e.ID], r.madeBy[e.ID] = r.identity(loss.old.ID), i
	}
	for _, f := range r.features(e)[1:] {
		r.restore(f, i, e, true)
	}
}

// noteCreated is for a new element that takes no other's name.
func (r *replacements) noteCreated(i int, e *schema.Element) {
	r.created[e.ID] = true
	if !r.created[e.Parent] && e.Kind.Is(roleKinds) {
		r.roles = append(r.roles, &replacement{now: e, to: i})
	}
}

// restore marks the oldest loss of a feature as replaced, and returns it. A routine's overloads are matched by their parameters where
// possible.
func (r *replacements) restore(f feature, i int, e *schema.Element, isNew bool) *replacement {
	losses := r.missing[f]
	if len(losses) == 0 {
		return nil
	}
	at := max(slices.IndexFunc(losses, func(loss *replacement) bool {
		return e.Routine() != nil && loss.old.Routine() != nil && e.Routine().HasSignature(loss.old.Routine().Signature())
	}), 0)
	loss := losses[at]
	r.missing[f] = slices.Delete(losses, at, at+1)
	r.close(loss, i, e, isNew)
	return loss
}

func (r *replacements) close(loss *replacement, i int, e *schema.Element, isNew bool) {
	loss.to, loss.now, loss.isNew = i, e, isNew
	if first, adjusted := r.firstAdjusted[loss.old.ID]; adjusted && loss.what.aspect == byName && first < loss.from {
		r.link(first, i)
	}
	if loss.from < i {
		r.link(loss.from, i)
		r.actions[loss.from].replaced = append(r.actions[loss.from].replaced, loss)
		r.actions[i].replaces = append(r.actions[i].replaces, loss)
	}
}

const roleKinds = schema.AnyConstraint | schema.KindIndex | schema.KindTrigger | schema.KindPolicy

// matchByRole pairs a dropped element with one that is created later, under another name, to do the same job.
func (r *replacements) matchByRole() {
	dropped := map[schema.ID][]*replacement{}
	for _, loss := range r.all {
		if loss.what.aspect == byName && loss.dropped && loss.old.Kind.Is(roleKinds) {
			dropped[loss.what.on] = append(dropped[loss.what.on], loss)
		}
	}
	for _, gain := range r.roles {
		for _, loss := range dropped[r.identity(gain.now.Parent)] {
			switch {
			case loss.old.ID == gain.now.ID || !SameRole(loss.old, gain.now):
			case gain.to < loss.from && gain.now.Kind == schema.KindTrigger && loss.to < 0:
				// With both in place, a write would fire twice.
				if slices.Equal(routinesOf(loss.old), routinesOf(gain.now)) {
					r.link(gain.to, loss.from)
				}
			case gain.to < loss.from:
			case loss.to < 0:
				r.close(loss, gain.to, gain.now, true)
			case gain.now.Kind == schema.KindPolicy:
				// A table's policies take effect in combination.
				r.link(loss.from, gain.to)
			}
		}
	}
}

func routinesOf(trigger *schema.Element) (ids []schema.ID) {
	for _, ref := range trigger.Trigger().Call.Refs {
		ids = append(ids, ref.Target)
	}
	return ids
}

func isUnique(e *schema.Element) bool {
	return e.Kind.Is(schema.AnyKey|schema.KindExclusion) || e.Kind == schema.KindIndex && e.Index().Unique
}

// SameRole reports whether one part of a table may be meant to stand in for another.
func SameRole(old, now *schema.Element) bool {
	switch {
	case old.Kind == now.Kind && old.Kind.Is(schema.KindPrimaryKey|schema.KindTrigger|schema.KindPolicy):
		return true
	case old.Kind != now.Kind && !(old.Kind.Is(schema.AnyIndexed) && now.Kind.Is(schema.AnyIndexed)), isUnique(old) && !isUnique(now):
		return false
	case old.Kind == schema.KindForeignKey:
		return slices.ContainsFunc(old.ForeignKey().Columns, func(id schema.ID) bool { return slices.Contains(now.ForeignKey().Columns, id) })
	}
	uses := now.Uses()
	return len(uses) == 0 || slices.ContainsFunc(old.Uses(), func(id schema.ID) bool { return slices.Contains(uses, id) })
}
