package move

import (
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/pgsql"
)

// keepRowsHint tells the user how to give a model the rows in a relation or its archive. It also marks
// that relation as a candidate, so that the janitor keeps it.
func (d *decider) keepRowsHint(m *model.Model, table model.Name) string {
	if archive, ok := d.targetState.NewestArchive(table); ok && !d.targetState.Exists(table) {
		table = archive
	}
	if !d.targetState.Exists(table) {
		return "restore " + table.String() + " and name it in migrate_from"
	}
	l := d.lineages[m]
	l.candidates = append(l.candidates, table)
	if d.target.Map(table.Schema) != table.Schema {
		return "to keep those rows, move the table into " + m.In(d.target).Schema + " under another name and give that in migrate_from"
	}
	return "to keep those rows, set " + d.migrateFrom(m, table)
}

// migrateFrom is the header entry that moves a relation's rows to a model.
func (d *decider) migrateFrom(m *model.Model, origin model.Name) string {
	destination, written := m.In(d.target), origin.SQL()
	if origin.Schema == destination.Schema {
		written = pgsql.Ident(origin.Name)
	}
	if d.targetState.Exists(destination) && !d.superseded(destination) {
		written += ", migrate_force true"
	}
	return "migrate_from " + written
}
