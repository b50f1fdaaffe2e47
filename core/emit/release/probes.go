package release

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Probe is a statement that a client of one version might send between the phases.
type Probe struct {
	Title, SQL string
	// Subject is the same for the two versions' forms of one statement.
	Subject string
	// IsNew says which version sends it, and OnlyPrepared that it has parameters, and so is not run.
	IsNew, OnlyPrepared bool
	// Fails says why it would fail, where preparing it cannot show that.
	Fails string
}

// probedRows bounds the rows that a probe inserts again.
const probedRows = 100

// Probes returns a read, an insert, an update and a delete of each version for the relations that the release changes,
// and a comparison of what the two read. An insert offers rows that are there already, which runs its triggers and rules.
func (r *Release) Probes() (probes []Probe) {
	if len(r.Ops) == 0 {
		return nil
	}
	touched := map[schema.ID]bool{}
	for _, entry := range r.History.Entries[r.first : r.first+len(r.Ops)] {
		for _, change := range entry.Changes {
			touched[change.Element().ID], touched[change.Element().Parent] = true, true
		}
	}
	clients := r.asClientsSeeIt()
	for _, w := range []ddl.Writer{{Catalog: r.start}, clients} {
		for e := range w.Tree(0) {
			hasTrigger := len(r.pinned) > 0 && len(w.Children(e.ID, schema.KindTrigger)) > 0
			if e.Kind.Is(schema.AnyRelation) && (touched[e.ID] || hasTrigger || r.standInFor(e.ID) != nil) {
				probes = append(probes, probesOf(w, e, w.Catalog != r.start)...)
			}
		}
	}
	for _, in := range r.standIns {
		if in.Kind != schema.KindTable || r.start.Get(in.ID) == nil {
			continue
		}
		old := ddl.Writer{Catalog: r.start}
		shared := slices.DeleteFunc(schema.IDs(r.start.Columns(in.ID)), func(id schema.ID) bool { return r.end.Get(id) == nil || r.isCast(id) })
		probes = append(probes, Probe{Title: "the rows of " + r.end.Path(in.ID), Subject: "rows", IsNew: true, SQL: string(ddl.Block(old.F(
			"IF EXISTS (SELECT ROW(%v)::text FROM %v EXCEPT ALL %v) THEN RAISE 'new clients do not find all that old ones do'; END IF",
			shared, in.ID, clients.F("SELECT ROW(%v)::text FROM %v", shared, in.ID))))})
	}
	return probes
}

func probesOf(w ddl.Writer, e *schema.Element, isNew bool) (probes []Probe) {
	version := map[bool]string{false: "an old", true: "a new"}[isNew]
	add := func(verb string, sql ddl.Text) {
		probes = append(probes, Probe{Title: version + " client's " + verb + " on " + e.Name, Subject: verb + e.ID.String(), IsNew: isNew, SQL: string(sql)})
	}
	columns := w.Columns(e.ID)
	add("SELECT", w.F("SELECT %v FROM %v", schema.IDs(columns), e))
	written := slices.DeleteFunc(slices.Clone(columns), func(column *schema.Element) bool { return !column.Column().Generated.IsZero() })
	if e.Kind != schema.KindTable || len(written) == 0 {
		return probes
	}
	// ON CONFLICT takes no table with a deferrable key.
	ending := w.F("LIMIT %v ON CONFLICT DO NOTHING", probedRows)
	if slices.ContainsFunc(w.Children(e.ID, schema.AnyKey|schema.KindExclusion), func(key *schema.Element) bool { return key.Deferral().Deferrable }) {
		ending = "WHERE false"
	}
	add("INSERT", w.F("INSERT INTO %v (%v) OVERRIDING SYSTEM VALUE SELECT %[2]v FROM %[1]v %[3]v", e, schema.IDs(written), ending))
	written = slices.DeleteFunc(written, func(column *schema.Element) bool { return column.Column().Identity == "always" })
	if len(written) > 0 {
		add("UPDATE", w.F("UPDATE %v SET (%v) = ROW(%[2]v)", e, schema.IDs(written)))
	}
	add("DELETE", w.F("DELETE FROM %v WHERE false", e))
	return probes
}

// Query returns the probe for a statement of the application's, which stands at some place.
func (r *Release) Query(place, statement string, isNew bool) Probe {
	title := map[bool]string{false: "old ", true: "new "}[isNew] + place
	p := Probe{Title: title, Subject: title, SQL: pgsql.NumberPlaceholders(statement), IsNew: isNew, OnlyPrepared: true}
	ts := syntax.Tokenize(statement)
	if isNew && (ts.Get(0).Is("truncate") || ts.Get(0).Is("copy") && !ts.Get(1).Is("(")) {
		for _, in := range r.standIns {
			if in.Kind == schema.KindTable && slices.ContainsFunc(ts.List[:ts.Until(0, "(", "from", "to")], func(t syntax.Token) bool { return t.Name() == in.Name }) {
				p.Fails = in.Name + " is a view until contract"
			}
		}
	}
	return p
}
