package ops

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// boundProof is a temporary check that a table's rows are within an arriving partition's bound, or for the default partition outside it.
type boundProof struct{ table, partition *schema.Element }

func (p boundProof) isOwn() bool { return p.table.ID == p.partition.ID }

func (p boundProof) name() string { return "_retrofit_bound_" + p.partition.ID.String() }

func (p boundProof) rule() string {
	if p.isOwn() {
		return "every row of " + p.partition.Name + " is within its bound"
	}
	return "no row of the default partition is within the bound of " + p.partition.Name
}

// withCondition is a block that has the check's condition in the variable condition. The server words that itself, for an
// empty partition of an empty copy of the parent, so it has the very types and operators that the proof needs.
func (p boundProof) withCondition(w *Script, body ddl.Text) ddl.Text {
	table := p.partition.Table()
	parent := w.Get(table.PartitionOf)
	copied, empty := w.Name(renamed(parent, p.name()+"_parent")), w.Name(renamed(parent, p.name()))
	siblings := w.If(schema.IsDefaultBound(table.Bound), `
    FOR sibling IN SELECT oid, relpartbound FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhparent = %v LOOP
        EXECUTE format('CREATE TABLE %%I.%%I PARTITION OF %%s %%s', %v, '_retrofit_bound_' || sibling.oid, %v, pg_get_expr(sibling.relpartbound, sibling.oid));
    END LOOP;`, w.regclass(parent.ID), ddl.Literal(w.SchemaOf(parent.ID).Name), ddl.Literal(string(copied)))
	condition := w.F("pg_get_partition_constraintdef(%v::regclass)", ddl.Literal(string(empty)))
	if p.isOwn() {
		condition = w.F("concat_ws(' AND ', 'true', %v, pg_get_partition_constraintdef(%v))", condition, w.regclass(parent.ID))
	} else {
		condition = w.F("'NOT (' || %v || ')'", condition)
	}
	return ddl.Housekeeping("condition text; sibling record; strays boolean;", w.F(`
    EXECUTE %v || pg_get_partkeydef(%v);%v
    CREATE TABLE %v PARTITION OF %v %v;
    condition := %v;
    DROP TABLE %v;
    %v`, ddl.Literal(string(w.F("CREATE TABLE %v (LIKE %v) PARTITION BY ", copied, parent))), w.regclass(parent.ID), siblings,
		empty, copied, table.Bound, condition, copied, body))
}

// stopAtStrayRows goes ahead of the check. One that failed its validation would stay, and refuse clients' writes of such rows.
func (p boundProof) stopAtStrayRows(w *Script) {
	step := w.step(nil, p.withCondition(w, w.F(`EXECUTE format('SELECT EXISTS (SELECT FROM %%s WHERE NOT (%%s))', %v, condition) INTO strays;
    IF strays THEN
        RAISE check_violation USING MESSAGE = %v, HINT = 'Move or delete the rows that break it, and run the script again.';
    END IF`, w.regclass(p.table.ID), ddl.Literal("some row breaks the rule that "+p.rule()))))
	step.scanning(p.table.ID)
	step.Purpose, step.CommitAfter = "stop at a row on the wrong side of the bound", true
}

func (p boundProof) add(w *Script) {
	alter := w.Alter(p.table.ID)
	add := w.step(p.table, p.withCondition(w, w.F("EXECUTE %v || condition || ') NOT VALID'",
		ddl.Literal(string(w.F("%v DROP CONSTRAINT IF EXISTS %[2]v, ADD CONSTRAINT %[2]v CHECK (", alter, p.name()))))))
	add.Purpose, add.CommitAfter, add.Undo = "add a check that spares PostgreSQL its scan for the bound", true, p.drop(w)
	if !p.isOwn() {
		add.Breaks = "writes of rows within the bound of " + p.partition.Name + ", until that is a partition"
	}
	validate := w.step(p.table, ddl.Housekeeping("", w.F("%v VALIDATE CONSTRAINT %v", alter, p.name())))
	validate.imposing(p.rule()).locking(ShareUpdateExclusive).CommitAfter = true
}

// drop is housekeeping like the rest, since an import of the script never learns of the check.
func (p boundProof) drop(w *Script) ddl.Text {
	return ddl.Housekeeping("", w.F("%v DROP CONSTRAINT %v", w.Alter(p.table.ID), p.name()))
}
