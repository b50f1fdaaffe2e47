package release

import (
	"encoding/json"
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// withSchemas returns a copy of a catalog that has the release's schemas.
func (r *Release) withSchemas(c *schema.Catalog) *schema.Catalog {
	c = c.Clone()
	for _, home := range r.homes {
		c.Put(&schema.Element{ID: home.ID.Derive("release"), Kind: schema.KindSchema, Name: r.schemaFor(home), Def: &schema.Schema{}})
	}
	return c
}

func inRelease(e *schema.Element) *schema.Element {
	e = e.Clone()
	e.Parent, e.Rank = e.Parent.Derive("release"), 0
	return e
}

// asClientsSeeIt returns the schema at the end, with each stand-in in its element's place.
func (r *Release) asClientsSeeIt() ddl.Writer {
	c := r.withSchemas(r.end)
	for _, in := range r.standIns {
		c.Put(inRelease(in.Element))
	}
	return ddl.Writer{Catalog: c}
}

// asViewsSeeIt returns the schema between the phases, with twins for their columns and copies for their views and routines.
// A copy reads the tables themselves, since another view in between would change whose privileges count.
func (r *Release) asViewsSeeIt() ddl.Writer {
	c := r.withSchemas(r.mid)
	for _, cast := range r.casts {
		twin := c.Get(cast.On).Clone()
		twin.Name = ops.TwinName(twin)
		c.Put(twin)
	}
	for _, in := range r.standIns {
		if !r.differing[in.ID] {
			continue
		}
		for _, column := range slices.Clone(c.Columns(in.ID)) {
			c.Delete(column.ID)
		}
		c.Put(inRelease(in.Element))
		for _, column := range r.end.Columns(in.ID) {
			c.Put(column)
		}
	}
	return ddl.Writer{Catalog: c, AnyOrder: true}
}

// createStandIns makes them, with their owners and privileges.
func (r *Release) createStandIns() (steps []ops.Step) {
	clients, views := r.asClientsSeeIt(), r.asViewsSeeIt()
	add := func(purpose string, sql ddl.Text) { steps = append(steps, ops.Step{SQL: sql, Purpose: purpose}) }
	for _, in := range r.standIns {
		name := clients.F("%v", in.ID)
		switch {
		case in.Routine() != nil:
			add("new clients' "+r.end.Describe(in.Element), executing("CREATE "+clients.Routine(inRelease(r.copyOf(in.Element)))))
		case in.isCopy:
			add("new clients' "+r.end.Describe(in.Element), executing(ddl.Closed("CREATE "+views.View(views.Get(in.ID)))))
		case in.Kind == schema.KindTable:
			add("the view "+string(name)+", on which COPY, TRUNCATE and ON CONFLICT ON CONSTRAINT fail; "+pgsql.Name(r.end, in.ID)+" never meets it", r.selectColumns(name, in.now))
		default:
			add("new clients' "+r.end.Describe(in.Element), r.selectColumns(name, in.now))
		}
		var statements []ddl.Text
		for _, column := range r.defaultsOf(in) {
			// A plain NULL would be no default at all.
			value := views.F("coalesce(NULL::%v)", r.end.TypeOf(column))
			if expr := column.Column().Default; !expr.IsZero() {
				value = views.F("%v", expr)
			}
			statements = append(statements, views.F("ALTER VIEW %v ALTER COLUMN %v SET DEFAULT %v", name, column, value))
		}
		if statements != nil {
			add("", executing(ddl.Join(statements, ";\n", func(sql ddl.Text) ddl.Text { return sql })))
		}
	}
	if len(r.standIns) > 0 {
		add("give each role what it has on the originals, and nothing else", r.copyPrivileges(clients))
	}
	for _, in := range r.standIns {
		if in.now != nil {
			continue
		}
		statements := clients.Grants(clients.Get(in.ID), nil, in.Grants)
		for _, column := range r.end.Columns(in.ID) {
			statements = append(statements, clients.Grants(column, nil, column.Grants)...)
		}
		for _, sql := range statements {
			add("", ddl.Housekeeping("", sql))
		}
	}
	return steps
}

func (r *Release) defaultsOf(in standIn) []*schema.Element {
	if !in.isCopy {
		return r.ownDefaults(in.now)
	}
	var columns []*schema.Element
	for n, column := range r.end.Columns(in.ID) {
		if !column.Column().Default.IsZero() {
			columns = append(columns, column)
		} else if source := r.sourceWithOwnDefault(in, n); source != nil {
			withDefault := column.Clone()
			withDefault.Column().Default = source.Column().Default
			columns = append(columns, withDefault)
		}
	}
	return columns
}

// sourceWithOwnDefault returns the table's column that a view's nth is, if new clients must not get the default that it has now.
// An INSERT could not fill a column that the view shows twice from both.
func (r *Release) sourceWithOwnDefault(in standIn, n int) *schema.Element {
	if in.Kind != schema.KindView || n >= len(in.View().Query.Outputs) {
		return nil
	}
	outputs := in.View().Query.Outputs
	source := r.mid.Get(outputs[n].Source)
	if source == nil || r.mid.Get(source.Parent).Kind != schema.KindTable {
		return nil
	}
	if slices.ContainsFunc(slices.Concat(outputs[:n], outputs[n+1:]), func(other schema.Output) bool { return other.Source == source.ID }) {
		return nil
	}
	if !slices.Contains(schema.IDs(r.ownDefaults(r.mid.Get(source.Parent))), source.ID) {
		return nil
	}
	return r.end.Get(source.ID)
}

// executing marks a statement as one that import skips.
func executing(sql ddl.Text) ddl.Text {
	return ddl.Housekeeping("", "EXECUTE "+ddl.Dollar("\n"+sql+"\n"))
}

func (r *Release) shownAsJSON(now *schema.Element) ddl.Text {
	encoded, _ := json.Marshal(r.shownAs(now)) // a map of strings cannot fail
	return ddl.Literal(string(encoded)) + "::jsonb"
}

// canInvoke holds where a view on the relation c can check its caller's own privileges and policies. Such a view needs SELECT on all of its columns.
const canInvoke = `current_setting('server_version_num')::int >= 150000
        AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped AND cardinality(attacl) > 0)`

// stopAtRowSecurity stops the script at a table whose policies a view would pass by.
func stopAtRowSecurity(tables ddl.Text) ddl.Text {
	return ddl.Housekeeping("", ddl.Writer{}.F(`
    DECLARE secured regclass := (SELECT min(oid) FROM pg_class c WHERE oid IN (%v) AND relrowsecurity AND NOT (`+canInvoke+`));
    BEGIN
        IF secured IS NOT NULL THEN
            RAISE EXCEPTION 'no-rolling-form: %% has row security, which a view keeps only from PostgreSQL 15 on, and with no grants on columns', secured;
        END IF;
    END`, tables))
}

// selectColumns makes a view with the columns in the database's own order, which contract keeps. So a statement that was
// prepared on the view has the same result type on the table.
func (r *Release) selectColumns(name ddl.Text, now *schema.Element) ddl.Text {
	w := ddl.Writer{Catalog: r.mid}
	return ddl.Housekeeping("", w.F(`
    EXECUTE (SELECT format('CREATE VIEW %%s %%s AS SELECT %%s FROM %%s', %v, CASE WHEN `+canInvoke+` THEN 'WITH (security_invoker = true)' END,
        (SELECT string_agg(format('%%I AS %%I', attname, shown), ', ' ORDER BY attnum) FROM pg_attribute, coalesce(%v ->> attname::text, attname::text) shown
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND shown <> ''), c.oid::regclass)
        FROM pg_class c WHERE oid = %v::regclass)`, ddl.Literal(string(name)), r.shownAsJSON(now), ddl.Literal(string(w.Name(now)))))
}

// copyPrivileges first takes away what default privileges have given. A new owner needs CREATE on the schema for a moment.
func (r *Release) copyPrivileges(clients ddl.Writer) ddl.Text {
	w := ddl.Writer{Catalog: r.mid}
	rows := ddl.Join(r.standIns, ",\n        ", func(in standIn) ddl.Text {
		kind, name, source, columns := "TABLE", string(clients.F("%v", in.ID)), "", ddl.Text("'{}'::jsonb")
		if in.now != nil {
			source, columns = string(w.Name(in.now)), r.shownAsJSON(in.now)
		}
		if in.Routine() != nil {
			kind, name = "ROUTINE", signature(clients, clients.Get(in.ID))
			if in.now != nil {
				source = signature(w, in.now)
			}
		}
		return w.F("(%v, %v, %v, nullif(%v, ''), nullif(%v, ''), %v)", ddl.Literal(kind), ddl.Literal(name), ddl.Literal(r.schemaFor(r.end.Get(in.Parent))),
			ddl.Literal(source), ddl.Literal(in.Owner), columns)
	})
	acl := func(name string) ddl.Text {
		return ddl.Text(strings.ReplaceAll(`SELECT relowner, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = to_regclass(CASE _made.kind WHEN 'TABLE' THEN NAME END)
            UNION ALL SELECT proowner, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc WHERE oid = to_regprocedure(CASE _made.kind WHEN 'ROUTINE' THEN NAME END)`, "NAME", name))
	}
	return ddl.Housekeeping("_made record; _owner regrole; _acl aclitem[]; _lent boolean; statement text;", w.F(`
    FOR _made IN SELECT * FROM (VALUES %v) made (kind, name, home, source, owner, columns) LOOP
        %v INTO _owner, _acl;
        FOR statement IN SELECT DISTINCT format('REVOKE ALL ON %%s %%s FROM %%s', _made.kind, _made.name, `+grantee+`) FROM aclexplode(_acl) WHERE grantee <> _owner
        LOOP EXECUTE statement; END LOOP;
        %v INTO _owner, _acl;
        _owner := coalesce(_owner, quote_ident(coalesce(_made.owner, current_user))::regrole);
        _lent := NOT has_schema_privilege(_owner, _made.home, 'CREATE');
        IF _lent THEN EXECUTE format('GRANT CREATE ON SCHEMA %%I TO %%s', _made.home, _owner); END IF;
        EXECUTE format('ALTER %%s %%s OWNER TO %%s', _made.kind, _made.name, _owner);
        IF _lent THEN EXECUTE format('REVOKE CREATE ON SCHEMA %%I FROM %%s', _made.home, _owner); END IF;
        FOR statement IN SELECT format('GRANT %%s %%s ON %%s %%s TO %%s%%s', privilege_type, '(' || quote_ident(shown) || ')', _made.kind, _made.name, `+grantee+`,
                CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
            FROM (SELECT NULL, _acl UNION ALL SELECT coalesce(_made.columns ->> attname::text, attname::text), attacl FROM pg_attribute
                WHERE attrelid = to_regclass(CASE _made.kind WHEN 'TABLE' THEN _made.source END) AND attnum > 0 AND NOT attisdropped) lists (shown, acl), aclexplode(acl)
            WHERE grantee <> _owner AND shown IS DISTINCT FROM ''
        LOOP EXECUTE statement; END LOOP;
    END LOOP`, rows, acl("_made.name"), acl("_made.source")))
}

// grantee names the role of a row of aclexplode.
const grantee = "coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')"
