package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// exposure says what a change does to an object, and so which of its dependents could be lost.
type exposure struct {
	element *schema.Element
	// onlyRead marks a table that stays, and whose rows are copied away from its protections and its publications.
	onlyRead bool
	// losesValues marks a column whose values the op is meant to replace.
	losesValues bool
}

// stopAtUnrecorded stops the script if the database has, on some objects, what the oplog lacks and the change would lose.
func (w *Script) stopAtUnrecorded(exposures []exposure) {
	var rows []ddl.Text
	var about []schema.ID
	var triggers, rules, indexes, routines, policies []*schema.Element
	for _, x := range exposures {
		e, class, column := x.element, ddl.Text("pg_class"), ""
		if e.Kind.Is(schema.AnyRelation) && !x.onlyRead {
			triggers = append(triggers, w.Children(e.ID, schema.KindTrigger)...)
			rules = append(rules, w.Dependents(e.ID, schema.KindVerbatim)...)
		}
		if e.Kind == schema.KindTable {
			policies = append(policies, w.Children(e.ID, schema.KindPolicy)...)
		}
		switch {
		case e.Kind == schema.KindPolicy:
			policies = append(policies, e)
			continue
		case e.Kind == schema.KindTrigger:
			triggers = append(triggers, e)
			continue
		case e.Kind == schema.KindVerbatim:
			rules = append(rules, e)
			continue
		case e.Kind.Is(schema.AnyKey | schema.KindIndex):
			indexes = append(indexes, e)
			continue
		case e.Kind == schema.KindEnum:
			w.stopAtUnrecordedValues(e)
			continue
		case e.Routine() != nil:
			routines = append(routines, e)
			continue
		case e.Kind == schema.KindColumn:
			e, column = w.Get(e.Parent), e.Name
		case e.Kind == schema.KindDomain:
			class = "pg_type"
		case !e.Kind.Is(schema.AnyRelation):
			continue
		}
		rows = append(rows, w.F("('%v'::regclass, %v::%v::oid, %v, %v, ARRAY[%v]::text[])",
			class, ddl.Literal(string(w.Name(e))), "reg"+class[3:], ddl.Literal(column), x.onlyRead, ddl.List(w.recordedNames(e), ddl.Literal)))
		about = append(about, e.ID)
	}
	w.stopAtUnrecordedFiring(triggers)
	w.stopAtUnrecordedRuleFiring(rules)
	w.stopAtChangedPolicies(policies)
	w.stopAtUnrecordedReplicaIndex(indexes)
	w.stopAtUnrecordedSettings(routines)
	w.stopAtChangedColumns(w.exposedColumns(exposures))
	w.stopAtUnrecordedLogging(exposures)
	w.stopAtUnrecordedParents(exposures)
	if len(rows) == 0 {
		return
	}
	objects := "VALUES " + ddl.Join(rows, ",\n        ", func(row ddl.Text) ddl.Text { return row })
	if slices.ContainsFunc(exposures, func(x exposure) bool { return x.element.IsPartitioned() && !x.onlyRead }) {
		// A partition that the oplog lacks may have what its parent has.
		objects = "WITH known (class, id, col, only_read, recorded) AS (" + objects + `) TABLE known
        UNION ALL SELECT class, relid::oid, col, only_read, recorded FROM known, pg_partition_tree(id)
        WHERE class = 'pg_class'::regclass AND col = '' AND NOT only_read AND relid NOT IN (SELECT id FROM known)
            AND (parentrelid = id OR parentrelid NOT IN (SELECT id FROM known))`
	}
	// PostgreSQL drops an automatic dependent without an error. A part of another object, or a partition's copy of it,
	// is checked through that object.
	query := `SELECT string_agg(DISTINCT description, ', ') INTO lacking
    FROM (` + objects + `) objects (class, id, col, only_read, recorded),
    LATERAL (
        SELECT coalesce(object_args[1], object_names[cardinality(object_names)]), pg_describe_object(classid, objid, 0), type IN ('policy', 'publication relation')
        FROM pg_depend d, pg_identify_object_as_address(classid, objid, 0)
        WHERE refclassid = class AND refobjid = id AND deptype = 'a' AND type NOT IN ('table', 'foreign table')
            AND (col = '' OR refobjsubid = (SELECT attnum FROM pg_attribute WHERE attrelid = id AND attname = col))
            AND NOT EXISTS (SELECT FROM pg_depend part WHERE (part.classid, part.objid) = (d.classid, d.objid) AND part.deptype IN ('i', 'P'))
            AND NOT EXISTS (SELECT FROM pg_constraint WHERE (tableoid, oid) = (classid, objid) AND contype = 'n')
        UNION ALL SELECT setting, setting || ' on ' || oid::regclass, setting LIKE '%row security'
        FROM pg_class, unnest(ARRAY[CASE WHEN relrowsecurity THEN 'row security' END, CASE WHEN relforcerowsecurity THEN 'forced row security' END,
            CASE WHEN relreplident IN ('f', 'i') THEN 'replica identity' END] || ARRAY(SELECT split_part(option, '=', 1) FROM unnest(reloptions) option WHERE relkind = 'v')) setting
        WHERE (tableoid, oid) = (class, id) AND col = ''
        UNION ALL SELECT part || ' ' || attname, part || ' on ' || attrelid::regclass || '.' || attname, false
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid, unnest(ARRAY[CASE WHEN attnotnull THEN 'NOT NULL' END,
            CASE WHEN attidentity <> '' AND NOT relispartition THEN 'the identity' END, CASE WHEN relkind IN ('v', 'm') THEN 'a column' END]) part
        WHERE (class, id) = ('pg_class'::regclass, attrelid) AND col IN ('', attname) AND attnum > 0 AND NOT attisdropped
        UNION ALL SELECT setting, setting || ' on ' || oid::regtype, false
        FROM pg_type, unnest(ARRAY[CASE WHEN typnotnull THEN 'NOT NULL' END, CASE WHEN typdefault IS NOT NULL AND NOT EXISTS (
            SELECT FROM pg_type base WHERE base.oid = pg_type.typbasetype AND base.typdefault = pg_type.typdefault) THEN 'the default' END]) setting
        WHERE (tableoid, oid) = (class, id)
        UNION ALL SELECT part || ' of ' || pubname, part || ' of publication ' || pubname || ' on ' || prrelid::regclass, true
        FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid, (VALUES ('prqual', 'the row filter'), ('prattrs', 'the column list')) parts (field, part)
        WHERE (class, id, col) = ('pg_class'::regclass, prrelid, '') AND to_jsonb(r) ->> field IS NOT NULL
    ) held (name, description, protects)
    WHERE name <> ALL (recorded) AND (protects OR NOT only_read)`
	step := w.step(nil, stopIfLacking(query, "and this change would lose it"))
	step.About, step.Purpose = about, "stop if this would lose something that the oplog lacks"
}

