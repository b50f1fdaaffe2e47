package drift

import (
	"errors"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// mostPasses bounds the work. One pass is nearly always enough; another repairs what an op did to its neighbours.
const mostPasses = 6

// converger appends ops on demand, as make builds targets: an element is brought into line
// after all that it needs, and whatever stands in an op's way is cleared first.
type converger struct {
	*comparison
	author *history.Author
	// started holds the source's elements that this round has taken up, and waiting those for the next.
	started map[schema.ID]bool
	waiting []*schema.Element
	// outOfTurn holds those that are being handled early, to get them out of an op's way.
	outOfTurn map[schema.ID]bool
	// removing holds the log's elements whose dependents are being dropped.
	removing map[schema.ID]bool
	// made holds the log's elements that these ops have made, which have no rows.
	made map[schema.ID]bool
	// owners are those of the elements that are made again, for a source that names none.
	owners     map[schema.ID]string
	setsOwners bool
	// reach is every element that the ops may have affected, and surveyed counts the ops that it covers.
	reach    reach
	surveyed int
	// err is the first failure, after which nothing more is appended.
	err error
}

func newConverger(author *history.Author, m *comparison) *converger {
	return &converger{
		comparison: m, author: author, reach: reach{}, surveyed: len(author.Added()),
		started: map[schema.ID]bool{}, outOfTurn: map[schema.ID]bool{}, removing: map[schema.ID]bool{},
		made: map[schema.ID]bool{}, owners: map[schema.ID]string{},
	}
}

func converge(author *history.Author, m *comparison, found findings) error {
	if found.empty() {
		return nil
	}
	c := newConverger(author, m)
	c.setsOwners = !m.Dumped || m.Runner != "" || namesOwners(m.log.Catalog)
	for pass := 0; pass < mostPasses && !found.empty() && c.err == nil; pass++ {
		c.pass(found)
		found = c.again(found)
	}
	if c.err != nil {
		return c.err
	}
	return c.verify(found)
}

// namesOwners reports whether a catalog gives any element an owner.
func namesOwners(c *schema.Catalog) bool {
	for _, home := range c.Children(0, schema.KindSchema) {
		if home.Owner != "" || slices.ContainsFunc(c.Children(home.ID, schema.AnyKind), func(e *schema.Element) bool { return e.Owner != "" }) {
			return true
		}
	}
	return false
}

func (c *converger) again(last findings) findings {
	since := c.author.Added()[c.surveyed:]
	c.surveyed += len(since)
	return c.resurvey(last, since, c.reach)
}

// verify forgets the pairs of all that the ops reached, and compares that again by names alone, as the next run will.
func (c *converger) verify(last findings) error {
	c.log.loose = byKind{}
	for _, h := range c.reach.elements(c.log.Catalog) {
		c.unpair(h.ID)
		c.log.loose.add(h)
	}
	c.match(nil)
	c.log.freed = nil
	left := c.resurvey(last, nil, c.reach)
	if left.empty() {
		return nil
	}
	var lines []string
	for _, d := range c.describe(left, nil) {
		lines = append(lines, d.String())
	}
	return diag.Refuse(NoWay, "no ops were found for these differences:\n%s", strings.Join(lines[:min(len(lines), 10)], "\n")).
		WithHint("make these changes with retrofit op add, or leave them out with ignore in retrofit.toml, and run drift again")
}

// pass drops elements with no rows first, so that they block nothing, and those with rows last, so that they can still be read.
func (c *converger) pass(found findings) {
	c.started = map[schema.ID]bool{}
	if c.moveExtensions(found.changed) {
		found = c.again(found)
	}
	for c.unpairRecreated(found) {
		found = c.again(found)
	}
	c.waiting = slices.Clone(found.added)
	for _, change := range found.changed {
		c.waiting = append(c.waiting, change.s)
		if change.in.has(inParents) {
			c.leaveParents(change.h, change.s)
		}
	}
	slices.SortFunc(found.gone, func(a, b *schema.Element) int { return schema.ByRank(b, a) })
	for _, h := range found.gone {
		c.dropEarly(h.ID)
	}
	c.clearForCasts(found.changed)
	for _, change := range found.changed {
		if change.in.has(inName | inSchema) {
			c.place(change.s)
		}
	}
	c.distribute()
	c.drain()
	for _, late := range []schema.Kind{schema.AnyKind &^ (schema.KindSchema | schema.KindExtension | schema.KindVerbatim), schema.AnyKind} {
		for _, h := range found.gone {
			if h.Kind.Is(late) && c.log.Get(h.ID) != nil && !c.log.paired(h.ID) && !c.implied(&c.log, h) {
				c.remove(h.ID)
			}
		}
	}
	c.drain()
}

// moveExtensions comes before all else, since what names an extension's members differs only until it has moved.
func (c *converger) moveExtensions(changes []changed) (moved bool) {
	for _, change := range changes {
		if change.h.Kind == schema.KindExtension && change.in.has(inSchema) {
			c.place(change.s)
			moved = true
		}
	}
	return moved
}

// drain takes the waiting elements up in the order that the source made them, which PostgreSQL has accepted.
func (c *converger) drain() {
	for len(c.waiting) > 0 && c.err == nil {
		round, before := c.waiting, len(c.author.Added())
		c.started, c.waiting = map[schema.ID]bool{}, nil
		slices.SortFunc(round, schema.ByRank)
		// An extension's members are bound to nothing, so nothing would ask for it.
		for _, kinds := range []schema.Kind{schema.KindExtension, schema.AnyKind} {
			for _, s := range round {
				if s.Kind.Is(kinds) {
					c.ensure(s)
				}
			}
		}
		if len(c.author.Added()) == before {
			return
		}
	}
}

// ensure makes a source's element exist in the log as it is in the source, or puts it off until it can.
func (c *converger) ensure(s *schema.Element) {
	if s == nil { // a reference from another schema, into the log's own version of this one
		return
	}
	if s.Parent != 0 && !c.source.paired(s.Parent) && !c.started[s.ID] {
		c.ensure(c.source.Get(s.Parent))
	}
	if c.started[s.ID] || c.err != nil || c.leftOut(&c.source, s) {
		return
	}
	if s.Parent != 0 && !c.source.paired(s.Parent) {
		c.waiting = append(c.waiting, s)
		return
	}
	c.started[s.ID] = true
	for _, origin := range c.source.Origins(s) {
		c.ensure(origin)
	}
	if !c.source.paired(s.ID) {
		c.create(s)
	}
	if !c.source.paired(s.ID) || !c.alter(s) {
		c.waiting = append(c.waiting, s)
	}
}

func (c *converger) ensureParts(s *schema.Element, kinds schema.Kind) {
	for _, part := range c.source.Children(s.ID, kinds) {
		c.ensure(part)
	}
}

// provide ensures some of the source's elements, and reports whether they all exist now. In a cycle they do not.
func (c *converger) provide(user *schema.Element, ids ...schema.ID) bool {
	for _, id := range ids {
		if id != 0 && id != user.Parent && id != user.ID {
			c.ensure(c.source.Get(id))
		}
	}
	return c.err == nil && !slices.ContainsFunc(ids, func(id schema.ID) bool { return id != 0 && !c.source.paired(id) && !c.foreign(&c.source, id) })
}

// apply appends ops, clearing out of each one's way what replay finds there. It reports whether all went in.
func (c *converger) apply(all ...ops.Op) bool {
	return !slices.ContainsFunc(all, func(op ops.Op) bool { return !c.applyAs(op, nil) })
}

// applyAs is apply for one op that makes the partner of s, if s is given.
func (c *converger) applyAs(op ops.Op, s *schema.Element) bool {
	for cleared := false; c.err == nil; cleared = true {
		before := len(c.author.Added())
		c.clearRebuilt(op)
		if len(c.author.Added()) > before {
			continue
		}
		_, err := c.author.AppendAct(ops.Act{Op: op, EffectOf: c.EffectOf})
		if err == nil {
			if s != nil {
				h := c.log.Get(ops.Mints(op)[0])
				c.pair(h, s)
				c.made[h.ID] = true
			}
			c.waiting = append(c.waiting, c.follow(c.author.Added()[before].Changes)...)
			return true
		}
		if violation, ok := errors.AsType[*ops.Violation](err); ok {
			switch violation.Code {
			case ops.RuleUniqueName:
				c.vacate(violation.Element)
			case ops.RuleNoDependents, ops.RuleOnePrimary:
				c.clear(violation.Element)
			case ops.RuleFollows:
				if h := c.log.Get(violation.Element); h != nil && !h.Kind.Is(statefulKinds) {
					c.remove(h.ID)
				}
			case ops.RuleExists:
				if cleared { // it went with what was cleared, and is waiting to be made again
					return false
				}
			}
		}
		if len(c.author.Added()) == before {
			c.fail(op, err)
		}
	}
	return false
}

func (c *converger) fail(op ops.Op, cause error) {
	if c.err == nil {
		c.err = diag.Refuse(NoWay, "the source needs a %s, which is refused: %s", op.About().Kind, diag.From(cause).Message).
			WithHint("%s; then run drift again", diag.From(cause).Hint)
	}
}
