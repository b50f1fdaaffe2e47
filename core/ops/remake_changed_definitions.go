package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// stopAtEditedDefinitions stops the script at an object that has the oplog's name and another definition, and would come back as
// the oplog has it. redefined is what the op makes of one of them, or nil; what the op changes there is not compared.
func (w *Script) stopAtEditedDefinitions(exposures []exposure, redefined *schema.Element) {
	var rows []ddl.Text
	var about []schema.ID
	for _, e := range w.exposedDefinitions(exposures) {
		from, facts := w.definitionFacts(e)
		if redefined != nil && redefined.ID == e.ID {
			_, kept := w.definitionFacts(redefined)
			facts = slices.DeleteFunc(facts, func(fact ddl.Text) bool { return !slices.Contains(kept, fact) })
		}
		if len(facts) == 0 || slices.Contains(about, e.ID) {
			continue
		}
		all := ddl.Join(facts, " AND ", func(fact ddl.Text) ddl.Text { return fact })
		rows = append(rows, w.F("(%v, (SELECT %v\n            FROM %v))", ddl.Literal("the definition of "+w.Describe(e)), all, from))
		about = append(about, e.ID)
	}
	w.stopUnlessAll(rows, about, "stop at a definition that has been changed by hand")
}

// edited returns what a change would make of an element.
func edited(e *schema.Element, change func(*schema.Element)) *schema.Element {
	e = e.Clone()
	change(e)
	return e
}

// exposedDefinitions lists the objects of some exposures, and the columns of each table that is made again.
func (w *Script) exposedDefinitions(exposures []exposure) (elements []*schema.Element) {
	for _, x := range exposures {
		elements = append(elements, x.element)
		if x.element.Kind == schema.KindTable && !x.onlyRead {
			elements = append(elements, w.Columns(x.element.ID)...)
		}
	}
	return elements
}

// definitionFacts returns an element's row in the system catalogs, and conditions that hold for it as the oplog has it.
// Expressions are left to stopAtEditedExpressions.
func (w *Script) definitionFacts(e *schema.Element) (from ddl.Text, facts []ddl.Text) {
	switch {
	case e.Routine() != nil:
		target, _ := w.grantTarget(e)
		return w.F("pg_proc WHERE oid = to_regprocedure(%v)", ddl.Literal(target.name)), w.routineFacts(e.Routine().Traits)
	case e.Kind == schema.KindTable:
		return w.F("pg_class WHERE oid = %v", w.regclassOrNull(e.ID)),
			factsThatHold(w.If(e.Table().RowSecurity, "relrowsecurity"), w.If(e.Table().ForceRowSecurity, "relforcerowsecurity"))
	case e.Kind == schema.KindTrigger:
		return w.F("pg_trigger WHERE tgrelid = %v AND tgname = %v", w.regclassOrNull(e.Parent), ddl.Literal(e.Name)), w.triggerFacts(e.Trigger())
	case e.Kind == schema.KindForeignKey:
		return w.constraintRow(e), w.foreignKeyFacts(e.ForeignKey())
	case e.Kind.Is(schema.AnyIndexed) && e.AttachedTo == 0:
		return w.F("pg_index i LEFT JOIN pg_constraint c ON (conindid, conrelid) = (indexrelid, indrelid) AND contype <> 'f' WHERE indexrelid = %v", w.indexOID(e)), w.indexFacts(e)
	case e.Kind == schema.KindColumn && w.Get(e.Parent).Kind == schema.KindTable && w.Get(e.Parent).Table().PartitionOf == 0:
		identity := map[string]ddl.Text{"always": "attidentity = 'a'", "by_default": "attidentity = 'd'"}[e.Column().Identity]
		return w.F("pg_attribute WHERE attrelid = %v AND attname = %v", w.regclassOrNull(e.Parent), ddl.Literal(e.Name)),
			factsThatHold(w.If(e.Column().NotNull, "attnotnull"), identity)
	}
	return "", nil
}

