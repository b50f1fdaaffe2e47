package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// The steps in this file stop a script at an object that the oplog has, but that someone has changed in the database.

// stopAtUnrecordedOptions stops the script at a view option that the oplog lacks, since CREATE OR REPLACE VIEW resets
// the options.
func (w *Script) stopAtUnrecordedOptions(view *schema.Element) {
	recorded := ddl.List(view.View().Options, func(option schema.Option) ddl.Text { return ddl.Literal(option.Name) })
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg(option || ' on ' || oid::regclass, ', ') INTO lacking
    FROM pg_class, unnest(reloptions) option WHERE oid = %v AND split_part(option, '=', 1) <> ALL (ARRAY[%v]::text[])`, w.regclass(view.ID), recorded), "and this change would lose it"))
	step.About, step.Purpose = []schema.ID{view.ID}, "stop at an option that the oplog lacks"
}

// stopAtUnrecordedFiring stops the script at a trigger that has been enabled or disabled by hand, and would come back as the oplog
// has it.
func (w *Script) stopAtUnrecordedFiring(triggers []*schema.Element) {
	if len(triggers) == 0 {
		return
	}
	letters := map[string]string{"": "O", "enabled": "O", "disabled": "D", "replica": "R", "always": "A"}
	// A drop that waits for its replacement may run after a later op has renamed or dropped a partition.
	rows := ddl.List(triggers, func(e *schema.Element) ddl.Text {
		tables := []schema.ID{e.Parent}
		if e.Trigger().PerRow && w.Get(e.Parent).IsPartitioned() {
			tables = withChildTables(w.Catalog, e.Parent)
		}
		return ddl.List(tables, func(table schema.ID) ddl.Text {
			return w.F("(to_regclass(%v), %v, %v)", ddl.Literal(string(w.Name(w.Get(table)))), ddl.Literal(e.Name), ddl.Literal(letters[w.FiringOn(e, table)]))
		})
	})
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg('the firing of trigger ' || tgname || ' on ' || id, ', ') INTO lacking
    FROM (WITH recorded (id, name, firing) AS (VALUES %v) TABLE recorded
        UNION SELECT relid, name, firing FROM recorded, pg_partition_tree(id) WHERE level = 1 AND (relid, name) NOT IN (SELECT id, name FROM recorded)
    ) expected JOIN pg_trigger ON (tgrelid, tgname) = (id, name) AND tgenabled::text <> firing`, rows), "and this change would lose it"))
	step.About, step.Purpose = schema.IDs(triggers), "stop at a trigger that has been switched by hand"
}

// stopAtUnrecordedRoles stops the script at a policy that has been given to other roles by hand.
func (w *Script) stopAtUnrecordedRoles(policies []*schema.Element) {
	// Who runs this script need not be who made the policy.
	policies = slices.DeleteFunc(slices.Clone(policies), func(e *schema.Element) bool { return slices.Contains(e.Policy().Roles, "current_user") })
	if len(policies) == 0 {
		return
	}
	rows := ddl.List(policies, func(e *schema.Element) ddl.Text {
		roles := e.Policy().Roles
		if len(roles) == 0 || slices.Contains(roles, schema.Public) {
			roles = []string{"public"}
		}
		return w.F("(to_regclass(%v), %v, ARRAY[%v]::name[])", ddl.Literal(string(w.Name(w.Get(e.Parent)))), ddl.Literal(e.Name), ddl.List(roles, ddl.Literal))
	})
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg('the roles of policy ' || name || ' on ' || id, ', ') INTO lacking
    FROM (VALUES %v) recorded (id, name, roles) JOIN pg_policy ON (polrelid, polname) = (id, name),
        LATERAL (SELECT array_agg(CASE role WHEN 0 THEN 'public' ELSE pg_get_userbyid(role) END) FROM unnest(polroles) role) actual (names)
    WHERE NOT (names @> roles AND names <@ roles)`, rows), "and this change would lose it"))
	step.About, step.Purpose = schema.IDs(policies), "stop at a policy whose roles have been changed by hand"
}

// stopAtUnrecordedRuleFiring does the same as stopAtUnrecordedFiring for the rules among some verbatim elements.
func (w *Script) stopAtUnrecordedRuleFiring(elements []*schema.Element) {
	var rows []ddl.Text
	var about []schema.ID
	for _, e := range elements {
		def := e.Verbatim()
		if def.Class != "RULE" || switchesRule(def.Statement) || slices.Contains(about, e.ID) {
			continue
		}
		for _, ref := range def.Identity.Refs {
			if table := w.Get(ref.Target); table != nil && table.Kind == schema.KindTable {
				rows = append(rows, w.F("(%v, (SELECT ev_enabled = 'O' FROM pg_rewrite WHERE ev_class = %v AND rulename = %v))",
					ddl.Literal("the firing of rule "+e.Name+" on "+w.PathOf(table)), w.regclass(table.ID), ddl.Literal(e.Name)))
				about = append(about, e.ID)
			}
		}
	}
	w.stopUnlessAll(rows, about, "stop at a rule that has been switched by hand")
}

// stopAtUnrecordedReplicaIndex stops the script at an index or key that has been made a replica identity by hand. Its table would be
// left with none, and if published would refuse UPDATE and DELETE.
func (w *Script) stopAtUnrecordedReplicaIndex(indexes []*schema.Element) {
	var checked, recorded []ddl.Text
	var about []schema.ID
	for _, e := range indexes {
		table := w.Get(e.Parent)
		if table.Kind != schema.KindTable || e.Kind == schema.KindIndex && !e.Index().Unique {
			continue
		}
		for _, index := range closureOf(w.Catalog, e).list {
			if index.Kind.Is(schema.AnyIndexed) && w.Get(index.Parent).Table().ReplicaIndex == index.ID {
				recorded = append(recorded, w.indexOID(index))
			}
		}
		if table.Table().ReplicaIndex != e.ID || table.IsPartitioned() {
			checked, about = append(checked, w.indexOID(e)), append(about, e.ID)
		}
	}
	if len(checked) == 0 {
		return
	}
	list := func(oids []ddl.Text) ddl.Text { return ddl.List(oids, func(oid ddl.Text) ddl.Text { return oid }) }
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg(DISTINCT format('the replica identity of %%s using index %%I', indrelid::regclass, relname), ', ') INTO lacking
    FROM unnest(ARRAY[%v]) id, LATERAL (SELECT id UNION SELECT relid FROM pg_partition_tree(id)) tree (part)
    JOIN pg_index ON indexrelid = part AND indisreplident JOIN pg_class ON oid = part
    WHERE array_position(ARRAY[%v]::regclass[], part) IS NULL`, list(checked), list(recorded)), "and this change would lose it"))
	step.About, step.Purpose = about, "stop at a replica identity that the oplog lacks"
}

