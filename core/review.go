package core

import (
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// Review is a window of ops as a person reads it.
type Review struct {
	Ops []ReviewedOp
	// Shapes are the tables and other whole elements whose DDL differs between the window's ends.
	Shapes     []Shape
	Advisories []diag.Advisory
}

// ReviewedOp is an op by name, with the hazards of its steps.
type ReviewedOp struct {
	ID      oplog.OpID    `json:"opid"`
	Schema  string        `json:"schema"`
	Title   string        `json:"title"`
	Hazards []emit.Hazard `json:"hazards"`
}

// Review describes the window that Migrate would write a script for.
func (d *Draft) Review(options MigrateOptions) (*Review, error) {
	h, window, err := d.Window(options.Bounds)
	if err != nil {
		return nil, err
	}
	script, err := d.MigrateWindow(h, window, options)
	if err != nil {
		return nil, err
	}
	review := &Review{Advisories: slices.DeleteFunc(script.Advisories, func(a diag.Advisory) bool {
		return a.Code == emit.LosesRows || a.Code == emit.ImposesRule || a.Code == emit.WeakensProtection // these repeat hazards
	})}
	if len(window) == 0 {
		return review, nil
	}
	cursor, places := h.CursorAt(window[0]), map[oplog.OpID]int{}
	var changes []schema.Change
	for n, i := range window {
		entry := &h.Entries[i]
		review.Ops = append(review.Ops, ReviewedOp{entry.ID, h.Logs[entry.Log].Name, cursor.Title(i), []emit.Hazard{}})
		places[entry.ID], changes = n, append(changes, entry.Changes...)
	}
	for _, step := range script.Steps {
		op := &review.Ops[places[step.Op]]
		for _, hazard := range step.Hazards {
			if !slices.Contains(op.Hazards, hazard) {
				op.Hazards = append(op.Hazards, hazard)
			}
		}
	}
	end := window[len(window)-1] + 1
	c := cursor.Seek(end)
	// The DDL of a view or a foreign key changes with the names in it.
	for _, change := range changes {
		if was, is := change.Before, change.After; was != nil && is != nil && (was.Name != is.Name || was.Parent != is.Parent) {
			for _, dependent := range c.Dependents(is.ID, schema.AnyKind) {
				changes = append(changes, schema.Change{After: dependent})
			}
		}
	}
	review.Shapes = slices.DeleteFunc(shapesOf(cursor, window[0], end, topLevelOf(c, changes)), func(s Shape) bool { return s.Before == s.After })
	return review, nil
}

// Unified returns the shape's change as a unified diff.
func (s Shape) Unified() string {
	return udiff.Unified(text.EscapeLine(s.Name), text.EscapeLine(s.Name), s.Before, s.After)
}

// Hazards lists the hazards of some kinds, each after its op's title.
func (r *Review) Hazards(kinds []emit.HazardKind) (found []string) {
	for _, op := range r.Ops {
		for _, hazard := range op.Hazards {
			if slices.Contains(kinds, hazard.Kind) {
				found = append(found, op.Title+": "+hazard.String())
			}
		}
	}
	return found
}