// constraintRow finds a constraint of a table or a domain.
func (w *Script) constraintRow(e *schema.Element) ddl.Text {
	owner := w.F("conrelid = %v", w.regclassOrNull(e.Parent))
	if parent := w.Get(e.Parent); parent.Kind == schema.KindDomain {
		owner = w.F("contypid = to_regtype(%v)", ddl.Literal(string(w.Name(parent))))
	}
	return w.F("pg_constraint c WHERE %v AND conname = %v", owner, ddl.Literal(e.Name))
}

// stopAtValidated stops the script at a constraint that has been validated by hand, and would come back NOT VALID.
// An inherited one is checked through its origin: it is valid from the start on a table that was created with it.
func (w *Script) stopAtValidated(exposures []exposure, redefined *schema.Element) {
	var rows []ddl.Text
	var about []schema.ID
	for _, x := range exposures {
		e := x.element
		if e.Validity() == nil || !e.Validity().NotValid || e.AttachedTo != 0 || len(w.Origins(e)) > 0 {
			continue
		}
		if redefined == nil || redefined.ID != e.ID || redefined.Validity().NotValid {
			rows = append(rows, w.F("(%v, (SELECT NOT convalidated OR %v\n            FROM %v))", ddl.Literal("the validation of "+w.Describe(e)), mayHaveBeenInherited, w.constraintRow(e)))
			about = append(about, e.ID)
		}
	}
	w.stopUnlessAll(rows, about, "stop at a constraint that has been validated by hand")
}

// mayHaveBeenInherited holds for a constraint whose name another table's has too. A table that has left its parent keeps its valid copy.
const mayHaveBeenInherited ddl.Text = "EXISTS (SELECT FROM pg_constraint WHERE (conname, contype, coninhcount) = (c.conname, c.contype, 0) AND conrelid <> c.conrelid)"

func factsThatHold(facts ...ddl.Text) []ddl.Text {
	return slices.DeleteFunc(facts, func(fact ddl.Text) bool { return fact == "" })
}

func (w *Script) indexFacts(e *schema.Element) []ddl.Text {
	var keys, include []schema.ID
	unique, partial := true, false
	if key := e.Key(); key != nil {
		keys, include = key.Columns, key.Include
	} else {
		def := e.Index()
		keys, include, unique, partial = keyColumns(def), def.Include, def.Unique, !def.Where.IsZero()
	}
	facts := []ddl.Text{
		w.F("indisunique = %v AND (indpred IS NOT NULL) = %v AND (indnkeyatts, indnatts) = (%v, %v)", unique, partial, len(keys), len(keys)+len(include)),
		w.F("(to_jsonb(i) @> '{\"indnullsnotdistinct\": true}') = %v", e.NullsNotDistinct()),
	}
	for i, id := range slices.Concat(keys, include) {
		if id != 0 {
			facts = append(facts, w.F("pg_get_indexdef(indexrelid, %v, false) = quote_ident(%v)", i+1, ddl.Literal(w.Get(id).Name)))
		}
	}
	if deferral := e.Deferral(); deferral != nil {
		facts = append(facts, w.deferralFact("condeferrable, condeferred", *deferral))
	}
	return facts
}

func (w *Script) foreignKeyFacts(def *schema.ForeignKey) []ddl.Text {
	letters := map[string]string{"": "a", "restrict": "r", "cascade": "c", "set_null": "n", "set_default": "d"}
	return []ddl.Text{
		w.F("(confdeltype, confupdtype, confmatchtype = 'f') = (%v, %v, %v)", ddl.Literal(letters[def.OnDelete]), ddl.Literal(letters[def.OnUpdate]), def.MatchFull),
		w.columnsFact("conrelid", "conkey", def.Columns),
		w.F("confrelid = %v", w.regclassOrNull(def.Table)),
		w.columnsFact("confrelid", "confkey", def.References),
		w.deferralFact("condeferrable, condeferred", def.Deferral),
		w.F("(to_jsonb(c) @> '{\"conenforced\": false}') = %v", def.NotEnforced),
		"NOT EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = c.oid AND tgenabled <> 'O')",
	}
}

