package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// indexBehind returns the index that a key is built on, or an index as it is.
func indexBehind(e *schema.Element) *schema.Element {
	key := e.Key()
	if key == nil {
		return e
	}
	index := e.Clone()
	index.Kind, index.Def = schema.KindIndex, &schema.Index{
		Keys: listed(new(pgsql.Composer), key.Columns).SQL(), Include: key.Include, Unique: true, NullsNotDistinct: key.NullsNotDistinct, Storage: key.Storage,
	}
	return index
}

func isAmong(e *schema.Element, others []*schema.Element) bool {
	return slices.ContainsFunc(others, func(other *schema.Element) bool { return other.ID == e.ID })
}

// buildIndexes builds an index, or that of each partition, under a temporary name.
func (w *Script) buildIndexes(e *schema.Element, adopted []*schema.Element) {
	switch {
	case isAmong(e, adopted):
	case w.Last(e.Parent).IsPartitioned():
		for _, copied := range w.Copies(e) {
			w.buildIndexes(copied, adopted)
		}
	default:
		index := renamed(indexBehind(e), temporaryName(e))
		w.dropLeftover(index)
		step := w.buildConcurrently(e, index)
		step.Unnamed = w.collect(func(w *Script) { w.buildUnnamed(e, index) })
	}
}

// publishIndexes gives the indexes from buildIndexes their final names, and attaches them.
func (w *Script) publishIndexes(e *schema.Element, adopted []*schema.Element) {
	switch {
	case isAmong(e, adopted):
	case w.Last(e.Parent).IsPartitioned():
		// The parent's index holds no rows, and becomes valid once each partition's is attached to it.
		step := w.step(e, w.Add(e, true))
		if e.Kind == schema.KindIndex {
			step.Lock = Share
		}
		for _, copied := range w.Copies(e) {
			w.publishIndexes(copied, adopted)
			w.step(copied, w.AttachIndex(copied)).locking(AccessShare)
		}
		w.stopAtInvalidIndex(e)
	default:
		w.step(e, w.F("ALTER INDEX %v RENAME TO %v", w.Qualified(renamed(e, temporaryName(e))), e.Name)).locking(NoLock)
		if e.Key() != nil {
			w.step(e, w.keyOnIndex(e, e.Name))
		}
	}
}

// stopAtInvalidIndex stops the script if a partitioned index is invalid, which it is while any partition has no index attached to it.
func (w *Script) stopAtInvalidIndex(e *schema.Element) {
	w.step(nil, stopIfLacking(w.F(`SELECT string_agg('partition ' || inhrelid::regclass, ', ') INTO lacking FROM pg_inherits
    WHERE inhparent = %v AND inhrelid <> ALL (ARRAY[%v]::regclass[])`, w.regclass(e.Parent), ddl.List(schema.IDs(w.Partitions(e.Parent)), w.regclass)),
		"and the index would not cover it")).Purpose = "stop at a partition that the oplog lacks"
}

func (w *Script) keyOnIndex(key *schema.Element, index string) ddl.Text {
	return w.F("%v ADD CONSTRAINT %v %v USING INDEX %v%v", w.Alter(key.Parent), key, ddl.KeyWords(key.Kind), index, w.Deferral(key.Key().Deferral))
}

// buildUnderOwnName first moves aside the invalid index that a failed build has left, since DROP INDEX CONCURRENTLY needs a fixed name.
func (w *Script) buildUnderOwnName(e *schema.Element) {
	leftover := renamed(e, temporaryName(e))
	w.step(nil, ddl.Housekeeping("", w.F("IF EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass(%v) AND indrelid = %v AND NOT indisvalid) THEN ALTER INDEX %v RENAME TO %v; END IF",
		ddl.Literal(string(w.Name(e))), w.regclass(e.Parent), e, leftover.Name))).Alone = true
	w.dropLeftover(leftover)
	w.buildConcurrently(e, e)
}

func (w *Script) dropLeftover(index *schema.Element) {
	step := w.step(nil, w.F("DROP INDEX CONCURRENTLY IF EXISTS %v", index))
	step.Alone, step.ClearsLeftover = true, true
}

