package ingest

import (
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// constraint is a table's constraint, or one that is written on a column.
type constraint struct {
	*syntax.Constraint
	column string
	// only keeps it off the partitions, and altering says that the table may have rows.
	only, altering bool
}

// constraintsOf returns a column's constraints that are elements, each with the attributes that follow it.
func constraintsOf(def *syntax.ColumnDef) []constraint {
	var found []constraint
	for _, node := range def.Constraints {
		switch c := node.GetConstraint(); c.Contype {
		case syntax.CONSTR_CHECK, syntax.CONSTR_PRIMARY, syntax.CONSTR_UNIQUE, syntax.CONSTR_FOREIGN:
			found = append(found, constraint{Constraint: c, column: def.Colname})
		case syntax.CONSTR_ATTR_DEFERRABLE, syntax.CONSTR_ATTR_DEFERRED:
			if len(found) > 0 {
				last(found).Deferrable = true
				last(found).Initdeferred = last(found).Initdeferred || c.Contype == syntax.CONSTR_ATTR_DEFERRED
			}
		}
	}
	return found
}

func (c constraint) keys(written []*syntax.Node) []string {
	if c.column != "" {
		return []string{c.column}
	}
	return syntax.Strings(written)
}

func (c constraint) deferral() schema.Deferral {
	return schema.Deferral{Deferrable: c.Deferrable || c.Initdeferred, InitiallyDeferred: c.Initdeferred}
}

// withoutRepeats puts the primary key first and merges keys that one statement declares twice, as PostgreSQL does.
func withoutRepeats(constraints []constraint) []constraint {
	var kept []constraint
	for _, primary := range []bool{true, false} {
		for _, c := range constraints {
			if (c.Contype == syntax.CONSTR_PRIMARY) != primary {
				continue
			}
			duplicate := slices.IndexFunc(kept, func(k constraint) bool {
				return c.Contype == syntax.CONSTR_UNIQUE && (k.Contype == syntax.CONSTR_PRIMARY || k.Contype == c.Contype) &&
					slices.Equal(k.keys(k.Keys), c.keys(c.Keys)) && slices.Equal(syntax.Strings(k.Including), syntax.Strings(c.Including)) &&
					k.NullsNotDistinct == c.NullsNotDistinct && k.deferral() == c.deferral()
			})
			if duplicate < 0 {
				kept = append(kept, c)
			} else if kept[duplicate].Conname == "" {
				kept[duplicate].Conname = c.Conname
			}
		}
	}
	return kept
}

func (im *importer) addConstraints(table schema.ID, constraints []constraint, kinds ...syntax.ConstrType) {
	for _, c := range constraints {
		if slices.Contains(kinds, c.Contype) {
			im.addConstraint(table, c)
		}
	}
}

func (im *importer) addConstraint(table schema.ID, c constraint) {
	im.focus = int(c.Location)
	newName := ops.Birth{In: table, Name: c.Conname}
	validity := schema.Validity{NotValid: c.SkipValidation && c.altering, NotEnforced: im.Has(c.Constraint, syntax.NotEnforced)}
	only := c.only && im.Get(table).IsPartitioned()
	adopts := c.altering && ops.ReachesPartitions(im.Get(table), only)
	switch c.Contype {
	case syntax.CONSTR_NOTNULL:
		im.addNotNull(table, c)
	case syntax.CONSTR_CHECK:
		expr := im.bindTree(pgsql.RowExpr, table, im.ts.Inside(im.keyword(c.Constraint)), c.RawExpr)
		if same := im.Child(table, schema.KindCheck, c.Conname); same == nil || len(im.Origins(same)) == 0 {
			im.do(&ops.AddCheck{Birth: newName, Def: schema.Check{Expr: expr, NoInherit: c.IsNoInherit, Validity: validity}})
		} else {
			im.refuseEnforcedCopy(same, !validity.NotEnforced)
		}
	case syntax.CONSTR_FOREIGN:
		im.addForeignKey(newName, c, validity)
	case syntax.CONSTR_EXCLUSION:
		at := im.keyword(c.Constraint)
		def := schema.Index{
			Keys: im.bind(pgsql.ExclusionKeys, table, im.ts.Inside(at)), Include: im.columns(table, c.Including),
			Storage: im.storage(unless(c.AccessMethod, "btree"), c.Options, c.Indexspace), Deferral: c.deferral(),
		}
		if c.WhereClause != nil {
			def.Where = im.bind(pgsql.RowExpr, table, im.insideAfter(at, "where"))
		}
		im.do(&ops.AddExclusion{Birth: newName, Def: def, Only: only, Adopts: adopts})
	default:
		op := &ops.AddKey{Primary: c.Contype == syntax.CONSTR_PRIMARY, Birth: newName, Only: only, Adopts: adopts, Def: schema.Key{Deferral: c.deferral()}}
		if c.Indexname != "" {
			op.UsingIndex = im.child(table, schema.KindIndex, c.Indexname, false).ID
		} else {
			op.Def.Columns, op.Def.Include = im.named(table, c.keys(c.Keys)), im.columns(table, c.Including)
			op.Def.NullsNotDistinct, op.Def.WithoutOverlaps = c.NullsNotDistinct, im.Has(c.Constraint, syntax.WithoutOverlaps)
			op.Def.Storage = im.storage("", c.Options, c.Indexspace)
		}
		im.do(op)
	}
}

var referentialActions = map[string]string{"r": "restrict", "c": "cascade", "n": "set_null", "d": "set_default"}

func (im *importer) addForeignKey(newName ops.Birth, c constraint, validity schema.Validity) {
	def := schema.ForeignKey{
		Columns: im.named(newName.In, c.keys(c.FkAttrs)), SetColumns: im.columns(newName.In, c.FkDelSetCols),
		OnDelete: referentialActions[c.FkDelAction], OnUpdate: referentialActions[c.FkUpdAction],
		MatchFull: c.FkMatchtype == "f", Period: im.Has(c.Constraint, syntax.Period), Deferral: c.deferral(), Validity: validity,
	}
	if names := namesOf(c.Pktable); im.find(names, schema.KindTable) == nil && im.isUnmanaged(names) {
		im.addExternalKey(newName, c, &def)
		return
	}
	def.Table = im.mentioned(c.Pktable, schema.KindTable).ID
	def.References = im.columns(def.Table, c.PkAttrs)
	// A dump lists only the keys that its partitions have besides.
	adopts := c.altering && !im.fromDump && ops.ReachesPartitions(im.Get(newName.In), false)
	im.do(&ops.AddForeignKey{Birth: newName, Def: def, Adopts: adopts})
}
