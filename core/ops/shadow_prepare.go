package ops

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// object names a working table or function. It is written with its schema.
func (s *shadowPlan) object(word string) ddl.Text {
	return ddl.Writer{}.F("%v.%v", s.home, s.prefix+word)
}

func (s *shadowPlan) literal(word string) ddl.Text { return ddl.Literal(string(s.object(word))) }

func (src *source) word(word string) string { return word + "_" + strconv.Itoa(src.number) }

// nameWorkingObjects makes the working catalog. The names follow from the first source, so a revised op finds what its
// earlier version left.
func (s *shadowPlan) nameWorkingObjects() {
	first := s.sources[0].table
	s.prefix, s.home, s.working = "_retrofit_"+first.String()+"_", s.before.SchemaOf(first).Name, s.after.Clone()
	for _, change := range s.net {
		if old, now := change.Before, change.After; old != nil && now != nil && now.Kind == schema.KindTable && !s.created.has[now.ID] {
			s.working.Put(renamed(now, old.Name))
		}
	}
	for _, e := range s.builtEarly() {
		e = e.Clone()
		if e.Kind.Is(schema.KindTable | schema.KindSequence | schema.AnyIndexed) {
			e.Name = s.prefix + e.ID.String()
		}
		if table := e.Table(); table != nil {
			table.RowSecurity, table.ForceRowSecurity = false, false
			if s.pausesAutovacuum(e) {
				table.Options = append(slices.Clip(table.Options), schema.Option{Name: "autovacuum_enabled", Value: "false"})
			}
		}
		if e.Kind == schema.KindColumn {
			s.nameNotNull(e)
		}
		s.working.Put(e)
	}
	for _, f := range s.feeds {
		for _, id := range f.extra {
			s.working.Put(&schema.Element{ID: f.held[id], Kind: schema.KindColumn, Parent: f.into, Name: "_retrofit_" + id.String(), Def: s.plainColumn(id)})
		}
	}
}

// pausesAutovacuum reports whether a shadow goes without until the swap. Each index would wait for it to yield.
func (s *shadowPlan) pausesAutovacuum(e *schema.Element) bool {
	_, isSet := s.after.Get(e.ID).Table().Options.Get("autovacuum_enabled")
	return !e.IsPartitioned() && !isSet
}

// nameNotNull gives a NOT NULL the name that PostgreSQL 18 would choose under its table's own name.
// Earlier versions ignore the name, so it is given whatever the project's engine: the server may be newer.
func (s *shadowPlan) nameNotNull(column *schema.Element) {
	def, w := column.Column(), s.on(s.after)
	def.NotNull = def.NotNull || w.isInPrimaryKey(column)
	isInherited := slices.ContainsFunc(s.after.Origins(column), func(origin *schema.Element) bool { return origin.Column().NotNull || w.isInPrimaryKey(origin) })
	if def.NotNull && def.NotNullName == "" && !isInherited {
		def.NotNullName = schema.ObjectName(s.after.Get(column.Parent).Name, column.Name, "not_null")
	}
}

// plainColumn is a column that holds the values of one of a source's, compares them alike, and takes NULL.
func (s *shadowPlan) plainColumn(id schema.ID) *schema.Column {
	def := s.before.Get(id).Column()
	collation := def.Collation
	for _, domain := range slices.Backward(domainsOf(s.before, def.Type)) {
		collation = cmp.Or(collation, domain.Column().Collation)
	}
	return &schema.Column{Type: Underlying(s.before, def.Type), Collation: collation}
}

func (s *shadowPlan) planDigest() ddl.Text {
	sum := sha256.New()
	for _, text := range slices.Concat(s.createShadows(), []ddl.Text{s.replayStatement()}) {
		sum.Write([]byte(text))
	}
	for _, index := range s.indexes() {
		sum.Write([]byte(commas(index.statements)))
	}
	return ddl.Literal(hex.EncodeToString(sum.Sum(nil)[:8]))
}

// createShadows makes the tables with their columns and checks, and with no index or trigger.
func (s *shadowPlan) createShadows() (statements []ddl.Text) {
	w := s.on(s.working.Clone())
	request := ddl.Request{NoOwner: true, NoPrivileges: true}
	var extra []ddl.Text
	for _, f := range s.feeds {
		for _, id := range f.held.all(f.extra) {
			extra = append(extra, w.F("ALTER TABLE %v ADD COLUMN %v %v", f.into, id, w.ColumnType(w.Get(id).Column())))
			w.Delete(id)
		}
	}
	for _, table := range s.created.of(schema.KindTable) {
		for _, part := range w.Children(table.ID, schema.AnyIndexed|schema.KindCheck|schema.KindTrigger) {
			if part.Kind != schema.KindCheck || part.Check().NotValid {
				w.Delete(part.ID)
			}
		}
	}
	for _, e := range s.builtEarly() {
		if w.Get(e.ID) != nil {
			request.Elements = append(request.Elements, w.Get(e.ID))
		}
	}
	for _, unit := range w.Plan(request) {
		if id := unit.Element.ID; slices.Contains(s.shadows, id) && s.before.Get(id) != nil {
			unit.Create[0] = s.inDatabaseOrder(id, unit.Create[0])
		}
		statements = append(statements, unit.Create...)
	}
	return append(statements, extra...)
}

