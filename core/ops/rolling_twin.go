package ops

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// twinned is a cast between the phases.
type twinned struct {
	CastColumn
	column, twin *schema.Element
}

// Twins adds the twins of some casts, with their triggers, values, indexes and checks. Every step can run again.
// kept says which of the indexes and checks are still there at the cast.
func (b Between) Twins(casts []CastColumn, kept func(schema.ID) bool, filled func(table schema.ID) bool) (steps []Step) {
	// In renamedTo, each column goes by its twin's name.
	withTwins, renamedTo := b, b
	withTwins.Catalog, renamedTo.Catalog = b.Clone(), b.Clone()
	var all []twinned
	for _, o := range casts {
		t := twinned{o, b.Get(o.On), Twin(b.Get(o.On), o)}
		withTwins.Put(t.twin)
		renamedTo.Put(renamed(t.column, t.twin.Name))
		if o.ResetsKeys {
			for _, index := range keysWithoutDefaults(renamedTo.Catalog, t.column) {
				renamedTo.Put(index)
			}
		}
		all = append(all, t)
	}
	for _, t := range all {
		steps = append(steps, withTwins.steps(func(w *Script) { t.add(w, filled(t.column.Parent)) })...)
	}
	built := map[schema.ID]bool{}
	for _, t := range all {
		steps = append(steps, renamedTo.steps(func(w *Script) {
			if column := w.Get(t.On); column.Column().NotNull && w.provesNotNull(t.twin) {
				w.addHelper(t.notNullProof(w), b.PathOf(t.column)+" is NOT NULL")
			}
			for _, e := range twinDependents(w.Catalog, t.On) {
				switch {
				case built[e.ID] || !kept(e.ID):
				case e.Kind != schema.KindCheck:
					index := renamed(indexBehind(e), TwinName(e))
					w.dropLeftover(index)
					w.buildConcurrently(e, index).Unnamed = w.collect(func(w *Script) { w.buildUnnamed(e, index) })
				case e.Check().NotValid || e.Check().NotEnforced:
					helper := renamed(e, TwinName(e))
					w.step(e, w.F("%v DROP CONSTRAINT IF EXISTS %v, ADD %v", w.Alter(e.Parent), helper, w.Constraint(helper))).CommitAfter = true
				default:
					w.addHelper(renamed(e, TwinName(e)), w.Describe(e))
				}
				built[e.ID] = true
			}
			analyze := w.step(nil, w.F("ANALYZE %v (%v)", t.column.Parent, t.twin))
			analyze.CommitAfter = true
		})...)
	}
	return steps
}

func (t twinned) notNullProof(w *Script) *schema.Element {
	expr := schema.SQL{Text: string(w.F("%v IS NOT NULL", t.twin))}
	return &schema.Element{Kind: schema.KindCheck, Parent: t.column.Parent, Name: t.twin.Name + "_not_null", Def: &schema.Check{Expr: expr}}
}

// backfilling is set while a twin is filled, so that its trigger does not take that for a new client's write.
const backfilling = "'retrofit.backfilling'"

func (t twinned) add(w *Script, isFilled bool) {
	table := t.column.Parent
	w.stopAtUnrecorded([]exposure{{element: t.column}})
	w.step(nil, ddl.Housekeeping("", w.F(`
    IF EXISTS (SELECT FROM pg_publication_tables WHERE format('%%I.%%I', schemaname, tablename)::regclass = %v) THEN
        RAISE EXCEPTION '%% is published, and its subscribers would halt at a column that they lack', %[1]v;
    END IF`, w.regclass(table))))
	// Only an old client leaves the twin out of an INSERT, since the view has a default of its own for it.
	mark := ddl.Literal("retrofit.old_" + t.On.String())
	add := w.step(t.twin, ddl.Housekeeping("", w.F(`
    ALTER TABLE %[1]v ADD COLUMN IF NOT EXISTS %[2]v %[3]v;
    ALTER TABLE %[1]v ALTER COLUMN %[2]v SET DEFAULT CASE WHEN pg_catalog.set_config(%[4]v, 'on', true) = '' THEN NULL::%[5]v END`,
		table, t.twin, w.ColumnType(t.twin.Column()), mark, t.Type)))
	add.Purpose, add.Undo = "add a second column for the new values of "+w.PathOf(t.column), t.drop(w)
	w.step(nil, ddl.Housekeeping("statement text;", w.F(`
    FOR statement IN SELECT format('GRANT %%s (%%I) ON %%s TO %%s', privilege_type, %v, attrelid::regclass, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM pg_attribute, aclexplode(attacl) WHERE attrelid = %v AND attname = %v
    LOOP EXECUTE statement; END LOOP`, ddl.Literal(t.twin.Name), w.regclass(table), ddl.Literal(t.column.Name))))
	up := cmp.Or(ddl.Text(strings.TrimPrefix(string(t.using(w, t.column)), " USING ")), w.F("%v", t.column))
	converting := t.addTriggers(w, up, mark, isFilled)
	w.steps[len(w.steps)-1].CommitAfter = true
	fill := (&FillColumn{On: t.twin.ID, Expr: schema.SQL{Text: string(up)}, ofTwin: true}).inBatches(w, t.twin)
	for _, step := range fill.Swap {
		step.Imposes = "using= converts every value of " + w.PathOf(t.column) + ", and each that old clients write"
		w.steps = append(w.steps, &step)
	}
	step := w.step(nil, ddl.Housekeeping("", converting.function(w)))
	step.Purpose, step.CommitAfter = "take a NULL in the second column for a value, now that every row has one", true
}

