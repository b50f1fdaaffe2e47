package core

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
)

// The refusals of a window.
const (
	WindowInvalid  diag.Code = "window-invalid"
	SinceUnknown   diag.Code = "since-ref-unknown"
	SinceNotPrefix diag.Code = "since-not-a-prefix"
)

// noOp is the prev= of a first op. As a window's start it means an empty database.
const noOp = "000000000000"

// Bounds are a window as a user gives it: (From, To], with at most one opid of each selected log in each.
// A log with no From starts from nothing, and one with no To runs to its head.
type Bounds struct {
	From, To []string
	// Since is a git revision, whose logs give From.
	Since string
}

// Window resolves bounds against the selected logs. The history is in the order that the database gets the ops.
func (d *Draft) Window(bounds Bounds) (*history.History, emit.Window, error) {
	h, err := d.ValidHistory()
	if err != nil {
		return nil, nil, err
	}
	selected, _ := d.Selected() // ValidHistory has checked it
	from, err := d.startPositions(selected, bounds.From)
	if err != nil {
		return nil, nil, err
	}
	to, err := d.positions(selected, bounds.To)
	if err != nil {
		return nil, nil, err
	}
	if bounds.Since != "" && len(bounds.From) > 0 {
		return nil, nil, diag.Refuse(WindowInvalid, "--since and --from both say which op the database is at").WithHint("give one of them")
	}
	ends := newCuts(h)
	for _, s := range selected {
		span := emit.Span{Log: d.indexOf(s.Name), From: from[s.Name]}
		lines := h.Logs[span.Log].Lines
		var bounded bool
		span.To, bounded = to[s.Name]
		if !bounded {
			span.To = len(lines)
		}
		if bounds.Since != "" {
			span.From, err = d.lengthAt(bounds.Since, s, lines)
			if err != nil {
				return nil, nil, err
			}
		}
		if span.From > span.To {
			return nil, nil, diag.Refuse(WindowInvalid, "the window starts at %s, which is after its end", lines[span.From-1].ID).
				WithHint("--from is always the earlier op; add --down to go back through the window")
		}
		ends.migrate(span)
	}
	for _, s := range d.tiedTo(selected) {
		log := d.indexOf(s.Name)
		at, pinned := from[s.Name]
		if bounds.Since != "" {
			at, _ = d.lengthAt(bounds.Since, s, h.Logs[log].Lines) // without one, the log may be at any point
		}
		ends.leave(log, at, pinned)
	}
	if err := checkNeeds(h, ends.spans()); err != nil {
		return nil, nil, err
	}
	arranged, window, err := ends.arrange(h)
	if err != nil {
		return nil, nil, err
	}
	return arranged, window, d.checkRowOrder(arranged, func(i int) bool { return slices.Contains(window, i) })
}

// tiedTo lists the schemas that are not selected, and whose logs are ordered among those that are.
func (d *Draft) tiedTo(selected []project.Schema) (tied []project.Schema) {
	if len(selected) == len(d.logs) {
		return nil
	}
	own := d.indexOf(selected[0].Name)
	for log, linked := range d.History().Linked(own) {
		if linked && log != own {
			tied = append(tied, d.config.Schemas[log])
		}
	}
	return tied
}

// startPositions is positions for a window's start, where an opid may also say how far a tied schema is.
func (d *Draft) startPositions(selected []project.Schema, typed []string) (map[string]int, error) {
	found, err := d.positions(selected, typed)
	if diag.Is(err, oplog.CodeOpidUnknown) {
		return d.positions(slices.Concat(selected, d.tiedTo(selected)), typed)
	}
	return found, err
}

// positions finds typed opids, and returns for each one's schema how many ops go up to it.
func (d *Draft) positions(selected []project.Schema, typed []string) (map[string]int, error) {
	found := map[string]int{}
	for _, id := range typed {
		if id == noOp {
			continue
		}
		name, at, err := d.findIn(selected, id)
		if err != nil {
			return nil, err
		}
		if _, twice := found[name]; twice {
			return nil, diag.Refuse(WindowInvalid, "two opids are given for one end of the window in %s", name).WithHint("give one for each schema")
		}
		found[name] = at + 1
	}
	return found, nil
}

func (d *Draft) findIn(selected []project.Schema, id string) (name string, at int, err error) {
	for _, s := range selected {
		log, _ := d.Log(s.Name) // ValidHistory has read it
		position, missing := log.Find(id)
		switch {
		case missing == nil && name != "":
			return "", 0, diag.Refuse(oplog.CodeOpidAmbiguous, "%q begins an opid in both %s and %s", id, name, s.Name).WithHint("give more of the opid")
		case missing == nil:
			name, at = s.Name, position
		case !diag.Is(missing, oplog.CodeOpidUnknown):
			return "", 0, missing
		}
		err = cmp.Or(err, missing)
	}
	if name == "" {
		return "", 0, err
	}
	return name, at, nil
}

// checkNeeds refuses a window whose ends cut between an op and one of another log that it comes after.
func checkNeeds(h *history.History, spans []emit.Span) error {
	for i := range h.Entries {
		entry := &h.Entries[i]
		for _, need := range entry.Needs {
			at, found := h.Find(need)
			own := slices.IndexFunc(spans, func(s emit.Span) bool { return s.Log == entry.Log })
			other := slices.IndexFunc(spans, func(s emit.Span) bool { return s.Log == h.Entries[at].Log })
			if !found || own < 0 || other < 0 {
				continue
			}
			mine, theirs, position := spans[own], spans[other], h.Entries[at].Position
			if entry.Position < mine.From && position >= theirs.From || entry.Position < mine.To && position >= theirs.To {
				return diag.Refuse(WindowInvalid, "%s comes after %s of the schema %s, and an end of the window has only the first", entry.ID, need, h.Logs[theirs.Log].Name).
					At(h.Place(i)).WithHint("give --from and --to once for each schema, at points that a database can be at together")
			}
		}
	}
	return nil
}
