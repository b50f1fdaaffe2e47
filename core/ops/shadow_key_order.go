package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// PostgreSQL runs the actions of foreign keys in the order that they were made in. Where a row refers to another twice, that
// decides whether a DELETE cascades or is refused. The oplog may have another order, so the swap follows the database's.

// rivalKeys are foreign keys that the swap adds between the same two tables, and whose actions differ.
type rivalKeys struct {
	keys []*schema.Element
	// former is the table that has them before the swap.
	former schema.ID
}

func (s *shadowPlan) findRivalKeys() (groups []rivalKeys) {
	for _, e := range s.rest().Elements {
		if e.Kind != schema.KindForeignKey || e.ForeignKey().NotEnforced {
			continue
		}
		at := slices.IndexFunc(groups, func(g rivalKeys) bool {
			return g.keys[0].Parent == e.Parent && g.keys[0].ForeignKey().Table == e.ForeignKey().Table
		})
		if at < 0 {
			at, groups = len(groups), append(groups, rivalKeys{former: s.formerTable(e)})
		}
		groups[at].keys = append(groups[at].keys, e)
	}
	return slices.DeleteFunc(groups, func(g rivalKeys) bool {
		first := g.keys[0].ForeignKey()
		return g.former == 0 || !slices.ContainsFunc(g.keys, func(e *schema.Element) bool {
			return e.ForeignKey().OnDelete != first.OnDelete || e.ForeignKey().OnUpdate != first.OnUpdate
		})
	})
}

// formerTable returns the table that had a foreign key, or the one that it stands for, before the change, or 0.
func (s *shadowPlan) formerTable(key *schema.Element) schema.ID {
	if old := s.before.Get(key.ID); old != nil {
		return old.Parent
	}
	if s.before.Get(key.Parent) != nil {
		return key.Parent
	}
	if at := slices.IndexFunc(s.feeds, func(f *feed) bool { return f.into == key.Parent }); at >= 0 {
		return s.feeds[at].table
	}
	return 0
}

func (g rivalKeys) setting() ddl.Text {
	return ddl.Literal("retrofit.key_order_" + g.keys[0].ID.String())
}

func (g rivalKeys) note(w *Script) {
	w.step(nil, ddl.Housekeeping("", w.F("PERFORM set_config(%v, ARRAY(SELECT conname FROM pg_constraint WHERE conrelid = %v AND contype = 'f' ORDER BY oid)::text, true)",
		g.setting(), w.regclass(g.former)))).Purpose = "note the order in which the foreign keys act"
}

// restore adds the keys of some tables again if their order is not the noted one. They are still NOT VALID, so no row is read.
func (g rivalKeys) restore(w *Script, tables []schema.ID) {
	if len(tables) == 0 {
		return
	}
	w.step(nil, ddl.Housekeeping("_statement text;", w.F(`
    FOR _statement IN WITH keys AS (SELECT oid, conrelid, conname, array_position(current_setting(%v)::name[], conname) AS turn
            FROM pg_constraint WHERE conrelid IN (%v) AND conname IN (%v) AND NOT convalidated)
        SELECT format('ALTER TABLE %%1$s DROP CONSTRAINT %%2$I; ALTER TABLE %%1$s ADD CONSTRAINT %%2$I %%3$s; COMMENT ON CONSTRAINT %%2$I ON %%1$s IS %%4$L',
            conrelid::regclass, conname, pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint'))
        FROM keys WHERE EXISTS (SELECT FROM keys a JOIN keys b USING (conrelid) WHERE a.oid < b.oid AND a.turn > b.turn) ORDER BY turn, oid
    LOOP EXECUTE _statement; END LOOP`, g.setting(), ddl.List(tables, w.regclass),
		ddl.List(g.keys, func(e *schema.Element) ddl.Text { return ddl.Literal(e.Name) })))).Purpose = "have the foreign keys act in that order"
}

// adoptKeys gives a partitioned table foreign keys that its partitions have, in the order that those have them.
func adoptKeys(w *Script, keys []*schema.Element, partitions []schema.ID) {
	add := func(e *schema.Element) ddl.Text {
		return w.F("IF NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = %v AND conname = %v) THEN %v;%v END IF",
			w.regclass(e.Parent), ddl.Literal(e.Name), w.Add(e, false), w.If(e.Comment != "", " %v;", w.Comment(e)))
	}
	sql := ddl.Housekeeping("", ddl.Join(keys, "; ", add))
	if len(keys) > 1 && len(partitions) > 0 {
		sql = ddl.Housekeeping("_name name;", w.F("\n    FOR _name IN SELECT conname FROM pg_constraint WHERE conrelid = %v ORDER BY oid LOOP%v\n    END LOOP",
			w.regclass(partitions[0]), ddl.Join(keys, "", func(e *schema.Element) ddl.Text {
				return w.F("\n        IF _name = %v THEN %v; END IF;", ddl.Literal(e.Name), add(e))
			})))
	}
	step := w.step(keys[0], sql).locking(AccessExclusive)
	step.alsoLocking(keys[0].ForeignKey().Table, AccessExclusive)
	step.CommitAfter = true
}
