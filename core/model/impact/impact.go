// Package impact finds the models that an oplog's renames and drops break, and repairs them where it can.
//
// A model's file does not say which schema it was written for. So it is bound to the schema at a
// point in the history where all its names resolve, and from there its elements are followed by ID.
package impact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Unknown stands for a point in the history where none is given.
const Unknown = -1

// Broken is a model that reads something which a later op renamed or dropped.
type Broken struct {
	Model string `json:"model"`
	diag.Place
	Causes []Cause `json:"causes"`
	// After is the op before the first of the causes, in that one's log.
	After oplog.OpID `json:"after"`
	// Edit repairs the model. It is nil where something that the model reads was dropped.
	Edit *model.Edit `json:"-"`
	// Repaired is the query that Edit gives it.
	Repaired *pgsql.ModelQuery `json:"-"`
}

// Cause is an element that a model reads, and what an op did to it.
type Cause struct {
	Op      oplog.OpID `json:"opid"`
	Element string     `json:"element"`
	// Now is empty where the element was dropped.
	Now string `json:"now,omitempty"`
}

func (b Broken) String() string {
	causes := make([]string, len(b.Causes))
	for i, cause := range b.Causes {
		causes[i] = cause.Element + ", which is dropped"
		if cause.Now != "" {
			causes[i] = cause.Element + ", which becomes " + cause.Now
		}
	}
	return fmt.Sprintf("the model %s reads %s", b.Model, strings.Join(causes, ", and "))
}

const named = schema.KindSchema | schema.AnyRelation | schema.KindColumn | schema.AnyType | schema.KindEnumValue | schema.KindFunction | schema.KindSequence

// removesName reports whether a change takes away a name that a query may use.
func removesName(change schema.Change) bool {
	before, after := change.Before, change.After
	return before != nil && before.Kind.Is(named) && (after == nil || after.Name != before.Name || after.Parent != before.Parent)
}

// Disturbed reports whether any of the entries could break a model.
func Disturbed(entries []history.Entry) bool {
	return slices.ContainsFunc(entries, func(e history.Entry) bool { return slices.ContainsFunc(e.Changes, removesName) })
}

type finder struct {
	*history.History
	cursor     *history.Cursor
	searchPath []string
	// changedBy lists the entries that rename, move or drop each element. former has the names that relations and schemas lost.
	changedBy map[schema.ID][]int
	former    map[string]bool
	broken    []Broken
}

// Find lists the models whose names no longer resolve at the head. Given since, it also lists those that still
// resolve but whose result the entries from there on change, such as one that reads a renamed column through *.
func Find(h *history.History, set *model.Set, since int, searchPath []string) []Broken {
	f := finder{History: h, searchPath: searchPath, changedBy: map[schema.ID][]int{}, former: map[string]bool{}}
	var points []int
	for i := range h.Entries {
		for _, change := range h.Entries[i].Changes {
			e := change.Before
			if removesName(change) {
				f.changedBy[e.ID], points = append(f.changedBy[e.ID], i), append(points, i)
				f.former[e.Name] = f.former[e.Name] || e.Kind.Is(schema.KindSchema|schema.AnyRelation)
			}
		}
	}
	if points == nil || len(set.Models) == 0 {
		return nil
	}
	f.cursor = h.Cursor()

	starts := map[int][]*model.Model{}
	for _, m := range set.Models {
		start := since
		if id, ok := oplog.ParseOpID(m.RewrittenFor()); ok { // after a swap of names it fits on both sides
			if i, found := h.Find(id); found {
				start = max(start, i+1)
			}
		}
		starts[start] = append(starts[start], m)
	}
	var unresolved []*model.Model
	for _, start := range slices.Backward(slices.Sorted(maps.Keys(starts))) {
		for _, m := range starts[start] {
			if (start == Unknown || !f.checkFrom(m, start)) && f.bind(m.Parsed(), h.Catalog) == nil {
				unresolved = append(unresolved, m)
			}
		}
	}
	for _, point := range slices.Backward(slices.Compact(points)) {
		unresolved = slices.DeleteFunc(unresolved, func(m *model.Model) bool { return f.checkFrom(m, point) })
	}
	slices.SortFunc(f.broken, func(a, b Broken) int { return strings.Compare(a.Model, b.Model) })
	return f.broken
}

// bind binds a query to a catalog. It returns nil where a name that the oplog knows is missing from that catalog.
func (f *finder) bind(query *pgsql.ModelQuery, c *schema.Catalog) *pgsql.BoundModel {
	for _, names := range query.Tables {
		path, name := f.searchPath, names[len(names)-1]
		if len(names) > 1 {
			path = names[:1]
		}
		logged := func(home string) bool {
			return c.FindSchema(home) != nil || f.former[home] || f.Catalog.FindSchema(home) != nil
		}
		has := func(home string) bool {
			found := c.FindSchema(home)
			return found != nil && c.Find(found.ID, schema.AnyRelation, name) != nil
		}
		if (f.former[name] || f.former[path[0]]) && slices.ContainsFunc(path, logged) && !slices.ContainsFunc(path, has) {
			return nil
		}
	}
	bound, err := query.Bind(pgsql.Binder{Catalog: c, SearchPath: f.searchPath})
	if err != nil {
		return nil
	}
	return bound
}

// checkFrom reports whether the model's names resolve at a point in the history. If so, it records what breaks the model after that.
func (f *finder) checkFrom(m *model.Model, point int) bool {
	then := f.cursor.Seek(point)
	bound := f.bind(m.Parsed(), then)
	if bound == nil {
		return false
	}
	broken, repairable, seen := Broken{Model: m.Name}, true, map[schema.ID]bool{}
	earliest := len(f.Entries)
	note := func(id schema.ID, offset int) {
		was, is, entries := then.Get(id), f.Catalog.Get(id), f.changedBy[id]
		first, _ := slices.BinarySearch(entries, point)
		if seen[id] || first == len(entries) || !removesName(schema.Change{Before: was, After: is}) {
			return
		}
		cause := Cause{Op: f.Entries[entries[first]].ID, Element: then.Path(id)}
		if is != nil {
			cause.Now = f.Catalog.Path(id)
		} else if was.Kind == schema.KindColumn && f.Catalog.Get(was.Parent) == nil {
			return // its table is the cause
		}
		seen[id] = true
		broken.Causes = append(broken.Causes, cause)
		if len(broken.Causes) == 1 {
			broken.Place = m.QueryPlace(offset)
		}
		earliest = min(earliest, entries[first])
		repairable = repairable && is != nil && (is.Parent == was.Parent || is.Kind != schema.KindColumn)
	}
	bound.Reads(func(id schema.ID, offset int) {
		note(id, offset)
		note(then.SchemaOf(id).ID, offset)
	})
	if broken.Causes == nil {
		return true
	}
	broken.After = f.Line(earliest).Prev
	if repairable {
		splices := bound.Rewrite(then, f.Catalog)
		if splices == nil {
			return true
		}
		if edit, query, err := m.Rewrite(splices, f.Entries[len(f.Entries)-1].ID.String()); err == nil && f.bind(query, f.Catalog) != nil {
			broken.Edit, broken.Repaired = &edit, query
		}
	}
	f.broken = append(f.broken, broken)
	return true
}