// addTriggers makes those for the time of the backfill, and returns the first as it must be afterwards.
func (t twinned) addTriggers(w *Script, using, mark ddl.Text, isFilled bool) releaseTrigger {
	table, old, twin := t.column.Parent, w.field("_new", t.On), w.field("_new", t.twin.ID)
	back := w.F("%v%v", t.column, w.explicitCast(t.Type, t.column.Column().Type))
	if !t.Down.IsZero() {
		back = w.F("%v", t.Down)
	}
	oldType, newType := w.variableType(t.column.Column()), w.variableType(t.twin.Column())
	up := func(target ddl.Text) ddl.Text {
		return w.assign(target, table, using, map[schema.ID]rowValue{t.On: {oldType, old}})
	}
	down := func(target ddl.Text) ddl.Text {
		return w.assign(target, table, back, map[schema.ID]rowValue{t.On: {newType, twin}})
	}
	settings := w.sessionSettings(using+" "+back, t.Type, t.column.Column().Type)
	readsTables := w.readsTables(table, t.Using, t.Down)
	// A row whose key changes could slip past the backfill.
	columns := slices.Concat([]schema.ID{t.On, t.twin.ID}, slices.DeleteFunc(slices.Clone(rowKey(w.Catalog, table)), func(id schema.ID) bool { return id == t.On }))
	converting := func(isStale ddl.Text) releaseTrigger {
		return releaseTrigger{table: table, order: firesFirst, name: "cast_" + t.On.String(), columns: columns, settings: settings, readsTables: readsTables, body: w.F(`
        IF TG_OP = 'UPDATE' THEN
            IF %[1]v THEN
                IF pg_catalog.current_setting(%[2]v, true) IS DISTINCT FROM 'on' THEN %[3]v END IF;
            ELSIF %[4]v THEN %[6]v
            END IF;
        ELSIF pg_catalog.num_nulls(%[5]v) = 1 AND pg_catalog.current_setting(%[7]v, true) = 'on' THEN
            IF pg_catalog.set_config(%[7]v, '', true) = '' THEN %[6]v END IF;
        ELSE %[8]v
        END IF;`, w.changed(t.twin.ID), ddl.Text(backfilling), down(old), isStale, twin, up(twin), mark, t.insertWithTwin(w, down(old), up(twin))),
		}
	}
	converting(w.F("%v OR pg_catalog.num_nulls(%v) = 1", w.changed(t.On), twin)).write(w, "keep the two columns in step, from the one that was written")
	changesRows := func(e *schema.Element) bool { return e.Trigger().Timing == "before" && e.Trigger().PerRow }
	if !isFilled && !slices.ContainsFunc(w.Children(table, schema.KindTrigger), changesRows) {
		return converting(w.changed(t.On))
	}
	releaseTrigger{
		table: table, order: firesLast, name: "recast_" + t.On.String(), settings: settings, readsTables: readsTables,
		declarations: w.F(" _down %v; _up %v;", w.ColumnType(t.column.Column()), w.ColumnType(t.twin.Column())), body: w.F(`
        IF TG_OP = 'INSERT' OR %[1]v OR %[2]v AND pg_catalog.current_setting(%[3]v, true) IS DISTINCT FROM 'on' THEN
            %[4]v
            IF %[5]v THEN %[6]v END IF;
        END IF;`, w.changed(t.On), w.changed(t.twin.ID), ddl.Text(backfilling), down("_down"), differ("_down", old), up(twin)),
	}.write(w, "take over what the table's other triggers have made of the old column")
	return converting(w.changed(t.On))
}

var literalDefault = text.Pattern(`(?i)^(|null|true|false|-?[\d.]+|'([^']|'')*')(::[\w ."]+(\[\])?)?$`)

// insertWithTwin converts an INSERT that gives the twin a value. That is a new client's, or an old one's that writes whole rows.
// A new client cannot reach the old column, so a value there other than its default is an old client's, and counts.
// Before it does, the default is read from the catalog, since it may have been changed by hand.
func (t twinned) insertWithTwin(w *Script, down, up ddl.Text) ddl.Text {
	def, old := t.column.Column(), w.field("_new", t.On)
	value := w.If(!def.Default.IsZero(), "%v", def.Default)
	if !literalDefault().MatchString(string(value)) || !Underlying(w.Catalog, def.Type).Same(def.Type) {
		return down
	}
	return w.F(`DECLARE _written %[1]v := %[2]v; _default %[1]v := %[3]v; BEGIN
            %[4]v
            IF pg_catalog.num_nulls(_written) = 0 AND %[5]v AND %[6]v THEN
                EXECUTE 'SELECT ' || coalesce((SELECT pg_catalog.pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef
                    JOIN pg_catalog.pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE adrelid = TG_RELID AND attname = %[7]v), 'NULL') INTO _default;
                IF %[5]v THEN %[2]v := _written; %[8]v END IF;
            END IF;
        END;`, w.ColumnType(def), old, cmp.Or(value, "NULL"), down, differ("_written", "_default"), differ("_written", old), ddl.Literal(t.column.Name), up)
}

func (t twinned) drop(w *Script) ddl.Text {
	return w.F("ALTER TABLE %v DROP COLUMN IF EXISTS %v", t.column.Parent, t.twin)
}

// DropTwins takes the twins away, and with them their indexes and checks. The triggers must be gone.
func (b Between) DropTwins(casts []CastColumn) []Step {
	return b.steps(func(w *Script) {
		for _, o := range casts {
			if column := w.Get(o.On); column != nil {
				t := twinned{o, column, Twin(column, o)}
				w.step(column, t.drop(w)).Loses = "whatever of the new values of " + w.PathOf(column) + " down= does not keep"
			}
		}
	})
}
