package drift

import (
	"fmt"
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Ambiguity is two expressions that cannot be proved equal or different offline. Both use the source's names.
type Ambiguity struct {
	Clause pgsql.Clause
	// Table and Type are the SQL names of the table in scope and of the type assigned to, if there are any.
	Table, Type string
	Log, Source string
}

// finding is what came of parsing two spellings.
type finding struct {
	verdict schema.Similarity
	Ambiguity
	// forms names the two canonical forms, for the log to remember.
	forms string
}

type equivalenceKey struct {
	element     schema.ID
	log, source string
}

// equivalences remembers the findings of one comparison, whose source never changes.
type equivalences struct {
	found map[equivalenceKey]*finding
	// onAmbiguity, where it is set, may resolve a finding about two partners.
	onAmbiguity func(h *schema.Element, f *finding)
}

func newEquivalences() *equivalences { return &equivalences{found: map[equivalenceKey]*finding{}} }

// sameSQL treats an undecided pair as different: a change that was not needed is harmless, and a missed one is not.
func (m *comparison) sameSQL(h, s *schema.Element, site pgsql.Site, ours, theirs schema.SQL) bool {
	return m.compareSQL(h, s, site, ours, theirs) == schema.Alike
}

// compareSQL asks whether the log's SQL would mean what the source's does, if it stood in the source's place.
func (m *comparison) compareSQL(h, s *schema.Element, site pgsql.Site, ours, theirs schema.SQL) schema.Similarity {
	if ours.IsZero() || theirs.IsZero() {
		return verdictOf(ours.IsZero() == theirs.IsZero())
	}
	if m.namesOtherSchema(ours, theirs) {
		return schema.Different
	}
	if m.plainlySame(ours, theirs) {
		return schema.Alike
	}
	if m.equivalences == nil { // a quick comparison, which only collects candidates
		return schema.Different
	}
	text, ok := m.inSourceNames(ours)
	if !ok {
		return schema.Different
	}
	key := equivalenceKey{s.ID, text, theirs.Text}
	f := m.equivalences.found[key]
	if f == nil {
		f = m.examine(m.log.original(h), site, text, pgsql.Render(m.source.Catalog, theirs))
		m.equivalences.found[key] = f
	}
	if f.verdict == schema.CannotTell && m.equivalences.onAmbiguity != nil && m.sameID(h.ID, s.ID) {
		m.equivalences.onAmbiguity(h, f)
	}
	return f.verdict
}

func verdictOf(same bool) schema.Similarity {
	if same {
		return schema.Alike
	}
	return schema.Different
}

// plainlySame is schema.SQL.Same across the two catalogs.
func (m *comparison) plainlySame(ours, theirs schema.SQL) bool {
	a, b := ours.Canon, theirs.Canon
	if a.Version != 0 && a.Version == b.Version && (a.Digest^b.Digest)&^schema.UnsureBit == 0 && m.sameIDs(a.Uses, b.Uses) {
		return true
	}
	return ours.Text == theirs.Text && slices.EqualFunc(ours.Refs, theirs.Refs, func(a, b schema.Ref) bool {
		return a.Form == b.Form && a.At == b.At && a.Len == b.Len && a.Text == b.Text && m.sameID(a.Target, b.Target)
	})
}

// inSourceNames renders the log's SQL for the source. It cannot where the SQL uses something that is going.
func (m *comparison) inSourceNames(sql schema.SQL) (string, bool) {
	going, foreign, mapped := false, false, sql
	schema.Remapper(func(id schema.ID) schema.ID {
		if !m.log.paired(id) {
			foreign = true
			going = going || !m.foreign(&m.log, id)
		}
		return m.log.partner[id]
	}).VisitSQL(&mapped)
	switch {
	case going:
		return "", false
	case foreign:
		return pgsql.Render(m.log.Catalog, sql), true
	}
	return pgsql.Render(m.source.Catalog, mapped), true
}

// examine binds both texts afresh, since a stored canonical form does not follow a cast.
func (m *comparison) examine(h *schema.Element, site pgsql.Site, ours, theirs string) *finding {
	f := &finding{Ambiguity: Ambiguity{Clause: site.Clause, Log: ours, Source: theirs}, verdict: schema.Alike}
	if ours == theirs {
		return f
	}
	if stored, ok := withStoredTimes(ours, theirs); ok && m.Dumped && m.examine(h, site, stored, theirs).verdict == schema.Alike {
		return f
	}
	binder := pgsql.Binder{Catalog: m.source.Catalog, SearchPath: []string{"public"}, Trusting: true}
	a, errA := binder.Bind(site, ours)
	b, errB := binder.Bind(site, theirs)
	f.verdict = a.Compare(b)
	if errA != nil || errB != nil {
		f.verdict = schema.Different
	}
	if f.verdict != schema.CannotTell {
		return f
	}
	f.forms = fmt.Sprintf("%v:%d:%x:%x", h.ID, a.Canon.Version, min(a.Canon.Digest, b.Canon.Digest), max(a.Canon.Digest, b.Canon.Digest))
	if m.Equivalent[f.forms] {
		f.verdict = schema.Alike
	} else if m.AskServer != nil {
		if site.On != 0 {
			f.Table = pgsql.Name(m.source.Catalog, site.On)
		}
		if !site.Type.IsZero() {
			f.Type = pgsql.TypeName(m.source.Catalog, site.Type)
		}
		if same, known := m.AskServer(f.Ambiguity); known {
			f.verdict = verdictOf(same)
		}
	}
	return f
}
