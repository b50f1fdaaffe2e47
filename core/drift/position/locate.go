package position

import (
	"cmp"
	"context"
	"slices"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// maxTries bounds the full comparisons spent on a database that matches no point.
const maxTries = 64

// Found is a database's position. Each point is a count of the log's own ops.
type Found struct {
	// Fits are the points whose schema the database has, earliest first. Only those that
	// would need different migrations are told apart.
	Fits []int
	// Nearest and Differences are set when no point fits.
	Nearest     int
	Differences []drift.Difference
}

// Locate shortlists points by their structure and confirms them with drift's comparison.
// migrate gives the steps of a window, data records included.
func (s Search) Locate(ctx context.Context, options drift.Options, migrate func(emit.Window) (*emit.Script, error)) (Found, error) {
	options.Schemas = s.SchemaNames()
	shortlist := slices.DeleteFunc(s.shortlist(options), func(c candidate) bool { return s.splitsScript(c.count) })
	if len(shortlist) == 0 {
		return Found{}, nil
	}
	found, err := s.confirm(ctx, shortlist, options)
	if err != nil || len(found.Fits) == 0 {
		return found, err
	}
	found.Fits = slices.Compact(slices.Sorted(slices.Values(found.Fits)))
	var distinct []int
	for i, fit := range found.Fits {
		if i+1 == len(found.Fits) || s.matters(s.Own()[fit:found.Fits[i+1]], migrate) {
			distinct = append(distinct, fit)
		}
	}
	return Found{Fits: distinct}, nil
}

// confirm compares the database with points that have one outline, the likeliest first.
func (s Search) confirm(ctx context.Context, shortlist []candidate, options drift.Options) (found Found, _ error) {
	cursor, others := s.History.CursorAt(shortlist[0].count), neighbours{}
	for i, c := range shortlist {
		// Points that fit have one schema, and so one distance.
		if len(found.Fits) > 0 && c.detail > shortlist[i-1].detail || len(found.Fits) == 0 && i == maxTries {
			break
		}
		if err := ctx.Err(); err != nil {
			return found, err
		}
		differences := s.differences(cursor.Seek(c.count), options, others)
		if len(differences) == 0 {
			found.Fits = append(found.Fits, s.ownOps(c.count))
		} else if i == 0 || len(differences) < len(found.Differences) {
			found.Nearest, found.Differences = s.ownOps(c.count), differences
		}
	}
	return found, nil
}

// At is Locate for a database that the user says is after so many of the log's ops.
func (s Search) At(ops int, options drift.Options) Found {
	options.Schemas = s.SchemaNames()
	count := 0
	if ops > 0 {
		count = 1 + s.Own()[ops-1]
	}
	// Before the log's next op, those of other logs may change its schema.
	cursor, entries, root := s.History.CursorAt(count), s.History.Entries, s.History.Root(s.Log)
	nearest := s.differences(cursor.Seek(count), options, neighbours{})
	for ; len(nearest) > 0 && count < len(entries) && entries[count].Log != s.Log; count++ {
		if c := cursor.Seek(count + 1); reaches(&entries[count], c, root) {
			if differences := s.differences(c, options, neighbours{}); len(differences) < len(nearest) {
				nearest = differences
			}
		}
	}
	if len(nearest) > 0 {
		return Found{Nearest: ops, Differences: nearest}
	}
	return Found{Fits: []int{ops}}
}

// reaches reports whether an op changes anything in a schema. The catalog is as the op left it.
func reaches(entry *history.Entry, c *schema.Catalog, root schema.ID) bool {
	return slices.ContainsFunc(entry.Changes, func(change schema.Change) bool {
		return c.SchemaOf(change.Element().ID).ID == root || change.Before != nil && change.Before.Parent == root
	})
}

// splitsScript reports whether a point lies between a raw script and the last of its effects, where no database can be.
func (s Search) splitsScript(count int) bool {
	return count < len(s.History.Entries) && s.History.Entries[count].EffectOf != 0
}

func (s Search) ownOps(count int) int {
	ops, _ := slices.BinarySearch(s.Own(), count)
	return ops
}

// Own returns the indexes of the log's entries. Their order is the history's, which need not be the log's.
func (s Search) Own() emit.Window {
	own := make(emit.Window, 0, len(s.History.Logs[s.Log].Lines))
	for i := range s.History.Entries {
		if s.History.Entries[i].Log == s.Log {
			own = append(own, i)
		}
	}
	return own
}

// matters reports whether a window that leaves the catalog as it found it does anything to rows, or to what is never compared.
func (s Search) matters(window emit.Window, migrate func(emit.Window) (*emit.Script, error)) bool {
	script, err := migrate(window)
	if err != nil {
		return true
	}
	h := s.History
	created := map[schema.ID]bool{}
	for _, i := range window {
		for _, change := range h.Entries[i].Changes {
			before, after := change.Before, cmp.Or(change.After, &schema.Element{})
			if change.Element().IsMemberSetting() {
				return true
			} else if before == nil {
				created[after.ID] = true
			} else if !created[before.ID] && holdsRows(before) && (before.Name != after.Name || before.Parent != after.Parent) {
				return true
			}
		}
	}
	return slices.ContainsFunc(script.Steps, func(step emit.Step) bool {
		at, isOp := h.Find(step.Op)
		return !isOp || len(h.Entries[at].Changes) == 0 || step.Rewrites && !created[step.TableID]
	})
}

func holdsRows(e *schema.Element) bool {
	if e.Kind == schema.KindColumn {
		return !e.Column().Type.IsZero() // a view's has no type
	}
	return e.Kind.Is(schema.KindTable | schema.KindSequence | schema.KindEnumValue)
}