// indexOID looks up an index, or the one behind a key. It gives NULL if there is none.
func (w *Script) indexOID(e *schema.Element) ddl.Text {
	return w.F("to_regclass(%v)", ddl.Literal(pgsql.Ident(w.SchemaOf(e.Parent).Name)+"."+pgsql.Ident(e.Name)))
}

// stopAtUnrecordedColumns stops the script at a column that the oplog lacks, in a table whose rows are moved out.
func (w *Script) stopAtUnrecordedColumns(table *schema.Element) {
	w.abortIf(w.F("(SELECT count(*) FROM pg_attribute WHERE attrelid = %v AND attnum > 0 AND NOT attisdropped) > %v", w.regclass(table.ID), len(w.Columns(table.ID))),
		table.Name+" has a column that the oplog lacks, whose values would be lost; retrofit drift shows it")
}

// stopAtUnequalGrants is for tables whose values come to share one set of privileges.
// It stops the script at a grant that the oplog lacks and that only some of them have. If onlyOn is set, only that table's grants count.
func (w *Script) stopAtUnequalGrants(tables []schema.ID, onlyOn schema.ID) {
	var filter ddl.Text
	if onlyOn != 0 {
		filter = w.F(" AND bool_or(id = %v)", w.regclass(onlyOn))
	}
	rows := ddl.List(tables, func(id schema.ID) ddl.Text {
		recorded := ddl.List(w.Get(id).Grants, func(g schema.Grant) ddl.Text { return ddl.Literal(g.Privilege + " for " + g.Role) })
		return w.F("(%v, ARRAY[%v]::text[])", w.regclass(id), recorded)
	})
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg(description, ', ') INTO lacking FROM (
        SELECT held || ' on ' || min(id::text) FROM (VALUES %v) tables (id, recorded) JOIN pg_class ON oid = id, aclexplode(relacl),
            concat(lower(privilege_type), ' for ', coalesce(pg_get_userbyid(nullif(grantee, 0)), 'public')) held
        WHERE grantee <> relowner AND privilege_type IN ('SELECT', 'INSERT', 'UPDATE')
        GROUP BY held HAVING count(DISTINCT id) < %v AND bool_or(held <> ALL (recorded))%v
    ) unequal (description)`, rows, len(tables), filter), "and the values that move would gain or lose it"))
	step.About, step.Purpose = tables, "stop at a grant that the oplog lacks and that only some of these tables have"
}

// stopAtMissingGrants stops the script if a recorded grant on some tables or columns has been revoked, since the moved values
// would get it back.
func (w *Script) stopAtMissingGrants(sources []*schema.Element) {
	var rows []ddl.Text
	for _, e := range sources {
		for _, g := range e.Grants {
			role, privilege := ddl.Literal(g.Role), ddl.Literal(g.Privilege)
			description := ddl.Literal("a revoke of " + g.Privilege + " on " + w.PathOf(e) + " from " + g.Role)
			switch {
			case !slices.Contains([]string{"select", "insert", "update"}, g.Privilege):
			case e.Kind == schema.KindColumn:
				rows = append(rows, w.F("(%v, has_column_privilege(%v, %v, %v, %v))", description, role, w.regclass(e.Parent), ddl.Literal(e.Name), privilege))
			default:
				rows = append(rows, w.F("(%v, has_table_privilege(%v, %v, %v))", description, role, w.regclass(e.ID), privilege))
			}
		}
	}
	w.stopUnlessAll(rows, schema.IDs(sources), "stop at a recorded grant that has been revoked")
}

// stopAtUnrecordedSettings stops the script at a routine's setting that the oplog lacks, since replacing the routine
// would lose it.
func (w *Script) stopAtUnrecordedSettings(routines []*schema.Element) {
	var rows []ddl.Text
	for _, e := range routines {
		traits := e.Routine().Traits
		settings := slices.DeleteFunc(slices.Clone(traits), func(trait string) bool { return !strings.HasPrefix(trait, "SET ") })
		target, _ := w.grantTarget(e)
		rows = append(rows, w.F("(%v, (SELECT coalesce(cardinality(proconfig), 0) <= %v AND prosecdef = %v FROM pg_proc WHERE oid = to_regprocedure(%v)))",
			ddl.Literal("a SET or the SECURITY of "+w.Describe(e)), len(settings), slices.Contains(traits, "SECURITY DEFINER"), ddl.Literal(target.name)))
	}
	w.stopUnlessAll(rows, schema.IDs(routines), "stop at a setting that the oplog lacks")
}

// stopAtUnrecordedLogging stops the script at a table that has been set LOGGED by hand, since its rows would go to an unlogged one.
func (w *Script) stopAtUnrecordedLogging(exposures []exposure) {
	var rows []ddl.Text
	var about []schema.ID
	for _, x := range exposures {
		if e := x.element; e.Kind == schema.KindTable && e.Table().Unlogged && !e.IsPartitioned() {
			rows = append(rows, w.F("(%v, (SELECT relpersistence = 'u' FROM pg_class WHERE oid = %v))", ddl.Literal("LOGGED on "+w.PathOf(e)), w.regclass(e.ID)))
			about = append(about, e.ID)
		}
	}
	w.stopUnlessAll(rows, about, "stop at an unlogged table that has been set LOGGED")
}

// stopAtUnrecordedValues stops the script at an enum value that the oplog lacks, since the type that replaces the enum
// would lose it.
func (w *Script) stopAtUnrecordedValues(enum *schema.Element) {
	recorded := ddl.List(w.Children(enum.ID, schema.KindEnumValue), func(value *schema.Element) ddl.Text { return ddl.Literal(value.Name) })
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg(format('the value %%L of %%s', enumlabel, enumtypid::regtype), ', ') INTO lacking
    FROM pg_enum WHERE enumtypid = %v::regtype AND enumlabel::text <> ALL (ARRAY[%v]::text[])`, ddl.Literal(string(w.Name(enum))), recorded), "and this change would lose it"))
	step.About, step.Purpose = []schema.ID{enum.ID}, "stop at a value that the oplog lacks"
}

