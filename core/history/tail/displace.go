package tail

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// checkPlaces refuses a revision that gives one of an op's new tables the id of another, while a later op or data record
// may use that id. The ids follow from the tables' positions, so that op would act on the other table's rows.
func (b *workspace) checkPlaces(line oplog.Line, old, revised ops.Op) error {
	was, is := b.created(old), b.created(revised)
	named := func(born []*schema.Element, name string) bool {
		return slices.ContainsFunc(born, func(e *schema.Element) bool { return e.Kind == schema.KindTable && e.Name == name })
	}
	for _, table := range was {
		at := slices.IndexFunc(is, func(e *schema.Element) bool { return e.ID == table.ID })
		if table.Kind != schema.KindTable || at < 0 || is[at].Name == table.Name || !named(is, table.Name) && !named(was, is[at].Name) {
			continue
		}
		if user, found := b.userOf(line, table, was); found {
			return diag.Refuse(CodeDisplaces, "%s %s may use the table %s, whose place and id would go to %s", user.Kind, user.ID, table.Name, is[at].Name).
				WithHint("keep the tables in their order and put new ones last, or remove op %s first", user.ID)
		}
	}
	return nil
}

// created returns what an op would make here; nothing, if it fails.
func (b *workspace) created(op ops.Op) (born []*schema.Element) {
	changes, _ := b.tx.Replay(ops.Copy(op))
	b.tx.Undo(changes)
	for _, change := range changes {
		if change.Before == nil {
			born = append(born, change.After)
		}
	}
	return born
}

// userOf finds an op that names a new table or one of its parts, or that anchors data records after the line that makes it.
func (b *workspace) userOf(maker oplog.Line, table *schema.Element, born []*schema.Element) (oplog.Line, bool) {
	var ids []string
	for _, e := range born {
		if e.ID == table.ID || e.Parent == table.ID {
			ids = append(ids, e.ID.String())
		}
	}
	for _, log := range b.logs {
		at, isOwn := log.Index(maker.ID)
		if !isOwn {
			at = -1
		}
		for _, line := range log.Lines()[at+1:] {
			if isOwn && line.Kind == "MarkData" || slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(line.Payload, id) }) {
				return line, true
			}
		}
	}
	return oplog.Line{}, false
}
