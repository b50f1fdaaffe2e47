package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// A CLUSTER ON that was set by hand goes with its index. A script keeps it in a setting of its transaction, as it does privileges.

// notedIndex is an index that is made again, and the one that the oplog had its table clustered on.
type notedIndex struct {
	index    *schema.Element
	recorded schema.ID
}

func (w *Script) recordedClusterIndex(relation schema.ID) schema.ID {
	if table := w.Get(relation).Table(); table != nil {
		return table.ClusterIndex
	}
	return 0
}

func clusterSetting(index *schema.Element) ddl.Text {
	return ddl.Literal("retrofit.clustered_" + index.ID.String())
}

// saveClusterMarks leaves out the indexes of a table that is dropped: its rows go elsewhere, or to a copy that takes the mark itself.
func (w *Script) saveClusterMarks(dropped []*schema.Element) (noted []notedIndex) {
	var rows []ddl.Text
	var about []schema.ID
	for _, e := range dropped {
		goes := func(other *schema.Element) bool { return other.ID == e.Parent && other.Kind == schema.KindTable }
		if !e.Kind.Is(schema.AnyIndexed) || w.Get(e.Parent).IsPartitioned() || w.recordedClusterIndex(e.Parent) == e.ID || slices.ContainsFunc(dropped, goes) {
			continue
		}
		noted, about = append(noted, notedIndex{e, w.recordedClusterIndex(e.Parent)}), append(about, e.ID)
		rows = append(rows, w.F("(%v, %v)", clusterSetting(e), w.indexOID(e)))
	}
	if len(rows) > 0 {
		step := w.step(nil, ddl.Housekeeping("", w.F(`
    PERFORM set_config(setting, indisclustered::text, true) FROM (VALUES %v) indexes (setting, id) JOIN pg_index ON indexrelid = id`, commas(rows))))
		step.About, step.Purpose = about, "note which index CLUSTER uses"
	}
	return noted
}

func (w *Script) restoreClusterMarks(noted []notedIndex) {
	var statements []ddl.Text
	var about []schema.ID
	for _, n := range noted {
		e := w.Get(n.index.ID)
		if e == nil || e.Parent != n.index.Parent || w.Get(e.Parent).IsPartitioned() || w.recordedClusterIndex(e.Parent) != n.recorded {
			continue
		}
		about = append(about, e.ID)
		statements = append(statements, w.F("\n    IF current_setting(%v, true) = 'true' THEN %v CLUSTER ON %v; END IF", clusterSetting(e), w.Alter(e.Parent), ddl.Text(pgsql.Ident(e.Name))))
	}
	if len(statements) > 0 {
		step := w.step(nil, ddl.Housekeeping("", ddl.Join(statements, ";", func(statement ddl.Text) ddl.Text { return statement })))
		step.About, step.Purpose = about, "have CLUSTER use that index again"
	}
}