// stopAtReorderedValues stops the script if some values of an enum are in another order in the database.
func (w *Script) stopAtReorderedValues(enum *schema.Element, values []schema.ID) {
	row := w.F(`(%v, (SELECT array_agg(place ORDER BY enumsortorder) = array_agg(place ORDER BY place)
        FROM pg_enum JOIN unnest(ARRAY[%v]::name[]) WITH ORDINALITY recorded (enumlabel, place) USING (enumlabel) WHERE enumtypid = %v::regtype))`,
		ddl.Literal("the order of the values of "+w.PathOf(enum)), ddl.List(w.Names(values), ddl.Literal), ddl.Literal(string(w.Name(enum))))
	w.stopUnlessAll([]ddl.Text{row}, []schema.ID{enum.ID}, "stop at values that have been reordered by hand")
}

// stopUnlessAll stops the script unless every row passes. A row is a description, and whether the database matches the
// oplog there.
func (w *Script) stopUnlessAll(rows []ddl.Text, about []schema.ID, purpose string) {
	if len(rows) == 0 {
		return
	}
	values := ddl.Join(rows, ",\n        ", func(row ddl.Text) ddl.Text { return row })
	step := w.step(nil, stopIfLacking("SELECT string_agg(description, ', ') INTO lacking FROM (VALUES "+values+") checks (description, holds) WHERE NOT holds", "and this change would lose it"))
	step.About, step.Purpose = about, purpose
}
