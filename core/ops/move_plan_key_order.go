package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// PostgreSQL runs the actions of foreign keys in the order that they were made in. Where a row refers to another twice, that
// decides whether a DELETE cascades or is refused. The oplog may have another order, so a move follows the database's.

// rivalKeys are foreign keys that a move adds between the same two tables, and whose actions differ.
type rivalKeys struct {
	keys []*schema.Element
	// former is the table that has them before the move.
	former schema.ID
}

// addedKeys returns the foreign keys that the move adds, in the order of remainder. The catalog is that before the edits.
func (t *movePlan) addedKeys() (keys []*schema.Element) {
	edited := map[schema.ID]*schema.Element{}
	ids := slices.Clone(t.obstacles.whole)
	for _, change := range t.net {
		id := change.Element().ID
		edited[id] = change.After
		if !t.obstacles.has[id] {
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		e, isEdited := edited[id]
		if !isEdited {
			e = t.Get(id)
		}
		if e != nil && e.Kind == schema.KindForeignKey {
			keys = append(keys, e)
		}
	}
	return keys
}

// noteKeyOrder goes before the keys are dropped.
func (t *movePlan) noteKeyOrder(w *Script) {
	t.rivals = t.findRivalKeys()
	for _, g := range t.rivals {
		g.note(w)
	}
}

func (t *movePlan) findRivalKeys() (groups []rivalKeys) {
	for _, e := range t.addedKeys() {
		if e.ForeignKey().NotEnforced {
			continue
		}
		at := slices.IndexFunc(groups, func(g rivalKeys) bool {
			return g.keys[0].Parent == e.Parent && g.keys[0].ForeignKey().Table == e.ForeignKey().Table
		})
		if at < 0 {
			at, groups = len(groups), append(groups, rivalKeys{former: t.formerTable(e)})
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
func (t *movePlan) formerTable(key *schema.Element) schema.ID {
	if old := t.Get(key.ID); old != nil {
		return old.Parent
	}
	if t.Get(key.Parent) != nil {
		return key.Parent
	}
	if at := slices.IndexFunc(t.flows, func(f flow) bool { return f.to == key.Parent }); at >= 0 {
		return t.flows[at].from
	}
	return 0
}

func (g rivalKeys) has(key *schema.Element) bool { return slices.Contains(schema.IDs(g.keys), key.ID) }

func (g rivalKeys) setting() ddl.Text {
	return ddl.Literal("retrofit.key_order_" + g.keys[0].ID.String())
}

// constraintColumns names the columns of a row of pg_constraint. A key that is copied to a new table has those, and another name.
const constraintColumns ddl.Text = "ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey) ORDER BY attname)::text"

func (g rivalKeys) note(w *Script) {
	w.step(nil, ddl.Housekeeping("", w.F(`PERFORM set_config(%v, (SELECT array_agg(conname::text ORDER BY oid) || array_agg(%v ORDER BY oid)
    FROM pg_constraint WHERE conrelid = %v AND contype = 'f')::text, true)`,
		g.setting(), constraintColumns, w.regclass(g.former)))).Purpose = "note the order in which the foreign keys act"
}

// restore adds the keys of some tables again if their order is not the noted one. Online they are still NOT VALID, so no row is read.
func (g rivalKeys) restore(w *Script, tables []schema.ID) {
	if len(tables) == 0 {
		return
	}
	w.step(nil, ddl.Housekeeping("_statement text; _noted text[] := nullif(current_setting("+g.setting()+"), '');", w.F(`
    FOR _statement IN WITH keys AS (SELECT oid, conrelid, conname,
                coalesce(array_position(_noted, conname::text COLLATE "default"), array_position(_noted, %v COLLATE "default") - cardinality(_noted) / 2) AS turn
            FROM pg_constraint WHERE conrelid IN (%v) AND conname IN (%v) AND conparentid = 0)
        SELECT format('ALTER TABLE %%1$s DROP CONSTRAINT %%2$I; ALTER TABLE %%1$s ADD CONSTRAINT %%2$I %%3$s; COMMENT ON CONSTRAINT %%2$I ON %%1$s IS %%4$L',
            conrelid::regclass, conname, pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint'))
        FROM keys WHERE EXISTS (SELECT FROM keys a JOIN keys b USING (conrelid) WHERE a.oid < b.oid AND a.turn > b.turn) ORDER BY turn, oid
    LOOP EXECUTE _statement; END LOOP`, constraintColumns, ddl.List(tables, w.regclass),
		ddl.List(g.keys, func(e *schema.Element) ddl.Text { return ddl.Literal(e.Name) })))).Purpose = "have the foreign keys act in that order"
}