// inDatabaseOrder turns a CREATE TABLE into one that keeps the columns in the order that the database has them in. That is
// not the oplog's after a column has been dropped and brought back.
func (s *shadowPlan) inDatabaseOrder(table schema.ID, create ddl.Text) ddl.Text {
	w, ts, columns := s.on(s.before), syntax.Tokenize(string(create)), s.after.Columns(table)
	open := ts.Until(0, "(")
	end := ts.Next(open) - 1
	var rows []ddl.Text
	for i, item := range ts.Items(open+1, end) {
		name := ddl.Text("NULL")
		if i < len(columns) {
			if old := s.before.Get(columns[i].ID); old != nil && old.Parent == table && old.Rank == columns[i].Rank {
				name = ddl.Literal(old.Name)
			}
		}
		rows = append(rows, w.F("\n        (%v, %v, %v)", i+1, name, ddl.Literal(ts.Cut(item[0], item[1]))))
	}
	return w.F(`EXECUTE %v || (SELECT string_agg(part, ', ' ORDER BY attnum, n) FROM (VALUES%v
        ) parts (n, name, part) LEFT JOIN pg_attribute ON (attrelid, attname) = (%v, name)) || %v`,
		ddl.Literal(ts.Cut(0, open+1)), ddl.Join(rows, ",", func(row ddl.Text) ddl.Text { return row }), w.regclass(table), ddl.Literal(ts.Cut(end, ts.Len())))
}

// prepare makes the working objects, unless those of an earlier run are still good.
func (s *shadowPlan) prepare() []Step {
	w := s.on(s.before)
	abandon := w.F("IF to_regproc(%v) IS NOT NULL THEN PERFORM %v(); END IF", s.literal("abandon"), s.object("abandon"))
	create := w.collect(func(w *Script) {
		w.step(nil, abandon, w.F("IF to_regclass(%v) IS NOT NULL THEN DROP TABLE %v; END IF", s.literal("swapped"), s.object("swapped")))
		for _, src := range s.sources {
			w.stopAtHiddenEquality(src.table, src.logged)
		}
		w.step(nil, s.createShadows()...)
		w.step(nil, s.placeShadows())
		s.createLogs(w)
		w.step(nil, s.checkFunction(), s.replayFunction(), s.abandonFunction())
		s.closeWorkingObjects(w)
		s.startLogging(w)
		w.step(nil, s.noteDefinitions())
		w.step(nil, w.F("RAISE NOTICE 'changes to %% are logged from now on; to give this copy up, run: SELECT %%()', %v, %v", ddl.Literal(s.sourceNames()), s.literal("abandon")))
	})
	step := w.step(nil, ddl.Housekeeping("_left text; _statement text;", w.F(`
    IF to_regclass(%[1]v) IS NOT NULL THEN
        SELECT remaining INTO _left FROM %[2]v WHERE plan = %[3]v;
        IF _left IS NOT NULL THEN
            RAISE EXCEPTION 'this change has been made, and only its last steps are left' USING HINT = 'Run these, and go on with the next op: ' || _left;
        END IF;
    END IF;
    IF to_regproc(%[4]v) IS NOT NULL THEN BEGIN
        PERFORM %[5]v(%[3]v);
        %[7]v;
        RAISE NOTICE 'going on with the copy of an earlier run';
        RETURN;
    EXCEPTION WHEN object_not_in_prerequisite_state OR undefined_table THEN RAISE NOTICE 'the copy of an earlier run is out of date, and starts again';
    END; END IF;%[6]v
    RETURN`, s.literal("swapped"), s.object("swapped"), s.digest, s.literal("check"), s.object("check"), inBlock(1, create), s.noteDefinitions())))
	step.Purpose, step.Moves, step.CommitAfter = "make the shadow tables, and start to log the keys of changed rows", true, true
	step.Undo = ddl.Housekeeping("", abandon)
	step.Blocking = ddl.Housekeeping("_statement text;", inBlock(1, create)+"\n    RETURN")
	step.Table, step.Lock, step.LocksItself = s.sources[0].table, ShareRowExclusive, true
	for _, src := range s.sources {
		step.alsoLocking(src.table, ShareRowExclusive)
	}
	return w.finish()
}

func (s *shadowPlan) sourceNames() string {
	return string(ddl.List(s.sources, func(src *source) ddl.Text { return s.on(s.before).F("%v", src.table) }))
}
