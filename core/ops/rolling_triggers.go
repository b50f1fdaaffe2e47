package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// Between writes the steps that let two versions share a table between the phases of a release.
type Between struct {
	// Catalog is the schema that the database has then, and End the one after contract.
	*schema.Catalog
	End      *schema.Catalog
	Engine   int
	LockWait string
}

func (b Between) steps(write func(w *Script)) []Step {
	w := newScript(b.Catalog)
	w.engine, w.lockWait = b.Engine, b.LockWait
	write(w)
	return w.finish()
}

// ReleasePrefix begins the names of the triggers, functions and checks that a release leaves until it is closed.
const ReleasePrefix = schema.WorkingPrefix + "release_"

// Triggers fire in the order of their names. These put one before and after the table's own.
const (
	firesFirst = "!"
	firesLast  = "~"
)

// releaseTrigger is a BEFORE trigger on each row, with its function.
type releaseTrigger struct {
	table schema.ID
	// order is firesFirst or firesLast, and name follows ReleasePrefix.
	order, name string
	// columns, if any, are the only ones whose update fires it.
	columns            []schema.ID
	declarations, body ddl.Text
	// settings are those of the deploy's session that its expressions keep, whoever writes.
	settings []ddl.Text
	// readsTables says that its expressions read more than the row, which the client that writes it may have no right to.
	readsTables bool
	onDelete    bool
}

func (t releaseTrigger) call(w *Script) ddl.Text {
	return w.F("%v.%v()", w.SchemaOf(t.table), ReleasePrefix+t.name)
}

func (t releaseTrigger) function(w *Script) ddl.Text {
	create := w.F("\n    CREATE OR REPLACE FUNCTION %v RETURNS trigger LANGUAGE plpgsql%v AS %v", t.call(w),
		ddl.Join(t.settings, "", func(setting ddl.Text) ddl.Text { return " SET " + setting + " FROM CURRENT" }),
		ddl.Dollar(w.F("\n    DECLARE _new ALIAS FOR NEW; _old ALIAS FOR OLD;%v\n    BEGIN%v\n        RETURN _new;\n    END ", t.declarations, t.body)))
	if !t.readsTables {
		return create
	}
	// It reads as the deploying role, as the backfill does. The table's owner needs EXECUTE to add a partition.
	return create + w.F(`;
    EXECUTE format('ALTER FUNCTION %%s SECURITY DEFINER SET search_path = %%s', %[1]v,
        (SELECT string_agg(quote_ident(home), ', ' ORDER BY n) FROM unnest(current_schemas(false) || 'pg_temp'::name) WITH ORDINALITY path (home, n)));
    EXECUTE (SELECT format('REVOKE ALL ON FUNCTION %%s FROM %%s', %[1]v, concat_ws(', ', 'PUBLIC', string_agg(grantee::regrole::text, ', ')))
        FROM pg_proc, aclexplode(proacl) WHERE oid = %[1]v::regprocedure AND grantee NOT IN (0, proowner));
    EXECUTE (SELECT format('GRANT EXECUTE ON FUNCTION %%s TO %%s', %[1]v, relowner::regrole) FROM pg_class WHERE oid = %[2]v)`,
		ddl.Literal(string(t.call(w))), w.regclass(t.table))
}

func (w *Script) readsTables(table schema.ID, exprs ...schema.SQL) bool {
	return slices.ContainsFunc(exprs, func(expr schema.SQL) bool { return len(tablesReadBeyondRow(w.Catalog, table, expr)) > 0 })
}

func (t releaseTrigger) write(w *Script, purpose string) {
	name, function, sql := ReleasePrefix+t.name, t.call(w), t.function(w)
	for _, table := range withChildTables(w.Catalog, t.table) {
		if table == t.table || w.Get(table).Table().PartitionOf == 0 {
			sql += w.F(";\n    CREATE OR REPLACE TRIGGER %[1]v BEFORE INSERT%[5]v OR UPDATE%[2]v ON %[3]v FOR EACH ROW EXECUTE FUNCTION %[4]v;\n    ALTER TABLE %[3]v ENABLE ALWAYS TRIGGER %[1]v",
				t.order+name, w.If(t.columns != nil, " OF %v", t.columns), table, function, w.If(t.onDelete, " OR DELETE"))
		}
	}
	step := w.step(w.Get(t.table), ddl.Housekeeping("", sql)).locking(ShareRowExclusive)
	step.Purpose, step.Undo = purpose, w.F("DROP FUNCTION IF EXISTS %v CASCADE", function)
}

