package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// MoveRows moves rows between a table and one that inherits from it, which is how such tables are used as partitions.
type MoveRows struct {
	// On is the ancestor, which shows the same rows before and after.
	On, Child  schema.ID
	Where      schema.SQL
	Back, Drop bool
}

func (*MoveRows) About() About {
	return About{"MoveRows", CategoryTable, "Moves a table's own rows into a table that inherits from it, or all of that table's rows back. No trigger or rule fires."}
}

func (*MoveRows) Rolling() Rolling { return movesRows }

func (o *MoveRows) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table that is inherited from")
	s.Element("child", &o.Child, schema.KindTable, "the table that inherits from it")
	s.SQL("where", &o.Where, pgsql.RowExpr, &o.On, "which rows belong in the child (default: all)")
	s.Flag("back", &o.Back, "the child's rows go to the table that it inherits from")
	s.Flag("drop", &o.Drop, "with back=, the child is dropped once it is empty")
}

// admit refuses to move rows to a table that more roles can access, or out of a publication.
func (o *MoveRows) admit(scope Scope) error {
	c := scope.Catalog
	from, to := c.Get(o.On), c.Get(o.Child)
	if o.Back {
		return nil // the parent has shown these rows all along
	}
	refuse := func(format string, args ...any) error {
		return diag.Refuse(RuleFollows, format, args...).WithHint("first make the two tables alike in that")
	}
	if _, gained := schema.DiffGrants(from.Grants, to.Grants); len(gained) > 0 {
		return refuse("the role %s has %s on %s and not on %s", gained[0].Role, strings.ToUpper(gained[0].Privilege), to.Name, from.Name)
	}
	if from.Table().RowSecurity && !to.Table().RowSecurity && len(to.Grants) > 0 {
		return refuse("%s has row security, and %s has none", from.Name, to.Name)
	}
	for _, e := range publicationsOf(c, from.ID) {
		members := pgsql.ReadPublication(e).Members
		at := memberAt(members, from.ID)
		if at >= 0 && memberAt(members, to.ID) < 0 && syntax.Tokenize(members[at].Name.Text).Get(0).Is("only") {
			return refuse("publication %s has %s and not %s", e.Name, from.Name, to.Name)
		}
	}
	return requireAlikeAccess(c, from, to)
}

func (o *MoveRows) Run(tx *Tx) error {
	parent, child := tx.Get(o.On), tx.Get(o.Child)
	if o.On == o.Child || parent.IsPartitioned() || !tx.descends(child, o.On) {
		return tx.invalid(child, "does not inherit from %s", tx.Path(o.On))
	}
	if o.Drop && !o.Back {
		return tx.invalid(child, "can be dropped only with back=true, which empties it")
	}
	from, to := parent, child
	if o.Back {
		from, to = child, parent
	}
	if inbound := tx.Dependents(from.ID, schema.KindForeignKey); len(inbound) > 0 {
		refusal := diag.Refuse(RuleFollows, "%s cannot follow: a foreign key does not see the rows of another table", tx.Describe(inbound[0]))
		return &Violation{refusal.WithHint("drop it first"), inbound[0].ID}
	}
	tx.write(func(w *Script) { o.write(w, from, to) })
	// Once all of a child's rows are in the parent, nothing identifies them, so the reverse leaves them there.
	if !o.Back || !o.Where.IsZero() {
		tx.inverse(&MoveRows{On: o.On, Child: o.Child, Where: o.Where, Back: !o.Back})
	}
	if !o.Drop {
		return nil
	}
	var moving int
	tx.write(func(w *Script) { moving = len(w.steps) })
	err := tx.do(Dropping(child))
	tx.write(func(w *Script) {
		for _, step := range w.steps[moving:] {
			step.Loses = ""
		}
	})
	return err
}