func (w *Script) buildConcurrently(e, index *schema.Element) *Step {
	return w.concurrentBuild(e, index, ddl.IndexStyle{}, w.F("DROP INDEX IF EXISTS %v", index))
}

func (w *Script) concurrentBuild(e, index *schema.Element, style ddl.IndexStyle, undo ddl.Text) *Step {
	blocking := w.Index(index, style)
	style.Concurrently = true
	step := w.step(e, w.Index(index, style)).locking(ShareUpdateExclusive)
	step.Scans, step.Alone, step.Undo, step.Blocking = true, true, undo, blocking
	if index.Index().Unique {
		step.Imposes = w.Describe(e)
	}
	return step
}

// buildUnnamed is the concurrent build for a runner, whose file can hold no other statement and so cannot drop a leftover
// first. PostgreSQL picks a free name for each try. The next step finds the index by its definition, and drops the failed
// tries.
func (w *Script) buildUnnamed(e, index *schema.Element) {
	const declared = "wanted text; tries regclass[]; failed regclass;"
	find := w.findUnnamed(e.Parent, index)
	w.concurrentBuild(e, index, ddl.IndexStyle{Unnamed: true}, ddl.Housekeeping(declared, find+"\n    EXECUTE 'DROP INDEX ' || tries[1]"))
	name := w.step(nil, ddl.Housekeeping(declared, find+w.F(`
    IF tries[2] IS NOT NULL THEN RAISE WARNING 'index %% is the same as the new one; drop it if a repeated build has left it', tries[2]; END IF;
    FOR failed IN SELECT indexrelid FROM pg_index WHERE indrelid = %v AND NOT indisvalid AND %v = wanted
    LOOP EXECUTE 'DROP INDEX ' || failed; END LOOP;
    EXECUTE format('ALTER INDEX %%s RENAME TO %%I', tries[1], %v)`, w.regclass(e.Parent), indexDefinition, ddl.Literal(index.Name))),
		// The index exists by now, so this does nothing. It tells a reader of the files, and retrofit import, what was
		// built.
		w.Index(index, ddl.IndexStyle{IfNotExists: true}))
	name.Undo = w.F("ALTER INDEX %v RENAME TO %v", index, schema.CutName(index.Name, schema.MaxNameBytes-4)+"_idx")
	w.steps[len(w.steps)-1].Table, w.steps[len(w.steps)-1].Lock = e.Parent, Share
}

// indexDefinition is a row of pg_index as text, without the names of the index and its table.
const indexDefinition ddl.Text = "indisunique || substring(pg_get_indexdef(indexrelid) FROM ' USING .*')"

// findUnnamed puts into the variable tries the valid indexes that PostgreSQL has named and that have an index's definition, newest first.
// It learns how the server prints that definition from an empty copy of the table.
func (w *Script) findUnnamed(table schema.ID, index *schema.Element) ddl.Text {
	empty := w.Name(renamed(w.Last(table), "_retrofit_empty"))
	if def := index.Index(); def.Keys.Mentions(table) || def.Where.Mentions(table) {
		empty = w.F("pg_temp.%v", w.Last(table).Name) // the definition holds the table's name
	}
	return w.F(`
    CREATE TABLE %[1]v (LIKE %[2]v);
    %[3]v;
    SELECT %[4]v INTO STRICT wanted FROM pg_index WHERE indrelid = %[5]v::regclass;
    DROP TABLE %[1]v;
    SELECT array_agg(oid ORDER BY oid DESC) INTO tries FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = %[6]v AND indisvalid AND relname ~ '_idx[0-9]*$' AND %[4]v = wanted;
    IF tries IS NULL THEN
        RAISE EXCEPTION 'no valid index on %% has been built as: %%', %[6]v, substring(wanted FROM 'USING .*') USING HINT = 'Run the file that builds it again.';
    END IF;`, empty, table, w.Index(index, ddl.IndexStyle{Unnamed: true, On: empty}), indexDefinition, ddl.Literal(string(empty)), w.regclass(table))
}