// triggerTypeBits are those of pg_trigger.tgtype, apart from 1 for FOR EACH ROW.
var triggerTypeBits = map[string]int{"before": 2, "insert": 4, "delete": 8, "update": 16, "truncate": 32, "instead_of": 64}

func (w *Script) triggerFacts(def *schema.Trigger) []ddl.Text {
	bits := triggerTypeBits[def.Timing]
	for _, event := range def.Events {
		bits |= triggerTypeBits[event]
	}
	if def.PerRow {
		bits |= 1
	}
	facts := []ddl.Text{
		w.F("tgtype = %v AND (tgqual IS NOT NULL) = %v", bits, !def.When.IsZero()),
		w.columnsFact("tgrelid", "tgattr", def.Columns),
		w.deferralFact("tgdeferrable, tginitdeferred", def.Deferral),
	}
	for _, ref := range def.Call.Refs {
		if routine := w.Get(ref.Target); routine != nil && routine.Routine() != nil {
			target, _ := w.grantTarget(routine)
			facts = append(facts, w.F("tgfoid = to_regprocedure(%v)", ddl.Literal(target.name)))
		}
	}
	return facts
}

func (w *Script) routineFacts(traits []string) []ddl.Text {
	volatility := "v"
	for _, trait := range []string{"STABLE", "IMMUTABLE"} {
		if slices.Contains(traits, trait) {
			volatility = strings.ToLower(trait[:1])
		}
	}
	facts := []ddl.Text{
		w.F("provolatile = %v", ddl.Literal(volatility)),
		w.F("proisstrict = %v", slices.Contains(traits, "STRICT")),
		w.F("proleakproof = %v", slices.Contains(traits, "LEAKPROOF")),
	}
	// PostgreSQL gives a setting's name its own case, and quotes and spaces a list in its own way.
	for _, setting := range pgsql.SettingsOf(traits) {
		facts = append(facts, w.F(`translate(lower(%v), '" ', '') IN (SELECT translate(lower(setting), '" ', '') FROM unnest(proconfig) setting)`, ddl.Literal(setting)))
	}
	return facts
}

func (w *Script) deferralFact(fields ddl.Text, d schema.Deferral) ddl.Text {
	return w.F("(%v) = (%v, %v)", fields, d.Deferrable || d.InitiallyDeferred, d.InitiallyDeferred)
}

// columnsFact says that an array of a table's column numbers holds some columns, in any order.
func (w *Script) columnsFact(table, numbers ddl.Text, columns []schema.ID) ddl.Text {
	names := ddl.List(columns, func(id schema.ID) ddl.Text { return ddl.Literal(w.Get(id).Name) })
	return w.F("(SELECT count(*) = %v AND every(attname = ANY (ARRAY[%v]::name[])) IS NOT false FROM pg_attribute WHERE attrelid = %v AND attnum = ANY (%v))", len(columns), names, table, numbers)
}

// stopAtMissingPolicies stops the script at a recorded policy that has been dropped, since the rows that move would get it back.
func (w *Script) stopAtMissingPolicies(exposures []exposure) {
	var rows []ddl.Text
	var about []schema.ID
	for _, x := range exposures {
		for _, e := range w.Children(x.element.ID, schema.KindPolicy) {
			rows = append(rows, w.F("(%v, EXISTS (SELECT FROM pg_policy WHERE polrelid = %v AND polname = %v))", ddl.Literal("the drop of "+w.Describe(e)), w.regclass(e.Parent), ddl.Literal(e.Name)))
			about = append(about, e.ID)
		}
	}
	w.stopUnlessAll(rows, about, "stop at a recorded policy that has been dropped")
}
