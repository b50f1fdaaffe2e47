package tail

import (
	"maps"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// Change is some logs after one or more edits, with what the edits did.
type Change struct {
	Logs
	// Removed are the lines that are gone.
	Removed []oplog.Line
	// Rebound maps the elements of removed ops to those that stand for them now.
	Rebound    map[schema.ID]schema.ID
	Advisories []diag.Advisory
}

// Then adds a later change to this one.
func (c Change) Then(next Change) Change {
	rebound := map[schema.ID]schema.ID{}
	maps.Copy(rebound, next.Rebound)
	for from, to := range c.Rebound {
		rebound[from] = follow(next.Rebound, to)
	}
	return Change{next.Logs, slices.Concat(c.Removed, next.Removed), rebound, slices.Concat(c.Advisories, next.Advisories)}
}

func follow(rebound map[schema.ID]schema.ID, id schema.ID) schema.ID {
	if to, ok := rebound[id]; ok {
		return to
	}
	return id
}

// Validate compares the replay after an edit with that before it. A clean tail must stay clean, unless acceptDirty is set;
// one that is dirty or forked already takes any edit, since it may need several. It reports whether the tail is dirty now.
func (c *Change) Validate(before Logs, acceptDirty bool) (dirty bool, err error) {
	if !c.Log().Linear() {
		return false, nil
	}
	after := c.Replay(c.Log().Lines())
	faults := after.Faults()
	if len(faults) == 0 {
		return false, nil
	}
	was := before.Replay(before.Log().Lines())
	known := was.faulty()
	own := func(t DryRun) bool {
		return slices.ContainsFunc(t.Faults(), func(i int) bool { return t.Entries[i].Log == t.Log })
	}
	fresh := slices.DeleteFunc(slices.Clone(faults), func(i int) bool { return known[after.Entries[i].ID] })
	if len(fresh) == 0 && !own(after) {
		return false, nil
	}
	if len(fresh) > 0 && !acceptDirty && !own(was) && before.Log().Linear() {
		refusal := after.Refusal(fresh[0])
		title := after.Title(fresh[0])
		if at, ok := was.Find(after.Entries[fresh[0]].ID); ok {
			title = was.Title(at)
		}
		refusal.Message = "this would break " + title + others(len(fresh)-1) + ": " + refusal.Message
		return false, refusal.WithHint("revise or remove op %s first, or pass --accept-dirty and repair it afterwards", after.Entries[fresh[0]].ID)
	}
	first := after.Explain(faults[0], after.Colliders())
	warning := diag.Warn(CodeDirty, "replay fails at %s, first with %s", text.Count(len(faults), "op"), first)
	warning.Place = first.Place
	c.Advisories = append(c.Advisories, warning.WithHint("%s", RepairHint(after.Entries[faults[0]].ID)))
	return true, nil
}

// Warning says what a refusal would, where the verb goes on all the same.
func Warning(r *diag.Refusal) diag.Advisory {
	return diag.Advisory{Level: diag.LevelWarning, Code: r.Code, Message: r.Message, Place: r.Place, Hint: r.Hint}
}

// RepairHint says what to do about an op that fails in replay.
func RepairHint(id oplog.OpID) string {
	return "`retrofit op revise " + id.String() + " SLOT=VALUE` changes it, and `retrofit op remove " + id.String() + "` leaves it out"
}

func others(n int) string {
	if n == 0 {
		return ""
	}
	return " and " + text.Count(n, "more op")
}
