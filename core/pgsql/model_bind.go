package pgsql

import (
	"iter"
	"slices"
	"strings"

	"example.com/retrofit/core/schema"
)

// BoundModel is a model's query with its names bound to the elements of one catalog.
type BoundModel struct {
	query *ModelQuery
	sql   schema.SQL
	// ends holds where each call ends in sql, which has a name in its place.
	ends []int
}

// Splice replaces the text between two offsets.
type Splice struct {
	Start, End int
	Text       string
}

// Bind resolves the query's names. Other models are relations that no catalog has.
func (q *ModelQuery) Bind(b Binder) (*BoundModel, error) {
	m := &BoundModel{query: q}
	text := q.replaceCalls(func(call ModelCall, at int) string {
		name := quoteAlways(call.Name)
		if !call.source {
			name = "__ref." + name
		} else if call.Schema != "" {
			name = quoteAlways(call.Schema) + "." + name
		}
		m.ends = append(m.ends, at+len(name))
		return name
	})
	b.Trusting = true
	var err error
	m.sql, err = b.Bind(Site{Clause: Query}, text)
	return m, err
}

// offset maps a place in the bound text, outside any call, to the model's own.
func (m *BoundModel) offset(at int) int {
	before, _ := slices.BinarySearch(m.ends, at+1)
	if before == 0 {
		return m.query.start + at
	}
	return m.query.calls[before-1].End + at - m.ends[before-1]
}

// Reads calls read with each element that the query uses, and an offset at which it does.
func (m *BoundModel) Reads(read func(id schema.ID, offset int)) {
	for _, ref := range m.sql.Refs {
		if ref.Target != 0 {
			read(ref.Target, m.offset(ref.At))
		}
	}
}

// Rewrite gives the smallest changes that make the query mean in one catalog what it meant in the one where it was
// bound. Its columns keep their names.
func (m *BoundModel) Rewrite(bound, now *schema.Catalog) []Splice {
	was, is := renderedNames(bound, m.sql, nil), renderedNames(now, m.sql, nil)
	var splices []Splice
	for from, to := range changedRefs(m.sql.Refs, was, is) {
		ref := m.sql.Refs[from]
		splice := Splice{m.offset(ref.At), m.offset(ref.At + ref.Len), strings.Join(is[from:to], "")}
		if ref.Form == nameRef && slices.Contains(m.ends, ref.At+ref.Len) {
			splice.Text = "__source(" + quoteAlways(now.SchemaOf(ref.Target).Name+"."+now.Last(ref.Target).Name) + ")"
		}
		splices = append(splices, splice)
	}
	return splices
}

// renderedNames is what Render would write for each ref.
func renderedNames(c *schema.Catalog, s schema.SQL, code *codeNames) []string {
	r := renderer{Catalog: c, SQL: s, code: code}
	r.readSources()
	pieces, done := make([]string, len(s.Refs)), 0
	for i, ref := range s.Refs {
		r.write(s.Text[min(done, ref.At):ref.At])
		pieces[i] = r.renderRef(i)
		r.write(pieces[i])
		done = ref.At + ref.Len
	}
	return pieces
}

// changedRefs yields the bounds of each run of refs that is rendered differently under two catalogs.
// A * is one ref for each column, and is written out whole or not at all.
func changedRefs(refs []schema.Ref, was, is []string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from, to := 0, 0; from < len(refs); from = to {
			form := refs[from].Form
			listed := slices.Contains([]schema.RefForm{starRef, itemRef, fieldRef, labelsRef}, form)
			to++
			for listed && to < len(refs) && refs[to].Form == form && refs[to].Len == 0 {
				to++
			}
			if !slices.Equal(was[from:to], is[from:to]) && !yield(from, to) {
				return
			}
		}
	}
}
