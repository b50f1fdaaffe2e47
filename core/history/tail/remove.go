package tail

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Remove leaves out the unsealed ops at some positions. Where one has a twin that makes the same element,
// the ops that name its element are rebound to the twin's.
func (l Logs) Remove(positions ...int) (Change, error) {
	if err := l.Editable(); err != nil {
		return Change{}, err
	}
	gone := map[oplog.OpID]bool{}
	for _, at := range positions {
		if err := l.Log().CheckUnsealed(at); err != nil {
			return Change{}, err
		}
		gone[l.Log().Lines()[at].ID] = true
	}
	return l.cut(gone, l.survivors(gone))
}

// cut takes ops out, sealed or not, and repairs what other ops say of them.
func (l Logs) cut(gone map[oplog.OpID]bool, stay survivors) (Change, error) {
	change := Change{Logs: l, Rebound: stay.elements}
	all := change.withEffects(gone)
	for _, line := range l.Log().Lines() {
		if all[l.At][line.ID] {
			change.Removed = append(change.Removed, line)
		}
	}
	for at, log := range l.All {
		if len(all[at]) > 0 {
			change.Logs = change.withAt(at, log.Without(all[at]))
		}
	}
	// A need for a removed op becomes one for the op before it, which orders the logs as before, and for its twin.
	successors := map[oplog.OpID]oplog.OpID{}
	for at, log := range l.All {
		for _, line := range log.Lines() {
			if all[at][line.ID] {
				successor, passed := successors[line.Prev]
				successors[line.ID] = successor
				if !passed {
					successors[line.ID] = line.Prev
				}
			}
		}
	}
	for at, log := range l.All {
		if err := change.repoint(at, successors, passedNeeds(log, all[at]), stay); err != nil {
			return Change{}, err
		}
	}
	return change, nil
}

// withEffects gives the ops to remove from each log: a raw script's recorded effects go with it.
func (c *Change) withEffects(gone map[oplog.OpID]bool) []map[oplog.OpID]bool {
	all := make([]map[oplog.OpID]bool, len(c.All))
	followed := 0
	for at, log := range c.All {
		all[at] = map[oplog.OpID]bool{}
		if at == c.At {
			maps.Copy(all[at], gone)
		}
		for position, line := range log.Lines() {
			if !strings.Contains(line.Payload, "effect_of") {
				continue
			}
			switch act, _ := ops.Decode(line); {
			case act.EffectOf == 0 || gone[act.EffectOf] == gone[line.ID]:
			case gone[line.ID]:
				c.Advisories = append(c.Advisories, diag.Warn(CodeEffectOrphaned,
					"op %s recorded an effect of the raw script %s, which stays and will still have that effect", line.ID, act.EffectOf).
					WithHint("revise the script to match, or remove it too"))
			case log.CheckUnsealed(position) == nil:
				all[at][line.ID] = true
				followed++
			}
		}
	}
	if followed > 0 {
		c.Advisories = append(c.Advisories, diag.Note(CodeEffectsRemoved, "removed with the raw script: %s that recorded its effects", text.Count(followed, "op")))
	}
	return all
}

// repoint rewrites the ops of one log that need a removed op, take over its needs, or name an element that is rebound.
func (c *Change) repoint(at int, successors map[oplog.OpID]oplog.OpID, passed map[oplog.OpID][]oplog.OpID, stay survivors) error {
	log := c.All[at]
	var lines []oplog.Line
	rebinds := 0
	for position, line := range log.Lines() {
		if len(c.Rebound)+len(passed[line.ID]) == 0 && !mayNeed(line) && !strings.Contains(line.Payload, "effect_of") {
			continue
		}
		act, err := ops.Decode(line)
		if err != nil {
			continue // replay reports it
		}
		isGone := func(id oplog.OpID) bool { _, ok := successors[id]; return ok }
		names := len(c.Rebound) > 0 && slices.ContainsFunc(ops.Reads(act.Op), func(id schema.ID) bool { return c.Rebound[id] != 0 })
		if !names && len(passed[line.ID]) == 0 && !slices.ContainsFunc(act.Needs, isGone) && !isGone(act.EffectOf) {
			continue
		}
		if err := c.checkRewritable(at, position); err != nil {
			return err
		}
		var needs []oplog.OpID
		for _, need := range slices.Concat(act.Needs, passed[line.ID]) {
			if isGone(need) {
				needs = append(needs, successors[need], stay.ops[need])
			} else {
				needs = append(needs, need)
			}
		}
		if names {
			act.Op = ops.Rebind(act.Op, func(id schema.ID) schema.ID {
				if at != c.At {
					needs = append(needs, stay.makers[c.Rebound[id]])
				}
				return follow(c.Rebound, id)
			})
			rebinds++
		}
		slices.Sort(needs)
		act.Needs = slices.DeleteFunc(slices.Compact(needs), func(id oplog.OpID) bool { return id == 0 })
		if lines == nil {
			lines = slices.Clone(log.Lines())
		}
		lines[position].Payload = act.Line(0).Payload
	}
	if rebinds > 0 {
		c.Advisories = append(c.Advisories, diag.Note(CodeRebound, "%s of schema %s rebound to the op that stays", text.Count(rebinds, "op"), c.Names[at]))
	}
	if lines != nil {
		c.Logs = c.withAt(at, log.WithLines(lines))
	}
	return nil
}

func (c *Change) checkRewritable(at, position int) error {
	log := c.All[at]
	if len(log.Markers()) > 0 {
		return diag.From(log.Check()).WithHint("it has an op that must be rewritten, so first run `retrofit reconcile --untangle --schema %s`", text.Command(c.Names[at]))
	}
	if seals := log.SealsOver(position); len(seals) > 0 {
		line := log.Lines()[position]
		return diag.Refuse(CodeNeeded, "the sealed op %s of schema %s depends on an op that would be removed", line.ID, c.Names[at]).At(log.Place(line)).
			WithHint("if no database has applied it, `retrofit op unseal %s --schema %s` lets it be rewritten", seals[0].ID, text.Command(c.Names[at]))
	}
	return nil
}
