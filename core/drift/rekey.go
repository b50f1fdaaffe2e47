package drift

import (
	"cmp"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// keyChanges asks about each primary key that moved to other columns and took foreign keys along:
// the values in those must then be looked up again, unless they happen to fit.
func (a *asker) keyChanges() (openQuestions []*openQuestion) {
	for _, h := range a.log.all(schema.KindPrimaryKey) {
		s := a.source.PrimaryKey(a.log.partner[h.Parent])
		if s == nil || a.sameIDs(h.Key().Columns, s.Key().Columns) || a.leftOut(&a.log, h) || len(s.Key().Columns) != len(h.Key().Columns) {
			continue
		}
		var carried, others []*schema.Element
		for _, ours := range a.log.Dependents(h.ID, schema.KindForeignKey) {
			follows := first(a.source.Dependents(s.ID, schema.KindForeignKey), func(theirs *schema.Element) bool {
				return a.sameIDs(ours.ForeignKey().Columns, theirs.ForeignKey().Columns) && !a.sameIDs(ours.ForeignKey().References, theirs.ForeignKey().References)
			}) != nil
			if follows {
				carried = append(carried, ours)
			} else if !a.log.isCopy(ours) {
				others = append(others, ours)
			}
		}
		if len(carried) == 0 || first(others, func(fk *schema.Element) bool { return a.leftOut(&a.log, fk) }) != nil {
			continue
		}
		table := a.log.Get(h.Parent)
		subject := a.log.Describe(table)
		openQuestions = append(openQuestions, &openQuestion{
			Question: Question{ID: idOf("key", a.log.Catalog, table), Kind: "key", Subject: subject, Prompt: "Do the references to " + subject + " follow its new primary key?"},
			subject:  h, side: &a.log,
			candidates: []*candidate{{
				Choice: Choice{
					Key: "carry", Label: "Yes: each takes the new key of the row that it points to", Ops: []string{"ChangePrimaryKey " + table.Name},
					For: []string{listOf(carried) + " kept its columns, and points to the new key"}, Keeps: "which row each reference points to",
				},
				weight: 1, becomes: []*schema.Element{s}, take: func() {
					for _, fk := range others { // it would carry these too; those that the source has are made again
						a.enact(ops.Dropping(fk))
					}
					// ChangePrimaryKey looks the values up in columns that exist.
					c := newConverger(a.author(), a.comparison)
					var columns []schema.ID
					for _, id := range s.Key().Columns {
						if !a.source.paired(id) {
							c.ensure(a.source.Get(id))
						}
						columns = append(columns, a.source.partner[id])
					}
					a.err = cmp.Or(a.err, c.err)
					a.dropSuperseded(table, s)
					a.enact(&ops.ChangePrimaryKey{On: table.ID, Name: s.Name, Columns: columns})
				},
			}},
			fallback: Choice{
				Key: chooseDropAdd, Label: "No: their values stay, and are read as the new key's", Loses: "which row each reference points to",
				Ops: []string{"DropPrimaryKey " + table.Name, "AddPrimaryKey " + table.Name},
			},
		})
	}
	return openQuestions
}

// dropSuperseded drops the unique constraints whose place a table's new primary key takes.
// PostgreSQL would bind the carried foreign keys to those, as the older indexes, and then refuse to drop them.
func (a *asker) dropSuperseded(table, key *schema.Element) {
	for _, unique := range a.log.Children(table.ID, schema.KindUnique) {
		same := func(theirs *schema.Element) bool { return a.sameIDs(unique.Key().Columns, theirs.Key().Columns) }
		if !same(key) || first(a.source.Children(key.Parent, schema.KindUnique), same) != nil {
			continue
		}
		going := append(a.log.Dependents(unique.ID, schema.KindForeignKey), unique)
		if first(going, func(e *schema.Element) bool { return a.leftOut(&a.log, e) }) != nil {
			continue
		}
		for _, e := range going {
			if !a.log.isCopy(e) {
				a.enact(ops.Dropping(e))
			}
		}
	}
}
