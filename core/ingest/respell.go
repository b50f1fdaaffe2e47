package ingest

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// spelling is a check, index or exclusion constraint as it was read before a cast. PostgreSQL prints it
// with its implicit casts and reads that text again, so the oplog's text gets those casts too.
type spelling struct {
	id         schema.ID
	keys, expr pgsql.Reading
}

// conditionAndKeys returns the SQL of a check, an index or an exclusion constraint, and the clause that its keys are.
func conditionAndKeys(e *schema.Element) (expr, keys schema.SQL, clause pgsql.Clause) {
	switch e.Kind {
	case schema.KindCheck:
		return e.Check().Expr, schema.SQL{}, pgsql.IndexKeys
	case schema.KindExclusion:
		return e.Index().Where, e.Index().Keys, pgsql.ExclusionKeys
	default:
		return e.Index().Where, e.Index().Keys, pgsql.IndexKeys
	}
}

// spellingsBeforeCasts reads what has an expression over the columns whose types the statement changes.
func (a *alteration) spellingsBeforeCasts() (spellings []spelling) {
	var columns []schema.ID
	var users []*schema.Element
	for _, cast := range a.casts {
		for _, column := range a.WithCopies(a.Get(cast.On)) {
			columns = append(columns, column.ID)
			if column.Column().Type.SameBase(cast.Type) {
				continue
			}
			for _, e := range a.Dependents(column.ID, schema.KindCheck|schema.KindIndex|schema.KindExclusion) {
				isPlain := e.Index() != nil && e.Index().Where.IsZero() && e.Index().Keys.PlainColumns() != nil
				if !isPlain && e.Parent == column.Parent && len(a.Origins(e)) == 0 && !slices.Contains(users, e) {
					users = append(users, e)
				}
			}
		}
	}
	for _, e := range users {
		e = e.Clone()
		if e.Index() != nil {
			for _, column := range columns {
				e.Index().Keys = pgsql.KeysWithoutDefaults(a.Catalog, e.Index(), column)
			}
		}
		read := func(clause pgsql.Clause, sql schema.SQL) pgsql.Reading {
			if sql.IsZero() {
				return pgsql.Reading{}
			}
			site := pgsql.Site{Clause: clause, On: e.Parent}
			return a.binder().Read(site, a.binder().ListsAsArrays(site, pgsql.Render(a.Catalog, sql)))
		}
		expr, keys, clause := conditionAndKeys(e)
		spellings = append(spellings, spelling{e.ID, read(clause, keys), read(pgsql.RowExpr, expr)})
	}
	return spellings
}

// respell records a spelling whose text or canonical form is not what the catalog has.
func (im *importer) respell(s spelling) {
	changed := false
	again := func(r pgsql.Reading, stored schema.SQL) schema.SQL {
		if stored.IsZero() {
			return stored
		}
		text := im.binder().WithCasts(r)
		sql := im.bindAt(r.Site, text, nil)
		changed = changed || text != pgsql.Render(im.Catalog, stored) || sql.Canon.Digest != stored.Canon.Digest
		return sql
	}
	expr, keys, _ := conditionAndKeys(im.Get(s.id))
	op := &ops.Respell{On: s.id, Keys: again(s.keys, keys), Expr: again(s.expr, expr)}
	if changed {
		im.do(op)
	}
}
