package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// FillColumn is a backfill: it gives a column a value in the rows where it is NULL.
type FillColumn struct {
	On   schema.ID
	Expr schema.SQL
	// ofTwin marks the backfill of a release's second column.
	ofTwin bool
}

func (*FillColumn) About() About {
	return About{"FillColumn", CategoryColumn, "Gives a column a value in the rows where it is NULL. No trigger fires, and the reverse leaves the values."}
}

func (*FillColumn) Rolling() Rolling {
	return Rolling{Stage: Filling, Both: true, Slow: true, Note: "It runs in expand, and a trigger fills what old clients write until contract."}
}

func (o *FillColumn) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the column")
	s.SQL("expr", &o.Expr, pgsql.RowExpr, &o.On, "the value, from the row").required()
}

func (o *FillColumn) Run(tx *Tx) error {
	column := tx.Get(o.On)
	// A row that changes its partition is deleted and inserted, which fires those triggers.
	routesRows := func(e *schema.Element) bool { return tx.Get(e.Parent).Table().PartitionBy.Mentions(e.ID) }
	switch {
	case tx.Get(column.Parent).Kind != schema.KindTable:
		return tx.invalid(column, "is not a table's, so it has no values to fill")
	case column.Column().Identity != "" || !column.Column().Generated.IsZero():
		return tx.invalid(column, "is an identity or generated column, so PostgreSQL fills it")
	case slices.ContainsFunc(tx.WithCopies(column), routesRows):
		return tx.invalid(column, "is part of a partition key, so its rows would move: write that UPDATE as a data record")
	}
	tx.write(func(w *Script) {
		w.rows.Sets = append(w.rows.Sets, Assignment{Column: o.On, Value: w.F("%v", o.Expr), Where: o.isUnfilled(w), Computes: true})
		first := len(w.steps)
		w.withoutTriggers(column.Parent, nil, func() {
			step := w.step(column, w.F("UPDATE %v SET %v = %v WHERE %v", column.Parent, column, o.Expr, o.isUnfilled(w))).locking(RowExclusive)
			step.Rewrites = true
		})
		for _, step := range w.steps[first:] {
			step.OnlyForRows, step.Table = true, column.Parent
		}
		if !w.skipsOnline {
			w.steps[first].Online = o.inBatches(w, column)
		}
	})
	return nil
}

func (o *FillColumn) isUnfilled(w *Script) ddl.Text {
	if w.provesNotNull(w.Get(o.On)) {
		return w.F("%v IS NULL", o.On)
	}
	return w.F("num_nulls(%v) = 1", o.On)
}

// fillBatch is small enough that a client who waits for one of its rows hardly notices.
const fillBatch = 500

// inBatches lists the keys of the unfilled rows in one snapshot, and fills those. A row whose key changes meanwhile is
// missed, so there is another pass whenever a listed row was not updated.
func (o *FillColumn) inBatches(w *Script, column *schema.Element) *OnlineForm {
	table := column.Parent
	key := rowKey(w.Catalog, table)
	if key == nil {
		return &OnlineForm{Refusal: refuseKeyless(w.Catalog, table)}
	}
	// Each key is a record: unnest would take an array or a composite apart, and text depends on the session's formats.
	var values, fields []ddl.Text
	for i, id := range key {
		// An array of a domain compares only with another.
		t := w.Get(id).Column().Type
		if !t.IsArray() {
			t = Underlying(w.Catalog, t)
		}
		values, fields = append(values, w.F("%v::%v", id, t)), append(fields, w.F("_key_%v %v", i+1, t))
	}
	batch := w.collect(func(w *Script) {
		w.step(nil, w.If(o.ofTwin, "PERFORM set_config(%v, 'on', true)", ddl.Text(backfilling)))
		w.withoutTriggers(table, nil, func() {
			w.step(nil, w.F("UPDATE %v SET %v = %v\n                WHERE %v AND (%v) IN (SELECT * FROM unnest(_batch.keys) AS _keys (%v))",
				table, column, o.Expr, o.isUnfilled(w), key, commas(fields)),
				"GET DIAGNOSTICS _updated = ROW_COUNT")
		})
	})
	retry := LockRetry{Wait: w.lockWait, Locked: inBlock(3, batch)}
	lock := RowExclusive
	if slices.ContainsFunc(batch, func(step Step) bool { return step.Lock == ShareRowExclusive }) {
		lock = ShareRowExclusive
		retry.Locks = []NamedLock{{w.F("%v", table), lock}}
	}
	return &OnlineForm{Whole: true, Swap: w.collect(func(w *Script) {
		w.stopAtHiddenEquality(table, key)
		step := w.committing(table, "fill the rows in batches, each in its own transaction",
			"_batch record; _updated bigint; _filled bigint := 0; _missed bigint; _reported timestamptz := clock_timestamp();", w.F(`
    FOR _pass IN 1..3 LOOP
    _missed := 0;
    FOR _batch IN SELECT count(*) AS size, array_agg(ROW(%v)) AS keys
        FROM (SELECT %v, (row_number() OVER () - 1) / %v AS _number FROM %v WHERE %v) unfilled GROUP BY _number ORDER BY _number
    LOOP
    %v
    %v;
    _filled := _filled + _updated; _missed := _missed + greatest(_batch.size - _updated, 0);
    IF clock_timestamp() > _reported + interval '5s' THEN
        RAISE NOTICE 'filled %% rows of %%', _filled, %v; _reported := clock_timestamp();
    END IF;
    END LOOP;
    EXIT WHEN _missed = 0;
    END LOOP;
    IF _missed > 0 THEN RAISE WARNING '%% rows of %% changed during the last pass, and those with a new key may still be NULL', _missed, %v; END IF`,
				commas(values), key, fillBatch, table, o.isUnfilled(w), nextTransaction("READ COMMITTED"), retry.Block(), w.regclass(table), w.regclass(table)))
		step.On, step.Lock, step.Rewrites, step.OnlyForRows = column.ID, lock, true, true
	})}
}

func commas(items []ddl.Text) ddl.Text {
	return ddl.List(items, func(item ddl.Text) ddl.Text { return item })
}
