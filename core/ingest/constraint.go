package ingest

import (
	"slices"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// constraint is a table's constraint, or one that is written on a column.
type constraint struct {
	*pgsql.Constraint
	column string
	// only keeps it from the partitions, and altering says that the table may have rows.
	only, altering bool
}

// constraintsOf returns a column's constraints that are elements, each with the attributes that follow it.
func constraintsOf(def *pgsql.ColumnDef) []constraint {
	var found []constraint
	for _, node := range def.Constraints {
		switch c := node.GetConstraint(); c.Contype {
		case pgsql.CONSTR_CHECK, pgsql.CONSTR_PRIMARY, pgsql.CONSTR_UNIQUE, pgsql.CONSTR_FOREIGN:
			found = append(found, constraint{Constraint: c, column: def.Colname})
		case pgsql.CONSTR_ATTR_DEFERRABLE, pgsql.CONSTR_ATTR_DEFERRED:
			if len(found) > 0 {
				last(found).Deferrable = true
				last(found).Initdeferred = last(found).Initdeferred || c.Contype == pgsql.CONSTR_ATTR_DEFERRED
			}
		}
	}
	return found
}

func (c constraint) keys(written []*pgsql.Node) []string {
	if c.column != "" {
		return []string{c.column}
	}
	return pgsql.Strings(written)
}

func (c constraint) deferral() schema.Deferral {
	return schema.Deferral{Deferrable: c.Deferrable || c.Initdeferred, InitiallyDeferred: c.Initdeferred}
}

// withoutRepeats puts the primary key first and merges keys that one statement declares twice, as PostgreSQL does.
func withoutRepeats(constraints []constraint) []constraint {
	var kept []constraint
	for _, primary := range []bool{true, false} {
		for _, c := range constraints {
			if (c.Contype == pgsql.CONSTR_PRIMARY) != primary {
				continue
			}
			twin := slices.IndexFunc(kept, func(k constraint) bool {
				return c.Contype == pgsql.CONSTR_UNIQUE && (k.Contype == pgsql.CONSTR_PRIMARY || k.Contype == c.Contype) &&
					slices.Equal(k.keys(k.Keys), c.keys(c.Keys)) && slices.Equal(pgsql.Strings(k.Including), pgsql.Strings(c.Including)) &&
					k.NullsNotDistinct == c.NullsNotDistinct && k.deferral() == c.deferral()
			})
			if twin < 0 {
				kept = append(kept, c)
			} else if kept[twin].Conname == "" {
				kept[twin].Conname = c.Conname
			}
		}
	}
	return kept
}

func (im *importer) addConstraints(table schema.ID, constraints []constraint, kinds ...pgsql.ConstrType) {
	for _, c := range constraints {
		if slices.Contains(kinds, c.Contype) {
			im.addConstraint(table, c)
		}
	}
}

func (im *importer) addConstraint(table schema.ID, c constraint) {
	im.focus = int(c.Location)
	birth := ops.Birth{In: table, Name: c.Conname}
	validity := schema.Validity{NotValid: c.SkipValidation && c.altering, NotEnforced: im.Has(c.Constraint, pgsql.NotEnforced)}
	only := c.only && im.Get(table).IsPartitioned()
	switch c.Contype {
	case pgsql.CONSTR_NOTNULL:
		im.addNotNull(table, c)
	case pgsql.CONSTR_CHECK:
		expr := im.bindTree(pgsql.RowExpr, table, im.ts.Inside(im.keyword(c.Constraint)), c.RawExpr)
		if same := im.Child(table, schema.KindCheck, c.Conname); same == nil || len(im.Origins(same)) == 0 {
			im.do(&ops.AddCheck{Birth: birth, Def: schema.Check{Expr: expr, NoInherit: c.IsNoInherit, Validity: validity}})
		}
	case pgsql.CONSTR_FOREIGN:
		im.addForeignKey(birth, c, validity)
	case pgsql.CONSTR_EXCLUSION:
		at := im.keyword(c.Constraint)
		def := schema.Index{
			Keys: im.bind(pgsql.ExclusionKeys, table, im.ts.Inside(at)), Include: im.columns(table, c.Including),
			Storage: im.storage(unless(c.AccessMethod, "btree"), c.Options, c.Indexspace), Deferral: c.deferral(),
		}
		if c.WhereClause != nil {
			def.Where = im.bind(pgsql.RowExpr, table, im.insideAfter(at, "where"))
		}
		im.do(&ops.AddExclusion{Birth: birth, Def: def, Only: only})
	default:
		op := &ops.AddKey{Primary: c.Contype == pgsql.CONSTR_PRIMARY, Birth: birth, Only: only, Def: schema.Key{Deferral: c.deferral()}}
		if c.Indexname != "" {
			op.UsingIndex = im.child(table, schema.KindIndex, c.Indexname, false).ID
		} else {
			op.Def.Columns, op.Def.Include = im.named(table, c.keys(c.Keys)), im.columns(table, c.Including)
			op.Def.NullsNotDistinct, op.Def.WithoutOverlaps = c.NullsNotDistinct, im.Has(c.Constraint, pgsql.WithoutOverlaps)
			op.Def.Storage = im.storage("", c.Options, c.Indexspace)
		}
		im.do(op)
	}
}

var referentialActions = map[string]string{"r": "restrict", "c": "cascade", "n": "set_null", "d": "set_default"}

func (im *importer) addForeignKey(birth ops.Birth, c constraint, validity schema.Validity) {
	def := schema.ForeignKey{
		Columns: im.named(birth.In, c.keys(c.FkAttrs)), SetColumns: im.columns(birth.In, c.FkDelSetCols),
		OnDelete: referentialActions[c.FkDelAction], OnUpdate: referentialActions[c.FkUpdAction],
		MatchFull: c.FkMatchtype == "f", Period: im.Has(c.Constraint, pgsql.Period), Deferral: c.deferral(), Validity: validity,
	}
	if names := namesOf(c.Pktable); im.find(names, schema.KindTable) == nil && im.isUnmanaged(names) {
		im.addOutwardKey(birth, c, &def)
		return
	}
	def.Table = im.mentioned(c.Pktable, schema.KindTable).ID
	def.References = im.columns(def.Table, c.PkAttrs)
	im.do(&ops.AddForeignKey{Birth: birth, Def: def})
}

// isUnmanaged reports whether a relation that no log holds is in a schema that is not imported.
func (im *importer) isUnmanaged(names []string) bool {
	if len(names) > 1 {
		return im.FindSchema(names[0]) == nil || im.leavesOut(names[0])
	}
	return slices.ContainsFunc(im.path, func(home string) bool { return im.outside[home][names[0]] })
}

// afterReference are the words that end REFERENCES … and its actions.
var afterReference = []string{",", "not", "deferrable", "initially", "constraint", "check", "unique", "primary", "references", "collate", "generated", "default", "null"}

// addOutwardKey keeps a foreign key into a table that no log holds as a verbatim element.
func (im *importer) addOutwardKey(birth ops.Birth, c constraint, def *schema.ForeignKey) {
	if birth.Name == "" {
		birth.Name = im.GeneratedName(&schema.Element{Kind: schema.KindForeignKey, Parent: birth.In, Def: def})
	}
	start := im.after(c.Pktable)
	end := im.ts.Until(start, afterReference...)
	for im.ts.Get(end - 1).Is("set") {
		end = im.ts.Until(end+1, afterReference...)
	}
	target := namesOf(c.Pktable)
	for _, home := range im.path {
		if len(target) == 1 && im.outside[home][target[0]] {
			target = []string{home, target[0]}
		}
	}
	w := ddl.Writer{Catalog: im.Catalog}
	statement := w.F("ALTER TABLE %v ADD CONSTRAINT %v FOREIGN KEY (%v) REFERENCES %v.%v ", birth.In, birth.Name, def.Columns, target[0], target[1]) +
		ddl.Text(im.ts.Cut(start, end)) + w.Deferral(def.Deferral) + w.If(def.NotValid, " NOT VALID")
	identity := w.F("%v ON %v", birth.Name, birth.In)
	im.createVerbatim(ops.Birth{In: im.Get(birth.In).Parent, Name: birth.Name}, "CONSTRAINT", string(identity), string(statement), def.Columns...)
}

// constraintNamed returns a table's or domain's constraint; nil only if it may be missing.
func (im *importer) constraintNamed(holder schema.ID, name string, missingOK bool) *schema.Element {
	for _, e := range im.Dependents(holder, schema.KindVerbatim) {
		if e.Name == name && e.Verbatim().Class == "CONSTRAINT" {
			return e
		}
	}
	return im.child(holder, schema.AnyConstraint, name, missingOK)
}

func (im *importer) createIndex(n *pgsql.IndexStmt) {
	table := im.relation(namesOf(n.Relation), schema.KindTable|schema.KindMaterializedView, false)
	if n.IfNotExists && im.taken(ops.Birth{In: table.Parent, Name: n.Idxname}) {
		return
	}
	at := im.after(n.Relation)
	def := schema.Index{
		Keys: im.bindTree(pgsql.IndexKeys, table.ID, im.ts.Inside(at), im.Stmt.Tree), Unique: n.Unique, NullsNotDistinct: n.NullsNotDistinct,
		Storage: im.storage(unless(n.AccessMethod, "btree"), n.Options, n.TableSpace),
	}
	for _, included := range n.IndexIncludingParams {
		def.Include = append(def.Include, im.column(table.ID, included.GetIndexElem().Name).ID)
	}
	if n.WhereClause != nil {
		def.Where = im.bindTree(pgsql.RowExpr, table.ID, im.rest(im.ts.Find(at, "where")+1), n.WhereClause)
	}
	im.do(&ops.CreateIndex{Birth: ops.Birth{In: table.ID, Name: n.Idxname}, Def: def, Only: !n.Relation.Inh && table.IsPartitioned()})
}
