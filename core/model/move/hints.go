package move

import (
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/pgsql"
)

// wayTo says how a model gets the rows that a relation or its archive holds, and keeps the janitor off them.
func (d *decider) wayTo(m *model.Model, holder model.Name) string {
	if archive, ok := d.dbState.NewestArchive(holder); ok && !d.dbState.Exists(holder) {
		holder = archive
	}
	if !d.dbState.Exists(holder) {
		return "restore " + holder.String() + " and name it in migrate_from"
	}
	l := d.lineages[m]
	l.candidates = append(l.candidates, holder)
	if d.target.Map(holder.Schema) != holder.Schema {
		return "to keep those rows, move the table into " + m.In(d.target).Schema + " under another name and give that in migrate_from"
	}
	return "to keep those rows, set " + d.migrateFrom(m, holder)
}

// migrateFrom is the header entry that moves a relation's rows to a model.
func (d *decider) migrateFrom(m *model.Model, origin model.Name) string {
	destination, written := m.In(d.target), origin.SQL()
	if origin.Schema == destination.Schema {
		written = pgsql.Ident(origin.Name)
	}
	if d.dbState.Exists(destination) && !d.superseded(destination) {
		written += ", migrate_force true"
	}
	return "migrate_from " + written
}