// DropReleaseTriggers removes the triggers of any release, with their functions.
var DropReleaseTriggers = ddl.Housekeeping("working regprocedure;", `
    SET LOCAL client_min_messages = warning;
    FOR working IN SELECT oid FROM pg_proc WHERE starts_with(proname, '`+ReleasePrefix+`')
    LOOP EXECUTE format('DROP FUNCTION %s CASCADE', working); END LOOP`)

// assign sets a variable to an expression on a table's row. The expression's columns become variables of a block that has
// the table's name, since PL/pgSQL then needs no query to evaluate it. values gives each one's type and value.
func (w *Script) assign(target ddl.Text, table schema.ID, expr ddl.Text, values map[schema.ID]rowValue) ddl.Text {
	var declarations ddl.Text
	for _, column := range w.Columns(table) {
		if value, isRead := values[column.ID]; isRead {
			declarations += w.F(" %v %v := %v;", quoted(column.Name), value.sqlType, value.sql)
		}
	}
	return w.F("<<%v>> DECLARE%v BEGIN %v := %v; END;", quoted(w.Get(table).Name), declarations, target, expr)
}

type rowValue struct{ sqlType, sql ddl.Text }

func (w *Script) variableType(column *schema.Column) ddl.Text {
	return w.ColumnType(&schema.Column{Type: Underlying(w.Catalog, column.Type), Collation: column.Collation})
}

// quoted keeps a name clear of PL/pgSQL's own keywords.
func quoted(name string) ddl.Text { return ddl.Text(`"` + strings.ReplaceAll(name, `"`, `""`) + `"`) }

func (w *Script) field(row ddl.Text, column schema.ID) ddl.Text {
	return row + "." + quoted(w.Get(column).Name)
}

// differ compares the bytes of two values of one type, since not every type has an equality, and some ignore case or scale.
func differ(a, b ddl.Text) ddl.Text {
	return "pg_catalog.record_image_ne(ROW(" + a + "), ROW(" + b + "))"
}

func (w *Script) changed(column schema.ID) ddl.Text {
	return differ(w.field("_new", column), w.field("_old", column))
}

// sessionSettings lists the settings that may decide the value of an expression on some types.
func (w *Script) sessionSettings(expr ddl.Text, types ...schema.Type) (settings []ddl.Text) {
	words := strings.ToLower(string(expr))
	for _, t := range types {
		words += " " + Underlying(w.Catalog, t).Text
	}
	if strings.Contains(words, "time") || strings.Contains(words, "date") || strings.Contains(words, "interval") {
		settings = append(settings, "TimeZone", "DateStyle", "IntervalStyle")
	}
	// An extension's functions and operators are not bound, so they are written with no schema.
	if slices.ContainsFunc(w.Children(0, schema.KindSchema), func(home *schema.Element) bool {
		return len(w.Children(home.ID, schema.KindExtension|schema.KindVerbatim)) > 0
	}) && strings.ContainsAny(words, "(-|:") {
		settings = append(settings, "search_path")
	}
	return settings
}

// ColumnsRead lists the columns of its own table that an expression reads.
func ColumnsRead(c *schema.Catalog, table schema.ID, expr schema.SQL) []schema.ID {
	return slices.DeleteFunc(schema.IDs(c.Columns(table)), func(id schema.ID) bool { return !expr.Mentions(id) })
}

func (o *FillColumn) rollingIn(r *Release) Rolling {
	table := r.Get(o.On).Parent
	isGenerated := func(id schema.ID) bool { return !r.Get(id).Column().Generated.IsZero() }
	if slices.ContainsFunc(ColumnsRead(r.Catalog, table, o.Expr), isGenerated) || pgsql.ReadsWholeRow(r.Catalog, o.Expr, table) {
		return noRollingForm("it reads a generated column or the whole row, which no trigger has before the row is written")
	}
	for _, e := range tablesReadBeyondRow(r.Catalog, table, o.Expr) {
		if !r.IsNew(e.ID) && r.End.Get(e.ID) == nil {
			return noRollingForm("it reads " + r.Path(e.ID) + " outside the row that it fills, so what old clients write there afterwards would be lost when contract drops it; have the clients write both places first")
		}
	}
	return o.Rolling()
}

