package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// publicationMembers has a row (pub, class, id) for each table and schema that a publication lists. It reads pg_depend, since
// PostgreSQL 14 has no catalog for the schemas.
const publicationMembers ddl.Text = `(SELECT own.refobjid, member.refclassid, member.refobjid FROM pg_depend own JOIN pg_depend member USING (classid, objid, deptype)
        WHERE own.refclassid = 'pg_publication'::regclass AND deptype = 'a' AND member.refclassid IN ('pg_class'::regclass, 'pg_namespace'::regclass)) members (pub, class, id)`

// stopAtUnrecordedMembers goes before a publication gets a whole new list. It stops the script at a table or schema that was added by hand and
// would leave, and at a row filter or column list that was set by hand and would be reset.
func (w *Script) stopAtUnrecordedMembers(publication *schema.Element, next []pgsql.PublicationMember) {
	present := pgsql.ReadPublication(publication).Members
	known := ddl.List(slices.Concat(present, next), func(m pgsql.PublicationMember) ddl.Text {
		name, withChildren := m.Object(w.Catalog)
		if m.IsSchema {
			return w.F("('pg_namespace'::regclass, to_regnamespace(%v)::oid, false)", ddl.Literal(name))
		}
		return w.F("('pg_class'::regclass, to_regclass(%v)::oid, %v)", ddl.Literal(name), withChildren)
	})
	step := w.step(nil, stopIfLacking(w.F(`WITH RECURSIVE known (class, id, with_children) AS (VALUES %v
        UNION SELECT class, inhrelid, true FROM known JOIN pg_inherits ON inhparent = id JOIN pg_class ON oid = id WHERE with_children AND relkind = 'r'
    ) SELECT string_agg(format('%%s in publication %%I', pg_describe_object(class, id, 0), pubname), ', ') INTO lacking
    FROM %v
    JOIN pg_publication p ON p.oid = pub WHERE pubname = %v AND NOT EXISTS (SELECT FROM known WHERE (known.class, known.id) = (members.class, members.id))`,
		known, publicationMembers, ddl.Literal(publication.Name)), "and this change would lose it"))
	step.About, step.Purpose = []schema.ID{publication.ID}, "stop at a member that the oplog lacks"

	staying := slices.Clone(next)
	for i, m := range staying {
		if at := slices.IndexFunc(present, m.IsSameObject); at >= 0 {
			staying[i] = present[at]
		}
	}
	w.stopAtUnrecordedSelection(publication, staying)
}

// stopAtUnrecordedSelection stops the script at a row filter or column list that is not the oplog's, since the table leaves
// the publication and is added back as the oplog has it.
func (w *Script) stopAtUnrecordedSelection(publication *schema.Element, members []pgsql.PublicationMember) {
	var rows []ddl.Text
	var filters []expectedSQL
	for _, m := range members {
		if m.ID == 0 || m.IsSchema {
			continue
		}
		of := " of publication " + publication.Name + " on " + w.Path(m.ID)
		from := w.F("FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE pubname = %v AND prrelid = %v", ddl.Literal(publication.Name), w.regclass(m.ID))
		sameColumns := ddl.Text("to_jsonb(r) ->> 'prattrs' IS NULL")
		if !m.Columns.IsZero() {
			names := ddl.List(m.Columns.Refs, func(ref schema.Ref) ddl.Text { return ddl.Literal(w.Get(ref.Target).Name) })
			sameColumns = w.F("prattrs::text IS NOT DISTINCT FROM (SELECT string_agg(attnum::text, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = prrelid AND attname IN (%v))", names)
		}
		rows = append(rows, w.F("(%v, (SELECT (%v OR to_jsonb(r) ->> 'prqual' IS NULL) AND %v\n        %v))", ddl.Literal("a row filter or column list"+of), !m.Where.IsZero(), sameColumns, from))
		if !m.Where.IsZero() {
			filters = append(filters, expectedSQL{"the row filter" + of, m.ID, m.Where, "SELECT pg_get_expr(prqual, prrelid) " + from})
		}
	}
	w.stopUnlessAll(rows, []schema.ID{publication.ID}, "stop at a row filter or column list that the oplog lacks")
	w.stopAtChangedConditions(filters, []schema.ID{publication.ID})
}

// stopAtMissingMembers stops the script at a table that has been taken out of its publication by hand, since the values that move would
// be published as the oplog has it.
func (w *Script) stopAtMissingMembers(tables []schema.ID) {
	var rows []ddl.Text
	var about []schema.ID
	for _, id := range slices.Compact(slices.Sorted(slices.Values(tables))) {
		for _, e := range publicationsOf(w.Catalog, id) {
			if memberAt(pgsql.ReadPublication(e).Members, id) >= 0 {
				rows = append(rows, w.F("(%v, (SELECT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = %v) FROM pg_publication p WHERE pubname = %v))",
					ddl.Literal("the drop of "+w.Path(id)+" from publication "+e.Name), w.regclass(id), ddl.Literal(e.Name)))
				about = append(about, e.ID)
			}
		}
	}
	w.stopUnlessAll(rows, about, "stop at a table that has left its publication")
}
