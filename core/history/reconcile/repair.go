package reconcile

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
)

// Orphan is an op whose prev is gone.
type Orphan struct {
	Op Op `json:"op"`
	// Onto is the op that rechaining makes it follow. Its id is zero at the start of the log.
	Onto Op `json:"onto"`
}

// repair makes the file a tree of ops, as far as the request allows. Pending is what stops it.
func (r *run) repair() error {
	r.Markers = r.Log().Markers()
	if len(r.Markers) > 0 {
		r.Logs = r.With(r.Log().WithLines(r.Log().Lines()))
		r.note("removed the markers of %s, and kept the ops of both sides", text.Count(len(r.Markers), "conflict"))
	}
	if err := r.repairCopies(); err != nil || r.Pending != nil {
		return err
	}
	return r.repairOrphans()
}

func (r *run) note(format string, args ...any) {
	r.Advisories = append(r.Advisories, diag.Note(CodeRepaired, format, args...))
}

func (r *run) repairOrphans() error {
	dropped := r.Rechain && r.dropMissingNeeds()
	log := r.Log()
	if len(log.Orphans()) == 0 {
		if r.Rechain && !dropped {
			return diag.Refuse(CodeNotApplicable, "--rechain has nothing to do: no op's prev is missing").WithHint("leave it out")
		}
		return nil
	}
	dryRun, lines := r.Replay(log.Lines()), slices.Clone(log.Lines())
	for _, orphan := range log.Orphans() {
		found := Orphan{Op: opAt(dryRun, dryRun.Entry(orphan.At), ""), Onto: Op{Title: "the start of the log"}}
		above := orphan.At - 1
		for above >= 0 && leadsTo(log, lines, above, orphan.At) {
			above--
		}
		if above >= 0 {
			found.Onto = opAt(dryRun, dryRun.Entry(above), "")
		}
		lines[orphan.At].Prev, r.Orphans = found.Onto.ID, append(r.Orphans, found)
	}
	if !r.Rechain {
		r.Pending = diag.From(log.Check())
		r.Pending.Message += "\nrechained, " + r.Orphans[0].Op.Title + " would follow " + r.Orphans[0].Onto.Title
		return nil
	}
	for _, orphan := range r.Orphans {
		r.note("%s now follows %s", orphan.Op, orphan.Onto)
	}
	r.Logs = r.With(log.WithLines(lines))
	return nil
}

// leadsTo reports whether following prev from one position reaches another.
func leadsTo(log *oplog.Log, lines []oplog.Line, from, to int) bool {
	// The bound ends the walk if the prev slots form a loop.
	for range lines {
		var known bool
		from, known = log.Index(lines[from].Prev)
		if !known || from == to {
			return known
		}
	}
	return false
}