// droppedSources lists the columns that contract drops, and from which some fills compute a column, directly or through one another.
func (b Between) droppedSources(fills []*FillColumn, column schema.ID) (sources []schema.ID) {
	for n, o := range fills {
		if o.On != column {
			continue
		}
		for _, id := range ColumnsRead(b.Catalog, b.Get(column).Parent, o.Expr) {
			if b.End.Get(id) == nil {
				sources = append(sources, id)
			}
			sources = append(sources, b.droppedSources(fills[:n], id)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(sources)))
}

// FillTrigger makes the trigger that gives old clients' rows what a FillColumn would. all are the release's fills,
// up to that one, and n orders it among the others. isNew says that old clients do not know the column.
// isFilled says that the rows have been filled. Until then a row that changes partition is filled, since the batches could miss it.
//
// A column that contract drops is written by old clients alone. So a change to one computes the value afresh, or contract would lose it.
// Where they also write the filled column, that holds only for a value which the fills gave.
func (b Between) FillTrigger(all []*FillColumn, n int, isNew, isFilled bool) []Step {
	return b.steps(func(w *Script) {
		column := w.Get(all[len(all)-1].On)
		fills := slices.DeleteFunc(slices.Clone(all), func(o *FillColumn) bool { return o.On != column.ID })
		value, types := w.field("_new", column.ID), []schema.Type{column.Column().Type}
		var read []schema.ID
		var exprs ddl.Text
		for _, o := range fills {
			read, exprs = append(read, ColumnsRead(w.Catalog, column.Parent, o.Expr)...), exprs+w.F(" %v", o.Expr)
		}
		isNull := w.F("pg_catalog.num_nulls(%v) = 1", value)
		conditions := []ddl.Text{"TG_OP = 'INSERT' AND " + isNull}
		if final := b.End.Get(column.ID); final != nil && final.Column().NotNull {
			conditions[0] = isNull
		}
		var outdated []ddl.Text
		for _, id := range slices.Compact(slices.Sorted(slices.Values(read))) {
			types = append(types, w.Get(id).Column().Type)
			if id == column.ID {
				continue
			}
			if b.End.Get(id) == nil {
				outdated = append(outdated, w.changed(id))
				conditions = append(conditions, w.F("TG_OP = 'UPDATE' AND %v AND %v", w.changed(id), isNull))
				continue
			}
			conditions = append(conditions, w.F("TG_OP = 'UPDATE' AND %v AND pg_catalog.num_nulls(%v, %v) = 2", w.changed(id), value, w.field("_old", column.ID)))
			if sources := b.droppedSources(all, id); len(sources) > 0 {
				// The trigger of an earlier fill has computed this one afresh.
				isRefilled := w.F("%v AND (%v)", w.changed(id), ddl.Join(sources, " OR ", w.changed))
				outdated = append(outdated, isRefilled)
				conditions = append(conditions, w.F("TG_OP = 'UPDATE' AND %v AND %v", isRefilled, isNull))
			}
		}
		var body ddl.Text
		if outdated != nil {
			forget := value + " := NULL;"
			if !isNew {
				// The old row need not be one that the expression can read.
				forget = w.F("BEGIN %v IF NOT %v THEN %v END IF; EXCEPTION WHEN data_exception THEN NULL; END;", w.fillFrom("_old", "_given", fills), differ("_given", value), forget)
			}
			body = w.F("\n        IF TG_OP = 'UPDATE' AND (%v) AND NOT %v THEN\n            %v\n        END IF;", anyOf(outdated), w.changed(column.ID), forget)
		}
		trigger := releaseTrigger{
			table: column.Parent, order: firesLast, name: string(w.F("fill_%v_%v", 1000+n, ddl.Text(column.ID.String()))), settings: w.sessionSettings(exprs, types...),
			readsTables:  slices.ContainsFunc(fills, func(o *FillColumn) bool { return w.readsTables(column.Parent, o.Expr) }),
			declarations: w.If(!isNew, " _given %v;", w.variableType(column.Column())),
			body:         body + w.F("\n        IF %v THEN\n            %v\n        END IF;", anyOf(conditions), w.fillFrom("_new", value, fills)),
		}
		if isFilled {
			trigger = w.sparingMovedRows(trigger, isNull)
		}
		trigger.write(w, "fill "+w.PathOf(column)+" in what old clients write")
	})
}

func anyOf(conditions []ddl.Text) ddl.Text {
	return ddl.Join(conditions, "\n            OR ", func(condition ddl.Text) ddl.Text { return condition })
}

// fillFrom sets target, which is NULL, to the first value that some fills of one column give for a row.
func (w *Script) fillFrom(row, target ddl.Text, fills []*FillColumn) ddl.Text {
	return ddl.Join(fills, "\n            ", func(o *FillColumn) ddl.Text {
		table, values := w.Get(o.On).Parent, map[schema.ID]rowValue{}
		for _, id := range ColumnsRead(w.Catalog, table, o.Expr) {
			values[id] = rowValue{w.variableType(w.Get(id).Column()), w.field(row, id)}
			if id == o.On {
				values[id] = rowValue{values[id].sqlType, target}
			}
		}
		return w.F("IF pg_catalog.num_nulls(%v) = 1 THEN %v END IF;", target, w.assign(target, table, w.F("%v", o.Expr), values))
	})
}