// stopIfLacking takes a query that puts a list, or NULL, into the variable lacking.
func stopIfLacking(query ddl.Text, consequence string) ddl.Text {
	return stopIfAny(query, oplogLacks+consequence, recordOrRemove)
}

const (
	oplogLacks     = "the database has what the oplog lacks, "
	recordOrRemove = "Record it ahead of this op (retrofit drift shows it), or remove it, and write the script again."
)

// stopIfAny is stopIfLacking with a whole message.
func stopIfAny(query ddl.Text, message, hint string) ddl.Text {
	return ddl.Housekeeping("lacking text;", "\n    "+query+";"+raiseIfAny(message, hint))
}

func raiseIfAny(message, hint string) ddl.Text {
	return `
    IF lacking IS NOT NULL THEN
        RAISE EXCEPTION ` + ddl.Literal(message+": %") + `, lacking
            USING HINT = ` + ddl.Literal(hint) + `;
    END IF`
}

// recordedNames lists all that the oplog has on an object, as stopAtUnrecorded's query calls it.
func (w *Script) recordedNames(e *schema.Element) (names []string) {
	users := w.Dependents(e.ID, schema.KindVerbatim|schema.KindTrigger)
	for _, part := range w.Children(e.ID, schema.AnyKind) {
		if def := part.Column(); def == nil || !def.Default.IsZero() || !def.Generated.IsZero() {
			names = append(names, part.Name)
		}
		if def := part.Column(); def != nil && (def.NotNull || def.Identity != "" || w.isInPrimaryKey(part)) {
			names = append(names, "NOT NULL "+part.Name)
		}
		if def := part.Column(); def != nil && def.Identity != "" {
			names = append(names, "the identity "+part.Name)
		}
		if part.Kind == schema.KindColumn && e.Kind.Is(schema.AnyView) {
			names = append(names, "a column "+part.Name)
		}
		users = append(users, w.Dependents(part.ID, schema.KindSequence)...)
	}
	for _, user := range users {
		names = append(names, user.Name)
	}
	for _, publication := range publicationsOf(w.Catalog, e.ID) {
		members := pgsql.ReadPublication(publication).Members
		at := memberAt(members, e.ID)
		if at >= 0 && !members[at].Where.IsZero() {
			names = append(names, "the row filter of "+publication.Name)
		}
		if at >= 0 && !members[at].Columns.IsZero() {
			names = append(names, "the column list of "+publication.Name)
		}
	}
	if table := e.Table(); table != nil {
		for name, holds := range map[string]bool{"row security": table.RowSecurity, "forced row security": table.ForceRowSecurity, "replica identity": table.ReplicaIdentity != ""} {
			if holds {
				names = append(names, name)
			}
		}
	}
	if e.Kind == schema.KindDomain && e.Column().NotNull {
		names = append(names, "NOT NULL")
	}
	if e.Kind == schema.KindDomain && !e.Column().Default.IsZero() {
		names = append(names, "the default")
	}
	if e.Kind == schema.KindView {
		for _, option := range e.View().Options {
			names = append(names, option.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *Script) isInPrimaryKey(column *schema.Element) bool {
	return len(w.Dependents(column.ID, schema.KindPrimaryKey)) > 0
}