func (o *MoveRows) write(w *Script, from, to *schema.Element) {
	var names []string
	for _, column := range w.Columns(o.On) {
		if w.Child(to.ID, schema.KindColumn, column.Name).Column().Generated.IsZero() {
			names = append(names, pgsql.Ident(column.Name))
		}
	}
	columns := ddl.Text(strings.Join(names, ", "))
	rows := w.F("ONLY %v%v", from, w.If(!o.Back && !o.Where.IsZero(), " WHERE %v", o.Where))
	off, on := o.disableTriggers(w, from, to)
	const body = `
    DECLARE
        expected bigint := (SELECT count(*) FROM ONLY %v) + (SELECT count(*) FROM ONLY %v);
    BEGIN
        INSERT INTO %v (%v) OVERRIDING SYSTEM VALUE SELECT %v FROM %v;
        DELETE FROM %v;
        IF (SELECT count(*) FROM ONLY %v) + (SELECT count(*) FROM ONLY %v) <> expected THEN
            RAISE EXCEPTION USING MESSAGE = %v;
        END IF;
    END`
	lost := "a row would be lost or doubled on its way from " + w.Path(from.ID) + " to " + w.Path(to.ID)
	w.step(from, w.F("LOCK TABLE ONLY %v, ONLY %v IN ACCESS EXCLUSIVE MODE", from, to)).alsoLocking(to.ID, AccessExclusive)
	o.stopAtUnrecorded(w, from, to)
	w.step(nil, off...)
	w.abortIf(w.F(`EXISTS (SELECT FROM (VALUES (%v, 8, '4'), (%v, 4, '3')) events (id, trigger_bit, rule_type)
        WHERE EXISTS (SELECT FROM pg_trigger WHERE tgrelid = id AND NOT tgisinternal AND tgenabled IN ('O', 'A') AND tgtype & trigger_bit <> 0)
            OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = id AND ev_type::text = rule_type AND ev_enabled IN ('O', 'A')))`, w.regclass(from.ID), w.regclass(to.ID)),
		"a DELETE on "+w.Path(from.ID)+" or an INSERT on "+w.Path(to.ID)+" would fire a rule, or a trigger that the oplog lacks; disable it for this migration")
	move := w.step(from, ddl.Block(w.F(body, from, to, to, columns, columns, rows, rows, from, to, ddl.Literal(lost))))
	move.Moves = true
	move.alsoScanning(to.ID, AccessExclusive)
	move.imposing("the rows that go to " + w.Path(to.ID) + " meet its constraints")
	for _, column := range w.Columns(from.ID) {
		if w.Child(to.ID, schema.KindColumn, column.Name) == nil && column.Column().Generated.IsZero() {
			move.Loses = "the values of the columns that only " + w.Path(from.ID) + " has"
		}
	}
	// A table with deferred checks pending cannot be altered.
	w.step(nil, "SET CONSTRAINTS ALL IMMEDIATE")
	w.step(nil, on...)
}

// stopAtUnrecorded stops the script at what the oplog lacks, and the rows would lose or take with them.
func (o *MoveRows) stopAtUnrecorded(w *Script, from, to *schema.Element) {
	w.stopAtUnrecordedColumns(from)
	w.stopUnlessDescends(o.Child, o.On)
	if !o.Back {
		w.stopAtUnequalGrants([]schema.ID{from.ID, to.ID}, to.ID)
		w.stopAtUnrecorded([]exposure{{element: from, onlyRead: true}})
	}
	w.stopAtUnrecordedFiring(slices.Concat(w.Children(from.ID, schema.KindTrigger), w.Children(to.ID, schema.KindTrigger)))
	w.stopAtUnrecordedRuleFiring(slices.Concat(w.Dependents(from.ID, schema.KindVerbatim), w.Dependents(to.ID, schema.KindVerbatim)))
	// The DELETE would cascade to the rows that reference the moved ones.
	step := w.step(nil, stopIfLacking(w.F(`SELECT string_agg(pg_describe_object(tableoid, oid, 0), ', ') INTO lacking
    FROM pg_constraint WHERE confrelid = %v AND conparentid = 0`, w.regclass(from.ID)), "and it cannot follow the rows to another table"))
	step.About, step.Purpose = []schema.ID{from.ID}, "stop at a foreign key that the oplog lacks"
}

// disableTriggers returns the statements that switch off the tables' triggers and rules, which often route rows
// themselves, and those that put them back.
func (o *MoveRows) disableTriggers(w *Script, tables ...*schema.Element) (off, on []ddl.Text) {
	for _, table := range tables {
		for _, e := range slices.Concat(w.Children(table.ID, schema.KindTrigger), w.Dependents(table.ID, schema.KindVerbatim)) {
			kind, mode := ddl.Text("RULE"), ddl.Text("")
			if trigger := e.Trigger(); trigger != nil {
				kind = "TRIGGER"
				if trigger.Firing == "always" {
					mode = "ALWAYS "
				} else if trigger.Firing != "" {
					continue
				}
			} else if def := e.Verbatim(); def.Class != "RULE" || !def.Identity.Mentions(table.ID) || switchesRule(def.Statement) {
				continue
			}
			name := ddl.Text(pgsql.Ident(e.Name))
			off = append(off, w.F("ALTER TABLE ONLY %v DISABLE %v %v", table, kind, name))
			on = append(on, w.F("ALTER TABLE ONLY %v ENABLE %v%v %v", table, mode, kind, name))
		}
	}
	return off, on
}

// switchesRule reports whether a rule's stored statements include one that disables it or sets when it fires. Such a rule is
// left alone.
func switchesRule(statements schema.SQL) bool {
	ts := syntax.Tokenize(statements.Text)
	return ts.Find(0, "alter", "table") >= 0
}
