package emit

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Replacements are not always one for one. A trigger or check may be split in two, two may be merged under the name of one,
// and a rule on a column may come back as another kind.

// noteSharer records a change that may take over part of the job of something else.
func (r *replacements) noteSharer(i int, old, now *schema.Element) {
	switch {
	case now == nil:
	case old.Column() != nil && now.Column() != nil && now.Column().NotNull && !old.Column().NotNull,
		old.Column() != nil && r.hasDomain(now) && old.Column().Type.Element != now.Column().Type.Element,
		now.Kind.Is(roleKinds) && old.Name == now.Name && !ops.Alike(old, now) && (old.ID != now.ID || now.Kind.Is(schema.KindTrigger|schema.KindPolicy)):
		r.sharers = append(r.sharers, &replacement{now: now, to: i})
	}
}

// hasDomain reports whether e is a column whose type is a domain.
func (r *replacements) hasDomain(e *schema.Element) bool {
	return e.Kind == schema.KindColumn && e.Column().Type.Element != 0 && r.history.Catalog.Last(e.Column().Type.Element).Kind == schema.KindDomain
}

// linkSharedJobs keeps the removal of a protection together with every later change that may take over part of its job.
func (r *replacements) linkSharedJobs() {
	removed := map[schema.ID][]*replacement{}
	for _, loss := range r.all {
		isRule := loss.what.aspect == notNull || loss.what.aspect == byName
		isBack := loss.to >= 0 && (loss.what.aspect == notNull || ops.Alike(loss.old, loss.now))
		leavesDomain := loss.what.aspect == domainRules && !loss.dropped && loss.to < 0
		if isRule && !isBack && protects(loss) || leavesDomain {
			table := r.identity(loss.old.Parent)
			removed[table] = append(removed[table], loss)
		}
	}
	for _, gain := range slices.Concat(r.roles, r.sharers) {
		for _, loss := range removed[r.identity(gain.now.Parent)] {
			if loss.old.ID != gain.now.ID && sharesJob(loss.old, gain.now) {
				r.link(loss.from, gain.to)
			}
		}
	}
}

// sharesJob reports whether one part of a table may do some of the job of another. A column stands for its NOT NULL, or its domain.
func sharesJob(old, now *schema.Element) bool {
	switch {
	case old.Column() != nil:
		return now.Kind == schema.KindCheck && slices.Contains(now.Uses(), old.ID)
	case now.Column() != nil:
		return old.Kind == schema.KindCheck && slices.Contains(old.Uses(), now.ID)
	case old.Kind == schema.KindCheck && now.Kind == schema.KindForeignKey:
		return checksKeyColumn(old, now)
	case old.Kind == schema.KindForeignKey && now.Kind == schema.KindCheck:
		return checksKeyColumn(now, old)
	}
	return SameRole(old, now)
}

func checksKeyColumn(check, key *schema.Element) bool {
	return slices.ContainsFunc(check.Uses(), func(id schema.ID) bool { return slices.Contains(key.ForeignKey().Columns, id) })
}
